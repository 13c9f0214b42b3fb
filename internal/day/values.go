package day

import (
	"context"
	"maps"
	"slices"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/state"
)

// This file works out which values the table should hold of an object that has just been read.
// They differ from the object's own if rows were edited, or were loaded under another config.

// currentReading is how records become rows now. A rebuild fills the columns that were cleared.
func (t *transaction) currentReading(rebuilds bool) state.Reading {
	reading := state.Reading{Format: t.Config.FormatSpec(), Rules: t.Config.Rules, Edition: format.Edition(t.Config.Format)}
	if rebuilds {
		return reading
	}
	return reading.Lacking(t.State.Edits.Cleared...)
}

// readingUnder is the current reading for an object that was loaded under the rules with that id.
func (t *transaction) readingUnder(rules string, known state.Readings) state.Reading {
	if ruled, ok := known[rules]; ok {
		return ruled.Lacking(t.State.Edits.Cleared...)
	}
	reading := t.currentReading(false)
	reading.Rules = privacy.Rules{}
	return reading
}

// readings returns those of the receipt, in a map of the caller's own.
func (t *transaction) readings() state.Readings {
	readings := state.Readings{}
	if t.State.Receipt != nil {
		maps.Copy(readings, t.State.Receipt.Readings)
	}
	return readings
}

// readAsLoaded adds the objects to the evidence, each read as it was when it was loaded, if that is known.
func (t *transaction) readAsLoaded(ctx context.Context, objects []source.Object, e evidence) error {
	current := t.currentReading(false)
	e.readings.Add(current)
	type origin struct {
		rules    string
		version1 bool
	}
	byReading, ids, rules := map[string][]source.Object{}, map[origin]string{}, current.RulesID()
	for _, o := range objects {
		entry, recorded := e.ledger[o.Name]
		id, from := entry.Reading, origin{entry.Rules, t.Lines != nil && !t.State.NoVersion1Rows && recorded && !entry.HasValues()}
		if !recorded {
			from.rules = rules
		}
		// A change of quote is how users say that records were split wrongly, so the lines are compared under the new one.
		if loaded, known := e.readings[id]; !known || loaded.Format.Quote != current.Format.Quote && entry.Rules == "" {
			if _, made := ids[from]; !made {
				reading := t.readingUnder(from.rules, e.readings)
				if from.version1 {
					reading.Edition = 0
					reading.Format.CheckedEpochs, reading.Format.ExactKeys = false, false
					reading = reading.Lacking(schema.Remainders(t.Lines.Format.TableColumns())...)
				}
				ids[from] = e.readings.Add(reading)
			}
			id = ids[from]
		}
		byReading[id] = append(byReading[id], o)
	}
	for _, id := range slices.Sorted(maps.Keys(byReading)) {
		for _, batch := range t.cut(byReading[id]) {
			if err := t.readInHalves(ctx, batch, e.readings[id], e.read); err != nil {
				return err
			}
		}
	}
	return nil
}

// deriveValues reads those of the listed objects whose lines alone are proven, and judges the table on them and the ledger.
func (t *transaction) deriveValues(ctx context.Context, listed []source.Object, e *evidence) (verdict, error) {
	e.listed = byName(listed)
	objects := slices.DeleteFunc(slices.Clone(listed), func(o source.Object) bool {
		entry := e.ledger[o.Name]
		return o.Archived || !entry.Covers(o) || !entry.LinesOnly()
	})
	if err := t.readAsLoaded(ctx, objects, *e); err != nil {
		return verdict{}, err
	}
	if err := t.expectValues(ctx, *e); err != nil {
		return verdict{}, err
	}
	return e.judge(), nil
}

