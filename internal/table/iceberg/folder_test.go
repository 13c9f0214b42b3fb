package iceberg

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/parquet"
)

func wantRefusal(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) || fault.Classify(err).Retryable() {
		t.Fatalf("got %v, want a lasting error with %q", err, words)
	}
}

func TestCreate(t *testing.T) {
	f := InFolder(store.NewFolder(t.TempDir()), testTable)
	if current(t, f) != nil {
		t.Fatal("loaded a table that nobody made")
	}
	t.Run("refuses a plain table's folder", func(t *testing.T) {
		must(t, os.MkdirAll(f.warehouse.URL("logs/day="+day1), 0o777))
		wantRefusal(t, f.Create(t.Context()), "plain table")
		must(t, os.Remove(f.warehouse.URL("logs/day="+day1)))
	})
	t.Run("keeps an existing table", func(t *testing.T) {
		must(t, f.Create(t.Context()))
		commit(t, f, stage(t, f, "a", day1, 1))
		must(t, f.Create(t.Context()))
		wantFiles(t, f, "a")
		if got := columnsOf(current(t, f).metadata); !slices.Equal(got, testTable.Fields()) {
			t.Errorf("columns: %v", got)
		}
	})
	t.Run("refuses another schema", func(t *testing.T) {
		wantRefusal(t, InFolder(f.warehouse, logsWith(testTable.Fields(), nil)).Create(t.Context()), "partitioned by (day)")
	})
}

func TestMovedWarehouseWithAnOddPath(t *testing.T) {
	first, second := filepath.Join(t.TempDir(), `it's "a" #1 %41?[x]*`), filepath.Join(t.TempDir(), "b %2F?#")
	original := newTable(t, first)
	commit(t, original, stage(t, original, "a", day1, 1))
	commit(t, original, stage(t, original, "b", day1, 2))
	before := table.Objects(filesOf(t, current(t, original), nil))
	must(t, os.CopyFS(second, os.DirFS(first)))
	copied := newTable(t, second)
	if after := table.Objects(filesOf(t, current(t, copied), nil)); len(after) != 2 || !slices.Equal(before, after) {
		t.Errorf("copying changed the objects from %v to %v", before, after)
	}
	change := stage(t, copied, "c", day2, 3)
	change.Remove = []string{copied.dataURL("a")}
	commit(t, copied, change)
	wantFiles(t, original, "a", "b")
	must(t, os.RemoveAll(first))
	forgetManifests()
	wantFiles(t, copied, "b", "c")
	if b := filesOf(t, current(t, copied), nil)[0]; b.URL != second+"/logs/data/b" || b.Recorded != "file://"+first+"/logs/data/b" {
		t.Errorf("got %+v", b)
	}
}

func TestDeleteFilesGoWithTheLastDataFileThatUsesThem(t *testing.T) {
	f := newTable(t, t.TempDir())
	for _, name := range []string{"a", "b", "c"} {
		commit(t, f, stage(t, f, name, day1, 1, 2))
	}
	commit(t, f, stageDeletes(t, f, "delta", filesOf(t, current(t, f), nil)[:2]...))
	commit(t, f, stage(t, f, "aa", day1, 3)) // Within the delta's bounds, but newer.
	files := filesOf(t, current(t, f), nil)
	for i, want := range [][]string{{"delta"}, nil, {"delta"}, nil} {
		wantList(t, names(files[i].Deletes), want...)
	}
	if objects := table.Objects(files); len(objects) != 5 {
		t.Errorf("objects: %v", objects)
	}
	commit(t, f, table.Commit{ID: "drop a", Remove: []string{f.dataURL("a")}})
	wantList(t, names(filesOf(t, current(t, f), nil)[1].Deletes), "delta")
	commit(t, f, table.Commit{ID: "drop b", Remove: []string{f.dataURL("b")}})
	wantFiles(t, f, "aa", "c")
	if summary := current(t, f).current.Summary.Properties; summary["total-delete-files"] != "0" || summary["total-records"] != "3" {
		t.Errorf("summary: %v", summary)
	}
}

