package cli

import (
	"context"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
)

func (a *app) planCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "plan [DATASET] (--day DAY | --from DAY --to DAY)",
		Short:   "Print the SQL that a run would use, and what it would cost",
		Long:    "Lists the days, and prints what a run would read and cost. For one day, it also prints the SQL of the first batch.\nIt runs no query and writes nothing.",
		Example: "  daybook plan --day 2024-01-31\n  daybook plan access --from 2024-01-01 --to 2024-12-31",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			days, err := readSpan(command)
			if err != nil {
				return err
			}
			if days.days() == nil {
				return fault.New(fault.Usage, "a plan is for a day or a range: add --day, as in --day 2024-01-31, or --from and --to")
			}
			return a.plan(command.Context(), args, days)
		},
	}
	addSpanFlags(command)
	return command
}

func (a *app) plan(ctx context.Context, args []string, days span) error {
	p, names, err := a.openDatasets(args)
	if err != nil {
		return err
	}
	return a.eachDataset(ctx, p, names, func(d *day.Dataset) error {
		if days.day == "" {
			return a.estimateRange(ctx, d, days)
		}
		e, err := d.Explain(ctx, days.day)
		if err != nil {
			return err
		}
		a.say("-- %s %s: %s, %s to read (%s; batches: %d).", d.Config.Name, days.day,
			english.Plural(e.Objects, "object", ""), humanize.Comma(int64(e.Outstanding)), cost.FormatBytes(e.Bytes), e.Batches)
		a.sayEstimate(e.Least, e.Most)
		a.sayCopies(e.Copies)
		switch {
		case e.Outstanding == 0:
			a.say("-- There is nothing new. This is the SQL that a run would use if there were.")
		case e.Fresh:
			a.say("-- The table has none of these rows, so a first try leaves out the join. A retry runs this.")
		}
		for _, statement := range e.Statements {
			if a.out.terminal != nil {
				statement = printableLines(statement, "")
			}
			a.result("\n" + strings.TrimRight(statement, ";\n") + ";")
		}
		return nil
	})
}

func (a *app) estimateRange(ctx context.Context, d *day.Dataset, days span) error {
	var sum day.Explanation
	all := days.days()
	for i, day := range all {
		a.progress(d.Config.Name+" "+string(day), i, len(all))
		e, err := d.Explain(ctx, day)
		if err != nil {
			return err
		}
		sum.Objects += e.Objects
		sum.Outstanding += e.Outstanding
		sum.Bytes += e.Bytes
		sum.Copies += e.Copies
		sum.Least, sum.Most = sum.Least.Plus(e.Least), sum.Most.Plus(e.Most)
	}
	a.stopLive()
	a.say("-- %s %s to %s: %s, %s to read (%s).", d.Config.Name, days.from, days.to,
		english.Plural(sum.Objects, "object", ""), humanize.Comma(int64(sum.Outstanding)), cost.FormatBytes(sum.Bytes))
	a.sayEstimate(sum.Least, sum.Most)
	a.sayCopies(sum.Copies)
	return nil
}

func (a *app) sayEstimate(least, most cost.Cost) {
	switch {
	case most.Dollars > 0:
		a.say("-- Estimate: %s to %s scanned, %s to %s.",
			cost.FormatBytes(least.BytesScanned), cost.FormatBytes(most.BytesScanned), least.Dollars, most.Dollars)
	case most.Queries > 0:
		a.say("-- Estimate: %s to %s scanned.", cost.FormatBytes(least.BytesScanned), cost.FormatBytes(most.BytesScanned))
	}
}

func (a *app) sayCopies(copies int) {
	if copies > 0 {
		a.say("-- Staging: %s for %s, besides the scan. The copies are removed when the day is done.",
			english.Plural(copies, "CopyObject request", ""), cost.Puts(copies).Dollars)
	}
}
