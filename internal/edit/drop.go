package edit

import (
	"context"

	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

// DropDataset removes a dataset's table, its history and its receipts. Its raw logs and archives stay.
// The receipts go last, so that after a kill the days that are gone are still barred, and a repeat finishes it.
func (h *Handle) DropDataset(ctx context.Context) error {
	if _, err := h.dataset.Inspect(ctx); err != nil { // The name may be another table's.
		return err
	}
	days, err := h.dataset.Undropped(ctx, "")
	if err != nil {
		return err
	}
	for _, date := range days {
		if err := table.UntilUncontended(func() error { return h.dataset.Drop(ctx, date, false) }); err != nil {
			return err
		}
	}
	if err := h.dataset.RemoveWorkspaces(ctx); err != nil {
		return err
	}
	if err := h.Tables.RemoveDataset(ctx, *h.dataset.Definition); err != nil {
		return err
	}
	if err := store.RemoveFolder(ctx, h.Store, h.historyFolder()); err != nil {
		return err
	}
	return h.lock.States.RemoveAll(ctx)
}
