package state

import (
	"context"
	"errors"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/store"
)

// Expiry records raw objects that were cleared for tagging or deletion. It is stored before the first is touched.
type Expiry struct {
	At       time.Time `json:"at"`
	Finished time.Time `json:"finished,omitzero"`
	Delete   bool      `json:"delete"`             // Otherwise they were tagged.
	Archived bool      `json:"archived,omitempty"` // The dataset's archive held them all.
	Objects  int       `json:"objects"`
	Bytes    int64     `json:"bytes"`
	List     string    `json:"list"` // They are named in expiry-<list>.jsonl.gz, beside the state file.
}

func expiryFile(list string) string { return "expiry-" + list + ".jsonl.gz" }

// ExpiryListURL returns where a list of objects to expire is.
func (s *Store) ExpiryListURL(day calendar.Day, list string) string {
	return s.store.URL(s.key(day, expiryFile(list)))
}

// PutExpiryList stores sorted objects under their digest, which it returns.
func (s *Store) PutExpiryList(ctx context.Context, day calendar.Day, objects []source.Object) (string, error) {
	list := source.Digest(objects)
	return list, putRecords(ctx, s, day, expiryFile(list), identities(objects))
}

// ExpiryList returns the objects of a stored list. One that has been removed names none.
func (s *Store) ExpiryList(ctx context.Context, day calendar.Day, list string) (map[Identity]bool, error) {
	named := map[Identity]bool{}
	err := getRecords(ctx, s, day, expiryFile(list), func(i Identity) { named[i] = true })
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return named, err
}
