package iceberg

import (
	"context"
	"path"
	"time"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/store"
)

// Vacuumed is what a vacuum removed.
type Vacuumed struct {
	Snapshots, Files int
	Bytes            int64
	KeptSnapshots    int // Besides the current one. They may still hold deleted values.
}

// Vacuum drops the snapshots that stopped being current before a time, and deletes the files that the rest do not use.
// It may be killed at any point and repeated, and commits only if a snapshot goes.
//
// The caller lists with Stored, and then waits for every write in flight to end. So a stored file that the table
// does not use is garbage. Other files stay, except the metadata that Vacuum itself supersedes.
// iceberg-go's removal of orphans goes by age alone, and takes a manifest list that was cut short for a whole one.
func (t *Table) Vacuum(ctx context.Context, stored []store.Object, before time.Time) (result Vacuumed, err error) {
	err = t.update(ctx, func(base *Snapshot) error {
		if result, err = t.vacuum(ctx, base, stored, before); err != nil || !t.onDisk() {
			return err
		}
		return t.removeEmptyPartitions()
	})
	if err != nil {
		return result, err
	}
	return result, t.removeOldTokens(ctx)
}

func (t *Table) vacuum(ctx context.Context, base *Snapshot, stored []store.Object, before time.Time) (Vacuumed, error) {
	// Files are matched by URL, so in any other folder each would look unused.
	if location := base.files.url(base.metadata.Location()); path.Clean(location) != path.Clean(t.root()) {
		return Vacuumed{}, fault.New(fault.Failed, "cannot vacuum %s, because the table's files are in %s: "+
			"check the table's location and the warehouse", t.root(), location)
	}
	next, err := t.trim(ctx, base, before)
	if err != nil {
		return Vacuumed{}, err
	}
	used, err := base.usedBy(ctx, next.metadata, next.metadata.Snapshots(), false)
	if err != nil {
		return Vacuumed{}, err
	}
	released := fileSet{}
	if len(next.dropped) == 0 {
		used.add(base, base.metadataURL)
	} else {
		if released, err = base.usedBy(ctx, base.metadata, next.dropped, true); err != nil {
			return Vacuumed{}, err
		}
		released.add(base, base.metadataURL)
		if stored, err = t.withSuperseded(ctx, stored, released); err != nil {
			return Vacuumed{}, err
		}
		if err := t.swap(ctx, base, next.metadata); err != nil {
			return Vacuumed{}, err
		}
	}
	result := Vacuumed{Snapshots: len(next.dropped), KeptSnapshots: next.kept}
	var garbage []string
	for _, object := range stored {
		url := t.warehouse.URL(object.Key)
		if t.isRemovable(object) && !used.has(url) && (released.has(url) || modifiedBefore(object, before)) {
			garbage = append(garbage, object.Key)
			result.Files++
			result.Bytes += object.Size
		}
	}
	return result, t.erase(ctx, garbage)
}

// modifiedBefore settles the doubt in S3's whole seconds for removal: the listing, not the clock, protects
// writers, and a vacuum up to now must leave nothing behind.
func modifiedBefore(object store.Object, before time.Time) bool {
	if object.Modified.Nanosecond() == 0 {
		before = before.Add(time.Second)
	}
	return object.Modified.Before(before)
}
