package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/daybook/daybook/activities"
	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/retention"
)

const (
	// maxExpireDays keeps the history and the result of one run within Temporal's limits.
	maxExpireDays    = 4000
	expireDaysAtOnce = 4
	// expireTextBudget is how many bytes of errors and examples are kept.
	expireTextBudget = 200_000
)

// ExpireInput is the input of ExpireRaw.
type ExpireInput struct {
	Dataset string `json:"dataset"`
	// OlderThanDays is how many whole days must have passed since a day ended. At least 1.
	OlderThanDays int  `json:"older_than_days"`
	Delete        bool `json:"delete"` // Otherwise objects are tagged.
	// LinesOnly also takes the objects whose lines are proven and whose values are not.
	LinesOnly bool `json:"lines_only,omitempty"`
	// Archive packs the objects into the warehouse first. StorageClass is the S3 class of those files.
	Archive      bool   `json:"archive,omitempty"`
	StorageClass string `json:"storage_class,omitempty"`
	// DryRun only says what may expire. With StorePlan, each day's result also names a stored list of those objects.
	DryRun    bool `json:"dry_run,omitempty"`
	StorePlan bool `json:"store_plan,omitempty"`
	// Plans, unless null, limits the run to these days and to the objects of their stored lists.
	Plans map[calendar.Day]string `json:"plans"`
}

// ExpireResult is the result of ExpireRaw.
type ExpireResult struct {
	Before    calendar.Day       `json:"before"` // The first day that is too young.
	YoungDays int                `json:"young_days"`
	Days      []retention.Result `json:"days"`
	// Archive repeats the input's, which a worker from before archives would have ignored.
	Archive bool `json:"archive,omitempty"`
	// Refusal says why nothing of this dataset can ever expire.
	Refusal string `json:"refusal,omitempty"`
}

// ExpireRaw tags or deletes a dataset's old raw objects that are proven.
// A day that fails is in the result and does not stop the rest.
func ExpireRaw(ctx workflow.Context, in ExpireInput) (ExpireResult, error) {
	if in.OlderThanDays < 1 || in.OlderThanDays > config.MaxAge {
		return ExpireResult{}, usageError("older_than_days is %d: use 1 to %d", in.OlderThanDays, config.MaxAge)
	}
	var found activities.RawDaysOutput
	list := activities.RawDaysInput{Dataset: in.Dataset, Delete: in.Delete, Archive: in.Archive, StorageClass: in.StorageClass}
	if err := workflow.ExecuteActivity(asStep(ctx, "find the days"), steps.ListRawDays, list).Get(ctx, &found); err != nil {
		return ExpireResult{}, err
	}
	result := ExpireResult{Before: calendar.Of(workflow.Now(ctx)).Add(-in.OlderThanDays), Refusal: found.Refusal, Archive: in.Archive}
	var requests []retention.Request
	for _, day := range found.Days {
		if day >= result.Before {
			result.YoungDays++
		} else if in.Plans == nil || in.Plans[day] != "" {
			requests = append(requests, retention.Request{
				Dataset: in.Dataset, Day: day, Before: result.Before, Delete: in.Delete, LinesOnly: in.LinesOnly,
				Archive: in.Archive, StorageClass: in.StorageClass,
				DryRun: in.DryRun || in.StorePlan, StorePlan: in.StorePlan, Plan: in.Plans[day],
			})
		}
	}
	if len(requests) > maxExpireDays {
		return ExpireResult{}, usageError("%d days are more than the %d that one run takes: start with a greater age",
			len(requests), maxExpireDays)
	}
	for from := 0; from < len(requests) && ctx.Err() == nil; from += expireDaysAtOnce {
		result.Days = append(result.Days, expireDays(ctx, requests[from:min(from+expireDaysAtOnce, len(requests))])...)
	}
	trimExpired(result.Days)
	return result, ctx.Err()
}

func expireDays(ctx workflow.Context, requests []retention.Request) []retention.Result {
	futures := make([]workflow.Future, len(requests))
	for i, request := range requests {
		futures[i] = workflow.ExecuteActivity(asStep(ctx, string(request.Day)), steps.ExpireDay, request)
	}
	results := make([]retention.Result, len(requests))
	for i, request := range requests {
		if err := futures[i].Get(ctx, &results[i]); err != nil {
			_, message := cause(err)
			results[i] = retention.Result{Dataset: request.Dataset, Day: request.Day, Error: message}
		}
	}
	return results
}

func trimExpired(days []retention.Result) {
	text := 0
	for i := range days {
		day := &days[i]
		text += len(day.Error)
		if text > expireTextBudget && day.Error != "" {
			day.Error = "see the workflow's history"
		}
		for k := range day.Kept {
			text += len(day.Kept[k].Example)
			if text > expireTextBudget {
				day.Kept[k].Example = ""
			}
		}
	}
}
