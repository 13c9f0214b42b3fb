//go:build !rig

package day_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/state/versioned"
	"github.com/daybook/daybook/internal/store"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

func stateOf(b *Bed) *state.State {
	b.T.Helper()
	stored, err := b.Dataset.States.Load(b.T.Context(), Day)
	Must(b.T, err)
	return stored
}

// tickEach gives the day one more object of five lines before each of n ticks.
func tickEach(b *Bed, n int) {
	for i := range n {
		b.Put(Key(i), Lines(uint64(i), 5))
		wantState(b.T.(*testing.T), tick(b, hour(10)), day.Open)
	}
}

func TestADayIsOpenUntilARunHasListedItAfterItsEnd(t *testing.T) {
	b := Local(t)
	runAt := func(at time.Time) (result day.Result) {
		env := b.Workflows()
		env.SetStartTime(at)
		env.ExecuteWorkflow(workflows.CompactDay, workflows.DayInput{Dataset: Name, Day: string(Day)})
		Must(t, env.GetWorkflowResult(&result))
		return result
	}
	b.Put(Key(1), Lines(1, 5))
	wantState(t, runAt(hour(23.99)), day.Open)
	require.True(t, stateOf(b).Receipt.Open)
	result, err := b.RunScheduled(Day.Add(1), 0)
	Must(t, err)
	wantComplete(t, resultOn(result, Day), 0, 5)
	wantState(t, status(b), day.Complete)

	today := calendar.Of(time.Now().Add(time.Hour)) // It has not ended, even if the test spans midnight.
	b.Put(string(today)+"-10-00-00-A", Lines(2, 5))
	got := b.Dataset.Audit(t.Context(), today)
	wantState(t, got, day.Open)
	require.Equal(t, 1, got.PendingObjects)
}

func TestAReceiptOfVersion1FromBeforeItsDaysEndIsOpen(t *testing.T) {
	b := Local(t)
	for at, want := range map[string]day.State{"2024-01-01T23:59:59Z": day.Open, "2024-01-02T00:00:00Z": day.Complete} {
		stored := `{"version": 1, "day": "2024-01-01", "receipt": {"verified_at": "` + at + `", "objects": 1, "rows": 1}}`
		Must(t, b.Warehouse.Put(t.Context(), StateKey, []byte(stored)))
		wantState(t, status(b), want)
	}
}

func TestASlowTickDoesNotOpenAClosedDay(t *testing.T) {
	b := Local(t, ticking)
	tickEach(b, 1)
	b.Put(Key(7), Lines(7, 5))
	slow, err := b.Dataset.EnsurePartitions(t.Context(), Day, day.Options{Tick: true})
	Must(t, err)
	insert(b, slow)
	wantState(t, closeDay(b), day.Complete)
	wantState(t, verify(b, slow), day.Complete)

	b.Put(Key(8), Lines(8, 5))
	wantComplete(t, tick(b, hour(25)), 5, 15)
	require.Len(t, b.Files(), 2, "a tick merges nothing")
	wantComplete(t, closeDay(b), 0, 15)
	require.Len(t, b.Files(), 1)
}

func TestATickReadsAndWritesWhatIsNew(t *testing.T) {
	b := Local(t, ticking)
	var costs, written []int64
	for i := range 23 {
		before := b.Snapshot()
		b.Put(Key(i), Lines(1, 5))
		costs = append(costs, tick(b, hour(10)).BytesScanned)
		var entries int64
		for key := range b.Snapshot() {
			if _, old := before[key]; !old && strings.Contains(key, "/ledger-") {
				Must(t, versioned.LoadRecords(t.Context(), b.Warehouse, key, func(state.Entry) { entries++ }))
			}
		}
		written = append(written, entries)
	}
	require.InEpsilon(t, costs[1], costs[22], 0.05)
	tens := slices.Concat(slices.Repeat([]int64{1}, 9), []int64{10})
	require.Equal(t, slices.Concat([]int64{1}, tens, tens, []int64{1, 1}), written)
	ledgers := func() (n int) {
		for key := range b.Snapshot() {
			n += strings.Count(key, "/ledger-")
		}
		return n
	}
	require.Equal(t, 5, ledgers())

	// An object that grows has its newest entry counted.
	b.Put(Key(3), slices.Concat(Lines(1, 5), Lines(2, 1)))
	b.Put(Key(0), slices.Concat(Lines(1, 5), Lines(3, 1)))
	require.EqualValues(t, 2, tick(b, hour(11)).InsertedRows)
	wantState(t, audit(b), day.Complete)
	wantComplete(t, closeDay(b), 0, 117)
	require.Equal(t, 1, ledgers())
	b.RequireExact()
}

