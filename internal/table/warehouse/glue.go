package warehouse

import (
	"cmp"
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/glue/types"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/glue"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/gluedb"
	"github.com/daybook/daybook/internal/table/hive"
	"github.com/daybook/daybook/internal/table/iceberg"
)

// Glue is a warehouse in S3, with its tables in a Glue database.
type Glue struct {
	db          gluedb.Database
	definitions table.Definitions
	spec        table.Spec // Of the one dataset whose table Open can open, if there is one.
}

var _ Warehouse = (*Glue)(nil)

// InGlue returns the warehouse with the tables that CREATE TABLE made, and that of the dataset unless spec is blank.
// Each dataset can have its own account and warehouse.
func InGlue(db gluedb.Database, spec table.Spec) *Glue {
	return &Glue{db: db, definitions: table.Definitions{Warehouse: db.Warehouse}, spec: spec}
}

// Open implements table.Catalog.
func (g *Glue) Open(definition schema.Table) table.Table {
	opened := droppable{drop: func(ctx context.Context) error {
		return g.definitions.Drop(ctx, definition, func() error { return g.remove(ctx, definition) })
	}}
	switch {
	case definition.Transactional:
		opened.Table = g.Iceberg(definition)
	case definition.Dataset:
		opened.Table = hive.DatasetInGlue(g.db, g.spec) // The definition in a stored write may lack newer columns.
	default:
		opened.Table = hive.InGlue(g.db, definition)
	}
	return opened
}

func (g *Glue) remove(ctx context.Context, definition schema.Table) error {
	for _, name := range []string{definition.Name, definition.Staging().Name} {
		if err := g.db.Glue.RemoveTable(ctx, g.db.Name, name); err != nil {
			return err
		}
	}
	return store.RemoveAll(ctx, g.db.Warehouse, definition.Folder+"/")
}

// Iceberg implements Cleaner.
func (g *Glue) Iceberg(definition schema.Table) *iceberg.Table {
	return iceberg.InGlue(g.db, definition, "")
}

// CheckForeign implements Warehouse.
func (g *Glue) CheckForeign(ctx context.Context, name string) error {
	entry, err := g.db.Find(ctx, name, name+"/")
	switch {
	case err != nil || entry == nil:
		return err
	case entry.StorageDescriptor != nil && len(entry.StorageDescriptor.BucketColumns) > 0:
		return fault.New(fault.Usage, "table %s is bucketed, and daybook changes no bucketed table: "+
			"write it anew in Athena, with CREATE TABLE AS", glue.Name(entry))
	}
	return fault.New(fault.Usage, "table %s is in Glue but was not made by daybook in this warehouse, so daybook does not change it: "+
		"use Athena, or another name", glue.Name(entry))
}

// Leftovers implements Cleaner.
func (g *Glue) Leftovers(ctx context.Context, definition schema.Table, scope schema.Scope) ([]store.Object, error) {
	unused, err := g.unused(ctx, definition, scope)
	if err != nil {
		return nil, err
	}
	return unused.List(ctx, g.db.Warehouse)
}

func (g *Glue) unused(ctx context.Context, definition schema.Table, scopes ...schema.Scope) (_ *hive.Unused, err error) {
	var unused hive.Unused
	for _, scope := range scopes {
		var partitions []table.Partition
		if !definition.Transactional {
			if partitions, err = g.Open(definition).Partitions(ctx, scope); err != nil {
				return nil, err
			}
		}
		unused.Add(definition, scope, partitions)
	}
	return &unused, nil
}

// Retired returns a test for the keys in the table's folder that it has no use for, whether they exist or not.
// The scopes must cover the table.
func (g *Glue) Retired(ctx context.Context, definition schema.Table, scopes []schema.Scope) (func(key string) bool, error) {
	if !definition.Transactional {
		unused, err := g.unused(ctx, definition, scopes...)
		return unused.Has, err
	}
	snapshot, err := g.Iceberg(definition).Load(ctx)
	if err != nil || snapshot == nil { // Without the table, nothing says which files it needs.
		return func(string) bool { return false }, err
	}
	uses, err := snapshot.Uses(ctx)
	return func(key string) bool { return !uses(g.db.Warehouse.URL(key)) }, err
}

// IsPlain implements Converter.
func (g *Glue) IsPlain(ctx context.Context, name string) (bool, error) {
	entry, err := g.db.Find(ctx, name, name+"/")
	return entry != nil && !gluedb.IsIceberg(entry), err
}

