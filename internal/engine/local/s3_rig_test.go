//go:build rig

package local_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/glue"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/test/rig/athenaserver"
	. "github.com/daybook/daybook/test/testbed"
)

const draftRoot = "warehouse/_daybook/drafts/"

func isRawRead(call athenaserver.Call) bool {
	return call.Operation == "GetObject" && strings.HasPrefix(call.Key, "raw/")
}

func putObjects(b *Bed, n int) {
	for i := range n {
		b.Put(Key(i)+".gz", Gzip(Lines(uint64(i), 10)))
	}
}

func requireComplete(t *testing.T, b *Bed) day.Result {
	t.Helper()
	result := b.Run()
	require.Equal(t, day.Complete, result.State, result.Error)
	return result
}

func plan(b *Bed) day.Plan {
	p, err := b.Dataset.EnsurePartitions(b.T.Context(), Day, day.Options{})
	Must(b.T, err)
	return p
}

func TestFirstRunGetsEachObjectOnceAndNeedsNoAthena(t *testing.T) {
	for _, setting := range []string{"transactional: false", "transactional: true", "batch_size: 8kB"} {
		b := LocalOnS3(t, setting)
		putObjects(b, 12)
		result := requireComplete(t, b)
		reads := map[string]int{}
		var priced int64
		for _, call := range b.Rig.Athena.Calls() {
			require.NotEqual(t, "athena", call.Service)
			if isRawRead(call) {
				require.NotEmpty(t, call.IfMatch)
				reads[call.Key]++
			}
			if isRawRead(call) || strings.HasSuffix(call.Key, ".parquet") && call.Operation != "HeadObject" {
				priced++
			}
		}
		require.Len(t, reads, 12)
		for key, n := range reads {
			require.Equal(t, 1, n, key)
		}
		if !b.Dataset.Config.Transactional { // A commit also reads each footer.
			require.Equal(t, priced, result.Requests)
		}
		require.Empty(t, b.Rig.Keys(t, draftRoot))
		b.RequireExact()
	}
}

func TestObjectThatChangedSinceItsListingIsNotRead(t *testing.T) {
	b := LocalOnS3(t, "allow_unparsed: true") // So that no sample is kept.
	b.Put(Key(1), Lines(1, 10))
	p := plan(b)
	b.Put(Key(1), Lines(2, 10))
	err := b.Dataset.Insert(t.Context(), Day, p.Fingerprint, p.Parts[0], "test")
	require.Error(t, err)
	require.Equal(t, fault.Stale, fault.Classify(err))
	requireComplete(t, b)
	b.RequireExact()
}

func TestSlowDownRepeatsOnlyItsOwnRead(t *testing.T) {
	b := LocalOnS3(t, "allow_unparsed: true")
	putObjects(b, 5)
	var refused, reads atomic.Int64
	b.Rig.Athena.SetCallHook(func(call athenaserver.Call, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isRawRead(call) && strings.Contains(call.Key, Key(2)) && refused.Add(1) <= 3 { // As many as other calls get tries.
			http.Error(w, "<Error><Code>SlowDown</Code></Error>", http.StatusServiceUnavailable)
			return
		}
		if isRawRead(call) {
			reads.Add(1)
		}
		next.ServeHTTP(w, r)
	})
	require.Zero(t, requireComplete(t, b).Throttled)
	require.EqualValues(t, 5, reads.Load())
}

func TestManyReadsAreInFlight(t *testing.T) {
	const together = 16
	b := LocalOnS3(t, "allow_unparsed: true")
	putObjects(b, together)
	var arrived sync.WaitGroup
	arrived.Add(together)
	b.Rig.Athena.SetCallHook(func(call athenaserver.Call, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isRawRead(call) { // None is answered until all have been asked for.
			arrived.Done()
			arrived.Wait()
		}
		next.ServeHTTP(w, r)
	})
	require.EqualValues(t, 10*together, requireComplete(t, b).TargetRows)
}

