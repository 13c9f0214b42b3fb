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
type plannedSchedule[Input any] struct {
	dataset string
	name    string // After schedulePrefix.
	spec    client.ScheduleSpec
	action  *client.ScheduleWorkflowAction
	input   Input
	policy  client.SchedulePolicies
	paused  bool // If it is created.
}

// ApplySchedule makes the server's schedules match the dataset's, which must have one. A paused schedule stays paused.
func (s *Session) ApplySchedule(ctx context.Context, ds *config.Dataset) (Change, error) {
	daily, err := planSchedule(ds, s.TaskQueue)
	if err != nil {
		return "", err
	}
	change, err := daily.apply(ctx, s)
	if err != nil {
		return "", err
	}
	ofTicks, err := s.applyTicks(ctx, ds)
	if change == Unchanged && ofTicks != Unchanged {
		change = Updated
	}
	return change, err
}

func (s *Session) applyTicks(ctx context.Context, ds *config.Dataset) (Change, error) {
	if ds.Schedule.Every == 0 {
		err := s.schedule(ctx, ds.Name+ticksSuffix).Delete(ctx)
		if isNotFound(err) {
			return Unchanged, nil
		}
		return Updated, s.scheduleError("deleting", ds.Name+ticksSuffix, err)
	}
	times, err := ds.Schedule.Times()
	if err != nil {
		return "", err
	}
	daily, err := s.schedule(ctx, ds.Name).Describe(ctx)
	if err != nil {
		return "", s.scheduleError("reading", ds.Name, err)
	}
	// Yesterday has settled when the daily run takes it.
	input := workflows.TickInput{Dataset: ds.Name, SettleSeconds: int64(60 * (60*times.Hours[0] + times.Minutes[0]))}
	return plannedSchedule[workflows.TickInput]{
		dataset: ds.Name, name: ds.Name + ticksSuffix, input: input, paused: daily.Schedule.State.Paused,
		spec: client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: ds.Schedule.Every}}},
		action: &client.ScheduleWorkflowAction{
			ID: workflows.DayWorkflowID(ds.Name, "tick"), Workflow: "CompactTick", Args: []any{input}, TaskQueue: s.TaskQueue,
			StaticSummary: ds.Name + " today",
		},
		// One tick does the work of all that were missed.
		policy: client.SchedulePolicies{Overlap: enums.SCHEDULE_OVERLAP_POLICY_BUFFER_ONE, CatchupWindow: ds.Schedule.Every},
	}.apply(ctx, s)
}

func (p plannedSchedule[Input]) apply(ctx context.Context, s *Session) (Change, error) {
	change, err := p.update(ctx, s)
	if isNotFound(err) {
		change = Created
		_, err = s.client.ScheduleClient().Create(ctx, client.ScheduleOptions{
			ID: schedulePrefix + p.name, Spec: p.spec, Action: p.action,
			Overlap: p.policy.Overlap, CatchupWindow: p.policy.CatchupWindow, Paused: p.paused,
		})
	}
	if errors.Is(err, temporal.ErrScheduleAlreadyRunning) { // Another apply came in between.
		change, err = p.update(ctx, s)
	}
	return change, s.scheduleError("applying", p.name, err)
}

func (p plannedSchedule[Input]) update(ctx context.Context, s *Session) (Change, error) {
	change := Unchanged
	update := func(in client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
		schedule := in.Description.Schedule
		if action, _ := actionOf[Input](schedule); action.TaskQueue != s.TaskQueue {
			return nil, fault.New(fault.Usage, "it runs on the task queue %q, so it may be another config's: "+
				"rename the dataset, or first run `daybook schedule delete %s`", action.TaskQueue, p.dataset)
		}
		if p.matches(schedule) {
			return nil, temporal.ErrSkipScheduleUpdate
		}
		change = Updated
		schedule.Spec, schedule.Action, schedule.Policy = &p.spec, p.action, &p.policy
		schedule.State.LimitedActions, schedule.State.RemainingActions = false, 0
		return &client.ScheduleUpdate{Schedule: &schedule}, nil
	}
	err := s.schedule(ctx, p.name).Update(ctx, client.ScheduleUpdateOptions{DoUpdate: update})
	return change, err
}

func planSchedule(ds *config.Dataset, taskQueue string) (plan plannedSchedule[workflows.ScheduledInput], _ error) {
	times, err := ds.Schedule.Times()
	if err != nil {
		return plan, err
	}
	input := workflows.ScheduledInput{Dataset: ds.Name, LookBack: new(ds.Schedule.LookBackDays())}
	if expire := ds.Schedule.Expire; expire != nil {
		days, err := config.ParseAge(expire.OlderThan)
		if err != nil {
			return plan, err
		}
		input.Expire = &workflows.ScheduledExpiry{
			OlderThanDays: days, Delete: expire.Delete, Archive: expire.Archive, StorageClass: expire.StorageClass,
		}
	}
	when := ds.Schedule.When()
	return plannedSchedule[workflows.ScheduledInput]{
		dataset: ds.Name, name: ds.Name,
		spec: client.ScheduleSpec{Calendars: []client.ScheduleCalendarSpec{{
			Second: ranges([]int{0}), Minute: ranges(times.Minutes), Hour: ranges(times.Hours),
			DayOfMonth: ranges(times.Days), Month: ranges(times.Months), DayOfWeek: ranges(times.Weekdays),
			Comment: when[:min(len(when), maxComment)],
		}}},
		action: &client.ScheduleWorkflowAction{
			ID: workflows.DayWorkflowID(ds.Name, "scheduled"), Workflow: "CompactScheduled", Args: []any{input}, TaskQueue: taskQueue,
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
func (p plannedSchedule[Input]) matches(stored client.Schedule) bool {
	action, input := actionOf[Input](stored)
	// Printed, an empty list equals an absent one.
	return fmt.Sprint(stored.Spec) == fmt.Sprint(&p.spec) && *stored.Policy == p.policy && !stored.State.LimitedActions &&
		action.ID == p.action.ID && action.Workflow == p.action.Workflow && reflect.DeepEqual(input, p.input)
}

// actionOf returns what a stored schedule starts. An input that is not daybook's comes back empty.
func actionOf[Input any](stored client.Schedule) (action client.ScheduleWorkflowAction, input Input) {
	if start, ok := stored.Action.(*client.ScheduleWorkflowAction); ok {
		action = *start
	}
	if len(action.Args) != 1 {
		return action, input
	}
	if payload, ok := action.Args[0].(*commonpb.Payload); !ok || converter.GetDefaultDataConverter().FromPayload(payload, &input) != nil {
		return action, *new(Input)
	}
	return action, input
}
