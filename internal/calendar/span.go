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

// IsWholeDays reports whether each end is open or the start of a day.
func (s Span) IsWholeDays() bool {
	return s.From.Equal(Of(s.From).Start()) && s.To.Equal(Of(s.To).Start())
}

var (
	daysAgo   = regexp.MustCompile(`^([0-9]{1,4})([dw])$`)
	monthsAgo = regexp.MustCompile(`^\s*[0-9]+ *M\b`) // Or minutes: tools differ.
)

// ParseTime reads a day, which stands for its start, a time, in UTC unless it names its offset, "now", or an age such as 2h.
// It is exact to the millisecond, as tables are, and never the zero time.
func ParseTime(text string, now time.Time) (time.Time, error) {
	t, ok := readTime(strings.ToLower(strings.TrimSpace(text)), now.UTC().Truncate(time.Millisecond))
	switch {
	case monthsAgo.MatchString(text):
		return time.Time{}, fmt.Errorf("%q could be months or minutes: write days as 30d, and minutes as 30m", text)
	case !ok:
		return time.Time{}, fmt.Errorf("%q is not a time: write 2024-05-02, 2024-05-02T10:30 in UTC, or 2h for two hours ago", text)
	case t.Nanosecond()%int(time.Millisecond) != 0:
		return time.Time{}, fmt.Errorf("%q is finer than a millisecond: give at most three decimals", text)
	case t.Year() < 1000 || t.Year() > 9999:
		return time.Time{}, fmt.Errorf("%q is in the year %d: give one from 1000 to 9999", text, t.Year())
	}
	return t, nil
}

func readTime(word string, now time.Time) (_ time.Time, ok bool) {
	if day, err := ParseRelative(word, now); err == nil {
		return day.Start(), true
	}
	if word == "now" {
		return now, true
	}
	age := strings.ReplaceAll(strings.TrimSuffix(word, "ago"), " ", "")
	if since, err := time.ParseDuration(age); err == nil && since > 0 {
		return now.Add(-since).Truncate(time.Millisecond), true
	}
	if match := daysAgo.FindStringSubmatch(age); match != nil {
		n, _ := strconv.Atoi(match[1]) // Four digits always fit.
		return now.AddDate(0, 0, -n*map[string]int{"d": 1, "w": 7}[match[2]]), true
	}
	spelled := strings.ReplaceAll(strings.Replace(strings.TrimSuffix(strings.ToUpper(word), " UTC"), " ", "T", 1), " ", "")
	for _, clock := range []string{"15:04:05", "15:04"} {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07"} {
			if t, err := time.Parse("2006-1-2T"+clock+zone, spelled); err == nil {
				return t.UTC(), true
			}
		}
	}
	return time.Time{}, false
}
