package cli

import (
	"fmt"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/project"
	"github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

// eventBed is a dataset of numbered events, which `daybook sql` is asked about.
type eventBed struct{ *testbed.Bed }

const (
	eventColumns = "columns: {n: int, ts: timestamp}"
	allEvents    = "SELECT n FROM access ORDER BY n"
	newYear      = "--from 2024-01-01 --to 2024-01-02"
)

func event(n int, at string) string { return fmt.Sprintf(`{"n": %d, "ts": %q}`+"\n", n, at) }

func keyOn(date calendar.Day, n int) string { return fmt.Sprintf("%s-10-00-00-%016X", date, n) }

func (b eventBed) deliver(date calendar.Day, n int, records ...string) {
	b.T.Helper()
	b.Put(keyOn(date, n), []byte(strings.Join(records, "")))
	b.load(testbed.Name, date)
}

func (b eventBed) load(dataset string, date calendar.Day) {
	b.T.Helper()
	result := b.RunDay(workflows.DayInput{Dataset: dataset, Day: string(date)})
	require.Equal(b.T, day.Complete, result.State, result.Error)
}

// lateEvents has events 1 to 3 on 1 January, of which 3 was delivered on the 3rd. Events 4 and 5 are later.
func lateEvents(t *testing.T, bed testbed.Maker, settings ...string) eventBed {
	b := eventBed{bed(t, append(settings, "format: jsonl", eventColumns)...)}
	b.deliver("2024-01-01", 1, event(1, "2024-01-01T00:00:00Z"), event(2, "2024-01-01T10:00:00Z"), "no time\n")
	b.deliver("2024-01-03", 1, event(3, "2024-01-01T23:59:59.9999Z"), event(4, "2024-01-02T00:00:00Z"), event(5, "2024-01-03T05:00:00Z"))
	return b
}

// addOther adds a dataset that has event 3 on 1 January and event 1 on the 2nd, both delivered on the 2nd.
func (b eventBed) addOther() {
	source := strings.TrimSuffix(b.Dataset.Config.Source, "/") + "2"
	text, err := os.ReadFile(b.ConfigPath)
	require.NoError(b.T, err)
	text = fmt.Appendf(text, "  other: {source: %q, format: jsonl, %s}\n", source, eventColumns)
	require.NoError(b.T, os.WriteFile(b.ConfigPath, text, 0o644))
	raw, err := project.OpenStore(b.T.Context(), source, b.Dataset.Config.AWS)
	require.NoError(b.T, err)
	require.NoError(b.T, raw.Put(b.T.Context(), keyOn("2024-01-02", 1), []byte(event(3, "2024-01-01T01:00:00Z")+event(1, "2024-01-02T01:00:00Z"))))
	b.load("other", "2024-01-02")
}

// sql returns the rows with spaces between them.
func (b eventBed) sql(flags, query string) (rows, notes string, status int) {
	var out, err strings.Builder
	status = Main(append([]string{"-c", b.ConfigPath, "sql", "-o", "csv", query}, strings.Fields(flags)...), nil, &out, &err)
	_, rows, _ = strings.Cut(strings.TrimSpace(out.String()), "\n")
	return strings.ReplaceAll(rows, "\n", " "), strings.Join(strings.Fields(err.String()), " "), status
}

func (b eventBed) want(flags, query, want string) (notes string) {
	b.T.Helper()
	rows, notes, status := b.sql(flags, query)
	if status != exitDone || rows != want {
		b.T.Errorf("got %q and status %d, want %q\nfrom: %s %s\n%s", rows, status, want, flags, query, notes)
	}
	return notes
}

func (b eventBed) wantRefused(flags, query, want string) {
	b.T.Helper()
	if rows, notes, status := b.sql(flags, query); status != exitUsage || !strings.Contains(notes, want) {
		b.T.Errorf("got %q and status %d, want a refusal with %q\nfrom: %s %s\n%s", rows, status, want, flags, query, notes)
	}
}

// damage overwrites a day's files, so that a query which reads them fails.
func (b eventBed) damage(date calendar.Day) {
	damaged := 0
	for key := range b.Snapshot() {
		if strings.HasPrefix(key, testbed.Name+"/") && strings.Contains(path.Dir(key), string(date)) {
			require.NoError(b.T, b.Warehouse.Put(b.T.Context(), key, []byte("not Parquet at all")))
			damaged++
		}
	}
	require.NotZero(b.T, damaged)
}

func (b eventBed) checkLateEventsAreFound() {
	require.Empty(b.T, b.want(newYear, allEvents, "1 2 3"))
	recorded, err := b.Dataset.Status(b.T.Context())
	require.NoError(b.T, err)
	const layout = "2006-01-02 15:04:05.000"
	require.Equal(b.T, "2024-01-01 23:59:59.999", recorded[1].FirstEvent.Format(layout))
	require.Equal(b.T, "2024-01-03 05:00:00.000", recorded[1].LastEvent.Format(layout))
}

func (b eventBed) checkOtherDaysAreNotRead() {
	b.damage("2024-01-01")
	notes := b.want("--from 2024-01-01T10:00:00.001 --to 2024-01-03T05:00", allEvents, "3 4")
	require.Equal(b.T, "access is not complete for 2024-01-02 (no receipt), so events may be missing.", notes)
}

// checkShapesOfQueries has those that both dialects take.
func (b eventBed) checkShapesOfQueries(catalog string) {
	b.addOther()
	names := strings.NewReplacer("DB", b.Project.Config.Database, "CATALOG", catalog)
	for query, want := range map[string]string{
		`SELECT DB.access.n FROM CATALOG."DB" . /* x */ "ACCESS" ORDER BY 1 DESC`:                                                  "3 2 1",
		`SELECT a.n FROM access a JOIN DB.other ON a.n = other.n`:                                                                  "3",
		`(SELECT n FROM access) UNION ALL (SELECT n FROM other) ORDER BY 1 DESC`:                                                   "3 3 2 1",
		`WITH"x"AS (SELECT n FROM access WHERE n NOT IN (SELECT n FROM other)) SELECT * FROM x ORDER BY 1`:                         "1 2",
		`WITH a AS (TABLE access), access AS (SELECT n + 10 n FROM DB.access) SELECT n FROM a UNION TABLE access ORDER BY 1`:       "1 2 3 11 12 13",
		`WITH RECURSIVE r (n) AS (SELECT max(n) FROM access UNION ALL SELECT n - 1 FROM r WHERE n > 2) SELECT n FROM r ORDER BY 1`: "2 3",
	} {
		b.want(newYear, names.Replace(query), want)
	}
	plan, notes, _ := b.sql(newYear, "EXPLAIN SELECT n FROM access")
	require.Regexp(b.T, `\bts\b`, plan, notes)
}

// checkCloudFront has its time in two columns.
func checkCloudFront(t *testing.T, bed testbed.Maker) eventBed {
	b := eventBed{bed(t, "format: cloudfront")}
	b.Put("E1.2024-01-03-10.abcd1234.gz", testbed.Gzip([]byte(cloudFrontHead+"2024-01-01\t10:00:00\t1\n2024-01-01\t23:59:59\t2\n")))
	b.load(testbed.Name, "2024-01-03")
	b.want("--from 2024-01-01T23:59:59 --to 2024-01-02", "SELECT sc_bytes FROM access", "2")
	return b
}

const cloudFrontHead = "#Version: 1.0\n#Fields: date time sc-bytes\n"
