package day_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/glue"

	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/test/rig/athenaserver"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

const (
	narrowColumns = "{id: bigint, who: string}"
	wideColumns   = "{size: int, id: bigint, note: string, who: string}" // Neither new column is last.
	oldObject     = string(Day) + "-old.jsonl"
	newObject     = string(Day) + "-new.jsonl"
	// The second line would not parse once size is a column.
	oldLines = `{"id":1,"who":"a","size":10,"note":"x"}` + "\n" + `{"id":2,"who":"b","size":"big"}` + "\n"
	newLines = `{"id":3,"who":"c","size":30,"note":"z"}` + "\n"
)

func withColumns(columns string, more ...string) []string {
	return append([]string{"format: jsonl", "columns: " + columns}, more...)
}

func eachKind(t *testing.T, test func(t *testing.T, kind string)) {
	for _, kind := range []string{"transactional: false", "transactional: true"} {
		t.Run(kind, func(t *testing.T) { test(t, kind) })
	}
}

// widenedBed has two rows that were written with narrowColumns, and a config with wideColumns.
func widenedBed(t *testing.T, kind string) *Bed {
	b := newBed(t, withColumns(narrowColumns, kind)...)
	b.Put(oldObject, []byte(oldLines))
	wantComplete(t, b.Run(), 2, 2)
	b.Configure(withColumns(wideColumns, kind)...)
	return b
}

func wantRows(b *Bed, rows ...string) {
	b.T.Helper()
	b.RequireSelect("SELECT id, who, size, note FROM "+b.Table(), rows...)
}

func wantAdds(b *Bed, names ...string) {
	b.T.Helper()
	found, err := b.Dataset.Inspect(b.T.Context())
	if err != nil || !found.Exists || !slices.Equal(schema.NamesOf(found.Adds), names) {
		b.T.Fatalf("want a table that lacks %v: %+v, %v", names, found, err)
	}
}

func TestSchemaGainsColumns(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		b := widenedBed(t, kind)
		wantState(t, audit(b), day.Complete)
		if b.Rig == nil {
			wantRows(b, "1,a,NULL,NULL", "2,b,NULL,NULL")
		} else {
			b.Refused("ALTER TABLE access COMPACT MAJOR", "`daybook run` adds new columns")
		}
		wantAdds(b, "size", "note")
		wantAdds(b, "size", "note") // Looking added nothing.

		again := b.Run()
		if wantComplete(t, again, 0, 2); again.Cost != (cost.Cost{}) {
			t.Fatalf("a day with nothing new spent %+v", again.Cost)
		}
		wantAdds(b)

		b.Put(newObject, []byte(newLines))
		wantComplete(t, b.Run(), 1, 3)
		wantRows(b, "1,a,NULL,NULL", "2,b,NULL,NULL", "3,c,30,z")
	})
}

func TestSchemaRefusesAllButAdditions(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		b := newBed(t, withColumns(narrowColumns, kind)...)
		Must(t, b.Dataset.Table.Ensure(t.Context(), Day))
		b.Put(oldObject, []byte(oldLines))
		for columns, words := range map[string][]string{
			"{id: string, who: string, note: string}": {"column id", "is bigint", "makes it string", "`from`", "another name"},
			"{id: bigint, note: string}":              {"column who", "does not list", "put it back"},
		} {
			b.Configure(withColumns(columns, kind)...)
			wantState(t, b.Run(), day.Refused, words...)
			if _, err := b.Dataset.Inspect(t.Context()); err == nil || !strings.Contains(err.Error(), words[0]) {
				t.Errorf("Inspect: %v", err)
			}
		}
		b.Configure("format: csv", "columns: "+narrowColumns, kind)
		if err := b.Dataset.Table.Ensure(t.Context(), Day); err == nil || !strings.Contains(err.Error(), "format: jsonl") {
			t.Errorf("another format: %v", err)
		}
		b.Configure(withColumns("{who: string, note: string, id: bigint}", kind)...)
		wantAdds(b, "note") // Order is no change, and no refused config left its new column behind.
		if files := b.Files(); len(files) > 0 {
			t.Errorf("wrote %v", files)
		}
	})
}

