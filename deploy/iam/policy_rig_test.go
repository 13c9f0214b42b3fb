//go:build rig

package iam_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/doctor"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/test/rig/athenaserver"
	"github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

// usage is the requests made under each policy, or pair such as "compact+edit", with the test's bucket and database spelled as the placeholders.
type usage map[string]map[request]bool

func (u usage) record(b *testbed.Bed, policy string, do func()) {
	b.T.Log("under", policy)
	made := map[request]bool{}
	(&recorder{Bed: b}).during(made, do)
	names := strings.NewReplacer(b.Rig.Bucket, "bucket", b.Rig.Database, "db")
	if u[policy] == nil {
		u[policy] = map[request]bool{}
	}
	for r := range made {
		u[policy][request{r.action, names.Replace(r.resource)}] = true
	}
}

func newBed(t *testing.T, settings ...string) *testbed.Bed {
	b := testbed.Athena(t, settings...)
	b.Put(testbed.Key(1), testbed.Lines(1, 5))
	return b
}

func run(b *testbed.Bed, replace bool) func() {
	return func() {
		result := b.RunDay(workflows.DayInput{Dataset: testbed.Name, Day: string(testbed.Day), Replace: replace})
		if result.State != day.Complete || result.BytesScanned == 0 {
			b.T.Fatalf("%+v", result)
		}
	}
}

func expire(b *testbed.Bed, remove bool) func() {
	return expireWith(b, workflows.ExpireInput{Delete: remove})
}

// archive finds the unfinished upload of a dead worker.
func archive(b *testbed.Bed) func() {
	key := fmt.Sprintf("warehouse/_daybook/archives/%s/%s/drafts/a.tar.zst", testbed.Name, testbed.Day)
	_, err := b.Rig.S3.CreateMultipartUpload(b.T.Context(), &s3.CreateMultipartUploadInput{Bucket: &b.Rig.Bucket, Key: &key})
	testbed.Must(b.T, err)
	return expireWith(b, workflows.ExpireInput{Delete: true, Archive: true, StorageClass: "GLACIER_IR"})
}

func expireWith(b *testbed.Bed, in workflows.ExpireInput) func() {
	in.Dataset, in.OlderThanDays = testbed.Name, 1
	return func() {
		env := b.Workflows()
		env.ExecuteWorkflow(workflows.ExpireRaw, in)
		var result workflows.ExpireResult
		testbed.Must(b.T, env.GetWorkflowResult(&result))
		if len(result.Days) != 1 || result.Days[0].ExpiredObjects == 0 {
			b.T.Fatalf("%+v", result)
		}
	}
}

// untag is what expiry does to an object that was overwritten while it was being tagged.
func untag(b *testbed.Bed) func() {
	return func() {
		tags, err := b.Rig.S3.GetObjectTagging(b.T.Context(), &s3.GetObjectTaggingInput{Bucket: &b.Rig.Bucket, Key: new("raw/" + testbed.Key(1))})
		testbed.Must(b.T, err)
		testbed.Must(b.T, b.Raw.(*store.S3).Untag(b.T.Context(), testbed.Key(1), *tags.TagSet[0].Key))
	}
}

func abandonCount(b *testbed.Bed) func() {
	return func() {
		ctx, cancel := context.WithCancel(b.T.Context())
		defer cancel()
		b.Rig.Athena.SetQueryHook(func(ctx context.Context, _ athenaserver.Query, _ func(context.Context) error) error {
			// The first poll shows that the caller has the query's id.
			for calls := b.Rig.Athena.Calls(); calls[len(calls)-1].Operation != "GetQueryExecution" && ctx.Err() == nil; calls = b.Rig.Athena.Calls() {
				time.Sleep(10 * time.Millisecond)
			}
			cancel()
			<-ctx.Done()
			return ctx.Err()
		})
		defer b.Rig.Athena.SetQueryHook(nil)
		if _, err := b.Dataset.Engine.CountTable(ctx, testbed.Day, engine.Selection{}); err == nil {
			b.T.Fatal("the tally was not abandoned")
		}
	}
}

func examine(b *testbed.Bed) func() {
	return func() {
		d := doctor.Doctor{
			Temporal: doctor.Temporal{Reach: func(context.Context, string) (int, error) { return 0, nil }}, Timeout: time.Minute,
			Report: func(f doctor.Finding) {
				if f.Status == doctor.Failed {
					b.T.Errorf("%+v", f)
				}
			},
		}
		testbed.Must(b.T, d.Run(b.T.Context(), b.ConfigPath, ""))
	}
}

func addColumn(t *testing.T, u usage, policy string, bed testbed.Maker) {
	b := bed(t, "format: jsonl", "columns: {a: int}")
	testbed.Must(t, b.Dataset.Table.Ensure(t.Context(), testbed.Day))
	b.Configure("format: jsonl", "columns: {a: int, b: int}")
	u.record(b, policy, func() { testbed.Must(t, b.Dataset.Table.Ensure(t.Context(), testbed.Day)) })
}

