package day

import (
	"context"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
)

// countAfterInserts adds what the table holds to the evidence. If the plan has only added files to those that the ledger
// describes, it reads no others, so that a late object costs no scan of the day.
func (t *transaction) countAfterInserts(ctx context.Context, files []store.Object, e *evidence) (err error) {
	var keys []string
	if t.State.Progress != nil && t.Local != nil {
		keys = t.State.Progress.Added
	}
	old, added := store.Split(files, keys)
	if len(old) > 0 && t.accountsFor(old) && t.hasSumsOfRead(*e) && t.readsInProcess(added, files) {
		if e.held, err = t.withAdded(ctx, added, e.ledger); t.knowsEvents(t.State.Receipt) {
			e.events = t.eventsOf(e.held, t.State.Receipt.Events)
		}
		return err
	}
	if len(files) > 0 {
		if err := t.affordRead(ctx, store.SizeOf(files)); err != nil {
			return err
		}
	}
	e.held, err = t.countTable(ctx, files, engine.Selection{})
	e.events = t.eventsOf(e.held, state.Events{})
	return err
}

// hasSumsOfRead reports whether the ledger has the values of the rows that the objects just read had before.
func (t *transaction) hasSumsOfRead(e evidence) bool {
	for name := range e.read {
		if entry := e.ledger[name]; t.Lines != nil && entry.Rows > 0 && !entry.HasValues() {
			return false
		}
	}
	return true
}

// readsInProcess leaves added files to Athena, with the rest of the day, if they are large and a tenth of it or more.
func (t *transaction) readsInProcess(added, all []store.Object) bool {
	const smallBytes = 256 << 20
	return t.Drafter != nil || store.SizeOf(added) <= max(smallBytes, store.SizeOf(all)/10)
}

// withAdded returns the ledger's counts, plus those of the added files.
func (t *transaction) withAdded(ctx context.Context, added []store.Object, ledger state.Ledger) (engine.ObjectCounts, error) {
	held := ledger.ObjectCounts()
	if len(added) == 0 {
		return held, nil
	}
	if err := t.inProcess().affordRead(ctx, store.SizeOf(added)); err != nil {
		return nil, err
	}
	more, err := t.Local.CountFiles(ctx, t.Day, store.KeysOf(added))
	for name, counts := range more {
		held[name] = held[name].Plus(counts)
	}
	return held, err
}
