package sqlgen

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/daybook/daybook/internal/edit/sqltext"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

var update = flag.Bool("update", false, "rewrite the statements in testdata")

// The files let a reviewer read each statement whole. That the statements are right is tested on the engines.
func TestStatementsAreAsReviewed(t *testing.T) {
	s3access, _ := format.Lookup("s3access")
	athena := Athena{Database: "logs", Table: "access", SourceRoot: "s3://raw/é/", Format: s3access}
	batch := RawBatch{Day: "2024-01-01", Names: Names{First: "it's\nfirst", Last: "last"}, Shapes: []Shape{{Tables: []RawTable{
		{Name: "listed", Paths: []string{"s3://raw/é/a", "s3://raw/é/b"}},
		{Name: "ranged", Paths: []string{"s3://raw/é/c", "s3://raw/é/x"}, List: "paths"},
		{Name: "copied", Copied: true},
	}}}}
	carried := batch
	carried.Carried = "names"
	staging := athena
	staging.Staging = "a1"

	stock := schema.Table{Database: "shop", Name: "stock", Transactional: true, Columns: []schema.Column{{Name: "item", Type: "string"}, {Name: "n", Type: "int"}}, Keys: []schema.Column{{Name: "day", Type: "date"}}}
	change := Change{Target: stock, Scope: schema.Scope{"day": "2024-01-01"}, Write: &sqltext.Write{
		Verb: sqltext.Update, Alias: "s", From: "delivery d", Where: "d.item = s.item",
		Sets: []sqltext.Set{{Columns: []string{"n"}, Value: "s.n + d.n"}},
	}}

	for name, statement := range map[string]string{
		"athena_insert":        athena.Insert(batch, true),
		"athena_merge":         athena.Merge(batch),
		"athena_carry":         staging.PlainInsert(carried),
		"athena_replace_day":   athena.ReplaceDay(batch.Day, "a1", 20),
		"athena_count_source":  athena.CountSource(batch),
		"athena_count_table":   athena.CountTable(batch.Day, TableCount{Time: schema.EventTime{Column: "requestdatetime"}}),
		"athena_count_orphans": athena.CountOrphans(batch),
		"athena_update_from":   AthenaEdit{stock}.Change(change),
		"athena_overwrite":     AthenaEdit{stock}.Overwrite("SELECT * FROM loaded", []schema.Scope{change.Scope}),
		"duckdb_update_from":   DuckDBEdit{stock}.Match(change, Files{Paths: []string{"/w/a"}, Recorded: []string{"file:///w/a"}, Deletes: []string{"/w/d"}}),
	} {
		path := filepath.Join("testdata", name+".sql")
		if *update {
			if err := os.WriteFile(path, []byte(statement+"\n"), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); err != nil || string(want) != statement+"\n" {
			t.Errorf("%s differs (%v); the statement is now:\n%s", path, err, statement)
		}
	}
}