func TestAMergeKeepsEdits(t *testing.T) {
	b := Local(t, ticking, "transactional: true")
	tickEach(b, 6)
	b.Edit("DELETE FROM access WHERE source_object = '" + Key(1) + "'; UPDATE access SET remoteip = 'x' WHERE source_object = '" + Key(5) + "'")
	want := b.TableRows()
	wantState(t, status(b), day.Open)
	closed := closeDay(b)
	wantState(t, closed, day.Complete)
	require.Zero(t, closed.LinesOnlyObjects)
	require.Len(t, b.Files(), 1)
	b.RequireRows(want)
	b.RequireSelect("SELECT count(*) FROM access WHERE remoteip = 'x'", "5")
	wantState(t, audit(b), day.Complete)
}

func TestAMergeKeepsTheOrderOfRows(t *testing.T) {
	b := Local(t, ticking)
	tickEach(b, 6)
	wantComplete(t, closeDay(b), 0, 30)
	stored := b.Stored()
	for i := range 6 {
		require.Equal(t, Key(i), string(stored.At(5*i, "source_object").Text))
	}
}

func TestAMergeMakesOneFileForEachPartition(t *testing.T) {
	b := Local(t, ticking, "layout: '{region}/{yyyy}-{MM}-{dd}-'", "partition_by: [region]")
	for i := range 4 {
		b.Put([]string{"north/", "south/"}[i%2]+Key(i), Lines(uint64(i), 5))
		tick(b, hour(10))
	}
	wantComplete(t, closeDay(b), 0, 20)
	require.Len(t, b.Files(), 2)
	b.RequireExact()
}

func TestAMergeHidesNoDamage(t *testing.T) {
	b := Local(t, ticking)
	tickEach(b, 2)
	file := b.Files()[0]
	other := Local(t)
	other.Put(Key(0), Lines(0, 5))
	other.Run()
	changed := other.Stored()
	changed.At(0, "httpstatus").Int++
	other.Rewrite(changed)
	damaged, _, err := other.Warehouse.Get(t.Context(), other.Files()[0].Key)
	Must(t, err)

	// The receipt is made to name the damaged file, as if neither its size nor its time had changed.
	Must(t, b.Warehouse.Put(t.Context(), file.Key, damaged))
	stored := stateOf(b)
	stored.Receipt.TableFiles = store.Digest(b.Files())
	Must(t, b.Dataset.States.Save(t.Context(), stored, cost.Cost{}))
	_, err = b.RunScheduled(Day.Add(1), 0)
	require.ErrorContains(t, err, "other values")
}

func TestAMergeThatDiesAtAnyStepIsFinished(t *testing.T) {
	for steps := range 2 {
		b := Local(t, ticking)
		tickEach(b, 3)
		merge := plan(b)
		require.True(t, merge.Fingerprint.Merges)
		if steps > 0 {
			insert(b, merge)
		}
		b.Put(Key(9), Lines(9, 5))
		wantComplete(t, closeDay(b), 5, 20)
		_, err := b.Dataset.Verify(t.Context(), Day, merge.Fingerprint, merge.Parts)
		require.Equal(t, fault.Stale, fault.Classify(err), "it would take out the late rows")
		require.Len(t, b.Files(), 1)
		b.RequireExact()
	}
}

