package day

import (
	"context"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/state"
)

// GiveUp records why a run ended without completing the day, stops the run's own
// write if that is under way, and removes its staged files if it has any.
func (d *Dataset) GiveUp(ctx context.Context, day calendar.Day, owner, staging string, reason *fault.Error) error {
	t, err := d.open(ctx, day)
	if err != nil {
		return err
	}
	if t.State.Edits.Dropped {
		return nil
	}
	if t.EditsLost() && t.State.Receipt == nil && staging == "" {
		return nil // A new state file would be in the way of the one that is to be restored.
	}
	if reason != nil && (reason.Kind == fault.Mismatch || !t.State.HasMismatch()) {
		t.State.Problem = &state.Problem{At: time.Now().UTC(), Mismatch: reason.Kind == fault.Mismatch, Message: reason.Error()}
		if err := t.Save(ctx); err != nil {
			return err
		}
	}
	if t.State.Intent != nil && t.State.Intent.Owner == owner {
		if err := t.Stop(ctx); err != nil {
			return err
		}
	}
	// Until a swapped day has a receipt, the staged files may be the only checked copy of its rows.
	if p := t.State.Progress; t.State.Intent == nil && staging != "" && (p == nil || !p.Swapped) {
		if err := t.abandon(ctx, staging); err != nil {
			return err
		}
	}
	return t.releaseWorkspace(ctx)
}
