package workflows

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/daybook/daybook/activities"
	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/retention"
)

// scheduledStart is the time that a schedule meant a run for, which a backfill or an outage puts in the past.
var scheduledStart = temporal.NewSearchAttributeKeyTime("TemporalScheduledStartTime")

// ScheduledInput is the input of CompactScheduled.
type ScheduledInput struct {
	Dataset  string           `json:"dataset"`
	LookBack *int             `json:"look_back,omitempty"` // Days before yesterday. Default 10.
	Expire   *ScheduledExpiry `json:"expire,omitempty"`
}

// ScheduledExpiry asks for ExpireRaw after a run whose days all ended well.
type ScheduledExpiry struct {
	OlderThanDays int    `json:"older_than_days"`
	Delete        bool   `json:"delete,omitempty"`
	Archive       bool   `json:"archive,omitempty"`
	StorageClass  string `json:"storage_class,omitempty"`
}

// CompactScheduled compacts the day before its scheduled time, and the days before that for late objects,
// with a few older ones in rotation. It then expires raw logs, and drops the days that are past the dataset's keep.
// It fails, once every day has run, if one of them did or the source has unmatched files.
func CompactScheduled(ctx workflow.Context, in ScheduledInput) (DaysResult, error) {
	lookBack, err := in.checkedLookBack()
	if err != nil {
		return DaysResult{}, err
	}
	now, scheduled := workflow.GetTypedSearchAttributes(ctx).GetTime(scheduledStart)
	if !scheduled {
		now = workflow.Now(ctx)
	}
	yesterday := calendar.Of(now).Add(-1)
	days := DaysInput{Dataset: in.Dataset, From: string(yesterday.Add(-lookBack)), To: string(yesterday)}
	summary := fmt.Sprintf("%s %s..%s", in.Dataset, days.From, days.To)
	workflow.SetCurrentDetails(ctx, summary)

	keepsUp := hasChange(ctx, "scheduled-runs-rotate-and-prune")
	if keepsUp {
		older := activities.RotationInput{Dataset: in.Dataset, Today: calendar.Of(now), First: calendar.Day(days.From)}
		if err := workflow.ExecuteActivity(asStep(ctx, "choose older days"), steps.FindOlderDays, older).Get(ctx, &days.Older); err != nil {
			return DaysResult{}, err
		}
	}

	var result DaysResult
	if err := workflow.ExecuteChildWorkflow(asScheduledChild(ctx, "days", summary), CompactDays, days).Get(ctx, &result); err != nil {
		return DaysResult{}, err
	}
	// Expiry takes only proven objects, so unmatched files need not hold it up.
	failure := in.expireAfter(ctx, result)
	if keepsUp && ctx.Err() == nil { // Old days go on time, whatever is wrong with a recent one.
		upkeep := activities.UpkeepInput{Dataset: in.Dataset, At: now}
		err := workflow.ExecuteActivity(asStep(ctx, "drop old days and files"), steps.Upkeep, upkeep).Get(ctx, &result.Dropped)
		failure = cmp.Or(failure, err)
	}
	if failure != nil {
		return DaysResult{}, failure
	}
	if len(result.Unmatched) > 0 && searchesForUnmatched(ctx) {
		message := fmt.Sprintf("%s has unmatched files, which `daybook status` lists. The first: %s", in.Dataset, result.Unmatched[0])
		return DaysResult{}, finalError(fault.Failed, message)
	}
	return result, nil
}

// expireAfter expires raw logs if that is asked for, unless it returns an error for the run's bad days.
func (in ScheduledInput) expireAfter(ctx workflow.Context, result DaysResult) error {
	if in.Expire == nil {
		return badDays(in.Dataset, result, "")
	}
	if err := badDays(in.Dataset, result, ", so nothing was expired"); err != nil {
		return err
	}
	return in.expire(ctx)
}

// expire fails on what ExpireRaw only reports, since nobody reads the result of an unattended run.
func (in ScheduledInput) expire(ctx workflow.Context) error {
	request := ExpireInput{
		Dataset: in.Dataset, OlderThanDays: in.Expire.OlderThanDays, Delete: in.Expire.Delete,
		Archive: in.Expire.Archive, StorageClass: in.Expire.StorageClass,
	}
	child := asScheduledChild(ctx, "expire", fmt.Sprintf("%s, older than %dd", in.Dataset, request.OlderThanDays))
	var result ExpireResult
	if err := workflow.ExecuteChildWorkflow(child, ExpireRaw, request).Get(ctx, &result); err != nil {
		return err
	}
	if result.Refusal != "" {
		return usageError("%s is compacted, but nothing of it can expire: %s", in.Dataset, result.Refusal)
	}
	var names []string
	var firstCause string
	kind := fault.Failed
	for _, date := range result.Days {
		// No run reads the table of a day that has nothing new.
		if slices.ContainsFunc(date.Kept, func(kept retention.Kept) bool { return kept.Reason == day.SkipTable }) {
			kind, date.Error = fault.Mismatch, "the table differs from its ledger: run `daybook verify --day "+string(date.Day)+"`"
		}
		if date.Error != "" {
			names, firstCause = append(names, string(date.Day)), cmp.Or(firstCause, date.Error)
		}
	}
	if names == nil {
		return nil
	}
	message := fmt.Sprintf("%s is compacted, but expiry failed for %s. First cause: %s", in.Dataset, strings.Join(names, ", "), firstCause)
	return finalError(kind, message)
}

func (in ScheduledInput) checkedLookBack() (int, error) {
	days := *cmp.Or(in.LookBack, new(config.DefaultLookBack))
	switch {
	case days < 0 || days > config.MaxLookBack:
		return 0, usageError("look_back is %d: give a number of days from 0 to %d", days, config.MaxLookBack)
	case in.Expire != nil && in.Expire.OlderThanDays < max(days, 1):
		return 0, usageError("older_than_days is %d, so days would expire while logs are still expected: give at least %d",
			in.Expire.OlderThanDays, max(days, 1))
	}
	return days, nil
}

func asScheduledChild(ctx workflow.Context, name, summary string) workflow.Context {
	return workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID:          workflow.GetInfo(ctx).WorkflowExecution.ID + "/" + name,
		StaticSummary:       summary,
		WaitForCancellation: true,
		ParentClosePolicy:   enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL,
	})
}

// badDays returns an error that names each day that failed, mismatched or was refused, and gives the first one's cause.
func badDays(dataset string, result DaysResult, consequence string) error {
	kind := fault.Failed
	var names []string
	var firstCause string
	for _, date := range slices.SortedFunc(slices.Values(result.Days), func(a, b DayResult) int { return cmp.Compare(a.Day, b.Day) }) {
		if !date.State.Troubled() {
			continue
		}
		if date.State == day.Mismatch {
			kind = fault.Mismatch
		}
		names = append(names, fmt.Sprintf("%s %s", date.Day, date.State))
		firstCause = cmp.Or(firstCause, date.Error)
	}
	if names == nil {
		return nil
	}
	return finalError(kind, dataset+": "+strings.Join(names, ", ")+consequence+". First cause: "+firstCause)
}
