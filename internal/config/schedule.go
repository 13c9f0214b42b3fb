package config

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/daybook/daybook/internal/calendar"
)

const (
	// DefaultLookBack is how many days before yesterday a scheduled run checks for late objects.
	DefaultLookBack = 10
	// MaxLookBack is the most that look_back may be.
	MaxLookBack = 366

	minInterval, maxInterval = 10 * time.Second, 12 * time.Hour

	defaultDelay = 3 * time.Hour
	// anyValue is the bit that the cron parser sets in a field written as * or ?.
	anyValue = 1 << 63
)

// Times lists the values at which a schedule fires, in UTC. A time must match every field. Sunday is 0.
type Times struct {
	Minutes, Hours, Days, Months, Weekdays []int
}

// DueAt returns when the first run that takes day starts. With no schedule, that is the end of the day.
func (s *Schedule) DueAt(day calendar.Day) time.Time {
	end := day.Add(1).Start()
	if s == nil {
		return end
	}
	spec, err := s.spec()
	if err != nil { // Only a Schedule that Load did not check.
		return end
	}
	return spec.Next(end.Add(-time.Second))
}

// LastDue returns the last day whose run should have started by now.
func (s *Schedule) LastDue(now time.Time) calendar.Day {
	day := calendar.Of(now).Add(-1)
	for s.DueAt(day).After(now) {
		day = day.Add(-1)
	}
	return day
}

// Interval returns the time between two ticks, or 0 if there are none.
func (s *Schedule) Interval() time.Duration {
	if s == nil {
		return 0
	}
	return s.Every
}

// DaysPerRun returns the most days from one run to the next.
func (s *Schedule) DaysPerRun() int {
	spec, err := cmp.Or(s, new(Schedule)).spec()
	if err != nil { // Only a Schedule that Load did not check.
		return 1
	}
	idle, _ := longestIdle(spec)
	return idle + 1
}

// LookBackDays returns look_back, or its default.
func (s *Schedule) LookBackDays() int {
	if s.LookBack == nil {
		return DefaultLookBack
	}
	return *s.LookBack
}

// Times spells the schedule out, so that no second reader of cron can take it differently.
func (s *Schedule) Times() (Times, error) {
	spec, err := s.spec()
	if err != nil {
		return Times{}, err
	}
	return Times{valuesIn(spec.Minute), valuesIn(spec.Hour), valuesIn(spec.Dom), valuesIn(spec.Month), valuesIn(spec.Dow)}, nil
}

// When says for people when the schedule fires.
func (s *Schedule) When() string {
	if s.Cron != "" {
		return "cron " + strings.Join(strings.Fields(s.Cron), " ") + " UTC"
	}
	return "daily at " + s.DueAt(calendar.Of(time.Unix(0, 0))).Format("15:04") + " UTC"
}

func valuesIn(field uint64) (values []int) {
	for value := range 60 {
		if field&(1<<value) != 0 {
			values = append(values, value)
		}
	}
	return values
}

func (s *Schedule) spec() (*cron.SpecSchedule, error) {
	expression, err := s.expression()
	if err != nil {
		return nil, err
	}
	if strings.Contains(expression, "=") {
		return nil, fmt.Errorf("cron %q names a time zone, but days and schedules are in UTC: remove it", s.Cron)
	}
	parsed, err := cron.ParseStandard(expression)
	spec, onTheClock := parsed.(*cron.SpecSchedule)
	switch {
	case err != nil:
		return nil, fmt.Errorf(`cron %q cannot be read (%w): write minute, hour, day, month and weekday, as in "30 3 * * *"`,
			s.Cron, err)
	case !onTheClock:
		return nil, fmt.Errorf(`cron %q names no time of day: write five fields, as in "0 */6 * * *"`, s.Cron)
	case spec.Dom&anyValue == 0 && spec.Dow&anyValue == 0:
		return nil, fmt.Errorf("cron %q limits both the day of the month and the weekday, which cron and Temporal read differently: "+
			"write * for one",
			s.Cron)
	}
	spec.Location = time.UTC
	return spec, nil
}

func (s *Schedule) expression() (string, error) {
	if s.Cron != "" {
		return fold(s.Cron), nil
	}
	clock := time.Time{}.Add(cmp.Or(s.Delay, defaultDelay))
	if s.At != "" {
		var err error
		if clock, err = time.Parse("15:04", strings.TrimSpace(strings.TrimSuffix(fold(s.At), "utc"))); err != nil {
			return "", fmt.Errorf("at is %q: write a time of day in UTC, from 00:00 to 23:59", s.At)
		}
	}
	if s.Delay >= 24*time.Hour || s.Delay%time.Minute != 0 {
		return "", fmt.Errorf("delay is %s: write whole minutes under 24h, such as 90m; look_back covers logs that come later",
			s.Delay)
	}
	return fmt.Sprintf("%d %d * * *", clock.Minute(), clock.Hour()), nil
}
