package activities

import (
	"context"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/project"
	"github.com/daybook/daybook/internal/retention"
)

// RawDaysInput names a dataset, and what is to be done to its raw objects.
type RawDaysInput struct {
	Dataset      string `json:"dataset"`
	Delete       bool   `json:"delete,omitempty"`
	Archive      bool   `json:"archive,omitempty"`
	StorageClass string `json:"storage_class,omitempty"`
}

// RawDaysOutput is the days that still have raw objects, or why none of them can expire.
type RawDaysOutput struct {
	Days    []calendar.Day `json:"days,omitempty"`
	Refusal string         `json:"refusal,omitempty"`
}

// ListRawDays finds the days that ExpireDay could work on.
func (a *Activities) ListRawDays(ctx context.Context, in RawDaysInput) (out RawDaysOutput, err error) {
	_, err = attempt(ctx, a, dataset(in.Dataset), func(ctx context.Context, d *day.Dataset) (err error) {
		out.Refusal = retention.Refusal(d.Config)
		if out.Refusal != "" {
			return nil
		}
		if err := retention.Check(d.Config, in.Delete); err != nil {
			return err
		}
		if _, err := retention.CheckClass(d.Config, in.Archive, in.StorageClass); err != nil {
			return err
		}
		out.Days, _, err = d.Source.Days(ctx)
		return err
	})
	return out, err
}

// ExpireDay archives, tags or deletes those of a day's raw objects that are proven, or says which it would.
func (a *Activities) ExpireDay(ctx context.Context, in retention.Request) (out retention.Result, err error) {
	spent, err := attempt(ctx, a, wholeProject, func(ctx context.Context, p *project.Project) (err error) {
		out, err = retention.Day(ctx, p, in)
		return err
	})
	out.Cost = spent.Cost
	return out, err
}
