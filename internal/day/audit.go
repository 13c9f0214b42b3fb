package day

import (
	"context"
	"maps"
	"slices"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/state"
)

// Audit checks a day again from the data, trusting the ledger only for objects that can no
// longer be read. It changes neither the table nor the receipt. Any trouble is in the result.
func (d *Dataset) Audit(ctx context.Context, day calendar.Day) Result {
	ctx, spent := cost.Attach(ctx)
	result, err := d.audit(ctx, day)
	if err != nil {
		kind := fault.Classify(err)
		result = EndedBy(d.Config.Name, day, kind, fault.Explain(err))
		if kind == fault.Contended || kind == fault.Stale {
			result.State = Pending
		}
	}
	result.Cost = spent.Read().Cost
	return result
}

func (d *Dataset) audit(ctx context.Context, day calendar.Day) (Result, error) {
	t, err := d.open(ctx, day)
	if err != nil {
		return Result{}, err
	}
	if t.State.Intent != nil {
		return Result{}, fault.New(fault.Contended, "a write to %s is under way or was cut short: `daybook run` finishes it", day)
	}
	if err := t.CheckEditsKnown(); err != nil {
		return Result{}, err
	}
	result, err := t.audit(ctx)
	// Whatever was found means nothing if a run wrote meanwhile.
	if err := t.Confirm(ctx); err != nil {
		return Result{}, err
	}
	return result, err
}

func (t *transaction) audit(ctx context.Context) (Result, error) {
	before, err := t.list(ctx)
	if err != nil {
		return Result{}, err
	}
	e := evidence{read: state.Ledger{}, adopt: t.State.MayAdopt()}
	if e.ledger, err = t.Ledger(ctx); err != nil {
		return Result{}, err
	}
	readable := slices.DeleteFunc(slices.Clone(before.Objects), func(o source.Object) bool { return o.Archived })
	for _, batch := range t.cut(readable) {
		if err := t.readSource(ctx, batch, e.read); err != nil {
			return Result{}, err
		}
	}
	if e.held, err = t.countAsQueried(ctx, before.files); err != nil {
		return Result{}, err
	}
	if err := t.checkUnparsed(ctx, e); err != nil {
		return Result{}, err
	}
	after, err := t.list(ctx)
	if err != nil {
		return Result{}, err
	}
	e.listed = byName(after.Objects)
	awaited, orphans, err := t.excludeAwaited(ctx, readable, e)
	if err != nil {
		return Result{}, err
	}

	v := e.judge()
	found := state.State{Day: t.Day, Receipt: v.receipt(after), Edits: t.State.Edits}
	if len(v.findings)+len(orphans) > 0 {
		found.Problem = t.problemOf(v)
		if len(orphans) > 0 {
			found.Problem.Message = t.describeOrphans(orphans)
		}
	}
	result := t.ResultOf(&found)
	result.SourceRows += awaited
	return result, nil
}

// excludeAwaited takes out of the evidence the objects that no run has finished, so that they count as
// pending and not as damage. It returns how many rows they will add, and their rows that should not be there.
func (t *transaction) excludeAwaited(ctx context.Context, objects []source.Object, e evidence) (int64, engine.ObjectCounts, error) {
	var awaited int64
	var begun []source.Object
	for _, o := range objects {
		read, have := e.read[o.Name], e.held[o.Name]
		if e.ledger[o.Name].Covers(o) || read.Matches(have) {
			continue
		}
		delete(e.read, o.Name)
		awaited += read.Rows - e.expect(o.Name).Rows
		if have.Rows > 0 {
			begun = append(begun, o)
		}
	}
	orphans := engine.ObjectCounts{}
	for _, batch := range t.cut(begun) {
		var found engine.ObjectCounts
		err := t.withStaged(ctx, batch, func(staged engine.Batch) (err error) {
			found, err = t.countOrphans(ctx, staged)
			return err
		})
		if err != nil {
			return 0, nil, err
		}
		if _, err := t.takeHalfRows(ctx, batch, found, e.ledger); err != nil {
			return 0, nil, err
		}
		maps.Copy(orphans, found)
	}
	return awaited, orphans, nil
}