type countingStore struct {
	store.Store
	opened *atomic.Int64
}

func (c countingStore) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	c.opened.Add(1)
	return c.Store.Open(ctx, key)
}

func TestFilesReadsOnlyTheManifestsOfThePartitionAndOnlyOnce(t *testing.T) {
	f := newTable(t, t.TempDir())
	commit(t, f, stage(t, f, "a", day1, 1, 2))
	commit(t, f, stage(t, f, "b", day2, 3))
	forgetManifests()
	var opened atomic.Int64
	s, err := Load(t.Context(), func(url string) (store.Store, error) {
		return countingStore{store.NewFolder(url), &opened}, nil
	}, f.warehouse.URL(f.metadataKey("v3.metadata.json")))
	must(t, err)
	opened.Store(0)
	wantDays(t, s, day1, day2)
	for range 2 {
		wantList(t, names(filesOf(t, s, map[string]string{"DAY": day2})), "b")
	}
	if opened.Load() != 1 {
		t.Errorf("read %d manifests, want 1", opened.Load())
	}
	wantList(t, names(filesOf(t, s, map[string]string{"status": "404"})), "a", "b")
}

func TestManifestsCarryStatistics(t *testing.T) {
	f := newTable(t, t.TempDir())
	commit(t, f, stage(t, f, "a", day1, 4, 7, 2))
	s := current(t, f)
	entries, err := s.readManifest(t.Context(), s.manifests[0])
	must(t, err)
	record := entries[0].DataFile()
	if record.LowerBoundValues()[1][0] != 2 || record.UpperBoundValues()[1][0] != 7 || record.NullValueCounts()[2] != 2 || record.ValueCounts()[3] != 3 {
		t.Errorf("got %+v", record)
	}
}

func TestCommitRefusesAFileThatDoesNotFit(t *testing.T) {
	f := newTable(t, t.TempDir())
	commit(t, f, stage(t, f, "a", day1, 1))
	stage(t, f, "other-day", day2, 1)
	must(t, parquet.WriteFile(f.warehouse.URL("staging/no-ids"), testTable.Fields(), nil, func(func([]format.Value) bool) {}))
	must(t, f.warehouse.Put(t.Context(), "staging/text", []byte("this is not a Parquet file")))
	must(t, f.warehouse.Put(t.Context(), "logs/data/taken", []byte("someone's")))
	stage(t, f, "taken", day1, 1)
	stage(t, f, "a", day1, 1)
	for name, words := range map[string]string{
		"other-day": "rows whose day is not", "no-ids": "field id", "text": "cannot add", "taken": "other content", "a": "in the table already", "../x": "its own key",
	} {
		t.Run(name, func(t *testing.T) {
			wantRefusal(t, f.commit(t.Context(), table.Commit{ID: "new " + name, Moves: adding(name, day1).Moves}), words)
			wantFiles(t, f, "a")
		})
	}
}

func TestLostMetadataIsAnErrorAndNotAnOlderTable(t *testing.T) {
	for _, pattern := range []string{"v2.metadata.json", "snap-*.avro", "*-m0.avro"} {
		for harm, do := range map[string]func(string) error{"removed": os.Remove, "cut": func(path string) error { return os.Truncate(path, 100) }} {
			t.Run(pattern+" "+harm, func(t *testing.T) {
				f := newTable(t, t.TempDir())
				commit(t, f, stage(t, f, "a", day1, 1))
				paths, err := filepath.Glob(f.warehouse.URL(f.metadataKey(pattern)))
				must(t, err)
				must(t, do(paths[0]))
				s, err := f.Load(t.Context())
				if err == nil {
					_, err = s.Files(t.Context(), nil)
				}
				wantRefusal(t, err, paths[0])
			})
		}
	}
}
