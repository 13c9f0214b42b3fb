package day_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

func TestFirstRunKeepsEveryLineAndSecondRunsNoQuery(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), slices.Concat(Lines(1, 50), bytes.Repeat(Lines(9, 1), 5), []byte("\n  \nnot a log line\nnot a log line\n")))
	b.Put(Key(2)+".gz", Gzip(Lines(1, 50)))
	b.Put(Key(3), nil)
	b.Put(Key(4)+".gz", Gzip([]byte("\n")))
	b.Put(Key(5)+` it's "a" [1] *?#%41+é`, Lines(3, 3))

	first := b.Run()
	wantComplete(t, first, 110, 110)
	if first.UnparsedRows != 2 || first.Objects != 5 || first.Queries != queriesOn(b, 3) {
		t.Fatalf("want 2 unparsed rows, 5 objects and on Athena 3 queries: %+v", first)
	}
	b.RequireExact()
	wantComplete(t, audit(b), 0, 110)

	second := b.Run()
	wantComplete(t, second, 0, 110)
	if second.Cost != (cost.Cost{}) {
		t.Fatalf("a run with nothing new spent %+v", second.Cost)
	}
}

func TestDayWithNoObjectsIsEmpty(t *testing.T) {
	b := newBed(t)
	b.Put("2024-01-02-00-00-00-A", Lines(1, 5))
	if got := b.Run(); got.State != day.Empty || got.Cost != (cost.Cost{}) {
		t.Fatalf("got %+v", got)
	}
}

func TestLateObjectAloneIsRead(t *testing.T) {
	b := newBed(t)
	big, late := Lines(1, 2000), Lines(2, 10)
	b.Put(Key(1), big)
	wantComplete(t, b.Run(), 2000, 2000)
	b.Put(Key(2), late)
	if got := audit(b); got.State != day.Pending || got.SourceRows != 2010 || got.TargetRows != 2000 {
		t.Fatalf("before the run: %+v", got)
	}
	got := b.Run()
	wantComplete(t, got, 10, 2010)
	if got.BytesScanned > int64(len(big)/4) {
		t.Fatalf("scanned %d bytes for a late object of %d", got.BytesScanned, len(late))
	}
	b.RequireExact()
}

func TestGrownObjectAddsOnlyItsNewLines(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), Lines(1, 20))
	wantComplete(t, b.Run(), 20, 20)
	b.Put(Key(1), slices.Concat(Lines(1, 20), Lines(1, 20), Lines(2, 5)))
	wantState(t, audit(b), day.Pending)
	wantComplete(t, b.Run(), 25, 45)
	b.RequireExact()
}

func TestCompressingAnObjectChangesNothing(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), Lines(1, 20))
	wantComplete(t, b.Run(), 20, 20)
	b.Remove(Key(1))
	b.Put(Key(1)+".gz", Gzip(Lines(1, 20)))
	wantComplete(t, b.Run(), 0, 20)
	b.RequireExact()
}

func TestRewrittenObjectStopsTheRunBeforeItWrites(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), Lines(1, 20))
	wantComplete(t, b.Run(), 20, 20)
	before := b.RawRows()
	b.Put(Key(1), Lines(2, 25))
	wantState(t, audit(b), day.Mismatch, Key(1), "rewritten")
	wantState(t, b.Run(), day.Mismatch, Key(1), "rewritten")
	wantState(t, status(b), day.Mismatch, Key(1))
	b.RequireRows(before)

	b.Put(Key(1), Lines(1, 20))
	wantComplete(t, b.Run(), 0, 20)
}

func TestRotationStopsTheRunBeforeItWrites(t *testing.T) {
	b := newBed(t)
	b.Put("access.log", Lines(1, 20))
	wantComplete(t, b.Run(), 20, 20)
	before := b.RawRows()
	b.Remove("access.log")
	b.Put("access.log.1", Lines(1, 20))
	wantState(t, b.Run(), day.Failed, "rotation", "access.log.1")
	b.RemoveFile(StateKey)
	wantState(t, b.Run(), day.Failed, "rotation")
	b.RequireRows(before)
}

func TestMovedObjectStopsTheRunBeforeItWrites(t *testing.T) {
	for name, c := range map[string]struct{ from, to, day string }{
		"to a folder":               {Key(1), "old/" + Key(1), "2024-01-01"},
		"to another name":           {Key(1), Key(2), "2024-01-01"},
		"by logrotate with dateext": {"access.log", "access.log-20240102", "2024-01-02"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t)
			b.Put(c.from, Lines(1, 20))
			wantComplete(t, b.Run(), 20, 20)
			before := b.RawRows()
			b.Remove(c.from)
			b.Put(c.to, Lines(1, 20))
			in := workflows.DayInput{Dataset: Name, Day: c.day}
			wantState(t, b.RunDay(in), day.Failed, "moved or renamed", c.to)
			b.RequireRows(before)

			b.Put(c.to, Lines(2, 20))
			wantState(t, b.RunDay(in), day.Complete)
		})
	}
}

func TestGzipWithoutItsSuffixIsReadOrRefused(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), Gzip(Lines(1, 200)))
	if b.Dataset.Drafter != nil {
		wantComplete(t, b.Run(), 200, 200)
	} else {
		wantState(t, b.Run(), day.Failed, Key(1), ".gz")
	}
}

func TestGoneObjectKeepsItsRows(t *testing.T) {
	b := newBed(t)
	twoRuns(t, b)
	before := b.RawRows()
	b.Remove(Key(1))
	got := b.Run()
	wantComplete(t, got, 0, 50)
	if got.Cost != (cost.Cost{}) || got.UnprovenObjects != 0 {
		t.Fatalf("the ledger should prove it with no query: %+v", got)
	}
	wantComplete(t, audit(b), 0, 50)

	b.RemoveFile(StateKey)
	got = b.Run()
	wantComplete(t, got, 0, 50)
	if got.UnprovenObjects != 1 {
		t.Fatalf("without the ledger, one object is unproven: %+v", got)
	}
	b.RequireRows(before)
}

func TestTruncatedGzipFailsTheDayByName(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), Lines(1, 20))
	wantComplete(t, b.Run(), 20, 20)
	packed := Gzip(Lines(2, 5000))
	b.Put(Key(2)+".gz", packed[:len(packed)-2000])
	wantState(t, b.Run(), day.Failed, Key(2)+".gz")
	wantState(t, status(b), day.Failed, Key(2)+".gz")

	b.Put(Key(2)+".gz", packed)
	wantState(t, b.Run(), day.Complete)
	b.RequireExact()
}

func TestWrongFormatFailsBeforeWriting(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), bytes.Repeat([]byte(`{"level":"info","msg":"hello"}`+"\n"), 100))
	wantState(t, b.Run(), day.Failed, "jsonl")
	if files := b.Files(); len(files) > 0 {
		t.Fatalf("wrote %v", files)
	}
}

func TestObjectsThatArriveOrChangeMidRunStayPending(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), Lines(1, 20))
	p := plan(b)
	b.Put(Key(2), Lines(2, 7))
	insert(b, p)
	b.Put(Key(1), slices.Concat(Lines(1, 20), Lines(3, 3)))
	if got := verify(b, p); got.State != day.Pending || got.PendingObjects != 2 || got.TargetRows != 20 {
		t.Fatalf("got %+v", got)
	}
	wantComplete(t, b.Run(), 10, 30)
	b.RequireExact()
}