// expectValues gives each object that was read the sum that the table should have. An object whose lines differ is left as it is.
func (t *transaction) expectValues(ctx context.Context, e evidence) error {
	var unexplained []source.Object
	for _, name := range slices.Sorted(maps.Keys(e.read)) {
		read, have := e.read[name], e.held[name]
		if !read.HasValues() || !read.Matches(have) {
			continue
		}
		expected, known, err := t.continued(ctx, e, name)
		switch {
		case err != nil:
			return err
		case read.Values == have.Values && (!known || !t.State.Edits.Updated): // Any rows that were lost have been inserted again.
		case known && (expected.Values == have.Values || !t.mayHaveErasedMore(e, name)):
			e.read[name] = expected
		default:
			unexplained = append(unexplained, read.Object())
		}
	}
	return t.adoptValues(ctx, unexplained, e)
}

// mayHaveErasedMore reports whether the object has grown, perhaps by rows that an earlier attempt kept out on request.
func (t *transaction) mayHaveErasedMore(e evidence, name string) bool {
	return t.State.Edits.OnRequest > 0 && !e.ledger[name].Matches(e.read[name].Counts)
}

// continued returns the entry for an object that the ledger has a sum for, and which may have grown since.
func (t *transaction) continued(ctx context.Context, e evidence, name string) (expected state.Entry, known bool, err error) {
	recorded, read := e.ledger[name], e.read[name]
	switch {
	case !recorded.HasValues():
		return read, false, nil
	case recorded.Reading != read.Reading && recorded.Matches(read.Counts):
		recorded.Identity = read.Identity
		return recorded, true, nil
	}
	expected, known, err = t.extended(ctx, e, name, read.Reading)
	if err != nil || recorded.Matches(read.Counts) || expected.Values == e.held[name].Values {
		return expected, known, err
	}
	// A run that left no receipt may have added the new lines, before or after the config changed.
	for _, id := range []string{recorded.Reading, e.readings.Add(t.currentReading(false))} {
		if _, stored := e.readings[id]; !stored || id == read.Reading {
			continue
		}
		if other, fits, err := t.extended(ctx, e, name, id); err != nil || fits && other.Values == e.held[name].Values {
			return other, fits, err
		}
	}
	return expected, known, nil
}

// extended returns the ledger's entry with the object's further lines, read in one way. It is not known if the object starts otherwise.
func (t *transaction) extended(ctx context.Context, e evidence, name, reading string) (_ state.Entry, known bool, _ error) {
	recorded, read := e.ledger[name], e.read[name]
	countStart := func(records int64) (engine.Counts, error) {
		batch, err := t.readBy(ctx, engine.NewBatch(t.Day, []source.Object{read.Object()}), e.readings[reading])
		if err != nil {
			return engine.Counts{}, err
		}
		return t.Local.CountStart(ctx, batch, records)
	}
	if reading != read.Reading {
		whole, err := countStart(read.Rows)
		if err != nil || !whole.Matches(read.Counts) {
			return read, false, err
		}
		read.Reading, read.Values, read.Offset = reading, whole.Values, 0
	}
	taken := recorded.Offset
	if reading != recorded.Reading {
		start, err := countStart(recorded.Rows)
		if err != nil || !start.Matches(recorded.Counts) {
			return read, false, err
		}
		taken = start.Values - recorded.Values
	}
	read.Take(taken)
	return read, true, nil
}

// keepValues adds to the ledger the sums of the objects that it proves only by their lines, and to the receipt the times of its events.
// The evidence must have been judged, with no findings.
func (t *transaction) keepValues(ctx context.Context, e evidence) error {
	ledger, gained := maps.Clone(e.ledger), false
	for name, entry := range ledger {
		if read := e.read[name]; !entry.HasValues() && read.HasValues() && read.Identity == entry.Identity {
			read.Unparsed = entry.Unparsed
			ledger[name], gained = read, true
		}
	}
	r := t.State.Receipt
	if r == nil || !gained && (t.knowsEvents(r) || e.events.Column == "") {
		return nil
	}
	next := *r
	if e.events.Column != "" {
		next.Events = e.events
	}
	if gained {
		next.Counts = ledger.ObjectCounts().Total()
		next.SumValues(ledger, e.readings)
		if err := t.States.PutLedger(ctx, t.Day, ledger, &next); err != nil {
			return err
		}
	}
	return t.SaveReceipt(ctx, &next)
}
