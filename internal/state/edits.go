package state

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/state/versioned"
	"github.com/daybook/daybook/internal/store"
)

// WholeTable stands for the day in the one state file of a table that CREATE TABLE made.
const WholeTable calendar.Day = "table"

// Edits are what statements have done to a day that no run may undo.
type Edits struct {
	Tombstones string        `json:"erased,omitempty"`     // A file beside the state file, of the deleted rows' identities.
	Deleted    engine.Counts `json:"deleted,omitzero"`     // Their total.
	OnRequest  int64         `json:"on_request,omitempty"` // How many of those rows an erasure took.
	Updated    bool          `json:"updated,omitempty"`
	Cleared    []string      `json:"cleared,omitempty"` // Columns.
	Dropped    bool          `json:"dropped,omitempty"` // The whole day has left the table.
	// Sequence grows with each change to these, so that the newer of two copies is known.
	Sequence int `json:"sequence,omitempty"`
}

// Any reports whether the day's rows are no longer those that its raw objects would give.
func (e Edits) Any() bool { return e.Tombstones != "" || e.Updated || len(e.Cleared) > 0 || e.Dropped }

// ByStatements reports whether there are edits beside erasures, which a rebuild makes again by itself.
func (e Edits) ByStatements() bool {
	return e.Deleted.Rows > e.OnRequest || e.Updated || len(e.Cleared) > 0 || e.Dropped
}

// Includes reports whether the other edits, of the same day, have nothing that these lack.
func (e Edits) Includes(other Edits) bool {
	isMissing := func(column string) bool { return !slices.Contains(e.Cleared, column) }
	return e.Dropped || !other.Dropped && (e.Tombstones == other.Tombstones || e.Deleted.Rows > other.Deleted.Rows) &&
		(e.Updated || !other.Updated) && !slices.ContainsFunc(other.Cleared, isMissing)
}

type tombstoneRecord struct {
	Object string `json:"object"`
	engine.ObjectTombstones
}

// Tombstones returns the identities of the day's deleted rows.
func (s *Store) Tombstones(ctx context.Context, state *State) (engine.Tombstones, error) {
	tombstones, name := engine.Tombstones{}, state.Edits.Tombstones
	if name == "" {
		return tombstones, nil
	}
	err := getRecords(ctx, s, state.Day, name, func(r tombstoneRecord) { tombstones[r.Object] = r.ObjectTombstones })
	if errors.Is(err, store.ErrNotFound) {
		if err := s.Confirm(ctx, state); err != nil { // A later DELETE removes the earlier list.
			return nil, err
		}
		return nil, fault.New(fault.Failed, "%s, the list of the day's deleted rows, is missing, so a run could bring them back: "+
			"restore it", s.store.URL(s.key(state.Day, name)))
	}
	return tombstones, err
}

// PutTombstones stores a day's deleted rows under a new name, and returns the edits with them in place of their own.
func (s *Store) PutTombstones(ctx context.Context, day calendar.Day, edits Edits, tombstones engine.Tombstones) (*Edits, error) {
	edits.Tombstones, edits.Deleted = "", tombstones.AddTo(engine.ObjectCounts{}).Total()
	edits.OnRequest = 0
	for _, rows := range tombstones {
		edits.OnRequest += rows.OnRequest
	}
	if len(tombstones) == 0 {
		return &edits, nil
	}
	edits.Tombstones = "erased-" + strings.ToLower(rand.Text()) + ".jsonl.gz"
	return &edits, putRecords(ctx, s, day, edits.Tombstones, func(yield func(tombstoneRecord) bool) {
		for _, object := range slices.Sorted(maps.Keys(tombstones)) {
			if !yield(tombstoneRecord{object, tombstones[object]}) {
				return
			}
		}
	})
}

// A state file may be deleted and rebuilt, and what was deleted from a day cannot be worked out again.
// So edits have a copy beside it, and one in the table's folder for when all the day's records are lost.
const editsFile = "edits.json"

// tableEditsKey starts with an underscore, so that no reader takes it for data.
func (s *Store) tableEditsKey(day calendar.Day) string {
	return s.dataset + "/_edits/" + string(day) + ".json"
}

// TableEdits returns what the table's own folder says of the day's edits.
func (s *Store) TableEdits(ctx context.Context, day calendar.Day) (Edits, error) {
	return s.loadEdits(ctx, day, s.tableEditsKey(day))
}

type storedEdits struct {
	versioned.Header
	Edits
}

// KeepEdits writes the copies of a saved state's edits, and removes the list of deleted rows that they superseded.
func (s *Store) KeepEdits(ctx context.Context, state *State, before Edits) error {
	for _, key := range []string{s.key(state.Day, editsFile), s.tableEditsKey(state.Day)} {
		if err := versioned.Put(ctx, s.store, key, &storedEdits{Edits: state.Edits}); err != nil {
			return err
		}
	}
	if before.Tombstones != "" && before.Tombstones != state.Edits.Tombstones {
		s.Tidy(ctx, state.Day, nil, before.Tombstones)
	}
	return nil
}

func (s *Store) loadEdits(ctx context.Context, day calendar.Day, key string) (Edits, error) {
	var stored storedEdits
	_, err := versioned.Load(ctx, s.store, key, &stored)
	return stored.Edits, s.withFix(day, err)
}
