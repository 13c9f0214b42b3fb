package telemetry

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/project"
)

const (
	findingLifetime = time.Minute
	// surveyLifetime is longer, since a survey reads every receipt.
	surveyLifetime = 15 * time.Minute
	// scrapePatience is how long a scrape waits for receipts before it takes the last findings.
	scrapePatience = 2 * time.Second
	readTimeout    = 2 * time.Minute
)

var (
	ageDesc = prometheus.NewDesc("daybook_last_complete_day_age_seconds",
		"Time since the end of the newest day whose receipt is complete; +Inf if there is none.", []string{"dataset"}, nil)
	lagDesc = prometheus.NewDesc("daybook_lag_seconds",
		"Time since the newest event in the table; +Inf if there is none.", []string{"dataset"}, nil)
	expectedLagDesc = prometheus.NewDesc("daybook_expected_lag_seconds",
		"The lag that the dataset's schedule alone accounts for. A dataset with no schedule has none.", []string{"dataset", "schedule"}, nil)
	readableDesc = prometheus.NewDesc("daybook_receipts_readable",
		"Whether the last read of the receipts got all that it needed.", []string{"dataset"}, nil)
)

// freshness reports how far each dataset has come, and what is wrong with it. It asks the receipts and
// not this worker's memory, so every worker says the same, also after a restart.
type freshness struct {
	logger       *slog.Logger
	project      func() *project.Project
	readProgress func(context.Context, *day.Dataset) (progress, error)
	patience     time.Duration

	mu       sync.Mutex
	findings map[string]*finding
}

// progress is what a dataset's newest receipts say. Either field is blank if there is none.
type progress struct {
	complete calendar.Day
	event    time.Time
}

type finding struct {
	progress
	survey        survey
	surveyExpires time.Time
	readable      bool
	known         bool
	expires       time.Time
	reading       chan struct{} // Closed when the read under way ends; nil if none is.
}

func (*freshness) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{ageDesc, lagDesc, expectedLagDesc, readableDesc, silentDesc, troubledDesc} {
		out <- desc
	}
}

func (f *freshness) Collect(out chan<- prometheus.Metric) {
	p := f.project()
	ctx, cancel := context.WithTimeout(context.Background(), f.patience)
	defer cancel()
	for _, reading := range f.refresh(p) {
		select {
		case <-reading:
		case <-ctx.Done():
		}
	}
	for _, dataset := range p.Config.Names() {
		f.mu.Lock()
		found := *f.findings[dataset]
		f.mu.Unlock()
		if !found.known {
			continue
		}
		readable := 0.0
		if found.readable {
			readable = 1
		}
		out <- prometheus.MustNewConstMetric(readableDesc, prometheus.GaugeValue, readable, dataset)
		if found.readable || found.complete != "" {
			out <- prometheus.MustNewConstMetric(ageDesc, prometheus.GaugeValue, age(found.complete), dataset)
		}
		if found.readable || !found.event.IsZero() {
			out <- prometheus.MustNewConstMetric(lagDesc, prometheus.GaugeValue, secondsSince(found.event), dataset)
		}
		if schedule := p.Config.Datasets[dataset].Schedule; schedule != nil {
			kind, expected := "days", age(schedule.LastDue(time.Now()))
			if schedule.Every > 0 {
				kind, expected = "ticks", schedule.Every.Seconds()
			}
			out <- prometheus.MustNewConstMetric(expectedLagDesc, prometheus.GaugeValue, expected, dataset, kind)
		}
		found.survey.collect(out, dataset)
	}
}

func age(day calendar.Day) float64 {
	if day == "" {
		return math.Inf(1)
	}
	return secondsSince(day.Add(1).Start())
}

func secondsSince(t time.Time) float64 {
	if t.IsZero() {
		return math.Inf(1)
	}
	return max(time.Since(t).Seconds(), 0)
}

// expire makes the next scrape read a dataset's newest receipts again, or all of them.
func (f *freshness) expire(dataset string, all bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if found := f.findings[dataset]; found != nil {
		if found.expires = (time.Time{}); all {
			found.surveyExpires = time.Time{}
		}
	}
}

// refresh starts a read of each dataset whose finding has expired, and returns the reads under way.
func (f *freshness) refresh(p *project.Project) (readings []chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.findings == nil {
		f.findings = map[string]*finding{}
	}
	for _, dataset := range p.Config.Names() {
		found := cmp.Or(f.findings[dataset], new(finding))
		f.findings[dataset] = found
		if found.reading == nil && time.Now().After(found.expires) {
			found.reading, found.expires = make(chan struct{}), time.Now().Add(findingLifetime)
			surveys := time.Now().After(found.surveyExpires)
			if surveys {
				found.surveyExpires = time.Now().Add(surveyLifetime)
			}
			go f.read(p, dataset, found, surveys)
		}
		if found.reading != nil {
			readings = append(readings, found.reading)
		}
	}
	return readings
}

func (f *freshness) read(p *project.Project, dataset string, found *finding, surveys bool) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	var now progress
	var surveyed survey
	d, err := p.Dataset(ctx, dataset)
	if err == nil {
		now, err = f.readProgress(ctx, d)
	}
	if surveys && err == nil {
		surveyed, err = surveyOf(ctx, d)
	}
	if err != nil {
		f.logger.Warn("Cannot read the receipts", "dataset", dataset, "error", fault.Explain(err))
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case err != nil: // A receipt that cannot be read now is not thereby undone.
		now.complete, now.event = max(now.complete, found.complete), slices.MaxFunc([]time.Time{now.event, found.event}, time.Time.Compare)
		found.surveyExpires = time.Time{}
	case surveys:
		found.survey = surveyed
	}
	close(found.reading)
	found.progress, found.readable, found.known, found.reading = now, err == nil, true, nil
}

// readProgress reads state files, newest first, up to a complete one with rows. With an error, it returns what it could read.
func readProgress(ctx context.Context, d *day.Dataset) (found progress, _ error) {
	days, err := d.States.Days(ctx)
	if err != nil {
		return found, err
	}
	var unread error
	for _, date := range slices.Backward(days) {
		if date > calendar.Of(time.Now()) { // A misdated file says nothing of how far the dataset has come.
			continue
		}
		state, err := d.States.Load(ctx, date)
		switch {
		case err != nil && (unread != nil || ctx.Err() != nil):
			return found, err // More than one file is amiss, and the rest would only cost requests.
		case err != nil:
			unread = err
			continue
		case d.ResultOf(state).State == day.Complete:
			found.complete = cmp.Or(found.complete, date)
		}
		if found.event = cmp.Or(found.event, d.NewestEvent(state)); found.complete != "" && !found.event.IsZero() {
			break
		}
	}
	return found, unread
}
