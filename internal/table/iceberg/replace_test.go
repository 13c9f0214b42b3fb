package iceberg

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/parquet"
)

// stagedFiles is a rebuilt day in the folder that stage writes to.
type stagedFiles struct {
	table.Target
	warehouse store.Store
}

func (stagedFiles) DataFolder(context.Context, calendar.Day) (string, error) { return "staging/", nil }

func (s stagedFiles) Files(ctx context.Context, _ calendar.Day) (files []store.Object, _ error) {
	for file, err := range s.warehouse.List(ctx, "staging/", nil) {
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func stageWithoutIDs(t *testing.T, f *Table, name string) {
	must(t, os.MkdirAll(filepath.Dir(f.warehouse.URL("staging/"+name)), 0o777))
	must(t, parquet.WriteFile(f.warehouse.URL("staging/"+name), testTable.Columns, nil, func(func([]format.Value) bool) {}))
}

func TestPrepareReplace(t *testing.T) {
	prepare := func(f *Table) (table.Write, error) {
		return f.PrepareReplace(t.Context(), day1, "rebuild", stagedFiles{warehouse: f.warehouse})
	}
	wantStale := func(t *testing.T, f *Table, words string) {
		_, err := prepare(f)
		if wantRefusal(t, err, words); fault.Classify(err) != fault.Stale {
			t.Errorf("%v is %s, want Stale", err, fault.Classify(err))
		}
	}
	t.Run("replaces the day", func(t *testing.T) {
		f := newTable(t, t.TempDir())
		commit(t, f, stage(t, f, "old", day1, 1))
		stage(t, f, "new", day1, 1)
		write, err := prepare(f)
		must(t, err)
		commit(t, f, write.(table.Commit))
		wantFiles(t, f, "new")
	})
	t.Run("starts over if one file has no field ids", func(t *testing.T) {
		f := newTable(t, t.TempDir())
		stage(t, f, "ours", day1, 1)
		stageWithoutIDs(t, f, "athena")
		wantStale(t, f, "field id")
	})
	t.Run("starts over if a file is in no partition", func(t *testing.T) {
		f := InFolder(store.NewFolder(t.TempDir()), logsWith(testTable.Columns[1:], append(testTable.Keys[:1:1], testTable.Columns[0])))
		must(t, f.Create(t.Context()))
		stageWithoutIDs(t, f, "athena")
		wantStale(t, f, "no partition")
	})
	t.Run("starts over once its commit was abandoned", func(t *testing.T) {
		f := newTable(t, t.TempDir())
		stage(t, f, "new", day1, 1)
		wantAbandoned(t, f, table.Commit{ID: "rebuild", Remove: []string{f.dataURL("gone")}})
		wantStale(t, f, "abandoned")
	})
}
