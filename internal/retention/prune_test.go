//go:build !rig

package retention_test

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/internal/retention"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

func eachAging(t *testing.T, test func(*testing.T, aging)) {
	for name, settings := range tableKinds {
		t.Run(name, func(t *testing.T) { test(t, newAging(testbed.Local(t), settings...)) })
	}
}

func (a aging) scheduled(on calendar.Day) (dropped []calendar.Day) {
	a.T.Helper()
	result, err := a.RunScheduled(on, 0)
	require.NoError(a.T, err)
	return result.Dropped
}

func TestPruneTakesAllOfAnOldDayAndLeavesTheNext(t *testing.T) {
	eachAging(t, func(t *testing.T, a aging) {
		a.runs(oldDay, workflows.DayInput{Replace: true}, day.Complete)
		require.Equal(t, 2, a.expire(true).ArchivedObjects)
		kept := a.keysWith(string(keptDay))
		require.NoError(t, a.prune(t.Context()))
		a.requireOnlyItsReceiptIsLeft()
		a.requireOnlyKeptDayIsRead()
		require.Equal(t, kept, a.keysWith(string(keptDay)))
		require.NoDirExists(t, a.Warehouse.URL("access/data/day="+string(oldDay)))

		dropped := a.Dataset.Audit(t.Context(), oldDay)
		require.Equal(t, day.Dropped, dropped.State)
		require.Equal(t, [2]int64{10, 0}, [2]int64{dropped.SourceRows, dropped.TargetRows})
		require.Equal(t, day.Complete, a.Dataset.Audit(t.Context(), keptDay).State)
		before := a.Snapshot()
		_, err := retention.PruneUnattended(t.Context(), a.Dataset, pruneDay)
		require.NoError(t, err)
		require.Equal(t, before, a.Snapshot())
	})
}

func TestNoRunBringsADroppedDayBack(t *testing.T) {
	eachAging(t, func(t *testing.T, a aging) {
		ctx := t.Context()
		a.Put("eu/"+string(oldDay)+"-late", testbed.Lines(7, 5))
		planned, err := a.Dataset.EnsurePartitions(ctx, oldDay, day.Options{})
		require.NoError(t, err)
		require.NoError(t, a.prune(ctx))
		require.ErrorContains(t, a.Dataset.InsertAll(ctx, oldDay, planned.Fingerprint, planned.Parts, "slow"), "was dropped")
		_, err = a.Dataset.Verify(ctx, oldDay, planned.Fingerprint, planned.Parts)
		require.ErrorContains(t, err, "was dropped")

		a.configure() // Not even with no keep.
		for _, lost := range []string{"", testbed.StateKey} {
			if lost != "" {
				a.RemoveFile(lost)
			}
			a.runs(oldDay, workflows.DayInput{}, day.Dropped)
			a.runs(oldDay, workflows.DayInput{Replace: true, DiscardEdits: true}, day.Dropped)
			_, err = a.Tick(oldDay.Start().Add(12 * time.Hour))
			require.NoError(t, err)
			a.scheduled(keptDay)
			expired := a.expire(false)
			require.Zero(t, expired.ExpiredObjects)
			require.Equal(t, day.SkipDropped, expired.Kept[0].Reason)
		}
		require.NoError(t, store.RemoveFolder(ctx, a.Warehouse, "_daybook/receipts/access/2024-01-01/"))
		require.NotEqual(t, day.Complete, a.Run().State)
		a.requireOnlyKeptDayIsRead()

		a.RemoveFile("access/_edits/2024-01-01.json") // The way back that the manual gives.
		a.runs(oldDay, workflows.DayInput{}, day.Complete)
		a.RequireExact()
	})
}

