package day

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/lines"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
)

// A last line with no newline is a row, so an object that is still being written can leave a half row.
// Once the line is finished, Insert finds that row and records it. The next pass copies the day without it,
// which keeps every edit and needs no raw object, and the pass after that inserts the finished line.

type halfRow struct {
	object   string
	checksum int64
	// before counts the rows that precede it, if the ledger counts the half row. Otherwise it is nil.
	before   *engine.Counts
	finished int64 // The checksum of the whole line.
	twins    int   // How many earlier lines equal the half row.
	parsed   bool  // The half row had values in its columns.
	deleted  bool
	erased   bool // A request took it, which may not hold for the whole line.
}

// takeHalfRows removes from orphans, and returns, the rows that are the start of a line that their object now has.
// It leaves one that an UPDATE may have changed, since the finished line would bring back the old values.
func (t *transaction) takeHalfRows(ctx context.Context, batch engine.Batch, orphans engine.ObjectCounts, ledger state.Ledger) ([]halfRow, error) {
	if !t.canSwap() || t.Lines == nil {
		return nil, nil // A day that cannot be swapped keeps the row, as a mismatch.
	}
	var halves []halfRow
	for _, o := range batch.Objects {
		if orphans[o.Name].Rows != 1 {
			continue
		}
		checksum, err := strconv.ParseInt(orphans[o.Name].Sum.String(), 10, 64)
		if err != nil {
			return nil, err
		}
		find := t.findHalfRow
		if !t.Config.Rules.IsZero() {
			find = t.findRuledHalfRow
		}
		half, err := find(ctx, o, checksum, ledger[o.Name])
		if err != nil {
			return nil, err
		}
		if half == nil {
			continue
		}
		tombstones, err := t.Tombstones(ctx)
		if err != nil {
			return nil, err
		}
		// A DELETE takes every copy of a line, so it has taken the last if it has taken more than came before.
		deletions := tombstones.Copies(o.Name, checksum)
		half.deleted = deletions > half.twins
		half.erased = half.deleted && tombstones[o.Name].OnlyOnRequest()
		mayUndoEdit := deletions > 0 && half.before == nil || !half.deleted && half.parsed && t.State.Edits.Updated
		if half.erased || !mayUndoEdit {
			halves = append(halves, *half)
			delete(orphans, o.Name)
		}
	}
	return halves, nil
}

