package day

import (
	"context"
	"maps"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
)

// This file keeps a run from undoing an edit. Deleted rows count as present wherever the
// table is counted or joined, so ledgers and sources are compared as if nothing had been deleted.

// countTable returns what the files hold and what was deleted from them. With ErrFileLost it has counts too.
func (t *transaction) countTable(ctx context.Context, files []store.Object, selection engine.Selection) (engine.ObjectCounts, error) {
	tombstones, err := t.Tombstones(ctx)
	if err != nil {
		return nil, err
	}
	held := engine.ObjectCounts{}
	if len(files) > 0 {
		if held, err = t.Engine.CountTable(ctx, t.Day, selection); held == nil {
			return nil, err
		}
	}
	return tombstones.AddTo(held), err
}

// addTombstones stores the day's deleted rows and some more, and returns its edits with those.
func (t *transaction) addTombstones(ctx context.Context, more engine.Tombstones) (*state.Edits, error) {
	before, err := t.Tombstones(ctx)
	if err != nil {
		return nil, err
	}
	all := maps.Clone(before)
	all.Add(more)
	return t.States.PutTombstones(ctx, t.Day, t.State.Edits, all)
}

// stageTombstones makes the deleted rows of the batch's objects part of its joins.
func (t *transaction) stageTombstones(ctx context.Context, batch *engine.Batch) error {
	tombstones, err := t.Tombstones(ctx)
	if err != nil {
		return err
	}
	return t.stageAsPresent(ctx, batch, tombstones)
}

// stageAsPresent makes the batch's joins take its share of the rows for present, so that no insert adds them.
func (t *transaction) stageAsPresent(ctx context.Context, batch *engine.Batch, present engine.Tombstones) (err error) {
	batch.Deleted = engine.Tombstones{}
	for _, o := range batch.Objects {
		if rows, ok := present[o.Name]; ok {
			batch.Deleted[o.Name] = rows
		}
	}
	stager, inSQL := t.Engine.(engine.TombstoneStager)
	if len(batch.Deleted) == 0 || !inSQL {
		return nil
	}
	if batch.Workspace == "" {
		if batch.Workspace, err = t.workspace(ctx); err != nil {
			return err
		}
	}
	// What Athena stages goes with the workspace, and needs no release.
	batch.Tombstones, _, err = stager.StageTombstones(ctx, batch.Workspace, batch.Deleted)
	return err
}

func (t *transaction) countOrphans(ctx context.Context, batch engine.Batch) (engine.ObjectCounts, error) {
	if err := t.stageTombstones(ctx, &batch); err != nil {
		return nil, err
	}
	if err := t.applyRules(ctx, &batch); err != nil {
		return nil, err
	}
	return t.Engine.CountOrphans(ctx, batch)
}

// checkUpdatesKept refuses to mend an updated day from its raw objects, which have the old values.
func (t *transaction) checkUpdatesKept(ledger state.Ledger, held engine.ObjectCounts) error {
	for name, entry := range ledger {
		if t.State.Edits.Updated && held[name].Rows < entry.Rows {
			return fault.New(fault.Mismatch, "the table has lost rows of %s, and %s was updated, "+
				"so the raw lines would bring back old values: "+
				"restore the table's files, or rebuild the day with `daybook run --replace --discard-edits`", name, t.Day)
		}
	}
	return nil
}

func (t *transaction) checkEditsMayGo(options Options) error {
	if !t.State.Edits.ByStatements() || options.DiscardEdits {
		return nil
	}
	kind := fault.Failed // Under strategy: replace, the day cannot be completed.
	if options.Replace {
		kind = fault.Refused
	}
	return fault.New(kind, "the day was edited, and rebuilding it would bring back what was deleted, updated or cleared: "+
		"see `daybook history %s`, and to undo those edits run with --replace --discard-edits", t.Config.Name)
}

// editsAfterRebuild returns the edits that outlive a rebuild: those to the rows that it carried over, and the erased.
// It adds their deleted rows to the staged counts. It returns nil if there is nothing to record.
func (t *transaction) editsAfterRebuild(
	ctx context.Context, carried []string, erased engine.Tombstones, staging engine.ObjectCounts,
) (*state.Edits, error) {
	// An Iceberg swap can leave delete files, which with no record would pass for an edit's.
	if !t.State.Edits.Any() && !t.EditsLost() && !t.Config.Transactional && len(erased) == 0 {
		return nil, nil
	}
	tombstones, err := t.Tombstones(ctx)
	if err != nil {
		return nil, err
	}
	tombstones = tombstones.Of(carried)
	tombstones.Add(erased)
	tombstones.AddTo(staging)
	updated := (t.State.Edits.Updated || t.EditsLost()) && len(carried) > 0
	return t.States.PutTombstones(ctx, t.Day, state.Edits{Updated: updated}, tombstones)
}
