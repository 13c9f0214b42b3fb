//go:build !rig

package day_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

func TestRowsLoadedBeforeEpochsWereCheckedStillVerify(t *testing.T) {
	const wrong = `{"ts":1714644000}` + "\n"
	b := Local(t, "format: jsonl", "columns: {ts: timestamp_millis}")
	b.Put(tableObject, []byte(wrong))
	wantComplete(t, b.Run(), 1, 1)
	stored := b.Stored()
	*stored.At(0, "ts"), *stored.At(0, schema.UnparsedLine) = format.Value{Int: 1714644000 * 1000}, format.Value{Null: true}
	b.Rewrite(stored)
	b.AsVersion1()
	wantState(t, audit(b), day.Complete)
	wantState(t, audit(b), day.Complete) // By the reading that the first has stored.

	b.Put(tableObject, []byte(wrong+wrong))
	wantComplete(t, b.Run(), 1, 2)
	wantState(t, audit(b), day.Complete)
	b.RequireSelect("SELECT year(ts) FROM access", "1970", "NULL")
}

func TestAnEpochInTheWrongUnitGivesNoObjectADay(t *testing.T) {
	b := Local(t, "format: jsonl", "columns: {ts: timestamp_millis}")
	b.Put("app.log", []byte(`{"ts":1714644000}`+"\n"+`{"ts":1704067200000}`+"\n"))
	b.Put("other.log", []byte(`{"ts":1704067200000}`+"\n"))
	wantComplete(t, b.Run(), 1, 1)
	require.Zero(t, b.RunDay(workflows.DayInput{Dataset: Name, Day: "1970-01-20"}).TargetRows)
}

func TestAStyleIsPartOfTheMeaning(t *testing.T) {
	with := func(more ...string) []string {
		return append([]string{"format: csv", "columns: {t: timestamp, n: int}"}, more...)
	}
	b := Local(t, with()...)
	b.Put(tableObject, []byte("t,n\n2024-01-01 10:00,1\nTotal,1\n"))
	wantComplete(t, b.Run(), 2, 2)
	for _, setting := range []string{
		`time_format: "%d/%m/%Y"`, "time_zone: CET", "decimal: comma", "null_values: x", "trim: true", "header_rows: 2", "skip_lines: x", "total_rows: x",
	} {
		b.Configure(with(setting)...)
		key, _, _ := strings.Cut(setting, ":")
		wantState(t, b.Run(), day.Refused, key+" from unset to", "revision: 2")
	}
	b.Configure(with("time_format: ISO", "time_zone: utc", "header_rows: 1", "null_values: []")...)
	wantComplete(t, b.Run(), 0, 2)

	b.Configure(with("time_zone: CET", "total_rows: Total", "revision: 2")...)
	b.Put(tableObject+"-late", []byte("t,n\n2024-01-01 10:00,2\nTotal,2\n"))
	wantComplete(t, b.Run(), 1, 3)
	wantState(t, audit(b), day.Complete)
	b.RequireSelect("SELECT hour(t), n FROM access", "10,1", "NULL,1", "9,2")
}

func TestAnotherTimeFormatDoesNotLoadAnUndatedFileTwice(t *testing.T) {
	settings := []string{"format: csv", "columns: {at: timestamp, n: int}"}
	b := Local(t, append(settings, `time_format: "%m/%d/%Y %H:%M"`)...)
	b.Put("export.csv", []byte("at,n\n01/02/2024 10:00,1\n"))
	wantComplete(t, b.RunDay(workflows.DayInput{Dataset: Name, Day: "2024-01-02"}), 1, 1)
	b.Configure(append(settings, `time_format: "%d/%m/%Y %H:%M"`, "revision: 2")...)
	require.Contains(t, b.RunDay(workflows.DayInput{Dataset: Name, Day: "2024-02-01"}).Error, "2024-01-02 already has the rows of")
	b.RequireSelect("SELECT count(*) FROM "+b.Table(), "1")
}
