package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
)

func (a *app) planCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "plan [DATASET] (--day DAY | --from DAY --to DAY)",
		Short: "Print what a run would read and cost",
		Long: `Lists the days, and prints what a run would read and cost. It runs no query and writes nothing.

On the local engine, it also prints what Athena would bill. On Athena, for one day, it prints the SQL of the first batch.`,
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
			return a.plan(command.Context(), args, days, asJSON)
		},
	}
	addSpanFlags(command)
	addJSONFlag(command, &asJSON)
	return command
}

func (a *app) plan(ctx context.Context, args []string, days span, asJSON bool) error {
	p, names, err := a.openDatasets(args)
	if err != nil {
		return err
	}
	return a.eachDataset(ctx, p, names, func(d *day.Dataset) error {
		switch {
		case asJSON:
			return a.planAsJSON(ctx, d, days)
		case days.day == "":
			return a.planRange(ctx, d, days)
		}
		return a.planDay(ctx, d, days.day)
	})
}

// explain leaves out the comparison with Athena where that is the engine.
func explain(ctx context.Context, d *day.Dataset, date calendar.Day) (day.Explanation, error) {
	e, err := d.Explain(ctx, date)
	if d.Drafter == nil {
		e.OnAthena = cost.Cost{}
	}
	return e, err
}

// planLine is a day as `plan --json` prints it.
type planLine struct {
	Dataset        string       `json:"dataset"`
	Day            calendar.Day `json:"day"`
	Objects        int          `json:"objects"`
	PendingObjects int          `json:"pending_objects"`
	PendingBytes   int64        `json:"pending_bytes"`
	Batches        int          `json:"batches"`
	Copies         int          `json:"copies,omitempty"`
	Least          cost.Cost    `json:"least"`
	Most           cost.Cost    `json:"most"`
	OnAthena       cost.Cost    `json:"on_athena,omitzero"`
}

func (a *app) planAsJSON(ctx context.Context, d *day.Dataset, days span) error {
	for _, date := range days.days() {
		e, err := explain(ctx, d, date)
		if err != nil {
			return err
		}
		line := planLine{
			Dataset: d.Config.Name, Day: date, Objects: e.Objects, PendingObjects: e.Outstanding, PendingBytes: e.Bytes,
			Batches: e.Batches, Copies: e.Copies, Least: e.Least, Most: e.Most, OnAthena: e.OnAthena,
		}
		if err := a.resultJSON(line); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) planDay(ctx context.Context, d *day.Dataset, date calendar.Day) error {
	e, err := explain(ctx, d, date)
	if err != nil {
		return err
	}
	a.say("-- %s %s: %s, %s to read (%s; batches: %d).", d.Config.Name, date,
		english.Plural(e.Objects, "object", ""), humanize.Comma(int64(e.Outstanding)), cost.FormatBytes(e.Bytes), e.Batches)
	a.sayEstimate(e)
	switch hasSQL := len(e.Statements) > 0; {
	case e.Outstanding == 0 && hasSQL:
		a.say("-- There is nothing new. This is the SQL that a run would use if there were.")
	case e.Outstanding == 0:
		a.say("-- There is nothing new.")
	case e.Fresh && hasSQL:
		a.say("-- The table has none of these rows, so a first try leaves out the join. A retry runs this.")
	}
	for _, statement := range e.Statements {
		if a.out.terminal != nil {
			statement = printableLines(statement, "")
		}
		a.result("\n" + strings.TrimRight(statement, ";\n") + ";")
	}
	return nil
}

func (a *app) planRange(ctx context.Context, d *day.Dataset, days span) error {
	var sum day.Explanation
	all := days.days()
	for i, day := range all {
		a.progress(d.Config.Name+" "+string(day), i, len(all))
		e, err := explain(ctx, d, day)
		if err != nil {
			return err
		}
		sum.Objects += e.Objects
		sum.Outstanding += e.Outstanding
		sum.Bytes += e.Bytes
		sum.Copies += e.Copies
		sum.Least, sum.Most, sum.OnAthena = sum.Least.Plus(e.Least), sum.Most.Plus(e.Most), sum.OnAthena.Plus(e.OnAthena)
	}
	a.stopLive()
	a.say("-- %s %s to %s: %s, %s to read (%s).", d.Config.Name, days.from, days.to,
		english.Plural(sum.Objects, "object", ""), humanize.Comma(int64(sum.Outstanding)), cost.FormatBytes(sum.Bytes))
	a.sayEstimate(sum)
	return nil
}

func (a *app) sayEstimate(e day.Explanation) {
	if e.Most == (cost.Cost{}) {
		return
	}
	verb := "read"
	if e.Most.Queries > 0 {
		verb = "scanned"
	}
	estimate := fmt.Sprintf("%s to %s %s", cost.FormatBytes(e.Least.BytesScanned), cost.FormatBytes(e.Most.BytesScanned), verb)
	if e.Most.Requests > 0 {
		estimate += fmt.Sprintf(", %s to %s requests", humanize.Comma(e.Least.Requests), humanize.Comma(e.Most.Requests))
	}
	if e.Most.Dollars > 0 {
		estimate += fmt.Sprintf(", %s to %s", e.Least.Dollars, e.Most.Dollars)
	}
	a.say("-- Estimate: %s.", estimate)
	a.sayOnAthena("-- ", e.OnAthena)
	if e.Copies > 0 {
		a.say("-- Staging: %s for %s, besides the scan. The copies are removed when the day is done.",
			english.Plural(e.Copies, "CopyObject request", ""), cost.Puts(e.Copies).Dollars)
	}
}

// sayOnAthena gives the price to compare the local engine's with.
func (a *app) sayOnAthena(prefix string, bill cost.Cost) {
	if bill.Dollars > 0 {
		a.say("%sTo load the same, Athena would scan at least %s, for %s.", prefix, cost.FormatBytes(bill.BytesScanned), bill.Dollars)
	}
}
