package overview

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func dayResult(d calendar.Day, state day.State, cause string) day.Result {
	return day.Result{Day: d, State: state, Error: cause, TargetRows: 10, UnparsedRows: 1, RawBytes: 900, TableBytes: 90,
		TotalCost: cost.Cost{Queries: 2, BytesScanned: 1000, Dollars: cost.Dollar / 4}}
}

var mixed = []day.Result{
	dayResult("2024-02-26", day.Complete, ""),
	dayResult("2024-02-27", day.Empty, ""),
	dayResult("2024-03-01", day.Failed, "denied"),
	dayResult("2024-03-02", day.Failed, "denied"),
	dayResult("2024-03-03", day.Failed, "cut short"),
	dayResult("2024-03-04", day.Pending, ""),
	dayResult("2024-03-05", day.Mismatch, "doubled"),
}

func TestOwedDays(t *testing.T) {
	for _, c := range []struct {
		name                  string
		window                Window
		lastDue               calendar.Day
		due, owed, mismatches int
	}{
		{"run from the first receipt to the last due day", Window{}, "2024-03-07", 11, 9, 1},
		{"leave out trouble that is not due", Window{}, "2024-03-01", 5, 3, 0},
		{"are none when all is complete or empty", Window{}, "2024-02-27", 2, 0, 0},
		{"start at from, before the first receipt", Window{From: "2024-02-20"}, "2024-02-27", 8, 6, 0},
		{"keep to the window", Window{From: "2024-02-29", To: "2024-03-01"}, "2024-03-07", 2, 2, 0},
		{"fill a window with no receipt", Window{From: "2024-03-06"}, "2024-03-07", 2, 2, 0},
		{"stop at the last due day whatever to is", Window{To: "9999-12-31"}, "2024-03-07", 11, 9, 1},
		{"are none in the future", Window{From: "2025-01-01"}, "2024-03-07", 0, 0, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := New("access", "", mixed, c.window, c.lastDue)
			owed, mismatches := d.Owed()
			equal(t, "due, owed, mismatches", []int{d.Due(), owed, mismatches}, []int{c.due, c.owed, c.mismatches})
		})
	}
}

func TestProblemsJoinDaysWithOneCauseAndPutTheWorstFirst(t *testing.T) {
	var got []string
	for _, p := range New("access", "", mixed, Window{}, "2024-03-06").WorstFirst() {
		got = append(got, fmt.Sprint(p.When(), " ", p.State))
	}
	equal(t, "problems", got, []string{"2024-03-05 mismatch", "2024-03-03 failed", "2024-03-01 to 2024-03-02 failed",
		"2024-03-04 pending", "2024-03-06 no receipt", "2024-02-28 to 2024-02-29 no receipt"})
}

func TestTotalsAddLifetimeCostsInTheWindow(t *testing.T) {
	equal(t, "totals", New("access", "", mixed, Window{From: "2024-03-02"}, "2024-03-06").Totals,
		Totals{Rows: 40, Unparsed: 4, RawBytes: 3600, TableBytes: 360, Cost: cost.Cost{Queries: 8, BytesScanned: 4000, Dollars: cost.Dollar}})
}

func TestADayIsDueOnceItsRunShouldHaveStarted(t *testing.T) {
	atThree := &config.Schedule{At: "03:00"}
	three := atThree.DueAt("2024-02-29")
	equal(t, "at three", atThree.LastDue(three), "2024-02-29")
	equal(t, "just before", atThree.LastDue(three.Add(-time.Second)), "2024-02-28")
}

func TestMonthsWithNoReceiptAreCountedNotListed(t *testing.T) {
	d := New("access", "", []day.Result{dayResult("2012-02-29", day.Complete, ""), dayResult("2019-07-01", day.Complete, "")}, Window{}, "2024-01-10")
	var got []string
	for _, m := range d.Months() {
		got = append(got, fmt.Sprint(m.Start.Format("2006-01 "), len(m.Days), m.Rows, m.Skipped))
	}
	equal(t, "months", got, []string{"2012-02 29 10 88", "2019-07 31 10 53", "2024-01 31 0 0"})
	equal(t, "days with no receipt", d.Count[NoReceipt], calendar.Count("2012-02-29", "2024-01-10")-2)
}

func TestBarsStandAtTheirDayAndToScale(t *testing.T) {
	days := []day.Result{dayResult("2024-01-01", day.Complete, ""), dayResult("2024-01-05", day.Complete, "")}
	days[1].TargetRows = 35
	all := plots(New("access", "", days, Window{}, "2025-01-01"))
	equal(t, "scale", all[0].Top, "40")
	equal(t, "rows", all[0].Bars, []bar{{10, 25, 0, day.Complete, "2024-01-01: 10"}, {90, 87.5, 0, day.Complete, "2024-01-05: 35"}})
	equal(t, "bytes", all[1].Bars[0], bar{10, 90, 9, day.Complete, "2024-01-01: 900 B, 90 B as Parquet"})
	equal(t, "cost", all[2].Bars[0].Label, "2024-01-01: $0.25")
}

func TestPageShowsDatasetsWithNothingToPlot(t *testing.T) {
	unreadable := New("c", "", nil, Window{}, "2024-01-01")
	unreadable.Unreadable = "access denied"
	var page strings.Builder
	err := WriteHTML(&page, []*Dataset{
		New("a", "", nil, Window{}, "2024-01-01"),
		New("b", "", []day.Result{{Day: "2024-01-01", State: day.Empty}}, Window{}, "2024-01-01"),
		unreadable,
	}, time.Time{})
	equal(t, "error", err, nil)
	for text, want := range map[string]bool{"✕ no receipts yet": true, "✓ every due day is complete": true,
		"✕ receipts cannot be read": true, "access denied": true, "NaN": false, "ZgotmplZ": false} {
		equal(t, "has "+text, strings.Contains(page.String(), text), want)
	}
}
