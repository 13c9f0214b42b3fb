//go:build rig

package doctor_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsglue "github.com/aws/aws-sdk-go-v2/service/glue"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/daybook/daybook/internal/doctor"
	"github.com/daybook/daybook/internal/glue"
	"github.com/daybook/daybook/test/rig/athenaserver"
	"github.com/daybook/daybook/test/testbed"
)

const kmsKey = "arn:aws:kms:us-east-1:123456789012:key/logs"

func athenaBed(t *testing.T, settings ...string) *testbed.Bed {
	b := testbed.Athena(t, settings...)
	b.Put(testbed.Key(1), testbed.Lines(1, 5))
	return b
}

// requireNoScratch looks at old versions too.
func requireNoScratch(t *testing.T, b *testbed.Bed, found findings) {
	t.Helper()
	isScratch := func(name string) bool { return strings.Contains(name, "daybook_doctor") }
	keys := b.Rig.Keys(t, "")
	versions, err := b.Rig.S3.ListObjectVersions(t.Context(), &s3.ListObjectVersionsInput{Bucket: &b.Rig.Bucket})
	testbed.Must(t, err)
	for _, version := range versions.Versions {
		keys = append(keys, *version.Key)
	}
	for _, marker := range versions.DeleteMarkers {
		keys = append(keys, *marker.Key)
	}
	if slices.ContainsFunc(keys, isScratch) {
		t.Errorf("left behind: %q", keys)
	}
	database, _, created := strings.Cut(strings.TrimPrefix(found["scratch"].Detail, "created "), ".")
	if !created {
		t.Fatalf("no scratch table was made: %+v", found["scratch"])
	}
	catalog := glue.New(b.Rig.Config, "")
	if tables, err := catalog.TablesStartingWith(t.Context(), database, "daybook_doctor"); len(tables) > 0 || err != nil {
		t.Errorf("%d tables are left behind (%v)", len(tables), err)
	}
	if exists, err := catalog.HasDatabase(t.Context(), database); exists == isScratch(database) || err != nil {
		t.Errorf("database %s exists: %v (%v)", database, exists, err)
	}
}

func onCall(b *testbed.Bed, operation string, hook func(w http.ResponseWriter, r *http.Request, next http.Handler)) {
	b.Rig.Athena.SetCallHook(func(call athenaserver.Call, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if call.Operation == operation {
			hook(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

// change replaces text in each query that has the words, to stand for an engine that behaves otherwise.
type change struct{ words, from, to string }

func rewrite(r *http.Request, changes []change) {
	body, _ := io.ReadAll(r.Body)
	text := string(body)
	for _, c := range changes {
		if strings.Contains(text, c.words) {
			text = strings.ReplaceAll(text, c.from, c.to)
		}
	}
	r.Body = io.NopCloser(strings.NewReader(text))
}

func rewriteQueries(b *testbed.Bed, changes ...change) {
	onCall(b, "StartQueryExecution", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		rewrite(r, changes)
		next.ServeHTTP(w, r)
	})
}

func deny(b *testbed.Bed, operation, body string) {
	onCall(b, operation, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(w, body, http.StatusForbidden)
	})
}

func (f findings) says(t *testing.T, check string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(f[check].Detail, phrase) {
			t.Errorf("no %q in %+v", phrase, f[check])
		}
	}
}

func queries(b *testbed.Bed) (n int) {
	for _, call := range b.Rig.Athena.Calls() {
		if call.Operation == "StartQueryExecution" {
			n++
		}
	}
	return n
}

func TestHealthyAthenaPassesAndNothingIsLeft(t *testing.T) {
	b := athenaBed(t, "kms_key: "+kmsKey, "role_arn: arn:aws:iam::123456789012:role/logs")
	b.KeepVersions()
	b.Put("2024/01/02/a", testbed.Lines(2, 7))
	b.Put("2024/01/02/b.gz", testbed.Gzip([]byte("a secret\n")))
	before := b.Rig.Keys(t, "")
	// Trino does not encrypt, so S3's answer about its files is made to be the one for an Athena that does.
	onCall(b, "HeadObject", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.URL.Path, "/day=") {
			w.Header().Set("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id", kmsKey)
		}
		next.ServeHTTP(w, r)
	})
	found := examine(t, b.ConfigPath)
	found.are(t, doctor.OK, "config", "credentials", "role", "workgroup", "source", "warehouse", "tables",
		"scratch", "path", "copies", "checksums", "range", "pruning", "insert", "guard", "encryption", "swap", "iceberg",
		"format", "read", "cleanup")
	found.says(t, "format", "2024-01-02 as s3access: 8 rows, 1 unparsed")
	found.says(t, "read", "read 8 rows of 2024-01-02", "2 in place, 0 copied", "kB and cost <$0.0001")
	if all := fmt.Sprint(found); strings.Contains(all, "secret") {
		t.Errorf("a log's content is shown: %s", all)
	}
	if n := queries(b); n != 12 {
		t.Errorf("ran %d queries, and the help says 12", n)
	}
	if after := b.Rig.Keys(t, ""); !slices.Equal(before, after) {
		t.Errorf("the objects were %q, and are %q", before, after)
	}
	requireNoScratch(t, b, found)
	if exists, err := glue.New(b.Rig.Config, "").HasDatabase(t.Context(), b.Rig.Database); exists || err != nil {
		t.Errorf("the config's database was created (%v)", err)
	}
}

