package temporal

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/workflows"
)

// JoinOrServe is JoinServe, or else a session on a server of its own that answers for schedules and resumes no work.
func JoinOrServe(ctx context.Context, cfg *config.Config, waiting func(pid int)) (*Session, error) {
	s, err := JoinServe(ctx, cfg)
	if !errors.Is(err, ErrNotServing) {
		return s, err
	}
	if s, err = Embed(ctx, cfg, Options{Serve: true, Preview: true, Waiting: waiting}); err == nil {
		s.TaskQueue = cfg.TaskQueue
	}
	return s, err
}

// StopDataset deletes a dataset's schedules, and terminates its workflows, which is safe at any point.
// Those of other task queues may be another warehouse's, and stay.
func (s *Session) StopDataset(ctx context.Context, dataset string) error {
	schedule, err := s.Schedule(ctx, dataset)
	if err == nil && schedule != nil && schedule.TaskQueue == s.TaskQueue {
		err = s.onBoth(ctx, "deleting", dataset, func(schedule client.ScheduleHandle) error { return s.endSchedule(ctx, schedule) })
	}
	if err != nil {
		return err
	}
	// A dataset's name needs no escaping.
	request := &workflowservice.ListWorkflowExecutionsRequest{
		Query: fmt.Sprintf("ExecutionStatus = 'Running' AND WorkflowId STARTS_WITH '%s'", workflows.DayWorkflowID(dataset, "")),
	}
	for more := true; more; more = len(request.NextPageToken) > 0 {
		page, err := s.client.ListWorkflow(ctx, request)
		if err != nil {
			return fmt.Errorf("listing the workflows of %s at %s: %w", dataset, s.Address, err)
		}
		for _, run := range page.GetExecutions() {
			if run.GetTaskQueue() != s.TaskQueue {
				continue
			}
			if err := s.terminate(ctx, run.GetExecution().GetWorkflowId()); err != nil {
				return err
			}
		}
		request.NextPageToken = page.GetNextPageToken()
	}
	return nil
}

// endSchedule asks the schedule itself for its runs. One that has just begun, as after an outage, is not in the server's list yet.
func (s *Session) endSchedule(ctx context.Context, schedule client.ScheduleHandle) error {
	if err := schedule.Pause(ctx, client.SchedulePauseOptions{Note: "daybook drop"}); err != nil {
		return err
	}
	described, err := schedule.Describe(ctx)
	if err != nil {
		return err
	}
	if err := schedule.Delete(ctx); err != nil {
		return err
	}
	for _, run := range described.Info.RunningWorkflows {
		if err := s.terminate(ctx, run.WorkflowID); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) terminate(ctx context.Context, id string) error {
	if err := s.client.TerminateWorkflow(ctx, id, "", "daybook drop"); err != nil && !isNotFound(err) {
		return fmt.Errorf("terminating %s at %s: %w", id, s.Address, err)
	}
	return nil
}
