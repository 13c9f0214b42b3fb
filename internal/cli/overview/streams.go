package overview

import (
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
)

// streamsDrawn bounds the page. Streams that need attention come first.
const streamsDrawn = 300

// Watch adds the streams and the lag. It takes every recorded day, since a stream may have stopped before the window.
func (d *Dataset) Watch(recorded []day.Result, window Window, quiet []string, now time.Time) {
	recorded = day.Until(recorded, calendar.Of(now))
	if d.Newest = day.NewestEvent(recorded); !d.Newest.IsZero() {
		d.Lag = max(now.Sub(d.Newest), 0)
	}
	if window.To != "" {
		recorded = day.Until(recorded, window.To)
	}
	d.Streams = day.Streams(recorded, d.LastDue, quiet)
}

// Unwatched says on how many complete days a stream's silence would go unseen, or is "".
func (d *Dataset) Unwatched() string {
	var days []calendar.Day
	for _, result := range d.Recorded {
		if result.State == day.Complete && !result.Settled() {
			days = append(days, result.Day)
		}
	}
	if days == nil {
		return ""
	}
	return fmt.Sprintf("Streams are not counted on %s, up to %s. A day's next run counts them, unless it has over %s.",
		english.Plural(len(days), "day", ""), days[len(days)-1], humanize.Comma(day.MaxStreams))
}

// Silent returns the streams that have stopped and should not have.
func (d *Dataset) Silent() []day.Stream {
	return slices.DeleteFunc(slices.Clone(d.Streams), func(s day.Stream) bool { return !s.Fails() })
}

// Silence names the first few silent streams, and since when each has been, or is "".
func (d *Dataset) Silence() string {
	var silent []string
	for _, stream := range d.Silent() {
		silent = append(silent, stream.Name+" since "+string(stream.SilentSince))
	}
	return fault.List(silent)
}

// LagText spells the lag in its two largest units.
func (d *Dataset) LagText() string {
	const hoursPerDay = 24
	seconds, minutes, hours := int(d.Lag.Seconds()), int(d.Lag.Minutes()), int(d.Lag.Hours())
	switch {
	case hours >= 2*hoursPerDay:
		return fmt.Sprintf("%dd %dh", hours/hoursPerDay, hours%hoursPerDay)
	case hours > 0:
		return fmt.Sprintf("%dh %dm", hours, minutes%60)
	}
	return fmt.Sprintf("%dm %ds", minutes, seconds%60)
}

// Remark says what there is to know of a stream, or is "".
func Remark(s day.Stream) string {
	switch {
	case s.Fails():
		return "silent since " + string(s.SilentSince)
	case s.SilentSince != "":
		return "quiet since " + string(s.SilentSince)
	case s.Drop.Day != "":
		return fmt.Sprintf("down to %s on %s, from %s or more",
			english.Plural(int(s.Drop.Rows), "row", ""), s.Drop.Day, humanize.Comma(s.Drop.Least))
	}
	return ""
}

// strips draws streams by days. Its lengths are in days.
type strips struct {
	From, To calendar.Day
	Middle   calendar.Day
	Days     int
	Strips   []strip
	LeftOut  int
}

type strip struct {
	Name, Remark string
	Fails        bool
	Rows         int64
	Stretches    []stretch
}

// A stretch is a run of days that are drawn alike.
type stretch struct {
	Problem
	X     int
	Class string
	Rows  int64
}

func stripsOf(d *Dataset) *strips {
	if len(d.Recorded) == 0 {
		return nil
	}
	s := &strips{From: d.Recorded[0].Day, To: d.Recorded[len(d.Recorded)-1].Day}
	s.Days = calendar.Count(s.From, s.To)
	if s.Days > 2 {
		s.Middle = s.From.Add(s.Days / 2)
	}
	rank := func(stream day.Stream) int {
		return slices.Index([]bool{stream.Fails(), Remark(stream) != "", true}, true)
	}
	streams := slices.SortedStableFunc(slices.Values(d.Streams), func(a, b day.Stream) int { return rank(a) - rank(b) })
	streams = slices.DeleteFunc(streams, func(stream day.Stream) bool { // One that ended before the window would be a blank row.
		return !stream.Fails() && !slices.ContainsFunc(d.Recorded, func(r day.Result) bool { return stream.Rows[r.Day] > 0 })
	})
	if len(streams) == 0 {
		return nil
	}
	s.LeftOut = max(len(streams)-streamsDrawn, 0)
	for _, stream := range streams[:len(streams)-s.LeftOut] {
		s.Strips = append(s.Strips, stripOf(stream, d.Recorded))
	}
	return s
}

func stripOf(stream day.Stream, recorded []day.Result) strip {
	s := strip{Name: stream.Name, Remark: Remark(stream), Fails: stream.Fails()}
	for _, result := range recorded {
		rows, class := stream.Rows[result.Day], "delivered"
		switch {
		case rows == 0 && s.Fails && result.Settled() && result.Day >= stream.SilentSince:
			class = "silent"
		case rows == 0:
			continue
		case result.Settled() && stream.DropOn(result.Day).Day != "":
			class = "low"
		}
		x := calendar.Count(recorded[0].Day, result.Day) - 1
		if n := len(s.Stretches); n == 0 || s.Stretches[n-1].Class != class || s.Stretches[n-1].To.Add(1) != result.Day {
			s.Stretches = append(s.Stretches, stretch{Problem: Problem{From: result.Day}, X: x, Class: class})
		}
		last := &s.Stretches[len(s.Stretches)-1]
		last.To, last.Rows, s.Rows = result.Day, last.Rows+rows, s.Rows+rows
	}
	return s
}
