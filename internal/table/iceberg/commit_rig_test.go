//go:build rig

package iceberg

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/gluedb"
	"github.com/daybook/daybook/test/rig"
)

const oddWarehouse = "my lake/é" // A URL would encode it.

// bed is a table in Glue, and a folder in which to write files for it.
type bed struct {
	*Table
	rig   *rig.Rig
	local *Table
}

func newBed(t *testing.T) bed {
	b := bed{rig: startRig(t), local: newTable(t, t.TempDir())}
	b.Table = b.watched(t, func(string) {})
	must(t, b.Create(t.Context()))
	return b
}

// watcher is told the kind of each request before it is sent, and can hold it up.
type watcher struct {
	rig    *rig.Rig
	before func(kind string)
}

func (w watcher) Do(request *http.Request) (*http.Response, error) {
	kind := request.Method
	switch target := request.Header.Get("X-Amz-Target"); {
	case target != "":
		kind = strings.TrimPrefix(target, "AWSGlue.")
	case request.Header.Get("X-Amz-Copy-Source") != "":
		kind = "copy"
	case request.Header.Get("Range") != "":
		kind = "footer"
	case request.URL.Query().Has("list-type"):
		kind = "list"
	case request.URL.Query().Has("delete"):
		kind = "delete"
	case strings.HasSuffix(request.URL.Path, ".parquet"):
		kind = "whole file"
	}
	w.before(kind)
	if kind == "copy" && w.sourceChanged(request) {
		body := io.NopCloser(strings.NewReader("<Error><Code>PreconditionFailed</Code></Error>"))
		return &http.Response{StatusCode: http.StatusPreconditionFailed, Header: http.Header{}, Body: body}, nil
	}
	return http.DefaultClient.Do(request)
}

// sourceChanged checks the condition of a copy, which moto ignores.
func (w watcher) sourceChanged(request *http.Request) bool {
	source, _ := url.PathUnescape(request.Header.Get("X-Amz-Copy-Source"))
	bucket, key, _ := strings.Cut(source, "/")
	head, err := w.rig.S3.HeadObject(request.Context(), &s3.HeadObjectInput{Bucket: &bucket, Key: &key})
	return err == nil && *head.ETag != request.Header.Get("X-Amz-Copy-Source-If-Match")
}

func (b bed) watched(t *testing.T, before func(kind string)) *Table {
	session := b.rig.Config.Copy()
	session.HTTPClient = watcher{b.rig, before}
	warehouse, err := store.NewS3(session, b.rig.URL(oddWarehouse), "")
	must(t, err)
	return InGlue(gluedb.New(session, "", b.rig.Database, warehouse), testTable, "")
}

// pausedAt returns the table for a process that stands still before its first request of a kind, while others act.
func (b bed) pausedAt(t *testing.T, at string, meanwhile func()) (_ *Table, requests map[string]int) {
	var mutex sync.Mutex
	requests = map[string]int{}
	t.Cleanup(func() {
		if requests[at] == 0 {
			t.Errorf("no request was a %s", at)
		}
	})
	return b.watched(t, func(kind string) {
		mutex.Lock()
		defer mutex.Unlock()
		if requests[kind]++; kind == at && requests[kind] == 1 {
			meanwhile()
		}
	}), requests
}

// draft uploads a file for each id, and returns the change that adds them.
func (b bed) draft(t *testing.T, name string, ids ...int64) table.Commit {
	change := table.Commit{ID: name}
	for _, id := range ids {
		move := stage(t, b.local, fmt.Sprintf("%s-%d.parquet", name, id), day1, id).Moves[0]
		data, _, err := b.local.warehouse.Get(t.Context(), move.From)
		must(t, err)
		must(t, b.warehouse.Put(t.Context(), move.From, data))
		must(t, b.local.warehouse.Delete(t.Context(), move.From))
		change.Moves = append(change.Moves, move)
	}
	return change
}

// wantRows has Trino read every file, and checks that no other is left.
func (b bed) wantRows(t *testing.T, ids string) {
	t.Helper()
	want := strings.Fields(ids)
	wantList(t, firstColumn(t, b.rig, `SELECT id FROM logs WHERE day = '`+day1+`' ORDER BY 1`), want...)
	data, drafts := keysUnder(t, b.warehouse, "logs/data/"), b.rig.Keys(t, oddWarehouse+"/staging/")
	if len(data) != len(want) || len(drafts) > 0 {
		t.Errorf("%d rows left the files %q and the drafts %q", len(want), data, drafts)
	}
}

func TestRacingFinishersInGlue(t *testing.T) {
	b := newBed(t)
	changes := []table.Commit{b.draft(t, "a", 1, 2, 3), b.draft(t, "b", 4, 5, 6)}
	var group errgroup.Group
	for _, change := range slices.Repeat(changes, 3) {
		group.Go(func() error { return b.commit(t.Context(), change) })
	}
	must(t, group.Wait())
	b.wantRows(t, "1 2 3 4 5 6")
	if n := current(t, b.Table).current.SequenceNumber; n != 2 {
		t.Errorf("%d snapshots for 2 changes", n)
	}
}

