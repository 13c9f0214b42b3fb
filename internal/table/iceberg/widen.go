package iceberg

import (
	"context"
	"slices"

	"github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/table"
)

// Widen gives columns wider types, unless they have them. Iceberg promotes only int to long,
// so any other column gets a new field id, which other readers take for NULL in a file until that is rewritten.
func (t *Table) Widen(ctx context.Context, wider []schema.Column) error {
	if existing, err := t.Load(ctx); err != nil || existing == nil {
		return err
	}
	return t.update(ctx, func(base *Snapshot) error {
		has := columnsOf(base.metadata)
		wants := table.Widened(has, wider)
		if slices.Equal(has, wants) {
			return nil
		}
		lastID := base.metadata.LastColumnID()
		fields := make([]iceberg.NestedField, len(wants))
		for i, column := range wants {
			fields[i], _ = base.metadata.CurrentSchema().FindFieldByName(column.Name)
			if slices.Contains(has, column) {
				continue
			}
			var err error
			if fields[i].Type, err = icebergType(column); err != nil {
				return err
			}
			if column.Type != schema.BigInt {
				lastID++
				fields[i].ID = lastID
			}
		}
		const justAdded = -1
		return t.amend(ctx, base, icetable.NewAddSchemaUpdate(iceberg.NewSchema(0, fields...)), icetable.NewSetCurrentSchemaUpdate(justAdded))
	})
}

// retyped returns the columns that have another type in the next metadata.
func retyped(base, next icetable.Metadata) []schema.Column {
	had := columnsOf(base)
	return slices.DeleteFunc(columnsOf(next), func(c schema.Column) bool {
		return slices.Contains(had, c) || !slices.Contains(schema.NamesOf(had), c.Name)
	})
}