func TestScheduledRunsDropOnlyByAConfirmedKeep(t *testing.T) {
	a := newAging(testbed.Local(t))
	confirm := func(keep string) {
		a.configure(keep)
		require.NoError(t, retention.ConfirmKeep(t.Context(), a.Dataset))
	}
	dropsNothingWith := func(why string, keep ...string) {
		a.configure(keep...)
		require.Empty(t, a.scheduled(pruneDay), why)
	}
	dropsNothingWith("a first keep", month)
	confirm("keep: 400d")
	dropsNothingWith("shortened", month)
	confirm(month)
	dropsNothingWith("lengthened", "keep: 400d")
	dropsNothingWith("shortened again", month)
	confirm(month)
	dropsNothingWith("removed")
	dropsNothingWith("put back", month)
	a.RequireExact()

	confirm(month)
	a.configure("keep: 1d")
	require.Equal(t, []calendar.Day{oldDay}, a.scheduled(pruneDay), "the confirmed keep still holds")
	a.requireOnlyKeptDayIsRead()
}

func TestEditsWorkBesideADroppedDay(t *testing.T) {
	a := newAging(testbed.Local(t))
	require.NoError(t, a.prune(t.Context()))
	require.EqualValues(t, 1, a.Edit("ALTER TABLE access CLEAR COLUMN remoteip").Partitions)
	converted, err := a.Convert()
	require.NoError(t, err)
	require.EqualValues(t, 10, converted.Rows)
	a.configure(month, "transactional: true")
	require.EqualValues(t, 10, a.Edit("UPDATE access SET requester = 'x' WHERE true").Rows)
	require.EqualValues(t, 5, a.Edit("DELETE FROM access WHERE source_object LIKE 'eu/%'").Rows)
	a.Vacuum(testbed.Name)
	a.runs(oldDay, workflows.DayInput{}, day.Dropped)
	require.Equal(t, day.Complete, a.Dataset.Audit(t.Context(), keptDay).State)

	_, err = retention.PruneUnattended(t.Context(), a.Dataset, pruneDay.Add(1))
	require.NoError(t, err)
	a.Vacuum(testbed.Name)
	require.Empty(t, a.keysWith(".parquet"), "with its delete files")
	a.RequireSelect("SELECT count(*) FROM access", "0")
}

func TestPruneTakesTheCopyThatAConversionLeft(t *testing.T) {
	for _, switched := range []bool{false, true} {
		a, ctx, id := newAging(testbed.Local(t)), t.Context(), edit.NewID(time.Now(), "first")
		handle, err := edit.Open(ctx, a.Project, testbed.Name, "")
		require.NoError(t, err)
		days, err := handle.BeginConversion(ctx, id)
		require.NoError(t, err)
		for _, date := range days {
			_, err = handle.CopyDay(ctx, id, date)
			require.NoError(t, err)
		}
		if switched {
			_, err = handle.Promote(ctx, id)
			a.configure(month, "transactional: true")
		} else {
			err = a.Dataset.States.MarkConverted(ctx, false) // It was given up.
		}
		require.NoError(t, err)
		require.NoError(t, a.prune(ctx))
		a.requireOnlyItsReceiptIsLeft()
		_, err = a.Convert()
		require.NoError(t, err)
		a.configure(month, "transactional: true")
		a.requireOnlyKeptDayIsRead()
	}
}

func TestAConfigThatDoesNotFitTheTableDropsNothing(t *testing.T) {
	a := newAging(testbed.Local(t))
	require.NoError(t, retention.ConfirmKeep(t.Context(), a.Dataset))
	before := a.Snapshot()
	a.configure(month, "transactional: true")
	_, err := retention.PruneUnattended(t.Context(), a.Dataset, pruneDay)
	require.ErrorContains(t, err, "transactional: false")
	require.ErrorContains(t, a.dropDataset(t.Context()), "transactional: false")
	require.Equal(t, before, a.Snapshot())
}

