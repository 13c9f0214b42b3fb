package retention

import (
	"context"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/table"
)

// A day leaves the table only when it is older than both the config's keep and the keep that a person last confirmed.

// FirstKept returns the first day that a keep of so many days leaves in the table.
func FirstKept(today calendar.Day, keep int) calendar.Day { return today.Add(-keep) }

// ConfirmKeep records that a person has agreed to the config's keep.
func ConfirmKeep(ctx context.Context, d *day.Dataset) error {
	return d.States.SetKeep(ctx, d.Config.KeepDays())
}

// ConfirmedKeep returns the keep that an unattended run goes by, or 0 if it drops nothing.
func ConfirmedKeep(ctx context.Context, d *day.Dataset) (days int, err error) {
	confirmed, err := d.States.Keep(ctx)
	return longerKeep(confirmed, d.Config.KeepDays()), err
}

// longerKeep takes 0 to be for ever.
func longerKeep(a, b int) int {
	if min(a, b) <= 0 {
		return 0
	}
	return max(a, b)
}

// PruneUnattended drops the days that are older than ConfirmedKeep, and returns them.
func PruneUnattended(ctx context.Context, d *day.Dataset, today calendar.Day) ([]calendar.Day, error) {
	confirmed, err := d.States.Keep(ctx)
	if err != nil {
		return nil, err
	}
	keep := longerKeep(confirmed, d.Config.KeepDays())
	// Once keep has been lengthened or removed, going back to what it was is a shortening like any other.
	if keep != confirmed {
		if err := d.States.SetKeep(ctx, keep); err != nil {
			return nil, err
		}
	}
	if keep == 0 {
		return nil, nil
	}
	days, err := d.Undropped(ctx, FirstKept(today, keep))
	if err != nil {
		return nil, err
	}
	return days, Prune(ctx, d, days, func(int) {})
}

// Prune drops the days with their archives. It tells done how many have gone.
func Prune(ctx context.Context, d *day.Dataset, days []calendar.Day, done func(int)) error {
	for i, date := range days {
		if err := table.UntilUncontended(func() error { return d.Drop(ctx, date, true) }); err != nil {
			return fault.New(fault.Classify(err), "dropping %s %s, after %d of %d days, which a repeat goes on from: %w",
				d.Config.Name, date, i, len(days), err)
		}
		done(i + 1)
	}
	return d.RemoveEndedWorkspaces(ctx)
}
