package cli

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

const byAccount = `layout: "{account}/{region}/{yyyy}/{MM}/{dd}/"`

// watchedLogs is a project whose receipts come from real runs. It numbers the days of January 2024, which begins on a Monday.
type watchedLogs struct {
	*testbed.Bed
	receiptsOnly
}

func newWatchedLogs(t *testing.T, settings ...string) watchedLogs {
	bed := testbed.Local(t, settings...)
	return watchedLogs{bed, receiptsOnly{t, filepath.Dir(bed.ConfigPath)}}
}

func january(n int) calendar.Day { return testbed.Day.Add(n - 1) }

func (w watchedLogs) deliver(account string, from, to, rows int) {
	for n := from; n <= to; n++ {
		w.Put(account+"/eu/"+january(n).Start().Format("2006/01/02")+"/a.log", testbed.Lines(uint64(n), rows))
	}
}

func (w watchedLogs) run(from, to int) {
	for n := from; n <= to; n++ {
		result := w.RunDay(workflows.DayInput{Dataset: testbed.Name, Day: string(january(n))})
		require.False(w.t, result.State.Troubled(), result.Error)
	}
}

func (w watchedLogs) check(to, status int, texts ...string) string {
	w.t.Helper()
	return w.call(status, "status --check --to "+string(january(to)), texts...)
}

func (w watchedLogs) lastLine(args string) (line statusLine) {
	lines := strings.Split(strings.TrimSpace(w.call(0, "status --json "+args)), "\n")
	w.must(json.Unmarshal([]byte(lines[len(lines)-1]), &line))
	return line
}

func TestOneOfThreeAccountsStops(t *testing.T) {
	w := newWatchedLogs(t, byAccount)
	w.deliver("111", 1, 18, 2)
	w.deliver("222", 1, 7, 3)
	w.deliver("333", 1, 18, 2)
	w.run(1, 7)
	w.check(7, 0, "every due day is complete")
	for _, to := range []int{8, 17} { // By the 17th, the 7 days before are silent too.
		w.run(8, to)
		shown := w.check(to, 1, "1 silent stream", "222/eu  silent since 2024-01-08", "no logs from 222/eu since 2024-01-08")
		require.NotContains(t, shown, "111/eu")
	}
	w.call(1, "status --check --from 2024-01-16 --to 2024-01-17", "222/eu")
	w.call(0, "report -o - --to 2024-01-17", "✕ 1 silent stream", "<title>2024-01-08 to 2024-01-17: 0 rows")
	line := w.lastLine("")
	require.Equal(t, map[string]int64{"111/eu": 2, "333/eu": 2}, line.Streams)
	require.Equal(t, map[string]calendar.Day{"222/eu": "2024-01-08"}, line.Silent)

	for pattern, status := range map[string]int{"222": 0, "2*/eu": 0, "22": 1, "111": 1} {
		w.Configure(byAccount, fmt.Sprintf("quiet: [%q]", pattern))
		w.check(17, status)
	}

	w.Configure(byAccount)
	future := calendar.Of(time.Now()).Add(400)
	w.Put("222/eu/"+future.Start().Format("2006/01/02")+"/a.log", testbed.Lines(1, 1))
	require.EqualValues(t, 1, w.RunDay(workflows.DayInput{Dataset: testbed.Name, Day: string(future)}).TargetRows)
	require.Equal(t, line.Silent, w.lastLine("").Silent, "a misdated file is no recovery")

	w.deliver("222", 18, 18, 1)
	w.run(18, 18)
	w.check(18, 0)
}

func TestWeekdayAndShortLivedStreamsRaiseNothing(t *testing.T) {
	w := newWatchedLogs(t, byAccount)
	w.deliver("office", 1, 5, 2)
	w.deliver("office", 8, 12, 2)
	w.deliver("trial", 1, 6, 2)
	w.run(1, 14)
	for to := 1; to <= 14; to++ {
		require.NotContains(t, w.check(to, 0), "Streams")
	}
}

func TestASharpDropIsShownWhileItLastsAndDoesNotFail(t *testing.T) {
	w := newWatchedLogs(t, byAccount)
	w.deliver("111", 1, 7, 10)
	w.deliver("111", 8, 9, 4)
	w.deliver("111", 10, 10, 5)
	w.run(1, 10)
	for _, to := range []int{8, 9} {
		w.check(to, 0, "111/eu  down to 4 rows on 2024-01-08, from 10 or more")
	}
	require.Equal(t, map[string]day.Drop{"111/eu": {Day: "2024-01-08", Rows: 4, Least: 10}}, w.lastLine("--to 2024-01-08").Drops)
	require.NotContains(t, w.check(10, 0), "down to")
}

