//go:build rig

package chaos

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/daybook/daybook/test/rig"
	"github.com/daybook/daybook/test/rig/athenaserver"
)

const (
	tick = 200 * time.Millisecond
	// patience only turns a hang into a failure.
	patience = 10 * time.Minute
	// maxRuns bounds how often a workflow is started again, and how often the day gets more to do.
	maxRuns         = 8
	warehouseFolder = "warehouse/"
	datasetPrefix   = "access_"
	clock           = "15:04:05.000"
)

// A trial carries out one plan, with its own bucket or folder, database, task queue and worker.
type trial struct {
	plan
	hooks
	tickPhase
	t       *testing.T
	ctx     context.Context
	abort   context.CancelCauseFunc
	rig     *rig.Rig
	server  *server
	dir     string
	files   storage
	reader  reader
	model   model
	dataset string // Also the task queue and the first workflow's id.

	settings  []string
	converted bool
	left      []string // What the last run should have removed.
	round     int
	// workerPath is the build under test.
	workerPath string
	worker     atomic.Pointer[process]
	second     *process // Nil unless the task queue has two workers.
	replacing  sync.Mutex
	job        atomic.Pointer[job]
	// start begins the next run. A fault may replace it.
	start    func()
	rivals   atomic.Int32 // Other runs of the day, and strikes, that have not ended.
	striking sync.Mutex
	stalled  atomic.Bool
	racing   atomic.Bool

	mu         sync.Mutex
	counted    map[counter]bool
	glimpsed   int
	complaints []string
	journal    []string
}

// An outcome is how a trial ended.
type outcome struct {
	damage
	report     report
	complaints []string
	left       []string
	counted    []counter
	unfired    []string
	queries    int
	retries    int // Attempts that failed, and so went back to Temporal.
}

// try works on the day until a run reports it complete with every fault fired, or something is wrong.
func try(t *testing.T, p plan, shared *server, workerPath string) outcome {
	tr := &trial{plan: p, t: t, rig: rig.Start(t), server: shared, dir: t.TempDir(), workerPath: workerPath, counted: map[counter]bool{}}
	tr.dataset, tr.start = datasetPrefix+tr.rig.Database, tr.startRun
	tr.model.dice, tr.reader.tr, tr.reader.fetched = diceFor(p.seed, "data"), tr, map[string][]byte{}
	ctx, cancel := context.WithTimeoutCause(t.Context(), patience, errors.New("the plan did not end"))
	defer cancel()
	tr.ctx, tr.abort = context.WithCancelCause(ctx)
	t.Cleanup(tr.tellStory)
	tr.prepare()

	if tr.task != nil {
		tr.calmly(tr.load())
	}
	// If the day goes by too smoothly for some fault to strike, it gets more to do.
	for tr.round = range maxRuns {
		if tr.task != nil {
			tr.carryOut()
		}
		if tr.task != nil || tr.round > 0 {
			tr.newObjects()
		}
		o := tr.outcome(tr.loadDay(), tr.look().rows)
		if o.report.State != "complete" || !o.exact() || len(o.complaints) > 0 {
			return o
		}
		if len(o.unfired) == 0 {
			return tr.conclude(o.report)
		}
	}
	t.Fatalf("after %d rounds, these never fired: %q", maxRuns, tr.unfired())
	return outcome{}
}

func (tr *trial) loadDay() report {
	if tr.kind.ticks {
		return tr.tickAndClose()
	}
	return tr.settle(tr.load())
}

// settle runs a workflow, again after pending, a cancellation or a termination.
func (tr *trial) settle(work job) (last report) {
	tr.job.Store(&work)
	for range maxRuns {
		tr.note("starting " + work.workflow)
		tr.start()
		last = tr.awaitRun()
		must(tr.t, context.Cause(tr.ctx))
		if last.State != "pending" && last.State != "interrupted" && (last.State != "open" || last.Pending == 0) {
			break
		}
	}
	return last
}

// conclude looks once more after the workers have ended, and with them any attempt that Temporal had given up.
// It allows one more run to clean up, since such an attempt may have staged files after the last run did.
func (tr *trial) conclude(last report) outcome {
	tr.armed.Store(false)
	tr.stopWorkers()
	if len(tr.leftovers()) > 0 {
		tr.count(byTrait, "needed one more run to clean up")
		tr.worker.Store(tr.startWorker(tr.dataset))
		last = tr.settle(tr.load())
		tr.left = tr.leftovers()
	}
	if tr.task != nil || tr.kind.ticks { // A run reads no values of files that its receipt names, and the task or the merge has written that receipt.
		tr.configure(tr.dataset, onWorkers)
		tr.command("verify", nil, program("daybook"), "verify", "--config", tr.dataset+".yaml", "--day", day)
	}
	tr.checkErased()
	// A query costs as much as a plan without any, so only some of those also show that Trino reads their table.
	if len(tr.rig.Athena.Queries()) > 0 || !tr.kind.inFolder && diceFor(tr.seed, "Trino").IntN(4) == 0 {
		tr.count(byTrait, "also read by Trino")
		return tr.outcome(last, tr.query())
	}
	return tr.outcome(last, tr.look().rows)
}

