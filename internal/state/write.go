package state

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

// Write is the only way to change a table: it stores the intent, and only then carries it out.
func (tx *Tx) Write(ctx context.Context, intent Intent) error {
	if err := tx.State.checkNotHalted(intent); err != nil {
		return err
	}
	intent.At = time.Now().UTC()
	tx.State.Intent = &intent
	if intent.Statement == nil && !tx.State.HasMismatch() { // The run that failed is being made good.
		tx.State.Problem = nil
	}
	if err := tx.Save(ctx); err != nil {
		return err
	}
	tx.sender = true
	outcome, err := tx.finish(ctx)
	return cmp.Or(err, outcome.Failure)
}

// Stop ends the stored write early if it can, and otherwise sees it to its end.
func (tx *Tx) Stop(ctx context.Context) error {
	tx.stopping = true
	// Only sending the same request again can tell whether a query with no stored id exists.
	if _, isQuery := tx.State.Intent.Write.(engine.Query); isQuery {
		if query, err := tx.send(ctx); err == nil {
			if err := tx.lock.Runner.Stop(ctx, query); err != nil {
				return err
			}
		}
	}
	_, err := tx.finish(ctx)
	return err
}

// finishEarlier finishes the write that another transaction left, if there is one.
// Its failure is not this step's, which goes by what the table then holds.
func (tx *Tx) finishEarlier(ctx context.Context) error {
	intent := tx.State.Intent
	if intent == nil {
		return nil
	}
	if intent.Statement == nil { // The insert may run only now, and its join must see the day's files.
		target, err := tx.target()
		if err != nil {
			return err
		}
		if err := target.Ensure(ctx, tx.Day); err != nil {
			return err
		}
	}
	_, err := tx.finish(ctx)
	return err
}

// finish sees the stored write to its end, whoever stored it, and clears it.
func (tx *Tx) finish(ctx context.Context) (outcome table.Outcome, err error) {
	intent := tx.State.Intent
	if _, isQuery := intent.Write.(engine.Query); isQuery {
		outcome, err = tx.runQuery(ctx)
	} else {
		outcome, err = tx.apply(ctx)
	}
	switch {
	case err != nil:
	case intent.Statement != nil:
		outcome, err = tx.recordStatement(ctx, outcome)
	default:
		err = tx.recordProgress(ctx, outcome)
	}
	if err != nil {
		return outcome, err
	}
	tx.noteHalt(outcome.Failure)
	return outcome, tx.clearIntent(ctx, intent.Next, outcome)
}

// target returns what a run's stored write goes to: the dataset's table, or staging.
func (tx *Tx) target() (table.Daily, error) {
	id := tx.State.Intent.Staging
	if rebuilder, ok := tx.lock.Table.(table.Rebuilder); ok && id != "" {
		return rebuilder.Staging(id)
	}
	if tx.lock.Table == nil || id != "" {
		return nil, tx.unsupported()
	}
	return tx.lock.Table, nil
}

func (tx *Tx) unsupported() error {
	return table.Unsupported(tx.lock.States.dataset, tx.State.Intent.Write)
}

func (tx *Tx) apply(ctx context.Context) (table.Outcome, error) {
	intent := tx.State.Intent
	if intent.Statement != nil {
		return tx.lock.Catalog.Open(intent.Statement.Table).Apply(ctx, intent.Write)
	}
	target, err := tx.target()
	if err != nil {
		return table.Outcome{}, err
	}
	if applier, ok := target.(table.Applier); ok {
		return applier.Apply(ctx, intent.Write)
	}
	return table.Outcome{}, tx.unsupported()
}

func (tx *Tx) recordProgress(ctx context.Context, outcome table.Outcome) error {
	target, err := tx.target()
	if err != nil {
		return err
	}
	files, err := target.Files(ctx, tx.Day)
	if err != nil {
		return err
	}
	planned := tx.State.Intent.Then
	if before := tx.State.Intent.Before; len(before) > 0 {
		added, _ := store.Split(files, store.KeysOf(before))
		planned.Added = slices.Concat(planned.Added, store.KeysOf(added))
	}
	tx.State.Progress = progressAfter(planned, outcome, store.Digest(files))
	if tx.State.Progress.Swapped {
		tx.State.LastSwap = tx.State.Progress
	}
	return nil
}

func progressAfter(planned Progress, outcome table.Outcome, tableFiles string) *Progress {
	if outcome.Failure != nil {
		// Even with no new file to show yet, a failed query is not trusted to have left none.
		return &Progress{Plan: planned.Plan, TableFiles: tableFiles}
	}
	planned.TableFiles = tableFiles
	return &planned
}

// clearIntent saves the state without its intent. If the write succeeded, or may have, next becomes the day's.
func (tx *Tx) clearIntent(ctx context.Context, next Next, outcome table.Outcome) error {
	before, unused := tx.State.Edits, next.Receipt
	tx.State.Intent = nil
	if outcome.Failure == nil || errors.Is(outcome.Failure, errUncertain) {
		if next.Edits != nil {
			tx.SetEdits(*next.Edits)
		}
		if next.Receipt != nil {
			unused, tx.State.Receipt = tx.State.Receipt, next.Receipt
		}
	}
	// Several may wait for one write. It is paid for once, by whoever clears it.
	if err := tx.saveAndPay(ctx, outcome.Cost); err != nil {
		return err
	}
	tx.tidyLedger(ctx, unused)
	if next.Edits == nil {
		return nil
	}
	return tx.lock.States.KeepEdits(ctx, tx.State, before)
}
