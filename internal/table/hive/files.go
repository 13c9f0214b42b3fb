package hive

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

// dayFiles is the part of a table.Target that is the same for every plain table, once a day's folder is known.
type dayFiles struct {
	warehouse store.Store
	folderOf  func(context.Context, calendar.Day) (string, error)
}

// DataFolder implements table.Target.
func (d dayFiles) DataFolder(ctx context.Context, day calendar.Day) (string, error) {
	return d.folderOf(ctx, day)
}

// Files implements table.Daily.
func (d dayFiles) Files(ctx context.Context, day calendar.Day) ([]store.Object, error) {
	folder, err := d.folderOf(ctx, day)
	if err != nil {
		return nil, err
	}
	return DataFiles(ctx, d.warehouse, folder)
}

// DataFiles implements table.Target. No file can be lost, since nothing but the listing says which there should be.
func (d dayFiles) DataFiles(ctx context.Context, day calendar.Day) (files []table.File, lost []string, err error) {
	folder, err := d.folderOf(ctx, day)
	if err != nil {
		return nil, nil, err
	}
	partition, err := listPartition(ctx, d.warehouse, nil, folder)
	return partition.Files, nil, err
}

// movesAtOnce is for S3, where a move is a copy that takes seconds.
const movesAtOnce = 16

// commit moves a write's files into a plain table. A file can be moved only once, whoever tries: it has one name in
// the table, and its source is gone before the write is taken for ended. Each move is tried even if another fails,
// since a slower process may be in the middle of it.
func commit(ctx context.Context, warehouse store.Store, definition schema.Table, write table.Commit) (table.Outcome, error) {
	for _, move := range write.Moves {
		if !filepath.IsLocal(move.From) || !filepath.IsLocal(move.To) {
			return table.Outcome{}, fault.New(fault.Failed, "the stored write moves %q to %q, outside the warehouse: "+
				"restore the state file", move.From, move.To)
		}
	}
	if err := removeFiles(ctx, warehouse, definition, write.Remove); err != nil {
		return table.Outcome{}, err
	}
	takesRows := len(write.Remove) > 0 || slices.ContainsFunc(write.Moves, func(move table.Move) bool { return move.Replaces })
	lost := make([]error, len(write.Moves))
	var group errgroup.Group
	group.SetLimit(movesAtOnce)
	for i, move := range write.Moves {
		group.Go(func() error {
			err := warehouse.Move(ctx, move.From, move.To)
			switch {
			case !errors.Is(err, store.ErrNotFound):
				return err
			case definition.Dataset: // A run inserts what is missing.
				lost[i] = fault.New(fault.Transient, "%s was removed before it reached the table", warehouse.URL(move.From))
			default:
				lost[i] = fault.New(fault.Failed, "%w: it was removed before it reached the table, which may hold some of the new rows", err)
			}
			return nil
		})
	}
	switch err := group.Wait(); {
	case err == nil:
		return table.Outcome{Failure: cmp.Or(lost...)}, nil
	case !definition.Dataset || takesRows || store.IsS3(warehouse.URL("")):
		return table.Outcome{}, err // The write stays, to be finished later.
	default:
		return table.Outcome{Failure: err}, removeSources(ctx, warehouse, write.Moves)
	}
}

func removeFiles(ctx context.Context, warehouse store.Store, definition schema.Table, urls []string) error {
	for _, url := range urls {
		key, inside := store.Within(warehouse.URL(""), url)
		if !inside || !filepath.IsLocal(key) || !strings.HasPrefix(key, definition.Folder+"/") {
			return fault.New(fault.Failed, "the stored write removes %q, outside the table: restore the state file, "+
				"or move the warehouse back until the write is finished", url)
		}
		if err := warehouse.Delete(ctx, key); err != nil {
			return err
		}
	}
	return nil
}

// removeSources ends a failed write: after it, a slower process that is finishing the same write can move nothing more.
func removeSources(ctx context.Context, warehouse store.Store, moves []table.Move) error {
	var keys []string
	for _, move := range moves {
		keys = append(keys, move.From)
	}
	return warehouse.Delete(ctx, keys...)
}
