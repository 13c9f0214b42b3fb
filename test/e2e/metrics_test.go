package e2e

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"go.temporal.io/sdk/client"
)

// monitored is a daybook-worker and where it serves.
type monitored struct {
	*process
	address string
}

func (s *sandbox) monitoredWorker() monitored {
	s.t.Helper()
	p := s.launch("", filepath.Join(binDir, "daybook-worker"), "--listen", "127.0.0.1:0", "--log-level", "DEBUG")
	p.awaitText(`"msg":"Ready"`)
	found := regexp.MustCompile(`"listen":"(127\.0\.0\.1:\d+)"`).FindStringSubmatch(p.stderr.String())
	if found == nil {
		s.t.Fatalf("no address in %s", p)
	}
	return monitored{p, found[1]}
}

func (w monitored) get(path string) (status int, body string) {
	w.t.Helper()
	response, err := http.Get("http://" + w.address + path)
	must(w.t, err)
	defer func() { must(w.t, response.Body.Close()) }()
	content, err := io.ReadAll(response.Body)
	must(w.t, err)
	return response.StatusCode, string(content)
}

func (w monitored) awaitHealth(status int, text string) {
	w.t.Helper()
	w.await("the health "+text, func() bool {
		got, body := w.get("/healthz")
		return got == status && strings.Contains(body, text)
	})
}

// metric returns the value of the first series that matches the pattern, or -1.
func (w monitored) metric(pattern string) float64 {
	w.t.Helper()
	_, page := w.get("/metrics")
	found := regexp.MustCompile(`(?m)^` + pattern + ` (\S+)$`).FindStringSubmatch(page)
	if found == nil {
		return -1
	}
	value, err := strconv.ParseFloat(found[1], 64)
	must(w.t, err)
	return value
}

func (w monitored) showsAgeSince(end time.Time) {
	w.t.Helper()
	const series = `daybook_last_complete_day_age_seconds{dataset="access"}`
	w.await("a finite age", func() bool { age := w.metric(series); return age >= 0 && age <= time.Since(end).Seconds() })
	if least := time.Since(end).Seconds(); w.metric(series) < least {
		w.t.Errorf("the age is %v, want at least %v", w.metric(series), least)
	}
}

// fleetSandbox returns a server, and a sandbox whose work only a daybook-worker takes.
func fleetSandbox(t *testing.T, days int) (s *sandbox, server *process, address string) {
	server, address, _ = newSandbox(t, 1, 4).serve()
	s = newSandbox(t, days, 40)
	s.write("daybook.yaml", "task_queue: fleet\n"+plainConfig)
	s.env = append(s.env, "TEMPORAL_ADDRESS="+address)
	return s, server, address
}

func TestWorkerMetricsAndHealth(t *testing.T) {
	t.Parallel()
	s, server, _ := fleetSandbox(t, 2)
	worker := s.monitoredWorker()
	worker.awaitHealth(http.StatusOK, "ok")
	program := filepath.Join(binDir, "daybook-worker")
	s.launch("", program, "--listen", worker.address).exits(2).remarks(worker.address, "give --listen a free")
	s.launch("", program, "--log-level", "loud").exits(2).remarks("debug, info, warn or error")

	sum := s.daybook(0, "run", "--json").reports(complete, complete)
	equal(t, "the run read the logs", sum.BytesScanned > 0, true)
	for series, want := range map[string]int{
		`daybook_rows_inserted_total{dataset="access"}`:                   80,
		`daybook_queries_total{dataset="access"}`:                         sum.Queries,
		`daybook_scanned_bytes_total{dataset="access"}`:                   sum.BytesScanned,
		`daybook_days_total{dataset="access",state="complete"}`:           2,
		`daybook_days_total{dataset="access",state="failed"}`:             0,
		`temporal_workflow_completed_total{.*workflow_type="CompactDay"}`: 2,
	} {
		// The SDK counts a workflow only after it has told the server.
		worker.await(series, func() bool { return worker.metric(series) >= float64(want) })
		equal(t, series, worker.metric(series), float64(want))
	}
	equal(t, "lines for days", strings.Count(worker.stderr.String(), `"msg":"Day ended"`), 2)
	end := time.Date(2024, 1, 3, 0, 0, 0, 0, time.UTC)
	worker.showsAgeSince(end)

	fresh := s.monitoredWorker()
	fresh.showsAgeSince(end)
	equal(t, "rows of a worker that did nothing", fresh.metric(`daybook_rows_inserted_total{dataset="access"}`), 0)

	server.signal(syscall.SIGTERM).exits(0)
	worker.awaitHealth(http.StatusServiceUnavailable, "no answer from Temporal")
}

func TestStoppedWorkerHandsItsActivityBack(t *testing.T) {
	t.Parallel()
	s, _, address := fleetSandbox(t, 1)
	// While the day's state file is locked, the first step, which saves it, can neither end nor fail.
	folder := filepath.Join(s.warehouse, "_daybook", "receipts", "access", "2024-01-01")
	must(t, os.MkdirAll(folder, 0o755))
	lock := flock.New(filepath.Join(folder, ".daybook-lock"))
	must(t, lock.Lock())

	first := s.monitoredWorker()
	run := s.start("run", "--json")
	first.awaitText(`"msg":"Step started","dataset":"access","step":"EnsurePartitions","attempt":1`)
	first.signal(syscall.SIGTERM)
	first.awaitHealth(http.StatusServiceUnavailable, "stopping")
	first.exits(0).remarks(`"msg":"Retrying"`, `"kind":"Interrupted"`)
	equal(t, "an ERROR in "+first.String(), strings.Contains(first.stderr.String(), `"level":"ERROR"`), false)
	must(t, lock.Close())

	// The server heard it from the worker, and did not have to miss its heartbeats.
	c, err := client.DialContext(t.Context(), client.Options{HostPort: address})
	must(t, err)
	defer c.Close()
	described, err := c.DescribeWorkflowExecution(t.Context(), "daybook/access/2024-01-01", "")
	must(t, err)
	if pending := described.GetPendingActivities(); len(pending) != 1 || pending[0].GetLastFailure().GetApplicationFailureInfo() == nil {
		t.Errorf("the activity was not handed back: %v", pending)
	}

	second := s.monitoredWorker()
	equal(t, "inserted", run.exits(0).reports(complete).InsertedRows, 40)
	second.remarks(`"step":"EnsurePartitions","attempt":2`)
	s.holdsExactlyTheSource()
}
