package day

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/state"
)

// Athena replaces invalid bytes and rounds Parquet's times before a query sees them.
// The objects that would lose something so are counted and inserted in this process.

// loadsByQuery reports whether Athena reads log files for the dataset.
func (d *Dataset) loadsByQuery() bool { return d.Lines != nil && d.Drafter == nil }

// inProcess returns the same transaction on the engine in this process.
func (t *transaction) inProcess() *transaction {
	other := *t
	other.Dataset = t.engineFor(Part{InProcess: true})
	return &other
}

// countWithLocalHelp is countSource, but for the objects that a query cannot read exactly or in which it has seen U+FFFD.
func (t *transaction) countWithLocalHelp(ctx context.Context, batch engine.Batch) (engine.ObjectCounts, error) {
	local, rest, err := cmp.Or(batch.Source, t.Lines).BeyondQueries(ctx, batch.Objects)
	if err != nil {
		return nil, err
	}
	byObject := engine.ObjectCounts{}
	if len(rest) > 0 {
		counted, err := t.countSource(ctx, narrowed(batch, rest))
		if err != nil {
			return nil, err
		}
		maps.Copy(byObject, counted)
	}
	for _, o := range rest {
		if byObject[o.Name].Invalid > 0 {
			local = append(local, o)
		}
	}
	if len(local) == 0 {
		return byObject, nil
	}
	slices.SortFunc(local, compareNames)
	counted, err := t.inProcess().countSource(ctx, narrowed(batch, local))
	maps.Copy(byObject, counted)
	return byObject, err
}

// narrowed returns the batch that reads some of another's objects in the same way.
func narrowed(batch engine.Batch, objects []source.Object) engine.Batch {
	if len(objects) == len(batch.Objects) {
		return batch
	}
	some := engine.NewBatch(batch.Day, objects)
	some.Cleared, some.Source = batch.Cleared, batch.Source
	return some
}

func compareNames(a, b source.Object) int { return cmp.Compare(a.Name, b.Name) }

// addQueryParts is addParts on Athena, which counts each batch first.
func (t *transaction) addQueryParts(ctx context.Context, plan *Plan, objects []source.Object, part Part) (err error) {
	var local []source.Object
	if t.Lines != nil {
		if local, objects, err = t.Lines.BeyondQueries(ctx, objects); err != nil {
			return err
		}
	}
	for _, batch := range t.cut(objects) {
		if part.Span, err = t.States.PutBatch(ctx, batch); err != nil {
			return err
		}
		counted, err := t.countFirst(ctx, batch, t.currentReading(plan.Fingerprint.Staging != ""), 0)
		if err != nil {
			return t.blame(ctx, batch, err)
		}
		var valid []source.Object
		for _, o := range batch.Objects {
			if counted[o.Name].Invalid > 0 {
				local = append(local, o)
			} else {
				valid = append(valid, o)
			}
		}
		if len(valid) < len(batch.Objects) {
			if part.Span, err = t.replaceBatch(ctx, part.Span, valid, counted); err != nil {
				return err
			}
		}
		if len(valid) > 0 {
			plan.Parts, plan.Bytes = append(plan.Parts, part), plan.Bytes+sizeOf(valid)
		}
	}
	if len(local) == 0 {
		return nil
	}
	slices.SortFunc(local, compareNames)
	return t.inProcess().addParts(ctx, plan, local, Part{Known: part.Known, InProcess: true})
}

// replaceBatch stores a batch of some of a counted one's objects in its place, unless there are none.
func (t *transaction) replaceBatch(ctx context.Context, old state.Span, objects []source.Object, counted state.Ledger) (state.Span, error) {
	defer t.States.Tidy(ctx, t.Day, []state.Span{old})
	if len(objects) == 0 {
		return state.Span{}, nil
	}
	batch, entries := engine.NewBatch(t.Day, objects), state.Ledger{}
	for _, o := range objects {
		entries[o.Name] = counted[o.Name]
	}
	batch.Workspace = t.State.Workspace
	if err := t.States.PutCounted(ctx, batch, entries); err != nil {
		return state.Span{}, err
	}
	return t.States.PutBatch(ctx, batch)
}
