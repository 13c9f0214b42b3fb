package state

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"path"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/state/versioned"
	"github.com/daybook/daybook/internal/store"
)

const stateFile = "state.json"

// Store holds the records of one dataset.
type Store struct {
	store   store.Store
	dataset string
	// recent has ledger files of open days, which each tick would otherwise read again. A file never changes.
	recent *lru.Cache[string, []Entry]
}

// NewStore returns the dataset's records in a warehouse.
func NewStore(warehouse store.Store, dataset string) *Store {
	recent, _ := lru.New[string, []Entry](recentFiles) // It fails only for a size below 1.
	return &Store{store: warehouse, dataset: dataset, recent: recent}
}

func (s *Store) folder() string { return "_daybook/receipts/" + s.dataset + "/" }

func (s *Store) key(day calendar.Day, name string) string {
	return path.Join(s.folder(), string(day), name)
}

// StateURL returns where the day's state file is.
func (s *Store) StateURL(day calendar.Day) string { return s.store.URL(s.key(day, stateFile)) }

// Days returns the days that have records, in order.
func (s *Store) Days(ctx context.Context) ([]calendar.Day, error) {
	names, err := s.store.Folders(ctx, s.folder())
	if err != nil {
		return nil, err
	}
	var days []calendar.Day
	for _, name := range names {
		if day, err := calendar.Parse(name); err == nil && string(day) == name {
			days = append(days, day)
		}
	}
	return days, nil
}

// Load returns the day's state, which is blank if none was saved.
func (s *Store) Load(ctx context.Context, day calendar.Day) (*State, error) {
	state := new(State)
	found, err := versioned.Load(ctx, s.store, s.key(day, stateFile), state)
	switch {
	case err != nil:
		return nil, s.withFix(day, err)
	case !found:
		edits, err := s.loadEdits(ctx, day, s.key(day, editsFile))
		return &State{Dataset: s.dataset, Day: day, Edits: edits}, err
	case state.Day != day:
		return nil, s.withFix(day, versioned.Damaged(s.StateURL(day), fmt.Errorf("it is the state of %q", state.Day)))
	}
	if r := state.Receipt; state.Version == 1 && r != nil && !r.VerifiedAt.IsZero() { // That version had no mark for it.
		r.Open = calendar.Of(r.VerifiedAt) <= day
	}
	return state, nil
}

// Save stores the state and adds to its spending, unless someone else has saved
// since it was loaded, which is a Contended error.
func (s *Store) Save(ctx context.Context, state *State, spent cost.Cost) error {
	for {
		next := *state
		next.Revision, next.Spent = rand.Text(), state.Spent.Plus(spent)
		err := s.swap(ctx, &next)
		if err == nil {
			*state = next
		}
		if !errors.Is(err, store.ErrChanged) {
			return err
		}
		now, err := s.reload(ctx, state)
		if err != nil {
			return err
		}
		if now.SameFile(state.Header) {
			return s.contended(state.Day) // S3 also refuses a write that only overlapped another.
		}
		state.Header, state.Spent = now.Header, now.Spent
	}
}

// Spend adds to a day's spending and leaves its revision alone. Otherwise runs that lost
// a race would, by recording what it cost them, make each other lose the next one for ever.
func (s *Store) Spend(ctx context.Context, day calendar.Day, spent cost.Cost) error {
	for {
		state, err := s.Load(ctx, day)
		if err != nil {
			return err
		}
		state.Spent = state.Spent.Plus(spent)
		if err := s.swap(ctx, state); !errors.Is(err, store.ErrChanged) {
			return err
		}
	}
}

func (s *Store) swap(ctx context.Context, state *State) error {
	return versioned.Save(ctx, s.store, s.key(state.Day, stateFile), state)
}

// Confirm returns a Contended error if someone else has saved since the state was loaded.
func (s *Store) Confirm(ctx context.Context, state *State) error {
	_, err := s.reload(ctx, state)
	return err
}

func (s *Store) reload(ctx context.Context, state *State) (*State, error) {
	now, err := s.Load(ctx, state.Day)
	if err == nil && now.Revision != state.Revision {
		return nil, s.contended(state.Day)
	}
	return now, err
}

func (s *Store) contended(day calendar.Day) error {
	return fault.New(fault.Contended, "another run is working on %s %s", s.dataset, day)
}

// withFix says how to go on from a damaged record of the day.
func (s *Store) withFix(day calendar.Day, err error) error {
	if err == nil {
		return nil
	}
	return versioned.WithFix(err, "restore it, or, while nothing runs, move "+s.StateURL(day)+" away and run again to rebuild it")
}

func putRecords[T any](ctx context.Context, s *Store, day calendar.Day, name string, records iter.Seq[T]) error {
	return versioned.PutRecords(ctx, s.store, s.key(day, name), records)
}

func getRecords[T any](ctx context.Context, s *Store, day calendar.Day, name string, each func(T)) error {
	return s.withFix(day, versioned.LoadRecords(ctx, s.store, s.key(day, name), each))
}
