package day

import (
	"cmp"
	"context"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/state"
)

// An edit moves the ledger's value sums by what it takes out of the table and puts in. It never replaces them
// with what the table holds, so values that were wrong before it, or that it damages, still show afterwards.

// unknownReading is the reading of a sum that cannot be derived from its object any more.
const unknownReading = "unknown"

// Check fails with a Mismatch if the day's values are not those of its ledger.
func (edit *Edit) Check(ctx context.Context) error {
	_, _, err := edit.check(ctx, engine.Selection{})
	return err
}

// check returns a nil ledger if the day has no value sums.
func (edit *Edit) check(ctx context.Context, change engine.Selection) (state.Ledger, engine.ObjectCounts, error) {
	t := edit.tx
	if r := t.State.Receipt; r == nil || !r.ByValues {
		return nil, nil, nil
	}
	files, err := t.Table.Files(ctx, t.Day)
	if err != nil {
		return nil, nil, err
	}
	e := t.newEvidence()
	if e.ledger, err = t.Ledger(ctx); err != nil {
		return nil, nil, err
	}
	if e.held, err = t.countTable(ctx, files, change); err != nil {
		return nil, nil, err
	}
	// Lines that differ are a run's to judge, since it may be adding them. No edit hides that.
	for name, entry := range e.ledger {
		if !entry.Matches(e.held[name]) || entry.HasValuesOf(e.held[name]) {
			continue
		}
		return nil, nil, t.refuseEdit(ctx, t.problemAgainstLedger(ctx, e))
	}
	return e.ledger, e.held, nil
}

// refuseEdit records the problem, and has the next run count the day even if its files look the same.
func (t *transaction) refuseEdit(ctx context.Context, problem *state.Problem) error {
	t.State.Problem, t.State.Receipt.TableFiles = problem, ""
	return cmp.Or(t.Save(ctx), fault.New(fault.Mismatch, "%s %s was not changed, since %s", t.Config.Name, t.Day, problem.Message))
}

// gainValues gives a day of format version 1 its value sums, which could not be derived after an UPDATE.
func (t *transaction) gainValues(ctx context.Context) (err error) {
	if t.State.Receipt == nil || t.State.Receipt.LinesOnlyObjects() == 0 || t.State.Edits.Updated {
		return nil
	}
	if err := t.loadErasures(ctx); err != nil {
		return err
	}
	seen, err := t.list(ctx)
	if err != nil {
		return err
	}
	e := t.newEvidence()
	if e.ledger, err = t.Ledger(ctx); err != nil {
		return err
	}
	if e.held, err = t.countTable(ctx, seen.files, engine.Selection{}); err != nil || !e.ledger.Matches(e.held) {
		return err
	}
	switch v, err := t.deriveValues(ctx, seen.Objects, &e); {
	case err != nil:
		return err
	case len(v.findings) > 0:
		return t.refuseEdit(ctx, t.problemOf(t.nameColumns(ctx, e, v)))
	}
	return t.keepValues(ctx, e)
}

// problemAgainstLedger describes how the table differs from the ledger, whatever the source holds now.
func (t *transaction) problemAgainstLedger(ctx context.Context, e evidence) *state.Problem {
	e.listed = map[string]source.Object{}
	for name, entry := range e.ledger {
		e.listed[name] = entry.Object()
	}
	return t.problemOf(t.nameColumns(ctx, e, e.judge()))
}

// BeforeDelete is Check, and returns the receipt that the day has once the rows have gone. lines is their SELECT.
func (edit *Edit) BeforeDelete(ctx context.Context, rows engine.Tombstones, lines string) (*state.Receipt, error) {
	return edit.receiptWithout(ctx, engine.Selection{Deleting: rows, DeletingLines: lines})
}

