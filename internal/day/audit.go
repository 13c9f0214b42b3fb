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
// longer be read. It changes no row, and the receipt only to add sums and times that it lacks. Any trouble is in the result.
func (d *Dataset) Audit(ctx context.Context, day calendar.Day) Result {
	ctx, spent := cost.Attach(ctx)
	result, err := d.audit(ctx, day)
	if err = d.blameTypes(ctx, result, err); err != nil {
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
	if t.State.Edits.Dropped {
		return t.ResultOf(t.State), nil
	}
	if t.isBeingWritten() {
		return Result{}, fault.New(fault.Contended, "a write to %s is under way or was cut short: `daybook run` finishes it", day)
	}
	if err := t.CheckEditsKnown(); err != nil {
		return Result{}, err
	}
	if err := t.loadErasures(ctx); err != nil {
		return Result{}, err
	}
	result, gained, err := t.audit(ctx)
	// Whatever was found means nothing if a run wrote meanwhile.
	if err := t.Confirm(ctx); err != nil {
		return Result{}, err
	}
	if gained != nil {
		_ = t.keepValues(ctx, *gained) // The result stands without it, and a role that may only read can verify.
	}
	return result, err
}

// isBeingWritten reports whether a write has not been seen through.
func (t *transaction) isBeingWritten() bool {
	return t.State.Intent != nil || t.State.Receipt != nil && len(t.State.Receipt.Updating) > 0
}

// audit also returns its evidence, unless that has findings.
func (t *transaction) audit(ctx context.Context) (Result, *evidence, error) {
	open := Options{}.leavesOpen(t.Day)
	before, err := t.list(ctx)
	if err != nil {
		return Result{}, nil, err
	}
	e := t.newEvidence()
	e.adopt, e.open = t.State.MayAdopt(), open
	if e.ledger, err = t.Ledger(ctx); err != nil {
		return Result{}, nil, err
	}
	readable := slices.DeleteFunc(slices.Clone(before.Objects), func(o source.Object) bool { return o.Archived })
	if err := t.readAsLoaded(ctx, readable, e); err != nil {
		return Result{}, nil, err
	}
	if e.held, err = t.countAsQueried(ctx, before.files); err != nil {
		return Result{}, nil, err
	}
	e.events = t.eventsOf(e.held, state.Events{})
	packed, err := t.readArchive(ctx, before, e.ledger, e.held)
	if err != nil {
		return Result{}, nil, err
	}
	if len(packed.objects) > 0 {
		if err := t.inProcess().readAsLoaded(ctx, packed.objects, e); err != nil {
			return Result{}, nil, err
		}
	}
	if err := t.checkUnparsed(ctx, e); err != nil {
		return Result{}, nil, err
	}
	after, err := t.list(ctx)
	if err != nil {
		return Result{}, nil, err
	}
	e.listed = byName(after.Objects)
	awaited, orphans, err := t.excludeAwaited(ctx, readable, e)
	if err != nil {
		return Result{}, nil, err
	}

	if err := t.expectValues(ctx, e); err != nil {
		return Result{}, nil, err
	}
	v, proven := e.judge(), &e
	found := state.State{Day: t.Day, Receipt: t.receiptOf(e, v, after), Edits: t.State.Edits}
	if len(v.findings)+len(orphans) > 0 {
		found.Problem, proven = t.problemOf(t.nameColumns(ctx, e, v)), nil
		if len(orphans) > 0 {
			found.Problem.Message = t.describeOrphans(orphans)
		}
	}
	result := t.ResultOf(&found)
	result.SourceRows += awaited
	packed.report(&result)
	return result, proven, nil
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
		awaited += read.Records() - e.expect(o.Name).Records()
		if have.Rows > 0 && !t.isUnderOtherRules(e.ledger[o.Name], have) {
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
