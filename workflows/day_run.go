package workflows

import (
	"errors"
	"fmt"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/daybook/daybook/activities"
	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
)

// maxPasses bounds how often a day is planned again because its objects keep changing.
const maxPasses = 5

// dayRun is the state of one CompactDay.
type dayRun struct {
	DayProgress
	in         DayInput
	ref        activities.DayRef
	staging    string // Of the rebuild under way.
	splits     int
	rowsBefore *int64 // What the table held when the run first planned.
}

func newDayRun(ctx workflow.Context, in DayInput) (*dayRun, error) {
	date, err := calendar.Parse(in.Day)
	if err != nil {
		return nil, usageError("%v", err)
	}
	r := &dayRun{in: in, ref: activities.DayRef{Dataset: in.Dataset, Day: date}}
	progress := func() (DayProgress, error) { return r.DayProgress, nil }
	return r, workflow.SetQueryHandler(ctx, ProgressQuery, progress)
}

// untilSettled repeats pass while another could change the outcome, and then ends the run.
// The retries of a single activity are Temporal's, and do not show here.
func (r *dayRun) untilSettled(ctx workflow.Context, pass func() (day.Verdict, error)) (DayResult, error) {
	repaired := false
	for passes := 1; ; passes++ {
		verdict, err := pass()
		switch {
		case is(err, fault.Stale) && passes < maxPasses:
			// The day changed after it was planned.
			if r.staging != "" && hasChange(ctx, "stale-passes-remove-their-staging") {
				r.cleanUp(ctx, activities.GiveUpInput{DayRef: r.ref, Staging: r.staging})
			}
		case err != nil:
			return DayResult{}, r.giveUp(ctx, err)
		case verdict.Replan:
			passes-- // It follows a Stale pass, which was counted.
			r.rowsBefore = nil
		case verdict.Unmerged && passes < maxPasses:
			// The next pass merges the files that ticks have left.
		case verdict.Curable && !repaired:
			repaired = true // Another insert may add the missing rows. It gets one chance.
		default:
			return r.finish(ctx, verdict.Result)
		}
	}
}

// step notes what the run is doing, and returns the options and the reference for the activity that does it.
func (r *dayRun) step(ctx workflow.Context, summary string) (workflow.Context, activities.DayRef) {
	r.Step = summary
	workflow.SetCurrentDetails(ctx, summary)
	ref := r.ref
	ref.Budget = r.in.Budget.Less(r.Cost)
	return asStep(ctx, summary), ref
}

// spend adds an activity's cost, which a failed one carries in its error.
func (r *dayRun) spend(spent cost.Reading, err error) {
	var failure *temporal.ApplicationError
	if errors.As(err, &failure) && failure.HasDetails() {
		_ = failure.Details(&spent)
	}
	r.Cost, r.Throttled = r.Plus(spent.Cost), r.Throttled+spent.Throttled
}

func (r *dayRun) finish(ctx workflow.Context, result DayResult) (DayResult, error) {
	if !r.in.InRange && searchesForUnmatched(ctx) {
		result.Unmatched = findUnmatched(ctx, r.ref.Dataset, r.ref.Day, r.ref.Day)
	}
	r.Step = "done"
	result.Cost, result.Throttled = r.Cost, r.Throttled
	// Counted in the table, since an evicted query does not say how many rows it left.
	if r.rowsBefore != nil {
		result.InsertedRows = max(0, result.TargetRows-*r.rowsBefore)
	}
	if result.State == day.Mismatch {
		return DayResult{}, dayError(fault.Mismatch, result)
	}
	workflow.SetCurrentDetails(ctx, fmt.Sprintf("%s: %d rows in the source, %d in the table, %d inserted",
		result.State, result.SourceRows, result.TargetRows, result.InsertedRows))
	return result, nil
}

func (r *dayRun) giveUp(ctx workflow.Context, err error) error {
	// Temporal retries nothing after a cancellation, so even a passing error ends up here.
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	in := activities.GiveUpInput{DayRef: r.ref, Staging: r.staging}
	if !temporal.IsCanceledError(err) {
		in.Kind, in.Message = cause(err)
	}
	// Running out of budget, or a wrong call, says nothing about the day.
	if in.Kind == fault.OverBudget {
		in.Message = ""
	}
	if in.Kind != fault.Usage && in.Kind != fault.Refused {
		r.cleanUp(ctx, in)
	}
	if temporal.IsCanceledError(err) {
		return err
	}
	result := FailedDay(r.ref.Dataset, string(r.ref.Day), err)
	result.Cost, result.Throttled = r.Cost, r.Throttled
	return dayError(in.Kind, result)
}

func (r *dayRun) cleanUp(ctx workflow.Context, in activities.GiveUpInput) {
	cleanup := asCleanup(ctx, "record the end and stop the query")
	if err := workflow.ExecuteActivity(cleanup, steps.GiveUp, in).Get(cleanup, nil); err != nil {
		workflow.GetLogger(ctx).Warn("Could not record the end of the run", "error", err)
	}
}

func dayError(kind fault.Kind, result DayResult) error {
	return temporal.NewNonRetryableApplicationError(result.Error, string(kind), nil, result)
}
