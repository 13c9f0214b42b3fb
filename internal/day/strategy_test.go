package day_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/store"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

func replace(b *Bed) day.Result {
	return b.RunDay(workflows.DayInput{Dataset: Name, Day: string(Day), Replace: true})
}

func onBothKinds(t *testing.T, test func(*testing.T, *Bed)) {
	t.Run("plain", func(t *testing.T) { test(t, newBed(t)) })
	t.Run("transactional", func(t *testing.T) { test(t, newBed(t, "transactional: true")) })
}

func TestEveryStrategyTakesNewLateAndGrownObjects(t *testing.T) {
	for _, settings := range [][]string{
		{"transactional: true"},
		{"transactional: true", "strategy: merge"},
		{"transactional: true", "strategy: replace"},
		{"strategy: replace"},
	} {
		t.Run(strings.Join(settings, ", "), func(t *testing.T) {
			b := newBed(t, settings...)
			twice := bytes.Repeat(Lines(1, 10), 2)
			b.Put(Key(1), twice)
			wantComplete(t, b.Run(), 20, 20)
			b.Put(Key(1), slices.Concat(twice, Lines(1, 10), []byte("not a log line\n")))
			b.Put(Key(2), Lines(2, 5))
			wantComplete(t, b.Run(), 16, 36)
			b.RequireExact()
			if got := b.Run(); got.State != day.Complete || got.Cost != (cost.Cost{}) || got.UnparsedRows != 1 {
				t.Fatalf("with nothing new: %+v", got)
			}
		})
	}
}

func TestReplaceTakesARewrittenObjectAndCarriesAGoneOne(t *testing.T) {
	onBothKinds(t, func(t *testing.T, b *Bed) {
		b.Put(Key(1), Lines(1, 30))
		b.Put(Key(2), Lines(2, 20))
		wantComplete(t, b.Run(), 50, 50)
		columns := "SELECT requestdatetime, key, useragent FROM " + b.Table() + " WHERE source_object = '" + Key(2) + "' ORDER BY line_checksum"
		before := fmt.Sprint(b.Query(columns))
		b.Put(Key(1), Lines(3, 10))
		want := b.RawRows()
		b.Remove(Key(2))

		wantComplete(t, replace(b), 0, 30)
		b.RequireRows(want)
		if after := fmt.Sprint(b.Query(columns)); after != before {
			t.Fatalf("carried rows changed from %s to %s", before, after)
		}
		b.Put(Key(3), Lines(4, 5))
		wantComplete(t, b.Run(), 5, 35)
	})
}

func TestReplaceMendsADoubledAndACorruptFile(t *testing.T) {
	b := newBed(t)
	b.DoubleFile(twoRuns(t, b))
	wantComplete(t, replace(b), 0, 50)
	Must(t, b.Warehouse.Put(t.Context(), b.Files()[0].Key, []byte("this is not a Parquet file")))
	wantState(t, replace(b), day.Complete)
	b.RequireExact()
}

func TestReadersSeeTheOldDayUntilTheSwapAndAWrongStagingNever(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), Lines(1, 30))
	b.Put(Key(2), Lines(2, 20))
	wantComplete(t, b.Run(), 50, 50)
	old := b.RawRows()
	b.Put(Key(1), Lines(3, 10))
	b.Remove(Key(2))

	p, err := b.Dataset.EnsurePartitions(t.Context(), Day, day.Options{Replace: true})
	Must(t, err)
	insert(b, day.Plan{Fingerprint: p.Fingerprint, Parts: p.Parts[:1]}) // The carried part is lost.
	b.RequireRows(old)
	wantState(t, verify(b, p), day.Mismatch, Key(2))
	b.RequireRows(old)
}

