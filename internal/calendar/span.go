package calendar

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Span is the time from From up to but not including To. An end that is zero is open.
type Span struct{ From, To time.Time }

// Overlaps reports whether the span holds any time from first to last, both included.
func (s Span) Overlaps(first, last time.Time) bool {
	return (s.From.IsZero() || !last.Before(s.From)) && (s.To.IsZero() || first.Before(s.To))
}

var (
	daysAgo     = regexp.MustCompile(`^([0-9]{1,4})([dw])$`)
	timeLayouts = []string{"2006-1-2T15:04:05Z07:00", "2006-1-2T15:04:05Z0700", "2006-1-2T15:04Z07:00", "2006-1-2T15:04:05", "2006-1-2T15:04"}
)

// ParseTime reads a day, which stands for its start, a time, in UTC unless it names its offset, "now", or an age such as 2h.
// It is exact to the millisecond, as tables are.
func ParseTime(text string, now time.Time) (time.Time, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	age := strings.ReplaceAll(strings.TrimSuffix(word, "ago"), " ", "")
	now = now.UTC().Truncate(time.Millisecond)
	if day, err := ParseRelative(word, now); err == nil {
		return day.Start(), nil
	}
	if word == "now" {
		return now, nil
	}
	if since, err := time.ParseDuration(age); err == nil && since > 0 {
		return now.Add(-since).Truncate(time.Millisecond), nil
	}
	if match := daysAgo.FindStringSubmatch(age); match != nil {
		n, _ := strconv.Atoi(match[1]) // Four digits always fit.
		return now.AddDate(0, 0, -n*map[string]int{"d": 1, "w": 7}[match[2]]), nil
	}
	spelled := strings.ReplaceAll(strings.Replace(strings.TrimSuffix(strings.ToUpper(word), " UTC"), " ", "T", 1), " ", "")
	for _, layout := range timeLayouts {
		switch t, err := time.Parse(layout, spelled); {
		case err != nil:
		case t.Nanosecond()%int(time.Millisecond) != 0:
			return time.Time{}, fmt.Errorf("%q is finer than a millisecond: give at most three decimals", text)
		default:
			return t.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time: write 2024-05-02, 2024-05-02T10:30 in UTC, or 2h for two hours ago", text)
}
