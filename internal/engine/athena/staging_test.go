//go:build rig

package athena_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/glue"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/test/rig/athenaserver"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

const dayFolder = "eu/2024/01/01/"

// staged returns the raw tables, and every version and upload of the files that they read.
func staged(b *Bed) (left []string) {
	b.T.Helper()
	ctx := b.T.Context()
	tables, err := b.Rig.Glue.GetTables(ctx, &glue.GetTablesInput{DatabaseName: &b.Rig.Database})
	Must(b.T, err)
	for _, table := range tables.TableList {
		left = append(left, *table.Name)
	}
	versions, err := b.Rig.S3.ListObjectVersions(ctx, &s3.ListObjectVersionsInput{Bucket: &b.Rig.Bucket})
	Must(b.T, err)
	for _, version := range versions.Versions {
		left = append(left, *version.Key)
	}
	uploads, err := b.Rig.S3.ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{Bucket: &b.Rig.Bucket})
	Must(b.T, err)
	for _, upload := range uploads.Uploads {
		left = append(left, *upload.Key)
	}
	return slices.DeleteFunc(left, func(name string) bool {
		return !strings.Contains(name, "__raw") && !strings.Contains(name, "/manifests/")
	})
}

func copies(b *Bed) (n int) {
	for _, call := range b.Rig.Athena.Calls() {
		if call.Operation == "CopyObject" && strings.Contains(call.Key, "__raw/") { // A worker's draft is copied too, into the table.
			n++
		}
	}
	return n
}

func inserts(b *Bed) []athenaserver.Query {
	return slices.DeleteFunc(b.Rig.Athena.Queries(), func(q athenaserver.Query) bool { return strings.HasPrefix(q.SQL, "SELECT") })
}

func plan(b *Bed) day.Plan {
	b.T.Helper()
	p, err := b.Dataset.EnsurePartitions(b.T.Context(), Day, day.Options{})
	Must(b.T, err)
	return p
}

func TestScansFollowWhatIsNew(t *testing.T) {
	for name, c := range map[string]struct {
		folder, setting string
		copies          int
	}{
		"a day folder":        {dayFolder, "copy_raw: false", 0},
		"flat keys":           {"", "copy_raw: false", 101},
		"a day folder copied": {dayFolder, "copy_raw: true", 101},
	} {
		t.Run(name, func(t *testing.T) {
			b := Athena(t, c.setting)
			var size int64
			for i := range 100 {
				data := Lines(uint64(i), 100)
				b.Put(c.folder+Key(i), data)
				size += int64(len(data))
			}
			explained, err := b.Dataset.Explain(t.Context(), Day)
			Must(t, err)
			require.Equal(t, min(c.copies, 100), explained.Copies)
			require.Zero(t, copies(b), "explaining copies nothing")

			first := complete(b)
			queries := b.Rig.Athena.Queries()
			require.Len(t, queries, 3)
			require.Equal(t, 2*size, first.BytesScanned-queries[2].BytesScanned, "all but the count of the table")

			late := Lines(100, 100)
			b.Put(c.folder+Key(1010), late)
			second := complete(b)
			queries = b.Rig.Athena.Queries()[3:]
			require.Len(t, queries, 2, "the worker reads the new file back")
			require.EqualValues(t, 2*len(late), queries[0].BytesScanned+queries[1].BytesScanned)
			require.Less(t, second.BytesScanned, int64(3*len(late)))
			require.Zero(t, complete(b).Queries)
			require.Equal(t, c.copies, copies(b))
			require.Empty(t, staged(b))
			b.RequireExact()
		})
	}
}

func TestOneOf400FlatDaysScansNoMoreThanAlone(t *testing.T) {
	var scanned [2]int64
	for i, others := range []int{0, 399} {
		b := Athena(t)
		b.Put("logs"+Key(1), Lines(1, 50))
		for n := range others {
			b.Rig.Put(t, fmt.Sprintf("raw/logs%s-10-00-00-A", Day.Add(n+1)), Lines(2, 5))
		}
		require.EqualValues(t, 50, complete(b).TargetRows)
		scanned[i] = b.Rig.Athena.Queries()[0].BytesScanned + b.Rig.Athena.Queries()[1].BytesScanned
	}
	require.Positive(t, scanned[0])
	require.Equal(t, scanned[0], scanned[1])
}

