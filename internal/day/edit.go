package day

import (
	"context"
	"fmt"
	"time"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
)

// Edit is a day of a dataset while a statement changes it. It keeps the day's proof in step with the change.
type Edit struct {
	tx *transaction
}

// Edit takes a transaction that the dataset's Lock has begun, and makes sure that queries see the day's files.
func (d *Dataset) Edit(ctx context.Context, tx *state.Tx) (*Edit, error) {
	t := &transaction{Dataset: d, Tx: tx}
	if _, err := t.visibleFiles(ctx); err != nil {
		return nil, err
	}
	_, err := t.addUpdatedValues(ctx)
	return &Edit{tx: t}, err
}

// CountObjects returns the rows of each object in the transaction's day, deleted ones included.
func (d *Dataset) CountObjects(ctx context.Context, tx *state.Tx) (engine.ObjectCounts, error) {
	t := &transaction{Dataset: d, Tx: tx}
	files, err := t.Table.Files(ctx, t.Day)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 || !t.accountsFor(files) {
		return t.countTable(ctx, files, engine.Selection{LinesOnly: true})
	}
	ledger, err := t.Ledger(ctx)
	return ledger.ObjectCounts(), err
}

// AddTombstones returns the day's edits with more rows deleted, and the SELECT of those rows' lines.
func (edit *Edit) AddTombstones(ctx context.Context, more engine.Tombstones) (edits *state.Edits, lines string, release func(), err error) {
	t := edit.tx
	if edits, err = t.addTombstones(ctx, more); err != nil {
		return nil, "", nil, err
	}
	var workspace engine.Workspace
	if _, needed := t.Editor.(engine.WorkspaceUser); needed {
		if workspace, err = t.workspace(ctx); err != nil {
			return nil, "", nil, err
		}
	}
	lines, release, err = t.Editor.StageTombstones(ctx, workspace, more)
	return edits, lines, release, err
}

// Reverify counts an edited day against its ledger, and moves its receipt on to the new files. It returns a
// message if they differ. A day with a run under way is left to that run, which counts it anyway.
func (edit *Edit) Reverify(ctx context.Context) (mismatch string, err error) {
	t := edit.tx
	if t.State.Edits.Any() { // Whoever cleared the intent may have died before this.
		if err := t.States.KeepEdits(ctx, t.State, t.State.Edits); err != nil {
			return "", err
		}
	}
	if t.State.Workspace != "" && t.State.Progress == nil { // It may hold the list of the rows just deleted.
		if err := t.releaseWorkspace(ctx); err != nil {
			return "", err
		}
	}
	e := t.newEvidence()
	if e.held, err = t.addUpdatedValues(ctx); err != nil || t.State.Receipt == nil || t.State.Progress != nil {
		return "", err
	}
	files, err := t.Table.Files(ctx, t.Day)
	if err != nil || store.Digest(files) == t.State.Receipt.TableFiles {
		return "", err
	}
	if e.ledger, err = t.Ledger(ctx); err != nil {
		return "", err
	}
	if e.held == nil {
		e.held, err = t.countTable(ctx, files, engine.Selection{})
	}
	var problem *state.Problem
	switch {
	case err != nil && fault.Classify(err) == fault.Mismatch: // A file is lost, or cannot be decoded.
		problem = &state.Problem{At: time.Now().UTC(), Mismatch: true, Message: fault.Explain(err)}
	case err != nil:
		return "", err
	case !e.ledger.Matches(e.held):
		problem = t.problemAgainstLedger(ctx, e)
	}
	if problem != nil {
		t.State.Problem = problem
		return fmt.Sprintf("%s %s: %s", t.Config.Name, t.Day, problem.Message), t.Save(ctx)
	}
	if t.State.Problem != nil {
		// The ledger says nothing of the raw objects as they are. With the old receipt, the next run checks both sides.
		return "", nil
	}
	issued := *t.State.Receipt
	issued.Events = t.eventsOf(e.held, state.Events{})
	issued.TableFiles, issued.TableBytes, issued.Unparsed = store.Digest(files), store.SizeOf(files), e.held.Total().Unparsed
	for name, entry := range e.ledger {
		entry.Unparsed = e.held[name].Unparsed
		e.ledger[name] = entry
	}
	return "", t.issueReceipt(ctx, &issued, nil, e.ledger, nil)
}

// EndWorkspace removes what a run has staged or drafted for the day, since that can hold rows that were deleted.
// A run that is still alive only has to do that work again.
func (edit *Edit) EndWorkspace(ctx context.Context) error {
	if edit.tx.State.Workspace == "" {
		return nil
	}
	return edit.tx.releaseWorkspace(ctx)
}

// Verified reports whether the receipt is of the day's files as they are now.
func (edit *Edit) Verified(ctx context.Context) (bool, error) {
	files, err := edit.tx.Table.Files(ctx, edit.tx.Day)
	return len(files) > 0 && edit.tx.accountsFor(files), err
}
