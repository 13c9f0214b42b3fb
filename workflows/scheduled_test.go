package workflows_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/daybook/daybook/activities"
	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/retention"
	"github.com/daybook/daybook/workflows"
)

// runScheduled runs CompactScheduled on March 1 over children that only note their inputs.
func runScheduled(t *testing.T, meantFor time.Time, in workflows.ScheduledInput, expired workflows.ExpireResult, days ...workflows.DayResult) (children string, err error) {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(quiet)
	env := suite.NewTestWorkflowEnvironment()
	env.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute}) // A busy machine is no deadlock.
	env.SetStartTime(time.Date(2024, 3, 1, 0, 0, 1, 0, time.UTC))
	if !meantFor.IsZero() {
		key := temporal.NewSearchAttributeKeyTime("TemporalScheduledStartTime")
		must(t, env.SetTypedSearchAttributesOnStart(temporal.NewSearchAttributes(key.ValueSet(meantFor))))
	}
	env.RegisterWorkflowWithOptions(func(_ workflow.Context, in workflows.DaysInput) (workflows.DaysResult, error) {
		children += fmt.Sprintf("%s %s..%s", in.Dataset, in.From, in.To)
		return workflows.DaysResult{Days: days}, nil
	}, workflow.RegisterOptions{Name: "CompactDays"})
	env.RegisterWorkflowWithOptions(func(_ workflow.Context, in workflows.ExpireInput) (workflows.ExpireResult, error) {
		children += fmt.Sprintf(", expire %s %d %t", in.Dataset, in.OlderThanDays, in.Delete)
		if in.Archive {
			children += " into " + in.StorageClass
		}
		return expired, nil
	}, workflow.RegisterOptions{Name: "ExpireRaw"})
	env.RegisterActivityWithOptions(func(context.Context, activities.RotationInput) ([]calendar.Day, error) {
		return nil, nil
	}, activity.RegisterOptions{Name: "FindOlderDays"})
	env.RegisterActivityWithOptions(func(context.Context, activities.UpkeepInput) ([]calendar.Day, error) {
		return nil, nil
	}, activity.RegisterOptions{Name: "Upkeep"})
	in.Dataset = "access"
	env.ExecuteWorkflow(workflows.CompactScheduled, in)
	return children, env.GetWorkflowError()
}

func TestScheduledRuns(t *testing.T) {
	after := func(days int) *workflows.ScheduledExpiry { return &workflows.ScheduledExpiry{OlderThanDays: days} }
	for name, tc := range map[string]struct {
		meantFor          time.Time
		in                workflows.ScheduledInput
		expired           workflows.ExpireResult
		children, refusal string
	}{
		"by hand it goes by the clock": {children: "access 2024-02-19..2024-02-29"},
		"on a schedule it goes by the scheduled time": {
			meantFor: time.Date(2024, 1, 1, 23, 59, 0, 0, time.UTC), in: workflows.ScheduledInput{LookBack: new(0)}, children: "access 2023-12-31..2023-12-31",
		},
		"a day that fails to expire fails it": {
			in: workflows.ScheduledInput{Expire: after(10)}, expired: workflows.ExpireResult{Days: []retention.Result{{Day: "2024-01-01"}, {Day: "2024-01-02", Error: "denied"}}},
			children: "access 2024-02-19..2024-02-29, expire access 10 false", refusal: "expiry failed for 2024-01-02. First cause: denied",
		},
		"it archives": {
			in:       workflows.ScheduledInput{Expire: &workflows.ScheduledExpiry{OlderThanDays: 10, Archive: true, StorageClass: "GLACIER"}},
			children: "access 2024-02-19..2024-02-29, expire access 10 false into GLACIER",
		},
		"a dataset that can never expire fails it": {
			in: workflows.ScheduledInput{Expire: after(10)}, expired: workflows.ExpireResult{Refusal: "no tags here"},
			children: "access 2024-02-19..2024-02-29, expire access 10 false", refusal: "no tags here",
		},
		"it expires last":                        {in: workflows.ScheduledInput{Expire: after(10)}, children: "access 2024-02-19..2024-02-29, expire access 10 false"},
		"expiry within the look-back is refused": {in: workflows.ScheduledInput{Expire: after(9)}, refusal: "at least 10"},
		"a look-back into the future is refused": {in: workflows.ScheduledInput{LookBack: new(-1)}, refusal: "from 0 to 366"},
	} {
		t.Run(name, func(t *testing.T) {
			children, err := runScheduled(t, tc.meantFor, tc.in, tc.expired)
			if children != tc.children || (err == nil) != (tc.refusal == "") || !strings.Contains(fmt.Sprint(err), tc.refusal) {
				t.Errorf("ran %q, with error %v", children, err)
			}
		})
	}
}

func TestAScheduledRunNamesItsBadDaysAndExpiresNothing(t *testing.T) {
	children, err := runScheduled(t, time.Time{}, workflows.ScheduledInput{Expire: &workflows.ScheduledExpiry{OlderThanDays: 30, Delete: true}},
		workflows.ExpireResult{},
		workflows.DayResult{Day: "2024-02-29", State: day.Mismatch, Error: "doubled"},
		workflows.DayResult{Day: "2024-02-28", State: day.Complete},
		workflows.DayResult{Day: "2024-02-27", State: day.Failed, Error: "denied"})
	const want = "access: 2024-02-27 failed, 2024-02-29 mismatch, so nothing was expired. First cause: denied"
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	if !ok || failure.Message() != want || failure.Type() != "Mismatch" || strings.Contains(children, "expire") {
		t.Errorf("ran %q, with error %v", children, err)
	}
}

func TestScheduledExpiryReportsADamagedTable(t *testing.T) {
	damaged := workflows.ExpireResult{Days: []retention.Result{{Day: "2024-01-05", Kept: []retention.Kept{{Reason: day.SkipTable}}}}}
	_, err := runScheduled(t, time.Time{}, workflows.ScheduledInput{Expire: &workflows.ScheduledExpiry{OlderThanDays: 30}}, damaged)
	if got := workflows.FailedDay("", "", cmp.Or(err, errors.New("no error"))); got.State != day.Mismatch || !strings.Contains(got.Error, "2024-01-05") {
		t.Fatalf("got %v", err)
	}
}
