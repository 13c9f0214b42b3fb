package warehouse

import (
	"context"
	"slices"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/hive"
	"github.com/daybook/daybook/internal/table/iceberg"
)

// Folder is a warehouse in a folder. Its definitions are its only catalog.
type Folder struct {
	store       store.Store
	definitions table.Definitions
}

var _ Warehouse = (*Folder)(nil)

// InFolder returns the warehouse at a store's root, which need not exist.
func InFolder(root store.Store) *Folder {
	return &Folder{store: root, definitions: table.Definitions{Warehouse: root}}
}

func (f *Folder) kindOf(definition schema.Table) kind {
	if definition.Transactional {
		return f.Iceberg(definition)
	}
	return hive.InFolder(f.store, definition)
}

// Open implements table.Catalog.
func (f *Folder) Open(definition schema.Table) table.Table {
	return droppable{Table: f.kindOf(definition), drop: func(ctx context.Context) error {
		return f.definitions.Drop(ctx, definition, hive.InFolder(f.store, definition).Remove)
	}}
}

// Iceberg implements Cleaner.
func (f *Folder) Iceberg(definition schema.Table) *iceberg.Table {
	return iceberg.InFolder(f.store, definition)
}

// PrepareEdit returns the write that puts an edit's files into a table.
func (f *Folder) PrepareEdit(ctx context.Context, definition schema.Table, edit table.FileEdit) (table.Write, error) {
	if definition.Transactional {
		return f.Iceberg(definition).PrepareEdit(ctx, edit)
	}
	return hive.InFolder(f.store, definition).PrepareEdit(ctx, edit)
}

// CheckForeign passes, since no other program keeps definitions.
func (*Folder) CheckForeign(context.Context, string) error { return nil }

// Leftovers implements Cleaner. It also removes the scratch folders of dead processes.
func (f *Folder) Leftovers(ctx context.Context, definition schema.Table, scope schema.Scope) ([]store.Object, error) {
	left, err := hive.InFolder(f.store, definition).Leftovers(ctx, scope)
	if err != nil {
		return nil, err
	}
	scratch, err := table.NewScratch(ctx, f.store)
	if err == nil {
		scratch.Release()
	}
	return left, err
}

// IsPlain implements Converter.
func (f *Folder) IsPlain(ctx context.Context, name string) (bool, error) {
	stored, err := f.definitions.Load(ctx, name)
	return stored != nil && !stored.Transactional, err
}

// Promote implements Converter.
func (f *Folder) Promote(ctx context.Context, _ schema.Table, name string) error {
	stored, err := f.definitions.Load(ctx, name)
	if err != nil || stored == nil || stored.Transactional {
		return err
	}
	stored.Transactional = true
	return f.definitions.Save(ctx, name, *stored)
}

// Dataset implements Warehouse.
func (f *Folder) Dataset(spec table.Spec) table.Dataset {
	own := f.kindOf(spec.Table)
	return dataset{
		kind:      own,
		rebuilder: hive.InFolder(f.store, spec.Table),
		ensure: func(ctx context.Context, day calendar.Day) error {
			if err := table.UntilUncontended(func() error { return f.define(ctx, spec, own) }); err != nil {
				return err
			}
			return own.Ensure(ctx, day)
		},
		inspect: func(ctx context.Context) (table.Inspection, error) { return f.inspect(ctx, spec, own) },

		definition: spec.Table, store: f.store, cleaner: f,
	}
}

// define stores the dataset's definition, or checks the config against the stored one.
// A new column is recorded before any file has it, so that no config without it can rewrite that file.
func (f *Folder) define(ctx context.Context, spec table.Spec, own kind) error {
	have, err := f.definitions.Ensure(ctx, spec.Name, table.Definition{
		Format: spec.Format, Transactional: spec.Transactional, PartitionBy: schema.NamesOf(spec.Keys),
		Columns: spec.Columns, Reading: spec.Reading,
	})
	if err != nil {
		return err
	}
	if err := checkDefinition(have, spec); err != nil {
		return err
	}
	changed, err := have.AdoptReading(ctx, spec, own)
	added := table.Lacking(have.Columns, spec.Columns)
	if err != nil || !changed && len(added) == 0 {
		return err
	}
	have.Columns = append(have.Columns, added...)
	return f.definitions.Save(ctx, spec.Name, *have)
}

func madeByStatement(name string) error {
	return fault.New(fault.Usage, "table %s was made by CREATE TABLE: give the dataset another name, or drop that table", name)
}

func checkDefinition(have *table.Definition, want table.Spec) error {
	if err := have.CheckNotWidening(want); err != nil {
		return err
	}
	sameKeys := slices.Equal(have.PartitionBy, schema.NamesOf(want.Keys))
	switch {
	case have.Table != nil:
		return madeByStatement(want.Name)
	case want.Transactional && !have.Transactional:
		return fault.New(fault.Usage, "table %s was made with transactional: false: put that back, or run `daybook convert %[1]s`",
			want.Name)
	case have.Format != want.Format || have.Transactional != want.Transactional || !sameKeys:
		return fault.New(fault.Usage, "table %s was made with format: %s, transactional: %t and partition_by: %v: "+
			"put those back, or give the dataset another name", want.Name, have.Format, have.Transactional, have.PartitionBy)
	}
	return table.CheckColumns(want.Name, have.Columns, want.Columns)
}

func (f *Folder) inspect(ctx context.Context, spec table.Spec, own kind) (found table.Inspection, err error) {
	have, err := f.definitions.Load(ctx, spec.Name)
	if err != nil {
		return found, err
	}
	if have != nil {
		found.Exists = true
		if have.Columns != nil {
			found.Adds = table.Lacking(have.Columns, spec.Columns)
		}
		if err := checkDefinition(have, spec); err != nil {
			return found, err
		}
		if _, err := have.AdoptReading(ctx, spec, own); err != nil {
			return found, err
		}
	}
	if !spec.Transactional {
		return found, nil
	}
	metadata, err := f.Iceberg(spec.Table).Inspect(ctx)
	found.Exists = found.Exists || metadata.Exists
	return found, err
}
