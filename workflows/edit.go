package workflows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/daybook/daybook/activities"
	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/internal/fault"
)

// EditInput is the input of EditTable: a Statement, or the Table and ID of one that `daybook sql` has stored.
type EditInput struct {
	Statement string `json:"statement,omitempty"`
	Backup    string `json:"backup,omitempty"` // A table that first gets a copy of the affected rows.
	Table     string `json:"table,omitempty"`
	ID        string `json:"id,omitempty"`
	// Dataset is the one whose warehouse and AWS settings reach a table that is no dataset's.
	Dataset string `json:"dataset,omitempty"`
	// Carried is set by the workflow itself when it continues as new.
	Carried *editProgress `json:"carried,omitempty"`
}

// EditResult is the result of EditTable and of ConvertDataset.
type EditResult = edit.Result

// EditTable carries out one statement that writes, once: in one commit, or on a dataset's table in one for each day.
// It asks nobody. After a failure, the same Table and ID go on with the days that are left.
// If an edited day does not match its ledger, it ends with an error that [MismatchedEdit] reads.
func EditTable(ctx workflow.Context, in EditInput) (EditResult, error) {
	if in.Carried != nil {
		return in.Carried.edit(ctx)
	}
	if (in.Statement == "") == (in.Table == "") {
		return EditResult{}, usageError(`give a statement, as in {"statement": "DELETE FROM access WHERE remoteip = '192.0.2.1'"}`)
	}
	request := activities.PlanEditInput{
		EditRef:   activities.EditRef{Table: in.Table, Dataset: in.Dataset, ID: cmp.Or(in.ID, editID(ctx))},
		Statement: in.Statement, Backup: in.Backup,
	}
	var plan activities.PlanEditOutput
	if err := workflow.ExecuteActivity(asStep(ctx, "find the days"), steps.PlanEdit, request).Get(ctx, &plan); err != nil {
		return EditResult{}, err
	}
	if plan.Done != nil {
		return *plan.Done, mismatchOf(ctx, *plan.Done)
	}
	return (&editProgress{Ref: plan.EditRef, Days: plan.Days}).edit(ctx)
}

// editProgress is the state of EditTable and of ConvertDataset. Its exported fields are carried when one continues as new.
type editProgress struct {
	Ref      activities.EditRef `json:"ref"`
	Days     []calendar.Day     `json:"days"`
	Done     int                `json:"done"` // How many of Days.
	Result   EditResult         `json:"result"`
	Passes   int                `json:"passes,omitempty"`   // How often a conversion has begun to copy.
	Promoted bool               `json:"promoted,omitempty"` // A conversion has switched tables.

	stepsInRun int
}

// errHistoryFull asks the workflow to continue as new.
var errHistoryFull = errors.New("the history is full")

func (p *editProgress) edit(ctx workflow.Context) (EditResult, error) {
	err := p.dayByDay(ctx, steps.ApplyEdit)
	if errors.Is(err, errHistoryFull) {
		return EditResult{}, workflow.NewContinueAsNewError(ctx, EditTable, EditInput{Carried: p})
	}
	return p.Result, finishEdit(ctx, p.Ref, p.Result, err)
}

// editID stays the same when the workflow is reset, so that a reset applies nothing twice.
func editID(ctx workflow.Context) string {
	info := workflow.GetInfo(ctx)
	return edit.NewID(info.WorkflowStartTime, info.WorkflowExecution.ID+info.FirstRunID)
}

// dayActivity is an activity that edits or converts one day.
type dayActivity = func(context.Context, activities.EditDayInput) (EditResult, error)

func (p *editProgress) dayByDay(ctx workflow.Context, step dayActivity) error {
	for ; p.Done < len(p.Days); p.Done++ {
		p.stepsInRun++
		if p.stepsInRun > daysPerRun && ctx.Err() == nil && hasChange(ctx, "edits-continue-as-new") {
			return errHistoryFull
		}
		day := p.Days[p.Done]
		workflow.SetCurrentDetails(ctx, fmt.Sprintf("%s, %d of %d", day, p.Done+1, len(p.Days)))
		var result EditResult
		in := activities.EditDayInput{EditRef: p.Ref, Day: day}
		if err := workflow.ExecuteActivity(asStep(ctx, string(day)), step, in).Get(ctx, &result); err != nil {
			if len(p.Days) == 1 || temporal.IsCanceledError(err) {
				return err
			}
			kind, message := cause(err)
			return finalError(kind, fmt.Sprintf("%s, after %d of %d days: %s", day, p.Done, len(p.Days), message))
		}
		p.Result = p.Result.Plus(result)
	}
	return nil
}

