package warehouse

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/hive"
)

// DraftSuffix ends the name of the Iceberg copy that a conversion makes in a plain table's folder.
const DraftSuffix = "__converting"

func (d dataset) DropDay(ctx context.Context, day calendar.Day) error {
	if _, err := d.inspect(ctx); err != nil { // Under a config of the other kind of table, the day would only seem to be gone.
		return err
	}
	if err := d.kind.DropDay(ctx, day); err != nil {
		return err
	}
	if err := d.dropOtherKind(ctx, day); err != nil {
		return err
	}
	return d.DropStaged(ctx, day)
}

// dropOtherKind removes the second copy of a day that a conversion has left. The next would bring the day back with it.
func (d dataset) dropOtherKind(ctx context.Context, day calendar.Day) error {
	if d.definition.Transactional {
		return store.RemoveFolder(ctx, d.store, d.definition.Folder+"/"+table.FolderOf(d.definition, []string{string(day)}))
	}
	draft := d.definition
	draft.Name, draft.Transactional = draft.Name+DraftSuffix, true
	if stored, err := (table.Definitions{Warehouse: d.store}).Load(ctx, draft.Name); err != nil || stored == nil {
		return err
	}
	return d.cleaner.Iceberg(draft).DropDay(ctx, day)
}

// removeContents removes the folders that daybook makes in a table's, but for its days and Iceberg's metadata.
// Anything else there is somebody else's, such as another warehouse.
func removeContents(ctx context.Context, from store.Store, definition schema.Table) error {
	for _, folder := range []string{"/data/", "/rebuilt/", "/_edits/"} {
		if err := store.RemoveFolder(ctx, from, definition.Folder+folder); err != nil {
			return err
		}
	}
	return nil
}

func forget(ctx context.Context, definitions table.Definitions, name string) error {
	if err := definitions.Remove(ctx, name+DraftSuffix); err != nil {
		return err
	}
	return definitions.Remove(ctx, name)
}

// RemoveDataset implements Warehouse.
func (f *Folder) RemoveDataset(ctx context.Context, definition schema.Table) error {
	if err := removeContents(ctx, f.store, definition); err != nil {
		return err
	}
	// The metadata leaves in one step, since a repeat could not open a table that has half of it.
	root := f.store.URL(definition.Folder)
	if err := os.Rename(root+"/metadata", root+"/data"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := removeContents(ctx, f.store, definition); err != nil {
		return err
	}
	if err := hive.InFolder(f.store, definition).RemoveStaging(ctx); err != nil {
		return err
	}
	if left, err := os.ReadDir(root); err == nil && len(left) == 0 {
		_ = os.Remove(root) // It may be a mount point.
	}
	return forget(ctx, f.definitions, definition.Name)
}

// RemoveDataset implements Warehouse. The metadata outlasts its entry, so that a repeat finds a whole table or none.
func (g *Glue) RemoveDataset(ctx context.Context, definition schema.Table) error {
	if err := removeContents(ctx, g.db.Warehouse, definition); err != nil {
		return err
	}
	if err := g.db.RemoveView(ctx, definition.Name+schema.NestedSuffix); err != nil {
		return err
	}
	for _, name := range []string{definition.Staging().Name, definition.Name + DraftSuffix, definition.Name} {
		entry, err := g.db.Find(ctx, name, definition.Folder+"/")
		if err == nil && entry != nil {
			if err = g.db.CheckOwn(entry, definition.Folder+"/"); err == nil {
				err = g.db.Glue.RemoveTable(ctx, g.db.Name, name)
			}
		}
		if err != nil {
			return err
		}
	}
	if err := store.RemoveFolder(ctx, g.db.Warehouse, definition.Folder+"/metadata/"); err != nil {
		return err
	}
	return forget(ctx, g.definitions, definition.Name)
}
