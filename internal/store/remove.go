package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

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

// RemoveFolder is RemoveAll for a key that ends in a slash. On disk the folder itself goes too, and no link in it is followed.
func RemoveFolder(ctx context.Context, from Store, folder string) error {
	if name, ok := strings.CutSuffix(folder, "/"); !ok || name == "." || !fs.ValidPath(name) {
		return fault.New(fault.Failed, "%q is no folder of %s", folder, from.URL(""))
	}
	if IsS3(from.URL("")) {
		return RemoveAll(ctx, from, folder)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	path := filepath.Clean(from.URL(folder))
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	if err := SyncDir(filepath.Dir(path)); !isAbsent(err) { // The caller may record that it is gone.
		return err
	}
	return nil
}