func TestRebuildThatWasOvertakenStops(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), Lines(1, 30))
	p, err := b.Dataset.EnsurePartitions(t.Context(), Day, day.Options{Replace: true})
	Must(t, err)
	insert(b, p)
	b.Put(Key(2), Lines(2, 5))
	wantComplete(t, b.Run(), 35, 35)
	if _, err := b.Dataset.Verify(t.Context(), Day, p.Fingerprint, p.Parts); err == nil || fault.Classify(err) != fault.Stale {
		t.Fatalf("got %v, want a stale plan", err)
	}
	b.RequireExact()
}

func TestRebuildStopsWhenAnObjectThatItReadHasGone(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), Lines(1, 30))
	wantComplete(t, b.Run(), 30, 30)
	old := b.RawRows()
	b.Put(Key(1), Lines(2, 5))
	p, err := b.Dataset.EnsurePartitions(t.Context(), Day, day.Options{Replace: true})
	Must(t, err)
	insert(b, p)
	d := *b.Dataset
	d.Source = emptied{d.Source}
	if _, err := d.Verify(t.Context(), Day, p.Fingerprint, p.Parts); err == nil || fault.Classify(err) != fault.Stale {
		t.Fatalf("got %v, want a stale plan", err)
	}
	b.RequireRows(old)
}

// emptied is a source whose objects go just after they have been read.
type emptied struct{ day.Source }

func (emptied) List(context.Context, calendar.Day) (source.Listing, error) {
	return source.Listing{}, nil
}

func TestSwapHappensOnceHoweverLateItsFinisher(t *testing.T) {
	onBothKinds(t, func(t *testing.T, b *Bed) {
		b.Put(Key(1), Lines(1, 30))
		wantComplete(t, b.Run(), 30, 30)
		b.Put(Key(1), Lines(2, 10))
		p, err := b.Dataset.EnsurePartitions(t.Context(), Day, day.Options{Replace: true})
		Must(t, err)
		insert(b, p)
		write, err := b.Dataset.Engine.(engine.Rebuilder).PrepareSwap(t.Context(), Day, p.Fingerprint.Staging, 10)
		Must(t, err)
		finish := func() {
			b.CarryOut(t.Context(), write)
			b.RequireExact()
		}
		finish()
		finish()
		b.Put(Key(1), Lines(3, 5))
		wantState(t, replace(b), day.Complete)
		finish()
	})
}

func TestStagingThatWasGivenUpIsNeverSwappedIn(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), Lines(1, 30))
	p, err := b.Dataset.EnsurePartitions(t.Context(), Day, day.Options{Replace: true})
	Must(t, err)
	Must(t, b.Dataset.GiveUp(t.Context(), Day, "test", p.Fingerprint.Staging, nil))
	_, swapErr := b.Dataset.Verify(t.Context(), Day, p.Fingerprint, p.Parts)
	for _, err := range []error{swapErr, b.Dataset.Insert(t.Context(), Day, p.Fingerprint, p.Parts[0], "zombie")} {
		if err == nil || fault.Classify(err) != fault.Stale {
			t.Fatalf("got %v, want a stale plan", err)
		}
	}
}

func TestReplaceWithNoReceiptDoesNotGuessWhatADamagedDayHolds(t *testing.T) {
	b := newBed(t)
	damaged := twoRuns(t, b)
	want := b.RawRows()
	b.Remove(Key(1))
	b.RemoveFile(StateKey)
	Must(t, b.Warehouse.Put(t.Context(), damaged, []byte("this is not a Parquet file")))
	wantState(t, replace(b), day.Mismatch, "move the damaged one away")
	b.RemoveFile(damaged)
	wantState(t, replace(b), day.Complete)
	b.RequireRows(want)
}

