package day

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/source/keys"
	"github.com/daybook/daybook/internal/state"
)

const (
	// steadyDays is for how many days in a row a stream must deliver before its silence is a failure.
	steadyDays = 7
	// MaxStreams keeps a state file small where a layout's name stands for something else, such as a request.
	MaxStreams = 10_000
)

func (d *Dataset) streamNames() []string {
	if d.Lines == nil {
		return nil
	}
	names := d.Lines.Layout().StreamNames()
	if d.isOfLoadBalancers() {
		names = append(names, "load_balancer")
	}
	return names
}

// isOfLoadBalancers reports whether file names tell streams apart, in a place that no layout can name.
func (d *Dataset) isOfLoadBalancers() bool {
	return slices.Contains([]string{"alb", "alb_connection", "nlb", "elb"}, d.Config.Format)
}

// streamOf returns "" for a key that an earlier layout took and this one does not.
func (d *Dataset) streamOf(key string) string {
	values, fits := d.Lines.Layout().StreamValues(key)
	if !fits {
		return ""
	}
	if name := keys.LoadBalancer(key); name != "" && d.isOfLoadBalancers() {
		values = append(values, name)
	}
	return cmp.Or(strings.Join(values, "/"), d.Config.Name)
}

func (d *Dataset) countsStreams(r *state.Receipt) bool {
	return r.Objects == 0 || slices.Equal(r.Streams.Names, d.streamNames())
}

func (d *Dataset) streamsOf(ledger state.Ledger) state.Streams {
	streams := state.Streams{Names: d.streamNames()}
	if streams.Names == nil {
		return streams
	}
	rows := map[string]int64{}
	for _, entry := range ledger {
		if stream := d.streamOf(entry.Name + entry.Suffix); stream != "" {
			rows[stream] += entry.Records()
		}
	}
	if len(rows) <= MaxStreams {
		streams.Rows = rows
	}
	return streams
}

// Stream is what delivers logs: one set of values of the layout's names, or the whole dataset.
type Stream struct {
	Name string
	Rows map[calendar.Day]int64 // Of the days on which it delivered.
	// SilentSince is the first due day after its last rows, if it delivered on each of the steadyDays up to those.
	SilentSince calendar.Day
	Quiet       bool // It may stop.
	Drop        Drop // A recent one that has lasted to the last due day.
}

// Drop is a day with less than half the rows of any of the steadyDays before it.
type Drop struct {
	Day   calendar.Day `json:"day"`
	Rows  int64        `json:"rows"`
	Least int64        `json:"least_before"`
}

// Fails reports whether the stream has stopped and should not have.
func (s Stream) Fails() bool { return s.SilentSince != "" && !s.Quiet }

// DropOn returns the zero Drop unless the day had one.
func (s Stream) DropOn(day calendar.Day) Drop {
	if rows, least := s.Rows[day], s.leastBefore(day); rows > 0 && 2*rows < least {
		return Drop{Day: day, Rows: rows, Least: least}
	}
	return Drop{}
}

// lastingDrop returns a drop of the steadyDays up to last, if the rows have stayed low since.
func (s Stream) lastingDrop(last calendar.Day) Drop {
	var most int64
	for back := 0; back < steadyDays && s.Rows[last] > 0; back++ {
		day := last.Add(-back)
		most = max(most, s.Rows[day])
		if drop := s.DropOn(day); 2*most < drop.Least {
			return drop
		}
	}
	return Drop{}
}

func (s Stream) leastBefore(day calendar.Day) int64 {
	least := int64(math.MaxInt64)
	for back := 1; back <= steadyDays && least > 0; back++ {
		least = min(least, s.Rows[day.Add(-back)])
	}
	return least
}

// Settled reports whether all that the day's streams delivered has been counted.
func (r Result) Settled() bool {
	return r.Streams != nil && (r.State == Complete || r.State == Empty || r.State == Dropped)
}

// Until returns the days up to last, of those that Status returned. A file that is dated in the future
// must not pass for the latest delivery.
func Until(recorded []Result, last calendar.Day) []Result {
	return slices.DeleteFunc(slices.Clone(recorded), func(r Result) bool { return r.Day > last })
}

// Streams returns, by name, the streams of the days that Status returned. quiet has the patterns of those that may stop.
func Streams(recorded []Result, lastDue calendar.Day, quiet []string) []Stream {
	rows, last := map[string]map[calendar.Day]int64{}, map[string]calendar.Day{}
	var settled []calendar.Day
	for _, day := range recorded {
		if day.Settled() && day.Day <= lastDue {
			settled = append(settled, day.Day)
		}
		for name, n := range day.Streams {
			if n == 0 {
				continue
			}
			if rows[name] == nil {
				rows[name] = map[calendar.Day]int64{}
			}
			rows[name][day.Day], last[name] = n, day.Day
		}
	}
	streams := make([]Stream, 0, len(rows))
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		s := Stream{Name: name, Rows: rows[name], Quiet: isQuiet(name, quiet)}
		after := last[name].Add(1)
		if next, _ := slices.BinarySearch(settled, after); next < len(settled) && s.leastBefore(after) > 0 {
			s.SilentSince = settled[next]
		}
		if len(settled) > 0 {
			s.Drop = s.lastingDrop(settled[len(settled)-1])
		}
		streams = append(streams, s)
	}
	return streams
}

// isQuiet reports whether a pattern matches the stream's whole name, or one of its values.
func isQuiet(stream string, patterns []string) bool {
	for _, text := range append(strings.Split(stream, "/"), stream) {
		for _, pattern := range patterns {
			if matches, _ := path.Match(pattern, text); matches { // The config has checked it.
				return true
			}
		}
	}
	return false
}