func TestAnObjectThatLandsDuringAQueryIsLeftToTheNextRun(t *testing.T) {
	for name, c := range map[string]struct {
		objects int
		picks   string
	}{"list": {3, `"$path" IN ('`}, "range": {300, `"$path" BETWEEN`}} {
		t.Run(name, func(t *testing.T) {
			b := Athena(t)
			key := func(n int) string { return fmt.Sprintf("%s%s-%04d", dayFolder, strings.Repeat("x", 200), n) }
			for i := range c.objects {
				b.Rig.Put(t, "raw/"+key(2*i), Lines(uint64(i), 1))
			}
			want, p := b.RawRows(), plan(b)
			b.Put(key(1), Lines(999, 5))
			Must(t, b.Dataset.Insert(t.Context(), Day, p.Fingerprint, p.Parts[0], "test"))
			require.Contains(t, inserts(b)[0].SQL, c.picks)
			b.RequireRows(want)
			require.EqualValues(t, 5, complete(b).InsertedRows)
			require.Zero(t, copies(b))
		})
	}
}

func TestRangesReadEachBatchOfADayFolderAlone(t *testing.T) {
	const objects = 240
	data := Lines(1, 2)
	b := Athena(t, fmt.Sprintf("batch_size: %dB", len(data)*objects/2))
	for i := range objects {
		b.Rig.Put(t, fmt.Sprintf("raw/%s%s-%04d", dayFolder, strings.Repeat("x", 600), i), data)
	}
	plan(b)
	require.Len(t, b.Rig.Athena.Queries(), 2)
	for _, query := range b.Rig.Athena.Queries() {
		require.Contains(t, query.SQL, `"$path" BETWEEN`)
		require.InEpsilon(t, len(data)*objects/2, query.BytesScanned, 0.02)
	}
}

func TestKeysThatNoCopyCanBeNamedAfterAreRefused(t *testing.T) {
	b := Athena(t)
	for cause, key := range map[string]string{"line break": "a\nb", "too long": strings.Repeat("é", 200)} {
		batch := engine.NewBatch(Day, []source.Object{{Object: store.Object{Key: key, Size: 1}, Name: key}})
		batch.Workspace = engine.NewPrivateWorkspace(Day)
		err := b.Dataset.Engine.Stage(t.Context(), batch)
		require.ErrorContains(t, err, strconv.Quote(b.Raw.URL(key)))
		require.ErrorContains(t, err, cause)
		require.ErrorContains(t, err, "local engine")
	}
}

func TestAnObjectThatGoesBetweenItsCountAndItsInsertIsNoMismatch(t *testing.T) {
	b := Athena(t)
	b.Put(dayFolder+"a", Lines(1, 5))
	b.Put(dayFolder+"b", Lines(2, 7))
	p := plan(b)
	b.Remove(dayFolder + "b")
	Must(t, b.Dataset.Insert(t.Context(), Day, p.Fingerprint, p.Parts[0], "test"))
	verdict, err := b.Dataset.Verify(t.Context(), Day, p.Fingerprint, p.Parts)
	Must(t, err)
	require.Equal(t, day.Complete, verdict.State, verdict.Error)
	require.EqualValues(t, 5, verdict.SourceRows)
}

