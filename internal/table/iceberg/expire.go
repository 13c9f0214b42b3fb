package iceberg

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"

	"github.com/daybook/daybook/internal/table"
)

const keptSnapshots = 50

// expire returns the snapshots that the commit after base drops, and the keys of the metadata files
// that it leaves unused. In doubt a file stays: an orphan costs only space.
//
// iceberg-go's ExpireSnapshots would read the manifests of every kept snapshot, and delete data files that readers may be using.
func (l layout) expire(ctx context.Context, base *Snapshot) (expired []int64, garbage []string) {
	snapshots := slices.SortedFunc(slices.Values(base.metadata.Snapshots()), func(a, b icetable.Snapshot) int {
		return cmp.Compare(a.SequenceNumber, b.SequenceNumber)
	})
	if len(snapshots) < keptSnapshots || !base.isLinear(snapshots) {
		return nil, nil
	}
	old, oldestKept := snapshots[:len(snapshots)+1-keptSnapshots], snapshots[len(snapshots)+1-keptSnapshots]
	inUse, err := base.readManifestList(ctx, oldestKept.ManifestList)
	for _, snapshot := range old {
		expired = append(expired, snapshot.SnapshotID)
		unused := []string{snapshot.ManifestList} // First, since a missing list tells a reader that its snapshot expired.
		if manifests, listErr := base.readManifestList(ctx, snapshot.ManifestList); err == nil && listErr == nil {
			for _, manifest := range manifests {
				if !slices.ContainsFunc(inUse, func(m iceberg.ManifestFile) bool { return m.FilePath() == manifest.FilePath() }) {
					unused = append(unused, manifest.FilePath())
				}
			}
		}
		for _, recorded := range unused {
			if name, ok := strings.CutPrefix(recorded, base.recorded(l.root())+"/metadata/"); ok {
				garbage = append(garbage, l.metadataKey(name))
			}
		}
	}
	return expired, garbage
}

// Trim does for a table in S3 what each commit does in a folder, once twice the snapshots to keep have piled up.
// A commit there leaves it undone, as Athena's do, since a role that only loads may delete nothing of the table.
func (t *Table) Trim(ctx context.Context) error {
	if t.onDisk() {
		return nil
	}
	if now, err := t.Load(ctx); err != nil || now == nil || len(now.metadata.Snapshots()) < 2*keptSnapshots {
		return err
	}
	return table.UntilUncontended(func() error {
		return t.update(ctx, func(base *Snapshot) error { return t.dropOld(ctx, base) })
	})
}

func (t *Table) dropOld(ctx context.Context, base *Snapshot) error {
	expired, garbage := t.expire(ctx, base)
	if len(expired) == 0 {
		return nil
	}
	builder, err := icetable.MetadataBuilderFromBase(base.metadata, base.recorded(base.metadataURL))
	if err != nil {
		return err
	}
	if err := icetable.NewRemoveSnapshotsUpdate(expired, false).Apply(builder); err != nil {
		return err
	}
	logged := slices.Collect(base.metadata.PreviousFiles())
	next, err := builder.TrimMetadataLogs(keptVersions - 1).Build() // It adds the current one.
	if err != nil {
		return err
	}
	kept := slices.Collect(next.PreviousFiles())
	for _, version := range logged {
		if name, ok := strings.CutPrefix(version.MetadataFile, t.root()+"/metadata/"); ok && !slices.Contains(kept, version) {
			garbage = append(garbage, t.metadataKey(name))
		}
	}
	if err := t.swap(ctx, base, next); err != nil {
		return err
	}
	return t.warehouse.Delete(ctx, garbage...)
}

// isLinear reports whether each snapshot follows the one before, so that a manifest that one drops is in none
// after it. Tags, branches and rollbacks come from other tools, and expiry is then left to those.
func (s *Snapshot) isLinear(snapshots []icetable.Snapshot) bool {
	for name := range s.metadata.Refs() {
		if name != icetable.MainBranch {
			return false
		}
	}
	for i, snapshot := range snapshots[1:] {
		if snapshot.ParentSnapshotID == nil || *snapshot.ParentSnapshotID != snapshots[i].SnapshotID {
			return false
		}
	}
	return s.current != nil && s.current.SnapshotID == snapshots[len(snapshots)-1].SnapshotID
}
