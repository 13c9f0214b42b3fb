package iceberg

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/table"
)

// errAbandoned means that a commit has not taken effect and never will. Plan again, with a new id.
var errAbandoned = errors.New("the change was abandoned")

// obstacle is a reason why a change can never take effect, as opposed to a failure of one attempt at it.
type obstacle struct{ error }

func (o obstacle) Unwrap() error { return o.error }

func obstruct(kind fault.Kind, format string, args ...any) error {
	return obstacle{fault.New(kind, format, args...)}
}

// commit applies a change as one durable snapshot, and then removes its From files.
// Each of those is a finished Parquet file with the table's field ids, and each To is a new name under data/.
//
// It takes effect at most once, however often, however late and by however many processes it is called.
// The result is nil if the id has ever taken effect. It is errAbandoned if a From is missing or does not fit the table,
// or a file to remove or delete from is not in it. After any other error, call it again to find out.
//
// Removed data files stay in the store, since readers may be using them.
func (t *Table) commit(ctx context.Context, change table.Commit) error {
	if err := t.checkKeys(change); err != nil {
		return t.abandonment(err) // Every caller finds the same, so it needs no record.
	}
	arrivals := arrivalsOf(change.Moves)
	attempt := func(base *Snapshot) error {
		result, err := t.outcomeOf(ctx, change.ID)
		if err != nil {
			return err
		}
		if result == applied {
			return t.removeOriginals(ctx, change.Moves)
		}
		next, err := t.newRevision(ctx, base)
		switch {
		case base.metadata.Version() > formatVersion: // No table goes back to an older format.
			return t.abandonment(err)
		case err != nil:
			return err
		case result == abandoned: // A slow attempt may have placed files since.
			earlier := fault.New(fault.Transient, "an earlier attempt gave it up")
			next.removeCopies(ctx, change.Moves)
			return t.abandonment(earlier)
		}
		err = t.addSnapshot(ctx, next, change, arrivals)
		if cause, ok := errors.AsType[obstacle](err); ok {
			return t.abandon(ctx, next, change, cause)
		}
		return err
	}
	return table.UntilUncontended(func() error { return t.update(ctx, attempt) })
}

func (t *Table) checkKeys(change table.Commit) error {
	folder := t.definition.Folder
	if change.ID == "" {
		return fault.New(fault.Usage, "a change to %s needs a token", folder)
	}
	seen := map[string]bool{}
	for _, move := range change.Moves {
		for _, key := range []string{move.From, move.To} {
			if !fs.ValidPath(key) || seen[key] {
				return fault.New(fault.Usage, "cannot add %q to %s: give each file its own key in the warehouse", key, folder)
			}
			seen[key] = true
		}
		if !strings.HasPrefix(move.To, t.dataKey("")) {
			return fault.New(fault.Usage, "cannot add %q to %s: its place must be under %s", move.To, folder, t.dataKey(""))
		}
	}
	return nil
}

func (t *Table) addSnapshot(ctx context.Context, next *revision, change table.Commit, arrivals []*arrival) error {
	var garbage []string
	needed := slices.Clone(change.Remove)
	for _, move := range change.Moves {
		garbage = append(garbage, move.From)
		needed = append(needed, move.DeletesFrom...)
	}
	for _, url := range needed {
		if e, ok := next.live[url]; !ok || e.content != iceberg.EntryContentData {
			return obstruct(fault.Transient, "%s is not one of the table's data files", url)
		}
	}
	if err := next.add(ctx, arrivals); err != nil {
		return err
	}
	next.token, next.sameRows = change.ID, change.SameRows
	if len(change.Remove) > 0 {
		next.remove(change.Remove)
	}
	var expired []int64
	var unused []string
	if t.onDisk() { // In S3, Trim does it.
		expired, unused = t.expire(ctx, next.base)
	}
	updates, err := next.write(ctx)
	if err != nil {
		return err
	}
	updates = append(updates, applied.update(change.ID), icetable.NewRemoveSnapshotsUpdate(expired, false))
	if err := t.amend(ctx, next.base, updates...); err != nil {
		return err
	}
	if err := t.record(ctx, change.ID, applied); err != nil {
		return err
	}
	return t.warehouse.Delete(ctx, append(unused, garbage...)...)
}

// abandon records the refusal, so that it stands even if the obstacle goes away.
// It swaps before it deletes: without a lock, a From can be gone because another attempt has just committed it.
func (t *Table) abandon(ctx context.Context, r *revision, change table.Commit, cause obstacle) error {
	if err := t.amend(ctx, r.base, abandoned.update(change.ID)); err != nil {
		return err
	}
	if err := t.record(ctx, change.ID, abandoned); err != nil {
		return err
	}
	r.removeCopies(ctx, change.Moves)
	return t.abandonment(cause)
}

// abandonment has the kind of its cause.
func (t *Table) abandonment(cause error) error {
	return fault.New(fault.Classify(cause), "%s: %w, because %w", t.root(), errAbandoned, cause)
}