func TestLargeFileGoesInPartsAndLeavesNoUploadOrOldVersion(t *testing.T) {
	b := LocalOnS3(t, "format: jsonl", "columns: {noise: string}")
	b.KeepVersions()
	var text strings.Builder
	for range 5000 {
		text.WriteString(`{"noise":"`)
		for range 120 {
			text.WriteString(rand.Text())
		}
		text.WriteString("\"}\n")
	}
	b.Put(string(Day)+".jsonl", []byte(text.String()))
	abandoned := fmt.Sprintf("%s%s/%s/x/1.parquet", draftRoot, Name, engine.NewWorkspace(Day.Add(-1)))
	_, err := b.Rig.S3.CreateMultipartUpload(t.Context(), &s3.CreateMultipartUploadInput{Bucket: &b.Rig.Bucket, Key: &abandoned})
	Must(t, err)

	halfRemoved := fmt.Sprintf("%s%s/%s/x/1.parquet", draftRoot, Name, engine.NewWorkspace(Day.Add(-2)))
	b.Rig.Put(t, halfRemoved, []byte("rows"))
	b.Rig.Delete(t, halfRemoved)

	requireComplete(t, b)
	require.True(t, slices.ContainsFunc(b.Rig.Athena.Calls(), func(c athenaserver.Call) bool { return c.Operation == "UploadPart" }))
	require.Len(t, b.Files(), 1)
	b.RequireExact()
	uploads, err := b.Rig.S3.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: &b.Rig.Bucket})
	Must(t, err)
	require.Empty(t, uploads.Uploads)
	versions, err := b.Rig.S3.ListObjectVersions(t.Context(), &s3.ListObjectVersionsInput{Bucket: &b.Rig.Bucket, Prefix: new(draftRoot)})
	Must(t, err)
	require.Empty(t, versions.Versions)
}

// failOnce refuses the first call that it picks, in a way that no client retries.
func failOnce(b *Bed, picks func(athenaserver.Call) bool) {
	var done atomic.Bool
	b.Rig.Athena.SetCallHook(func(call athenaserver.Call, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if picks(call) && !done.Swap(true) {
			http.Error(w, `{"__type":"AccessDeniedException"}`, http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func TestEngineChangesInTheMiddleOfAWrite(t *testing.T) {
	for _, kind := range []string{"transactional: false", "transactional: true"} {
		for _, engines := range [][2]string{{config.Athena, config.Local}, {config.Local, config.Athena}} {
			t.Run(kind+" from "+engines[0], func(t *testing.T) {
				settings := []string{kind, "batch_size: 1"}
				b := LocalOnS3(t)
				b.SwitchTo(engines[0], settings...)
				putObjects(b, 2)
				p := plan(b)
				failOnce(b, func(c athenaserver.Call) bool {
					return c.Operation == "GetQueryExecution" || c.Operation == "CopyObject" && strings.HasSuffix(c.Key, ".parquet")
				})
				require.Error(t, b.Dataset.Insert(t.Context(), Day, p.Fingerprint, p.Parts[0], "first"))
				stored, err := b.Dataset.States.Load(t.Context(), Day)
				Must(t, err)
				require.NotNil(t, stored.Intent)

				b.SwitchTo(engines[1], settings...)
				requireComplete(t, b)
				Must(t, b.Dataset.Insert(t.Context(), Day, p.Fingerprint, p.Parts[1], "first"))
				b.RequireExact()
				require.Empty(t, b.Rig.Keys(t, draftRoot))
				require.Empty(t, b.Rig.Keys(t, "warehouse/"+Name+"__raw/"))
			})
		}
	}
}

func TestRowsThatGlueHidesAreNotVerifiedAndKeepTheirRawLogs(t *testing.T) {
	for _, settings := range [][]string{nil, {`layout: "{yyyy}-{MM}-{dd}-{HH}"`, "partition_by: hour"}} {
		b := LocalOnS3(t, settings...)
		putObjects(b, 1)
		requireComplete(t, b)
		require.Equal(t, day.Complete, b.Dataset.Audit(t.Context(), Day).State)
		values := []string{string(Day), "10"}[:1+len(settings)/2]
		_, err := b.Rig.Glue.DeletePartition(t.Context(), &glue.DeletePartitionInput{
			DatabaseName: &b.Rig.Database, TableName: new(Name), PartitionValues: values,
		})
		Must(t, err)

		require.Equal(t, day.Mismatch, b.Dataset.Audit(t.Context(), Day).State)
		check, err := b.Dataset.OpenRetentionCheck(t.Context(), Day)
		Must(t, err)
		Must(t, check.CheckTable(t.Context()))
		require.Equal(t, day.SkipTable, check.SkipReason(check.Objects()[0]))

		requireComplete(t, b)
		require.Equal(t, day.Complete, b.Dataset.Audit(t.Context(), Day).State)
	}
}

func TestLoadDeletesNothingOfAnIcebergTable(t *testing.T) {
	b := LocalOnS3(t, "transactional: true", "allow_unparsed: true")
	Must(t, b.Dataset.Table.Ensure(t.Context(), Day))
	for i := range 52 { // A folder keeps 50 snapshots.
		b.Put(Key(0), Lines(uint64(i), 1))
		prepared, err := b.Dataset.Engine.PrepareInsert(t.Context(), engine.Insert{Batch: b.Staged(), Fresh: true})
		Must(t, err)
		Must(t, b.CarryOut(t.Context(), prepared.Write).Failure)
	}
	b.RequireSelect(`SELECT count(*) FROM "`+Name+`$snapshots"`, "52")
}
