package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/daybook/daybook/internal/calendar"
)

// TickInput is the input of CompactTick.
type TickInput struct {
	Dataset string `json:"dataset"`
	// SettleSeconds is for how long after midnight yesterday is still loaded.
	SettleSeconds int64 `json:"settle_seconds,omitempty"`
}

// CompactTick loads what is new today, and yesterday until it has settled. With nothing new it writes nothing.
func CompactTick(ctx workflow.Context, in TickInput) (DaysResult, error) {
	now := workflow.Now(ctx)
	today := calendar.Of(now)
	days := DaysInput{Dataset: in.Dataset, From: string(today), To: string(today), Tick: true}
	if int64(now.Sub(today.Start()).Seconds()) < in.SettleSeconds {
		days.From = string(today.Add(-1))
	}
	result, err := CompactDays(ctx, days) // Not as a child, which would add to the cost of every tick.
	if err != nil {
		return DaysResult{}, err
	}
	return result, badDays(in.Dataset, result, "")
}
