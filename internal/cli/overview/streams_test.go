package overview

import (
	"testing"
	"time"

	"github.com/daybook/daybook/internal/day"
)

func TestOpenAndDroppedDaysAreNotOwedAndNotCalledComplete(t *testing.T) {
	days := []day.Result{dayResult("2024-01-01", day.Dropped, ""), dayResult("2024-01-02", day.Complete, ""), dayResult("2024-01-03", day.Open, "")}
	d := New("access", "", days, Window{}, "2024-01-02")
	equal(t, "verdict", d.Verdict(), "every due day is complete or dropped")
	equal(t, "counts", d.Count, map[day.State]int{day.Dropped: 1, day.Complete: 1, day.Open: 1})
	equal(t, "a day later", New("access", "", days, Window{}, "2024-01-03").Verdict(), "1 of 3 due days not complete")
}

func TestLagIgnoresDaysThatHaveNotBegun(t *testing.T) {
	now := time.Date(2024, 1, 3, 12, 0, 0, 0, time.UTC)
	for lag, want := range map[time.Duration]string{67 * time.Second: "1m 7s", 27*time.Hour + time.Minute: "27h 1m", 50 * time.Hour: "2d 2h"} {
		days := []day.Result{dayResult("2024-01-01", day.Complete, ""), dayResult("2042-01-01", day.Open, "")}
		days[0].Newest, days[1].Newest = now.Add(-lag), now.AddDate(-1, 0, 0)
		d := New("access", "", days, Window{}, "2024-01-02")
		d.Watch(days, Window{}, nil, now)
		equal(t, "lag", d.LagText(), want)
	}
}
