package day

import (
	"context"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/state"
)

// EmptyLead is how many days before a dataset's first log an empty day still gets a receipt. A range may well
// start some months before the logs do; a day that lies further off has a mistyped year.
const EmptyLead = 180

// isUntouched reports whether the day holds nothing and was never recorded.
func (t *transaction) isUntouched(seen listing) bool {
	return len(seen.Objects)+len(seen.files) == 0 && t.State.Revision == "" && !t.State.Edits.Any()
}

// needsNoReceipt reports whether the day is untouched, and lies outside the dataset's
// time: it has not begun, or is long before the first log.
func (t *transaction) needsNoReceipt(ctx context.Context, seen listing) (bool, error) {
	if !t.isUntouched(seen) {
		return false, nil
	}
	today, horizon := calendar.Of(time.Now()), t.Day.Add(EmptyLead)
	if t.Day > today {
		return true, nil
	}
	if horizon >= today {
		return false, nil
	}
	recorded, err := t.States.Days(ctx)
	if err != nil || len(recorded) > 0 && recorded[0] <= t.Day {
		return false, err
	}
	// The first logs may have expired.
	for _, day := range recorded {
		if day > horizon {
			break
		}
		if state, err := t.States.Load(ctx, day); err != nil || state.Receipt != nil && state.Receipt.Objects > 0 {
			return false, ctx.Err()
		}
	}
	return !t.mayHaveLogsBy(ctx, horizon), ctx.Err()
}

// mayHaveLogsBy takes a source that cannot be listed for one that has logs: trouble elsewhere is not this day's.
func (d *Dataset) mayHaveLogsBy(ctx context.Context, last calendar.Day) bool {
	if d.Lines != nil {
		has, err := d.Lines.HasLogsBy(ctx, last)
		return has || err != nil
	}
	days, _, err := d.Source.Days(ctx)
	return err != nil || len(days) > 0 && days[0] <= last
}

// premature reports whether the state only says that the day was empty before it began, which says nothing of it.
func premature(state *state.State) bool {
	r := state.Receipt
	return r != nil && r.Objects+r.Pending == 0 && state.Problem == nil && state.Intent == nil && state.Progress == nil &&
		!r.VerifiedAt.IsZero() && r.VerifiedAt.Before(state.Day.Start())
}
