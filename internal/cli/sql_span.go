package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"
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
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/store"
)

func addEventSpanFlags(command *cobra.Command) {
	command.Flags().String("from", "", "only events from this `time` on: a day, a time in UTC, or an age such as 2h")
	command.Flags().String("to", "", "only events before this `time`")
}

func readEventSpan(command *cobra.Command, now time.Time) (span calendar.Span, err error) {
	for i, end := range []*time.Time{&span.From, &span.To} {
		name := []string{"from", "to"}[i]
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
	if span == (calendar.Span{}) || s.Describes() {
		return warehouse.Query(ctx, s.Text, sink)
	}
	var shadows []sqltext.Shadow
	for _, name := range p.Config.Names() {
		shadow := tableOf(p.Config, p.Config.Datasets[name])
		if !s.MayRead(shadow) && !s.MayRead(viewOf(shadow)) {
			continue
		}
		if p.Config.Datasets[name].OwnTables() {
			return fault.New(fault.Usage, "--from and --to limit datasets of log files, and %s copies a table: put the span in WHERE", name)
		}
		d, err := p.Dataset(ctx, name)
		if err != nil {
			return err
		}
		if err := checkTimesFit(d, span); err != nil {
			return err
		}
		days, recorded, err := d.DaysWithEvents(ctx, span)
		if err != nil {
			return err
		}
		a.noteGaps(d, span, days, recorded)
		shadow.Select = sqlgen.Events(shadow.Database, name, d.EventTime, days, span)
		shadow.Columns = schema.NamesOf(slices.Concat(d.Definition.Columns, d.Definition.Keys))
		shadows, warehouse.Editor = append(shadows, withView(d, warehouse.Dialect(), shadow)...), warehouse.OnDays(name, days)
	}
	text, err := s.Shadow(shadows)
	switch {
	case err != nil:
		return fault.New(fault.Usage, "--from and --to cannot limit this query: %w", err)
	case len(shadows) == 0:
		return fault.New(fault.Usage, "--from and --to limit datasets of log files, and the query at %s names none: "+
			"name one of %s, or leave them out", s.At, fault.List(p.Config.Names()))
	}
	return warehouse.Query(ctx, text, sink)
}

// tableOf returns the names by which a query knows a dataset's table.
func tableOf(c *config.Config, ds *config.Dataset) sqltext.Shadow {
	switch {
	case ds.OwnTables():
		to := ds.Tables.To
		return sqltext.Shadow{Database: to.Database, Table: to.Table, NeedsDatabase: to.Database != c.Database}
	case store.IsS3(ds.Warehouse):
		return sqltext.Shadow{Catalog: ds.AWS.Catalog, Database: c.Database, Table: ds.Name}
	}
	return sqltext.Shadow{Catalog: "memory", Database: c.Database, Table: ds.Name} // DuckDB's only one.
}

func checkTimesFit(d *day.Dataset, span calendar.Span) error {
	switch when := d.EventTime; {
	case when.Column == "":
		return fault.New(fault.Usage, "--from and --to need to know when the events of %s happened: "+
			"give the dataset a time_column, of type timestamp or date", d.Config.Name)
	case when.IsDate && when.Clock == "" && !span.IsWholeDays():
		return fault.New(fault.Usage, "the time column of %s, %s, has only dates: give --from and --to as days, such as 2024-05-02 or today",
			d.Config.Name, when.Column)
	}
	return nil
}

// noteGaps says why events may be missing from the days that are read and those that the span touches, or why so many are read.
func (a *app) noteGaps(d *day.Dataset, span calendar.Span, read []calendar.Day, recorded []day.Result) {
	name, concerned := d.Config.Name, slices.Concat(read, touchedDays(span, recorded))
	states, unbounded := map[calendar.Day]day.State{}, 0
	var timeless []string
	for _, r := range recorded {
		if states[r.Day] = r.State; r.HadEventsIn(span) { // It may have been dropped.
			concerned = append(concerned, r.Day)
		}
		if r.IsTimeless() && slices.Contains(concerned, r.Day) {
			timeless = append(timeless, string(r.Day))
		}
		if r.AwaitsTimes() {
			unbounded++
		}
	}
	if runs := incompleteRuns(calendar.SortedSet(concerned), states); len(runs) > 0 {
		a.note("%s is not complete for %s, so events may be missing.", name, fault.List(runs))
	}
	if len(timeless) > 0 {
		a.note("%s has no %s in any row of %s, so those rows are left out.", name, d.EventTime.Column, fault.List(timeless))
	}
	if unbounded > 0 {
		a.note("%s has %s with no event times in the receipt, which every span reads. `%s` adds them.",
			name, english.Plural(unbounded, "day", ""), a.command("verify "+name))
	}
}

// touchedDays are those of the span up to today. With no start, it starts at the first recorded day.
func touchedDays(span calendar.Span, recorded []day.Result) []calendar.Day {
	last := calendar.Of(time.Now())
	if !span.To.IsZero() {
		last = min(last, calendar.Of(span.To.Add(-time.Millisecond)))
	}
	first := last
	if !span.From.IsZero() {
		first = calendar.Of(span.From)
	} else if len(recorded) > 0 {
		first = min(first, recorded[0].Day)
	}
	return calendar.Range(max(first, last.Add(-config.MaxAge)), last)
}

// incompleteRuns spells each run of days that have the same state, unless that is complete.
func incompleteRuns(days []calendar.Day, states map[calendar.Day]day.State) []string {
	var runs []overview.Problem
	for _, date := range days {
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
	return spelled
}
