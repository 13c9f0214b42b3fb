package temporal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/temporal/embedded"
	"github.com/daybook/daybook/workflows"
)

// A dataset has a schedule for its daily run, and perhaps one for its ticks.
const (
	schedulePrefix = "daybook/"
	ticksSuffix    = "/ticks"
)

// ErrNotServing is JoinServe's error when no `daybook serve` is up.
var ErrNotServing = errors.New("no daybook serve is running")

// JoinServe returns a client of the config's `daybook serve`. No other embedded server runs or answers for schedules.
func JoinServe(ctx context.Context, cfg *config.Config) (*Session, error) {
	server, err := embedded.Find(serverDir(cfg))
	switch {
	case err != nil:
		return nil, err
	case server == nil:
		return nil, ErrNotServing
	case server.Owner != identity(cfg):
		return nil, fault.New(fault.Usage, "the server at %s works for another config or task queue (%s): "+
			"use that config, or restart `daybook serve` with this one", server.Address, server.Owner)
	}
	return Remote(ctx, client.Options{HostPort: server.Address, Namespace: embedded.Namespace}, cfg.TaskQueue)
}

// Schedule is a dataset's schedule as the server has it.
type Schedule struct {
	Dataset   string `json:"dataset"`
	ID        string `json:"id"`
	TaskQueue string `json:"task_queue"`
	When      string `json:"when"`
	LookBack  int    `json:"look_back"`
	// ExpireDays is 0 if the schedule expires nothing.
	ExpireDays    int       `json:"expire_older_than_days,omitempty"`
	ExpireDelete  bool      `json:"expire_delete,omitempty"`
	ExpireArchive bool      `json:"expire_archive,omitempty"`
	ExpireClass   string    `json:"expire_storage_class,omitempty"`
	Paused        bool      `json:"paused"`
	NextRun       time.Time `json:"next_run,omitzero"`
	LastRun       time.Time `json:"last_run,omitzero"` // The time that it was scheduled for.
	// LastWorkflowID and LastStatus are that run's. The status is empty once the server has dropped its history.
	LastWorkflowID string `json:"last_workflow_id,omitempty"`
	LastStatus     string `json:"last_status,omitempty"`
	// EverySeconds is the time between two ticks, or 0. LastTickStatus is how the last one that has ended did.
	EverySeconds   int64  `json:"every_seconds,omitempty"`
	LastTickStatus string `json:"last_tick_status,omitempty"`
}

func (s *Session) schedule(ctx context.Context, dataset string) client.ScheduleHandle {
	return s.client.ScheduleClient().GetHandle(ctx, schedulePrefix+dataset)
}

// onBoth calls do for the dataset's ticks, if it has any, and for its daily run.
func (s *Session) onBoth(ctx context.Context, doing, dataset string, do func(client.ScheduleHandle) error) error {
	err := do(s.schedule(ctx, dataset+ticksSuffix))
	if err == nil || isNotFound(err) {
		err = do(s.schedule(ctx, dataset))
	}
	return s.scheduleError(doing, dataset, err)
}

// Schedules returns this task queue's schedules, by dataset. The server's list lags, so those of known are asked for by id.
func (s *Session) Schedules(ctx context.Context, known []string) ([]Schedule, error) {
	names := slices.Clone(known)
	entries, err := s.client.ScheduleClient().List(ctx, client.ScheduleListOptions{})
	for err == nil && entries.HasNext() {
		var entry *client.ScheduleListEntry
		if entry, err = entries.Next(); err != nil {
			break
		}
		if name, ours := strings.CutPrefix(entry.ID, schedulePrefix); ours {
			names = append(names, strings.TrimSuffix(name, ticksSuffix))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("listing the schedules at %s: %w", s.Address, err)
	}
	slices.Sort(names)
	var found []Schedule
	for _, name := range slices.Compact(names) {
		schedule, err := s.Schedule(ctx, name)
		if err != nil {
			return nil, err
		}
		if schedule != nil && schedule.TaskQueue == s.TaskQueue {
			found = append(found, *schedule)
		}
	}
	return found, nil
}

// Schedule returns a dataset's schedule, on whichever task queue, or nil if it has none.
func (s *Session) Schedule(ctx context.Context, dataset string) (*Schedule, error) {
	described, err := s.schedule(ctx, dataset).Describe(ctx)
	if isNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, s.scheduleError("reading", dataset, err)
	}
	action, input := actionOf[workflows.ScheduledInput](described.Schedule)
	found := &Schedule{
		Dataset: dataset, ID: schedulePrefix + dataset, TaskQueue: action.TaskQueue, When: "set outside daybook",
		LookBack: config.DefaultLookBack, Paused: described.Schedule.State.Paused,
	}
	if spec := described.Schedule.Spec; spec != nil && len(spec.Calendars) == 1 && spec.Calendars[0].Comment != "" {
		found.When = spec.Calendars[0].Comment
	}
	if input.LookBack != nil {
		found.LookBack = *input.LookBack
	}
	if input.Expire != nil {
		found.ExpireDays, found.ExpireDelete = input.Expire.OlderThanDays, input.Expire.Delete
		found.ExpireArchive, found.ExpireClass = input.Expire.Archive, input.Expire.StorageClass
	}
	if next := described.Info.NextActionTimes; len(next) > 0 && !found.Paused {
		found.NextRun = next[0]
	}
	if recent := described.Info.RecentActions; len(recent) > 0 {
		last := recent[len(recent)-1]
		if found.LastRun = last.ScheduleTime; last.StartWorkflowResult != nil {
			found.LastWorkflowID = last.StartWorkflowResult.WorkflowID
		}
		if found.LastStatus, err = s.statusOf(ctx, last); err != nil {
			return nil, s.scheduleError("reading the last run of", dataset, err)
		}
	}
	return found, s.scheduleError("reading", dataset+ticksSuffix, s.addTicks(ctx, found))
}

