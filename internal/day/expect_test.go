package day_test

import (
	"strings"
	"testing"

	"github.com/daybook/daybook/internal/day"
	. "github.com/daybook/daybook/test/testbed"
)

func wantState(t *testing.T, got day.Result, state day.State, inError ...string) {
	t.Helper()
	if got.State != state {
		t.Fatalf("state = %s, want %s: %+v", got.State, state, got)
	}
	for _, part := range inError {
		if !strings.Contains(got.Error, part) {
			t.Fatalf("error %q does not mention %q", got.Error, part)
		}
	}
}

func wantComplete(t *testing.T, got day.Result, inserted, total int64) {
	t.Helper()
	wantState(t, got, day.Complete)
	if got.InsertedRows != inserted || got.SourceRows != total || got.TargetRows != total {
		t.Fatalf("want %d inserted of %d: %+v", inserted, total, got)
	}
}

func audit(b *Bed) day.Result { return b.Dataset.Audit(b.T.Context(), Day) }

func status(b *Bed) day.Result {
	b.T.Helper()
	results, err := b.Dataset.Status(b.T.Context())
	Must(b.T, err)
	return results[0]
}

// twoRuns leaves objects 1 (30 rows) and 2 (20 rows) in a file each, and returns the second file's key.
func twoRuns(t *testing.T, b *Bed) string {
	t.Helper()
	b.Put(Key(1), Lines(1, 30))
	wantComplete(t, b.Run(), 30, 30)
	first := b.Files()[0].Key
	b.Put(Key(2), Lines(2, 20))
	wantComplete(t, b.Run(), 20, 50)
	for _, file := range b.Files() {
		if file.Key != first {
			return file.Key
		}
	}
	t.Fatal("the second run wrote no file")
	return ""
}

func plan(b *Bed) day.Plan {
	b.T.Helper()
	p, err := b.Dataset.EnsurePartitions(b.T.Context(), Day, day.Options{})
	Must(b.T, err)
	return p
}

func insert(b *Bed, p day.Plan) {
	b.T.Helper()
	for _, part := range p.Parts {
		Must(b.T, b.Dataset.Insert(b.T.Context(), Day, p.Fingerprint, part, "test"))
	}
}

func verify(b *Bed, p day.Plan) day.Result {
	b.T.Helper()
	verdict, err := b.Dataset.Verify(b.T.Context(), Day, p.Fingerprint, p.Parts)
	Must(b.T, err)
	return verdict.Result
}

// queriesOn returns what Athena would run, and for the local engine none.
func queriesOn(b *Bed, onAthena int64) int64 {
	if b.Dataset.Drafter != nil {
		return 0
	}
	return onAthena
}
