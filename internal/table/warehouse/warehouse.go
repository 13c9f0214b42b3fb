// Package warehouse opens tables of either kind where they live: in a folder, or in S3 with Glue as the catalog.
package warehouse

import (
	"context"

	"github.com/daybook/daybook/internal/table/iceberg"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/hive"
)

// Warehouse is the tables under one root.
type Warehouse interface {
	table.Catalog
	Converter
	Cleaner

	// Dataset opens a dataset's table. It reads and creates nothing.
	Dataset(spec table.Spec) table.Dataset

	// RemoveDataset removes a dataset's table, whose days have been dropped, and a conversion's copy of it. It is idempotent.
	RemoveDataset(ctx context.Context, definition schema.Table) error

	// Widen gives columns of a dataset's table wider types in the catalog, and changes no data file. It is idempotent.
	Widen(ctx context.Context, definition schema.Table, wider []schema.Column) error

	// CheckForeign fails if the catalog has a table of that name. It is asked only of names that daybook does not know.
	CheckForeign(ctx context.Context, name string) error
}

// Converter gives a dataset's name to a transactional copy of its plain table.
type Converter interface {
	// IsPlain reports whether a dataset's table exists and is plain, whatever its config says.
	IsPlain(ctx context.Context, name string) (bool, error)

	// Promote gives an Iceberg table the name of the plain one in the same folder, whose files stay. It is idempotent.
	Promote(ctx context.Context, draft schema.Table, name string) error
}

// Cleaner finds the files that a table no longer needs.
type Cleaner interface {
	// Leftovers returns the scope's files that were staged or swapped out. It leaves Iceberg's own to a vacuum.
	Leftovers(ctx context.Context, definition schema.Table, scope schema.Scope) ([]store.Object, error)

	// Iceberg opens a transactional table, for its vacuum.
	Iceberg(definition schema.Table) *iceberg.Table
}

// droppable adds the one write that is the warehouse's to carry out.
type droppable struct {
	table.Table
	drop func(context.Context) error
}

func (d droppable) Apply(ctx context.Context, write table.Write) (table.Outcome, error) {
	if _, ok := write.(table.Drop); ok {
		return table.Outcome{}, d.drop(ctx)
	}
	return d.Table.Apply(ctx, write)
}

// kind is what a plain and an Iceberg table have in common.
type kind interface {
	table.Table
	table.Target
	DropDay(ctx context.Context, day calendar.Day) error
}

// rebuilder is the plain table in whose staging either kind is rebuilt.
type rebuilder interface {
	table.Rebuilder
	DropStaged(ctx context.Context, day calendar.Day) error
}

// dataset is a dataset's table of either kind. A day of either is rebuilt in a plain staging table.
type dataset struct {
	kind
	rebuilder
	ensure  func(context.Context, calendar.Day) error
	inspect func(context.Context) (table.Inspection, error)

	definition schema.Table
	store      store.Store
	cleaner    Cleaner
}

func (d dataset) Ensure(ctx context.Context, day calendar.Day) error { return d.ensure(ctx, day) }

func (d dataset) Inspect(ctx context.Context) (table.Inspection, error) { return d.inspect(ctx) }

// CheckVisible has nothing to check where the files are found as queries find them: in a folder, or by Iceberg's metadata.
func (d dataset) CheckVisible(ctx context.Context, day calendar.Day) error {
	if plain, inGlue := d.kind.(*hive.GlueDataset); inGlue {
		return plain.CheckVisible(ctx, day)
	}
	return nil
}

func (d dataset) Trim(ctx context.Context) error {
	if transactional, ok := d.kind.(*iceberg.Table); ok {
		return transactional.Trim(ctx)
	}
	return nil
}

func (d dataset) Staging(id string) (table.Target, error) {
	target, err := d.rebuilder.Staging(id)
	return staging{Target: target, of: d}, err
}

func (d dataset) PrepareSwap(ctx context.Context, day calendar.Day, id string) (table.Write, error) {
	transactional, ok := d.kind.(*iceberg.Table)
	if !ok {
		return d.rebuilder.PrepareSwap(ctx, day, id)
	}
	staged, err := d.Staging(id)
	if err != nil {
		return nil, err
	}
	return transactional.PrepareReplace(ctx, day, id, staged)
}

// staging also ensures the dataset's own table, which it takes its columns and its carried rows from.
type staging struct {
	table.Target
	of dataset
}

func (s staging) Ensure(ctx context.Context, day calendar.Day) error {
	if err := s.of.Ensure(ctx, day); err != nil {
		return err
	}
	return s.Target.Ensure(ctx, day)
}
