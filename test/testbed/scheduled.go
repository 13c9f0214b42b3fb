package testbed

import (
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/workflows"
)

// Tick runs CompactTick at a time of Temporal's test clock, with yesterday settled at 03:00.
func (b *Bed) Tick(at time.Time) (workflows.DaysResult, error) {
	var result workflows.DaysResult
	env := b.Workflows()
	env.SetStartTime(at)
	env.ExecuteWorkflow(workflows.CompactTick, workflows.TickInput{Dataset: Name, SettleSeconds: 3 * 60 * 60})
	err := env.GetWorkflowResult(&result)
	return result, err
}

// RunScheduled runs CompactScheduled at 03:00 of a day, by Temporal's test clock.
func (b *Bed) RunScheduled(on calendar.Day, lookBack int) (workflows.DaysResult, error) {
	var result workflows.DaysResult
	env := b.Workflows()
	env.SetStartTime(on.Start().Add(3 * time.Hour))
	env.ExecuteWorkflow(workflows.CompactScheduled, workflows.ScheduledInput{Dataset: Name, LookBack: &lookBack})
	err := env.GetWorkflowResult(&result)
	return result, err
}

// Snapshot returns the version of each file in the warehouse, by key.
func (b *Bed) Snapshot() map[string]string {
	b.T.Helper()
	versions := map[string]string{}
	for file, err := range b.Warehouse.List(b.T.Context(), "", nil) {
		Must(b.T, err)
		versions[file.Key] = file.Version
	}
	return versions
}
