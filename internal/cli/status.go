package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/cli/overview"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/project"
	"github.com/daybook/daybook/internal/retention"
	"github.com/daybook/daybook/internal/source"
)

func (a *app) statusCommand() *cobra.Command {
	var asJSON, byDay, check bool
	command := &cobra.Command{
		Use:   "status [DATASET]",
		Short: "Show a calendar of the days, and what they hold and cost",
		Long: `Shows each day as the last run left it, the lag, silent streams, and the files that fit no day. It reads only receipts,
so it does not see objects that have come since. Without --check it exits 0 whatever state the days are in.`,
		Example: `  daybook status
  daybook status --check --from 2024-01-01
  daybook status access --json | jq 'select(.state != "complete")'`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			datasets, err := a.readOverviews(command, args)
			if err != nil {
				return err
			}
			switch {
			case asJSON:
				a.showDaysAsJSON(datasets)
			case byDay:
				a.showDays(datasets)
			default:
				a.showCalendars(datasets)
			}
			for _, d := range datasets {
				switch {
				case d.Unreadable != "":
				case check:
					a.checkDue(d)
				case d.NeverRun:
					a.note("%s has no receipts yet: `%s` makes them.", d.Name, a.command("run"))
				case len(d.Recorded) == 0:
					a.note("%s has no receipts for those days.", d.Name)
				}
			}
			return nil
		},
	}
	addWindowFlags(command)
	command.Flags().BoolVar(&check, "check", false, "exit 1 if a due day is not done, a stream is silent or a file is unmatched, and 3 for a mismatch")
	command.Flags().BoolVar(&byDay, "days", false, "print a table with a row for each recorded day")
	addJSONFlag(command, &asJSON)
	return command
}

// readOverviews fails the command for a dataset that cannot be read, and keeps its place in the result.
func (a *app) readOverviews(command *cobra.Command, args []string) ([]*overview.Dataset, error) {
	ctx, now := command.Context(), time.Now()
	days, err := readDayFlags(command, now)
	if err != nil {
		return nil, err
	}
	p, names, err := a.openDatasets(args)
	if err != nil {
		return nil, err
	}
	window := overview.Window{From: days.from, To: days.to}
	var datasets []*overview.Dataset
	for _, name := range names {
		settings, err := p.Config.Dataset(name)
		if err != nil {
			return nil, err
		}
		read, err := readRecords(ctx, p, name)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		d := overview.New(name, cmp.Or(settings.Tables.SourceTable, settings.Source), read.days, window, settings.Schedule.LastDue(now))
		d.Watch(read.days, window, settings.Quiet, now)
		d.Unmatched, d.PriceOnAthena = read.unmatched, read.priceOnAthena
		if err != nil {
			a.fail(err)
			d.Unreadable = fault.Explain(err)
		}
		if wanted := settings.KeepDays(); err == nil && read.keep != wanted {
			a.note("%s: nobody has confirmed keep: %dd, so scheduled runs do not go by it yet. `%s` does.", name, wanted, a.command("prune "+name))
		}
		datasets = append(datasets, d)
	}
	return datasets, nil
}

// records is what status needs of one dataset.
type records struct {
	days          []day.Result
	unmatched     source.Unmatched
	keep          int // The days that scheduled runs keep.
	priceOnAthena func(rawBytes int64) cost.Cost
}

func readRecords(ctx context.Context, p *project.Project, name string) (read records, err error) {
	d, err := p.Dataset(ctx, name)
	if err != nil {
		return read, err
	}
	if d.Drafter != nil {
		read.priceOnAthena = d.PriceOnAthena
	}
	if read.days, err = d.Status(ctx); err != nil {
		return read, err
	}
	if d.Config.Keep != "" {
		if read.keep, err = retention.ConfirmedKeep(ctx, d); err != nil {
			return read, err
		}
	}
	read.unmatched, err = d.KnownUnmatched(ctx)
	return read, err
}

func (a *app) checkDue(d *overview.Dataset) {
	switch _, mismatches := d.Owed(); {
	case mismatches > 0:
		a.raise(exitMismatch)
	case !d.UpToDate():
		a.raise(exitFailed)
	default:
		a.note("%s: %s.", d.Name, d.Verdict())
		return
	}
	a.problem(d.Name, d.Verdict()+".")
	if silent := d.Silence(); silent != "" {
		a.problem(d.Name, "no logs from "+silent+": restore their delivery, or list them under quiet if they may stop.")
	}
}
