package cli

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

const (
	june       = "--from 2024-06-01 --to 2024-06-02"
	moveToJune = "UPDATE access SET ts = TIMESTAMP '2024-06-01 12:00:00' WHERE n = 2"
)

// changeState changes the state file of 1 January.
func (b eventBed) changeState(change func(*state.State)) {
	tx, err := b.Dataset.Open(b.T.Context(), testbed.Day)
	require.NoError(b.T, err)
	change(tx.State)
	require.NoError(b.T, tx.Save(b.T.Context()))
}

func (b eventBed) verify() {
	require.Equal(b.T, day.Complete, b.Dataset.Audit(b.T.Context(), testbed.Day).State)
}

func TestASpanFindsLateEventsAndReadsNoOtherDays(t *testing.T) {
	for _, kind := range []string{"transactional: false", "transactional: true"} {
		b := lateEvents(t, testbed.Local, kind)
		b.checkLateEventsAreFound()
		b.want("--to 2024-01-01T10:00", allEvents, "1")
		b.want("--from 2024-01-01T10:00", allEvents, "2 3 4 5")
		b.want(june, "SELECT count(*) FROM access", "0")
		b.checkOtherDaysAreNotRead()
		_, _, status := b.sql(newYear, allEvents)
		require.NotZero(t, status)
	}
}

func TestNoDatasetEscapesTheSpan(t *testing.T) {
	b := lateEvents(t, testbed.Local)
	b.checkShapesOfQueries("memory")
	for _, query := range []string{
		"SELECT max(a.n) FROM other, 'access' a",
		"SELECT max(a.n) FROM other, memory.access a",
		"SELECT max(a.n) FROM other JOIN (SELECT 1 WHERE true) ON true, a: access",
		"SELECT (FROM access SELECT max(n)) FROM other",
		"SELECT max FROM other, (SUMMARIZE access) WHERE column_name = 'n'",
		"(WITH x AS (FROM access) SELECT n FROM x) ORDER BY n DESC LIMIT 1",
		"WITH access AS (WITH x AS (FROM access) FROM x) SELECT max(n) FROM access",
		"SELECT * FROM (WITH x AS (FROM daybook.access) SELECT max(n) FROM x)",
	} {
		b.want(newYear, query, "3")
	}
	for query, want := range map[string]string{
		"FROM other, query_table('acc' || 'ess')":                       "no telling which tables",
		"FROM query('FROM access')":                                     "no telling which tables",
		"WITH access AS (SELECT 1) FROM daybook.access":                 "give that query another",
		"FROM (WITH access AS (FROM access) FROM access)":               "give it another",
		"WITH RECURSIVE access (n) AS (SELECT 1) FROM access":           "give it another",
		"FROM elsewhere.daybook.access":                                 "leave out elsewhere",
		"SELECT * FROM access FOR VERSION AS OF 1":                      "earlier version",
		"SELECT access, count(other) FROM (SELECT 1 access, 2 other) t": "names none",
		"DELETE FROM access":                                            "would not limit a write",
	} {
		b.wantRefused(newYear, query, want)
	}
	b.want(newYear, "SHOW TABLES", "access other")
	b.wantRefused("--from 2024-01-01 --to 2024-01-01", allEvents, "the end is left out")
	b.wantRefused("--to noon", allEvents, `--to: "noon" is not a time`)
}

func TestASpanRefusesADatasetThatCopiesATable(t *testing.T) {
	b := eventBed{&testbed.Bed{T: t, ConfigPath: t.TempDir() + "/daybook.yaml"}}
	for name, value := range map[string]string{"AWS_ENDPOINT_URL": "http://127.0.0.1:1", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_REGION": "us-east-1", "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"} {
		t.Setenv(name, value)
	}
	config := "engine: athena\nwarehouse: s3://lake/w\ndatasets:\n  copy: {source_table: raw.a, target_table: logs.b, day_column: day, key: id}\n"
	require.NoError(t, os.WriteFile(b.ConfigPath, []byte(config), 0o644))
	b.wantRefused(newYear, "SELECT * FROM logs.b", "copy copies a table")
}

func TestBoundsFollowLateObjectsEditsAndRebuilds(t *testing.T) {
	b := lateEvents(t, testbed.Local)
	b.deliver(testbed.Day, 2, event(6, "2023-12-30T00:00:00Z"))
	b.want("--to 2024-01-01T11:00", allEvents, "1 2 6")
	b.want(newYear, allEvents, "1 2 3")

	b.Put(keyOn(testbed.Day, 3), []byte(event(7, "2024-06-01T00:00:00Z")[:20]))
	b.load(testbed.Name, testbed.Day)
	b.deliver(testbed.Day, 3, event(7, "2024-06-01T00:00:00Z"))
	b.want(june, allEvents, "7")

	b = lateEvents(t, testbed.Local)
	_, err := b.Convert()
	require.NoError(t, err)
	b.Configure("format: jsonl", eventColumns) // Another machine still has the config of the plain table.
	b.want(newYear, allEvents, "1 2 3")
	b.Configure("format: jsonl", eventColumns, "transactional: true")
	b.Edit(moveToJune)
	b.want(june, allEvents, "2")
	b.Edit("UPDATE access SET ts = IF(n = 1, TIMESTAMP '0001-01-01', TIMESTAMP '20000-01-01') WHERE n < 3")
	b.want("--to 1000-01-01", allEvents, "1")
	b.want("--from 9999-12-31T23:59:59.999", allEvents, "2")
	b.RunDay(workflows.DayInput{Dataset: testbed.Name, Day: string(testbed.Day), Replace: true, DiscardEdits: true})
	b.want(newYear, allEvents, "1 2 3")
	b.checkOtherDaysAreNotRead()
}

