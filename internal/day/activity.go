package day

import (
	"context"
	"slices"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/state"
)

// Activity is what a day's receipt says of who delivered its rows, and when they happened.
type Activity struct {
	// Streams count the source's rows. They are nil if the receipt does not count them as the layout now names them.
	Streams    map[string]int64 `json:"streams,omitempty"`
	FirstEvent time.Time        `json:"first_event,omitzero"`
	LastEvent  time.Time        `json:"last_event,omitzero"`
	// Newest is LastEvent, but no later than the receipt. Where rows have no time, it is the receipt's time or the day's end.
	Newest time.Time `json:"-"`

	known bool // The receipt has the times of the dataset's time column.
	timed bool // No row of the table can lie outside FirstEvent and LastEvent.
}

func (d *Dataset) activityOf(stored *state.State) (a Activity) {
	r := stored.Receipt
	if stored.Dropped != nil {
		r = stored.Dropped.Receipt
	}
	switch {
	case r == nil:
		return a
	case len(d.streamNames()) == 0:
		a.Streams = map[string]int64{d.Config.Name: r.Records()}
	case d.countsStreams(r):
		a.Streams = r.Streams.Rows
		if r.Objects == 0 {
			a.Streams = map[string]int64{}
		}
	}
	latest := stored.Day.Add(1).Start()
	if d.knowsEvents(r) {
		a.FirstEvent, a.LastEvent = r.Events.First, r.Events.Last
		a.known, a.timed = true, stored.Dropped == nil && !mayBeAheadOfReceipt(stored)
	}
	if !a.LastEvent.IsZero() {
		latest = a.LastEvent
	}
	if r.Rows > 0 && stored.Dropped == nil {
		a.Newest = slices.MinFunc([]time.Time{latest, r.VerifiedAt}, time.Time.Compare)
	}
	return a
}

// mayBeAheadOfReceipt reports whether the table may have rows or values that the receipt has not seen.
func mayBeAheadOfReceipt(s *state.State) bool {
	// An UPDATE blanks TableFiles as it commits, but leaves a receipt of format version 1 as it is until it has counted the day.
	edited := s.Receipt.TableFiles == "" || s.Edits.Updated && !s.Receipt.ByValues
	return edited || s.Intent != nil || s.Progress != nil || s.Problem != nil || s.Workspace != ""
}

// HadEventsIn reports whether the day's last receipt has times on both sides of some instant of the span.
func (a Activity) HadEventsIn(span calendar.Span) bool {
	return !a.LastEvent.IsZero() && span.Overlaps(a.FirstEvent, a.LastEvent)
}

// AwaitsTimes reports whether the day is complete, and only an Audit would add the times of its events to the receipt.
func (r Result) AwaitsTimes() bool { return r.State == Complete && !r.known }

// IsTimeless reports whether the day has rows, and none of them has a time.
func (r Result) IsTimeless() bool { return r.timed && r.TargetRows > 0 && r.LastEvent.IsZero() }

// NewestEvent is the Newest of one day.
func (d *Dataset) NewestEvent(stored *state.State) time.Time { return d.activityOf(stored).Newest }

// NewestEvent returns the time from which a dataset's lag is counted: that of its last day with rows. It is zero if none has any.
func NewestEvent(days []Result) time.Time {
	for _, day := range slices.Backward(days) {
		if !day.Newest.IsZero() {
			return day.Newest
		}
	}
	return time.Time{}
}

func (d *Dataset) knowsEvents(r *state.Receipt) bool {
	return r.Events.Column != "" && r.Events.Column == d.EventTime.Column
}

// The times that JSON can spell. The first is not the zero time, which stands for none.
var (
	firstMillis = time.Time{}.Add(time.Millisecond).UnixMilli()
	lastMillis  = time.Date(9999, 12, 31, 23, 59, 59, 999e6, time.UTC).UnixMilli()
)

// eventsOf returns the bounds of the rows that were just read from the table, and of earlier ones.
func (d *Dataset) eventsOf(held engine.ObjectCounts, earlier state.Events) state.Events {
	times := engine.Times{First: earlier.First.UnixMilli(), Last: earlier.Last.UnixMilli(), Any: !earlier.Last.IsZero()}
	for _, counts := range held {
		times = times.Plus(counts.Times)
	}
	events := state.Events{Column: d.EventTime.Column}
	if times.Any {
		events.First = time.UnixMilli(min(max(times.First, firstMillis), lastMillis)).UTC()
		events.Last = time.UnixMilli(min(max(times.Last, firstMillis), lastMillis)).UTC()
	}
	return events
}

// DaysWithEvents returns, in order, the days that may hold events of the span, and what Status returns.
// Where a receipt cannot say, as while a day is being written, the day is among them.
func (d *Dataset) DaysWithEvents(ctx context.Context, span calendar.Span) (days []calendar.Day, recorded []Result, err error) {
	if days, err = d.Table.Days(ctx); err != nil {
		return nil, nil, err
	}
	if recorded, err = d.Status(ctx); err != nil {
		return nil, nil, err
	}
	lacksThem := map[calendar.Day]bool{}
	for _, r := range recorded {
		days = append(days, r.Day) // A config that a conversion has left behind looks for the days in the wrong table.
		lacksThem[r.Day] = r.State == Dropped || r.timed && !r.HadEventsIn(span)
	}
	return slices.DeleteFunc(calendar.SortedSet(days), func(day calendar.Day) bool { return lacksThem[day] }), recorded, nil
}
