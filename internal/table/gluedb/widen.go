package gluedb

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/glue/types"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/table"
)

// Widened is table.Widened for Glue's columns, which keep their comments.
func Widened(has []types.Column, wider []schema.Column) (columns []types.Column) {
	names := schema.NamesOf(ColumnsFrom(has))
	for _, c := range table.Widened(ColumnsFrom(has), wider) {
		column := has[slices.Index(names, c.Name)]
		column.Type = new(string(c.Type))
		columns = append(columns, column)
	}
	return columns
}

// WidenPlain gives columns of a plain table and of its partitions wider types, unless they have them.
func (d Database) WidenPlain(ctx context.Context, name, folder string, wider []schema.Column) error {
	entry, err := d.Find(ctx, name, folder)
	if err != nil || entry == nil {
		return err
	}
	if err := d.CheckOwn(entry, folder); err != nil {
		return err
	}
	storage := entry.StorageDescriptor
	if next := Widened(storage.Columns, wider); !slices.Equal(ColumnsFrom(storage.Columns), ColumnsFrom(next)) {
		storage.Columns = next
		if err := d.addColumns(ctx, entry, nil); err != nil {
			return err
		}
		if entry, err = d.Require(ctx, name); err != nil { // For its new version.
			return err
		}
	}
	return d.catchUpPartitions(ctx, entry)
}