func TestPausedFinishersInGlue(t *testing.T) {
	b := newBed(t)
	for i, at := range []string{"list", "footer", "copy", "UpdateTable", "delete"} {
		change := b.draft(t, at, int64(i))
		slow, _ := b.pausedAt(t, at, func() { commit(t, b.Table, change) })
		commit(t, slow, change)
	}
	for i, at := range []string{"copy", "UpdateTable"} { // The change is abandoned, and another offers its first file again.
		change := b.draft(t, "given-up-at-"+at, int64(10+i), 99)
		again := table.Commit{ID: "again-" + at, Moves: slices.Clone(change.Moves[:1])}
		again.Moves[0].To = b.dataKey(again.ID + ".parquet")
		slow, _ := b.pausedAt(t, at, func() {
			must(t, b.warehouse.Delete(t.Context(), change.Moves[1].From))
			wantAbandoned(t, b.Table, change)
			b.draft(t, change.ID, 99) // So the slow attempt meets no obstacle of its own.
		})
		wantAbandoned(t, slow, change)
		commit(t, b.Table, again)
		must(t, b.warehouse.Delete(t.Context(), change.Moves[1].From))
	}
	b.wantRows(t, "0 1 2 3 4 10 11")
}

func TestACommitThatLosesToTrinoReadsEachFooterOnce(t *testing.T) {
	b := newBed(t)
	change := b.draft(t, "a", 1, 2, 3, 4)
	slow, requests := b.pausedAt(t, "UpdateTable", func() {
		b.rig.Query(t, `INSERT INTO logs (id, day) VALUES (9, '`+day1+`')`)
		must(t, b.warehouse.Delete(t.Context(), change.Moves[0].To)) // As a removal of orphans would.
	})
	commit(t, slow, change)
	for kind, want := range map[string]int{"footer": 4, "copy": 5, "list": 4, "whole file": 0, "UpdateTable": 2} {
		if requests[kind] != want {
			t.Errorf("%d requests were a %s, want %d", requests[kind], kind, want)
		}
	}
	b.wantRows(t, "1 2 3 4 9")

	t.Run("and lost files show", func(t *testing.T) {
		before, err := b.Files(t.Context(), day1)
		must(t, err)
		files, lost, err := b.DataFiles(t.Context(), day1)
		if err != nil || len(files) != 5 || lost != nil {
			t.Fatalf("got %v, lost %q, %v", files, lost, err)
		}
		trinos := files[4].URL
		must(t, b.warehouse.Delete(t.Context(), change.Moves[0].To, strings.TrimPrefix(trinos, b.warehouse.URL(""))))
		must(t, b.warehouse.Put(t.Context(), change.Moves[1].To, []byte("overwritten")))
		files, lost, err = b.DataFiles(t.Context(), day1)
		must(t, err)
		wantList(t, names(files), "a-3.parquet", "a-4.parquet")
		wantList(t, lost, b.dataURL("a-1.parquet"), b.dataURL("a-2.parquet"), trinos)
		if after, err := b.Files(t.Context(), day1); err != nil || !slices.Equal(before, after) {
			t.Errorf("the files went from %v to %v (%v)", before, after, err)
		}
	})
}

func TestAFinisherCopiesNoFileThatIsInPlace(t *testing.T) {
	b := newBed(t)
	change := b.draft(t, "a", 1, 2)
	for _, move := range change.Moves {
		must(t, b.warehouse.(*store.S3).Copy(t.Context(), move.From, move.To))
	}
	second, requests := b.pausedAt(t, "list", func() {})
	commit(t, second, change)
	commit(t, second, b.draft(t, "a", 1, 2)) // As if the drafts had outlived the commit.
	if requests["copy"]+requests["whole file"] > 0 {
		t.Errorf("requests: %v", requests)
	}
	b.wantRows(t, "1 2")
}

func TestAFileThatWasJustVacuumedIsNotLost(t *testing.T) {
	b := newBed(t)
	change := b.draft(t, "a", 1)
	commit(t, b.Table, change)
	slow, _ := b.pausedAt(t, "list", func() {
		commit(t, b.Table, table.Commit{ID: "drop", Remove: []string{b.dataURL("a-1.parquet")}})
		must(t, b.warehouse.Delete(t.Context(), change.Moves[0].To))
	})
	if _, lost, err := slow.DataFiles(t.Context(), day1); err == nil || fault.Classify(err) != fault.Contended {
		t.Errorf("lost %q, %v", lost, err)
	}
}

func TestALateCopyBringsNoOtherBytes(t *testing.T) {
	b := newBed(t)
	change, other := b.draft(t, "a", 1), b.draft(t, "b", 2)
	slow, _ := b.pausedAt(t, "copy", func() {
		commit(t, b.Table, change)
		must(t, b.warehouse.Move(t.Context(), other.Moves[0].From, change.Moves[0].From))
	})
	commit(t, slow, change)
	other.Moves[0].From = change.Moves[0].From
	commit(t, b.Table, other)
	b.wantRows(t, "1 2")
}
