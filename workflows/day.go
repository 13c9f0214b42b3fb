package workflows

import (
	"errors"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
)

// CompactDay puts each raw record of one day into the table exactly once, and proves it.
// It is safe to run again, and beside another run of the same day.
func CompactDay(ctx workflow.Context, in DayInput) (DayResult, error) {
	run, err := newDayRun(ctx, in)
	if err != nil {
		return DayResult{}, err
	}
	return run.untilSettled(ctx, func() (day.Verdict, error) {
		// List the raw objects, and register the day in the source and target tables.
		plan, err := run.ensurePartitions(ctx)
		if err != nil {
			return day.Verdict{}, err
		}
		if plan.Proven != nil { // The day's receipt still holds.
			return day.Verdict{Result: *plan.Proven}, nil
		}

		// Add the rows that the table lacks, batch by batch.
		inserted, err := run.insert(ctx, plan)
		if err != nil {
			return day.Verdict{}, err
		}

		// Compare the source with the table, and write the receipt.
		return run.verifyCounts(ctx, plan, inserted)
	})
}

// DayInput is the input of CompactDay.
type DayInput struct {
	Dataset string `json:"dataset"`
	Day     string `json:"day"` // 2024-01-01, in UTC.
	// Replace rebuilds the day in staging and swaps it in, even if its receipt holds.
	Replace bool `json:"replace,omitempty"`
	// DiscardEdits lets Replace undo DELETE, UPDATE and CLEAR COLUMN. Without it, an edited day is refused.
	DiscardEdits bool `json:"discard_edits,omitempty"`
	// Budget stops the run before it would spend more, over all its retries.
	Budget Budget `json:"budget,omitzero"`
	// InRange is set by CompactDays, which looks for unmatched files once for all its days.
	InRange bool `json:"in_range,omitempty"`
	// Tick is set by CompactTick. The day then stays open, and its small files are left to the run that closes it.
	Tick bool `json:"tick,omitempty"`
}

// Budget is a limit in dollars or in bytes scanned. The zero value is none.
type Budget = cost.Budget

// ParseBudget reads dollars, as in 5 or $0.50, or a size to scan, as in 2TB.
func ParseBudget(text string) (Budget, error) { return cost.ParseBudget(text) }

// DayProgress is where CompactDay stands.
type DayProgress struct {
	Step string `json:"step"`
	cost.Cost
	Throttled int `json:"throttled,omitempty"`
}

// DayResult is the result of CompactDay, and the details of its error when it fails.
// Its State is "complete", "empty", "open", "dropped", "pending", "mismatch", "failed" or "refused".
type DayResult = day.Result

// DayWorkflowID is the id that daybook gives a day's workflow. Sharing it saves work; safety does not rest on it.
func DayWorkflowID(dataset, day string) string { return "daybook/" + dataset + "/" + day }

// FailedDay returns the result that an error of CompactDay stands for.
func FailedDay(dataset, date string, err error) DayResult {
	var result DayResult
	var failure *temporal.ApplicationError
	if errors.As(err, &failure) && failure.HasDetails() && failure.Details(&result) == nil && result.State != "" {
		return result
	}
	kind, message := cause(err)
	return day.EndedBy(dataset, calendar.Day(date), kind, message)
}
