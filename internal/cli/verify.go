package cli

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cli/overview"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/source"
)

func (a *app) verifyCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "verify [DATASET]",
		Short: "Check the table against the raw logs again",
		Long: `Reads the raw logs and the table again, and compares the rows of every object: their
number, their lines' checksums and their values. It changes no row. A receipt of an earlier
version gains the sums of values and the times of events that it lacks.

It exits 3 unless every day is proven: for a mismatch, and for a day that has ended with
objects still to add.`,
		Example: `  daybook verify
  daybook verify access --day 2024-01-31 --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			days, err := readSpan(command)
			if err != nil {
				return err
			}
			return a.verify(command.Context(), args, days, asJSON)
		},
	}
	addSpanFlags(command)
	addJSONFlag(command, &asJSON)
	return command
}

func (a *app) verify(ctx context.Context, args []string, days span, asJSON bool) error {
	p, names, err := a.openDatasets(args)
	if err != nil {
		return err
	}
	r := a.newDayTable(asJSON, names, objects, sourceRows, tableRows, unparsed)
	err = a.eachDataset(ctx, p, names, func(d *day.Dataset) error { return r.audit(ctx, d, days.days()) })
	if err != nil || r.days == 0 {
		return err
	}
	a.note("%s: %s in the table, %s.",
		r.countsByState(), english.Plural(int(r.total.TargetRows), "row", ""), overview.Spending(r.total.Cost))
	if r.states[day.Pending] > 0 {
		a.note("Pending days are not proven yet: `%s` adds what they lack.", a.command("run"))
	}
	if r.total.ArchiveCold {
		a.note("Cold archives were not read: the rows of their objects were compared with the ledger alone.")
	}
	r.noteDifferences()
	r.noteOddRecords()
	return nil
}

// audit checks the days, or all of the dataset's if there are none.
func (t *dayTable) audit(ctx context.Context, d *day.Dataset, days []calendar.Day) (err error) {
	name := d.Config.Name
	if err := source.CheckRoot(d.Config.Source); err != nil {
		return err
	}
	defer t.stopLive()
	var unmatched []string
	whole := days == nil
	if whole {
		t.progress(name+": finding the days", 0, 0)
		if days, unmatched, err = d.Days(ctx); err != nil {
			return err
		}
		if len(days)+len(unmatched) == 0 {
			t.note("%s: the source holds no logs yet.", name)
		}
	}
	for i, date := range days {
		t.progress(fmt.Sprintf("%s %s", name, date), i, len(days))
		result := d.Audit(ctx, date)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		t.add(result)
		t.reportTrouble(result)
		switch result.State {
		case day.Pending:
			t.raise(exitMismatch)
		case day.Refused:
			return nil // Every other day would say the same.
		default:
		}
	}
	if !whole {
		found, err := d.FindUnmatched(ctx, days[0], days[len(days)-1])
		if err != nil {
			return err
		}
		unmatched = found.Messages()
	}
	t.reportUnmatched(name, unmatched)
	return nil
}
