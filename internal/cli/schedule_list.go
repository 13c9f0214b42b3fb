package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/daybook/daybook/internal/temporal"
)

func (s *scheduler) list(ctx context.Context, asJSON bool) error {
	schedules, err := s.chosen(ctx)
	if err != nil {
		return err
	}
	switch {
	case len(schedules) == 0:
		s.note("There are no schedules at %s.", s.session.Address)
	case asJSON:
		for _, schedule := range schedules {
			if err := s.resultJSON(schedule); err != nil {
				return err
			}
		}
	default:
		s.result(scheduleTable(schedules))
	}
	s.noteOrphans(schedules)
	for _, name := range s.config.Names() {
		listed := slices.ContainsFunc(schedules, func(schedule temporal.Schedule) bool { return schedule.Dataset == name })
		if s.only == "" && s.configured(name) && !listed {
			s.note("%s has a schedule in the config only: `%s` creates it.", name, s.command("schedule apply"))
		}
	}
	return nil
}

func scheduleTable(schedules []temporal.Schedule) string {
	rows := [][]string{{"DATASET", "WHEN", "LOOK-BACK", "EXPIRE", "NEXT RUN", "LAST RUN"}}
	for _, schedule := range schedules {
		next, expiry := minuteOf(schedule.NextRun), "-"
		if schedule.Paused {
			next = "paused"
		}
		if schedule.ExpireDelete {
			expiry = fmt.Sprintf("delete after %dd", schedule.ExpireDays)
		} else if schedule.ExpireDays > 0 {
			expiry = fmt.Sprintf("tag after %dd", schedule.ExpireDays)
		}
		if schedule.ExpireArchive {
			expiry = "archive and " + expiry
		}
		last := strings.TrimSpace(minuteOf(schedule.LastRun) + " " + schedule.LastStatus)
		if schedule.EverySeconds > 0 {
			schedule.When += ", and every " + shortDuration(time.Duration(schedule.EverySeconds)*time.Second)
		}
		if schedule.LastTickStatus != "" {
			last += ", tick " + schedule.LastTickStatus
		}
		lookBack := fmt.Sprintf("%dd", schedule.LookBack)
		rows = append(rows, []string{printable(schedule.Dataset), printable(schedule.When), lookBack, expiry, next, printable(last)})
	}
	return strings.Join(fittedLines(rows), "\n")
}

func minuteOf(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.UTC().Format("2006-01-02 15:04")
}

// shortDuration spells a time as a config does: 5m, and not 5m0s.
func shortDuration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	return strings.Replace(text, "h0m", "h", 1)
}