// upgrade reads a day folder in place, and cleans up what the first release left.
func upgrade(t *testing.T, u usage) {
	b := testbed.Athena(t)
	b.KeepVersions()
	b.Put("2024/01/01/a", testbed.Lines(1, 5))
	b.LeaveManifests()
	u.record(b, "compact", run(b, false))
}

// loadLocally runs the local engine.
func loadLocally(t *testing.T, u usage) {
	for _, kind := range []string{"transactional: false", "transactional: true"} {
		b := testbed.LocalOnS3(t, kind, "batch_size: 1kB")
		b.KeepVersions()
		b.Put(testbed.Key(1), testbed.Lines(1, 5))
		b.Put(testbed.Key(2), testbed.Lines(2, 5))
		u.record(b, "local+doctor", examine(b))
		u.record(b, "local", run(b, false))
		b.Put(testbed.Key(3), testbed.Lines(3, 5))
		leaveWorkspace(b)
		u.record(b, "local", run(b, false))
		u.record(b, "local+edit", run(b, true))
		u.record(b, "expire", archive(b))
	}
	// doctor asks for the workgroup, and passes without it.
	maps.DeleteFunc(u["local+doctor"], func(r request, _ bool) bool { return r.action == "athena:GetWorkGroup" })
	addColumn(t, u, "local", testbed.LocalOnS3)
}

// leaveWorkspace leaves what dead workers of both engines do: an unfinished upload, and a table of raw logs.
func leaveWorkspace(b *testbed.Bed) {
	key := fmt.Sprintf("warehouse/_daybook/drafts/%s/%s/a.parquet", testbed.Name, engine.NewWorkspace(testbed.Day))
	_, err := b.Rig.S3.CreateMultipartUpload(b.T.Context(), &s3.CreateMultipartUploadInput{Bucket: &b.Rig.Bucket, Key: &key})
	testbed.Must(b.T, err)
	b.LeaveManifests()
}

func TestPoliciesAllowWhatDaybookCallsAndNoMore(t *testing.T) {
	u := usage{}

	b := newBed(t)
	u.record(b, "compact", run(b, false))
	b.Put(testbed.Key(2), testbed.Lines(2, 5))
	u.record(b, "compact", run(b, false))
	u.record(b, "compact", abandonCount(b))
	u.record(b, "compact+edit", run(b, true))
	u.record(b, "expire", abandonCount(b))
	u.record(b, "expire", expire(b, false))
	u.record(b, "expire", untag(b))
	u.record(b, "expire", expire(b, true))

	b = testbed.Athena(t, "transactional: true")
	b.KeepVersions()
	b.Put(testbed.Key(1), testbed.Lines(1, 5))
	b.Put(testbed.Key(2), append(testbed.Lines(2, 5), "caf\xe9\n"...)) // The worker loads it.
	u.record(b, "compact+doctor", examine(b))
	u.record(b, "compact", run(b, false))
	u.record(b, "compact+edit", run(b, true))
	u.record(b, "expire", expire(b, false))

	addColumn(t, u, "compact", testbed.Athena)
	upgrade(t, u)
	loadLocally(t, u)
	tickAndPrune(t, u)
	erasePeople(t, u)
	hashWithSecret(t, u)
	widenUnderAView(t, u)

	started := time.Now()
	editTables(t, u)
	t.Log("the edits took", time.Since(started))

	needed := u.requireAllowed(t)
	for _, name := range policies {
		for _, s := range ownStatements(t, name) {
			for _, action := range s.Action {
				if !slices.ContainsFunc(needed[name], func(r request) bool { return r.action == action && s.allows(r) }) {
					t.Errorf("%s: no call used %s of %s", name, action, s.Sid)
				}
			}
		}
	}
}

// requireAllowed returns the requests that each policy is needed for. The second of a pair is only for what the first does not allow.
func (u usage) requireAllowed(t *testing.T) map[string][]request {
	needed := map[string][]request{}
	for attached, made := range u {
		name, requests := attached, slices.Collect(maps.Keys(made))
		if base, added, pair := strings.Cut(attached, "+"); pair {
			granted := ownStatements(t, base)
			name, requests = added, slices.DeleteFunc(requests, func(r request) bool { return allowed(granted, r) })
		}
		statements := ownStatements(t, name)
		for _, r := range requests {
			if !allowed(statements, r) {
				t.Errorf("%s does not allow %s on %s", attached, r.action, r.resource)
			}
		}
		needed[name] = append(needed[name], requests...)
	}
	return needed
}

// ownStatements leaves out those for what Athena and S3 do on the caller's behalf, which the rig cannot see.
func ownStatements(t *testing.T, name string) []statement {
	placeholders := strings.NewReplacer("RAW_BUCKET", "bucket", "RAW_PREFIX", "raw", "WAREHOUSE_BUCKET", "bucket",
		"WAREHOUSE_PREFIX", "warehouse", "DATABASE", "db", "WORKGROUP", "primary")
	return slices.DeleteFunc(load(t, name, placeholders), func(s statement) bool {
		return strings.HasPrefix(s.Sid, "Athena") || s.Sid == "S3UsesTheKey"
	})
}
