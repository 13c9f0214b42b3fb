package day_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/table"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

// loadedBed has a day, as far as a listing shows.
func loadedBed(t *testing.T, settings ...string) *Bed {
	b := newBed(t, settings...)
	Must(t, b.Dataset.Table.Ensure(t.Context(), Day))
	Must(t, b.Warehouse.Put(t.Context(), Name+"/day="+string(Day)+"/rows.parquet", []byte("rows")))
	return b
}

func TestAChangeOfMeaningIsRefused(t *testing.T) {
	const ab = "columns: {a: string, b: string}"
	for change, c := range map[string]struct{ format, was, is string }{
		`the field of column a from "x" to "y"`:      {"format: jsonl", "columns: {a: {from: x}}", "columns: {a: {from: y}}"},
		"from timestamp_seconds to timestamp_millis": {"format: jsonl", "columns: {a: timestamp_seconds}", "columns: {a: timestamp_millis}"},
		"from string to json":                        {"format: jsonl", "columns: {a: string}", "columns: {a: json}"},
		"the position of column a from 1 to 2":       {"format: csv\n    header: false", ab, "columns: {b: string, a: string}"},
		"the position of column b from 2 to 3":       {"format: csv\n    header: false", ab, "columns: {a: string, c: string, b: string}"},
		"the position of column a from":              {"format: elb", ab, "columns: {b: string, a: string}"},
		"header from true to false":                  {"format: tsv\n    " + ab, "header: true", "header: false"},
		`separator from "," to ";"`:                  {"format: csv\n    header: false\n    " + ab, "", `separator: ";"`},
		`quote from '"' to "none"`:                   {"format: csv\n    " + ab, "", `quote: ""`},
		"encoding from utf-8 to shift_jis":           {"format: elb", "", "encoding: Shift JIS"},
		"encoding from gbk to utf-8":                 {"format: elb", "encoding: gbk", ""},
		"pattern from":                               {"format: regex", `pattern: '(?P<a>\w+) (?P<b>\w+)'`, `pattern: '(?P<b>\w+) (?P<a>\w+)'`},
	} {
		t.Run(change, func(t *testing.T) {
			b := loadedBed(t, c.format, c.was)
			b.Configure(c.format, c.is)
			wantState(t, b.Run(), day.Refused, change, "revision: 2", "another name")
			_, err := b.Dataset.Inspect(t.Context())
			require.ErrorContains(t, err, change)
			b.Configure(c.format, c.was)
			wantAdds(b) // The refused config left nothing behind.
		})
	}
}

func TestAnotherSpellingIsNoChangeOfMeaning(t *testing.T) {
	b := loadedBed(t, "format: tsv", "columns: {a: text, b: long}")
	b.Configure("format: tsv", "columns: {c: int, b: {type: bigint, from: B}, a: json}", "separator: tab", `quote: '"'`, "header: yes")
	Must(t, b.Dataset.Table.Ensure(t.Context(), Day))
	b.Configure("format: tsv", "columns: {c: {type: int, from: d}, b: bigint, a: string}")
	require.ErrorContains(t, b.Dataset.Table.Ensure(t.Context(), Day), "column c", "an added column is recorded too")
}

func TestARevisionAcceptsOneChangeOfMeaning(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		reading := func(field, revision string) []string { return withColumns("{v: {from: "+field+"}}", kind, revision) }
		b := newBed(t, reading("who", "")...)
		b.Put(oldObject, []byte(oldLines))
		wantComplete(t, b.Run(), 2, 2)
		replace := workflows.DayInput{Dataset: Name, Day: string(Day), Replace: true}

		b.Configure(reading("id", "")...)
		wantState(t, b.RunDay(replace), day.Refused, "revision: 2")
		b.Configure(reading("id", "revision: 2")...)
		wantState(t, b.RunDay(replace), day.Complete)
		b.RequireSelect("SELECT v FROM "+b.Table(), "1", "2")

		for _, stale := range [][]string{reading("who", ""), reading("note", "revision: 2")} {
			b.Configure(stale...)
			wantState(t, b.Run(), day.Refused, "revision: 3")
		}
	})
}

func TestATableWithNoRecordOfItsMeaningGainsOne(t *testing.T) {
	b := loadedBed(t, withColumns("{a: {from: x}}")...)
	definitions := table.Definitions{Warehouse: b.Warehouse}
	stored, err := definitions.Load(t.Context(), Name)
	Must(t, err)
	stored.Reading = nil
	if Must(t, definitions.Save(t.Context(), Name, *stored)); b.Rig != nil {
		Must(t, definitions.Remove(t.Context(), Name))
	}
	b.Configure(withColumns("{a: {from: y}}")...)
	Must(t, b.Dataset.Table.Ensure(t.Context(), Day))
	b.Configure(withColumns("{a: {from: x}}")...)
	require.ErrorContains(t, b.Dataset.Table.Ensure(t.Context(), Day), `from "y" to "x"`)
}