func TestWhatAthenaMightMisreadInPlaceIsCopied(t *testing.T) {
	b := Athena(t, `exclude: ["*.tmp"]`)
	want := []string{"plain/2024/01/01/a", "mixed/2024/01/01/a"}
	b.Put(want[0], Lines(1, 1))
	b.Put(want[1], Lines(1, 1))
	b.Put("mixed/2024/01/01/excluded.gz.tmp", []byte("\x1f\x8b\x08 no log"))
	for i, name := range []string{"a b+c", "100%25 %", "é日本😀", `it's "x" \`, "a:b,c;d?e#f", "=3D", "text.bz2", "sub//double"} {
		want = append(want, fmt.Sprintf("odd%d/2024/01/01/%s", i, name))
		b.Put(want[len(want)-1], Lines(1, 1))
	}
	for _, suffix := range []string{".GZ", ".gzip"} {
		want = append(want, "packed/2024/01/01/a"+suffix+"-name")
		b.Put(want[len(want)-1]+suffix, Gzip(Lines(1, 1)))
	}
	complete(b)
	b.RequireSelect("SELECT source_object FROM "+b.Table()+" WHERE unparsed_line IS NULL", want...)
	require.Equal(t, len(want)-3, copies(b), "all but the plain key, =3D, and text.bz2, which the workers load")
}

func TestAnUnreadableObjectStopsTheRunBeforeAnyWrite(t *testing.T) {
	const record = `{"a": 1}` + "\n"
	for name, c := range map[string]struct {
		key, content, cause string
	}{
		"UTF-16":     {"z", "\xff\xfe{\x00\"\x00a\x00\"\x00:\x001\x00}\x00\n\x00", "local engine"},
		"no suffix":  {"z", string(Gzip([]byte(record))), "local engine"},
		"indented":   {"z", record + "{\n  \"a\": 1\n}\n", "local engine"},
		"over 32 MB": {"z.gz", string(Gzip([]byte(`{"a": 1, "b": "` + strings.Repeat("x", 32_000_000) + `"}`))), "32 MB"},
		"not gzip":   {"z.gz", strings.Repeat(record, 9), "suffix"},
	} {
		t.Run(name, func(t *testing.T) {
			b := Athena(t, "format: jsonl", "columns: {a: int}", "batch_size: 10B")
			b.Put(string(Day)+"-a", []byte(record+record))
			b.Put(string(Day)+"-"+c.key, []byte(c.content))
			fails(b, b.Raw.URL(string(Day)+"-z"), c.cause)
			require.Empty(t, inserts(b))
			require.Empty(t, staged(b))
		})
	}
}

func TestCopyingGoesOnWhereItStopped(t *testing.T) {
	b := Athena(t)
	b.KeepVersions()
	for i := range 4 {
		b.Put(Key(i), Lines(uint64(i), 5))
	}
	var done atomic.Int32
	b.Rig.Athena.SetCallHook(func(call athenaserver.Call, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if call.Operation != "CopyObject" || !strings.Contains(call.Key, Key(3)) {
			next.ServeHTTP(w, r)
			if call.Operation == "CopyObject" {
				done.Add(1)
			}
			return
		}
		for done.Load() < 3 && r.Context().Err() == nil {
			time.Sleep(time.Millisecond)
		}
		w.WriteHeader(http.StatusForbidden)
	})
	_, err := b.Dataset.EnsurePartitions(t.Context(), Day, day.Options{})
	require.ErrorContains(t, err, Key(3))
	b.Rig.Athena.SetCallHook(nil)
	// As a process leaves it that dies while it copies an object of over 5 GB.
	unfinished := staged(b)[len(staged(b))-1] + "-large"
	_, err = b.Rig.S3.CreateMultipartUpload(t.Context(), &s3.CreateMultipartUploadInput{Bucket: &b.Rig.Bucket, Key: &unfinished})
	Must(t, err)

	before := copies(b)
	complete(b)
	require.Equal(t, 1, copies(b)-before)
	require.Empty(t, staged(b))

	require.Equal(t, day.Complete, b.Dataset.Audit(t.Context(), Day).State)
	require.Empty(t, staged(b))
}

func TestAnyRunRemovesTheWorkspacesThatHaveEnded(t *testing.T) {
	b := Athena(t)
	b.Put(Key(1), Lines(1, 5))
	plan(b)
	live := staged(b)
	require.NotEmpty(t, live)
	runAnotherDay := func() {
		require.Equal(t, day.Empty, b.RunDay(workflows.DayInput{Dataset: Name, Day: string(Day.Add(1))}).State)
	}
	leave := func(workspace engine.Workspace) {
		batch := b.Staged()
		Must(t, b.Dataset.Engine.(engine.WorkspaceUser).RemoveWorkspace(t.Context(), batch.Workspace))
		batch.Workspace = workspace
		Must(t, b.Dataset.Engine.Stage(t.Context(), batch))
	}
	leave(engine.NewWorkspace(Day))             // Of a run that has been overtaken.
	leave("20240101_20240102t000000_paaaaaaaa") // Of a verify that was killed.
	runAnotherDay()
	require.ElementsMatch(t, live, staged(b))

	const terminated = "20240101_20240102t000000_saaaaaaaa"
	leave(terminated)
	stored, err := b.Dataset.States.Load(t.Context(), Day)
	Must(t, err)
	stored.Workspace, stored.Intent = terminated, &state.Intent{At: time.Now(), Write: engine.Query{}}
	Must(t, b.Dataset.States.Save(t.Context(), stored, cost.Cost{}))
	runAnotherDay()
	require.NotEmpty(t, staged(b), "a stored query may still read it")

	stored.Intent.At = time.Now().Add(-7 * time.Hour)
	Must(t, b.Dataset.States.Save(t.Context(), stored, cost.Cost{}))
	runAnotherDay()
	require.Empty(t, staged(b))
}

func TestARunWhoseWorkspaceIsRemovedTriesAgain(t *testing.T) {
	b := Athena(t)
	b.Put(Key(1), Lines(1, 5))
	giveUp := sync.OnceFunc(func() { assert.NoError(t, b.Dataset.GiveUp(t.Context(), Day, "rival", "", nil)) })
	b.Rig.Athena.SetQueryHook(func(ctx context.Context, _ athenaserver.Query, run func(context.Context) error) error {
		giveUp()
		return run(ctx)
	})
	complete(b)
	require.Equal(t, athenaserver.Failed, b.Rig.Athena.Queries()[0].State)
	b.RequireExact()
}

func TestADayThatTheFirstReleaseLeftHalfLoadedIsFinished(t *testing.T) {
	b := Athena(t)
	b.Put(Key(1), Lines(1, 10))
	Must(t, b.Dataset.Table.Ensure(t.Context(), Day))
	batch := b.Staged()
	prepared, err := b.Dataset.Engine.PrepareInsert(t.Context(), engine.Insert{Batch: batch, Fresh: true})
	Must(t, err)
	write := prepared.Write
	Must(t, b.CarryOut(t.Context(), write).Failure)
	Must(t, b.Dataset.Engine.(engine.WorkspaceUser).RemoveWorkspace(t.Context(), batch.Workspace))
	b.Put(Key(1), append(Lines(1, 10), Lines(2, 10)...))
	b.LeaveManifests()
	sql := fmt.Sprintf(`INSERT INTO %s (unparsed_line, day) SELECT line, day FROM %s__raw WHERE line IS NULL`, Name, Name)
	Must(t, b.Warehouse.Put(t.Context(), StateKey, fmt.Appendf(nil, `{"version": 1, "dataset": %q, "day": %q, "revision": "r", "began": true,
		"intent": {"owner": "o", "at": %q, "then": {"plan": "p"}, "write": {"token": %q, "request":
		{"sql": %q, "workgroup": "primary", "catalog": "AwsDataCatalog", "database": %q, "result_location": %q}}}}`,
		Name, Day, time.Now().Format(time.RFC3339), strings.Repeat("t", 32), sql, b.Rig.Database, b.Warehouse.URL("results/"))))

	require.Equal(t, day.Empty, b.RunDay(workflows.DayInput{Dataset: Name, Day: string(Day.Add(1))}).State)
	require.Len(t, staged(b), 2, "the stored query may still read them")
	require.EqualValues(t, 10, complete(b).InsertedRows)
	b.RequireExact()
	require.Empty(t, staged(b))
}

// refuseDeleting makes the bucket answer as one under Object Lock does.
func refuseDeleting(b *Bed) {
	b.Rig.Athena.SetCallHook(func(call athenaserver.Call, w http.ResponseWriter, r *http.Request, next http.Handler) {
		body, _ := io.ReadAll(r.Body) // The server has buffered it.
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte("<VersionId>")) || call.Operation == "DeleteObject" && r.URL.Query().Has("versionId") {
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprint(w, "<Error><Code>AccessDenied</Code></Error>")
			return
		}
		next.ServeHTTP(w, r)
	})
}

func TestNoLogIsCopiedToWhereItCannotBeRemoved(t *testing.T) {
	b := Athena(t)
	b.KeepVersions()
	refuseDeleting(b)
	b.Put(dayFolder+"a", Lines(1, 5))
	complete(b)

	b.Put(Key(1), Lines(2, 5))
	fails(b, "Object Lock")
	require.Zero(t, copies(b))
}

func TestCopiesThatStayFailOnlyTheirOwnDay(t *testing.T) {
	b := Athena(t)
	b.KeepVersions()
	b.Put(Key(1), Lines(1, 5))
	plan(b)
	refuseDeleting(b)
	fails(b, "old version", "compact.json")
	require.Equal(t, day.Empty, b.RunDay(workflows.DayInput{Dataset: Name, Day: string(Day.Add(1))}).State)

	b.Rig.Athena.SetCallHook(nil)
	complete(b)
	require.Empty(t, staged(b))
}

func TestPlanningAgainIsNotChargedForCountsThatItHas(t *testing.T) {
	raw := Lines(1, 200)
	b := Athena(t, fmt.Sprintf("max_scan: %d", 5*len(raw)/2))
	b.Put(Key(1), raw)
	ctx, _ := cost.Attach(t.Context())
	_, err := b.Dataset.EnsurePartitions(ctx, Day, day.Options{})
	Must(t, err)
	require.EqualValues(t, 2, complete(b).Queries)
}
