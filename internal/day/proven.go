package day

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/daybook/daybook/internal/calendar"
)

// Proven returns the results of those days whose receipts still hold, at the cost of a listing each.
// A day that gives any trouble is left out, for its own run to deal with.
func (d *Dataset) Proven(ctx context.Context, days []calendar.Day, options Options) ([]Result, error) {
	uncleaned, err := d.removeEndedWorkspaces(ctx)
	if err != nil {
		return nil, ctx.Err() // Each day's own run reports it.
	}
	found := make([]*Result, len(days))
	var group errgroup.Group
	group.SetLimit(4) // Each holds a day's listing in memory.
	for i, day := range days {
		group.Go(func() error {
			if uncleaned[day] == nil {
				found[i] = d.proven(ctx, day, options)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var results []Result
	for _, result := range found {
		if result != nil {
			results = append(results, *result)
		}
	}
	return results, nil
}

func (d *Dataset) proven(ctx context.Context, day calendar.Day, options Options) *Result {
	t, err := d.open(ctx, day)
	switch {
	case err != nil:
		return nil
	case t.State.Edits.Dropped, options.Tick && t.waitsAfterProblem():
		return new(t.ResultOf(t.State))
	case t.State.Intent != nil, t.State.Problem != nil, t.EditsLost(), t.RefreshTableEdits(ctx) != nil:
		return nil
	case options.Tick: // The rest is for other runs to see to.
	case t.State.Receipt == nil, t.State.Progress != nil, t.State.Workspace != "":
		return nil
	case t.needsRenewal(options.leavesOpen(day)), t.isToBeMerged(false):
		return nil
	}
	switch seen, err := t.list(ctx); {
	case err != nil:
		return nil
	case t.isUntouched(seen):
		return &Result{Dataset: d.Config.Name, Day: day, State: Open}
	case !t.proves(seen.sourceListing, seen.tableFiles), len(seen.files) > 0 && t.Table.Ensure(ctx, day) != nil:
		return nil
	}
	return new(t.ResultOf(t.State))
}