// finishEdit records the end, and returns the error that the workflow should.
func finishEdit(ctx workflow.Context, ref activities.EditRef, result EditResult, failure error) error {
	in := activities.FinishEditInput{EditRef: ref, Result: result}
	if failure != nil {
		_, in.Error = cause(failure)
	}
	cleanup := asCleanup(ctx, "record the end")
	if err := workflow.ExecuteActivity(cleanup, steps.FinishEdit, in).Get(cleanup, nil); err != nil {
		workflow.GetLogger(ctx).Warn("Could not record the end of the edit", "error", err)
	}
	if failure != nil { // Temporal retries nothing after a cancellation, so even a passing error ends up here.
		return cmp.Or(ctx.Err(), failure)
	}
	return mismatchOf(ctx, result)
}

func mismatchOf(ctx workflow.Context, result EditResult) error {
	if result.Mismatch == "" || !hasChange(ctx, "edits-fail-on-mismatch") {
		return nil
	}
	message := "the edit took effect, and then found a mismatch: " + result.Mismatch
	return temporal.NewNonRetryableApplicationError(message, string(fault.Mismatch), nil, result)
}

// MismatchedEdit returns the result in an error of EditTable or ConvertDataset that took effect and then found a mismatch.
func MismatchedEdit(err error) (result EditResult, ok bool) {
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	if !ok || failure.Type() != string(fault.Mismatch) || failure.Details(&result) != nil || result.Mismatch == "" {
		return EditResult{}, false
	}
	return result, true
}

// ConvertInput is the input of ConvertDataset.
type ConvertInput struct {
	Dataset string `json:"dataset"`
	// Carried is set by the workflow itself when it continues as new.
	Carried *editProgress `json:"carried,omitempty"`
}

// ConvertDataset makes a dataset's plain table transactional, day by day, from the table alone.
// Runs of the dataset are refused from its start until their config has transactional: true.
func ConvertDataset(ctx workflow.Context, in ConvertInput) (EditResult, error) {
	p := cmp.Or(in.Carried, &editProgress{Ref: activities.EditRef{Table: in.Dataset, ID: editID(ctx)}})
	err := p.convert(ctx)
	if errors.Is(err, errHistoryFull) {
		return EditResult{}, workflow.NewContinueAsNewError(ctx, ConvertDataset, ConvertInput{Dataset: in.Dataset, Carried: p})
	}
	return p.Result, finishEdit(ctx, p.Ref, p.Result, err)
}

func (p *editProgress) convert(ctx workflow.Context) error {
	for !p.Promoted {
		err := p.copyAndPromote(ctx)
		if err != nil && (!is(err, fault.Stale) || p.Passes >= maxPasses) {
			return err
		}
		p.Done = 0
		if !p.Promoted {
			p.Days = nil
		}
	}
	return p.dayByDay(ctx, steps.RetireDay)
}

func (p *editProgress) copyAndPromote(ctx workflow.Context) error {
	if p.Days == nil { // Otherwise an earlier run has begun the pass.
		p.Passes, p.Result = p.Passes+1, EditResult{}
		if err := workflow.ExecuteActivity(asStep(ctx, "bar runs"), steps.BeginConversion, p.Ref).Get(ctx, &p.Days); err != nil {
			return err
		}
	}
	if err := p.dayByDay(ctx, steps.CopyDay); err != nil {
		return err
	}
	err := workflow.ExecuteActivity(asStep(ctx, "switch tables"), steps.PromoteTable, p.Ref).Get(ctx, &p.Days)
	p.Promoted = err == nil
	return err
}

// VacuumInput is the input of VacuumTable.
type VacuumInput struct {
	Table string `json:"table"`
	// OlderThanSeconds keeps the snapshots that were current within that time. 0 keeps only the current one.
	OlderThanSeconds int64  `json:"older_than_seconds,omitempty"`
	Dataset          string `json:"dataset,omitempty"` // As in EditInput.
}

// VacuumResult is the result of VacuumTable.
type VacuumResult = edit.Vacuumed

// VacuumTable removes a table's old snapshots and files for good, and checks that they are gone.
func VacuumTable(ctx workflow.Context, in VacuumInput) (result VacuumResult, err error) {
	const century = 100 * 366 * 24 * 60 * 60
	if in.OlderThanSeconds < 0 || in.OlderThanSeconds > century {
		return result, usageError("older_than_seconds is %d: use 0 to %d", in.OlderThanSeconds, century)
	}
	ref := activities.EditRef{Table: in.Table, Dataset: in.Dataset, ID: editID(ctx)}
	request := activities.VacuumInput{EditRef: ref, OlderThan: time.Duration(in.OlderThanSeconds) * time.Second}
	err = workflow.ExecuteActivity(asStep(ctx, "remove and check"), steps.Vacuum, request).Get(ctx, &result)
	return result, finishEdit(ctx, ref, EditResult{Before: result.Removed}, err)
}