func TestADayHasAnotherCopyOnlyIfThatWasSeen(t *testing.T) {
	for name, c := range map[string]struct {
		change             func(aging)
		onlyCopy, archived bool
	}{
		"untouched":   {func(aging) {}, false, false},
		"expired":     {func(a aging) { a.expire(false) }, true, false},
		"archived":    {func(a aging) { a.expire(true) }, true, true},
		"rewritten":   {func(a aging) { a.Put("eu/2024-01-01-a", testbed.Lines(9, 2)) }, true, false},
		"other files": {func(a aging) { a.DoubleFile(a.Files()[0].Key) }, true, false},
		"no ledger":   {func(a aging) { a.RemoveFile(a.keysWith("2024-01-01/ledger")[0]) }, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAging(testbed.Local(t))
			c.change(a)
			h, err := a.Dataset.Holding(t.Context(), oldDay)
			require.NoError(t, err)
			require.Equal(t, [2]bool{c.onlyCopy, c.archived}, [2]bool{h.OnlyCopy, h.Archived})
		})
	}
}

// shortLived is a context that ends at its nth check. A folder checks before each operation.
type shortLived struct {
	context.Context
	left *atomic.Int64
}

func (m shortLived) Err() error {
	if m.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

// killAtEachStep starts from the same warehouse each time, and repeats what it has killed.
func (a aging) killAtEachStep(do func(context.Context) error, check func()) {
	root, saved := a.Warehouse.URL(""), filepath.Join(a.T.TempDir(), "saved")
	require.NoError(a.T, os.CopyFS(saved, os.DirFS(root)))
	for n := int64(0); ; n++ {
		dying := shortLived{a.T.Context(), new(atomic.Int64)}
		dying.left.Store(n)
		if err := do(dying); dying.left.Load() >= 0 {
			require.NoError(a.T, err)
			require.Greater(a.T, n, int64(10))
			a.T.Log("killed at", n, "steps")
			return
		}
		require.NoError(a.T, do(a.T.Context()), "after step %d", n)
		check()
		require.NoError(a.T, os.RemoveAll(root))
		require.NoError(a.T, os.CopyFS(root, os.DirFS(saved)))
	}
}

func TestARepeatFinishesAKilledDrop(t *testing.T) {
	for _, kind := range []string{"transactional: false", "transactional: true"} {
		t.Run(kind, func(t *testing.T) {
			a := newAging(testbed.Local(t), kind)
			a.expire(true)
			kept := a.keysWith(string(keptDay))
			a.killAtEachStep(a.prune, func() {
				a.requireOnlyItsReceiptIsLeft()
				require.Equal(t, kept, a.keysWith(string(keptDay)))
			})
			a.requireOnlyKeptDayIsRead()
			a.killAtEachStep(a.dropDataset, func() { require.Empty(t, a.keysWith("access")) })
		})
	}
}

func TestDropLeavesWhatIsNotTheDatasets(t *testing.T) {
	eachAging(t, func(t *testing.T, a aging) {
		a.Vacuum(testbed.Name) // For a history.
		a.expire(true)
		const foreign = "access/other_warehouse/day=2024-01-01/a.parquet"
		require.NoError(t, a.Warehouse.Put(t.Context(), foreign, []byte("not ours")))
		want := append(a.keysWith("_daybook/archives/"), foreign)
		require.Len(t, want, 3)
		require.NoError(t, a.dropDataset(t.Context()))
		require.Equal(t, want, a.keysWith("access"))
		a.runs(keptDay, workflows.DayInput{}, day.Complete)
		a.RequireExact()
	})
}

func TestRemoveFolderStaysInsideItsFolder(t *testing.T) {
	a := newAging(testbed.Local(t))
	before := a.Snapshot()
	for _, folder := range []string{"", "/", "./", "access", "access/../", "_daybook/receipts//", "../raw/"} {
		require.ErrorContains(t, store.RemoveFolder(t.Context(), a.Warehouse, folder), "is no folder")
	}
	require.Equal(t, before, a.Snapshot())
}
