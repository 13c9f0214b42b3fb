// Package overview lays a dataset's receipts out on the calendar: which days are done, which are
// owed, and what they hold and cost.
package overview

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/source"
)

// NoReceipt is the state of a due day that was never run.
const NoReceipt day.State = "no receipt"

// States are all the states of a day, in the order that they are shown.
var States = []day.State{day.Complete, day.Empty, day.Open, day.Dropped, day.Pending, day.Failed, day.Mismatch, NoReceipt}

// Window limits the days. Either end may be blank.
type Window struct{ From, To calendar.Day }

// Holds reports whether day lies in the window.
func (w Window) Holds(day calendar.Day) bool { return day >= w.From && (w.To == "" || day <= w.To) }

// Totals add up the days.
type Totals struct {
	Rows, Unparsed, RawBytes, TableBytes int64
	Unproven, LinesOnly                  int // Objects.
	cost.Cost                                // Of every run so far.
}

// Dataset is one dataset's days. Those with no receipt take no room, so years between two cost nothing.
type Dataset struct {
	Name, Source string
	Unreadable   string       // Why the receipts could not be listed.
	NeverRun     bool         // It has no receipt, in the window or outside.
	First, Last  calendar.Day // Blank when there is no day to show.
	LastDue      calendar.Day
	Recorded     []day.Result // In order.
	Count        map[day.State]int
	Totals       Totals
	KeptOut      KeptOut
	Problems     []Problem        // In order.
	Unmatched    source.Unmatched // They belong to no day, so every window has them.
	Streams      []day.Stream     // By name.
	// Newest is the time of the newest event in the table, or zero. Lag is how long ago that was.
	Newest time.Time
	Lag    time.Duration
	// PriceOnAthena prices a day's raw bytes, for comparison. It is nil if Athena is the engine.
	PriceOnAthena func(rawBytes int64) cost.Cost
}

// Problem is a run of consecutive days that need attention for one cause.
type Problem struct {
	From, To calendar.Day
	State    day.State
	Cause    string
}

// Days counts the problem's days.
func (p Problem) Days() int { return calendar.Count(p.From, p.To) }

// When names the problem's days.
func (p Problem) When() string {
	if p.From == p.To {
		return string(p.From)
	}
	return string(p.From + " to " + p.To)
}

// New lays out the recorded days, which are in order, from the dataset's first day to the last due day.
func New(name, source string, recorded []day.Result, window Window, lastDue calendar.Day) *Dataset {
	d := &Dataset{Name: name, Source: source, LastDue: lastDue, NeverRun: len(recorded) == 0, Count: map[day.State]int{}}
	if d.NeverRun {
		return d
	}
	last := max(lastDue, recorded[len(recorded)-1].Day)
	last = min(last, cmp.Or(window.To, last))
	first := cmp.Or(window.From, firstDay(recorded, min(last, lastDue)))
	window.From = first
	if first > last {
		return d
	}
	d.First, d.Last = first, last
	next := first
	for _, day := range recorded {
		if window.Holds(day.Day) {
			d.addMissing(next, day.Day.Add(-1))
			d.add(day)
			next = day.Day.Add(1)
		}
	}
	d.addMissing(next, last)
	return d
}

// firstDay returns the first recorded day, or else the fallback. It passes over empty days that lie
// long before the first that is not, such as a mistyped one, so that they make no day due.
func firstDay(recorded []day.Result, fallback calendar.Day) calendar.Day {
	first := fallback
	if i := slices.IndexFunc(recorded, func(result day.Result) bool { return result.State != day.Empty }); i >= 0 {
		first = recorded[i].Day
	}
	earliest := first.Add(-day.EmptyLead)
	for _, day := range slices.Backward(recorded) {
		if day.Day < first && (day.Day >= earliest || day.Day.Add(1) == first) {
			first = day.Day
		}
	}
	return first
}

func (d *Dataset) addMissing(from, to calendar.Day) {
	to = min(to, d.LastDue)
	if n := calendar.Count(from, to); n > 0 && len(from) == len(time.DateOnly) { // No day follows 9999-12-31.
		d.Count[NoReceipt] += n
		d.Problems = append(d.Problems, Problem{From: from, To: to, State: NoReceipt, Cause: "Never run. A run also records a day that has no logs."})
	}
}

