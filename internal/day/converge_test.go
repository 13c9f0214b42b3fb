package day_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/engine"
	. "github.com/daybook/daybook/test/testbed"
)

// trickyLines are few, so that draws repeat them. They share request ids, lack them, and fail to parse.
func trickyLines() [][]byte {
	const line = `owner bucket [01/Jan/2024:10:00:00 +0000] 192.0.2.1 - %s BATCH.DELETE.OBJECT %s - 204 - - - - - - - -` + "\n"
	lines := [][]byte{[]byte("not a log line\n")}
	for _, id := range []string{"SAME", "-"} {
		for _, key := range []string{"a", "b", "-"} {
			lines = append(lines, fmt.Appendf(nil, line, id, key))
		}
	}
	return lines
}

// leaveRows puts rows in the table as an insert that was cut short does: with no record of it.
func leaveRows(ctx context.Context, b *Bed) {
	Must(b.T, b.Dataset.Table.Ensure(ctx, Day))
	prepared, err := b.Dataset.Engine.PrepareInsert(ctx, engine.Insert{Batch: b.Staged(), HasFiles: len(b.Files()) > 0})
	Must(b.T, err)
	Must(b.T, b.CarryOut(ctx, prepared.Write).Failure)
}

// A query writes rows in no set order, so a cut may leave any subset of them, and a cut retry any larger one.
func TestInsertCutAnywhereConverges(t *testing.T) {
	Must(t, flag.Set("rapid.seed", "1"))
	Must(t, flag.Set("rapid.checks", propertyChecks))
	Must(t, flag.Set("rapid.nofailfile", "true"))
	rapid.Check(t, func(rt *rapid.T) {
		b := newBed(t, rapid.SampledFrom([]string{"transactional: false", "transactional: true"}).Draw(rt, "kind"))
		objects := rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(trickyLines()), 1, 12), 1, 3).Draw(rt, "objects")
		cuts := rapid.IntRange(1, 2).Draw(rt, "cuts")
		writtenBy := make([][]int, len(objects))
		for i, lines := range objects {
			writtenBy[i] = rapid.SliceOfN(rapid.IntRange(0, cuts), len(lines), len(lines)).Draw(rt, "the attempt that writes each line")
		}
		for attempt := 0; attempt <= cuts; attempt++ {
			for i, lines := range objects {
				var written [][]byte
				for j, line := range lines {
					if writtenBy[i][j] <= attempt {
						written = append(written, line)
					}
				}
				b.Put(Key(i), bytes.Join(written, nil))
			}
			if attempt < cuts {
				leaveRows(t.Context(), b)
			}
		}
		got := b.Run()
		lost, doubled := Compare(b.RawRows(), b.TableRows())
		if got.State != day.Complete || got.TargetRows != int64(len(slices.Concat(objects...))) || lost+doubled > 0 {
			rt.Fatalf("%d rows lost, %d doubled: %+v", lost, doubled, got)
		}
	})
}
