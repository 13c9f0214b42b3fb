package day

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
)

// A day is open until a run that is no tick lists it after its end. That run closes it, and merges the ticks' small files.

const (
	// smallFileBytes is the mean size below which a day's files are worth merging.
	smallFileBytes = 32 << 20
	// problemPause keeps ticks from paying every few seconds for the same failure.
	problemPause = 5 * time.Minute
)

func (o Options) leavesOpen(day calendar.Day) bool {
	if o.At.IsZero() {
		o.At = time.Now()
	}
	return o.Tick || calendar.Of(o.At) <= day
}

// staysOpen says what the next receipt is. A slow tick does not open a day again that another run has closed.
func (t *transaction) staysOpen(fingerprint Fingerprint) bool {
	return fingerprint.Open && (t.State.Receipt == nil || t.State.Receipt.Open)
}

// waitsAfterProblem reports whether a tick should leave the day alone: trying again would take queries, or a read of the whole day.
func (t *transaction) waitsAfterProblem() bool {
	p := t.State.Problem
	return p != nil && (p.Mismatch || t.Drafter == nil) && time.Since(p.At) < problemPause
}

func (t *transaction) isToBeMerged(tick bool) bool {
	r := t.State.Receipt
	return !tick && r != nil && r.SmallFiles && !r.Open
}

// planMerge plans to copy a proven day into few files. That is done in this process on either engine,
// since Athena would swap an Iceberg day by adding delete files to those that it has.
func (t *transaction) planMerge(ctx context.Context, seen listing) (Plan, error) {
	ledger, err := t.Ledger(ctx)
	if err != nil {
		return Plan{}, err
	}
	if worth, err := t.isWorthMerging(seen.files, ledger); err != nil {
		return Plan{}, err
	} else if !worth {
		t.State.Receipt.SmallFiles = false
		return Plan{Proven: new(t.ResultOf(t.State))}, t.Save(ctx)
	}
	const reads = 4 // To copy, to count both sides, and to prove the day.
	if t.inProcess().afford(ctx, t.inProcess().price(reads*store.SizeOf(seen.files))) != nil {
		return Plan{Proven: new(t.ResultOf(t.State))}, nil //nolint:nilerr // The day is complete as it is, and a later run may afford it.
	}
	plan, err := t.inProcess().planStaging(ctx, seen, ledger.ObjectCounts(), nil, slices.Sorted(maps.Keys(ledger)))
	plan.Fingerprint.Merges = true
	for i := range plan.Parts {
		plan.Parts[i].InProcess = true
	}
	return plan, err
}

func (t *transaction) isWorthMerging(files []store.Object, ledger state.Ledger) (bool, error) {
	if !t.canSwap() {
		return false, nil
	}
	keys, err := engine.KeysOf(t.Config)
	if err != nil {
		return false, err
	}
	partitions := map[string]bool{}
	for name, entry := range ledger {
		if entry.Rows > 0 {
			partitions[keys.PartitionOf(name)] = true
		}
	}
	return len(files) > len(partitions) && store.SizeOf(files) < int64(len(files))*smallFileBytes, nil
}

// RotationDays is the time within which scheduled runs list every recorded day again.
const RotationDays = 30

// InRotation returns the recorded days before first whose turn it is to be listed by today's scheduled run.
func (d *Dataset) InRotation(ctx context.Context, today, first calendar.Day) ([]calendar.Day, error) {
	days, err := d.States.Days(ctx)
	turns := d.Config.Schedule.DaysPerRun() // A run also takes the turns of the days that have none.
	return slices.DeleteFunc(days, func(day calendar.Day) bool {
		return day >= first || (calendar.Count(day, today)-1)%RotationDays >= turns
	}), err
}
