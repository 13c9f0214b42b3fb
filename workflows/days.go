package workflows

import (
	"cmp"
	"fmt"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/daybook/daybook/activities"
	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
)

// ProgressQuery asks CompactDay for a DayProgress, or CompactDays for a DaysResult so far.
// For CompactDays, its argument is how many finished days to leave out.
const ProgressQuery = "progress"

const (
	defaultParallel = 2
	// daysPerRun keeps a history short enough to replay quickly.
	daysPerRun = 200
)

// DaysInput is the input of CompactDays.
type DaysInput struct {
	Dataset string `json:"dataset"`
	// From and To are both included. Without them, every day that has objects is compacted.
	From         string `json:"from,omitempty"`
	To           string `json:"to,omitempty"`
	Parallel     int    `json:"parallel,omitempty"` // The most days at once. Default 2.
	Replace      bool   `json:"replace,omitempty"`  // As in DayInput.
	DiscardEdits bool   `json:"discard_edits,omitempty"`
	// Budget stops the run before it would spend more, over all its days and retries.
	Budget Budget `json:"budget,omitzero"`
	// Older are days before From to take as well, in order.
	Older []calendar.Day `json:"older,omitempty"`
	Tick  bool           `json:"tick,omitempty"` // As in DayInput.
	// Carried is set by the workflow itself when it continues as new.
	Carried *backfill `json:"carried,omitempty"`
}

// DaysResult is the result of CompactDays.
type DaysResult struct {
	Total      int            `json:"total"`
	Days       []DayResult    `json:"days"` // In the order in which they ended.
	Running    []calendar.Day `json:"running,omitempty"`
	Width      int            `json:"width"` // How many days may run at once just now.
	Spent      cost.Cost      `json:"spent"`
	NotStarted int            `json:"not_started,omitempty"` // Days left out once the budget ran out or the config proved wrong.
	Dropped    []calendar.Day `json:"dropped,omitempty"`     // By a scheduled run, for their age.
	Unmatched  []string       `json:"strays,omitempty"`      // A message for each unmatched file, which belongs to no day.
}

// CompactDays runs CompactDay over many days. A day that fails or is refused is in the result and does not stop the rest.
func CompactDays(ctx workflow.Context, in DaysInput) (DaysResult, error) {
	b := cmp.Or(in.Carried, new(backfill))
	if err := workflow.SetQueryHandler(ctx, ProgressQuery, b.progress); err != nil {
		return DaysResult{}, err
	}
	if in.Carried == nil {
		if err := b.chooseDays(ctx, in); err != nil {
			return DaysResult{}, err
		}
	}
	b.in = in
	b.in.Parallel = max(cmp.Or(in.Parallel, defaultParallel), 1)
	b.Width = cmp.Or(b.Width, b.in.Parallel)
	failure := b.runSome(ctx)
	// Cancelled children get the time to stop their queries.
	patient, _ := workflow.NewDisconnectedContext(ctx)
	if err := workflow.Await(patient, func() bool { return len(b.Running) == 0 }); err != nil {
		return DaysResult{}, err
	}
	if err := cmp.Or(ctx.Err(), failure); err != nil {
		return DaysResult{}, err
	}
	workflow.SetCurrentDetails(ctx, fmt.Sprintf("%d of %d days done, for %s", len(b.Days), b.Total, b.Spent.Dollars))
	if len(b.Waiting) > 0 {
		in.Carried = b
		return DaysResult{}, workflow.NewContinueAsNewError(ctx, CompactDays, in)
	}
	// A run that stopped has not read all its days, and has failed already.
	if !b.stopped && !in.Tick && searchesForUnmatched(ctx) {
		from, _ := calendar.Parse(in.From) // Blank, or checked by chooseDays.
		to, _ := calendar.Parse(in.To)
		b.Unmatched = findUnmatched(ctx, in.Dataset, from, to)
	}
	return b.DaysResult, ctx.Err()
}

func (b *backfill) progress(skip int) (DaysResult, error) {
	result := b.DaysResult
	result.Days = result.Days[min(max(skip, 0), len(result.Days)):]
	return result, nil
}

func (b *backfill) chooseDays(ctx workflow.Context, in DaysInput) error {
	if in.From == "" && in.To == "" {
		var found activities.DaysOutput
		if err := workflow.ExecuteActivity(asStep(ctx, "find the days"), steps.ListDays, in.Dataset).Get(ctx, &found); err != nil {
			return err
		}
		b.Waiting, b.Unmatched, b.Total = found.Days, found.Unmatched, len(found.Days)
	} else {
		from, fromErr := calendar.Parse(in.From)
		to, toErr := calendar.Parse(in.To)
		if err := cmp.Or(fromErr, toErr); err != nil {
			return usageError("%v", err)
		}
		if from > to {
			return usageError("the range starts on %s, after its end on %s: swap them", from, to)
		}
		b.Total = len(in.Older) + calendar.Count(from, to)
		b.Waiting = slices.Concat(in.Older, calendar.Range(from, min(to, from.Add(calendar.MaxRange))))
	}
	if b.Total > calendar.MaxRange {
		return usageError("%d days are more than the %d that one run takes: give a shorter range", b.Total, calendar.MaxRange)
	}
	return nil
}
