package day

import (
	"context"
	"slices"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

// Insert adds the rows of one part that the table lacks. owner names the workflow run.
func (d *Dataset) Insert(ctx context.Context, day calendar.Day, fingerprint Fingerprint, part Part, owner string) error {
	return d.InsertAll(ctx, day, fingerprint, []Part{part}, owner)
}

// InsertAll is Insert for one part, or for the Spread parts of a plan, which it adds with one write.
func (d *Dataset) InsertAll(ctx context.Context, day calendar.Day, fingerprint Fingerprint, parts []Part, owner string) (err error) {
	t, err := d.engineFor(parts[0]).begin(ctx, day, fingerprint.DiscardEdits)
	if err != nil {
		return err
	}
	defer t.End(ctx)
	if len(parts) > 1 && t.Drafter == nil {
		return t.engineChanged()
	}
	defer func() {
		if err != nil {
			t.removeLostDrafts(ctx)
		}
	}()

	todo, err := t.prepare(ctx, fingerprint, parts)
	if err != nil || todo.write == nil {
		return err
	}
	intent := state.Intent{Owner: owner, Write: todo.write, Staging: fingerprint.Staging, Then: todo.then, Before: todo.files}
	if fingerprint.Staging == "" { // A rebuild's erased rows become the day's with its swap.
		t.State.InsertRules = t.currentReading(true).RulesID()
		if intent.Next, err = t.withErased(ctx, todo.erased); err != nil {
			return err
		}
	}
	err = t.Write(ctx, intent)
	if t.Drafter != nil { // Its write reads no raw object.
		return err
	}
	return t.explainInsert(ctx, todo.last, parts[0], err)
}

// Parse writes the draft of one of a plan's Spread parts. It saves no state, so any number can run at once.
// InsertAll checks the draft against the table as it is by then, and makes another if it must.
func (d *Dataset) Parse(ctx context.Context, day calendar.Day, fingerprint Fingerprint, part Part) error {
	t, err := d.engineFor(part).begin(ctx, day, fingerprint.DiscardEdits)
	if err != nil {
		return err
	}
	defer t.End(ctx)
	if t.Drafter == nil {
		return t.engineChanged()
	}
	defer t.removeLostDrafts(ctx)
	_, err = t.prepare(ctx, fingerprint, []Part{part})
	return err
}

func (t *transaction) engineChanged() error {
	return fault.New(fault.Stale, "the engine has changed since %s was planned", t.Day)
}

// insertion is a write that is still to be made.
type insertion struct {
	target target
	files  []store.Object // The target's, before it.
	then   state.Progress // The plan's, after it.
	write  table.Write    // Nil if an earlier attempt or another run has inserted the parts.
	erased engine.Tombstones
	last   engine.Batch
}

// prepare returns the write for those of the parts that are not known to be inserted.
func (t *transaction) prepare(ctx context.Context, fingerprint Fingerprint, parts []Part) (todo insertion, err error) {
	if err := t.checkSameRules(fingerprint); err != nil {
		return todo, err
	}
	todo.erased = engine.Tombstones{}
	if todo.target, err = t.target(fingerprint.Staging); err != nil {
		return todo, err
	}
	if todo.files, err = todo.target.table.Files(ctx, t.Day); err != nil {
		return todo, err
	}
	tableFiles := store.Digest(todo.files)
	if fingerprint.Staging != "" {
		if err := t.checkNotOvertaken(ctx, fingerprint); err != nil {
			return todo, err
		}
	} else if t.proves(fingerprint.SourceListing, tableFiles) {
		return todo, nil
	}
	todo.then = t.progressOf(fingerprint, tableFiles)
	todo.then.Done = slices.Clone(todo.then.Done)
	for _, part := range parts {
		if slices.Contains(todo.then.Done, part.Span) {
			continue
		}
		if err := t.preparePart(ctx, fingerprint, part, &todo); err != nil {
			return todo, err
		}
	}
	return todo, nil
}

// preparePart adds one part to the insertion.
func (t *transaction) preparePart(ctx context.Context, fingerprint Fingerprint, part Part, todo *insertion) error {
	batch, err := t.batchOf(ctx, part)
	if err != nil {
		return err
	}
	batch.Carried = part.Carried
	if len(todo.files) == 0 && fingerprint.Staging == "" {
		t.State.Began, t.State.NoVersion1Rows = true, true
	}
	fresh := !part.Known && todo.then.Clean && !slices.ContainsFunc(todo.then.Done, part.Overlaps)
	insert := engine.Insert{Batch: batch, Fresh: fresh, HasFiles: len(todo.files) > 0}
	if err := t.excludeRows(ctx, fingerprint, &insert); err != nil {
		return err
	}
	if err := t.applyRules(ctx, &insert.Batch); err != nil {
		return err
	}
	prepared, err := t.prepareInsert(ctx, todo, insert, part)
	if err != nil {
		return t.explainInsert(ctx, batch, part, err)
	}
	write := prepared.Write
	todo.erased.Add(prepared.Erased)
	if earlier, several := todo.write.(table.Commit); several { // Only a Drafter has several parts, and its writes are commits.
		earlier.Moves = append(earlier.Moves, write.(table.Commit).Moves...)
		write = earlier
	}
	todo.write, todo.last, todo.then.Done = write, batch, append(todo.then.Done, part.Span)
	return nil
}

// explainInsert gives a failure the kind by which the workflow plans again, or splits the part.
func (t *transaction) explainInsert(ctx context.Context, batch engine.Batch, part Part, failure error) error {
	failure = t.blame(ctx, batch, failure)
	if part.Halves(false) != nil { // Shards would each ask S3 for the same objects.
		return fault.TooBigIfLasting(ctx, failure, 0)
	}
	return failure
}

// excludeRows keeps an insert from bringing back what was deleted or cleared, and a copy of a day from keeping its half rows.
func (t *transaction) excludeRows(ctx context.Context, fingerprint Fingerprint, insert *engine.Insert) (err error) {
	switch {
	case fingerprint.Staging == "":
		insert.Cleared = t.State.Edits.Cleared
		err = t.stageTombstones(ctx, &insert.Batch)
	case fingerprint.DropsHalfRows:
		err = t.stageAsPresent(ctx, &insert.Batch, t.halfRows())
	}
	insert.Fresh = insert.Fresh && len(insert.Deleted) == 0 // Only the join leaves them out.
	return err
}

// prepareInsert makes the batch and the target visible to queries, makes the checks, and has the engine prepare the write.
func (t *transaction) prepareInsert(ctx context.Context, todo *insertion, insert engine.Insert, part Part) (none engine.Prepared, _ error) {
	scanned := sizeOf(insert.Objects) // The most that one query reads.
	if !insert.Fresh {
		scanned += store.SizeOf(todo.files)
	}
	if part.Carried {
		own, err := t.Table.Files(ctx, t.Day)
		if err != nil {
			return none, err
		}
		scanned += store.SizeOf(own)
	}
	if todo.write == nil {
		if err := todo.target.table.Ensure(ctx, t.Day); err != nil {
			return none, err
		}
	}
	if err := t.stageShared(ctx, &insert.Batch); err != nil {
		return none, err
	}
	if part.Known {
		if err := t.affordRead(ctx, scanned); err != nil {
			return none, err
		}
		if err := t.checkNotRewritten(ctx, insert.Batch); err != nil {
			return none, err
		}
	}
	if drafter, ok := todo.target.engine.(engine.Drafter); ok {
		switch drafted, err := drafter.FindDraft(ctx, insert); {
		case err != nil:
			return none, err
		case drafted != nil:
			return *drafted, nil
		}
	}
	if err := t.afford(ctx, t.priceOfPass(len(insert.Objects), scanned)); err != nil {
		return none, err
	}
	prepared, err := todo.target.engine.PrepareInsert(ctx, insert)
	if err != nil || prepared.Source == nil || insert.ID != part.Batch {
		return prepared, err
	}
	counted := state.Ledger{}
	t.addEntries(counted, insert.Objects, prepared.Source, t.currentReading(true).Lacking(insert.Cleared...))
	return prepared, t.States.PutCounted(ctx, insert.Batch, counted)
}

// progressOf returns what is known to have been inserted for a plan, given the table's files now.
func (t *transaction) progressOf(fingerprint Fingerprint, tableFiles string) state.Progress {
	for _, p := range []*state.Progress{t.State.Progress, t.State.LastSwap} {
		if p != nil && p.Plan == fingerprint.id() && p.TableFiles == tableFiles {
			return *p
		}
	}
	return state.Progress{Plan: fingerprint.id(), TableFiles: tableFiles, Clean: fingerprint.Accounted && tableFiles == fingerprint.TableFiles}
}

// blame turns the failure to read a batch into Stale if one of its objects has since changed or gone.
func (t *transaction) blame(ctx context.Context, batch engine.Batch, failure error) error {
	if failure == nil || ctx.Err() != nil || fault.IsCancellation(failure) {
		return failure
	}
	if failure = t.UnlessOvertaken(ctx, failure); batch.Carried || t.isFromArchive(batch) {
		return failure
	}
	if kind := fault.Classify(failure); kind.IsThrottling() || kind == fault.OverBudget || kind == fault.Contended {
		return failure
	}
	raw, err := t.Source.List(ctx, t.Day)
	if err != nil {
		return failure
	}
	listed := byName(raw.Objects)
	for _, o := range batch.Objects {
		if now, ok := listed[o.Name]; !ok || state.Identify(now) != state.Identify(o) {
			return fault.New(fault.Stale, "%s changed while it was being read: %v", t.Source.URL(o.Key), failure)
		}
	}
	return failure
}
