package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/daybook/daybook/activities"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
)

// partsAtOnce is the most that one day puts on the task queue, where other work waits behind them.
const partsAtOnce = 64

// insertSpread has the workers of the task queue parse the parts, and then adds them all with one write.
func (r *dayRun) insertSpread(ctx workflow.Context, plan day.Plan, parts []day.Part) error {
	if len(parts) == 0 {
		return nil
	}
	if err := r.parse(ctx, plan, parts); err != nil {
		return err
	}
	step, ref := r.step(ctx, fmt.Sprintf("insert %d parsed batches", len(parts)))
	in := activities.InsertInput{DayRef: ref, Fingerprint: plan.Fingerprint, Part: parts[0], With: parts[1:]}
	var spent cost.Reading
	err := workflow.ExecuteActivity(step, steps.Insert, in).Get(step, &spent)
	r.spend(spent, err)
	return err
}

// parse returns the first error, once the activities that were under way have ended.
func (r *dayRun) parse(ctx workflow.Context, plan day.Plan, parts []day.Part) (failure error) {
	parsing, cancel := workflow.WithCancel(ctx)
	defer cancel()
	selector, running := workflow.NewSelector(ctx), 0
	for next := 0; running > 0 || next < len(parts) && failure == nil; {
		if next == len(parts) || failure != nil || running == partsAtOnce {
			selector.Select(ctx)
			running--
			continue
		}
		part := parts[next]
		next, running = next+1, running+1
		step, ref := r.step(parsing, fmt.Sprintf("parse batch %d of %d, objects: %d", next, len(parts), part.To-part.From))
		in := activities.InsertInput{DayRef: ref, Fingerprint: plan.Fingerprint, Part: part}
		selector.AddFuture(workflow.ExecuteActivity(onAnyWorker(step), steps.Parse, in), func(ended workflow.Future) {
			var spent cost.Reading
			err := ended.Get(ctx, &spent)
			if r.spend(spent, err); err != nil && failure == nil {
				failure = err
				cancel()
			}
		})
	}
	return failure
}

// onAnyWorker keeps the workflow's own worker from taking the activity ahead of idle ones.
func onAnyWorker(ctx workflow.Context) workflow.Context {
	options := workflow.GetActivityOptions(ctx)
	options.DisableEagerExecution = true
	return workflow.WithActivityOptions(ctx, options)
}
