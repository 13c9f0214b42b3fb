package workflows

import (
	"errors"
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/daybook/daybook/activities"
	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/internal/fault"
)

// maxErasureProblems keeps the payloads small when every day fails alike.
const maxErasureProblems = 100

// EraseInput is the input of EraseRows. It has no values, since a history keeps its inputs.
type EraseInput struct {
	ID string `json:"id"` // Of a request that `daybook erase` has stored.
	// Carried is set by the workflow itself when it continues as new.
	Carried *eraseProgress `json:"carried,omitempty"`
}

// EraseResult is the result of EraseRows. The report is in the warehouse.
type EraseResult struct {
	Rows int64 `json:"rows"`
}

// EraseRows takes a request's rows out of every dataset that it reaches, removes old snapshots and files, and stores a report.
// A day that fails does not stop the rest. It is in the report, and the workflow then ends with an error.
func EraseRows(ctx workflow.Context, in EraseInput) (result EraseResult, err error) {
	ref, p := activities.ErasureRef{ID: in.ID}, in.Carried
	if p == nil {
		p = new(eraseProgress)
		if err := workflow.ExecuteActivity(asStep(ctx, "find the datasets"), steps.ListErasedDatasets, ref).Get(ctx, &p.Left); err != nil {
			return result, err
		}
	}
	for ; len(p.Left) > 0; p.Left, p.Listed = p.Left[1:], false {
		switch err := p.eraseDataset(ctx, activities.ErasureRef{ID: in.ID, Dataset: p.Left[0]}); {
		case errors.Is(err, errHistoryFull):
			return result, workflow.NewContinueAsNewError(ctx, EraseRows, EraseInput{ID: in.ID, Carried: p})
		case ctx.Err() != nil:
			return result, ctx.Err()
		case err != nil:
			p.note(p.Left[0], err)
		}
	}
	if p.Failures > maxErasureProblems {
		p.Problems = append(p.Problems, fmt.Sprintf("and %d more", p.Failures-maxErasureProblems))
	}
	done := activities.ReportErasureInput{ErasureRef: ref, ErasureProgress: p.ErasureProgress}
	if err := workflow.ExecuteActivity(asStep(ctx, "write the report"), steps.ReportErasure, done).Get(ctx, &result.Rows); err != nil {
		return result, err
	}
	if err := workflow.ExecuteActivity(asStep(ctx, "record the end"), steps.FinishErasure, ref).Get(ctx, nil); err != nil || p.Failures == 0 {
		return result, err
	}
	return result, finalError(p.Kind, "the erasure is not complete: "+p.Problems[0])
}

// eraseProgress is the state of EraseRows. Its exported fields are carried when it continues as new.
type eraseProgress struct {
	edit.ErasureProgress
	Left     []string       `json:"left"`   // Datasets. The first is under way.
	Listed   bool           `json:"listed"` // Days are its own.
	Days     []calendar.Day `json:"days"`   // That are left.
	Failures int            `json:"failures,omitempty"`
	Kind     fault.Kind     `json:"kind,omitempty"`

	stepsInRun int
}

func (p *eraseProgress) eraseDataset(ctx workflow.Context, ref activities.ErasureRef) error {
	if !p.Listed {
		p.Datasets, p.Days, p.Listed = append(p.Datasets, edit.ErasedDataset{Name: ref.Dataset}), nil, true
		if err := workflow.ExecuteActivity(asStep(ctx, ref.Dataset+": find the days"), steps.ListErasedDays, ref).Get(ctx, &p.Days); err != nil {
			return err
		}
	}
	dataset := &p.Datasets[len(p.Datasets)-1]
	for ; len(p.Days) > 0; p.Days = p.Days[1:] {
		if p.stepsInRun++; p.stepsInRun > daysPerRun && ctx.Err() == nil {
			return errHistoryFull
		}
		day := ref
		day.Day = p.Days[0]
		summary := ref.Dataset + " " + string(day.Day)
		workflow.SetCurrentDetails(ctx, fmt.Sprintf("%s, %d days left", summary, len(p.Days)))
		switch err := workflow.ExecuteActivity(asStep(ctx, summary), steps.EraseDay, day).Get(ctx, nil); {
		case err == nil:
			dataset.Days++
		case ctx.Err() == nil && (is(err, fault.Mismatch) || is(err, fault.Failed)):
			p.note(summary, err)
		default: // The other days would meet the same.
			return err
		}
	}
	return workflow.ExecuteActivity(asStep(ctx, ref.Dataset+": remove old files"), steps.VacuumErased, ref).Get(ctx, &dataset.Vacuumed)
}

func (p *eraseProgress) note(subject string, err error) {
	kind, message := cause(err)
	if p.Kind != fault.Mismatch {
		if p.Kind = fault.Failed; kind == fault.Mismatch {
			p.Kind = kind
		}
	}
	if p.Failures++; p.Failures <= maxErasureProblems {
		p.Problems = append(p.Problems, subject+": "+message)
	}
}
