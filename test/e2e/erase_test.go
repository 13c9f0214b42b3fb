package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/daybook/daybook/test/testbed"
)

const (
	maskKey    = "the-key-of-the-masks"
	eraseDays  = 6
	privateLog = `{"ip":"192.0.2.7","user":"erased-anna","url":"/a","token":"masked-token"}
{"ip":"192.0.2.70","user":"kept-bob","url":"/b","note":"from 192.0.2.70"}
{"ip":"192.0.2.70","user":"kept-bob","url":"/healthz"}
{"ip":"192.0.2.7","user":"erased-anna", cut off
`
	privateConfig = `mask_key: env:DAYBOOK_MASK_KEY
datasets:
  access:
    source: ./raw
    format: jsonl
    columns: {ip: string, user: string, url: string, token: string}
    skip_rows: [{url: {matches: healthz$}}]
    mask: {user: hash, token: remove}
  whole:
    source: ./raw
    format: jsonl
    transactional: true
    columns: {ip: string}
`
)

// foldersWith returns the folders of the project in which some file has a match, two levels deep.
func (s *sandbox) foldersWith(pattern string) string {
	s.t.Helper()
	var folders []string
	for _, path := range s.filesUnder(s.dir, "") {
		content, err := testbed.Decoded([]byte(s.read(path)))
		must(s.t, err)
		if regexp.MustCompile(pattern).Match(content) {
			parts := strings.Split(filepath.Dir(strings.TrimPrefix(path, s.dir+"/")), "/")
			folders = append(folders, strings.Join(parts[:min(len(parts), 2)], "/"))
		}
	}
	return strings.Join(slices.Compact(folders), " ")
}

func TestAPersonIsErasedAndIsNowhereButInTheRawLogs(t *testing.T) {
	t.Parallel()
	const person = `192\.0\.2\.7([^0]|$)|erased-anna|masked-token`
	s := emptySandbox(t)
	s.env = append(s.env, "DAYBOOK_MASK_KEY="+maskKey)
	s.write("daybook.yaml", privateConfig)
	for i := range eraseDays {
		s.write(fmt.Sprintf("raw/2024-01-0%d.jsonl", i+1), privateLog)
	}
	s.daybook(0, "run").prints("(1 skipped, 1 withheld)")
	equal(t, "masked values", s.foldersWith("erased-anna|masked-token"), "raw warehouse/whole")

	erase := func(flags ...string) []string {
		return append([]string{"erase", "--column", "ip", "192.0.2.7"}, flags...)
	}
	before := s.contents("")
	s.daybook(0, erase("--dry-run")...).prints("1 by a word", "Found 18 rows for 1 value")
	s.daybook(2, erase()...).remarks("no terminal")
	s.launch("user\r\nerased-anna\r\n", filepath.Join(binDir, "daybook"), "erase", "--column", "user", "--values-from", "-", "--dry-run", "--json").
		exits(0).prints(`{"dataset":"access","day":"2024-01-01","rows":1`).remarks("1 line left out")
	equal(t, "nothing changed", s.contents("") == before, true)

	first := filepath.Join(s.warehouse, "_daybook/receipts/access/2024-01-01/state.json")
	receipt, killed := s.read(first), s.start(erase("--yes")...)
	killed.await("a write", func() bool { return s.read(first) != receipt })
	killed.signal(syscall.SIGKILL).exits(-1)
	s.daybook(0, "erase", "--list").prints("unfinished")

	var report struct {
		ID        string
		Complete  bool
		Rows      int
		Remaining []struct{ Kind string }
	}
	must(t, json.Unmarshal([]byte(s.daybook(0, erase("--yes", "--json")...).remarks("which stands").stdout.String()), &report))
	equal(t, "report", fmt.Sprint(report.Complete, report.Rows), "true 18")
	equal(t, "copies", strings.Count(fmt.Sprint(report.Remaining), "raw_logs"), 1)
	s.daybook(0, "erase", "--resume", report.ID, "--yes").prints("Erased 18 rows", "Copies that remain", "The raw logs in "+s.raw)
	s.daybook(0, "erase", "--list").prints(report.ID, "standing")

	s.write("raw/2024-01-01-late.jsonl", privateLog)
	s.daybook(0, "run")
	s.daybook(0, "verify").prints("(2 skipped, 2 withheld, 2 erased)")
	s.daybook(0, "status").prints("skip_rows: 7 rows", "Withheld: 7 records", "Erased on request: 14 rows")
	s.daybook(0, "report")
	s.selects("SELECT count(*), (SELECT count(*) FROM whole), min(ip) FROM access", "7,14,192.0.2.70")
	equal(t, "the person", s.foldersWith(person), "raw")
	equal(t, "the key", s.foldersWith(maskKey), "")
	equal(t, "someone else", s.foldersWith("kept-bob"), "raw warehouse/whole")
	equal(t, "Temporal's database is searched", strings.Contains(s.foldersWith("EraseRows"), "warehouse/_daybook"), true)

	s.daybook(0, "erase", "--cancel", report.ID).prints("has ended")
	s.daybook(0, "erase", "--list", "--json").prints(`"state":"cancelled"`)
	s.daybook(0, "run", "access", "--day", "2024-01-02", "--replace")
	s.selects("SELECT count(*) FROM access WHERE ip = '192.0.2.7'", "1")
	s.daybook(0, "sql", "ALTER TABLE access CLEAR COLUMN url", "--yes").remarks("will hold url again", "mask: {url: remove}")
}
