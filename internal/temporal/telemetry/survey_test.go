package telemetry

import (
	"math"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/calendar"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

const lagSeries = `daybook_lag_seconds{dataset="access"}`

func TestLagCountsFromTheNewestEventOfAnOpenDay(t *testing.T) {
	bed := Local(t, "schedule: {every: 5m}", "format: jsonl", "columns: [{name: at, type: timestamp}]", "time_column: at")
	watch(t, bed).shows(map[string]float64{lagSeries: math.Inf(1), `daybook_expected_lag_seconds{dataset="access",schedule="ticks"}`: 300})

	newest := Day.Start().Add(9 * time.Hour)
	line := []byte(`{"at": "` + newest.Format(time.RFC3339) + `"}` + "\n")
	bed.Put(string(Day)+".jsonl", line)
	_, err := bed.Tick(newest.Add(time.Minute))
	Must(t, err)
	future := string(calendar.Of(time.Now()).Add(400))
	bed.Put(future+".jsonl", []byte(`{"at": "2020-01-01T00:00:00Z"}`+"\n"))
	require.EqualValues(t, 1, bed.RunDay(workflows.DayInput{Dataset: Name, Day: future}).TargetRows)

	least := time.Since(newest).Seconds()
	got := watch(t, bed).scrape()
	require.GreaterOrEqual(t, got[lagSeries], least)
	require.LessOrEqual(t, got[lagSeries], time.Since(newest).Seconds())
	require.Equal(t, math.Inf(1), got[ageSeries], "an open day is not complete")
}

func TestSilenceAndTroubleAreExportedUnderTheNamesThatTheAlertsUse(t *testing.T) {
	const (
		silent     = `daybook_stream_silent{dataset="access",stream="b"}`
		mismatches = `daybook_troubled_days{dataset="access",state="mismatch"}`
	)
	settings := []string{`layout: "{account}/{yyyy}-{MM}-{dd}"`, `schedule: {at: "03:00"}`}
	bed := Local(t, settings...)
	for n := range 8 {
		date := string(Day.Add(n))
		bed.Put("a/"+date, Lines(1, 2))
		if n < 7 {
			bed.Put("b/"+date, Lines(2, 2))
		}
		bed.RunDay(workflows.DayInput{Dataset: Name, Day: date})
	}
	w := watch(t, bed)
	w.shows(map[string]float64{silent: 1, mismatches: 0, `daybook_troubled_days{dataset="access",state="failed"}`: 0})
	got := w.scrape()
	require.NotContains(t, got, `daybook_stream_silent{dataset="access",stream="a"}`)
	require.InDelta(t, 15*3600, got[`daybook_expected_lag_seconds{dataset="access",schedule="days"}`], 12*3600+60)

	exported := map[string]bool{}
	for series := range got {
		name, _, _ := strings.Cut(series, "{")
		exported[name] = true
	}
	rules, err := os.ReadFile("../../../deploy/alerts.yaml")
	Must(t, err)
	names := regexp.MustCompile(`daybook_\w+`).FindAllString(string(rules), -1)
	require.NotEmpty(t, names)
	for _, name := range names {
		require.Contains(t, exported, name)
	}

	bed.Put("a/"+string(Day), Lines(3, 1))
	w.run(Name)
	w.shows(map[string]float64{silent: 1, mismatches: 1})

	bed.Configure(append(settings, "quiet: [b]")...)
	require.NotContains(t, watch(t, bed).scrape(), silent)
}
