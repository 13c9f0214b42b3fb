package store

import (
	"context"
	"errors"

	"github.com/daybook/daybook/internal/fault"
)

// Remove deletes objects, and checks that they are gone.
func Remove(ctx context.Context, from Store, objects []Object) error {
	keys := KeysOf(objects)
	if err := from.Delete(ctx, keys...); err != nil {
		return err
	}
	for _, key := range keys {
		switch body, err := from.Open(ctx, key); {
		case err == nil:
			remains := fault.New(fault.Failed, "%s is still there after it was deleted: check what protects or restores it", from.URL(key))
			return errors.Join(remains, body.Close())
		case !errors.Is(err, ErrNotFound):
			return err
		}
	}
	return nil
}

// RemoveAll deletes every object whose key starts with the prefix.
func RemoveAll(ctx context.Context, from Store, prefix string) error {
	var keys []string
	for object, err := range from.List(ctx, prefix, nil) {
		if err != nil {
			return err
		}
		keys = append(keys, object.Key)
	}
	return from.Delete(ctx, keys...)
}
