package warehouse

import (
	"context"

	"github.com/daybook/daybook/internal/schema"
)

// Widen implements Warehouse. A plain table has no catalog but its definition.
func (f *Folder) Widen(ctx context.Context, definition schema.Table, wider []schema.Column) error {
	if !definition.Transactional {
		return nil
	}
	return f.Iceberg(definition).Widen(ctx, wider)
}

// Widen implements Warehouse.
func (g *Glue) Widen(ctx context.Context, definition schema.Table, wider []schema.Column) error {
	if err := g.db.WidenPlain(ctx, definition.Staging().Name, definition.Folder+"/rebuilt/", wider); err != nil {
		return err
	}
	if definition.Transactional {
		return g.Iceberg(definition).Widen(ctx, wider)
	}
	return g.db.WidenPlain(ctx, definition.Name, definition.Folder+"/", wider)
}