// findHalfRow returns nil unless the object starts with the recorded rows, and the checksum is of the start of
// the last of them or of a later line. A run that died before its receipt leaves the second case.
func (t *transaction) findHalfRow(ctx context.Context, o source.Object, checksum int64, entry state.Entry) (found *halfRow, _ error) {
	recorded := entry.Counts
	errEnough := errors.New("enough lines")
	var read engine.Counts
	half := halfRow{object: o.Name, checksum: checksum}
	err := t.Lines.Records(ctx, o, func(record format.Record) error {
		if read.Rows == recorded.Rows && !read.Matches(recorded) {
			return errEnough
		}
		half.finished = lines.Checksum(record.Text)
		withHalf := read
		withHalf.AddLine(checksum)
		if isRecorded := withHalf.Matches(recorded); isRecorded || read.Rows >= recorded.Rows {
			if start, ok := lines.StartWithChecksum(record.Text, checksum); ok {
				row := make([]format.Value, len(t.Lines.Format.Columns)+1)
				half.parsed = t.Lines.Format.ParseRecord(format.Record{Text: start, Header: record.Header}, row) ||
					slices.ContainsFunc(row, func(v format.Value) bool { return !v.Null })
				if found = &half; isRecorded {
					half.before = &read
				}
				return errEnough
			}
		}
		if half.finished == checksum {
			half.twins++
		}
		read.AddLine(half.finished)
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return found, err
}

// findRuledHalfRow is findHalfRow under rules, where a checksum may be of masked values, and so of no line's start.
// It takes the last recorded row for a half one, if the object has grown and still starts with all the others.
func (t *transaction) findRuledHalfRow(ctx context.Context, o source.Object, checksum int64, entry state.Entry) (*halfRow, error) {
	tombstones, err := t.Tombstones(ctx)
	deleted := tombstones.Copies(o.Name, checksum) > 0 && !tombstones[o.Name].OnlyOnRequest()
	if err != nil || entry.Rows == 0 || o.Size <= entry.Size || deleted {
		return nil, err
	}
	before, err := t.countLines(ctx, o, t.currentReading(true), entry.Rows-1)
	withHalf := before
	if withHalf.AddLine(checksum); err != nil || !withHalf.Matches(entry.Counts) {
		return nil, err
	}
	return &halfRow{object: o.Name, checksum: checksum, before: &before, parsed: true}, nil
}

// recordHalfRows takes the rows out of the ledger and marks them for removal, in one save.
// Their objects are unproven from here on, so a run that dies at any later point leaves the day pending.
func (t *transaction) recordHalfRows(ctx context.Context, halves []halfRow, ledger state.Ledger) error {
	tombstones, err := t.Tombstones(ctx)
	if err != nil {
		return err
	}
	if err := t.takeHalfValues(ctx, halves, ledger); err != nil {
		return err
	}
	if t.State.HalfRows == nil {
		t.State.HalfRows = map[string]int64{}
	}
	before, wasDeleted := t.State.Edits, false
	for _, half := range halves {
		entry := ledger[half.object]
		if half.before != nil {
			entry.Rows, entry.Sum, entry.Version = half.before.Rows, half.before.Sum, ""
		}
		switch {
		case half.erased: // 192.0.2.7 may have become 192.0.2.70, so the requests judge the finished line anew.
			tombstones.Forget(half.object, half.checksum)
			wasDeleted = true
		case half.deleted: // It is the same record, so it stays deleted.
			checksums := tombstones[half.object].Checksums
			checksums[slices.Index(checksums, half.checksum)] = half.finished
			entry.AddLine(half.finished)
			wasDeleted = true
		default:
			t.State.HalfRows[half.object] = half.checksum
		}
		if half.before != nil {
			ledger[half.object] = entry
		}
	}
	if wasDeleted {
		edits, err := t.States.PutTombstones(ctx, t.Day, before, tombstones)
		if err != nil {
			return err
		}
		t.SetEdits(*edits)
	}
	var next *state.Receipt
	if r := t.State.Receipt; r != nil {
		if next, err = t.nextReceipt(ctx, ledger, r.Readings); err != nil {
			return err
		}
		next.Counts, next.Pending = ledger.ObjectCounts().Total(), max(r.Pending, len(halves))
	}
	t.State.Progress = &state.Progress{} // Tells an edit that a run is under way and will count the day.
	if err := t.SaveReceipt(ctx, next); err != nil {
		return err
	}
	if !wasDeleted {
		return nil
	}
	return t.States.KeepEdits(ctx, t.State, before)
}

// takeHalfValues takes the half rows out of their objects' value sums, as a DELETE would.
func (t *transaction) takeHalfValues(ctx context.Context, halves []halfRow, ledger state.Ledger) error {
	going := engine.Tombstones{}
	for _, half := range halves {
		going[half.object] = engine.ObjectTombstones{Checksums: []int64{half.checksum}}
	}
	held, err := t.Local.CountTable(ctx, t.Day, engine.Selection{Deleting: going})
	if err != nil {
		return err
	}
	for _, half := range halves {
		entry := ledger[half.object]
		switch counted := half.before != nil; {
		case !entry.HasValues(), !counted && !t.State.Edits.Updated:
			continue
		case !counted, half.twins > 0: // There is no telling how much of the sum is the half row's.
			entry.ForgetValues()
		default:
			entry.Values, entry.Offset, entry.Reading = entry.Values-held[half.object].Changing, 0, unknownReading
		}
		ledger[half.object] = entry
	}
	return nil
}

func (t *transaction) halfRows() engine.Tombstones {
	rows := engine.Tombstones{}
	for object, checksum := range t.State.HalfRows {
		rows[object] = engine.ObjectTombstones{Checksums: []int64{checksum}}
	}
	return rows
}

func (t *transaction) planDropHalfRows(ctx context.Context, seen listing, held engine.ObjectCounts) (Plan, error) {
	plan, err := t.planStaging(ctx, seen, held, nil, slices.Sorted(maps.Keys(held)))
	plan.Fingerprint.DropsHalfRows = true
	return plan, err
}

// dropHalfRows swaps in the copy of the day, unless an earlier attempt or another run has seen to the half rows.
func (t *transaction) dropHalfRows(ctx context.Context, fingerprint Fingerprint, parts []Part) (Verdict, error) {
	files, err := t.visibleFiles(ctx)
	if err != nil {
		return Verdict{}, err
	}
	if len(t.State.HalfRows) > 0 {
		if !t.progressOf(fingerprint, store.Digest(files)).Swapped {
			if err := t.swapInCopy(ctx, fingerprint, files); err != nil {
				return Verdict{}, err
			}
		}
		t.State.HalfRows, t.State.Progress = nil, &state.Progress{}
	}
	if err := t.abandon(ctx, fingerprint.Staging); err != nil {
		return Verdict{}, err
	}
	t.States.Tidy(ctx, t.Day, spansOf(parts))
	return Verdict{Result: t.ResultOf(t.State), Replan: true}, nil
}

// swapInCopy makes a copy of the day the day, once it is seen to lack nothing but half rows.
func (t *transaction) swapInCopy(ctx context.Context, fingerprint Fingerprint, files []store.Object) error {
	copied, size, err := t.countStaged(ctx, fingerprint)
	if err != nil {
		return err
	}
	if err := t.affordRead(ctx, store.SizeOf(files)); err != nil {
		return err
	}
	day, err := t.Engine.CountTable(ctx, t.Day, engine.Selection{})
	if err != nil {
		return err
	}
	rows := copied.Total().Rows
	for object, checksum := range t.State.HalfRows {
		// A DELETE, or a swap whose end was not recorded, may have taken it already.
		if counts := copied[object]; !counts.Matches(day[object]) {
			counts.AddLine(checksum)
			counts.Values = day[object].Values // The next pass compares them with the object.
			copied[object] = counts
		}
	}
	if len(day) == 0 && !t.Config.Transactional {
		return fault.New(fault.Transient, "%s has files but the engine saw no rows in them", t.Day)
	}
	if !maps.EqualFunc(copied, day, engine.Counts.MatchesValues) {
		return fault.New(fault.Mismatch, "the copy of %s differs from the day, which stays as it is; %s",
			t.Day, t.repairAdvice())
	}
	return t.swap(ctx, fingerprint, rows, size, state.Next{Edits: new(t.State.Edits)})
}
