package state

import (
	"context"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/state/versioned"
)

// countedBatch is the source's side of the proof for a batch, counted before or during its insert.
type countedBatch struct {
	versioned.Header
	// Workspace ties the counts to one run, and so to one config.
	Workspace engine.Workspace `json:"workspace"`
	Entries   Ledger           `json:"entries"`
}

func countedFile(id string) string { return "batch-" + id + ".counts.json.gz" }

// PutCounted stores the counts of a batch's objects, so that the verification need not read them again.
func (s *Store) PutCounted(ctx context.Context, batch engine.Batch, entries Ledger) error {
	return versioned.Put(ctx, s.store, s.key(batch.Day, countedFile(batch.ID)), &countedBatch{Workspace: batch.Workspace, Entries: entries})
}

// Counted returns the counts of a stored batch, or nil unless they were made in the state's workspace.
func (s *Store) Counted(ctx context.Context, state *State, batchID string) (Ledger, error) {
	if state.Workspace == "" {
		return nil, nil
	}
	var counted countedBatch
	_, err := versioned.Load(ctx, s.store, s.key(state.Day, countedFile(batchID)), &counted)
	if err != nil || counted.Workspace != state.Workspace {
		return nil, versioned.WithFix(err, "delete it, and run again")
	}
	return counted.Entries, nil
}
