package loggen_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/lines"
	"github.com/daybook/daybook/internal/source/loggen"
)

const day calendar.Day = "2024-01-01"

var s3access, _ = format.Lookup("s3access")

func TestLinesParseRiseThroughTheDayAndHaveTheOdditiesOfRealLogs(t *testing.T) {
	const total = 20_000
	g := loggen.New(1, day, total)
	row := make([]format.Value, len(s3access.Columns)+1)
	seen := map[string]bool{}
	var previous []byte
	var previousID string
	var size int
	last := day.Start().UnixMilli()
	for range total + 10 {
		line := bytes.TrimSuffix(g.AppendLine(nil), []byte("\n"))
		if !s3access.Parse(line, row) {
			t.Fatalf("does not parse: %s", line)
		}
		at, id, agent, hostID := row[2].Int, string(row[5].Text), row[16].Text, row[18]
		if at < last || calendar.Of(time.UnixMilli(at)) != day {
			t.Fatalf("time is out of order or outside the day: %s", line)
		}
		for oddity, found := range map[string]bool{
			"identical lines":       bytes.Equal(line, previous),
			"a shared request id":   id == previousID && !bytes.Equal(line, previous),
			"quotes in the agent":   bytes.ContainsRune(agent, '"'),
			"an old line":           hostID.Null,
			"the day's last minute": at > day.Add(1).Start().Add(-time.Minute).UnixMilli(),
		} {
			seen[oddity] = seen[oddity] || found
		}
		previous, previousID, last, size = line, id, at, size+len(line)
	}
	for oddity, found := range seen {
		if !found {
			t.Errorf("never saw %s", oddity)
		}
	}
	if mean := size / total; mean < 450 || mean > 550 {
		t.Errorf("mean line is %d bytes, want about 500", mean)
	}
}

func TestTheSeedDecidesTheObjects(t *testing.T) {
	spec := loggen.Spec{Seed: 1, Day: day, Lines: 200, Objects: 5, GzipEvery: 2}
	first := maps.Collect(loggen.Objects(spec))
	if !maps.EqualFunc(first, maps.Collect(loggen.Objects(spec)), bytes.Equal) {
		t.Error("the same seed gave other objects")
	}
	spec.Seed++
	for key := range loggen.Objects(spec) {
		if _, ok := first[key]; ok {
			t.Errorf("two seeds share the key %s", key)
		}
	}
}

func TestWriteDayReportsWhatIsOnDisk(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "raw")
	stats, err := loggen.WriteDay(dir, loggen.Spec{Seed: 3, Day: day, Lines: 1003, Objects: 7, GzipEvery: 3, UnparsedEvery: 10})
	if err != nil {
		t.Fatal(err)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	flatKey := regexp.MustCompile(`^2024-01-01(-\d\d){3}-[0-9A-F]{16}(\.gz)?$`)
	var found loggen.Stats
	var gzipped int
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		if !flatKey.MatchString(entry.Name()) {
			t.Errorf("key %s is not in the flat layout", entry.Name())
		}
		if strings.HasSuffix(entry.Name(), ".gz") && content[0] == 0x1f {
			gzipped++
		}
		count(t, content, &found)
	}
	if stats != found || found.Objects != 7 || found.Lines != 1003 || found.Unparsed != 100 || gzipped != 2 {
		t.Errorf("reported %+v, found %+v with %d gzipped", stats, found, gzipped)
	}
}

func TestWriteDayRefusesLinesWithoutObjects(t *testing.T) {
	if _, err := loggen.WriteDay(t.TempDir(), loggen.Spec{Day: day, Lines: 5}); err == nil {
		t.Error("no error")
	}
}

func count(t *testing.T, content []byte, stats *loggen.Stats) {
	t.Helper()
	stats.Objects++
	stats.Bytes += int64(len(content))
	r, err := lines.NewReader(bytes.NewReader(content), lines.Encoding{})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	row := make([]format.Value, len(s3access.Columns)+1)
	for {
		line, err := r.Next()
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		if stats.Lines++; !s3access.Parse(line, row) {
			stats.Unparsed++
		}
	}
}

func BenchmarkAppendLine(b *testing.B) {
	g := loggen.New(1, day, 1_000_000)
	var line []byte
	for b.Loop() {
		line = g.AppendLine(line[:0])
	}
}

// parseAll returns how many records there are, and fails unless each parses with no field left over.
func parseAll(t testing.TB, f *format.Format, object []byte) (records int) {
	row := make([]format.Value, len(f.Columns)+1)
	err := f.Records(bytes.NewReader(object), func(record format.Record) error {
		if records++; !f.ParseRecord(record, row) || !row[len(f.Columns)].Null {
			return fmt.Errorf("%s does not parse whole", record.Text)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return records
}

var formats = map[string]loggen.Format{"alb": loggen.ALB, "cloudtrail": loggen.CloudTrail}

func TestOtherFormatsParse(t *testing.T) {
	for name, kind := range formats {
		f, _ := format.Lookup(name)
		records := 0
		for _, object := range loggen.Objects(loggen.Spec{Format: kind, Seed: 1, Day: "2024-01-01", Lines: 5000, Objects: 7, GzipEvery: 2}) {
			records += parseAll(t, f, object)
		}
		if records != 5000 {
			t.Errorf("%s has %d records, want 5000", name, records)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for name, kind := range formats {
		f, _ := format.Lookup(name)
		for _, gzipEvery := range []int{0, 1} {
			b.Run(fmt.Sprintf("%s/gzip=%d", name, gzipEvery), func(b *testing.B) {
				objects := maps.Collect(loggen.Objects(loggen.Spec{Format: kind, Day: "2024-01-01", Lines: 10_000, Objects: 20, GzipEvery: gzipEvery}))
				for b.Loop() {
					for _, object := range objects {
						parseAll(b, f, object)
					}
				}
			})
		}
	}
}