func (s *Session) addTicks(ctx context.Context, schedule *Schedule) error {
	described, err := s.schedule(ctx, schedule.Dataset+ticksSuffix).Describe(ctx)
	if isNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	if spec := described.Schedule.Spec; spec != nil && len(spec.Intervals) > 0 {
		schedule.EverySeconds = int64(spec.Intervals[0].Every.Seconds())
	}
	for _, tick := range slices.Backward(described.Info.RecentActions) {
		if schedule.LastTickStatus, err = s.statusOf(ctx, tick); err != nil || schedule.LastTickStatus != "running" {
			break
		}
	}
	return err
}

func (s *Session) statusOf(ctx context.Context, action client.ScheduleActionResult) (string, error) {
	started := action.StartWorkflowResult
	if started == nil {
		return "", nil
	}
	run, err := s.client.DescribeWorkflowExecution(ctx, started.WorkflowID, started.FirstExecutionRunID)
	if isNotFound(err) {
		return "", nil
	}
	if status := run.GetWorkflowExecutionInfo().GetStatus(); status != enums.WORKFLOW_EXECUTION_STATUS_UNSPECIFIED {
		return strings.ToLower(status.String()), err
	}
	return "", err
}

// PauseSchedule keeps a schedule from starting runs. One that has started goes on.
func (s *Session) PauseSchedule(ctx context.Context, dataset string) error {
	return s.onBoth(ctx, "pausing", dataset, func(schedule client.ScheduleHandle) error {
		return schedule.Pause(ctx, client.SchedulePauseOptions{Note: "Paused by daybook schedule pause"})
	})
}

// ResumeSchedule undoes PauseSchedule.
func (s *Session) ResumeSchedule(ctx context.Context, dataset string) error {
	return s.onBoth(ctx, "resuming", dataset, func(schedule client.ScheduleHandle) error {
		return schedule.Unpause(ctx, client.ScheduleUnpauseOptions{Note: "Resumed by daybook schedule resume"})
	})
}

// TriggerSchedule asks for a daily run now, even of a paused schedule, and does not wait for it.
func (s *Session) TriggerSchedule(ctx context.Context, dataset string) error {
	return s.scheduleError("triggering", dataset, s.schedule(ctx, dataset).Trigger(ctx, client.ScheduleTriggerOptions{Overlap: overlap}))
}

// DeleteSchedule removes a schedule. A run that has started goes on.
func (s *Session) DeleteSchedule(ctx context.Context, dataset string) error {
	return s.onBoth(ctx, "deleting", dataset, func(schedule client.ScheduleHandle) error { return schedule.Delete(ctx) })
}

// HasWorker reports whether a worker has polled the task queue in the last few minutes.
func (s *Session) HasWorker(ctx context.Context) (bool, error) {
	queue, err := s.client.DescribeTaskQueue(ctx, s.TaskQueue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	return len(queue.GetPollers()) > 0, err
}

func (s *Session) scheduleError(doing, dataset string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s the schedule %s at %s: %w", doing, schedulePrefix+dataset, s.Address, err)
}

func isNotFound(err error) bool {
	_, ok := errors.AsType[*serviceerror.NotFound](err)
	return ok
}
