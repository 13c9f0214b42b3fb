package iceberg

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	arrowparquet "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	pqschema "github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/parquet"
)

const day1, day2 = "2024-01-01", "2024-01-02"

var testTable = schema.Table{
	Name: "logs", Folder: "logs", Transactional: true,
	Columns: []schema.Column{{Name: "id", Type: schema.BigInt}, {Name: "status", Type: schema.Int}, {Name: "seen", Type: schema.Timestamp}},
	Keys:    []schema.Column{{Name: "day", Type: schema.String}},
}

func logsWith(columns, keys []schema.Column) schema.Table {
	return schema.Table{Name: "logs", Folder: "logs", Transactional: true, Columns: columns, Keys: keys}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newTable(t testing.TB, root string) *Table {
	f := InFolder(store.NewFolder(root), testTable)
	must(t, f.Create(t.Context()))
	return f
}

func addition(name, day string) table.Move {
	return table.Move{From: "staging/" + name, To: "logs/data/" + name, Partition: map[string]string{"day": day}}
}

func (f *Table) dataURL(name string) string { return f.warehouse.URL(addition(name, "").To) }

func adding(name, day string) table.Commit {
	return table.Commit{ID: name, Moves: []table.Move{addition(name, day)}}
}

// stage writes a row for each id, and returns the change that adds them.
func stage(t testing.TB, f *Table, name, day string, ids ...int64) table.Commit {
	must(t, os.MkdirAll(f.warehouse.URL("staging"), 0o777))
	var rows [][]format.Value
	for _, id := range ids {
		rows = append(rows, []format.Value{{Int: id}, {Null: id%2 == 0, Int: 200}, {Int: 1704067200000 + id}, {Text: []byte(day)}})
	}
	fieldIDs := map[string]int{"id": 1, "status": 2, "seen": 3, "day": 4}
	must(t, parquet.WriteFile(f.warehouse.URL("staging/"+name), testTable.Fields(), fieldIDs, slices.Values(rows)))
	return adding(name, day)
}

// stageDeletes writes a delete file for the first row of each data file.
func stageDeletes(t testing.TB, f *Table, name string, targets ...table.File) table.Commit {
	path, err := pqschema.NewPrimitiveNodeLogical("file_path", arrowparquet.Repetitions.Required, pqschema.StringLogicalType{}, arrowparquet.Types.ByteArray, -1, filePathID)
	must(t, err)
	root, err := pqschema.NewGroupNode("schema", arrowparquet.Repetitions.Required,
		pqschema.FieldList{path, pqschema.NewInt64Node("pos", arrowparquet.Repetitions.Required, filePathID-1)}, -1)
	must(t, err)
	out, err := os.Create(f.warehouse.URL("staging/" + name))
	must(t, err)
	change := adding(name, targets[0].Partition["day"])
	var paths []arrowparquet.ByteArray
	for _, target := range targets {
		paths = append(paths, []byte(target.Recorded))
		change.Moves[0].DeletesFrom = append(change.Moves[0].DeletesFrom, target.URL)
	}
	w := file.NewParquetWriter(out, root)
	group, err := w.AppendRowGroupChecked()
	must(t, err)
	column, err := group.NextColumn()
	must(t, err)
	_, err = column.(*file.ByteArrayColumnChunkWriter).WriteBatch(paths, nil, nil)
	must(t, err)
	column, err = group.NextColumn()
	must(t, err)
	_, err = column.(*file.Int64ColumnChunkWriter).WriteBatch(make([]int64, len(paths)), nil, nil)
	must(t, err)
	must(t, w.Close())
	return change
}

func commit(t testing.TB, f *Table, change table.Commit) {
	t.Helper()
	must(t, f.commit(t.Context(), change))
}

func current(t testing.TB, f *Table) *Snapshot {
	t.Helper()
	s, err := f.Load(t.Context())
	must(t, err)
	return s
}

func filesOf(t testing.TB, s *Snapshot, equals map[string]string) []table.File {
	t.Helper()
	files, err := s.Files(t.Context(), equals)
	must(t, err)
	return files
}

func names(files []table.File) (bases []string) {
	for _, file := range files {
		bases = append(bases, filepath.Base(file.URL))
	}
	return bases
}

func wantList(t testing.TB, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func wantFiles(t testing.TB, f *Table, want ...string) {
	t.Helper()
	files := filesOf(t, current(t, f), nil)
	wantList(t, names(files), want...)
	for _, file := range files {
		_, err := os.Stat(file.URL)
		must(t, err)
	}
}

func wantDays(t testing.TB, s *Snapshot, want ...string) {
	t.Helper()
	days, err := s.Values(t.Context(), "day")
	must(t, err)
	wantList(t, days, want...)
}

func forgetManifests() { cache().recent.Purge() }
