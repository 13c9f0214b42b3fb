package iceberg

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/daybook/daybook/internal/store"
)

// lookUp returns those of the keys that exist. In S3 it makes one listing for each of their folders.
func (l layout) lookUp(ctx context.Context, keys []string) (map[string]store.Object, error) {
	if l.onDisk() {
		return l.statAll(keys)
	}
	byFolder := map[string][]string{}
	for _, key := range slices.Sorted(slices.Values(keys)) {
		byFolder[path.Dir(key)] = append(byFolder[path.Dir(key)], key)
	}
	groups := slices.Collect(maps.Values(byFolder))
	listed := make([][]store.Object, len(groups))
	err := inParallel(ctx, groups, func(ctx context.Context, i int, wanted []string) error {
		for object, err := range l.warehouse.List(ctx, commonPrefix(wanted[0], wanted[len(wanted)-1]), nil) {
			if err != nil {
				return err
			}
			if _, ok := slices.BinarySearch(wanted, object.Key); ok {
				listed[i] = append(listed[i], object)
			}
		}
		return nil
	})
	found := map[string]store.Object{}
	for _, object := range slices.Concat(listed...) {
		found[object.Key] = object
	}
	return found, err
}

func (l layout) statAll(keys []string) (map[string]store.Object, error) {
	found := map[string]store.Object{}
	for _, key := range keys {
		switch info, err := os.Stat(l.warehouse.URL(key)); {
		case err == nil:
			found[key] = store.Object{Key: key, Size: info.Size(), Version: strconv.FormatInt(info.ModTime().UnixNano(), 10)}
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
	return found, nil
}

func commonPrefix(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return strings.ToValidUTF8(a[:n], "") // They may part in the middle of a character.
}

// inParallel calls do for each item, and stops at the first error.
func inParallel[T any](ctx context.Context, items []T, do func(ctx context.Context, i int, item T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for i, item := range items {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return do(ctx, i, item)
		})
	}
	return group.Wait()
}