func TestPartitionKeysComeFromTheLayout(t *testing.T) {
	for _, kind := range []string{"transactional: false", "transactional: true"} {
		t.Run(kind, func(t *testing.T) {
			b := newBed(t, kind, `layout: "{account}/{yyyy}/{MM}/{dd}/{HH}"`, "partition_by: [day, account, hour]")
			b.Put("111/2024/01/01/05-a", Lines(1, 3))
			b.Put("111/2024/01/01/06-b", Lines(2, 4))
			b.Put("it's 50%/2024/01/01/05-c", Lines(3, 5))
			wantComplete(t, b.Run(), 12, 12)
			b.Put("111/2024/01/01/06-b", append(Lines(2, 4), Lines(4, 2)...))
			wantComplete(t, b.Run(), 2, 14)
			got := fmt.Sprint(b.Query("SELECT account || ' ' || hour || ' ' || CAST(count(*) AS varchar) FROM " + b.Table() + " GROUP BY account, hour ORDER BY 1"))
			if want := "[[{111 05 3 true}] [{111 06 6 true}] [{it's 50% 05 5 true}]]"; got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
			b.RequireExact()
		})
	}
}

func TestMoreThanAHundredPartitionsAreSplit(t *testing.T) {
	b := newBed(t, `layout: "{yyyy}/{MM}/{dd}/{bucket}/"`, "partition_by: bucket")
	for i := range 101 {
		b.Put(fmt.Sprintf("2024/01/01/b%03d/log", i), Lines(1, 1))
	}
	wantComplete(t, b.Run(), 101, 101)
	b.RequireExact()
}

func TestChangingTheKindOfTableIsRefused(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), Lines(1, 5))
	wantComplete(t, b.Run(), 5, 5)
	b.Configure("transactional: true")
	wantState(t, b.Run(), day.Refused, "transactional")
	b.Configure()
	wantComplete(t, b.Run(), 0, 5)
}

func TestNoWayToVerifyCallsADoubledDayComplete(t *testing.T) {
	for _, setting := range []string{"verify: counts", "verify: checksums"} {
		t.Run(setting, func(t *testing.T) {
			b := newBed(t, setting)
			b.Put(Key(1), Lines(1, 30))
			p := plan(b)
			// The rows come twice within one write, as when an engine repeats a task.
			doubling := meddle(b, meddler{afterWrite: func() { b.DoubleFile(b.Files()[0].Key) }})
			Must(t, doubling.Insert(t.Context(), Day, p.Fingerprint, p.Parts[0], "doubling"))
			wantState(t, verify(b, p), day.Mismatch, Key(1))
		})
	}
}

func TestAReceiptThatNeverReadTheTableIsNotTrusted(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), Lines(1, 30))
	wantComplete(t, b.Run(), 30, 30)
	giveByCounts := func() {
		stored, err := b.Dataset.States.Load(t.Context(), Day)
		Must(t, err)
		stored.Receipt.ByCounts, stored.Receipt.TableFiles = true, store.Digest(b.Files())
		Must(t, b.Dataset.States.Save(t.Context(), stored, cost.Cost{}))
	}
	giveByCounts()
	wantState(t, status(b), day.Pending)
	wantComplete(t, b.Run(), 0, 30)
	wantState(t, status(b), day.Complete)

	b.DoubleFile(b.Files()[0].Key)
	giveByCounts()
	wantState(t, b.Run(), day.Mismatch, Key(1))
}

func TestARivalRebuildDoesNotMakeASwappedOneStartOver(t *testing.T) {
	b := newBed(t, "strategy: replace")
	b.Put(Key(1), Lines(1, 10))
	first := plan(b)
	insert(b, first)
	dying := *b.Dataset
	dying.Engine = struct {
		engine.Engine
		engine.Rebuilder
	}{meddler{Engine: b.Dataset.Engine, failTableCount: true}, b.Dataset.Engine.(engine.Rebuilder)}
	_, err := dying.Verify(t.Context(), Day, first.Fingerprint, first.Parts)
	require.ErrorContains(t, err, "evicted")
	require.NotEmpty(t, b.Files(), "it has swapped, and has no receipt")

	insert(b, plan(b))
	wantState(t, verify(b, first), day.Complete)
	b.RequireExact()
}
