package workflows

import (
	"slices"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/daybook/daybook/activities"
	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/fault"
)

// errorBudget is how many bytes of error messages are kept whole; a day's own workflow always has its message.
const errorBudget = 200_000

// backfill is the state of CompactDays. Its exported fields are carried when it continues as new.
type backfill struct {
	DaysResult
	Waiting    []calendar.Day `json:"waiting"`
	ErrorBytes int            `json:"error_bytes,omitempty"`

	in       DaysInput
	stopped  bool      // A day gave a reason to start no other.
	shrinks  int       // How often Width has been halved.
	children int       // Running now. A day that waits to run alone is in Running, but has none.
	alone    int       // Days that wait to run alone, or do so.
	reserved cost.Cost // The children's shares of the budget.
}

// runSome works through the next days, in order. Those that are proven need no workflow of their own.
func (b *backfill) runSome(ctx workflow.Context) error {
	next := slices.Clone(b.Waiting[:min(len(b.Waiting), daysPerRun)])
	var proven []DayResult
	if !b.in.Replace && len(next) > 0 {
		in := activities.ProvenInput{Dataset: b.in.Dataset, Days: next}
		in.Tick, in.At = b.in.Tick, workflow.Now(ctx)
		if err := workflow.ExecuteActivity(asStep(ctx, "look for late objects"), steps.FindProven, in).Get(ctx, &proven); err != nil {
			return err
		}
	}
	for _, day := range next {
		skip := len(proven) > 0 && proven[0].Day == day
		if !skip {
			if err := workflow.Await(ctx, func() bool { return len(b.Running) < b.Width && b.alone == 0 }); err != nil {
				return err
			}
		}
		if len(b.Waiting) == 0 {
			return nil
		}
		b.Waiting = b.Waiting[1:]
		if skip {
			b.record(proven[0])
			proven = proven[1:]
		} else {
			b.start(ctx, day)
		}
	}
	return nil
}

func (b *backfill) start(ctx workflow.Context, day calendar.Day) {
	sharing := min(b.Width-len(b.Running), len(b.Waiting)+1)
	b.Running = append(b.Running, day)
	shrinks, share := b.shrinks, b.reserve(sharing)
	workflow.Go(ctx, func(ctx workflow.Context) {
		result, err := b.runChild(ctx, day, share)
		if is(err, fault.OverBudget) && !share.whole {
			result, err = b.runAlone(ctx, day, result.Cost)
		}
		if is(err, fault.Usage) || is(err, fault.OverBudget) {
			// Every other day would say the same.
			b.NotStarted += len(b.Waiting)
			b.Waiting, b.stopped = nil, true
		}
		b.adapt(result.Throttled > 0, shrinks)
		b.record(result)
	})
}

// allowance is a child's share of the budget. Shares never add up to more than is left.
type allowance struct {
	budget cost.Budget
	most   cost.Cost
	whole  bool
}

func (b *backfill) reserve(sharing int) allowance {
	share := allowance{whole: sharing == 1 && b.children == 0}
	share.budget, share.most = b.in.Budget.Less(b.Spent.Plus(b.reserved)).Share(sharing)
	b.children, b.reserved = b.children+1, b.reserved.Plus(share.most)
	return share
}

// runAlone gives a day that did not fit its share all that is left.
func (b *backfill) runAlone(ctx workflow.Context, day calendar.Day, spent cost.Cost) (DayResult, error) {
	b.alone++
	defer func() { b.alone-- }()
	if err := workflow.Await(ctx, func() bool { return b.children == 0 }); err != nil {
		return FailedDay(b.in.Dataset, string(day), err), err
	}
	result, err := b.runChild(ctx, day, b.reserve(1))
	result.Cost = result.Plus(spent)
	return result, err
}

func (b *backfill) runChild(ctx workflow.Context, day calendar.Day, share allowance) (result DayResult, err error) {
	in := DayInput{
		Dataset: b.in.Dataset, Day: string(day), InRange: true, Tick: b.in.Tick,
		Replace: b.in.Replace, DiscardEdits: b.in.DiscardEdits, Budget: share.budget,
	}
	options := workflow.ChildWorkflowOptions{
		WorkflowID:          DayWorkflowID(in.Dataset, in.Day),
		StaticSummary:       in.Dataset + " " + in.Day,
		WaitForCancellation: true,
		ParentClosePolicy:   enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL,
	}
	if in.Tick { // A run of the day joins the workflow that has its id, and a tick does not close the day.
		options.WorkflowID += "/tick"
	}
	err = workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, options), CompactDay, in).Get(ctx, &result)
	if temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		// A child cannot join the running one. It runs beside it, and the state file keeps both exact.
		options.WorkflowID += "/" + workflow.GetInfo(ctx).WorkflowExecution.RunID
		err = workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, options), CompactDay, in).Get(ctx, &result)
	}
	if err != nil {
		result = FailedDay(in.Dataset, in.Day, err)
	}
	b.children--
	b.reserved = b.reserved.Minus(share.most)
	b.Spent = b.Spent.Plus(result.Cost)
	return result, err
}

// adapt halves the fan-out after a throttled day, once for days that ran together, and adds one after a calm day.
func (b *backfill) adapt(throttled bool, shrinksAtStart int) {
	switch {
	case !throttled:
		b.Width = min(b.Width+1, b.in.Parallel)
	case shrinksAtStart == b.shrinks:
		b.Width, b.shrinks = max(b.Width/2, 1), b.shrinks+1
	}
}

func (b *backfill) record(result DayResult) {
	b.ErrorBytes += len(result.Error)
	if b.ErrorBytes > errorBudget && result.Error != "" {
		result.Error = "see `daybook status`"
	}
	b.Days = append(b.Days, result)
	b.Running = slices.DeleteFunc(b.Running, func(day calendar.Day) bool { return day == result.Day })
}
