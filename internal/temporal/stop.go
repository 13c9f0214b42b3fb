package temporal

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/workflowservice/v1"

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
		err = s.DeleteSchedule(ctx, dataset)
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
			id := run.GetExecution().GetWorkflowId()
			if err := s.client.TerminateWorkflow(ctx, id, "", "daybook drop"); err != nil && !isNotFound(err) {
				return fmt.Errorf("terminating %s at %s: %w", id, s.Address, err)
			}
		}
		request.NextPageToken = page.GetNextPageToken()
	}
	return nil
}
