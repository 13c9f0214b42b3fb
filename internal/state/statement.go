package state

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

// Statement is what anyone who finishes an edit's write must know of it.
type Statement struct {
	ID    string       `json:"id"`
	Table schema.Table `json:"table"`
	Scope schema.Scope `json:"scope,omitempty"`
	// Files is a digest of the scope's files before the write. It is "" if repeating the write would do no harm.
	Files string `json:"files,omitempty"`
	// Checked means that the rows are verified afterwards, so a commit that is in doubt can count as made.
	Checked bool   `json:"checked,omitempty"`
	Effect  Effect `json:"effect"`
}

// Effect is what a statement did to a day or a table.
type Effect struct {
	At         time.Time `json:"at,omitzero"`
	Rows       int64     `json:"rows"`
	Partitions int       `json:"partitions"`
	Before     Volume    `json:"before,omitzero"` // Of the partitions that it rewrote.
	// Objects is the key of the list of objects whose rows an UPDATE saw, which tells them from later ones.
	Objects string `json:"objects,omitempty"`
}

// Volume is an amount of files.
type Volume struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
}

// Plus returns the sum of both.
func (v Volume) Plus(other Volume) Volume {
	return Volume{v.Files + other.Files, v.Bytes + other.Bytes}
}

// VolumeOf measures files.
func VolumeOf(files []store.Object) Volume {
	return Volume{Files: len(files), Bytes: store.SizeOf(files)}
}

// AppliedLifetime is how long a day remembers a statement: far longer than Temporal retries an activity.
const AppliedLifetime = 30 * 24 * time.Hour

// MarkApplied notes that a statement has taken effect, and forgets those that nothing can retry any more.
func (s *State) MarkApplied(id string, effect Effect) {
	effect.At = time.Now().UTC()
	applied := map[string]Effect{id: effect}
	for other, earlier := range s.Applied {
		if effect.At.Sub(earlier.At) < AppliedLifetime && other != id {
			applied[other] = earlier
		}
	}
	s.Applied = applied
}

// Pending returns the id of the statement whose write is stored and has not been seen to end, or "".
func (s *State) Pending() string {
	if s.Intent != nil && s.Intent.Statement != nil {
		return s.Intent.Statement.ID
	}
	return ""
}

// WriteStatement carries out a statement's write and notes that it did. If the write is nil, it only notes that.
func (tx *Tx) WriteStatement(ctx context.Context, statement Statement, write table.Write, next Next) error {
	if write != nil {
		return tx.Write(ctx, Intent{Write: write, Statement: &statement, Next: next})
	}
	tx.State.MarkApplied(statement.ID, statement.Effect)
	return tx.clearIntent(ctx, next, table.Outcome{})
}

var errUncertain = errors.New("the statement may or may not have taken effect")

// recordStatement notes a statement that has taken effect, as one whose query died after its commit has.
func (tx *Tx) recordStatement(ctx context.Context, outcome table.Outcome) (table.Outcome, error) {
	statement := tx.State.Intent.Statement
	if _, isQuery := tx.State.Intent.Write.(engine.Query); isQuery && outcome.Failure != nil {
		switch changed, err := tx.hasCommitted(ctx); {
		case err != nil:
			return outcome, err
		case changed && fault.IsCommitError(outcome.Failure) && !statement.Checked:
			// The error suggests another writer, so the new files may be its or the statement's.
			outcome.Failure = fault.New(fault.Failed, "%w, since the files of %s changed while it failed to commit (%v): "+
				"look at the rows, and give the statement again only if they lack its change",
				errUncertain, statement.Table.Name, outcome.Failure)
		case changed:
			outcome.Failure = nil
		}
	}
	if outcome.Failure == nil {
		tx.State.MarkApplied(statement.ID, statement.Effect)
	}
	return outcome, nil
}

// hasCommitted tells from the scope's files: while a statement's write is stored, nothing else of daybook's can change them.
// A commit to another day of the table leaves them as they are.
func (tx *Tx) hasCommitted(ctx context.Context) (bool, error) {
	statement := tx.State.Intent.Statement
	if statement.Files == "" {
		return false, nil
	}
	partitions, err := tx.lock.Catalog.Open(statement.Table).Partitions(ctx, statement.Scope)
	return err == nil && table.Digest(partitions) != statement.Files, err
}

// View is Open for a reader of what statements have done. One whose commit shows in the files counts as applied.
// The caller must not save it.
func (l *Lock) View(ctx context.Context, day calendar.Day) (*Tx, error) {
	tx, err := l.Open(ctx, day)
	if err != nil || tx.State.Pending() == "" {
		return tx, err
	}
	intent := tx.State.Intent
	switch write := intent.Write.(type) {
	case table.Drop:
		return tx, nil
	case table.SwapPartitions:
		if len(write.Swaps) > 1 { // The files have changed after the first of them, too.
			return tx, nil
		}
	}
	committed, err := tx.hasCommitted(ctx)
	if committed {
		tx.State.MarkApplied(intent.Statement.ID, intent.Statement.Effect)
		tx.State.Intent = nil
		if intent.Edits != nil {
			tx.State.Edits = *intent.Edits
		}
	}
	return tx, err
}

// RemoveLeftovers deletes files that were staged or swapped out. It saves the state first,
// so that a write that was prepared with them cannot be stored, and a rebuild that wrote them starts over.
func (tx *Tx) RemoveLeftovers(ctx context.Context, files []store.Object) error {
	if len(files) == 0 {
		return nil
	}
	if p := tx.State.Progress; p != nil && p.Swapped {
		return fault.New(fault.Failed, "a rebuild of %s %s has no receipt yet, so its old files are kept: `daybook run` finishes it",
			tx.lock.States.dataset, tx.Day)
	}
	var ids []string
	for _, file := range files {
		ids = append(ids, table.StagingIDsIn(file.Key)...)
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		tx.State.MarkDiscarded(id)
	}
	if err := tx.Save(ctx); err != nil {
		return err
	}
	return store.Remove(ctx, tx.lock.States.store, files)
}
