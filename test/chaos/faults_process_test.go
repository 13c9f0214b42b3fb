//go:build rig

package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"regexp"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
)

// longerThanHeartbeat is how long a write is held for a successor that first has to notice a death.
const longerThanHeartbeat = 40 * time.Second

// interrupt acts, and keeps the write or the call under way until a successor has looked at the day.
func (tr *trial) interrupt(ctx context.Context, act func() bool) bool {
	before := tr.stateReads.Load()
	if !act() {
		return false
	}
	// The last step of an edit does not look at the day.
	tr.awaitAtMost(ctx, longerThanHeartbeat, func() bool { return tr.stateReads.Load() > before || tr.task != nil && !tr.isRunning() })
	tr.linger(ctx)
	return true
}

// killWorker sends SIGKILL. Unless the death is announced, Temporal has to miss the heartbeats.
func killWorker(announce bool) func(*trial, *rand.Rand, func()) {
	return func(tr *trial, dice *rand.Rand, fired func()) {
		tr.midway(dice, fired, func(ctx context.Context) bool {
			return tr.interrupt(ctx, func() bool { return tr.replaceWorker(announce) })
		})
	}
}

// replaceWorker reports whether the new one has started.
func (tr *trial) replaceWorker(announce bool) bool {
	tr.replacing.Lock()
	defer tr.replacing.Unlock()
	tr.worker.Load().kill()
	if announce {
		tr.failAttempts()
	}
	tr.note("killed the worker")
	successor := tr.startWorker(tr.dataset)
	if successor != nil {
		tr.worker.Store(successor)
	}
	return successor != nil
}

// failAttempts answers for a dead worker. It only saves time, so its errors do not matter.
func (tr *trial) failAttempts() {
	c := tr.server.client
	_, _ = c.WorkflowService().ResetStickyTaskQueue(tr.ctx, &workflowservice.ResetStickyTaskQueueRequest{
		Namespace: client.DefaultNamespace, Execution: &common.WorkflowExecution{WorkflowId: tr.dataset},
	})
	described, _ := c.DescribeWorkflowExecution(tr.ctx, tr.dataset, "")
	for _, activity := range described.GetPendingActivities() {
		_ = c.CompleteActivityByID(tr.ctx, client.DefaultNamespace, tr.dataset, "", activity.GetActivityId(), nil,
			temporal.NewApplicationError("the worker was killed", "Transient"))
	}
}

// restartServer kills Temporal during a write. The write ends after the restart, or while the server is down.
func restartServer(tr *trial, dice *rand.Rand, fired func()) {
	endsMeanwhile := dice.IntN(2) == 0
	var down atomic.Bool
	tr.midway(dice, fired, func(ctx context.Context) bool {
		down.Store(true)
		tr.server.process.kill()
		tr.beside(func() {
			defer down.Store(false)
			if endsMeanwhile {
				tr.await(tr.ctx, func() bool { return tr.activeQueries() == 0 })
			}
			tr.ok(tr.server.start(tr.ctx))
		})
		tr.await(ctx, func() bool { return endsMeanwhile || !down.Load() })
		return true
	})
	// The plan's other interruptions need a server, and so does the worker whose polls let a requeued write end.
	endsMeanwhile = endsMeanwhile && !tr.hasAny(interruptions) && !tr.has(requeued)
}

func cancelRun(tr *trial, dice *rand.Rand, fired func()) {
	tr.midway(dice, fired, func(ctx context.Context) bool {
		if !tr.wasOpen(tr.server.client.CancelWorkflow(tr.ctx, tr.dataset, "")) {
			return false
		}
		// The run stops the write if it is its own.
		tr.awaitAtMost(ctx, longerThanHeartbeat, func() bool { return !tr.isRunning() })
		return true
	})
}

func terminateRun(tr *trial, dice *rand.Rand, fired func()) {
	tr.midway(dice, fired, func(ctx context.Context) bool {
		return tr.interrupt(ctx, func() bool {
			if !tr.wasOpen(tr.server.client.TerminateWorkflow(tr.ctx, tr.dataset, "", "chaos")) {
				return false
			}
			tr.startRun()
			return true
		})
	})
}

