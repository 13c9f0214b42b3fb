//go:build rig

package iceberg

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTrimKeepsRecentSnapshotsAndEveryRow(t *testing.T) {
	b := newBed(t)
	var ids []string
	for i := range int64(2 * keptSnapshots) {
		must(t, b.Trim(t.Context()))
		commit(t, b.Table, b.draft(t, fmt.Sprint("tick", i), i))
		ids = append(ids, fmt.Sprint(i))
	}
	require.Len(t, current(t, b.Table).metadata.Snapshots(), 2*keptSnapshots)
	must(t, b.Trim(t.Context()))

	now := current(t, b.Table)
	require.Len(t, now.metadata.Snapshots(), keptSnapshots-1)
	uses, err := now.Uses(t.Context()) // It reads every manifest of every snapshot.
	must(t, err)
	stored, err := b.Stored(t.Context())
	must(t, err)
	versions := 0
	for _, file := range stored {
		require.True(t, uses(b.warehouse.URL(file.Key)), "%s is left over", file.Key)
		versions += strings.Count(file.Key, ".metadata.json")
	}
	require.Equal(t, keptVersions+1, versions)
	b.wantRows(t, strings.Join(ids, " "))
}
