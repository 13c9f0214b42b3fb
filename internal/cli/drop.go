package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/temporal"
	"github.com/daybook/daybook/internal/temporal/fleet"
)

func (a *app) dropCommand() *cobra.Command {
	var c consent
	command := &cobra.Command{
		Use:   "drop DATASET",
		Short: "Remove a dataset's table, receipts and schedule",
		Long: `Stops the dataset's schedule and workflows, and removes its table with all its files, its history and its receipts.
Its raw logs and archives stay, and so does its entry in the config. Your own tables are never removed.

It first shows what goes and which days have no other copy, and asks. If it is interrupted, run it again.`,
		Example: "  daybook drop access --dry-run\n  daybook drop access",
		Args:    cobra.ExactArgs(1),
		RunE:    func(command *cobra.Command, args []string) error { return a.drop(command.Context(), args[0], c) },
	}
	c.addFlags(command)
	return command
}

func (a *app) drop(ctx context.Context, name string, c consent) error {
	p, err := a.openProject()
	if err != nil {
		return err
	}
	d, err := p.Dataset(ctx, name)
	if err != nil {
		return err
	}
	if err := a.checkCanAsk(c); err != nil {
		return err
	}
	name = d.Config.Name
	what, remove := "the receipts and the schedule of "+name, d.States.RemoveAll
	var holdings []day.Holding
	if !d.Config.OwnTables() {
		handle, err := edit.Open(ctx, p, name, "")
		if err != nil {
			return err
		}
		if holdings, err = a.wholeHoldings(ctx, d); err != nil {
			return err
		}
		what = fmt.Sprintf("the table %s with %s, its history, its receipts and its schedule", name, describeHoldings(holdings))
		remove = handle.DropDataset
	}
	showHoldings(a.planPrinter(c, false), holdings, false)
	switch {
	case c.dryRun:
		a.note("Dry run: it would remove %s.", what)
		return nil
	case !c.yes && !a.agrees(ctx, "Remove "+what+"? This cannot be undone."):
		return fault.New(fault.Failed, "stopped: nothing was removed")
	}
	if err := a.stopDataset(ctx, p.Config, name); err != nil {
		return err
	}
	if err := remove(ctx); err != nil {
		return err
	}
	a.note("Removed %s. Take it out of %s, or the next `%s` loads it again.", what, p.Config.Path, a.command("run"))
	if slices.ContainsFunc(holdings, func(h day.Holding) bool { return h.ArchiveBytes > 0 }) {
		a.note("Its archives stay. `%s` gives the raw logs back while the config has the dataset.", a.command("restore "+name))
	}
	a.noteVersionedBucket(d)
	return nil
}

func (a *app) wholeHoldings(ctx context.Context, d *day.Dataset) ([]day.Holding, error) {
	if _, err := d.Inspect(ctx); err != nil {
		return nil, err
	}
	days, err := d.Undropped(ctx, "")
	if err != nil {
		return nil, err
	}
	return a.holdingsOf(ctx, d, days)
}

func (a *app) stopDataset(ctx context.Context, cfg *config.Config, name string) (err error) {
	remote, err := fleet.ClientOptions()
	if err != nil {
		return err
	}
	var session *temporal.Session
	if remote.HostPort != "" {
		session, err = temporal.Remote(ctx, remote, cfg.TaskQueue)
	} else {
		session, err = temporal.JoinOrServe(ctx, cfg, a.noteWaiting)
	}
	if err != nil {
		return err
	}
	defer a.closeSession(session, &err)
	return session.StopDataset(ctx, name)
}
