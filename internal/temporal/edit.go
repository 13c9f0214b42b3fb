package temporal

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"sync"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/workflow"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/temporal/fleet"
	"github.com/daybook/daybook/workflows"
)

// EditWorkflowID is the id of a stored statement's workflow.
func EditWorkflowID(table, id string) string { return "daybook/" + table + "/edit/" + id }

// Edit runs a stored statement to its end, or joins its workflow. If ctx ends first, the workflow goes on.
func (s *Session) Edit(ctx context.Context, in workflows.EditInput, observer Observer) (workflows.EditResult, error) {
	return editOutcome(startAndWait(ctx, s, EditWorkflowID(in.Table, in.ID), in.Table, workflows.EditTable, in, observer))
}

// IsEditing reports whether a stored statement's workflow is running on this task queue.
func (s *Session) IsEditing(ctx context.Context, table, id string) (bool, error) {
	_, running, err := s.ownID(ctx, EditWorkflowID(table, id))
	return running, fleet.Explain(err)
}

// ownID returns the id under which this task queue runs a workflow, and whether it is running. One on another
// queue is another config's, whose worker may never come back.
func (s *Session) ownID(ctx context.Context, id string) (own string, running bool, err error) {
	ctx, cancel := s.Watch(ctx)
	defer cancel()
	own = id
	for _, candidate := range []string{id, id + "@" + s.TaskQueue} {
		described, err := s.client.DescribeWorkflowExecution(ctx, candidate, "")
		if err != nil && !isNotFound(err) {
			return "", false, cmp.Or(context.Cause(ctx), err)
		}
		switch info := described.GetWorkflowExecutionInfo(); {
		case info.GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING:
		case info.GetTaskQueue() == s.TaskQueue:
			return candidate, true, nil
		default:
			own = id + "@" + s.TaskQueue
		}
	}
	return own, false, nil
}

// Convert runs ConvertDataset to its end, or joins the one that converts the same warehouse's table.
func (s *Session) Convert(ctx context.Context, dataset *config.Dataset, observer Observer) (workflows.EditResult, error) {
	id := "daybook/" + dataset.Name + "/convert"
	// A conversion that was begun under the id without a warehouse may still be running.
	_, running, err := s.ownID(ctx, id)
	if err != nil {
		return workflows.EditResult{}, fleet.Explain(err)
	}
	if !running {
		id += "/" + shortDigest(dataset.Warehouse)
	}
	in := workflows.ConvertInput{Dataset: dataset.Name}
	return editOutcome(startAndWait(ctx, s, id, dataset.Name, workflows.ConvertDataset, in, observer))
}

// Vacuum runs VacuumTable to its end. It joins no other, which may have listed before the latest edit.
func (s *Session) Vacuum(ctx context.Context, in workflows.VacuumInput, observer Observer) (workflows.VacuumResult, error) {
	return runToEnd(ctx, s, "daybook/"+in.Table+"/vacuum/"+uniqueSuffix(), in.Table, workflows.VacuumTable, in, observer)
}

// Erase runs a stored request to its end, or joins its workflow. If ctx ends first, the workflow goes on.
func (s *Session) Erase(ctx context.Context, id string, observer Observer) (workflows.EraseResult, error) {
	return runToEnd(ctx, s, "daybook/erase/"+id, "erase", workflows.EraseRows, workflows.EraseInput{ID: id}, observer)
}

func uniqueSuffix() string { return strings.ToLower(rand.Text()[:10]) }

// editOutcome gives a mismatch back as a part of the result, since the edit has taken effect.
func editOutcome(result workflows.EditResult, err error) (workflows.EditResult, error) {
	if mismatched, ok := workflows.MismatchedEdit(err); ok {
		return mismatched, nil
	}
	return result, asFault(err)
}

// runToEnd is startAndWait without Temporal's wrapping on the error.
func runToEnd[In, Out any](
	ctx context.Context, s *Session, id, subject string, definition func(workflow.Context, In) (Out, error), in In, observer Observer,
) (Out, error) {
	out, err := startAndWait(ctx, s, id, subject, definition, in, observer)
	return out, asFault(err)
}

// startAndWait starts a workflow, or joins the one that has the id, and says why it is slow while it waits.
func startAndWait[In, Out any](
	ctx context.Context, s *Session, id, subject string, definition func(workflow.Context, In) (Out, error), in In, observer Observer,
) (out Out, err error) {
	ctx, cancel := s.Watch(ctx)
	defer cancel()
	var started client.WorkflowRun
	if id, _, err = s.ownID(ctx, id); err == nil {
		options := client.StartWorkflowOptions{
			ID: id, TaskQueue: s.TaskQueue, StaticSummary: subject,
			WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
		}
		started, err = s.client.ExecuteWorkflow(ctx, options, definition, in)
	}
	if err == nil {
		polling, stop := context.WithCancel(ctx)
		var poller sync.WaitGroup
		poller.Go(func() { s.explainDelays(polling, id, subject, observer) })
		err = started.Get(ctx, &out)
		stop()
		poller.Wait()
	}
	if err != nil && ctx.Err() != nil {
		return out, context.Cause(ctx)
	}
	return out, fleet.Explain(err)
}
