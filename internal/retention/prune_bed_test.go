package retention_test

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/internal/retention"
	"github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

// On pruneDay, a keep of 30 days drops oldDay and leaves keptDay.
const (
	oldDay                = testbed.Day
	keptDay  calendar.Day = "2024-01-02"
	pruneDay calendar.Day = "2024-02-01"
	month                 = "keep: 30d"
)

// aging is a dataset with two objects of five lines on each of oldDay and keptDay.
type aging struct {
	*testbed.Bed
	settings []string
}

var tableKinds = map[string][]string{
	"plain":              {"transactional: false"},
	"plain, by region":   {"partition_by: [region]"},
	"Iceberg, by region": {"transactional: true", "partition_by: [region]"},
}

func newAging(b *testbed.Bed, settings ...string) aging {
	a := aging{b, append([]string{"layout: '{region}/{yyyy}-{MM}-{dd}-'"}, settings...)}
	a.configure(month)
	for i, date := range []calendar.Day{oldDay, keptDay} {
		b.Put("eu/"+string(date)+"-a", testbed.Lines(uint64(i), 5))
		b.Put("us/"+string(date)+"-a", testbed.Lines(uint64(i+2), 5))
		a.runs(date, workflows.DayInput{}, day.Complete)
	}
	return a
}

func (a aging) configure(more ...string) { a.Configure(slices.Concat(a.settings, more)...) }

func (a aging) runs(date calendar.Day, in workflows.DayInput, want day.State) {
	a.T.Helper()
	in.Dataset, in.Day = testbed.Name, string(date)
	result := a.RunDay(in)
	require.Equal(a.T, want, result.State, result.Error)
}

// expire takes the raw objects of oldDay.
func (a aging) expire(archive bool) retention.Result {
	a.T.Helper()
	env := a.Workflows()
	env.SetStartTime(pruneDay.Start())
	env.ExecuteWorkflow(workflows.ExpireRaw, workflows.ExpireInput{Dataset: testbed.Name, OlderThanDays: 30, Delete: true, Archive: archive})
	var result workflows.ExpireResult
	require.NoError(a.T, env.GetWorkflowResult(&result))
	require.Len(a.T, result.Days, 1)
	return result.Days[0]
}

func (a aging) prune(ctx context.Context) error {
	if err := retention.ConfirmKeep(ctx, a.Dataset); err != nil {
		return err
	}
	_, err := retention.PruneUnattended(ctx, a.Dataset, pruneDay)
	return err
}

func (a aging) dropDataset(ctx context.Context) error {
	handle, err := edit.Open(ctx, a.Project, testbed.Name, "")
	if err != nil {
		return err
	}
	return handle.DropDataset(ctx)
}

// keysWith returns the warehouse's keys that have the text.
func (a aging) keysWith(text string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a.Snapshot())), func(key string) bool { return !strings.Contains(key, text) })
}

func (a aging) requireOnlyItsReceiptIsLeft() {
	a.T.Helper()
	const receipts = "_daybook/receipts/access/2024-01-01/"
	require.Equal(a.T, []string{receipts + "edits.json", receipts + "state.json", "access/_edits/2024-01-01.json"}, a.keysWith(string(oldDay)))
	stored, err := a.Dataset.States.Load(a.T.Context(), oldDay)
	require.NoError(a.T, err)
	require.Equal(a.T, day.Dropped, a.Dataset.ResultOf(stored).State)
	require.NotZero(a.T, stored.Dropped.Finished)
}

func (a aging) requireOnlyKeptDayIsRead() {
	a.T.Helper()
	a.RequireSelect("SELECT day, count(*) FROM "+a.Table()+" GROUP BY day", string(keptDay)+",10")
}