// Promote points the plain table's entry in Glue at the draft's metadata.
func (g *Glue) Promote(ctx context.Context, draft schema.Table, name string) error {
	entry, err := g.db.Find(ctx, draft.Name, draft.Folder+"/data/")
	if err != nil || entry == nil {
		return err
	}
	promoted := draft
	promoted.Name = name
	want := iceberg.Entry(g.db, promoted, g.spec.Format, entry.Parameters[gluedb.MetadataParameter])
	current, err := g.db.Glue.EnsureTable(ctx, g.db.Name, want)
	if err == nil && !gluedb.IsIceberg(current) {
		err = g.replacePlain(ctx, current, want)
	}
	if err != nil {
		return err
	}
	return g.db.Glue.RemoveTable(ctx, g.db.Name, draft.Name)
}

// replacePlain changes the entry in place, which Glue does only if it is still as it was read.
// A delete has no such condition, so a late one would drop the Iceberg table that has the name by then.
func (g *Glue) replacePlain(ctx context.Context, plain *types.Table, want *types.TableInput) error {
	partitions, err := g.db.Glue.FindPartitions(ctx, plain, "", 0)
	if err != nil {
		return err
	}
	next := *plain
	next.Parameters, next.PartitionKeys, next.StorageDescriptor = want.Parameters, nil, want.StorageDescriptor
	if err = g.db.Glue.Drop(ctx, plain, partitions); err == nil {
		err = g.db.Glue.Update(ctx, &next)
	}
	if err == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if still, _ := g.IsPlain(ctx, *plain.Name); still { // Its readers need their partitions back. If this fails too, a run adds them.
		_, _ = g.db.Glue.Create(ctx, plain, partitions)
	}
	return err
}

// Dataset implements Warehouse.
func (g *Glue) Dataset(spec table.Spec) table.Dataset {
	plain := hive.DatasetInGlue(g.db, spec)
	d := glueDataset{db: g.db, definitions: g.definitions, spec: spec, plain: plain, own: plain, inspectEntry: plain.Inspect}
	if spec.Transactional {
		own := iceberg.InGlue(g.db, spec.Table, spec.Format)
		d.own, d.inspectEntry = own, own.Inspect
	}
	return dataset{
		kind: d.own, rebuilder: plain, ensure: d.ensure, inspect: d.inspect,
		definition: spec.Table, store: g.db.Warehouse, cleaner: g,
	}
}

// glueDataset keeps how the config reads records in a definition, since Glue's columns do not show that.
type glueDataset struct {
	db           gluedb.Database
	definitions  table.Definitions
	spec         table.Spec
	plain        *hive.GlueDataset
	own          kind
	inspectEntry func(context.Context) (table.Inspection, error)
}

// ensure checks the definition, then changes Glue, then saves the definition. So a config that either refuses changes neither.
func (d glueDataset) ensure(ctx context.Context, day calendar.Day) error {
	return table.UntilUncontended(func() error {
		changed, err := d.changedDefinition(ctx)
		if err != nil {
			return err
		}
		if err = d.own.Ensure(ctx, day); err == nil && changed != nil {
			err = d.definitions.Save(ctx, d.spec.Name, *changed)
		}
		if err != nil || d.spec.View == nil {
			return err
		}
		return d.db.EnsureView(ctx, *d.spec.View)
	})
}

func (d glueDataset) inspect(ctx context.Context) (table.Inspection, error) {
	found, err := d.inspectEntry(ctx)
	if err != nil {
		return found, err
	}
	if _, err := d.changedDefinition(ctx); err != nil {
		return found, err
	}
	return found, d.plain.CheckStaging(ctx)
}

// changedDefinition returns the definition to save for the config, or nil if the stored one will do.
func (d glueDataset) changedDefinition(ctx context.Context) (*table.Definition, error) {
	have, err := d.definitions.Load(ctx, d.spec.Name)
	if err != nil {
		return nil, err
	}
	if have = cmp.Or(have, new(table.Definition)); have.Table != nil {
		return nil, madeByStatement(d.spec.Name)
	}
	if err := have.CheckNotWidening(d.spec); err != nil {
		return nil, err
	}
	switch changed, err := have.AdoptReading(ctx, d.spec, d.own); {
	case err != nil:
		// Another format or stored type is reported first, since no revision accepts that.
		_, other := d.inspectEntry(ctx)
		return nil, cmp.Or(other, err)
	case changed:
		return have, nil
	}
	return nil, nil
}

// Adds returns the columns that the config has and the dataset's entry in Glue does not have yet.
func (g *Glue) Adds(ctx context.Context, spec table.Spec) ([]schema.Column, error) {
	inspect := hive.DatasetInGlue(g.db, spec).Inspect
	if spec.Transactional {
		inspect = iceberg.InGlue(g.db, spec.Table, spec.Format).Inspect
	}
	found, err := inspect(ctx)
	return found.Adds, err
}
