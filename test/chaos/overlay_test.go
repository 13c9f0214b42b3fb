package chaos

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const moduleRoot = "../.."

// An edit replaces text that must occur exactly once. It exists only in a build's overlay,
// so daybook itself has no switch that turns a guard off.
type edit struct{ file, old, new string }

// Each of these takes one guard out.
var (
	plainInsert = []edit{{"internal/engine/athena/engine.go", "case insert.Fresh:", "case true:"}}

	joinOnRequestID = []edit{{
		"internal/engine/sqlgen/athena.go", "missingRows(a.values(batch), a.rows(batch), a.targetIdentities(batch))",
		`"SELECT " + a.values(batch) + " FROM " + subquery(a.rows(batch), "source") + " LEFT JOIN " + Ident(a.Database, a.Table) +
			" target ON target.requestid = source.requestid AND " + isDay(batch.Day) + " WHERE target.requestid IS NULL"`,
	}}

	noLock = []edit{
		{"internal/store/s3.go", `in.IfNoneMatch = aws.String("*")`, ""},
		{"internal/store/s3.go", "in.IfMatch = aws.String(`\"` + version + `\"`)", ""},
		{"internal/state/write.go", "finishEarlier(ctx context.Context) error {", "finishEarlier(ctx context.Context) error {\nreturn nil"},
	}

	noTargetPartition = []edit{
		{"internal/table/hive/pointer.go", "return g.db.Glue.EnsurePartitions(ctx, entry, []glue.Partition{want})", "return nil"},
		{"internal/engine/sqlgen/athena.go", "if guard {", "if false {"},
	}

	// The rest are the local engine's, and expire's.
	noLocalJoin = []edit{{"internal/engine/local/draft.go", "if !insert.Fresh {", "if false {"}}

	anyDraft = []edit{{"internal/engine/local/draft.go", "j.held.untaken()", "nil"}}

	plainRead = []edit{{"internal/store/s3_transfer.go", "in.IfMatch = aws.String(`\"` + o.etag() + `\"`)", ""}}

	commitRepeated = []edit{
		{"internal/table/iceberg/commit.go", "if result == applied {", "if false {"},
		{"internal/table/iceberg/move.go", "r.live[toURL]; ok {", "r.live[toURL]; ok && false {"},
	}

	noTableVersion = []edit{{"internal/glue/catalog.go", "VersionId: t.VersionId,", ""}}

	draftsKept = []edit{{"internal/engine/local/workspace.go", "folder := e.folderOf(workspace)", `folder := e.folderOf(workspace) + "none/"`}}

	uploadsKept = []edit{{"internal/store/s3_purge.go", "abortUploads(ctx context.Context, prefix string) error {", "abortUploads(ctx context.Context, prefix string) error {\nreturn nil"}}

	plainExpiry = []edit{{"internal/store/s3_expire.go", ", IfMatch: aws.String(`\"` + o.etag() + `\"`)", ""}}
)

// writeOverlay writes the edited files and returns the path of the overlay that names them.
func writeOverlay(dir string, edits []edit) (string, error) {
	replace := map[string]string{}
	for i, e := range edits {
		path, err := filepath.Abs(filepath.Join(moduleRoot, e.file))
		if err != nil {
			return "", err
		}
		from := path
		if earlier, ok := replace[path]; ok {
			from = earlier
		}
		text, err := os.ReadFile(from)
		if err != nil {
			return "", err
		}
		if n := strings.Count(string(text), e.old); n != 1 {
			return "", fmt.Errorf("%s has this %d times, not once; make the edit follow the code:\n%s", e.file, n, e.old)
		}
		replace[path] = filepath.Join(dir, fmt.Sprint(i, ".go"))
		if err := os.WriteFile(replace[path], []byte(strings.Replace(string(text), e.old, e.new, 1)), 0o644); err != nil {
			return "", err
		}
	}
	text, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "overlay.json")
	return path, os.WriteFile(path, text, 0o644)
}

// This needs no rig, so that `make test` notices when a guard's code moves.
func TestEachGuardCanStillBeRemoved(t *testing.T) {
	for _, edits := range [][]edit{
		plainInsert, joinOnRequestID, noLock, noTargetPartition,
		noLocalJoin, anyDraft, plainRead, commitRepeated, noTableVersion, draftsKept, uploadsKept, plainExpiry,
	} {
		if _, err := writeOverlay(t.TempDir(), edits); err != nil {
			t.Error(err)
		}
	}
}
