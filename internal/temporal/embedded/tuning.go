//go:build cgo

package embedded

import (
	"time"

	dc "go.temporal.io/server/common/dynamicconfig"
)

const workflowTaskTimeout = 5 * time.Second

// tuning adapts defaults that are meant for a large cluster to one process with one user.
func tuning(shared bool) dc.StaticClient {
	const (
		unlimited    = 1_000_000 // per second
		queueWorkers = 16        // They share one SQLite connection; the default is 512 a queue.
	)
	// Finished tasks are deleted only at a checkpoint, by default every 30 s. Short runs would
	// never reach one, and each start would redo the tasks of all the runs before it.
	checkpoint := 50 * time.Millisecond
	if shared {
		checkpoint = 5 * time.Second
	}
	return dc.StaticClient{
		dc.EnableServerVersionCheck.Key(): false, // It calls out to temporal.io.

		dc.MatchingNumTaskqueueReadPartitions.Key():  1,
		dc.MatchingNumTaskqueueWritePartitions.Key(): 1,

		dc.TransferProcessorUpdateAckInterval.Key():   checkpoint,
		dc.TimerProcessorUpdateAckInterval.Key():      checkpoint,
		dc.VisibilityProcessorUpdateAckInterval.Key(): checkpoint,

		// No timer, and so no retry, fires sooner than this; the default is a second.
		dc.TimerProcessorMaxTimeShift.Key(): 10 * time.Millisecond,
		// No public call frees a workflow task whose process was killed, so the next run waits this out. The default is 10 s.
		dc.DefaultWorkflowTaskTimeout.Key(): workflowTaskTimeout,
		// The server drops a notice that follows another too closely, and whoever awaits that workflow then waits this out. The default is 20 s.
		dc.HistoryLongPollExpirationInterval.Key(): time.Second,
		// A day may be run again as soon as it has ended.
		dc.WorkflowIdReuseMinimalInterval.Key(): time.Duration(0),

		// At the default of 20 reads a second, each step of a workflow would wait 50 ms.
		dc.TransferProcessorMaxPollRPS.Key():   1000,
		dc.TimerProcessorMaxPollRPS.Key():      100,
		dc.VisibilityProcessorMaxPollRPS.Key(): 100,

		dc.FrontendRPS.Key():                                  unlimited,
		dc.FrontendMaxNamespaceRPSPerInstance.Key():           unlimited,
		dc.FrontendMaxNamespaceVisibilityRPSPerInstance.Key(): unlimited,
		dc.HistoryRPS.Key():                                   unlimited,
		dc.HistoryPersistenceMaxQPS.Key():                     unlimited,
		dc.MatchingRPS.Key():                                  unlimited,
		dc.MatchingPersistenceMaxQPS.Key():                    unlimited,

		dc.TransferProcessorSchedulerWorkerCount.Key():    queueWorkers,
		dc.TimerProcessorSchedulerWorkerCount.Key():       queueWorkers,
		dc.MemoryTimerProcessorSchedulerWorkerCount.Key(): queueWorkers,
		dc.VisibilityProcessorSchedulerWorkerCount.Key():  queueWorkers,

		// Counting payloads that are stored elsewhere walks every event, and we have none.
		dc.ExternalPayloadsEnabled.Key(): false,
		// Otherwise closing a parent of many children needs the worker service.
		dc.EnableParentClosePolicyWorker.Key(): false,
	}
}