func localOnS3Bed(t *testing.T, settings ...string) *testbed.Bed {
	b := testbed.LocalOnS3(t, settings...)
	b.Put(testbed.Key(1), testbed.Lines(1, 5))
	return b
}

func requireNoUploads(t *testing.T, b *testbed.Bed) {
	t.Helper()
	listed, err := b.Rig.S3.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: &b.Rig.Bucket})
	testbed.Must(t, err)
	if len(listed.Uploads) > 0 {
		t.Errorf("%d uploads are left behind", len(listed.Uploads))
	}
}

func TestLocalEngineInS3PassesWithoutAthena(t *testing.T) {
	b := localOnS3Bed(t, "kms_key: "+kmsKey, "result_location: s3://no-such-bucket/results")
	b.KeepVersions()
	deny(b, "GetWorkGroup", `{"__type":"AccessDeniedException"}`)
	found := examine(t, b.ConfigPath)
	found.are(t, doctor.OK, "credentials", "source", "warehouse", "tables", "scratch", "drafts", "insert", "iceberg", "cleanup")
	found.are(t, doctor.Skipped, "workgroup")
	found.says(t, "workgroup", "`sql` and edits need Athena", "AccessDenied")
	if n := queries(b); n > 0 {
		t.Errorf("ran %d queries", n)
	}
	requireNoScratch(t, b, found)
	requireNoUploads(t, b)
}

func TestLocalEngineInS3NamesTheCallThatIsDenied(t *testing.T) {
	const s3Denied, glueDenied = "<Error><Code>AccessDenied</Code></Error>", `{"__type":"AccessDeniedException"}`
	for _, c := range []struct{ operation, reply, check string }{
		{"CopyObject", s3Denied, "drafts"},
		{"CreateMultipartUpload", s3Denied, "drafts"},
		{"AbortMultipartUpload", s3Denied, "drafts"},
		{"BatchCreatePartition", glueDenied, "scratch"},
		{"UpdateTable", glueDenied, "iceberg"},
	} {
		t.Run(c.operation, func(t *testing.T) {
			b := localOnS3Bed(t)
			deny(b, c.operation, c.reply)
			found := examine(t, b.ConfigPath)
			found.are(t, doctor.OK, "workgroup")
			found.says(t, c.check, "AccessDenied")
			if f := found[c.check]; f.Status != doctor.Failed || !strings.Contains(f.Fix, "local.json") {
				t.Errorf("got %+v", f)
			}
		})
	}
}

func TestOwnTablesPassButTrinoDoesNotEncrypt(t *testing.T) {
	b := athenaBed(t)
	for _, name := range []string{"raw", "copy"} {
		_, err := glue.New(b.Rig.Config, "").EnsureTable(t.Context(), b.Rig.Database, &types.TableInput{
			Name: &name, PartitionKeys: []types.Column{{Name: aws.String("dt"), Type: aws.String("string")}},
			StorageDescriptor: &types.StorageDescriptor{
				Columns:  []types.Column{{Name: aws.String("id"), Type: aws.String("string")}},
				Location: aws.String(b.Rig.URL(name)), InputFormat: aws.String("org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat"),
			},
		})
		testbed.Must(t, err)
	}
	configure := func(setting string) {
		testbed.Must(t, os.WriteFile(b.ConfigPath, fmt.Appendf(nil,
			"engine: athena\nwarehouse: %s\n%s\ndatasets:\n  own: {source_table: %s.raw, target_table: %[3]s.copy, day_column: dt}\n",
			b.Rig.URL("warehouse"), setting, b.Rig.Database), 0o644))
	}
	configure("kms_key: " + kmsKey)
	found := examine(t, b.ConfigPath)
	found.are(t, doctor.OK, "source", "tables", "guard", "cleanup")
	found.are(t, doctor.Skipped, "path", "range", "pruning", "format", "read")
	found.failsOnly(t, "encryption", "default encryption")
	requireNoScratch(t, b, found)

	configure("workgroup: missing") // Spares the queries.
	_, err := b.Rig.Glue.DeleteTable(t.Context(), &awsglue.DeleteTableInput{DatabaseName: &b.Rig.Database, Name: aws.String("copy")})
	testbed.Must(t, err)
	examine(t, b.ConfigPath).are(t, doctor.Failed, "tables")
}

