package edit

import (
	"cmp"
	"context"
	"time"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/warehouse"
)

// Vacuumed is what a vacuum removed, and what can still hold a deleted value.
type Vacuumed struct {
	Snapshots int          `json:"snapshots"`
	Removed   state.Volume `json:"removed"`
	// RemovedVersions are what a versioned bucket had kept, of those files and of any that were deleted before.
	RemovedVersions state.Volume `json:"removed_versions"`
	// KeptVersions are old versions of files that another program deleted or overwrote, and that the table may need.
	KeptVersions int `json:"kept_versions"`
	// KeptSnapshots and KeptStatements are too young, or not ended.
	KeptSnapshots  int `json:"kept_snapshots"`
	KeptStatements int `json:"kept_statements"`
	// Uncompacted is how many data files have rows that only a delete file hides.
	Uncompacted int `json:"uncompacted_files"`
}

// Vacuum removes for good the snapshots that were superseded longer ago than age, and the files that no other needs.
func (h *Handle) Vacuum(ctx context.Context, id string, age time.Duration) (v Vacuumed, err error) {
	before := time.Now().Add(-age)
	table, err := h.find(ctx)
	if err != nil {
		return v, err
	}
	if table == nil { // A dropped table leaves its history.
		if ids, err := h.recordIDs(ctx); err != nil || len(ids) == 0 {
			return v, cmp.Or(err, h.absent())
		}
	}
	if err := h.begin(ctx, id, Vacuum); err != nil {
		return v, err
	}
	if table != nil {
		if v, err = h.vacuumFiles(ctx, *table, before); err != nil {
			return v, err
		}
	}
	if h.IsDataset() {
		if err := h.dataset.RemoveEndedWorkspaces(ctx); err != nil {
			return v, err
		}
	}
	if v.KeptStatements, err = h.redact(ctx, before); err != nil {
		return v, err
	}
	if err := h.removeOldVersions(ctx, table, &v); err != nil {
		return v, err
	}
	draft, err := h.definitions().Load(ctx, h.name+warehouse.DraftSuffix)
	if err == nil && draft != nil {
		return v, fault.New(fault.Failed, "a conversion that did not finish has left a copy of the rows under %s: "+
			"run `daybook convert %s` to its end, then vacuum again",
			h.Store.URL(h.name+"/data/"), h.name)
	}
	return v, err
}

// RemoveReplaced is the part of a vacuum that frees room: it leaves the history and old object versions alone.
func (h *Handle) RemoveReplaced(ctx context.Context, before time.Time) error {
	target, err := h.Table(ctx)
	if err == nil {
		_, err = h.vacuumFiles(ctx, target, before)
	}
	return err
}

// vacuumFiles lists first, and then sees every write under way to its end. A listed file that the table
// does not name after that belongs to no query, however young it is.
func (h *Handle) vacuumFiles(ctx context.Context, target schema.Table, before time.Time) (v Vacuumed, err error) {
	var stored []store.Object
	if target.Transactional {
		if stored, err = h.Tables.Iceberg(target).Stored(ctx); err != nil {
			return v, err
		}
	}
	days, err := h.allDays(ctx)
	if err != nil {
		return v, err
	}
	for _, date := range days {
		err := h.transact(ctx, date, func(tx transaction) error {
			if h.IsDataset() {
				if err := tx.proof.EndWorkspace(ctx); err != nil {
					return err
				}
			}
			swept, err := h.removeLeftovers(ctx, tx, target)
			v.Removed = v.Removed.Plus(state.VolumeOf(swept))
			return err
		})
		if err != nil {
			return v, err
		}
	}
	if len(stored) == 0 {
		return v, nil
	}
	done, err := h.Tables.Iceberg(target).Vacuum(ctx, stored, before)
	if err != nil {
		return v, err
	}
	v.Snapshots, v.KeptSnapshots, v.Removed = done.Snapshots, done.KeptSnapshots, v.Removed.Plus(state.Volume{Files: done.Files, Bytes: done.Bytes})
	parts, err := h.Tables.Open(target).Partitions(ctx, nil)
	for _, file := range table.FilesOf(parts) {
		if len(file.Deletes) > 0 {
			v.Uncompacted++
		}
	}
	return v, err
}
