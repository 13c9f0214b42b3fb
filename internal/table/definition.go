package table

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/state/versioned"
	"github.com/daybook/daybook/internal/store"
)

const definitionFolder = "_daybook/tables/"

// Definition is a table's entry in the warehouse. A table that CREATE TABLE made always has one, since Glue has no NOT NULL.
// A dataset's holds the settings that its files depend on: in S3, only those that Glue does not hold.
type Definition struct {
	versioned.Header
	Format        string          `json:"format,omitempty"`
	Transactional bool            `json:"transactional,omitempty"`
	PartitionBy   []string        `json:"partition_by,omitempty"`
	Columns       []schema.Column `json:"columns,omitempty"` // In the order in which the table got them.
	Table         *schema.Table   `json:"table,omitempty"`   // In place of the four above.
	Reading       *Reading        `json:"reading,omitempty"` // Of a dataset. With none, the next run's config is taken for it.
	Widening      *Widening       `json:"widening,omitempty"`
}

// Definitions are those of one warehouse.
type Definitions struct{ Warehouse store.Store }

func definitionKey(name string) string { return definitionFolder + name + ".json" }

// Load returns nil if there is no such table.
func (d Definitions) Load(ctx context.Context, name string) (*Definition, error) {
	var definition Definition
	if found, err := versioned.Load(ctx, d.Warehouse, definitionKey(name), &definition); !found {
		return nil, err
	}
	return &definition, nil
}

// Save stores a new definition, or one that Load returned. It is Contended if another was stored meanwhile.
func (d Definitions) Save(ctx context.Context, name string, definition Definition) error {
	err := versioned.Save(ctx, d.Warehouse, definitionKey(name), &definition)
	if errors.Is(err, store.ErrChanged) {
		return fault.New(fault.Contended, "another run is defining the table %s", name)
	}
	return err
}

// Ensure stores the definition unless the name has one, and returns the one that it then has.
func (d Definitions) Ensure(ctx context.Context, name string, want Definition) (*Definition, error) {
	have, err := d.Load(ctx, name)
	if have != nil || err != nil {
		return have, err
	}
	failure := d.Save(ctx, name, want)
	if have, err = d.Load(ctx, name); have == nil && err == nil {
		return nil, cmp.Or(failure, fault.New(fault.Contended, "the table %s was dropped as it was being made", name))
	}
	return have, err
}

// Names returns the sorted names of the tables.
func (d Definitions) Names(ctx context.Context) (names []string, err error) {
	for file, err := range d.Warehouse.List(ctx, definitionFolder, nil) {
		if err != nil {
			return nil, err
		}
		if name, ok := strings.CutSuffix(strings.TrimPrefix(file.Key, definitionFolder), ".json"); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// Remove forgets a table.
func (d Definitions) Remove(ctx context.Context, name string) error {
	return d.Warehouse.Delete(ctx, definitionKey(name))
}

// Drop calls remove and then forgets the table, unless the name has since gone to another.
func (d Definitions) Drop(ctx context.Context, dropped schema.Table, remove func() error) error {
	have, err := d.Load(ctx, dropped.Name)
	if err != nil || have == nil || have.Table == nil || have.Table.CreatedBy != dropped.CreatedBy {
		return err
	}
	if err := remove(); err != nil {
		return err
	}
	return d.Remove(ctx, dropped.Name)
}
