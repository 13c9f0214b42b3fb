package temporal

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/workflows"
)

const (
	scheduledWorkflow = "CompactScheduled"
	// With these two, a run that is due while the last one lasts, or while the server is down, comes late but comes.
	overlap       = enums.SCHEDULE_OVERLAP_POLICY_BUFFER_ALL
	catchUpWindow = 365 * 24 * time.Hour
	// maxComment is the server's limit on a calendar's comment.
	maxComment = 200
)

// Change is what ApplySchedule did.
type Change string

// The changes.
const (
	Created   Change = "created"
	Updated   Change = "updated"
	Unchanged Change = "unchanged"
)

// plannedSchedule is what a dataset's config asks for.
type plannedSchedule struct {
	spec   client.ScheduleSpec
	action *client.ScheduleWorkflowAction
	input  workflows.ScheduledInput
	policy client.SchedulePolicies
}

// ApplySchedule makes the server's schedule match the dataset's, which must have one. A paused schedule stays paused.
func (s *Session) ApplySchedule(ctx context.Context, ds *config.Dataset) (Change, error) {
	plan, err := planSchedule(ds, s.TaskQueue)
	if err != nil {
		return "", err
	}
	change, err := s.updateSchedule(ctx, plan)
	if isNotFound(err) {
		change = Created
		_, err = s.client.ScheduleClient().Create(ctx, client.ScheduleOptions{
			ID: schedulePrefix + ds.Name, Spec: plan.spec, Action: plan.action,
			Overlap: plan.policy.Overlap, CatchupWindow: plan.policy.CatchupWindow,
		})
	}
	if errors.Is(err, temporal.ErrScheduleAlreadyRunning) { // Another apply came in between.
		change, err = s.updateSchedule(ctx, plan)
	}
	return change, s.scheduleError("applying", ds.Name, err)
}

func (s *Session) updateSchedule(ctx context.Context, plan plannedSchedule) (Change, error) {
	change := Unchanged
	update := func(in client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
		schedule := in.Description.Schedule
		if action, _ := actionOf(schedule); action.TaskQueue != s.TaskQueue {
			return nil, fault.New(fault.Usage, "it runs on the task queue %q, so it may be another config's: "+
				"rename the dataset, or first run `daybook schedule delete %s`", action.TaskQueue, plan.input.Dataset)
		}
		if plan.matches(schedule) {
			return nil, temporal.ErrSkipScheduleUpdate
		}
		change = Updated
		schedule.Spec, schedule.Action, schedule.Policy = &plan.spec, plan.action, &plan.policy
		schedule.State.LimitedActions, schedule.State.RemainingActions = false, 0
		return &client.ScheduleUpdate{Schedule: &schedule}, nil
	}
	err := s.schedule(ctx, plan.input.Dataset).Update(ctx, client.ScheduleUpdateOptions{DoUpdate: update})
	return change, err
}

func planSchedule(ds *config.Dataset, taskQueue string) (plannedSchedule, error) {
	times, err := ds.Schedule.Times()
	if err != nil {
		return plannedSchedule{}, err
	}
	input := workflows.ScheduledInput{Dataset: ds.Name, LookBack: new(ds.Schedule.LookBackDays())}
	if expire := ds.Schedule.Expire; expire != nil {
		days, err := config.ParseAge(expire.OlderThan)
		if err != nil {
			return plannedSchedule{}, err
		}
		input.Expire = &workflows.ScheduledExpiry{
			OlderThanDays: days, Delete: expire.Delete, Archive: expire.Archive, StorageClass: expire.StorageClass,
		}
	}
	when := ds.Schedule.When()
	return plannedSchedule{
		spec: client.ScheduleSpec{Calendars: []client.ScheduleCalendarSpec{{
			Second: ranges([]int{0}), Minute: ranges(times.Minutes), Hour: ranges(times.Hours),
			DayOfMonth: ranges(times.Days), Month: ranges(times.Months), DayOfWeek: ranges(times.Weekdays),
			Comment: when[:min(len(when), maxComment)],
		}}},
		action: &client.ScheduleWorkflowAction{
			ID: workflows.DayWorkflowID(ds.Name, "scheduled"), Workflow: scheduledWorkflow, Args: []any{input}, TaskQueue: taskQueue,
			StaticSummary: fmt.Sprintf("%s yesterday, look-back %dd", ds.Name, *input.LookBack),
		},
		input:  input,
		policy: client.SchedulePolicies{Overlap: overlap, CatchupWindow: catchUpWindow},
	}, nil
}

// ranges joins ascending values into runs, in the form in which the server gives them back.
func ranges(values []int) (runs []client.ScheduleRange) {
	for _, value := range values {
		if last := len(runs) - 1; last >= 0 && runs[last].End == value-1 {
			runs[last].End = value
		} else {
			runs = append(runs, client.ScheduleRange{Start: value, End: value, Step: 1})
		}
	}
	return runs
}

// matches compares the settings themselves and no digest of them, so that an edit in the Web UI shows too.
func (p plannedSchedule) matches(stored client.Schedule) bool {
	action, input := actionOf(stored)
	// Printed, an empty list equals an absent one.
	return fmt.Sprint(stored.Spec) == fmt.Sprint(&p.spec) && *stored.Policy == p.policy && !stored.State.LimitedActions &&
		action.ID == p.action.ID && action.Workflow == scheduledWorkflow && reflect.DeepEqual(input, p.input)
}

// actionOf returns what a stored schedule starts. An input that is not daybook's comes back empty.
func actionOf(stored client.Schedule) (action client.ScheduleWorkflowAction, input workflows.ScheduledInput) {
	if start, ok := stored.Action.(*client.ScheduleWorkflowAction); ok {
		action = *start
	}
	if len(action.Args) != 1 {
		return action, input
	}
	if payload, ok := action.Args[0].(*commonpb.Payload); !ok || converter.GetDefaultDataConverter().FromPayload(payload, &input) != nil {
		return action, workflows.ScheduledInput{}
	}
	return action, input
}
