package day

import (
	"context"
	"errors"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/table"
)

// A widening is an edit: it moves the ledger's sums by what the new types change. The objects keep the reading
// that they were loaded by, so the proof needs none of them, and holds for those that are read again.

// withFiles takes a step on a day in this process, unless the day has no files.
func (d *Dataset) withFiles(ctx context.Context, day calendar.Day, step func(*Edit) error) error {
	return d.withDay(ctx, day, func(tx *state.Tx) error {
		if files, err := d.Table.Files(ctx, day); err != nil || len(files) == 0 {
			return err
		}
		edit, err := d.engineFor(Part{InProcess: true}).Edit(ctx, tx)
		if err != nil {
			return err
		}
		return step(edit)
	})
}

// CheckWidenable fails unless the day's receipt is of its files. If they are to be rewritten, it also reads them all.
// The dataset has the old types.
func (d *Dataset) CheckWidenable(ctx context.Context, day calendar.Day, rewrites bool) error {
	return d.withFiles(ctx, day, func(edit *Edit) error {
		switch verified, err := edit.Verified(ctx); {
		case err != nil:
			return err
		case !verified || edit.tx.State.Progress != nil:
			return fault.New(fault.Failed, "it has rows that no receipt covers: put the old types back and run that day first")
		case !rewrites:
			return nil
		}
		if err := edit.tx.gainValues(ctx); err != nil {
			return err
		}
		if edit.tx.State.Receipt.ByValues {
			return edit.Check(ctx)
		}
		_, err := d.Local.CountTable(ctx, day, engine.Selection{})
		return err
	})
}

// Widen rewrites a day's files, which have the stored columns, with the dataset's. It does so once for each id,
// and then counts them. It returns a message if they differ from the ledger.
func (d *Dataset) Widen(ctx context.Context, day calendar.Day, id string, stored []schema.Column) (mismatch string, err error) {
	err = d.withFiles(ctx, day, func(edit *Edit) (err error) {
		statement := state.Statement{ID: "widen/" + id, Table: *d.Definition, Scope: table.DayScope(day)}
		if _, applied := edit.tx.State.Applied[statement.ID]; !applied {
			if err := edit.rewriteWider(ctx, statement, stored); err != nil {
				edit.tx.removeLostDrafts(ctx)
				return err
			}
		}
		if mismatch, err = edit.Reverify(ctx); err != nil || mismatch != "" {
			return err
		}
		return edit.tx.RemoveOverwritten(ctx)
	})
	return mismatch, err
}

func (edit *Edit) rewriteWider(ctx context.Context, statement state.Statement, stored []schema.Column) (err error) {
	t := edit.tx
	batch := engine.Batch{Day: t.Day}
	if batch.Workspace, err = t.workspace(ctx); err != nil {
		return err
	}
	prepared, err := t.Local.PrepareWiden(ctx, batch, stored)
	if err != nil {
		return err
	}
	var next state.Next
	if r := t.State.Receipt; r != nil && r.ByValues {
		ledger, err := t.Ledger(ctx)
		if err != nil {
			return err
		}
		if next.Receipt, err = edit.receiptLess(ctx, ledger, prepared.Source); err != nil {
			return err
		}
	}
	return t.writeCopies(ctx, statement, prepared, next)
}

// blameTypes returns why a day that seems damaged cannot be read, if that is a widening.
func (d *Dataset) blameTypes(ctx context.Context, result Result, err error) error {
	if d.Definition == nil || err == nil && result.State != Mismatch {
		return err
	}
	if _, refusal := d.Inspect(ctx); errors.Is(refusal, table.ErrWidening) {
		return refusal
	}
	return err
}

// CheckStillErases refuses a new type for a column under which a request that stands would let its rows in again.
func (d *Dataset) CheckStillErases(ctx context.Context, wider schema.Column) error {
	matcher, err := d.standing(ctx)
	if err == nil && matcher.Compares(wider.Name) && wider.Type != schema.BigInt { // As text, 00742 is no longer 742.
		return fault.New(fault.Usage, "a request to erase stands for column %s of %s, and could miss its values as a %s: "+
			"add a column of that type that reads the same field with `from`",
			wider.Name, d.Config.Name, wider.Type)
	}
	return err
}
