package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/internal/fault"
)

func (a *app) widenCommand() *cobra.Command {
	var c consent
	command := &cobra.Command{
		Use:   "widen DATASET",
		Short: "Give a table's columns the wider types of the config",
		Long: `Changes int to bigint or double, and any type to string, in every day of the table. It needs no raw logs.

Runs and edits of the dataset are refused until it ends. If it is interrupted, run it again.`,
		Example: "  daybook widen access --dry-run\n  daybook widen access",
		Args:    cobra.ExactArgs(1),
		RunE:    func(command *cobra.Command, args []string) error { return a.widen(command.Context(), args[0], c) },
	}
	c.addFlags(command)
	return command
}

func (a *app) widen(ctx context.Context, name string, c consent) error {
	p, err := a.openProject()
	if err != nil {
		return err
	}
	settings, err := p.Config.Dataset(name)
	if err != nil {
		return err
	}
	if err := a.checkCanAsk(c); err != nil {
		return err
	}
	handle, err := edit.Open(ctx, p, settings.Name, "")
	if err != nil {
		return err
	}
	w, err := handle.PlanWidening(ctx)
	if err != nil {
		return err
	}
	var changes []string
	for _, column := range slices.Sorted(maps.Keys(w.From)) {
		changes = append(changes, fmt.Sprintf("%s from %s to %s", column, w.From[column], w.To[column]))
	}
	what, how, done := strings.Join(changes, ", "), "No file is rewritten", "Widened "+strings.Join(changes, ", ")+"."
	if w.Rewrites {
		how = "Every file of " + settings.Name + " is rewritten"
	}
	switch {
	case len(changes) == 0:
		if done = settings.Name + " has no column to widen: change a type in " + p.Config.Path + " first."; c.dryRun {
			a.note("%s", done)
			return nil
		}
	case c.dryRun:
		a.note("Dry run: it would widen %s. %s.", what, how)
		return nil
	case !c.yes && !a.agrees(ctx, "Widen "+what+"? "+how+", and this cannot be undone."):
		return fault.New(fault.Failed, "stopped: nothing was changed")
	}
	mismatches, err := w.Run(ctx, func(day calendar.Day) { a.note("%s %s is done.", settings.Name, day) })
	if err != nil {
		return err
	}
	if a.note("%s", done); len(mismatches) > 0 {
		return fault.New(fault.Mismatch, "%s", fault.List(mismatches))
	}
	return nil
}
