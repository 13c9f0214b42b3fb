package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cli/overview"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/edit/sqltext"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/project"
)

func addEventSpanFlags(command *cobra.Command) {
	command.Flags().String("from", "", "only events from this `time` on: a day, a time in UTC, or an age such as 2h")
	command.Flags().String("to", "", "only events before this `time`")
}

func readEventSpan(command *cobra.Command, now time.Time) (span calendar.Span, err error) {
	for name, end := range map[string]*time.Time{"from": &span.From, "to": &span.To} {
		if flag := command.Flags().Lookup(name); flag.Changed {
			if *end, err = calendar.ParseTime(flag.Value.String(), now); err != nil {
				return span, fault.New(fault.Usage, "--%s: %w", name, err)
			}
		}
	}
	if !span.To.IsZero() && !span.From.Before(span.To) {
		return span, fault.New(fault.Usage, "--from %s is not before --to %s, and the end is left out: give a later --to",
			span.From.Format(time.RFC3339), span.To.Format(time.RFC3339))
	}
	return span, nil
}

// query runs a statement that only reads. Unless the span is blank, its datasets have just the events of the span.
func (a *app) query(
	ctx context.Context, p *project.Project, warehouse project.Warehouse, s sqltext.Statement, span calendar.Span, sink engine.Sink,
) error {
	if span == (calendar.Span{}) {
		return warehouse.Query(ctx, s.Text, sink)
	}
	database, selects := p.Config.Database, map[string]string{}
	for _, name := range p.Config.Names() {
		if p.Config.Datasets[name].OwnTables() || !s.MayRead(database, name) {
			continue
		}
		d, err := p.Dataset(ctx, name)
		if err != nil {
			return err
		}
		if d.EventTime.Column == "" {
			return fault.New(fault.Usage, "--from and --to need to know when the events of %s happened: "+
				"give the dataset a time_column, of type timestamp or date", name)
		}
		days, recorded, err := d.DaysWithEvents(ctx, span)
		if err != nil {
			return err
		}
		a.noteIncomplete(name, span, days, recorded)
		selects[name], warehouse.Editor = sqlgen.Events(database, name, d.EventTime, days, span), warehouse.OnDays(name, days)
	}
	if len(selects) == 0 {
		return fault.New(fault.Usage, "--from and --to limit datasets of log files, and the query at %s names none: leave them out", s.At)
	}
	return warehouse.Query(ctx, s.Shadow(database, selects), sink)
}

// noteIncomplete names the days that are not complete, of those that are read and those that the span touches.
func (a *app) noteIncomplete(name string, span calendar.Span, read []calendar.Day, recorded []day.Result) {
	states := map[calendar.Day]day.State{}
	for _, result := range recorded {
		states[result.Day] = result.State
	}
	last := calendar.Of(time.Now())
	if !span.To.IsZero() {
		last = min(last, calendar.Of(span.To.Add(-time.Millisecond)))
	}
	first := calendar.Of(span.From)
	if span.From.IsZero() {
		first = slices.Min(append(slices.Collect(maps.Keys(states)), last))
	}
	touched := calendar.Range(max(first, last.Add(-config.MaxAge)), last)

	var runs []overview.Problem
	for _, date := range calendar.SortedSet(slices.Concat(read, touched)) {
		state := cmp.Or(states[date], overview.NoReceipt)
		switch n := len(runs); {
		case state == day.Complete || state == day.Empty:
		case n > 0 && runs[n-1].State == state && runs[n-1].To.Add(1) == date:
			runs[n-1].To = date
		default:
			runs = append(runs, overview.Problem{From: date, To: date, State: state})
		}
	}
	spelled := make([]string, len(runs))
	for i, run := range runs {
		spelled[i] = fmt.Sprintf("%s (%s)", run.When(), run.State)
	}
	if len(runs) > 0 {
		a.note("%s is not complete for %s, so events may be missing.", name, fault.List(spelled))
	}
}
