package state

import (
	"context"
	"path"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/state/versioned"
	"github.com/daybook/daybook/internal/store"
)

type keepRecord struct {
	versioned.Header
	Days int `json:"days"`
}

func (s *Store) keepKey() string { return s.folder() + "keep.json" }

// Keep returns the age in days from which a person has agreed that days be dropped, or 0 if nobody has.
func (s *Store) Keep(ctx context.Context) (int, error) {
	var record keepRecord
	_, err := versioned.Load(ctx, s.store, s.keepKey(), &record)
	return record.Days, versioned.WithFix(err, "`daybook prune` writes it anew")
}

// SetKeep records that age.
func (s *Store) SetKeep(ctx context.Context, days int) error {
	return versioned.Put(ctx, s.store, s.keepKey(), &keepRecord{Days: days})
}

// RemoveRecords removes all that lies beside a day's state and the copy of its edits.
func (s *Store) RemoveRecords(ctx context.Context, day calendar.Day) error {
	var keys []string
	for file, err := range s.store.List(ctx, s.key(day, "")+"/", nil) {
		if err != nil {
			return err
		}
		if name := path.Base(file.Key); name != stateFile && name != editsFile {
			keys = append(keys, file.Key)
		}
	}
	return s.store.Delete(ctx, keys...)
}

// RemoveAll removes every record of the dataset.
func (s *Store) RemoveAll(ctx context.Context) error {
	return store.RemoveFolder(ctx, s.store, s.folder())
}