func TestBrokenAccountsGetTheirFixAndRunNoQuery(t *testing.T) {
	group := func(g athenaserver.WorkGroup) func(*testbed.Bed) {
		return func(b *testbed.Bed) {
			g.Name = "primary"
			b.Rig.Athena.SetWorkGroup(g)
		}
	}
	for _, c := range []struct {
		name, setting, check, fix string
		damage                    func(*testbed.Bed)
	}{
		{"bad credentials", "", "credentials", "get-caller-identity", func(b *testbed.Bed) {
			deny(b, "GetCallerIdentity", "<ErrorResponse><Error><Code>InvalidClientTokenId</Code></Error></ErrorResponse>")
		}},
		{"role does not trust the caller", "role_arn: arn:aws:iam::123456789012:role/logs", "role", "trust policy", func(b *testbed.Bed) {
			deny(b, "AssumeRole", "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>")
		}},
		{"no workgroup", "workgroup: misspelt", "workgroup", "one that exists", func(*testbed.Bed) {}},
		{"disabled workgroup", "", "workgroup", "enable it", group(athenaserver.WorkGroup{Disabled: true})},
		{"enforced without a location", "", "workgroup", "result location", group(athenaserver.WorkGroup{Enforce: true})},
		{"enforced without the key", "kms_key: " + kmsKey, "workgroup", "the same key", group(athenaserver.WorkGroup{Enforce: true, OutputLocation: "s3://results/"})},
		{"client-side encryption", "", "workgroup", "SSE_KMS", group(athenaserver.WorkGroup{
			Enforce: true, OutputLocation: "s3://results/", Encryption: athenaserver.Encryption{Option: "CSE_KMS", KMSKey: kmsKey},
		})},
		{"requester pays is off", "requester_pays: true", "workgroup", "RequesterPaysEnabled", group(athenaserver.WorkGroup{})},
		{"old engine", "", "workgroup", "engine version 3", func(b *testbed.Bed) {
			onCall(b, "GetWorkGroup", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				reply := httptest.NewRecorder()
				next.ServeHTTP(reply, r)
				_, _ = io.WriteString(w, strings.ReplaceAll(reply.Body.String(), "version 3", "version 2"))
			})
		}},
		{"read-only warehouse", "", "warehouse", "grant this action", func(b *testbed.Bed) {
			deny(b, "PutObject", "<Error><Code>AccessDenied</Code></Error>")
		}},
		{"conditions are ignored", "", "warehouse", "If-Match", func(b *testbed.Bed) {
			onCall(b, "PutObject", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				r.Header.Del("If-Match")
				next.ServeHTTP(w, r)
			})
		}},
		{"tables could not be removed", "", "scratch", "doctor.json", func(b *testbed.Bed) {
			deny(b, "DeleteTable", `{"__type":"AccessDeniedException"}`)
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := athenaBed(t)
			b.Configure(c.setting)
			c.damage(b)
			found := examine(t, b.ConfigPath)
			found.failsOnly(t, c.check, c.fix)
			found.are(t, doctor.Skipped, "path", "cleanup")
			if keys := b.Rig.Keys(t, "warehouse/"); len(keys) > 0 {
				t.Errorf("left behind: %q", keys)
			}
		})
	}
}

func TestTableThatDisagreesWithTheConfig(t *testing.T) {
	b := athenaBed(t, "workgroup: missing") // Spares the queries.
	testbed.Must(t, b.Dataset.Table.Ensure(t.Context(), testbed.Day))
	examine(t, b.ConfigPath).are(t, doctor.OK, "tables")
	b.Configure("workgroup: missing", "transactional: true")
	if found := examine(t, b.ConfigPath)["tables"]; found.Status != doctor.Failed || !strings.Contains(found.Detail, "remove transactional") {
		t.Errorf("%+v", found)
	}
}

