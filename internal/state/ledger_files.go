package state

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/state/versioned"
	"github.com/daybook/daybook/internal/store"
)

const (
	// So many additions of one size become one, so that a ledger has few files and each entry is written a few times.
	additionsFanIn = 10
	recentFiles    = 64
)

// Addition is a file of the entries that some runs of an open day have added or changed.
type Addition struct {
	File string `json:"file"`
	Runs int    `json:"runs"`
}

func (r *Receipt) ledgerFiles() (names []string) {
	if r == nil || r.Ledger == "" {
		return nil
	}
	names = append(names, r.Ledger)
	for _, addition := range r.Additions {
		names = append(names, addition.File)
	}
	return names
}

// Ledger returns the ledger that the state's receipt points to, or nil if there is no receipt.
func (s *Store) Ledger(ctx context.Context, state *State) (Ledger, error) {
	if state.Receipt == nil {
		return nil, nil
	}
	if err := source.Admit(ctx, state.Receipt.Objects); err != nil {
		return nil, err
	}
	ledger := make(Ledger, state.Receipt.Objects)
	for _, name := range state.Receipt.ledgerFiles() {
		if err := s.readLedgerFile(ctx, state, name, ledger); err != nil {
			return nil, err
		}
	}
	return ledger, nil
}

func (s *Store) readLedgerFile(ctx context.Context, state *State, name string, into Ledger) error {
	entries, known := s.recent.Get(name)
	if known && state.Receipt.Open {
		for _, e := range entries {
			into[e.Name] = e
		}
		return nil
	}
	err := getRecords(ctx, s, state.Day, name, func(e Entry) {
		if into[e.Name] = e; state.Receipt.Open {
			entries = append(entries, e)
		}
	})
	if errors.Is(err, store.ErrNotFound) {
		// A newer receipt removes the older ledger.
		if err := s.Confirm(ctx, state); err != nil {
			return err
		}
		return s.withFix(state.Day, versioned.Damaged(s.store.URL(s.key(state.Day, name)), err))
	}
	if err == nil && state.Receipt.Open {
		s.recent.Add(name, entries)
	}
	return err
}

// PutLedger stores a ledger under a new name, and points the receipt at it.
func (s *Store) PutLedger(ctx context.Context, day calendar.Day, ledger Ledger, receipt *Receipt) (err error) {
	receipt.Additions = nil
	receipt.Ledger, err = s.putLedgerFile(ctx, day, ledger)
	return err
}

// ExtendLedger is PutLedger that stores only what differs from old, which is the ledger of the state's receipt.
func (s *Store) ExtendLedger(ctx context.Context, state *State, old, ledger Ledger, receipt *Receipt) error {
	changed, kept := Ledger{}, 0
	for name, entry := range ledger {
		was, had := old[name]
		if had {
			kept++
		}
		if !had || !was.equal(entry) {
			changed[name] = entry
		}
	}
	if len(old) == 0 || kept < len(old) {
		return s.PutLedger(ctx, state.Day, ledger, receipt)
	}
	receipt.Ledger, receipt.Additions = state.Receipt.Ledger, state.Receipt.Additions
	if len(changed) == 0 {
		return nil
	}
	next, rest := Addition{Runs: 1}, receipt.Additions
	for len(rest) >= additionsFanIn-1 && rest[len(rest)-(additionsFanIn-1)].Runs == next.Runs {
		for range additionsFanIn - 1 {
			if err := s.readLedgerFile(ctx, state, rest[len(rest)-1].File, changed); err != nil {
				return err
			}
			rest = rest[:len(rest)-1]
		}
		next.Runs *= additionsFanIn
	}
	for name := range changed {
		changed[name] = ledger[name]
	}
	var err error
	next.File, err = s.putLedgerFile(ctx, state.Day, changed)
	receipt.Additions = append(slices.Clone(rest), next)
	return err
}

func (s *Store) putLedgerFile(ctx context.Context, day calendar.Day, entries Ledger) (string, error) {
	if len(entries) == 0 {
		return "", nil
	}
	for _, entry := range entries {
		if entry.Undated {
			if err := s.markUndated(ctx); err != nil {
				return "", err
			}
			break
		}
	}
	name := "ledger-" + strings.ToLower(rand.Text()) + ".jsonl.gz"
	return name, putRecords(ctx, s, day, name, func(yield func(Entry) bool) {
		for _, object := range slices.Sorted(maps.Keys(entries)) {
			if !yield(entries[object]) {
				return
			}
		}
	})
}

// Tidy removes files that the state no longer names, and batches that have served.
// What it fails to remove only takes up room, so it reports nothing.
func (s *Store) Tidy(ctx context.Context, day calendar.Day, spans []Span, files ...string) {
	var keys []string
	for _, name := range files {
		s.recent.Remove(name)
		keys = append(keys, s.key(day, name))
	}
	for _, span := range spans {
		keys = append(keys, s.key(day, batchFile(span.Batch)), s.key(day, countedFile(span.Batch)))
	}
	if slices.Sort(keys); len(keys) > 0 {
		_ = s.store.Delete(ctx, slices.Compact(keys)...)
	}
}