func TestTicksDoNotPayAgainAndAgainForAMismatch(t *testing.T) {
	b := Local(t, ticking)
	tickEach(b, 1)
	b.DoubleFile(b.Files()[0].Key)
	_, err := b.Tick(hour(11))
	require.ErrorContains(t, err, "mismatch")
	before := b.Snapshot()
	_, err = b.Tick(hour(11))
	require.ErrorContains(t, err, "mismatch")
	require.Equal(t, before, b.Snapshot())
}

func TestScheduledRunsListEveryOlderDayInRotation(t *testing.T) {
	for schedule, runs := range map[string]int{"schedule: {}": 1, `schedule: {cron: "0 3 * * 1"}`: 7} {
		b := Local(t, schedule)
		days := calendar.Range(Day, Day.Add(69))
		for _, date := range days {
			Must(t, b.Dataset.States.Spend(t.Context(), date, cost.Cost{}))
		}
		seen, most := map[calendar.Day]bool{}, 0
		for after := 0; after < day.RotationDays; after += runs {
			turn, err := b.Dataset.InRotation(t.Context(), Day.Add(100+after), Day.Add(60))
			Must(t, err)
			for _, date := range turn {
				seen[date] = true
			}
			most = max(most, len(turn))
		}
		require.Equal(t, days[:60], slices.Sorted(maps.Keys(seen)))
		require.Equal(t, 2*runs, most)
	}

	b := Local(t)
	b.Put(Key(1), Lines(1, 5))
	b.Run()
	b.Put(Key(2), Lines(2, 5))
	for after, want := range []int64{0, 5} {
		result, err := b.RunScheduled(Day.Add(day.RotationDays-1+after), 1)
		Must(t, err)
		require.Equal(t, want, resultOn(result, Day).InsertedRows)
	}
}

func TestTheDailyRunRemovesWhatAMergeHasReplaced(t *testing.T) {
	b := Local(t, ticking, "transactional: true")
	tickEach(b, 3)
	dataFiles := func() (n int) {
		for key := range b.Snapshot() {
			n += strings.Count(key, ".parquet")
		}
		return n
	}
	wantComplete(t, closeDay(b), 0, 15)
	require.Equal(t, 4, dataFiles(), "queries may still be reading them")
	handle, err := edit.Open(t.Context(), b.Project, Name, "")
	Must(t, err)
	Must(t, handle.RemoveReplaced(t.Context(), time.Now().Add(time.Second)))
	require.Equal(t, 1, dataFiles())

	// A file that no snapshot has, as old as one of yesterday's ticks.
	orphan := Name + "/data/day=" + string(Day) + "/replaced.parquet"
	Must(t, b.Warehouse.Put(t.Context(), orphan, []byte("x")))
	Must(t, os.Chtimes(b.Warehouse.URL(orphan), hour(10), hour(10)))
	wantComplete(t, closeDay(b), 0, 15)
	require.Equal(t, 1, dataFiles())
	b.RequireExact()
}

func TestAMergeThatCannotBeAffordedFailsNoDay(t *testing.T) {
	b := Local(t, ticking)
	tickEach(b, 3)
	b.Configure(ticking, fmt.Sprintf("max_scan: %dB", stateOf(b).Spent.BytesScanned+2*store.SizeOf(b.Files())))
	wantComplete(t, closeDay(b), 0, 15)
	require.Len(t, b.Files(), 3)
	b.Configure(ticking)
	wantComplete(t, closeDay(b), 0, 15)
	require.Len(t, b.Files(), 1)
}

func TestAnIdleTickLeavesAMergeAlone(t *testing.T) {
	b := Local(t, ticking)
	tickEach(b, 3)
	merge := plan(b)
	insert(b, merge)
	before := b.Snapshot()
	tick(b, hour(25))
	b.RunDay(workflows.DayInput{Dataset: Name, Day: string(Day), Tick: true})
	require.Equal(t, before, b.Snapshot())
	wantState(t, verify(b, merge), day.Complete)
	require.Len(t, b.Files(), 1)
}