func TestADayIsReadWhileItsRowsAreAheadOfItsReceipt(t *testing.T) {
	b := lateEvents(t, testbed.Local)
	b.Put(keyOn(testbed.Day, 2), []byte(event(6, "2024-06-01T00:00:00Z")))
	plan, err := b.Dataset.EnsurePartitions(t.Context(), testbed.Day, day.Options{})
	require.NoError(t, err)
	err = b.Dataset.Insert(t.Context(), testbed.Day, plan.Fingerprint, plan.Parts[0], "test")
	require.NoError(t, err)
	require.Contains(t, b.want(june, allEvents, "6"), "2024-01-01 (pending)")
}

func TestADayIsReadAfterAnUpdateThatDiedBeforeItsCount(t *testing.T) {
	for _, version1 := range []bool{false, true} {
		b := lateEvents(t, testbed.Local, "transactional: true")
		if version1 { // With its object gone, it cannot gain sums of values.
			b.AsVersion1()
			b.Remove(keyOn(testbed.Day, 1))
		}
		var before state.Events
		b.changeState(func(s *state.State) { before = s.Receipt.Events })
		b.Edit(moveToJune)
		b.changeState(func(s *state.State) { // As the commit leaves it.
			require.Equal(t, !version1, s.Receipt.ByValues)
			s.Receipt.Events, s.Receipt.TableFiles = before, map[bool]string{true: "the old files"}[version1]
		})
		b.want(june, allEvents, "2")
	}
}

func TestTicksWidenAnOpenDay(t *testing.T) {
	b := eventBed{testbed.Local(t, "format: jsonl", eventColumns, "schedule: {every: 5m}")}
	for n, at := range []string{"2024-01-01T09:00:00Z", "2023-12-30T00:00:00Z", "2024-01-01T10:00:00Z"} {
		b.Put(keyOn(testbed.Day, n), []byte(event(n, at)))
		_, err := b.Tick(testbed.Day.Start().Add(12 * time.Hour))
		require.NoError(t, err)
	}
	require.Contains(t, b.want("--to 2023-12-31", allEvents, "1"), "2024-01-01 (open)")
	b.want("--from 2024-01-01T10:00", allEvents, "2")
}

func TestAnAgeCountsBackFromNow(t *testing.T) {
	b, now := eventBed{testbed.Local(t, "format: jsonl", eventColumns)}, time.Now()
	ago := func(hours time.Duration) string { return now.Add(-hours * time.Hour).Format(time.RFC3339) }
	b.deliver(testbed.Day, 1, event(1, ago(1)), event(3, ago(3)))
	require.Contains(t, b.want("--from 2h", allEvents, "1"), string(calendar.Of(now)))
}

func TestReceiptsWithoutTimesAreReadUntilVerify(t *testing.T) {
	b := lateEvents(t, testbed.Local)
	b.changeState(func(s *state.State) { s.Receipt.Events = state.Events{} })
	b.deliver(testbed.Day, 2, event(6, "2023-12-30T00:00:00Z")) // Its time alone would be too narrow.
	require.Contains(t, b.want(newYear, allEvents, "1 2 3"), "access has 1 day with no event times")
	b.verify()
	b.checkOtherDaysAreNotRead()
}

func TestTheTimeColumnCanBeNamedChangedAndAdded(t *testing.T) {
	const columns = "columns: {n: int, ts: timestamp, seen: timestamp, due: date}"
	b := eventBed{testbed.Local(t, "format: jsonl", "columns: {n: int, ts: timestamp, seen: timestamp}")}
	b.deliver(testbed.Day, 1, `{"n": 1, "ts": "2024-01-01T10:00:00Z", "seen": "2024-06-01T10:00:00Z", "due": "2024-01-01"}`+"\n")
	b.wantRefused(june, allEvents, "give the dataset a time_column")
	b.Configure("format: jsonl", columns, "time_column: ts")
	b.verify()
	b.want(june, allEvents, "")
	b.Configure("format: jsonl", columns, "time_column: Seen")
	b.want(june, allEvents, "1")

	b.Configure("format: jsonl", columns, "time_column: due")
	b.verify()
	require.Contains(t, b.want(newYear, allEvents, ""), "access has no due in any row of 2024-01-01")
	b.RunDay(workflows.DayInput{Dataset: testbed.Name, Day: string(testbed.Day), Replace: true})
	require.Empty(t, b.want(newYear, allEvents, "1"))
	b.wantRefused("--from 2024-01-01T09:00", allEvents, "has only dates")
}

func TestASpanSaysWhichEventsWereClearedOrDropped(t *testing.T) {
	b := lateEvents(t, testbed.Local)
	require.NoError(t, b.Dataset.Drop(t.Context(), "2024-01-03", false))
	require.Contains(t, b.want(newYear, allEvents, "1 2"), "2024-01-03 (dropped)")
	b.Edit(`ALTER TABLE access CLEAR COLUMN ts`)
	require.Contains(t, b.want(newYear, allEvents, ""), "access has no ts in any row of 2024-01-01")
}

func TestCloudFrontsTimeIsItsDateAndItsClock(t *testing.T) {
	b := checkCloudFront(t, testbed.Local)
	b.Put("E1.2024-01-04-10.abcd1234.gz", testbed.Gzip([]byte(cloudFrontHead+"2024-01-01\t24:00:00\t3\n")))
	b.load(testbed.Name, "2024-01-04")
	b.want("--from 2024-01-02", "SELECT sc_bytes FROM access", "3")

	b.Configure("format: cloudfront", "columns: {billed: date}", "time_column: billed")
	require.Empty(t, b.Dataset.EventTime.Clock)
}
