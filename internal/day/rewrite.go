package day

import (
	"context"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/table"
)

// Erasing and widening both replace a day's files with changed copies, which this process makes on either engine.

// withDay takes a step on a day, unless it was dropped. It saves the state first,
// so that a step that began before a request or a widening was stored can no longer write.
func (d *Dataset) withDay(ctx context.Context, day calendar.Day, step func(*state.Tx) error) error {
	tx, err := d.Begin(ctx, day, false)
	if err != nil {
		return err
	}
	defer tx.End(ctx)
	if dropped := tx.State.Dropped; dropped != nil && dropped.Finished.IsZero() {
		return fault.New(fault.Failed, "its files are still being dropped: finish that with `daybook prune`, and try again")
	} else if tx.State.Edits.Dropped {
		return nil
	}
	if err := tx.Save(ctx); err != nil {
		return err
	}
	return tx.UnlessOvertaken(ctx, step(tx))
}

// writeCopies notes a plain table's files first, since a versioned bucket keeps what their copies overwrite.
func (t *transaction) writeCopies(ctx context.Context, statement state.Statement, prepared engine.Prepared, next state.Next) error {
	if !t.Config.Transactional {
		t.NoteOverwritten(prepared.Write.(table.Commit))
	}
	return t.WriteStatement(ctx, statement, prepared.Write, next)
}
