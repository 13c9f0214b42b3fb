package telemetry

import (
	"context"
	"math"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

const (
	ageSeries      = `daybook_last_complete_day_age_seconds{dataset="access"}`
	readableSeries = `daybook_receipts_readable{dataset="access"}`
)

func (w *watched) showsAgeOf(day calendar.Day) {
	w.t.Helper()
	end := day.Start().Add(24 * time.Hour)
	least := time.Since(end).Seconds()
	if got := w.scrape()[ageSeries]; got < least || got > time.Since(end).Seconds() {
		w.t.Errorf("the age is %v, want that of %s, %v", got, day, least)
	}
}

func TestAgeComesFromTheReceipts(t *testing.T) {
	bed := Local(t)
	w := watch(t, bed)
	w.shows(map[string]float64{ageSeries: math.Inf(1), readableSeries: 1})
	bed.Put(Key(1), Lines(1, 5))
	w.run(Name)
	w.showsAgeOf(Day)

	next := func(n int, want day.State) {
		t.Helper()
		if got := bed.RunDay(workflows.DayInput{Dataset: Name, Day: string(Day.Add(n))}); got.State != want {
			t.Fatalf("got %+v, want %s", got, want)
		}
	}
	key := func(n int) string { return strings.Replace(Key(n), string(Day), string(Day.Add(n)), 1) }
	bed.Put(key(1), Lines(2, 5))
	next(1, day.Complete)
	bed.Put(key(2), Lines(3, 5))
	next(2, day.Complete)
	bed.Put(key(2), Lines(4, 3))
	next(2, day.Mismatch)
	next(3, day.Empty)

	t.Run("a new worker skips the days that are not complete", func(t *testing.T) {
		watch(t, bed).showsAgeOf(Day.Add(1))
	})
	t.Run("a damaged state file is reported and passed over", func(t *testing.T) {
		Must(t, os.WriteFile(bed.Dataset.States.StateURL(Day.Add(3)), []byte("{"), 0o644))
		w := watch(t, bed)
		w.showsAgeOf(Day.Add(1))
		w.shows(map[string]float64{readableSeries: 0})
		w.logged("WARN Cannot read the receipts access")
	})
}

func TestScrapesOutlastASlowStoreAndShareOneRead(t *testing.T) {
	w := watch(t, Local(t))
	answer := make(chan struct{})
	var reads atomic.Int32
	w.freshness.patience = time.Millisecond
	w.freshness.readProgress = func(context.Context, *day.Dataset) (progress, error) {
		reads.Add(1)
		<-answer
		return progress{complete: Day}, nil
	}
	for range 2 {
		if age, ok := w.scrape()[ageSeries]; ok {
			t.Errorf("the age is %v before any receipt was read", age)
		}
	}
	close(answer)
	w.freshness.patience = readTimeout
	w.showsAgeOf(Day)
	w.showsAgeOf(Day)
	if reads.Load() != 1 {
		t.Errorf("%d reads, want 1", reads.Load())
	}
}

func TestSDKMetricsMayDifferInTheirTags(t *testing.T) {
	w := watch(t, Local(t))
	root := w.SDKMetrics().WithTags(map[string]string{"namespace": "n"})
	root.Counter("temporal_request").Inc(1)
	root.Counter("temporal_request").Inc(2)
	root.WithTags(map[string]string{"operation": "o"}).Counter("temporal_request").Inc(5)
	root.Gauge("temporal_num_pollers").Update(2)
	root.Timer("temporal_request_latency").Record(1500 * time.Millisecond)
	w.shows(map[string]float64{
		`temporal_request_total{namespace="n"}`:               3,
		`temporal_request_total{namespace="n",operation="o"}`: 5,
		`temporal_num_pollers{namespace="n"}`:                 2,
		`temporal_request_latency_seconds_sum{namespace="n"}`: 1.5,

		`temporal_request_latency_seconds_bucket{namespace="n",le="7200"}`: 1,
	})
	w.logged()
}

func TestTakenAddress(t *testing.T) {
	w := watch(t, Local(t))
	taken, stop, err := w.Serve("127.0.0.1:0", false)
	Must(t, err)
	defer stop()
	if _, _, err := w.Serve(taken, false); err == nil || fault.Classify(err) != fault.Usage {
		t.Errorf("an address that was asked for: %v", err)
	}
	for _, address := range []string{taken, ""} {
		if bound, _, err := w.Serve(address, address != ""); bound != "" || err != nil {
			t.Errorf("%q: serving at %q, %v", address, bound, err)
		}
	}
	w.logged("WARN Serving no metrics and no health check: give this worker an address of its own with --listen")
}
