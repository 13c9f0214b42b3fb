package hive

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/glue"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/store"
)

// DropDay is table.Dataset's.
func (f *Folder) DropDay(ctx context.Context, day calendar.Day) error {
	return store.RemoveFolder(ctx, f.warehouse, dayFolder(f.root, day))
}

// DropStaged removes all that was staged or swapped out for a day.
func (f *Folder) DropStaged(ctx context.Context, day calendar.Day) error {
	ids, err := f.warehouse.Folders(ctx, f.stagingRoot())
	for _, id := range ids {
		err = errors.Join(err, store.RemoveFolder(ctx, f.warehouse, dayFolder(f.stagingRoot()+id+"/", day)))
	}
	return err
}

// RemoveStaging removes all that was staged or swapped out for any day.
func (f *Folder) RemoveStaging(ctx context.Context) error {
	return store.RemoveFolder(ctx, f.warehouse, f.stagingRoot())
}

// DropDay is table.Dataset's. The partitions go first, so that no new query looks for the files.
func (g *GlueDataset) DropDay(ctx context.Context, day calendar.Day) error {
	return g.dropPartitions(ctx, g.spec.Name, g.spec.Folder+"/", day)
}

// DropStaged removes all that was staged for a day or swapped in. It comes after DropDay.
func (g *GlueDataset) DropStaged(ctx context.Context, day calendar.Day) error {
	if err := g.dropPartitions(ctx, g.spec.Staging().Name, stagingRoot(g.spec.Table), day); err != nil {
		return err
	}
	return g.warehouse.Delete(ctx, g.pointerKey(day))
}

func (g *GlueDataset) dropPartitions(ctx context.Context, name, root string, day calendar.Day) error {
	entry, err := g.db.Find(ctx, name, root)
	if err != nil {
		return err
	}
	if entry != nil {
		if err := g.db.CheckOwn(entry, g.spec.Folder+"/"); err != nil {
			return err
		}
		found, err := g.db.Glue.FindPartitions(ctx, entry, fmt.Sprintf("%s = '%s'", schema.DayColumn, day), 0)
		if err != nil {
			return err
		}
		found = slices.DeleteFunc(found, func(p glue.Partition) bool { return p.Values[0] != string(day) })
		if err := g.db.Glue.Drop(ctx, entry, found); err != nil {
			return err
		}
	}
	return store.RemoveFolder(ctx, g.warehouse, dayFolder(root, day))
}
