// Package iceberg keeps transactional tables, in a folder or in S3 and Glue, and reads users' own Iceberg tables.
//
// iceberg-go encodes and decodes the files, and builds and checks the metadata. Every byte travels through a store.Store.
package iceberg

import (
	"context"
	"encoding/json"

	icetable "github.com/apache/iceberg-go/table"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

// catalog keeps which metadata file is a table's current one.
//
// iceberg-go's catalogs pass a table's location through net/url. In a warehouse with a space or an accent in its path they
// record a percent-encoded metadata location, which is another key to Athena, and with a # they cut the path short.
// Its Glue catalog also rebuilds the entry without its owner and description, and can reach a store.Store only through
// the one s3 handler of the process, whose second registration panics in a program that embeds daybook and has its own.
type catalog interface {
	// Load returns the table as it is now, or nil if there is none. It takes no lock and writes nothing.
	Load(ctx context.Context) (*Snapshot, error)
	// create makes the table, unless another caller just has.
	create(ctx context.Context) error
	// check refuses a table that differs from its definition by more than the columns that a dataset may gain.
	check(existing *Snapshot) error
	// acquire loads a table that must exist, for a swap. A catalog that has a lock holds it until release.
	acquire(ctx context.Context) (base *Snapshot, release func(), err error)
	// swap durably makes next the table's metadata if base still is. Otherwise it is Contended.
	swap(ctx context.Context, base *Snapshot, next icetable.Metadata) error
}

// layout says where a table's files lie.
type layout struct {
	warehouse  store.Store
	definition schema.Table
}

func (l layout) root() string { return l.warehouse.URL(l.definition.Folder) }

func (l layout) dataKey(name string) string { return l.definition.Folder + "/data/" + name }

func (l layout) metadataKey(name string) string { return l.definition.Folder + "/metadata/" + name }

func (l layout) onDisk() bool { return !store.IsS3(l.root()) }

// isDraft reports whether the table is the copy that a conversion makes in the folder of a plain table.
func (l layout) isDraft() bool { return l.definition.Folder != l.definition.Name }

func (l layout) putMetadata(ctx context.Context, key string, metadata icetable.Metadata) error {
	data, err := json.Marshal(metadata)
	if err != nil {
		return err
	}
	return l.warehouse.Put(ctx, key, data)
}

// Create implements table.Table. A dataset's table that exists gains the columns that it lacks.
func (t *Table) Create(ctx context.Context) error {
	return table.UntilUncontended(func() error {
		found, err := t.Inspect(ctx)
		if err == nil && !found.Exists {
			if err = t.create(ctx); err == nil {
				found, err = t.Inspect(ctx) // Another caller may have made it, from another definition.
			}
		}
		if err != nil || len(found.Adds) == 0 {
			return err
		}
		return t.update(ctx, func(base *Snapshot) error { return t.addColumns(ctx, base) })
	})
}

// Inspect makes Create's checks, and changes nothing.
func (t *Table) Inspect(ctx context.Context) (table.Inspection, error) {
	existing, err := t.Load(ctx)
	if err != nil || existing == nil {
		return table.Inspection{}, err
	}
	return table.Inspection{Exists: true, Adds: t.lacking(existing)}, t.check(existing)
}

// update calls change with the table as it is now, once the last commit to it is finished.
func (t *Table) update(ctx context.Context, change func(base *Snapshot) error) error {
	base, release, err := t.acquire(ctx)
	if err != nil {
		return err
	}
	defer release()
	if err := t.settle(ctx, base); err != nil {
		return err
	}
	return change(base)
}
