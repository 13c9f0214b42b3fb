package activities

import (
	"context"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/internal/project"
)

// ErasureRef names a stored request to erase, and perhaps one of its datasets and a day of that.
type ErasureRef struct {
	ID      string       `json:"id"`
	Dataset string       `json:"dataset,omitempty"`
	Day     calendar.Day `json:"day,omitempty"`
}

func (r ErasureRef) open(ctx context.Context, p *project.Project) (*edit.Erasure, error) {
	return edit.OpenErasure(ctx, p, r.ID)
}

// ListErasedDatasets returns the datasets that a request reaches.
func (a *Activities) ListErasedDatasets(ctx context.Context, in ErasureRef) (names []string, err error) {
	_, err = attempt(ctx, a, in.open, func(ctx context.Context, e *edit.Erasure) (err error) {
		names, _, err = e.Reach(ctx)
		return err
	})
	return names, err
}

// ListErasedDays returns the days of one of them.
func (a *Activities) ListErasedDays(ctx context.Context, in ErasureRef) (days []calendar.Day, err error) {
	_, err = attempt(ctx, a, in.open, func(ctx context.Context, e *edit.Erasure) (err error) {
		days, err = e.Days(ctx, in.Dataset)
		return err
	})
	return days, err
}

// EraseDay takes a request's rows out of one day, and checks that they are gone.
func (a *Activities) EraseDay(ctx context.Context, in ErasureRef) error {
	_, err := attempt(ctx, a, in.open, func(ctx context.Context, e *edit.Erasure) error { return e.EraseDay(ctx, in.Dataset, in.Day) })
	return err
}

// VacuumErased removes a dataset's old snapshots and files.
func (a *Activities) VacuumErased(ctx context.Context, in ErasureRef) (out edit.Vacuumed, err error) {
	_, err = attempt(ctx, a, in.open, func(ctx context.Context, e *edit.Erasure) (err error) {
		out, err = e.Vacuum(ctx, in.Dataset)
		return err
	})
	return out, err
}

// ReportErasureInput is what a workflow has done for a request.
type ReportErasureInput struct {
	ErasureRef
	edit.ErasureProgress
}

// ReportErasure stores the report, and returns how many rows the request has taken out of the tables.
func (a *Activities) ReportErasure(ctx context.Context, in ReportErasureInput) (rows int64, err error) {
	_, err = attempt(ctx, a, in.open, func(ctx context.Context, e *edit.Erasure) (err error) {
		rows, err = e.Report(ctx, in.ErasureProgress)
		return err
	})
	return rows, err
}

// FinishErasure records the end for `daybook erase --list` and `daybook history`.
func (a *Activities) FinishErasure(ctx context.Context, in ErasureRef) error {
	_, err := attempt(ctx, a, in.open, func(ctx context.Context, e *edit.Erasure) error { return e.Finish(ctx) })
	return err
}
