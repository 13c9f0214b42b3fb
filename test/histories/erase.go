package histories

import (
	"context"

	"github.com/daybook/daybook/activities"
	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/internal/fault"
)

// ListErasedDatasets takes the request's id for the name of a dataset, which a smooth one follows.
func (s *Script) ListErasedDatasets(_ context.Context, in activities.ErasureRef) ([]string, error) {
	if in.ID == Smooth {
		return []string{Smooth}, nil
	}
	return []string{in.ID, Smooth}, nil
}

// ListErasedDays fails for the denied dataset.
func (s *Script) ListErasedDays(_ context.Context, in activities.ErasureRef) ([]calendar.Day, error) {
	if in.Dataset == Denied {
		return nil, fail(fault.Failed)
	}
	return daysOf(in.Dataset), nil
}

// EraseDay fails as the dataset's name says.
func (s *Script) EraseDay(ctx context.Context, in activities.ErasureRef) error {
	s.count("EraseDay", in.Dataset)
	switch {
	case in.Dataset == Hangs:
		return hang(ctx)
	case in.Dataset == OneBadDay && in.Day == "2024-01-02":
		return fail(fault.Failed)
	case in.Dataset == Doubled && in.Day == "2024-01-02":
		return fail(fault.Mismatch)
	}
	return nil
}

// VacuumErased succeeds.
func (s *Script) VacuumErased(context.Context, activities.ErasureRef) (edit.Vacuumed, error) {
	return edit.Vacuumed{Snapshots: 1}, nil
}

// ReportErasure succeeds.
func (s *Script) ReportErasure(context.Context, activities.ReportErasureInput) (int64, error) {
	return Objects, nil
}

// FinishErasure succeeds.
func (s *Script) FinishErasure(context.Context, activities.ErasureRef) error { return nil }
