package day

import (
	"context"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store/archive"
	"github.com/daybook/daybook/internal/table"
)

// transaction is one step's work on a day of a dataset.
type transaction struct {
	*Dataset
	*state.Tx
	limited bool // It is part of a run, so it may save the state, and max_scan and the budget apply.

	// archive is where the objects named in inArchive are read. Both are nil until an audit or a rebuild needs them.
	archive   *archive.Day
	inArchive map[string]bool

	erasures *privacy.Matcher // Nil unless loadErasures has found requests that stand.
	rebuilds bool             // Its counts of the source are for staging, which has none of the erased rows.
}

// open starts a transaction that finishes nobody's write.
func (d *Dataset) open(ctx context.Context, day calendar.Day) (*transaction, error) {
	tx, err := d.Open(ctx, day)
	return &transaction{Dataset: d, Tx: tx}, err
}

// begin starts a step of a run, once any write that was left under way has ended. The caller calls End.
func (d *Dataset) begin(ctx context.Context, day calendar.Day, discardsEdits bool) (*transaction, error) {
	if _, err := d.keyFor(ctx, d.Config.Rules, true); err != nil {
		return nil, err
	}
	tx, err := d.Begin(ctx, day, discardsEdits)
	if err != nil {
		return nil, err
	}
	if tx.State.Edits.Dropped {
		return nil, fault.New(fault.Stale, "%s %w", day, errDropped)
	}
	t := &transaction{Dataset: d, Tx: tx, limited: true}
	if err = t.loadErasures(ctx); err == nil {
		_, err = t.addUpdatedValues(ctx)
	}
	if err != nil {
		t.End(ctx)
		return nil, err
	}
	return t, nil
}

// engineFor returns the dataset with the engine that inserts a part.
func (d *Dataset) engineFor(part Part) *Dataset {
	if !part.InProcess {
		return d
	}
	other := *d
	other.Engine, other.Drafter = d.Local, d.Local
	return &other
}

// target is where a plan's rows go, and the engine that puts them there.
type target struct {
	table  table.Daily
	engine engine.Engine
}

// target returns the staging target with that id, or with "" the dataset's own table.
func (d *Dataset) target(staging string) (target, error) {
	if staging == "" {
		return target{d.Table, d.Engine}, nil
	}
	if !d.canRebuild() {
		return target{}, fault.New(fault.Usage, "daybook only adds to the table of %s, so it cannot replace a day: "+
			"remove the day's rows yourself and run again", d.Config.Name)
	}
	staged, err := d.Table.(table.Rebuilder).Staging(staging)
	return target{staged, d.Engine.(engine.Rebuilder).Into(staging, staged)}, err
}

// canRebuild is false for a user's own tables.
func (d *Dataset) canRebuild() bool {
	_, ok := d.Engine.(engine.Rebuilder)
	return ok
}

// canSwap is also false for a day that is several partitions in Glue.
func (d *Dataset) canSwap() bool {
	_, err := d.target(table.NewStagingID())
	return err == nil
}
