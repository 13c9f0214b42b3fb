package e2e

import (
	"strings"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/source/loggen"
)

func TestTicksLoadTodayUnderServe(t *testing.T) {
	t.Parallel()
	s := emptySandbox(t)
	today := calendar.Of(time.Now())
	s.generate(loggen.Spec{Seed: 1, Day: today, Lines: 8, Objects: 1})
	// Yesterday is ticked until the daily run, so the test may span midnight.
	config := plainConfig + "    schedule: {cron: '59 23 * * *', every: 10s}\n"
	s.write("daybook.yaml", config)
	tt := s.serveSchedule()
	s.daybook(0, "schedule", "apply").prints("access: created", "a tick every 10s", "259,200 ticks cost nothing")
	s.daybook(0, "schedule", "apply").prints("access: unchanged")
	ticks := tt.client.ScheduleClient().GetHandle(tt.ctx, "daybook/access/ticks")
	describe := func() client.Schedule {
		described, err := ticks.Describe(tt.ctx)
		must(t, err)
		return described.Schedule
	}
	equal(t, "overlap", describe().Policy.Overlap, enums.SCHEDULE_OVERLAP_POLICY_BUFFER_ONE)

	tt.server.await("a tick", func() bool {
		time.Sleep(time.Second)
		return strings.Contains(s.daybook(0, "schedule", "list").stdout.String(), "tick completed")
	})
	s.daybook(0, "status", "--json").prints(`"state":"open"`, `"target_rows":8`, `"lag_seconds":`)
	s.daybook(0, "schedule", "list", "--json").prints(`"every_seconds":10`)
	s.holdsExactlyTheSource()

	s.daybook(0, "schedule", "pause")
	equal(t, "paused", describe().State.Paused, true)
	s.write("daybook.yaml", strings.Replace(config, ", every: 10s", "", 1))
	s.daybook(0, "schedule", "apply").prints("access: updated")
	_, err := ticks.Describe(tt.ctx)
	equal(t, "the ticks are gone", err != nil, true)

	s.write("daybook.yaml", strings.Replace(config, "10s", "5m", 1))
	s.daybook(0, "schedule", "apply").prints("access: updated", "still paused", "every 5m.", "8,640 ticks")
	equal(t, "new ticks of a paused schedule are paused", describe().State.Paused, true)
	s.daybook(0, "schedule", "resume")
	equal(t, "paused after resume", describe().State.Paused, false)
	s.daybook(0, "schedule", "delete", "access")
	_, err = ticks.Describe(tt.ctx)
	equal(t, "the ticks are deleted", err != nil, true)
}