func TestSchemaWithoutAColumnStopsRewrites(t *testing.T) {
	b := newBed(t, withColumns(narrowColumns, "verify: counts")...)
	b.Put(oldObject, []byte(oldLines))
	wantComplete(t, b.Run(), 2, 2)
	b.Configure(withColumns("{id: bigint, note: string}")...)
	b.Refused("ALTER TABLE access CLEAR COLUMN id", "column who")
	if _, err := b.Convert(); err == nil || !strings.Contains(err.Error(), "column who") {
		t.Fatalf("convert: %v", err)
	}
	// A statement that was planned under the old config is stopped when it reaches the day.
	tx, err := b.Dataset.Begin(t.Context(), Day, false)
	Must(t, err)
	if _, err := b.Dataset.Edit(t.Context(), tx); err == nil || !strings.Contains(err.Error(), "column who") {
		t.Fatalf("Edit: %v", err)
	}
	b.RequireSelect("SELECT id, who FROM "+b.Table(), "1,a", "2,b")
}

// Each case starts with files of which none has the new columns.
func TestSchemaOldFilesCanBeRewritten(t *testing.T) {
	if newBed(t).Rig != nil {
		t.Skip("Athena fills in missing columns itself")
	}
	eachKind(t, func(t *testing.T, kind string) {
		b := widenedBed(t, kind)
		if b.Dataset.Config.Transactional {
			b.Edit("UPDATE access SET who = note")
		} else {
			b.Edit("ALTER TABLE access CLEAR COLUMN who")
		}
		wantRows(b, "1,NULL,NULL,NULL", "2,NULL,NULL,NULL")

		b = widenedBed(t, kind)
		b.Remove(oldObject)
		b.Put(newObject, []byte(newLines))
		wantState(t, b.RunDay(workflows.DayInput{Dataset: Name, Day: string(Day), Replace: true}), day.Complete)
		wantRows(b, "1,a,NULL,NULL", "2,b,NULL,NULL", "3,c,30,z") // The first two were carried.

		b = widenedBed(t, kind)
		wantState(t, b.RunDay(workflows.DayInput{Dataset: Name, Day: string(Day), Replace: true}), day.Complete)
		wantRows(b, "1,a,10,x", "2,b,NULL,NULL")
		b.RequireSelect("SELECT id FROM access WHERE unparsed_line IS NOT NULL", "2")
	})
	t.Run("convert, update and compact", func(t *testing.T) {
		b := widenedBed(t, "transactional: false")
		_, err := b.Convert()
		Must(t, err)
		b.Configure(withColumns("{extra: string, size: int, id: bigint, note: string, who: string}", "transactional: true")...)
		b.Edit("UPDATE access SET extra = 'e' WHERE id = 1 AND extra IS NULL")
		b.Edit("ALTER TABLE access COMPACT MAJOR")
		b.RequireSelect("SELECT id, who, size, extra FROM access", "1,a,NULL,e", "2,b,NULL,NULL")
		wantState(t, audit(b), day.Complete)
	})
}

func TestSchemaReachesPartitionsAfterACrash(t *testing.T) {
	b := newBed(t, withColumns(narrowColumns)...)
	if b.Rig == nil {
		t.Skip("only Glue keeps columns for each partition")
	}
	ensure := func() error {
		staging, err := b.Dataset.Table.(table.Rebuilder).Staging("a1")
		Must(t, err)
		return staging.Ensure(t.Context(), Day)
	}
	wantColumns := func(table string, inTable, inPartition int) {
		t.Helper()
		glued, err := b.Rig.Glue.GetTable(t.Context(), &glue.GetTableInput{DatabaseName: &b.Rig.Database, Name: &table})
		Must(t, err)
		found, err := b.Rig.Glue.GetPartitions(t.Context(), &glue.GetPartitionsInput{DatabaseName: &b.Rig.Database, TableName: &table})
		Must(t, err)
		if a, p := len(glued.Table.StorageDescriptor.Columns), len(found.Partitions[0].StorageDescriptor.Columns); a != inTable || p != inPartition {
			t.Fatalf("%s has %d columns and its partition %d, want %d and %d", table, a, p, inTable, inPartition)
		}
	}
	Must(t, ensure())
	narrow := len(b.Dataset.Lines.Format.TableColumns())

	b.Configure(withColumns(wideColumns)...)
	b.Rig.Athena.SetCallHook(func(call athenaserver.Call, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if call.Operation == "BatchUpdatePartition" {
			http.Error(w, `{"__type":"AccessDeniedException"}`, http.StatusBadRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
	if ensure() == nil {
		t.Fatal("the partitions were not updated, and there was no error")
	}
	wantColumns(Name, narrow+2, narrow)

	b.Rig.Athena.SetCallHook(nil)
	Must(t, ensure())
	wantColumns(Name, narrow+2, narrow+2)
	wantColumns(Name+"__aside", narrow+2, narrow+2)
}