// BeforeUpdate is BeforeDelete for the old values of some columns. The new ones are added once they can be read.
func (edit *Edit) BeforeUpdate(ctx context.Context, columns []string) (*state.Receipt, error) {
	if err := edit.tx.gainValues(ctx); err != nil {
		return nil, err
	}
	next, err := edit.receiptWithout(ctx, engine.Selection{Changing: columns})
	if next != nil {
		next.Updating = columns
	}
	return next, err
}

func (edit *Edit) receiptWithout(ctx context.Context, change engine.Selection) (*state.Receipt, error) {
	ledger, held, err := edit.check(ctx, change)
	if err != nil {
		return nil, err
	}
	return edit.receiptLess(ctx, ledger, held)
}

// receiptLess takes each object's Changing out of a ledger that check has returned.
func (edit *Edit) receiptLess(ctx context.Context, ledger state.Ledger, going engine.ObjectCounts) (*state.Receipt, error) {
	if ledger == nil {
		return nil, nil
	}
	for name, entry := range ledger {
		entry.Take(going[name].Changing)
		if _, hasHalf := edit.tx.State.HalfRows[name]; hasHalf { // The sum has lost that row, and the table has not yet.
			entry.ForgetValues()
		}
		ledger[name] = entry
	}
	return edit.tx.nextReceipt(ctx, ledger, edit.tx.readings())
}

// BeforeClear is BeforeDelete for columns that become NULL. The objects are read without them from then on.
func (edit *Edit) BeforeClear(ctx context.Context, columns []string) (*state.Receipt, error) {
	ledger, held, err := edit.check(ctx, engine.Selection{Changing: columns})
	if ledger == nil {
		return nil, err
	}
	readings, cleared := edit.tx.readings(), map[string]string{}
	for id, reading := range edit.tx.State.Receipt.Readings {
		cleared[id] = readings.Add(reading.Lacking(columns...))
	}
	for name, entry := range ledger {
		switch {
		case !entry.HasValues():
		case !entry.Matches(held[name]): // The rows that a run is adding would count among the cleared ones.
			entry.ForgetValues()
		case entry.Offset != 0 || cleared[entry.Reading] == "":
			entry.Values, entry.Offset, entry.Reading = entry.Values-held[name].Changing, 0, unknownReading
		default:
			entry.Values, entry.Reading = entry.Values-held[name].Changing, cleared[entry.Reading]
		}
		ledger[name] = entry
	}
	return edit.tx.nextReceipt(ctx, ledger, readings)
}

// nextReceipt stores a ledger for files that have not been counted yet, and returns the day's receipt with it.
func (t *transaction) nextReceipt(ctx context.Context, ledger state.Ledger, readings state.Readings) (*state.Receipt, error) {
	next := *t.State.Receipt
	next.TableFiles = ""
	next.SumValues(ledger, readings)
	return &next, t.States.PutLedger(ctx, t.Day, ledger, &next)
}

// addUpdatedValues adds to the ledger what an UPDATE has written, before any other rows can come.
// It returns the table's counts if it has made them.
func (t *transaction) addUpdatedValues(ctx context.Context) (engine.ObjectCounts, error) {
	if t.State.Receipt == nil || len(t.State.Receipt.Updating) == 0 {
		return nil, nil
	}
	files, err := t.visibleFiles(ctx)
	if err != nil {
		return nil, err
	}
	ledger, err := t.Ledger(ctx)
	if err != nil {
		return nil, err
	}
	held, err := t.countTable(ctx, files, engine.Selection{Changing: t.State.Receipt.Updating})
	if err != nil && fault.Classify(err) != fault.Mismatch {
		return nil, err
	}
	for name, entry := range ledger {
		if entry.Take(-held[name].Changing); err != nil { // A damaged file must not bar the rebuild that mends it.
			entry.ForgetValues()
		}
		ledger[name] = entry
	}
	if err != nil {
		held = nil
	}
	next, err := t.nextReceipt(ctx, ledger, t.readings())
	if err != nil {
		return nil, err
	}
	next.Updating = nil
	return held, t.SaveReceipt(ctx, next)
}
