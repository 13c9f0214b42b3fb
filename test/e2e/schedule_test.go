package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/source/loggen"
)

// timetable is the schedule of the dataset access, as Temporal's own client sees it.
type timetable struct {
	t       *testing.T
	ctx     context.Context
	server  *process
	address string
	client  client.Client
	client.ScheduleHandle
}

func (s *sandbox) serveSchedule() *timetable {
	server, address, _ := s.serve()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	s.t.Cleanup(cancel)
	c, err := client.DialContext(ctx, client.Options{HostPort: address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	must(s.t, err)
	s.t.Cleanup(c.Close)
	return &timetable{s.t, ctx, server, address, c, c.ScheduleClient().GetHandle(ctx, "daybook/access")}
}

// run waits for the end of the schedule's nth run, and returns the time it was meant for and its days in order.
func (tt *timetable) run(n int) (time.Time, []day) {
	tt.t.Helper()
	for {
		described, err := tt.Describe(tt.ctx)
		must(tt.t, err)
		if runs := described.Info.RecentActions; len(runs) >= n {
			var result struct{ Days []day }
			started := runs[n-1].StartWorkflowResult
			must(tt.t, tt.client.GetWorkflow(tt.ctx, started.WorkflowID, started.FirstExecutionRunID).Get(tt.ctx, &result))
			slices.SortFunc(result.Days, func(a, b day) int { return calendar.Day(a.Day).Start().Compare(calendar.Day(b.Day).Start()) })
			return runs[n-1].ScheduleTime, result.Days
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// backfill asks for the runs of the days from first to last.
func (tt *timetable) backfill(first, last calendar.Day) {
	tt.t.Helper()
	must(tt.t, tt.Backfill(tt.ctx, client.ScheduleBackfillOptions{
		Backfill: []client.ScheduleBackfill{{Start: first.Start(), End: last.Add(1).Start().Add(-time.Second)}},
	}))
}

// work says which days a run took, and where it inserted rows or read anything.
func work(days []day) string {
	text := days[0].Day + ".." + days[len(days)-1].Day
	for _, d := range days {
		if d.InsertedRows > 0 || d.BytesScanned > 0 {
			text += fmt.Sprintf(" %s+%d", d.Day, d.InsertedRows)
		}
	}
	return text
}

// unhurriedSchedule is a dataset's line for a schedule that does not come due by itself during a test.
func unhurriedSchedule(settings string) string {
	return fmt.Sprintf("    schedule: {at: \"%02d:30\", %s}\n", (time.Now().UTC().Hour()+12)%24, settings)
}

func scheduled(settings string) string { return plainConfig + unhurriedSchedule(settings) }

func TestAScheduleTakesTheRightDays(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, 3, 8)
	s.write("daybook.yaml", scheduled(""))
	s.daybook(2, "schedule", "apply").remarks("start `daybook serve`")
	equal(t, "files made without a server", len(s.filesUnder(s.warehouse, "")), 0)
	tt := s.serveSchedule()
	s.daybook(0, "schedule", "apply").prints("access: created, daily at")

	tt.backfill("2024-01-02", "2024-01-03")
	_, days := tt.run(1)
	equal(t, "the run of January 2", work(days), "2023-12-22..2024-01-01 2024-01-01+8")
	_, days = tt.run(2)
	equal(t, "the run of January 3", work(days), "2023-12-23..2024-01-02 2024-01-02+8")

	// It arrives on January 10, nine days late and after that day's run.
	s.generate(loggen.Spec{Seed: 2, Day: "2024-01-01", Lines: 5, Objects: 1})
	tt.backfill("2024-01-11", "2024-01-12")
	_, days = tt.run(3)
	equal(t, "the run after a late object", work(days), "2023-12-31..2024-01-10 2024-01-01+5 2024-01-03+8")
	_, days = tt.run(4)
	equal(t, "a run with nothing late", work(days), "2024-01-01..2024-01-11")
	s.holdsExactlyTheSource()
}

func TestAScheduleFiresAndCatchesUpAfterAnOutage(t *testing.T) {
	t.Parallel()
	s := emptySandbox(t)
	today := calendar.Of(time.Now())
	for _, d := range calendar.Range(today.Add(-1), today) { // Today is yesterday if the test spans midnight.
		s.generate(loggen.Spec{Seed: 1, Day: d, Lines: 8, Objects: 1})
	}
	s.write("daybook.yaml", scheduled("look_back: 0"))
	tt := s.serveSchedule()
	s.daybook(0, "schedule", "apply")

	// One run, at a moment that passes while the server is down.
	due := time.Now().Add(4 * time.Second).Truncate(time.Second)
	must(t, tt.Update(tt.ctx, client.ScheduleUpdateOptions{DoUpdate: func(in client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
		schedule := in.Description.Schedule
		schedule.Spec = &client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: time.Second}}, StartAt: due}
		schedule.State.LimitedActions, schedule.State.RemainingActions = true, 1
		return &client.ScheduleUpdate{Schedule: &schedule}, nil
	}}))
	described, err := tt.Describe(tt.ctx)
	must(t, err)
	equal(t, "policy", *described.Schedule.Policy, client.SchedulePolicies{Overlap: enums.SCHEDULE_OVERLAP_POLICY_BUFFER_ALL, CatchupWindow: 365 * 24 * time.Hour})
	tt.server.signal(syscall.SIGTERM).exits(0)
	time.Sleep(max(time.Until(due), 0) + time.Second)

	restart := time.Now()
	meantFor, days := s.serveSchedule().run(1)
	equal(t, "the run is the one that was missed", meantFor.Before(restart), true)
	equal(t, "the work", work(days), fmt.Sprintf("%[1]s..%[1]s %[1]s+8", calendar.Of(meantFor).Add(-1)))
	s.daybook(0, "schedule", "list").prints("set outside daybook", "completed")
	s.daybook(0, "schedule", "apply").prints("access: updated")
}

func TestScheduleCommands(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, 1, 8)
	config := scheduled("look_back: 0")
	s.write("daybook.yaml", config)
	tt := s.serveSchedule()
	s.daybook(0, "schedule", "list").remarks("no schedules", "in the config only")
	s.daybook(2, "schedule", "pause", "access").remarks("schedule apply")
	s.daybook(2, "schedule", "apply", "other").remarks(`no dataset "other"`)
	s.daybook(0, "schedule", "apply").prints("created")
	s.daybook(0, "schedule", "apply", "ACCESS").prints("access: unchanged")
	s.daybook(0, "schedule", "pause").prints("access: paused")

	s.daybook(0, "schedule", "trigger").prints("access: triggered")
	meantFor, days := tt.run(1)
	equal(t, "a triggered run", work(days), fmt.Sprintf("%[1]s..%[1]s", calendar.Of(meantFor).Add(-1)))

	s.write("daybook.yaml", scheduled("look_back: 1, expire: {older_than: 30d, delete: true}"))
	s.daybook(0, "schedule", "apply").prints("access: updated", "still paused")
	s.daybook(0, "schedule", "apply").prints("access: unchanged")
	var listed struct {
		ID         string
		Paused     bool
		LookBack   int    `json:"look_back"`
		Expire     int    `json:"expire_older_than_days"`
		LastStatus string `json:"last_status"`
	}
	must(t, json.Unmarshal([]byte(s.daybook(0, "schedule", "list", "--json").stdout.String()), &listed))
	equal(t, "the list", fmt.Sprint(listed), "{daybook/access true 1 30 completed}")

	tt.backfill("2024-01-02", "2024-01-02")
	_, days = tt.run(2)
	equal(t, "a run that expires", work(days), "2023-12-31..2024-01-01 2024-01-01+8")
	equal(t, "raw files left", len(s.filesUnder(s.raw, "")), 0)

	s.write("daybook.yaml", config)
	s.daybook(0, "schedule", "resume", "access").prints("access: resumed")
	s.daybook(0, "schedule", "apply").prints("access: updated", "next run")

	s.write("other.yaml", "task_queue: other\n"+config)
	s.daybook(2, "schedule", "apply", "-c", "other.yaml").remarks("another config")
	remote := s.in(t)
	remote.env = append(slices.Clone(s.env), "TEMPORAL_ADDRESS="+tt.address)
	remote.daybook(2, "schedule", "apply", "-c", "other.yaml").remarks(`task queue "daybook"`)
	remote.daybook(2, "schedule", "pause", "access", "-c", "other.yaml").remarks("another warehouse's")
	remote.daybook(2, "schedule", "delete", "-c", "other.yaml").remarks("no schedules")
	remote.daybook(0, "schedule", "apply").prints("access: unchanged")

	s.write("daybook.yaml", plainConfig)
	s.daybook(0, "schedule", "apply").remarks("daybook schedule delete access")
	s.daybook(2, "schedule", "delete", "").remarks("DATASET is empty")
	s.daybook(0, "schedule", "delete", "access").prints("access: deleted")
	equal(t, "schedules left", s.daybook(0, "schedule", "list", "--json").stdout.String(), "")
}
