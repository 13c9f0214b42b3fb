package fleet

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/worker"

	"github.com/daybook/daybook/activities"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/version"
	"github.com/daybook/daybook/workflows"
)

const (
	// athenaSlots is generous because those activities only wait.
	athenaSlots = 32
	// maxLocalSlots is small because each local activity keeps several cores busy, and holds a row group in memory.
	maxLocalSlots = 4
	// handBackTime is for interrupted activities to record their cost and tell the server, so that they are retried at once.
	handBackTime = 7 * time.Second
)

// Worker runs daybook's workflows and activities for one config.
type Worker struct {
	sdk       worker.Worker
	interrupt context.CancelFunc
}

// StartWorker begins to poll a task queue. It calls failed if the worker later cannot go on.
func StartWorker(
	c client.Client, cfg *config.Config, taskQueue string, failed func(error), interceptors ...interceptor.WorkerInterceptor,
) (*Worker, error) {
	steps, err := activities.New(cfg.Path)
	if err != nil {
		return nil, err
	}
	// Without a build id, the SDK hashes the whole executable at every start.
	worker.SetBinaryChecksum("daybook " + version.String()) //nolint:staticcheck // Its successors also turn versioning on.

	running, interrupt := context.WithCancel(context.Background())
	w := worker.New(c, taskQueue, worker.Options{
		BackgroundActivityContext:          running,
		MaxConcurrentActivityExecutionSize: activitySlots(cfg),
		// A cancellation reaches an activity only in the reply to a heartbeat. This is also how long
		// that reply may take before the SDK ends the attempt, so it cannot be much shorter.
		MaxHeartbeatThrottleInterval: 5 * time.Second,
		// The default of one second takes a busy machine for a stuck workflow.
		DeadlockDetectionTimeout: 8 * time.Second,
		WorkerStopTimeout:        MaxGrace + handBackTime,
		OnFatalError:             failed,
		Interceptors:             interceptors,
	})
	workflows.Register(w, steps)
	if err := w.Start(); err != nil {
		interrupt()
		return nil, Explain(fmt.Errorf("starting the worker: %w", err))
	}
	return &Worker{sdk: w, interrupt: interrupt}, nil
}

func activitySlots(cfg *config.Config) int {
	if cfg.Engine == config.Athena {
		return athenaSlots
	}
	return min(max(runtime.GOMAXPROCS(0), 2), maxLocalSlots)
}

// MaxGrace is the longest grace that Stop gives. It fits the 30 seconds that Kubernetes and ECS allow by default.
const MaxGrace = 20 * time.Second

// Stop takes no more tasks, gives running activities the grace to finish, and hands the rest back for a retry.
func (w *Worker) Stop(grace time.Duration) {
	defer w.interrupt()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		w.sdk.Stop()
	}()
	for _, patience := range []time.Duration{min(grace, MaxGrace), handBackTime} {
		select {
		case <-stopped:
			return
		case <-time.After(patience):
			w.interrupt()
		}
	}
}

// Explain adds the fix to an error from the Temporal server, if it knows one.
func Explain(err error) error {
	if _, ok := errors.AsType[*serviceerror.NamespaceNotFound](err); ok {
		return fault.New(fault.Usage, "%w: set TEMPORAL_NAMESPACE to one that exists", err)
	}
	return err
}
