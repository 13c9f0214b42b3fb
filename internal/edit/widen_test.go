package edit_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/test/testbed"
)

const (
	narrowTypes = "columns: {who: string, n: int, x: int, s: int, at: timestamp}"
	longTypes   = "columns: {who: string, n: bigint, x: int, s: int, at: timestamp}"
	wideTypes   = "columns: {who: string, n: bigint, x: double, s: string, at: string}"

	expiredObject = string(testbed.Day) + "-expired.jsonl"
	keptObject    = string(testbed.Day) + "-kept.jsonl"
	keptLines     = `{"who":"c","n":3,"x":3,"s":"007"}` + "\n" + `{"who":"d","n":4,"x":4.5,"s":4}` + "\n"
	lateLine      = `{"who":"e","n":5000000000,"x":0.5,"s":"n/a","at":"soon"}` + "\n"
)

func eachKindOfTable(t *testing.T, test func(t *testing.T, kind string)) {
	for _, kind := range []string{"transactional: false", "transactional: true"} {
		t.Run(kind, func(t *testing.T) { test(t, kind) })
	}
}

// narrowBed has the rows of one object that has gone and of one that has not.
func narrowBed(t *testing.T, kind string) *testbed.Bed {
	b := newBed(t, "format: jsonl", narrowTypes, kind)
	b.Put(expiredObject, []byte(`{"who":"a","n":1,"x":-1,"s":10,"at":"2024-01-01T10:00:00.123456789Z"}`+"\n"+`{"who":"b"}`+"\n"))
	b.Put(keptObject, []byte(keptLines))
	requireState(b, b.Run(), day.Complete)
	b.Remove(expiredObject)
	return b
}

func requireState(b *testbed.Bed, result day.Result, state day.State, words ...string) {
	b.T.Helper()
	require.Equal(b.T, state, result.State, result.Error)
	for _, word := range words {
		require.Contains(b.T, result.Error, word)
	}
}

func requireProven(b *testbed.Bed) {
	b.T.Helper()
	requireState(b, b.Run(), day.Complete)
	requireState(b, b.Dataset.Audit(b.T.Context(), testbed.Day), day.Complete)
}

func tryWiden(ctx context.Context, b *testbed.Bed, done func(calendar.Day)) ([]string, error) {
	handle, err := edit.Open(ctx, b.Project, testbed.Name, "")
	require.NoError(b.T, err)
	w, err := handle.PlanWidening(ctx)
	if err != nil {
		return nil, err
	}
	return w.Run(ctx, done)
}

func widen(b *testbed.Bed, settings ...string) {
	b.T.Helper()
	b.Configure(append(settings, "format: jsonl")...)
	mismatches, err := tryWiden(b.T.Context(), b, func(calendar.Day) {})
	require.NoError(b.T, err)
	require.Empty(b.T, mismatches)
}

func TestWidenedDaysStayReadableAndProven(t *testing.T) {
	eachKindOfTable(t, func(t *testing.T, kind string) {
		b := narrowBed(t, kind)
		before := b.Files()
		widen(b, longTypes, kind)
		if b.Rig == nil || b.Dataset.Config.Transactional {
			require.Equal(t, before, b.Files(), "int to bigint needs no rewrite")
		}
		b.RequireSelect("SELECT sum(n + 2147483647) FROM "+b.Table()+" WHERE n = 3", "2147483650")

		widen(b, wideTypes, kind)
		b.Put(keptObject, []byte(keptLines+lateLine))
		b.Put(string(testbed.Day)+"-late.jsonl", []byte(`{"who":"f","s":"late"}`+"\n"))
		requireProven(b)
		b.Erase("s", "late")
		b.RequireSelect(`SELECT who, n, CAST(x * 2 AS integer), s || '!', "at" FROM `+b.Table(),
			"a,1,-2,10!,2024-01-01T10:00:00.123456789Z", "b,NULL,NULL,NULL,NULL", "c,3,6,7!,NULL", "d,4,NULL,4!,NULL", "e,5000000000,1,n/a!,soon")
	})
}
