package telemetry

import (
	"context"
	"errors"
	"log/slog"

	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/workflows"
)

// Interceptor returns what a worker needs for the monitor to see its days and their steps.
func (m *Monitor) Interceptor() interceptor.WorkerInterceptor { return &workerWatch{monitor: m} }

type workerWatch struct {
	interceptor.WorkerInterceptorBase
	monitor *Monitor
}

func (w *workerWatch) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	watch := &attemptWatch{monitor: w.monitor}
	watch.Next = next
	return watch
}

func (w *workerWatch) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	watch := &dayWatch{monitor: w.monitor}
	watch.Next = next
	return watch
}

type dayWatch struct {
	interceptor.WorkflowInboundInterceptorBase
	monitor *Monitor
}

func (w *dayWatch) ExecuteWorkflow(ctx workflow.Context, in *interceptor.ExecuteWorkflowInput) (any, error) {
	out, err := w.Next.ExecuteWorkflow(ctx, in)
	// A query of a finished workflow replays it to its end, on any worker.
	if len(in.Args) == 0 || workflow.IsReplaying(ctx) || workflow.IsContinueAsNewError(err) {
		return out, err
	}
	if day, ok := in.Args[0].(workflows.DayInput); ok {
		result, _ := out.(workflows.DayResult)
		if err != nil {
			result = workflows.FailedDay(day.Dataset, day.Day, err)
		}
		w.monitor.dayEnded(workflow.GetInfo(ctx).WorkflowExecution.ID, result, err)
	}
	return out, err
}

func (m *Monitor) dayEnded(workflowID string, result workflows.DayResult, err error) {
	level := slog.LevelInfo
	var trouble []slog.Attr
	switch {
	case temporal.IsCanceledError(err):
		result.State = cancelled
	case result.State.Troubled():
		level = slog.LevelError
		if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
			trouble = append(trouble, slog.String("kind", failure.Type()))
		}
		trouble = append(trouble, slog.String("error", result.Error))
	}
	dataset := m.label(result.Dataset)
	counted := result.State
	if counted == day.Refused {
		counted = day.Failed // One alert covers every run that a person must look at.
	}
	m.days.WithLabelValues(dataset, string(counted)).Inc()
	m.rows.WithLabelValues(dataset).Add(float64(max(result.InsertedRows, 0)))
	m.freshness.expire(dataset, result.State != day.Open)

	m.logger.LogAttrs(context.Background(), level, "Day ended", append([]slog.Attr{
		slog.String("dataset", result.Dataset), slog.String("day", string(result.Day)), slog.String("state", string(result.State)),
		slog.Int64("source_rows", result.SourceRows), slog.Int64("target_rows", result.TargetRows),
		slog.Int64("inserted_rows", result.InsertedRows),
		slog.Int64("queries", result.Queries), slog.Int64("requests", result.Requests),
		slog.Int64("bytes_scanned", result.BytesScanned), slog.Any("dollars", result.Dollars),
		slog.String("workflow_id", workflowID),
	}, trouble...)...)
}