func TestStreamsAreCountedAnewForAnotherLayoutAndForOldReceipts(t *testing.T) {
	w := newWatchedLogs(t)
	w.deliver("111", 1, 9, 2)
	w.deliver("222", 1, 7, 2)
	w.run(1, 7)

	w.Configure(byAccount) // The dataset was the stream, and is one no more.
	w.run(8, 8)
	w.check(8, 0, "Streams are not counted on 7 days, up to 2024-01-07")
	w.run(1, 7)
	require.NotContains(t, w.check(8, 1, "222/eu  silent"), "not counted")

	for n := 1; n <= 8; n++ { // As the last release wrote them.
		stored, err := w.Dataset.States.Load(t.Context(), january(n))
		w.must(err)
		stored.Receipt.Streams, stored.Receipt.Events = state.Streams{}, state.Events{}
		w.must(w.Dataset.States.Save(t.Context(), stored, cost.Cost{}))
	}
	w.check(8, 0, "not counted on 8 days")
	w.run(1, 8)
	w.check(8, 1, "222/eu  silent")

	w.Configure(`layout: "{account}/eu/{yyyy}/{MM}/{dd}/"`)
	w.run(9, 9)
	require.NotContains(t, w.check(9, 0), "silent")

	w.Configure()
	w.check(9, 0)
	w.run(10, 10)
	w.check(10, 1, "no logs from access since 2024-01-10")
}

func TestEachLoadBalancerIsAStream(t *testing.T) {
	const layout = `layout: "AWSLogs/{account}/elasticloadbalancing/{region}/{yyyy}/{MM}/{dd}/"`
	w := newWatchedLogs(t, "format: elb", layout)
	for name, days := range map[string]int{"web": 8, "api": 7} {
		for n := 1; n <= days; n++ {
			at := january(n).Start()
			w.Put(fmt.Sprintf("AWSLogs/111111111111/elasticloadbalancing/eu-west-1/%s/111111111111_elasticloadbalancing_eu-west-1_%s_%s_192.0.2.1_x.log",
				at.Format("2006/01/02"), name, at.Format("20060102T1504Z")),
				[]byte(at.Format("2006-01-02T15:04:05.000000Z")+" "+name+
					` 192.0.2.9:2817 10.0.0.1:80 0.000073 0.001048 0.000057 200 200 0 29 "GET http://example.com:80/ HTTP/1.1" "curl/7.38.0" - -`+"\n"))
		}
	}
	w.run(1, 8)
	w.check(8, 1, "no logs from 111111111111/eu-west-1/api since 2024-01-08:")
	w.Configure("format: elb")
	w.run(1, 8)
	w.check(8, 1, "no logs from api since 2024-01-08:")
}

func TestAnOpenDayFailsTheCheckOnceItIsDue(t *testing.T) {
	w := newWatchedLogs(t, "schedule: {every: 5m}", "format: jsonl", "columns: [{name: at, type: timestamp}]", "time_column: at")
	w.Put("2024-01-01.jsonl", []byte(`{"at": "2024-01-01T09:00:00Z"}`+"\n"+`{"at": "2024-01-01T09:58:07Z"}`+"\n"))
	_, err := w.Tick(january(1).Start().Add(10 * time.Hour))
	w.must(err)
	w.check(1, 1, "□ 1 open", "1 of 1 due day not complete", "No run has closed it", "the table has logs up to 2024-01-01 09:58:07 UTC")
	w.call(0, "report -o -", `title="2024-01-01: open, 2 rows"`, "<dt>Lag</dt>")

	newest := time.Date(2024, 1, 1, 9, 58, 7, 0, time.UTC)
	least := int64(time.Since(newest).Seconds())
	line := w.lastLine("")
	require.Equal(t, day.Open, line.State)
	require.GreaterOrEqual(t, *line.LagSeconds, least)
	require.LessOrEqual(t, *line.LagSeconds, int64(time.Since(newest).Seconds()))

	_, err = w.RunScheduled(january(2), 0)
	w.must(err)
	w.check(1, 0, "■ 1 complete")
}
