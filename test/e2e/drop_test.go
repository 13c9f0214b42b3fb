package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"go.temporal.io/api/serviceerror"
)

// contents returns the files of the warehouse that have the text in their path, but for Temporal's.
func (s *sandbox) contents(text string) (all string) {
	for _, path := range s.filesUnder(s.warehouse, "") {
		if key := strings.TrimPrefix(path, s.warehouse); strings.Contains(key, text) && !strings.HasPrefix(key, "/_daybook/temporal") {
			all += key + "\n" + s.read(path)
		}
	}
	return all
}

func TestPruneShowsItsPlanAndDropsOldDays(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, 2, 8)
	s.daybook(0, "run")
	s.daybook(2, "prune", "--yes").remarks("keep: 400d")
	s.write("daybook.yaml", plainConfig+"    keep: 30d\n")
	must(t, os.Remove(s.filesUnder(s.raw, "")[0]))
	before := s.contents("")
	equal(t, "table files", len(s.filesUnder(s.warehouse, ".parquet")), 2)
	s.daybook(2, "prune").remarks("no terminal")
	s.daybook(0, "prune", "--dry-run").prints("2024-01-01: 1 day (8 rows", "NO OTHER COPY", "their raw logs remain").remarks("would drop 2 days")
	equal(t, "nothing changed", s.contents("") == before, true)

	s.daybook(0, "prune", "--yes", "--json").prints(`"only_copy":true`, `"dropped":true`).remarks("Dropped 2 days", "From now on")
	equal(t, "table files", len(s.filesUnder(s.warehouse, ".parquet")), 0)
	s.daybook(0, "run", "--json").reports("dropped", "dropped")
}

func TestDropRemovesOneDatasetAndItsSchedule(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, 2, 8)
	alike := "  access_2:\n    source: ./raw\n    format: s3access\n" + unhurriedSchedule("look_back: 0")
	s.write("daybook.yaml", scheduled("every: 1h")+alike)
	tt := s.serveSchedule()
	s.daybook(0, "run")
	s.daybook(0, "sql", "CREATE TABLE access_notes (n int); INSERT INTO access_notes VALUES (1)")
	s.daybook(0, "schedule", "apply")
	must(t, os.Remove(s.filesUnder(s.raw, "")[0]))
	raw, before, others := len(s.filesUnder(s.raw, "")), s.contents(""), s.contents("/access_")

	s.daybook(2, "drop", "access_notes", "--yes").remarks("no dataset")
	s.daybook(2, "drop", "access").remarks("no terminal")
	s.daybook(0, "drop", "access", "--dry-run").prints("2024-01-01: 1 day (8 rows", "NO OTHER COPY")
	equal(t, "nothing changed", s.contents("") == before, true)
	s.daybook(0, "schedule", "list", "--json").prints(`"id":"daybook/access"`)

	s.daybook(0, "drop", "access", "--yes").remarks("Removed the table access with 2 days")
	equal(t, "left of it", s.contents("/access/")+s.contents("/access."), "")
	equal(t, "the others are as they were", s.contents("/access_") == others, true)
	equal(t, "raw files", len(s.filesUnder(s.raw, "")), raw)
	s.daybook(0, "schedule", "list", "--json").prints(`"id":"daybook/access_2"`)

	// With no server, and killed as soon as it has marked a day.
	tt.server.signal(syscall.SIGTERM).exits(0)
	killed := s.start("drop", "access_2", "--yes")
	killed.await("a dropped day", func() bool {
		_, err := os.Stat(filepath.Join(s.warehouse, "access_2", "day=2024-01-01"))
		return err != nil
	})
	_ = killed.cmd.Process.Kill() // It may have ended.
	<-killed.ended
	s.daybook(0, "drop", "access_2", "--yes")
	equal(t, "left of it", s.contents("/access_2"), "")

	tt = s.serveSchedule()
	for _, id := range []string{"daybook/access", "daybook/access/ticks", "daybook/access_2"} {
		_, err := tt.client.ScheduleClient().GetHandle(tt.ctx, id).Describe(tt.ctx)
		_, gone := errors.AsType[*serviceerror.NotFound](err)
		equal(t, id+" is gone", gone, true)
	}
	s.selects("SELECT n FROM access_notes", "1")
}
