package local

import (
	"context"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/source/format"
)

// carry queues the day's own rows of the group's objects, unless the target has them.
func (e *Engine) carry(ctx context.Context, j job, group engine.Group, to *queue) error {
	wanted := make(map[string]bool, len(group.Objects))
	for _, o := range group.Objects {
		wanted[o.Name] = true
	}
	out, reader, at := to.newFiller(), e.newTableReader(), ownColumnsOf(j.table.Columns)
	for _, file := range j.carry {
		err := reader.readOf(ctx, group.Batch, file, j.table.Columns, func(row []format.Value) error {
			object, checksum := row[at.object].Text, row[at.checksum].Int
			if !wanted[string(object)] || j.held[string(object)].take(checksum) {
				return nil
			}
			return out.addStored(ctx, row)
		})
		if err != nil {
			return err
		}
	}
	return out.send(ctx)
}
