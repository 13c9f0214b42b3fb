package workflows_test

import (
	"context"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/daybook/daybook/activities"
	"github.com/daybook/daybook/test/histories"
	"github.com/daybook/daybook/workflows"
)

// deaf keeps a cancellation from the activities, as when one ends before its next heartbeat.
type deaf struct {
	interceptor.WorkerInterceptorBase
}

type deafInbound struct {
	interceptor.WorkflowInboundInterceptorBase
}

type deafOutbound struct {
	interceptor.WorkflowOutboundInterceptorBase
}

func (*deaf) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	return &deafInbound{interceptor.WorkflowInboundInterceptorBase{Next: next}}
}

func (d *deafInbound) Init(next interceptor.WorkflowOutboundInterceptor) error {
	return d.Next.Init(&deafOutbound{interceptor.WorkflowOutboundInterceptorBase{Next: next}})
}

func (d *deafOutbound) ExecuteActivity(ctx workflow.Context, name string, args ...any) workflow.Future {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return d.Next.ExecuteActivity(ctx, name, args...)
}

func TestAStepThatFailsAfterACancellationDoesNotFailTheDay(t *testing.T) {
	env, _ := scripted()
	env.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute, Interceptors: []interceptor.WorkerInterceptor{&deaf{}}})
	var recorded activities.GiveUpInput
	env.SetOnActivityStartedListener(func(info *activity.Info, _ context.Context, args converter.EncodedValues) {
		switch info.ActivityType.Name {
		case "Insert":
			env.CancelWorkflow()
		case "GiveUp":
			if err := args.Get(&recorded); err != nil {
				t.Error(err)
			}
		}
	})
	env.ExecuteWorkflow(workflows.CompactDay, workflows.DayInput{Dataset: histories.Denied, Day: "2024-01-01"})
	if err := env.GetWorkflowError(); !temporal.IsCanceledError(err) {
		t.Errorf("got %v, want a cancellation", err)
	}
	if recorded.Dataset != histories.Denied || recorded.Message != "" {
		t.Errorf("GiveUp got %+v, want no problem to record", recorded)
	}
}

func TestAStepThatFailsAfterACancellationDoesNotFailTheEdit(t *testing.T) {
	env, _ := scripted()
	env.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute, Interceptors: []interceptor.WorkerInterceptor{&deaf{}}})
	env.SetOnActivityStartedListener(func(info *activity.Info, _ context.Context, _ converter.EncodedValues) {
		if info.ActivityType.Name == "Vacuum" {
			env.CancelWorkflow()
		}
	})
	env.ExecuteWorkflow(workflows.VacuumTable, workflows.VacuumInput{Table: histories.Denied})
	if err := env.GetWorkflowError(); !temporal.IsCanceledError(err) {
		t.Errorf("got %v, want a cancellation", err)
	}
}
