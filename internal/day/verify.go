package day

import (
	"context"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

// Verdict is the end of a pass over a day.
type Verdict struct {
	Result
	// Curable marks a mismatch in which rows are only missing, so that another insert could mend it.
	Curable bool `json:"curable,omitempty"`
	// Replan means that the pass only removed half rows, and that the day's objects are still to be read.
	Replan bool `json:"replan,omitempty"`
	// Unmerged means that the day is proven and closed, and that another pass would merge its small files.
	Unmerged bool `json:"unmerged,omitempty"`
}

// Verify compares the parts just inserted with their objects and the rest of the table with the
// ledger. If all agree, it writes the receipt; if not, it records the mismatch.
func (d *Dataset) Verify(ctx context.Context, day calendar.Day, fingerprint Fingerprint, parts []Part) (Verdict, error) {
	t, err := d.engineFor(Part{InProcess: fingerprint.Merges}).begin(ctx, day, fingerprint.DiscardEdits)
	if err != nil {
		return Verdict{}, err
	}
	defer t.End(ctx)
	if err := t.checkSameRules(fingerprint); err != nil {
		return Verdict{}, err
	}
	t.rebuilds = fingerprint.Staging != ""
	if fingerprint.DropsHalfRows {
		return t.dropHalfRows(ctx, fingerprint, parts)
	}
	verdict, err := t.verify(ctx, fingerprint, parts)
	if err != nil {
		return Verdict{}, err
	}
	verdict.Unmerged = verdict.State == Complete && t.isToBeMerged(fingerprint.Tick)
	if err := t.releaseWorkspace(ctx); err != nil || !fingerprint.Tick || t.Definition == nil {
		return verdict, err
	}
	return verdict, t.Table.(table.Dataset).Trim(ctx)
}

func (t *transaction) verify(ctx context.Context, fingerprint Fingerprint, parts []Part) (Verdict, error) {
	files, err := t.visibleFiles(ctx)
	if err != nil {
		return Verdict{}, err
	}
	tableFiles := store.Digest(files)
	if t.proves(fingerprint.SourceListing, tableFiles) && tableFiles != fingerprint.Replaces {
		result, err := t.reaffirm(ctx, fingerprint.Open)
		return Verdict{Result: result}, err
	}

	e := t.newEvidence()
	e.adopt = t.State.MayAdopt() || fingerprint.Staging != "" && !fingerprint.Merges
	e.open = t.staysOpen(fingerprint)
	if e.ledger, err = t.Ledger(ctx); err != nil {
		return Verdict{}, err
	}
	carried, err := t.readParts(ctx, parts, t.currentReading(fingerprint.Staging != ""), &e)
	if err != nil {
		return Verdict{}, err
	}
	if fingerprint.Staging != "" && !t.progressOf(fingerprint, tableFiles).Swapped {
		var wrong *verdict
		if fingerprint.Merges {
			err = t.swapInCopy(ctx, fingerprint, files)
		} else {
			wrong, err = t.swapIn(ctx, fingerprint, e, carried)
		}
		if err != nil {
			return Verdict{}, err
		}
		if wrong != nil {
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
func (t *transaction) conclude(ctx context.Context, fingerprint Fingerprint, parts []Part, files []store.Object, e evidence) (Verdict, error) {
	tableFiles := store.Digest(files)
	if err := t.countAfterInserts(ctx, files, &e); err != nil {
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
	hadSmallFiles := t.State.Receipt != nil && t.State.Receipt.SmallFiles
	issued.SmallFiles = fingerprint.Staging == "" && (fingerprint.Tick || hadSmallFiles)
	if err := t.issueReceipt(ctx, issued, e.ledger, v.ledger, parts); err != nil {
		return Verdict{}, err
	}
	t.discard(ctx, fingerprint.Staging)
	result := t.ResultOf(t.State)
	result.NewKeys = t.newKeys(ctx, e, fingerprint.Tick)
	return Verdict{Result: result}, nil
}

func (t *transaction) recordMismatch(ctx context.Context, v verdict, wrongStaging string) (Verdict, error) {
	t.State.Problem, t.State.Progress = t.problemOf(v), nil
	if err := t.abandon(ctx, wrongStaging); err != nil {
		return Verdict{}, err
	}
	return Verdict{Result: t.ResultOf(t.State), Curable: v.curable()}, nil
}

// issueReceipt takes the last receipt's ledger as old, or nil to write all of the new one.
func (t *transaction) issueReceipt(ctx context.Context, issued *state.Receipt, old, ledger state.Ledger, parts []Part) error {
	if !issued.Open {
		old = nil
	}
	if err := t.States.ExtendLedger(ctx, t.State, old, ledger, issued); err != nil {
		return err
	}
	t.State.Progress, t.State.LastSwap, t.State.Problem, t.State.HalfRows = nil, nil, nil, nil
	t.State.Workspace = ""
	if err := t.SaveReceipt(ctx, issued); err != nil {
		return err
	}
	t.States.Tidy(ctx, t.Day, spansOf(parts))
	return nil
}
