//go:build !rig

package edit_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

func requireNoWidening(b *testbed.Bed, columns, words string) {
	b.T.Helper()
	b.Configure("format: jsonl", columns)
	_, err := tryWiden(b.T.Context(), b, func(calendar.Day) {})
	require.ErrorContains(b.T, err, words)
}

func TestWidenedDaysTakeEditsAndRebuilds(t *testing.T) {
	eachKindOfTable(t, func(t *testing.T, kind string) {
		b := narrowBed(t, kind)
		if b.Dataset.Config.Transactional {
			b.Edit("DELETE FROM access WHERE who = 'b'")
		} else {
			b.Erase("who", "b")
		}
		widen(b, wideTypes, kind)
		requireProven(b)
		if b.Dataset.Config.Transactional {
			b.Edit("UPDATE access SET s = 'ten' WHERE s = '10'")
			requireProven(b)
			b.RequireSelect("SELECT who, s FROM access", "a,ten", "c,7", "d,4")
			return
		}
		requireState(b, b.RunDay(workflows.DayInput{Dataset: testbed.Name, Day: string(testbed.Day), Replace: true}), day.Complete)
		b.RequireSelect("SELECT who, s, x > 4 FROM access", "a,10,false", "c,007,false", "d,4,true")
		b.Edit("ALTER TABLE access CLEAR COLUMN s")
		requireProven(b)
	})
}

func TestWidenSpellsEachTypeAsText(t *testing.T) {
	b := newBed(t, "format: jsonl", "columns: {b: boolean, d: date, x: double, n: bigint, t: timestamp}")
	b.Put(keptObject, []byte(`{"b":true,"d":"1969-12-31","x":1000000.5,"n":-9223372036854775808,"t":"2024-01-01T10:00:00+01:00"}`+"\n"+`{"x":1e300}`+"\n"))
	requireState(b, b.Run(), day.Complete)
	widen(b, "columns: {b: string, d: string, x: string, n: string, t: string}")
	b.RequireSelect("SELECT b, d, x, n, t FROM access",
		"true,1969-12-31,1000000.5,-9223372036854775808,2024-01-01T09:00:00Z", "NULL,NULL,1e+300,NULL,NULL")
	requireProven(b)
}

// stopsAfter is cancelled at the nth time that it is asked, which stops daybook between any two of its requests.
type stopsAfter struct {
	context.Context
	cancel context.CancelFunc
	left   atomic.Int64
}

func (s *stopsAfter) Err() error {
	if s.left.Add(-1) < 0 {
		s.cancel()
	}
	return s.Context.Err()
}

func TestWidenIsFinishedAfterAStop(t *testing.T) {
	eachKindOfTable(t, func(t *testing.T, kind string) {
		stops := 0
		for n := int64(0); ; n += 1 + n/4 {
			b := narrowBed(t, kind)
			b.Configure("format: jsonl", wideTypes, kind)
			ctx := new(stopsAfter)
			ctx.Context, ctx.cancel = context.WithCancel(t.Context())
			ctx.left.Store(n)
			_, err := tryWiden(ctx, b, func(calendar.Day) {})
			ctx.cancel()
			widen(b, wideTypes, kind)
			requireState(b, b.Dataset.Audit(t.Context(), testbed.Day), day.Complete)
			b.RequireSelect("SELECT who, s FROM access", "a,10", "b,NULL", "c,7", "d,4")
			if err == nil {
				break
			}
			stops++
		}
		t.Log("stops:", stops)
		require.Positive(t, stops)
	})
}

func TestWidenBarsOtherWorkUntilItEnds(t *testing.T) {
	b := narrowBed(t, "")
	const next = "2024-01-02"
	b.Put(next+"-a.jsonl", []byte(keptLines))
	requireState(b, b.RunDay(workflows.DayInput{Dataset: testbed.Name, Day: next}), day.Complete)
	b.Configure("format: jsonl", wideTypes)
	requireState(b, b.Run(), day.Refused, "daybook widen")
	requireState(b, b.Dataset.Audit(t.Context(), testbed.Day), day.Refused, "daybook widen")

	require.Panics(t, func() { _, _ = tryWiden(t.Context(), b, func(calendar.Day) { panic("killed after the first day") }) })
	b.Put(next+"-late.jsonl", []byte(lateLine))
	requireState(b, b.RunDay(workflows.DayInput{Dataset: testbed.Name, Day: next}), day.Refused, "cut short", "daybook widen")
	b.Refused("ALTER TABLE access CLEAR COLUMN who", "daybook widen")
	requireNoWidening(b, narrowTypes, "is being widened to")

	widen(b, wideTypes)
	requireProven(b)
	requireState(b, b.RunDay(workflows.DayInput{Dataset: testbed.Name, Day: next}), day.Complete)
	b.RequireSelect("SELECT s FROM access WHERE day = '"+next+"'", "7", "4", "n/a")
	b.Configure("format: jsonl", narrowTypes)
	requireState(b, b.Run(), day.Refused, "column n")
	requireState(b, b.Dataset.Audit(t.Context(), testbed.Day), day.Refused, "cannot be narrowed")
}

func TestWidenRefusesWhatWouldLoseSomething(t *testing.T) {
	b := narrowBed(t, "")
	requireNoWidening(b, "columns: {who: int, n: int, x: int, s: int, at: timestamp}", "cannot be widened from string to int")
	requireNoWidening(b, "columns: {n: bigint, x: int, s: int, at: timestamp}", "column who")

	b.Configure("format: jsonl", narrowTypes)
	copied := b.DoubleFile(b.FirstFile())
	requireNoWidening(b, wideTypes, "no receipt covers")
	b.RemoveFile(copied)
	b.Configure("format: jsonl", narrowTypes)
	requireProven(b) // The refusal has lifted the bar.

	b.Erase("x", "3")
	requireNoWidening(b, wideTypes, "a request to erase stands for column x")
	requireNoWidening(b, strings.Replace(narrowTypes, "x: int", "x: string", 1), "a request to erase stands for column x")
}

func TestWidenLeavesUndatedFilesTheirDay(t *testing.T) {
	b := newBed(t, "format: jsonl", "columns: {ts: timestamp_millis, made: timestamp, j: json}")
	b.Put("app.jsonl", []byte(`{"ts":1704103200000,"made":"2023-05-05T10:00:00Z"}`+"\n"))
	requireState(b, b.Run(), day.Complete)
	requireNoWidening(b, "columns: {ts: string, made: timestamp, j: json}", "no date in their names")
	requireNoWidening(b, "columns: {ts: timestamp_millis, made: timestamp, j: string}", "raise the dataset's revision")
}

func TestWidenKeepsPartitionsMasksAndConversion(t *testing.T) {
	settings := []string{"layout: '{region}/{yyyy}/{MM}/{dd}/'", "partition_by: [region]", "mask: {who: remove}"}
	b := newBed(t, append(settings, "format: jsonl", narrowTypes)...)
	b.Put("eu/2024/01/01/a", []byte(keptLines))
	b.Put("us/2024/01/01/a", []byte(`{"who":"a","s":1}`+"\n"))
	requireState(b, b.Run(), day.Complete)
	widen(b, append(settings, longTypes)...)
	_, err := b.Convert()
	require.NoError(t, err)
	widen(b, append(settings, wideTypes, "transactional: true")...)
	requireProven(b)
	b.Put("us/2024/01/01/a", []byte(`{"who":"a","s":1}`+"\n"+lateLine))
	requireProven(b)
	b.RequireSelect("SELECT region, who, n FROM access", "eu,NULL,3", "eu,NULL,4", "us,NULL,NULL", "us,NULL,5000000000")
}
