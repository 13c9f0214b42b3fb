package iceberg

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAVacuumRemovesOldTokensAndALateAttemptAddsNothing(t *testing.T) {
	f := newTable(t, t.TempDir())
	old := stage(t, f, "a", day1, 1)
	commit(t, f, old)
	commit(t, f, stage(t, f, "b", day1, 2))
	long := time.Now().Add(-tokenLifetime - time.Hour)
	must(t, os.Chtimes(f.warehouse.URL(f.tokenKey(old.ID, applied)), long, long))
	_, err := f.Vacuum(t.Context(), nil, time.Time{})
	must(t, err)
	tokens, err := os.ReadDir(f.warehouse.URL(f.metadataKey(tokenFolder)))
	must(t, err)
	require.Len(t, tokens, 1)

	require.ErrorIs(t, f.commit(t.Context(), old), errAbandoned)
	wantFiles(t, f, "a", "b")
	require.FileExists(t, f.dataURL("a"))
}
