package day

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/state"
)

// readSource counts a batch's objects into a ledger.
func (t *transaction) readSource(ctx context.Context, batch engine.Batch, reading state.Reading, into state.Ledger) error {
	batch, err := t.readBy(ctx, batch, reading)
	if err != nil {
		return err
	}
	if t.rebuilds {
		batch.Erasures = t.erasures
	}
	if t.isFromArchive(batch) || batch.Filter != nil {
		t = t.inProcess()
	}
	count := t.countSource
	if t.loadsByQuery() {
		count = t.countWithLocalHelp
	}
	byObject, err := count(ctx, batch)
	if err != nil {
		return err
	}
	for _, o := range batch.Objects {
		if _, counted := byObject[o.Name]; !counted && o.Size > 0 && t.Lines != nil {
			if err := t.checkBlank(ctx, o); err != nil {
				return err
			}
		}
	}
	t.addEntries(into, batch.Objects, byObject, reading)
	return nil
}

func (t *transaction) countSource(ctx context.Context, batch engine.Batch) (byObject engine.ObjectCounts, err error) {
	err = t.withStaged(ctx, batch, func(staged engine.Batch) (err error) {
		if err := t.affordRead(ctx, sizeOf(batch.Objects)); err != nil {
			return err
		}
		byObject, err = t.Engine.CountSource(ctx, staged)
		return err
	})
	return byObject, err
}

// readBy returns the batch that is counted by that reading.
func (t *transaction) readBy(ctx context.Context, batch engine.Batch, reading state.Reading) (_ engine.Batch, err error) {
	batch.Cleared, batch.Objects = reading.Without, t.locate(batch.Objects...)
	if t.Lines == nil {
		return batch, nil
	}
	if reading.ID() != t.currentReading(true).Lacking(reading.Without...).ID() {
		if batch.Source, err = t.Lines.As(reading.Spec()); err != nil {
			return batch, err
		}
	}
	batch.Filter, err = t.filterOf(ctx, reading, cmp.Or(batch.Source, t.Lines).Format)
	return batch, err
}

// readingID is "" for a user's own tables, whose line checksums are hashes of the values already.
func (t *transaction) readingID(reading state.Reading) string {
	if t.Lines == nil {
		return ""
	}
	return reading.ID()
}

func (t *transaction) addEntries(into state.Ledger, objects []source.Object, counted engine.ObjectCounts, reading state.Reading) {
	id, rules := t.readingID(reading), reading.RulesID()
	for _, o := range objects {
		entry := state.Entry{Identity: state.Identify(o), Counts: counted[o.Name], Reading: id, Rules: rules}
		entry.Take(entry.Changing)
		into[o.Name] = entry
	}
}

// readInHalves is readSource for a batch that may be too much for one query.
func (t *transaction) readInHalves(ctx context.Context, batch engine.Batch, reading state.Reading, into state.Ledger) error {
	err := t.readSource(ctx, batch, reading, into)
	if err == nil || len(batch.Objects) < 2 || fault.Classify(err) != fault.TooBig {
		return err
	}
	for half := range slices.Chunk(batch.Objects, (len(batch.Objects)+1)/2) {
		if err := t.readInHalves(ctx, engine.NewBatch(t.Day, half), reading, into); err != nil {
			return err
		}
	}
	return nil
}

// storedCounts returns what an earlier step has counted of a batch by that reading, or nil.
func (t *transaction) storedCounts(ctx context.Context, batchID string, reading state.Reading) (state.Ledger, error) {
	counted, err := t.States.Counted(ctx, t.State, batchID)
	id := t.readingID(reading)
	for _, entry := range counted {
		if entry.Reading != id {
			return nil, err
		}
	}
	return counted, err
}

// isPassing reports whether a step that failed so should be tried again.
func isPassing(ctx context.Context, err error) bool {
	return ctx.Err() != nil || fault.Classify(err) != fault.Failed
}

// countFirst counts a batch before any insert, and stores the counts for the verification. That costs no extra scan,
// and an object that Athena cannot read then stops the run before anything is written. splits is 0 for a whole batch.
func (t *transaction) countFirst(ctx context.Context, batch engine.Batch, reading state.Reading, splits int) (state.Ledger, error) {
	if counted, err := t.storedCounts(ctx, batch.ID, reading); counted != nil || err != nil {
		return counted, err
	}
	counted := state.Ledger{}
	var halves []state.Span
	switch err := t.readSource(ctx, batch, reading, counted); {
	case err != nil && len(batch.Objects) > 1 && fault.Classify(fault.TooBigIfLasting(ctx, err, splits)) == fault.TooBig:
		middle := len(batch.Objects) / 2 // As Part.Halves divides it, so that the inserts find these halves staged.
		for _, objects := range [][]source.Object{batch.Objects[:middle], batch.Objects[middle:]} {
			half := engine.NewBatch(t.Day, objects)
			entries, err := t.countFirst(ctx, half, reading, splits+1)
			if err != nil {
				return nil, err
			}
			maps.Copy(counted, entries)
			halves = append(halves, state.Span{Batch: half.ID})
		}
	case err != nil:
		return nil, err
	}
	batch.Workspace = t.State.Workspace
	if err := t.States.PutCounted(ctx, batch, counted); err != nil {
		return nil, err
	}
	t.States.Tidy(ctx, t.Day, halves)
	return counted, nil
}

// checkBlank opens an object in which the engine saw nothing, to confirm that it is empty.
func (t *transaction) checkBlank(ctx context.Context, o source.Object) error {
	first, err := t.countLines(ctx, o, state.Reading{}, 1)
	if err == nil && first.Rows > 0 {
		return fault.New(fault.Transient, "the engine skipped %s, which has records: check its storage class and that Athena may read it",
			t.Source.URL(o.Key))
	}
	return err
}

// checkUnparsed opens the objects in which the engine could parse nothing. Athena reads a compressed
// object with the wrong suffix as lines of noise, and reads the same noise when it verifies.
func (t *transaction) checkUnparsed(ctx context.Context, e evidence) error {
	opened := 0
	for name, read := range e.read {
		if have := e.held[name]; have.Rows == 0 || have.Unparsed < have.Rows || t.Lines == nil {
			continue
		}
		if opened++; opened > maxCompared {
			return nil
		}
		if same, err := t.startsWith(ctx, read.Object(), read.Counts); err != nil {
			return err
		} else if !same {
			return fault.New(fault.Mismatch, "the engine did not read %s as it is: "+
				"check that it is text, or compressed as its suffix says; "+
				"correct it, then rebuild the day with `daybook run --replace`", t.Source.URL(read.Object().Key))
		}
	}
	return nil
}
