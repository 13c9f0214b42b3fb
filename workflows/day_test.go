package workflows_test

import (
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"

	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/test/histories"
	"github.com/daybook/daybook/workflows"
)

func scripted() (*testsuite.TestWorkflowEnvironment, *histories.Script) {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(quiet)
	env := suite.NewTestWorkflowEnvironment()
	env.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute}) // A busy machine is no deadlock.
	return env, histories.Register(env)
}

func TestEachPathOfADay(t *testing.T) {
	for dataset, want := range map[string]struct {
		state                   day.State
		plans, inserts, giveUps int
		message                 string
	}{
		histories.Smooth:       {day.Complete, 1, 1, 0, ""},
		histories.Proven:       {day.Complete, 1, 0, 0, ""},
		histories.TooBig:       {day.Complete, 1, 7, 0, ""},
		histories.NeverFits:    {day.Failed, 1, 3, 1, "splitting the work did not make it fit"},
		histories.StaleOnce:    {day.Complete, 2, 2, 0, ""},
		histories.StaleRebuild: {day.Complete, 2, 2, 1, ""},
		histories.Ticked:       {day.Complete, 2, 2, 0, ""},
		histories.MissingOnce:  {day.Complete, 2, 2, 0, ""},
		histories.Missing:      {day.Mismatch, 2, 2, 0, "scripted mismatch"},
		histories.Doubled:      {day.Mismatch, 1, 1, 0, "scripted mismatch"},
		histories.Spread:       {day.Complete, 1, 1, 0, ""},
		histories.Denied:       {day.Failed, 1, 1, 1, "scripted Failed"},
	} {
		t.Run(dataset, func(t *testing.T) {
			env, script := scripted()
			env.ExecuteWorkflow(workflows.CompactDay, workflows.DayInput{Dataset: dataset, Day: "2024/01/01"})
			var got workflows.DayResult
			if err := env.GetWorkflowResult(&got); err != nil {
				got = workflows.FailedDay(dataset, "2024-01-01", err)
			}
			if got.State != want.state || !strings.Contains(got.Error, want.message) || got.Queries != int64(want.inserts) {
				t.Errorf("got %+v", got)
			}
			if got.State == day.Complete && got.TargetRows != histories.Objects {
				t.Errorf("Verify was given %d objects", got.TargetRows)
			}
			for activity, calls := range map[string]int{"EnsurePartitions": want.plans, "Insert": want.inserts, "GiveUp": want.giveUps} {
				if n := script.Calls(activity, dataset); n != calls {
					t.Errorf("%s ran %d times, want %d", activity, n, calls)
				}
			}
		})
	}
}

func TestBatchThatCannotBeParsedStopsTheOthersAndPublishesNothing(t *testing.T) {
	env, script := scripted()
	env.ExecuteWorkflow(workflows.CompactDay, workflows.DayInput{Dataset: histories.SpreadFails, Day: "2024-01-01"})
	got := workflows.FailedDay(histories.SpreadFails, "2024-01-01", env.GetWorkflowError())
	if got.Error != "scripted Failed" || script.Calls("Insert", histories.SpreadFails) > 0 || script.Calls("GiveUp", histories.SpreadFails) != 1 {
		t.Errorf("got %+v", got)
	}
}
