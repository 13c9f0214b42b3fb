package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/daybook/daybook/internal/source/loggen"
)

const complete = "complete"

func TestFromInitToQuery(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, 2, 400)
	must(t, os.Remove(filepath.Join(s.dir, "daybook.yaml")))
	s.daybook(0, "init").prints("8 objects", "s3access", "2024-01-01 to 2024-01-02", "Next: daybook run")
	s.daybook(0, "plan", "--day", "2024-01-01").prints("4 objects, 4 to read", " read.", "Athena would scan")
	s.daybook(0, "status").remarks("no receipts yet")
	equal(t, "files after plan and status", len(s.filesUnder(s.warehouse, "")), 0)
	s.daybook(3, "verify", "--json").remarks("daybook run").reports("pending", "pending")

	first := s.daybook(0, "run", "ACCESS", "--day", "2024/1/1", "--json").remarks("4 lines did not parse")
	equal(t, "inserted", first.reports(complete).InsertedRows, 400)
	var fields map[string]json.RawMessage
	must(t, json.Unmarshal([]byte(first.stdout.String()), &fields))
	for name := range strings.FieldsSeq("dataset day state objects source_rows target_rows unparsed_rows inserted_rows queries bytes_scanned") {
		equal(t, "has "+name, fields[name] != nil, true)
	}
	_, advice, _ := strings.Cut(first.stderr.String(), "\n  daybook ")
	shown := s.launch("", "sh", "-c", `"$0" `+advice, filepath.Join(binDir, "daybook")).exits(0)
	equal(t, "unparsed lines that the advice shows", strings.Count(shown.stdout.String(), "2024-01-01-"), 4)

	ranged := s.daybook(0, "run", "--from", "2024-01-01", "--to", "2024-01-03", "--parallel", "3", "--json")
	equal(t, "inserted", ranged.reports(complete, complete, "empty").InsertedRows, 400)
	s.holdsExactlyTheSource()
	again := s.daybook(0, "run").prints("DATASET", "access   2024-01-02  complete").remarks("0 rows inserted, nothing read")
	equal(t, "escapes in a pipe", strings.Contains(again.String(), "\x1b"), false)
	equal(t, "verified rows", s.daybook(0, "verify", "--json").reports(complete, complete).TargetRows, 800)
	equal(t, "bytes read for status", s.daybook(0, "status", "--json").reports(complete, complete, "empty").BytesScanned, 0)

	equal(t, "csv", s.daybook(0, "sql", "SELECT day, count(*) AS n FROM access GROUP BY 1 ORDER BY 1", "--output", "csv").stdout.String(),
		"day,n\n2024-01-01,400\n2024-01-02,400\n")
	script := "\uFEFF-- two\r\nSELECT 1.5 AS n, true AS b, NULL AS z, 'nan'::DOUBLE AS f;\r\nSELECT '7' AS s;"
	equal(t, "json", s.launch(script, filepath.Join(binDir, "daybook"), "sql", "-f", "-", "--output", "json", "--yes").exits(0).stdout.String(),
		`{"n":1.5,"b":true,"z":null,"f":"NaN"}`+"\n"+`{"s":"7"}`+"\n")
	s.daybook(0, "sql", "DESCRIBE access").prints("line_checksum")
	s.daybook(1, "sql", "SELECT nothing_like_it FROM access").remarks("nothing_like_it")
	equal(t, "output of a refused script", s.daybook(2, "sql", "SELECT 1;\nDELETE FROM access").remarks("no terminal").stdout.String(), "")
}

func TestPublicSamples(t *testing.T) {
	t.Parallel()
	s := emptySandbox(t)
	samples, err := filepath.Abs("../../../shared/samples/s3access")
	must(t, err)
	if _, err := os.Stat(samples); err != nil {
		t.Skip("the public samples are not beside this checkout")
	}
	s.raw = samples
	s.daybook(0, "init", "--source", samples)
	allComplete := slices.Repeat([]string{complete}, len(s.daybook(0, "run", "--json").days()))
	s.holdsExactlyTheSource()
	again := s.daybook(0, "run", "--json").reports(allComplete...)
	equal(t, "inserted and read", again.InsertedRows+again.BytesScanned, 0)
	equal(t, "unparsed", again.UnparsedRows, 6)
	for statement, want := range map[string]string{
		"SELECT count(*) FROM access WHERE requestid = '12022757484239F5'":                        "8",
		"SELECT httpstatus, bytessent, useragent FROM access WHERE source_object LIKE 'otel%'":    "200,113,S3Console/0.4",
		`SELECT bytessent FROM access WHERE source_object LIKE '%odd-q%' AND useragent LIKE '"%'`: "12",
	} {
		_, got, _ := strings.Cut(s.daybook(0, "sql", statement, "--output", "csv").stdout.String(), "\n")
		equal(t, statement, got, want+"\n")
	}
}

