package state

import (
	"context"
	"errors"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/state/versioned"
	"github.com/daybook/daybook/internal/store"
)

type maskKeys struct {
	versioned.Header
	IDs map[int]string `json:"key_ids"` // By revision.
}

// IsMaskKey reports whether the key is the one that a revision of the dataset has hashed with, or it has hashed with none.
// With adopt, it becomes that one then.
func (s *Store) IsMaskKey(ctx context.Context, key privacy.Key, revision int, adopt bool) (bool, error) {
	record, file := maskKeys{IDs: map[int]string{}}, s.folder()+"mask_keys.json"
	if _, err := versioned.Load(ctx, s.store, file, &record); err != nil {
		return false, err
	}
	if id, used := record.IDs[revision]; used || !adopt {
		return !used || id == key.ID(), nil
	}
	record.IDs[revision] = key.ID()
	err := versioned.Save(ctx, s.store, file, &record)
	if errors.Is(err, store.ErrChanged) {
		return false, fault.New(fault.Contended, "another run is recording the mask key of %s", s.dataset)
	}
	return err == nil, err
}
