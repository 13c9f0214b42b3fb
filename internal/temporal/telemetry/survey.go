package telemetry

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/day"
)

// maxSilentSeries bounds what an outage of every stream adds to a scrape.
const maxSilentSeries = 100

var (
	silentDesc = prometheus.NewDesc("daybook_stream_silent",
		"1 for each stream that has stopped and is not listed under quiet, for the first 100 of a dataset.", []string{"dataset", "stream"}, nil)
	troubledDesc = prometheus.NewDesc("daybook_troubled_days",
		"Days whose receipts say that they failed or mismatch.", []string{"dataset", "state"}, nil)
)

// A survey is what all of a dataset's receipts say. The zero value is none.
type survey struct {
	silent   []string
	troubled map[day.State]int
}

func surveyOf(ctx context.Context, d *day.Dataset) (survey, error) {
	recorded, err := d.Status(ctx)
	s := survey{troubled: map[day.State]int{day.Failed: 0, day.Mismatch: 0}}
	for _, result := range recorded {
		if result.State.Troubled() {
			s.troubled[result.State]++
		}
	}
	now := time.Now()
	for _, stream := range day.Streams(day.Until(recorded, calendar.Of(now)), d.Config.Schedule.LastDue(now), d.Config.Quiet) {
		if stream.Fails() && len(s.silent) < maxSilentSeries {
			s.silent = append(s.silent, stream.Name)
		}
	}
	return s, err
}

func (s survey) collect(out chan<- prometheus.Metric, dataset string) {
	for _, stream := range s.silent {
		out <- prometheus.MustNewConstMetric(silentDesc, prometheus.GaugeValue, 1, dataset, stream)
	}
	for state, days := range s.troubled {
		out <- prometheus.MustNewConstMetric(troubledDesc, prometheus.GaugeValue, float64(days), dataset, string(state))
	}
}