func TestLateObjectsAndDamage(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, 1, 4000)
	full := s.daybook(0, "run", "--json").reports(complete)
	early := s.tableFiles()

	s.generate(loggen.Spec{Seed: 2, Day: "2024-01-01", Lines: 10, Objects: 1})
	s.daybook(3, "verify", "--json").reports("pending")
	// Spoiling the older objects, with their sizes and times kept, shows that they are not read again.
	restore := s.spoil(s.rowsIn(early...))
	late := s.daybook(0, "run", "--json").reports(complete)
	restore()
	equal(t, "inserted", late.InsertedRows, 10)
	equal(t, "read under a tenth of the day, with the proof", late.BytesScanned > 0 && late.BytesScanned*10 < full.BytesScanned, true)
	s.holdsExactlyTheSource()

	lateFile := slices.DeleteFunc(s.tableFiles(), func(path string) bool { return slices.Contains(early, path) })[0]
	lateObject := slices.Collect(maps.Keys(s.rowsIn(lateFile)))[0].object
	content := s.read(lateFile)
	must(t, os.Remove(lateFile))
	s.daybook(3, "verify", "--json").prints(lateObject).reports("mismatch")
	equal(t, "repaired", s.daybook(0, "run", "--json").reports(complete).InsertedRows, 10)
	s.holdsExactlyTheSource()

	must(t, os.WriteFile(filepath.Join(filepath.Dir(lateFile), "copy.parquet"), []byte(content), 0o644))
	s.daybook(3, "verify").remarks(lateObject)
	s.daybook(3, "run", "--day", "2024-01-01", "--json").remarks(lateObject).reports("mismatch")
	s.write("raw/2024-01-02-00-00-00-A.gz", "\x1f\x8b\x08broken")
	s.daybook(3, "run", "--json").reports("mismatch", "failed")
	s.daybook(0, "status").prints("mismatch", lateObject, "failed")
}

// spoil overwrites the objects of these rows in a way that no listing shows.
func (s *sandbox) spoil(of rows) (restore func()) {
	names := map[string]bool{}
	for row := range of {
		names[row.object] = true
	}
	replace := func(path, content string) {
		info, err := os.Stat(path)
		must(s.t, err)
		must(s.t, os.WriteFile(path, []byte(content), 0o644))
		must(s.t, os.Chtimes(path, info.ModTime(), info.ModTime()))
	}
	originals := map[string]string{}
	for _, path := range s.filesUnder(s.raw, "") {
		if names[strings.TrimSuffix(filepath.Base(path), ".gz")] {
			originals[path] = s.read(path)
			replace(path, strings.Repeat("x", len(originals[path])))
		}
	}
	equal(s.t, "objects spoiled", len(originals), len(names))
	return func() {
		for path, content := range originals {
			replace(path, content)
		}
	}
}

func TestDemo(t *testing.T) {
	t.Parallel()
	s := emptySandbox(t)
	s.env = append(s.env, "TEMPORAL_PROFILE=none-such") // The demo never looks at Temporal's settings.
	s.raw, s.warehouse = filepath.Join(s.dir, "daybook-demo", "raw"), filepath.Join(s.dir, "daybook-demo", "warehouse")
	for range 2 {
		s.daybook(0, "demo").prints("150,000 rows inserted", "3 days complete: 0 rows inserted, nothing read", "exactly once",
			"403  AccessDenied  REST.GET.OBJECT      3032")
		s.holdsExactlyTheSource()
	}

	s.write("mine/daybook.yaml", plainConfig)
	s.write("mine/warehouse/access/keep", "mine")
	s.daybook(2, "demo", "--dir", "mine").remarks("not empty")
	equal(t, "files in the user's folder", len(s.filesUnder(filepath.Join(s.dir, "mine"), "")), 2)
}