func (tr *trial) prepare() {
	if tr.has(serverRestart) {
		tr.server = startServer(tr.t, onDisk...)
	}
	tr.files = bucket{tr.rig}
	if tr.kind.inFolder {
		root, err := filepath.EvalSymlinks(tr.t.TempDir())
		must(tr.t, err)
		tr.files = directory(root)
	}
	if tr.versioned {
		must(tr.t, bucket{tr.rig}.keepVersions(tr.ctx))
	}
	tr.newObjects()
	tr.settings = slices.Concat(tr.variant.tables.create(tr), tr.variant.settings)
	if tr.has(expiry) {
		tr.settings = append(tr.settings, "role_arn: arn:aws:iam::123456789012:role/daybook")
	}
	if tr.kind.ticks {
		tr.settings = append(tr.settings, "schedule: {every: 5m}")
	}
	if tr.batches {
		tr.settings = append(tr.settings, "batch_size: 1B")
	}
	tr.configure(tr.dataset, tr.kind.engine)
	tr.configure(tr.rivalQueue(), tr.kind.engine)
	for _, f := range tr.faults {
		f.arm(tr, diceFor(tr.seed, f.name), func() {
			tr.count(byFault, f.name)
			tr.note("fired: " + f.name)
		})
	}
	tr.armed.Store(tr.task == nil)
	tr.mayQuery.Store(tr.kind.engine == onAthena || tr.kind.switches)
	tr.rig.Athena.SetCallHook(tr.serveCall)
	tr.rig.Athena.SetQueryHook(tr.serveQuery)
	tr.worker.Store(tr.startWorker(tr.dataset))
}

// configure writes the config of a task queue's workers.
func (tr *trial) configure(queue string, e engine) {
	const config = `engine: %s
warehouse: %s
database: %s
task_queue: %s
retry: {delay: 20ms, throttle_delay: 100ms}
datasets:
  %s:
    %s
`
	settings := slices.Clone(tr.settings)
	if tr.converted {
		settings = append(settings, transactional)
	}
	text := fmt.Appendf(nil, config, e, tr.files.url("warehouse"), tr.rig.Database, queue, tr.dataset, strings.Join(settings, "\n    "))
	tr.ok(directory(tr.dir).put(tr.ctx, queue+".yaml", text))
}

func (tr *trial) tableFolder() string { return warehouseFolder + tr.dataset + "/" }

func (tr *trial) stateKey() string {
	return warehouseFolder + "_daybook/receipts/" + tr.dataset + "/" + day + "/state.json"
}

func (tr *trial) count(heading, name string) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.counted[counter{heading, name}] = true
}

// note adds a line to the story.
func (tr *trial) note(what string) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.journal = append(tr.journal, time.Now().Format(clock)+" "+what+"\n")
}

// complain notes a finding that fails the plan. Any goroutine may call it.
func (tr *trial) complain(format string, args ...any) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.complaints = append(tr.complaints, fmt.Sprintf(format, args...))
}

func (tr *trial) unfired() []string {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return slices.DeleteFunc(tr.faultNames(), func(name string) bool { return tr.counted[counter{byFault, name}] })
}

func (tr *trial) outcome(last report, rows []row) outcome {
	must(tr.t, context.Cause(tr.ctx))
	queries := tr.rig.Athena.Queries()
	o := outcome{
		damage: tr.compare(rows), report: last, left: tr.left, unfired: tr.unfired(),
		queries: len(queries), retries: strings.Count(tr.logOf("worker"), `"msg":"Retrying"`),
	}
	tr.mu.Lock()
	defer tr.mu.Unlock()
	o.overlaps, o.glimpsed = overlaps(queries), tr.glimpsed
	if tr.task != nil {
		o.overlaps = overlapsInEdit(queries)
	}
	o.complaints, o.counted = slices.Clone(tr.complaints), slices.Collect(maps.Keys(tr.counted))
	return o
}

// ok ends the trial at an error of the harness's own. Unlike t.Fatal, any goroutine may call it.
func (tr *trial) ok(err error) bool {
	if err != nil {
		tr.abort(err)
	}
	return err == nil
}

// await returns once the condition holds, or the context or the trial has ended.
func (tr *trial) await(ctx context.Context, condition func() bool) {
	for ctx.Err() == nil && tr.ctx.Err() == nil && !condition() {
		time.Sleep(tick)
	}
}

// awaitAtMost is for holding a window open, which must not hang if nobody comes through it.
func (tr *trial) awaitAtMost(ctx context.Context, limit time.Duration, condition func() bool) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	tr.await(ctx, condition)
}

func (tr *trial) activeQueries() int {
	return len(slices.DeleteFunc(tr.rig.Athena.Queries(), func(q athenaserver.Query) bool { return !q.Ended.IsZero() }))
}

func (tr *trial) logOf(name string) string {
	text, _ := os.ReadFile(filepath.Join(tr.dir, name+".log")) // Not every trial has every log.
	return string(text)
}

// tellStory logs the calls that changed something, the queries and the worker's errors, after a failure or with -v.
func (tr *trial) tellStory() {
	if !tr.t.Failed() && !testing.Verbose() {
		return
	}
	var story strings.Builder
	for _, q := range tr.rig.Athena.Queries() {
		head, _, _ := strings.Cut(q.SQL, "\n")
		fmt.Fprintf(&story, "%s to %s %-9s join=%-5t %.70s %v\n", q.Submitted.Format(clock), q.Ended.Format(clock),
			q.State, strings.Contains(q.SQL, "JOIN"), head, q.Failure)
	}
	for line := range strings.Lines(tr.logOf("worker")) {
		if !strings.Contains(line, `"level":"INFO"`) {
			story.WriteString(line)
		}
	}
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.t.Logf("%s\n%d calls\n%s%s", &tr.plan, len(tr.rig.Athena.Calls()), strings.Join(tr.journal, ""), &story)
}
