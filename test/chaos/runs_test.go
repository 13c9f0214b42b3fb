//go:build rig

package chaos

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
)

// A report is what a run says of the day. Its state is "interrupted" if it was cancelled or terminated.
type report struct {
	State      string `json:"state"`
	TargetRows int    `json:"target_rows"`
	Error      string `json:"error"`
	Pending    int    `json:"pending_objects"` // An open day is not called pending.
	// Warning is an edit's, and Days are those of an expiry, which goes on after one has failed.
	Warning string                   `json:"warning"`
	Days    []struct{ Error string } `json:"days"`
}

// A job is a workflow to run.
type job struct {
	workflow string
	input    input
}

// input has the fields of every workflow that the plans run.
type input struct {
	Dataset       string `json:"dataset,omitempty"`
	Day           string `json:"day,omitempty"`
	Replace       bool   `json:"replace,omitempty"`
	Tick          bool   `json:"tick,omitempty"`
	Statement     string `json:"statement,omitempty"`
	ID            string `json:"id,omitempty"`
	Table         string `json:"table,omitempty"`
	OlderThanDays int    `json:"older_than_days,omitempty"`
	Delete        bool   `json:"delete,omitempty"`
	Archive       bool   `json:"archive,omitempty"`
}

func (tr *trial) load() job { return tr.loadAs(tr.ticking.Load()) }

func (tr *trial) rivalQueue() string { return tr.dataset + "_rival" }

// launch returns nil, and ends the trial, if the program does not start.
func (tr *trial) launch(logName string, env []string, program string, args ...string) *process {
	p, err := launch(tr.ctx, tr.t, filepath.Join(tr.dir, logName+".log"), append(tr.rig.Env(), env...), program, args...)
	tr.ok(err)
	return p
}

func (tr *trial) remote() []string { return []string{"TEMPORAL_ADDRESS=" + tr.server.address()} }

func (tr *trial) startWorker(queue string, env ...string) *process {
	return tr.launch("worker", append(tr.remote(), env...), tr.workerPath, "--config", queue+".yaml", "--listen", "")
}

// stopWorkers lets their attempts end first.
func (tr *trial) stopWorkers() {
	for _, worker := range []*process{tr.worker.Load(), tr.second} {
		if worker != nil {
			must(tr.t, worker.cmd.Process.Signal(syscall.SIGTERM))
			<-worker.ended
		}
	}
}

// command runs a program to its end, which must be a success.
func (tr *trial) command(logName string, env []string, program string, args ...string) {
	if p := tr.launch(logName, env, program, args...); p != nil {
		if <-p.ended; !p.cmd.ProcessState.Success() {
			tr.abort(fmt.Errorf("%s %s: %s\n%s", logName, strings.Join(args, " "), p.cmd.ProcessState, tr.logOf(logName)))
		}
	}
}

func (tr *trial) workflowCommand(verb, id string, args ...string) {
	tr.command("temporal", tr.remote(), temporalCLI(), append([]string{"workflow", verb, "--workflow-id", id}, args...)...)
}

func (tr *trial) execute(id, queue string, work job) client.WorkflowRun {
	run, err := tr.server.client.ExecuteWorkflow(tr.ctx, client.StartWorkflowOptions{ID: id, TaskQueue: queue}, work.workflow, work.input)
	tr.ok(err)
	return run
}

func (tr *trial) startRun() { tr.execute(tr.dataset, tr.dataset, *tr.job.Load()) }

// beside runs a rival of the trial's own run, and makes the trial wait for it.
func (tr *trial) beside(rival func()) {
	tr.rivals.Add(1)
	go func() {
		defer tr.rivals.Add(-1)
		rival()
	}()
}

// runRival runs a workflow with another id on a worker of its own. It must not fail.
func (tr *trial) runRival(work job) {
	rival := tr.startWorker(tr.rivalQueue())
	if rival == nil {
		return
	}
	defer rival.kill()
	if run := tr.execute(tr.rivalQueue(), tr.rivalQueue(), work); run != nil {
		if err := run.Get(tr.ctx, nil); err != nil {
			tr.abort(fmt.Errorf("the rival run: %w", err))
		}
	}
	tr.note("the rival has ended")
}

func (tr *trial) isRunning() bool {
	runID, closed := tr.latestRun()
	return runID != "" && !closed
}

// latestRun returns "" while the server is down.
func (tr *trial) latestRun() (runID string, closed bool) {
	described, err := tr.server.client.DescribeWorkflowExecution(tr.ctx, tr.dataset, "")
	info := described.GetWorkflowExecutionInfo()
	return info.GetExecution().GetRunId(), err == nil && info.GetCloseTime() != nil
}

// awaitRun follows the workflow through resets and restarts, until it has ended and nothing else is at work.
func (tr *trial) awaitRun() (last report) {
	tr.await(tr.ctx, func() bool {
		if tr.rivals.Load() > 0 {
			return false
		}
		runID, _ := tr.latestRun()
		run := tr.server.client.GetWorkflow(tr.ctx, tr.dataset, runID)
		last = report{State: "complete"} // Only a load's result has a state.
		err := run.GetWithOptions(tr.ctx, &last, client.WorkflowRunGetOptions{DisableFollowingRuns: true})
		if _, ended := errors.AsType[*temporal.WorkflowExecutionError](err); err != nil && !ended {
			return false
		}
		if err != nil {
			last = reportOf(err)
		}
		if tr.rivals.Load() > 0 || tr.activeQueries() > 0 {
			return false
		}
		latest, _ := tr.latestRun()
		return runID != "" && latest == runID
	})
	if last.Warning != "" || slices.ContainsFunc(last.Days, func(d struct{ Error string }) bool { return d.Error != "" }) {
		last.State = "failed"
	}
	return last
}

func reportOf(err error) report {
	if temporal.IsCanceledError(err) || temporal.IsTerminatedError(err) {
		return report{State: "interrupted"}
	}
	r := report{State: "failed", Error: err.Error()}
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		_ = failure.Details(&r) // Without details, the message is all there is.
	}
	return r
}