// wasOpen takes the answer to a request that needs a running workflow, which may just have ended.
func (tr *trial) wasOpen(err error) bool {
	_, ended := errors.AsType[*serviceerror.NotFound](err)
	return !ended && tr.ok(err)
}

func resetRun(tr *trial, dice *rand.Rand, fired func()) {
	point := nth([]string{"FirstWorkflowTask", "LastWorkflowTask"}, dice.Uint64())
	tr.midway(dice, fired, func(ctx context.Context) bool {
		return tr.interrupt(ctx, func() bool {
			tr.workflowCommand("reset", tr.dataset, "--type", point, "--reason", "chaos")
			return true
		})
	})
}

// stallWorker freezes the worker, with a request or its reply still on the wire, until another has done the same work.
func stallWorker(tr *trial, dice *rand.Rand, fired func()) {
	tr.whileHeld(dice, fired, func(context.Context) bool { return tr.freezeFor(*tr.job.Load()) })
}

// stallForRun freezes the worker in the middle of a task, until another has loaded a late object.
func stallForRun(tr *trial, dice *rand.Rand, fired func()) {
	tr.whileHeld(dice, fired, func(context.Context) bool {
		tr.newObject()
		return tr.freezeFor(tr.load())
	})
}

// freezeFor keeps the worker frozen while a rival runs a workflow. In a folder the frozen one
// may hold a file lock, which the rival has to wait for, so there it is woken after a while.
func (tr *trial) freezeFor(work job) bool {
	tr.stalled.Store(true)
	frozen := tr.worker.Load().cmd.Process
	tr.ok(frozen.Signal(syscall.SIGSTOP))
	tr.note("froze the worker")
	tr.beside(func() {
		defer tr.stalled.Store(false)
		tr.runRival(work)
	})
	limit := patience
	if tr.kind.inFolder {
		limit = 15 * time.Second
	}
	tr.awaitAtMost(tr.ctx, limit, func() bool { return !tr.stalled.Load() })
	return tr.ok(frozen.Signal(syscall.SIGCONT))
}

// startThree starts the day from the temporal CLI, from `daybook run`, and on a second Temporal server.
func startThree(tr *trial, _ *rand.Rand, fired func()) {
	tr.race(3, fired, func() {
		args := []string{"run", "--config", tr.dataset + ".yaml", "--day", day}
		tr.beside(func() { tr.command("daybook", tr.remote(), program("daybook"), args...) })
		tr.beside(func() { tr.command("embedded", nil, program("daybook"), args...) })
		input, _ := json.Marshal(tr.load().input) // Strings always encode.
		tr.workflowCommand("start", tr.dataset, "--task-queue", tr.dataset, "--type", "CompactDay", "--input", string(input))
	})
}

var intentOwner = regexp.MustCompile(`"owner": "([^"]+)"`)

// race holds each runner's first intent until all have looked at the day and found it unwritten.
func (tr *trial) race(runners int, fired, start func()) {
	tr.racing.Store(true)
	var mu sync.Mutex
	owners := map[string]bool{}
	arrive := func(owner []byte) bool {
		mu.Lock()
		defer mu.Unlock()
		if owners[string(owner)] = true; len(owners) == runners && tr.writes.Load() == 0 {
			fired()
		}
		tr.racing.Store(len(owners) < runners)
		return len(owners) >= runners
	}
	tr.onCall = append([]func(*call) bool{func(c *call) bool {
		if owner := intentOwner.FindSubmatch(c.body); c.putsIntent() && owner != nil {
			tr.await(tr.ctx, func() bool { return arrive(owner[1]) })
		}
		return false
	}}, tr.onCall...)
	tr.duringWriteFrom(1, func(ctx context.Context, _ query) { tr.linger(ctx) })
	tr.start = func() {
		tr.start = tr.startRun
		start()
	}
}
