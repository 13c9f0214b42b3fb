package activities

import (
	"context"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/internal/project"
	"github.com/daybook/daybook/internal/retention"
)

// replacedLifetime is how long queries can go on reading what a merge has replaced. The next daily run then removes it.
const replacedLifetime = 12 * time.Hour

// RotationInput names the day of a scheduled run, and the first day of its look-back.
type RotationInput struct {
	Dataset string       `json:"dataset"`
	Today   calendar.Day `json:"today"`
	First   calendar.Day `json:"first"`
}

// FindOlderDays returns the days before the look-back whose turn it is to be listed.
func (a *Activities) FindOlderDays(ctx context.Context, in RotationInput) (days []calendar.Day, err error) {
	_, err = attempt(ctx, a, dataset(in.Dataset), func(ctx context.Context, d *day.Dataset) (err error) {
		days, err = d.InRotation(ctx, in.Today, in.First)
		return err
	})
	return days, err
}

// UpkeepInput names a dataset, and the time that its scheduled run is meant for.
type UpkeepInput struct {
	Dataset string    `json:"dataset"`
	At      time.Time `json:"at"`
}

// Upkeep drops the days that are past keep, and returns them. In an Iceberg table with ticks it removes what merges have replaced.
func (a *Activities) Upkeep(ctx context.Context, in UpkeepInput) (dropped []calendar.Day, err error) {
	if now := time.Now(); in.At.After(now) { // A schedule can be backfilled into the future.
		in.At = now
	}
	_, err = attempt(ctx, a, wholeProject, func(ctx context.Context, p *project.Project) error {
		d, err := p.Dataset(ctx, in.Dataset)
		if err != nil {
			return err
		}
		if dropped, err = retention.PruneUnattended(ctx, d, calendar.Of(in.At)); err != nil {
			return err
		}
		if !d.Config.Transactional || d.Config.Schedule.Interval() == 0 {
			return nil
		}
		handle, err := edit.Open(ctx, p, in.Dataset, "")
		if err != nil {
			return err
		}
		return handle.RemoveReplaced(ctx, in.At.Add(-replacedLifetime))
	})
	return dropped, err
}
