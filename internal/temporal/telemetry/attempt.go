package telemetry

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"

	"github.com/daybook/daybook/activities"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/fault"
)

// attemptWatch sees one attempt of an activity. Cost is counted here and not at the day's end,
// so that it shows while a day is being retried, and when its run is cancelled or terminated.
type attemptWatch struct {
	interceptor.ActivityInboundInterceptorBase
	monitor    *Monitor
	heartbeats heartbeatWatch
}

// heartbeatWatch keeps the last heartbeat, which alone names the query of an attempt that fails.
type heartbeatWatch struct {
	interceptor.ActivityOutboundInterceptorBase
	mu   sync.Mutex
	last cost.Reading
}

func (h *heartbeatWatch) RecordHeartbeat(ctx context.Context, details ...any) {
	if len(details) > 0 {
		h.mu.Lock()
		h.last = view[cost.Reading](details[0])
		h.mu.Unlock()
	}
	h.Next.RecordHeartbeat(ctx, details...)
}

func (h *heartbeatWatch) read() cost.Reading {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.last
}

func (w *attemptWatch) Init(outbound interceptor.ActivityOutboundInterceptor) error {
	w.heartbeats.Next = outbound
	return w.Next.Init(&w.heartbeats)
}

func (w *attemptWatch) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	ref, info := subject(in.Args), activity.GetInfo(ctx)
	logger := w.monitor.logger.With("dataset", ref.Dataset, "step", info.ActivityType.Name,
		"attempt", info.Attempt, "workflow_id", info.WorkflowExecution.ID)
	if ref.Day != "" {
		logger = logger.With("day", ref.Day)
	}
	// An activity reports what all its attempts have spent, starting from the last one's heartbeat.
	var earlier cost.Reading
	if activity.HasHeartbeatDetails(ctx) {
		_ = activity.GetHeartbeatDetails(ctx, &earlier) // The activity too starts from nothing if it cannot read them.
	}

	logger.Debug("Step started")
	out, err := w.Next.ExecuteActivity(ctx, in)

	reading := latest(w.heartbeats.read(), out)
	dataset := w.monitor.label(ref.Dataset)
	w.monitor.spend(dataset, reading.Minus(earlier.Cost))
	if reading.QueryID != "" {
		logger = logger.With("query_id", reading.QueryID)
	}
	if cause, retried := report(ctx, logger, err); retried {
		w.monitor.retries.WithLabelValues(dataset, string(cause)).Inc()
	}
	return out, err
}

// report logs how an attempt ended, and says whether and why its work will be tried again.
func report(ctx context.Context, logger *slog.Logger, err error) (cause fault.Kind, retried bool) {
	failure, typed := errors.AsType[*temporal.ApplicationError](err)
	switch {
	case err == nil:
		logger.Debug("Step done")
		return "", false
	case temporal.IsCanceledError(context.Cause(ctx)):
		logger.Info("Step cancelled")
		return "", false
	case !typed && ctx.Err() != nil:
		logger.Info("Retrying", "kind", interrupted, "error", context.Cause(ctx).Error())
		return interrupted, true
	case !typed:
		logger.Warn("Retrying", "kind", fault.Transient, "error", err.Error())
		return fault.Transient, true
	}

	cause = fault.Kind(failure.Type())
	logger = logger.With("kind", cause, "error", failure.Message())
	if delay := failure.NextRetryDelay(); delay > 0 {
		logger = logger.With("delay_seconds", delay.Seconds())
	}
	switch {
	// The workflow, not Temporal, retries these two: it plans again, or splits the batch.
	case failure.NonRetryable() && cause != fault.Stale && cause != fault.TooBig:
		logger.Warn("Step failed") // The error is the day's, when that ends.
		return cause, false
	case cause == fault.Contended:
		logger.Info("Retrying") // Another run holds the day, which is no trouble.
	default:
		logger.Warn("Retrying")
	}
	return cause, true
}

// subject returns the dataset, and the day if any, that an activity's input names.
func subject(args []any) activities.DayRef {
	if len(args) == 0 {
		return activities.DayRef{}
	}
	if dataset, ok := args[0].(string); ok {
		return activities.DayRef{Dataset: dataset}
	}
	return view[activities.DayRef](args[0])
}

// latest returns an attempt's last reading: that of its result if it has one, and else its last heartbeat.
func latest(last cost.Reading, out any) cost.Reading {
	result := view[struct {
		cost.Reading
		Spent cost.Reading `json:"spent"`
	}](out)
	for _, reading := range []cost.Reading{result.Reading, result.Spent} {
		if reading.Cost != (cost.Cost{}) && reading.Queries >= last.Queries && reading.Requests >= last.Requests {
			last.Cost = reading.Cost
		}
		if reading.QueryID != "" {
			last.QueryID = reading.QueryID
		}
	}
	return last
}

// view reads the fields of T off a payload. It goes by their JSON names, which histories
// keep fixed, so that it needs no list of the activities and their types.
func view[T any](payload any) (fields T) {
	if data, err := json.Marshal(payload); err == nil {
		_ = json.Unmarshal(data, &fields) // A payload of another shape has none of them.
	}
	return fields
}
