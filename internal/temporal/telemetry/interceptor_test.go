package telemetry

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"

	"github.com/daybook/daybook/activities"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/fault"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

type watched struct {
	*Monitor
	t   *testing.T
	bed *Bed
	log bytes.Buffer
}

func watch(t *testing.T, bed *Bed) *watched {
	w := &watched{t: t, bed: bed}
	var err error
	w.Monitor, err = New(bed.ConfigPath, slog.New(slog.NewJSONHandler(&w.log, nil)))
	Must(t, err)
	w.freshness.patience = readTimeout // A busy machine is no slow store.
	return w
}

func (w *watched) options() worker.Options {
	return worker.Options{Interceptors: []interceptor.WorkerInterceptor{w.Interceptor()}, DeadlockDetectionTimeout: readTimeout}
}

func (w *watched) run(dataset string) (result workflows.DayResult) {
	env := w.bed.Workflows().SetWorkerOptions(w.options())
	env.ExecuteWorkflow(workflows.CompactDay, workflows.DayInput{Dataset: dataset, Day: string(Day)})
	if err := env.GetWorkflowResult(&result); err != nil {
		return workflows.FailedDay(dataset, string(Day), err)
	}
	return result
}

func (w *watched) scrape() map[string]float64 {
	page := httptest.NewRecorder()
	w.handler().ServeHTTP(page, httptest.NewRequest("GET", "/metrics", nil))
	values := map[string]float64{}
	for line := range strings.Lines(page.Body.String()) {
		if space := strings.LastIndexByte(line, ' '); !strings.HasPrefix(line, "#") {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[space:]), 64)
			Must(w.t, err)
			values[line[:space]] = value
		}
	}
	return values
}

func (w *watched) shows(want map[string]float64) {
	w.t.Helper()
	got := w.scrape()
	for series, value := range want {
		if found, ok := got[series]; !ok || found != value {
			w.t.Errorf("%s = %v (present: %t), want %v", series, found, ok, value)
		}
	}
}

// logged checks every line of the log so far.
func (w *watched) logged(want ...string) {
	w.t.Helper()
	var got []string
	for text := range strings.Lines(w.log.String()) {
		var line struct {
			Level, Msg, Dataset, Day, State, Kind string
			QueryID                               string `json:"query_id"`
		}
		Must(w.t, json.Unmarshal([]byte(text), &line))
		got = append(got, strings.Join(strings.Fields(strings.Trim(fmt.Sprint(line), "{}")), " "))
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		w.t.Errorf("logged:\n%s\nwant:\n%s", got, want)
	}
}

func TestDaysAreCountedAndLogged(t *testing.T) {
	bed := Local(t)
	bed.Put(Key(1), Lines(1, 30))
	w := watch(t, bed)
	first := w.run(Name)
	w.run("ACCESS")
	if first.BytesScanned == 0 {
		t.Fatalf("the run spent nothing: %+v", first)
	}
	bed.Put(Key(1), Lines(2, 20))
	rewritten := w.run(Name)
	w.run("typo")

	w.shows(map[string]float64{
		`daybook_rows_inserted_total{dataset="access"}`:          30,
		`daybook_queries_total{dataset="access"}`:                float64(first.Queries + rewritten.Queries),
		`daybook_scanned_bytes_total{dataset="access"}`:          float64(first.BytesScanned + rewritten.BytesScanned),
		`daybook_days_total{dataset="access",state="complete"}`:  2,
		`daybook_days_total{dataset="access",state="mismatch"}`:  1,
		`daybook_days_total{dataset="access",state="failed"}`:    0,
		`daybook_days_total{dataset="(unknown)",state="failed"}`: 1,
	})
	w.logged(
		"INFO Day ended access 2024-01-01 complete",
		"INFO Day ended access 2024-01-01 complete",
		"WARN Step failed access 2024-01-01 Mismatch",
		"ERROR Day ended access 2024-01-01 mismatch Mismatch",
		"WARN Step failed typo 2024-01-01 Usage",
		"ERROR Day ended typo 2024-01-01 refused Usage",
	)
}

func TestRetriesAreCountedByCauseAndPaidForOnce(t *testing.T) {
	w := watch(t, Local(t))
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(w.SDKLogger()))
	var spent cost.Reading
	for i, kind := range []fault.Kind{fault.Contended, fault.Throttled, fault.Throttled, fault.TooBig, ""} {
		env := suite.NewTestActivityEnvironment().SetWorkerOptions(w.options())
		env.SetHeartbeatDetails(spent)
		spent = cost.Reading{Cost: spent.Plus(cost.Cost{Queries: 1, Requests: 3, BytesScanned: 100, Dollars: cost.Dollar / 4}), QueryID: fmt.Sprint("q", i)}
		env.RegisterActivityWithOptions(func(ctx context.Context, _ activities.InsertInput) (cost.Reading, error) {
			if kind == "" {
				return spent, nil
			}
			activity.RecordHeartbeat(ctx, spent)
			return cost.Reading{}, temporal.NewApplicationErrorWithOptions("no", string(kind), temporal.ApplicationErrorOptions{NonRetryable: !kind.Retryable()})
		}, activity.RegisterOptions{Name: "Insert"})
		_, err := env.ExecuteActivity("Insert", activities.InsertInput{DayRef: activities.DayRef{Dataset: Name, Day: Day}})
		if (err == nil) != (kind == "") {
			t.Fatalf("attempt %d: %v", i, err)
		}
	}
	w.shows(map[string]float64{
		`daybook_retries_total{cause="Contended",dataset="access"}`: 1,
		`daybook_retries_total{cause="Throttled",dataset="access"}`: 2,
		`daybook_retries_total{cause="TooBig",dataset="access"}`:    1,
		`daybook_retries_total{cause="Evicted",dataset="access"}`:   0,
		`daybook_queries_total{dataset="access"}`:                   5,
		`daybook_requests_total{dataset="access"}`:                  15,
		`daybook_scanned_bytes_total{dataset="access"}`:             500,
		`daybook_cost_dollars_total{dataset="access"}`:              1.25,
	})
	w.logged(
		"INFO Retrying access 2024-01-01 Contended q0",
		"WARN Retrying access 2024-01-01 Throttled q1",
		"WARN Retrying access 2024-01-01 Throttled q2",
		"WARN Retrying access 2024-01-01 TooBig q3",
	)
}

func TestReplayCountsNothing(t *testing.T) {
	w := watch(t, Local(t))
	paths, err := filepath.Glob("../../../workflows/testdata/*/day-smooth.json.gz")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no history: %v", err)
	}
	packed, err := os.ReadFile(paths[0])
	Must(t, err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	Must(t, err)
	history, err := client.HistoryFromJSON(unpacker, client.HistoryJSONOptions{})
	Must(t, err)
	replayer, err := worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{Interceptors: w.options().Interceptors, DisableDeadlockDetection: true})
	Must(t, err)
	replayer.RegisterWorkflow(workflows.CompactDay)
	Must(t, replayer.ReplayWorkflowHistory(log.NewStructuredLogger(slog.New(slog.DiscardHandler)), history))

	for series, value := range w.scrape() {
		if strings.HasPrefix(series, "daybook_") && strings.Contains(series, "_total") && value != 0 {
			t.Errorf("%s = %v", series, value)
		}
	}
	w.logged()
}
