package state

import (
	"context"
	"slices"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/table"
)

// Only a day's records keep a run from undoing its edits. The table shows when those records have been lost,
// or restored from before an edit: its folder has a copy of the edits, and an Iceberg day has delete files.

// compareEdits sets editsLost.
func (tx *Tx) compareEdits(ctx context.Context) (err error) {
	if tx.lock.Definition == nil {
		return nil
	}
	if tx.tableEdits, err = tx.lock.States.TableEdits(ctx, tx.Day); err != nil {
		return err
	}
	shown, known := tx.tableEdits, tx.State.Edits
	unrecorded := tx.State.MayAdopt() && tx.State.Intent == nil && tx.State.Progress == nil && !known.Any() && known.Sequence == 0
	switch {
	case shown.Dropped: // There is nothing more to know of the day.
		tx.State.Edits = shown
	case shown.Any():
		// A state that has all the same edits is not behind, whatever its sequence says.
		tx.editsLost = shown.Sequence >= known.Sequence && !known.Includes(shown)
	case unrecorded && shown.Sequence == 0 && tx.lock.Definition.Transactional:
		if tx.editsLost, err = tx.hasDeleteFiles(ctx); err != nil {
			return err
		}
	}
	if !tx.editsLost {
		return nil
	}
	tx.tombstones = engine.Tombstones{}
	return tx.Confirm(ctx) // An edit may have ended since the state was read.
}

func (tx *Tx) hasDeleteFiles(ctx context.Context) (bool, error) {
	partitions, err := tx.lock.Catalog.Open(*tx.lock.Definition).Partitions(ctx, table.DayScope(tx.Day))
	return slices.ContainsFunc(table.FilesOf(partitions), func(file table.File) bool { return len(file.Deletes) > 0 }), err
}

// EditsLost reports whether the table shows edits of which the state knows nothing.
func (tx *Tx) EditsLost() bool { return tx.editsLost }

// CheckEditsKnown fails if EditsLost.
func (tx *Tx) CheckEditsKnown() error {
	if !tx.editsLost {
		return nil
	}
	return fault.New(fault.Failed, "the table shows that %s was edited, but its receipts do not, so a run would bring back what was "+
		"deleted, updated or cleared: restore the folder of %s, or to undo those edits run the day with --replace --discard-edits",
		tx.Day, tx.lock.States.StateURL(tx.Day))
}

// RefreshTableEdits writes the table's copy if it is missing or old, as after a crash.
func (tx *Tx) RefreshTableEdits(ctx context.Context) error {
	shown, known := tx.tableEdits, tx.State.Edits
	if tx.lock.Definition == nil || tx.editsLost || shown.Sequence >= known.Sequence && (shown.Any() || !known.Any()) {
		return nil
	}
	return tx.lock.States.KeepEdits(ctx, tx.State, known)
}

// SetEdits changes the state's edits. The caller saves it, and then calls KeepEdits.
func (tx *Tx) SetEdits(edits Edits) {
	edits.Sequence = max(tx.State.Edits.Sequence, tx.tableEdits.Sequence) + 1
	tx.State.Edits, tx.tombstones, tx.editsLost = edits, nil, false
}

// Tombstones returns the identities of the day's deleted rows.
func (tx *Tx) Tombstones(ctx context.Context) (_ engine.Tombstones, err error) {
	if tx.tombstones == nil {
		tx.tombstones, err = tx.lock.States.Tombstones(ctx, tx.State)
	}
	return tx.tombstones, err
}
