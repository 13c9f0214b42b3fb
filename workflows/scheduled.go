package workflows

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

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

// CompactScheduled compacts the day before its scheduled time, and the days before that for late objects.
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

	var result DaysResult
	if err := workflow.ExecuteChildWorkflow(asScheduledChild(ctx, "days", summary), CompactDays, days).Get(ctx, &result); err != nil {
		return DaysResult{}, err
	}
	if err := in.badDays(result); err != nil {
		return DaysResult{}, err
	}
	// Expiry takes only proven objects, so unmatched files need not hold it up.
	if in.Expire != nil {
		if err := in.expire(ctx); err != nil {
			return DaysResult{}, err
		}
	}
	if len(result.Unmatched) > 0 && searchesForUnmatched(ctx) {
		message := fmt.Sprintf("%s has unmatched files, which `daybook status` lists. The first: %s", in.Dataset, result.Unmatched[0])
		return DaysResult{}, finalError(fault.Failed, message)
	}
	return result, nil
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
		// Days past the look-back are checked by nothing else.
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
func (in ScheduledInput) badDays(result DaysResult) error {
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
	message := in.Dataset + ": " + strings.Join(names, ", ")
	if in.Expire != nil {
		message += ", so nothing was expired"
	}
	return finalError(kind, message+". First cause: "+firstCause)
}
