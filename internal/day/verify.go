package day

import (
	"context"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
)

// Verdict is the end of a pass over a day.
type Verdict struct {
	Result
	// Curable marks a mismatch in which rows are only missing, so that another insert could mend it.
	Curable bool `json:"curable,omitempty"`
	// Replan means that the pass only removed half rows, and that the day's objects are still to be read.
	Replan bool `json:"replan,omitempty"`
}

// Verify compares the parts just inserted with their objects and the rest of the table with the
// ledger. If all agree, it writes the receipt; if not, it records the mismatch.
func (d *Dataset) Verify(ctx context.Context, day calendar.Day, fingerprint Fingerprint, parts []Part) (Verdict, error) {
	t, err := d.begin(ctx, day, fingerprint.DiscardEdits)
	if err != nil {
		return Verdict{}, err
	}
	defer t.End(ctx)
	if fingerprint.DropsHalfRows {
		return t.dropHalfRows(ctx, fingerprint, parts)
	}
	verdict, err := t.verify(ctx, fingerprint, parts)
	if err != nil {
		return Verdict{}, err
	}
	return verdict, t.releaseWorkspace(ctx)
}

func (t *transaction) verify(ctx context.Context, fingerprint Fingerprint, parts []Part) (Verdict, error) {
	files, err := t.visibleFiles(ctx)
	if err != nil {
		return Verdict{}, err
	}
	tableFiles := store.Digest(files)
	if t.proves(fingerprint.SourceListing, tableFiles) && tableFiles != fingerprint.Replaces {
		result, err := t.reaffirm(ctx)
		return Verdict{Result: result}, err
	}

	e := t.newEvidence()
	e.adopt = t.State.MayAdopt() || fingerprint.Staging != ""
	if e.ledger, err = t.Ledger(ctx); err != nil {
		return Verdict{}, err
	}
	carried, err := t.readParts(ctx, parts, t.currentReading(fingerprint.Staging != ""), &e)
	if err != nil {
		return Verdict{}, err
	}
	if fingerprint.Staging != "" && !t.progressOf(fingerprint, tableFiles).Swapped {
		if wrong, err := t.swapIn(ctx, fingerprint, e, carried); err != nil {
			return Verdict{}, err
		} else if wrong != nil {
			return t.recordMismatch(ctx, *wrong, fingerprint.Staging)
		}
		if files, err = t.visibleFiles(ctx); err != nil {
			return Verdict{}, err
		}
	}
	return t.conclude(ctx, fingerprint, parts, files, e)
}

// readParts counts the parts' objects, unless the plan or the insert has, and returns the names of those that were carried instead.
func (t *transaction) readParts(ctx context.Context, parts []Part, reading state.Reading, e *evidence) (carried []string, err error) {
	e.readings.Add(reading)
	for _, part := range parts {
		batch, err := t.batchOf(ctx, part)
		if err != nil {
			return nil, err
		}
		if part.Carried {
			for _, o := range batch.Objects {
				carried = append(carried, o.Name)
			}
			continue
		}
		counted, err := t.storedCounts(ctx, part.Batch, reading)
		if err != nil {
			return nil, err
		}
		if counted == nil {
			if err := t.readInHalves(ctx, batch, reading, e.read); err != nil {
				return nil, t.blame(ctx, batch, err)
			}
			continue
		}
		for _, o := range batch.Objects {
			e.read[o.Name], e.countedFirst = counted[o.Name], append(e.countedFirst, o.Name)
		}
	}
	return carried, nil
}

// conclude adds the table's side to the evidence, and records the verdict.
func (t *transaction) conclude(ctx context.Context, fingerprint Fingerprint, parts []Part, files []store.Object, e evidence) (_ Verdict, err error) {
	tableFiles := store.Digest(files)
	if e.held, err = t.rowsAfterInserts(ctx, files, e); err != nil {
		return Verdict{}, err
	}
	if err := t.checkUnparsed(ctx, e); err != nil {
		return Verdict{}, err
	}
	// Listing last shows any object or file that changed while the queries ran.
	seen, err := t.list(ctx)
	if err != nil {
		return Verdict{}, err
	}
	if seen.tableFiles != tableFiles {
		return Verdict{}, fault.New(fault.Contended, "the table's files for %s changed while they were being counted", t.Day)
	}
	e.listed = byName(seen.Objects)
	e.forgetVanished()

	if fingerprint.Staging == "" { // A rebuild has inserted every row of what it read.
		if err := t.expectValues(ctx, e); err != nil {
			return Verdict{}, err
		}
	}
	v := e.judge()
	if len(v.findings) > 0 {
		return t.recordMismatch(ctx, t.nameColumns(ctx, e, v), "")
	}
	issued := t.receiptOf(e, v, seen)
	if err := t.issueReceipt(ctx, issued, v.ledger, parts); err != nil {
		return Verdict{}, err
	}
	t.discard(ctx, fingerprint.Staging)
	return Verdict{Result: t.ResultOf(t.State)}, nil
}

// rowsAfterInserts returns what the table holds. If the plan has only added files to those that the ledger
// describes, it reads no others, so that a late object costs no scan of the day.
func (t *transaction) rowsAfterInserts(ctx context.Context, files []store.Object, e evidence) (engine.ObjectCounts, error) {
	var keys []string
	if t.State.Progress != nil && t.Local != nil {
		keys = t.State.Progress.Added
	}
	old, added := store.Split(files, keys)
	if len(files) == 0 || len(old) > 0 && t.accountsFor(old) && t.hasSumsOfRead(e) && t.readsInProcess(added, files) {
		return t.withAdded(ctx, old, added, e.ledger)
	}
	if err := t.affordRead(ctx, store.SizeOf(files)); err != nil {
		return nil, err
	}
	return t.countTable(ctx, files, engine.Selection{})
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

// withAdded returns the ledger's counts of the old files, plus those of the added ones.
func (t *transaction) withAdded(ctx context.Context, old, added []store.Object, ledger state.Ledger) (engine.ObjectCounts, error) {
	held, err := t.tableRows(ctx, old, ledger, engine.Selection{})
	if err != nil || len(added) == 0 {
		return held, err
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

func (t *transaction) recordMismatch(ctx context.Context, v verdict, wrongStaging string) (Verdict, error) {
	t.State.Problem, t.State.Progress = t.problemOf(v), nil
	if err := t.abandon(ctx, wrongStaging); err != nil {
		return Verdict{}, err
	}
	return Verdict{Result: t.ResultOf(t.State), Curable: v.curable()}, nil
}

func (t *transaction) issueReceipt(ctx context.Context, issued *state.Receipt, ledger state.Ledger, parts []Part) (err error) {
	if issued.Ledger, err = t.States.PutLedger(ctx, t.Day, ledger); err != nil {
		return err
	}
	t.State.Progress, t.State.LastSwap, t.State.Problem, t.State.HalfRows = nil, nil, nil, nil
	t.State.Workspace = ""
	if err := t.SaveReceipt(ctx, issued); err != nil {
		return err
	}
	t.States.Tidy(ctx, t.Day, "", spansOf(parts))
	return nil
}