func (d *Dataset) add(result day.Result) {
	d.Recorded = append(d.Recorded, result)
	d.Count[result.State]++
	d.KeptOut.Add(result)
	t := &d.Totals
	t.Rows += result.TargetRows
	t.Unparsed += result.UnparsedRows
	if result.State != day.Dropped {
		t.RawBytes += result.RawBytes
	}
	t.TableBytes += result.TableBytes
	t.Unproven += result.UnprovenObjects
	t.LinesOnly += result.LinesOnlyObjects
	t.Cost = t.Plus(result.TotalCost)

	cause := result.Error
	switch {
	case result.State == day.Complete || result.State == day.Empty || result.State == day.Dropped:
		return
	case (result.State == day.Pending || result.State == day.Open) && result.Day > d.LastDue:
		return
	case result.State == day.Open:
		cause = "No run has closed it since it ended."
	case result.State == day.Pending && result.PendingObjects > 0:
		cause = "The next run has " + english.Plural(result.PendingObjects, "object", "") + " to add."
	case result.State == day.Pending:
		cause = "A run is under way, or stopped before its proof."
	}
	if n := len(d.Problems); n > 0 {
		if p := &d.Problems[n-1]; p.State == result.State && p.Cause == cause && p.To.Add(1) == result.Day {
			p.To = result.Day
			return
		}
	}
	d.Problems = append(d.Problems, Problem{From: result.Day, To: result.Day, State: result.State, Cause: cause})
}

// Due counts the days shown that should be done by now.
func (d *Dataset) Due() int {
	if d.First == "" {
		return 0
	}
	return calendar.Count(d.First, min(d.Last, d.LastDue))
}

// Owed counts the due days that are neither complete nor known to be empty, and the mismatches among them.
func (d *Dataset) Owed() (days, mismatches int) {
	for _, p := range d.Problems {
		n := calendar.Count(p.From, min(p.To, d.LastDue))
		days += n
		if p.State == day.Mismatch {
			mismatches += n
		}
	}
	return days, mismatches
}

// UpToDate reports whether the dataset has been run, owes no day, and has no unmatched file and no silent stream.
func (d *Dataset) UpToDate() bool {
	owed, _ := d.Owed()
	return owed == 0 && !d.NeverRun && d.Unmatched.Count == 0 && len(d.Silent()) == 0
}

// Verdict answers in one phrase whether all that is due is in the table.
func (d *Dataset) Verdict() string {
	var faults []string
	if owed, _ := d.Owed(); owed > 0 || d.NeverRun {
		faults = append(faults, d.verdictOnDays())
	}
	if n := len(d.Silent()); n > 0 {
		faults = append(faults, english.Plural(n, "silent stream", ""))
	}
	switch unmatched := english.Plural(d.Unmatched.Count, "unmatched file", ""); {
	case d.Unmatched.Unnamed() > 0:
		faults = append(faults, "at least "+unmatched)
	case d.Unmatched.Count > 0:
		faults = append(faults, unmatched)
	}
	return cmp.Or(strings.Join(faults, ", and "), d.verdictOnDays())
}

func (d *Dataset) verdictOnDays() string {
	switch owed, _ := d.Owed(); {
	case d.Unreadable != "":
		return "receipts cannot be read"
	case d.NeverRun:
		return "no receipts yet"
	case d.Due() == 0:
		return "no day is due"
	case owed > 0:
		return humanize.Comma(int64(owed)) + " of " + english.Plural(d.Due(), "due day", "") + " not complete"
	case d.Count[day.Dropped] > 0:
		return "every due day is complete or dropped"
	default:
		return "every due day is complete"
	}
}

// WorstFirst returns the problems by state, and the latest first within one.
func (d *Dataset) WorstFirst() []Problem {
	order := []day.State{day.Mismatch, day.Failed, day.Pending, day.Open, NoReceipt}
	return slices.SortedFunc(slices.Values(d.Problems), func(a, b Problem) int {
		return cmp.Or(slices.Index(order, a.State)-slices.Index(order, b.State), strings.Compare(string(b.From), string(a.From)))
	})
}