// Few queries run here, since most checks need these.
func TestEngineThatReadsOrJoinsOtherwiseIsCaught(t *testing.T) {
	for _, c := range []struct {
		check, fix string
		change     change
	}{
		{"path", "copy_raw: true", change{"", `WHERE \"$path\" IN`, `WHERE true OR \"$path\" IN`}},
		{"copies", "do not run daybook on this engine", change{"", "url_decode(", "("}},
		{"checksums", "do not run daybook on this engine", change{"", "xxhash64(to_utf8(", "xxhash64(sha1(to_utf8('x')) || to_utf8("}},
		{"insert", "do not run daybook on this engine", change{"INSERT", "coalesce(", "0 * coalesce("}},
	} {
		t.Run(c.check, func(t *testing.T) {
			b := athenaBed(t)
			rewriteQueries(b, c.change)
			found := examine(t, b.ConfigPath)
			found.failsOnly(t, c.check, c.fix)
			requireNoScratch(t, b, found)
		})
	}
}

// No check needs these, so one run shows that each fails.
func TestEngineThatDiffersInEveryOtherWayIsCaught(t *testing.T) {
	b := testbed.Athena(t)
	b.Put(testbed.Key(1), append(testbed.Lines(1, 5), "no log line\n"...))
	testbed.Must(t, b.Dataset.Table.Ensure(t.Context(), testbed.Day)) // So that the scratch tables are in the real database.
	b.Rig.Athena.SetCallHook(func(call athenaserver.Call, w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch call.Operation {
		case "UpdatePartition":
			_, _ = io.WriteString(w, "{}")
			return
		case "StartQueryExecution":
			rewrite(r, []change{
				{"BETWEEN 's3:", `AND \"$path\" IN (`, `AND true OR \"$path\" IN (`},
				{"", "AND (SELECT count(*)", "AND (SELECT greatest(1, count(*))"},
				{"_iceberg", `'2024-01-01'`, `'2024-01-02'`},
				{"_format", `count(\"unparsed_line\")`, "count(*)"},
				{"_read__raw", "GROUP BY", "WHERE false GROUP BY"},
			})
		}
		next.ServeHTTP(w, r)
	})
	found := examine(t, b.ConfigPath)
	found.are(t, doctor.OK, "insert", "cleanup")
	found.are(t, doctor.Failed, "range", "guard", "swap", "iceberg", "format", "read")
	found.says(t, "range", "semi-join gave")
	found.says(t, "guard", "in spite of")
	found.says(t, "swap", "after a move of its partition")
	found.says(t, "iceberg", "shows 0 rows")
	found.says(t, "format", "6 rows, 6 unparsed", "6 rows, 1 unparsed")
	found.says(t, "read", "saw no rows")
	requireNoScratch(t, b, found)
}

func TestEngineThatDoesNotPruneNeedsCopyRaw(t *testing.T) {
	// With the line in it, the condition cannot be decided before a file is read.
	noPruning := change{"", `WHERE \"$path\" `, `WHERE \"$path\" || substr(\"line\", 1, 0) `}
	format := []string{"format: csv", "columns: {a: int, b: string}"}
	b := testbed.Athena(t, format...)
	b.Put("2024/01/01/a.csv", []byte("a,b\n1,x\n2,\"y,z\"\n3,\n"))
	rewriteQueries(b, noPruning)
	found := examine(t, b.ConfigPath)
	found.failsOnly(t, "pruning", "copy_raw: true")
	found.says(t, "format", "as csv: 3 rows")
	found.says(t, "read", "0 in place, 1 copied")

	b.Configure(append(format, "copy_raw: true")...)
	found = examine(t, b.ConfigPath)
	found.are(t, doctor.Skipped, "path", "range", "pruning")
	found.are(t, doctor.OK, "copies", "checksums", "insert", "guard", "swap", "iceberg", "format", "read", "cleanup")
}

func TestInterruptedInsertIsStoppedAndCleanedUp(t *testing.T) {
	b := athenaBed(t)
	b.KeepVersions()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	stopped := make(chan struct{})
	b.Rig.Athena.SetQueryHook(func(ctx context.Context, query athenaserver.Query, run func(context.Context) error) error {
		if !strings.HasPrefix(query.SQL, "INSERT") {
			return run(ctx)
		}
		interrupt()
		<-ctx.Done()
		close(stopped)
		return ctx.Err()
	})
	found, err := examineWith(ctx, doctor.Doctor{Temporal: polled(1, nil), Timeout: time.Minute}, b.ConfigPath)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	select {
	case <-stopped:
	default:
		t.Error("the insert runs on")
	}
	found.are(t, doctor.OK, "cleanup")
	requireNoScratch(t, b, found)
}
