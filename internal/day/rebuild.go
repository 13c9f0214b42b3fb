package day

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

// A rebuild inserts the day's objects, from the source or the archive, into staging, carries over the rows whose objects
// can no longer be read, checks the staged rows, and only then swaps them in.

func (t *transaction) planRebuild(
	ctx context.Context, seen listing, ledger state.Ledger, held engine.ObjectCounts, packed archived, options Options,
) (Plan, error) {
	if err := t.checkEditsMayGo(options); err != nil {
		return Plan{}, err
	}
	if _, err := t.target(table.NewStagingID()); err != nil {
		return Plan{}, err
	}
	if packed.unread != nil {
		return Plan{}, fault.New(fault.Refused, "the day was not rebuilt, since it needs objects that the source no longer has, and %v",
			packed.unread)
	}
	var read []source.Object
	unreadable := maps.Clone(held)
	delete(unreadable, "") // Rows that name no object are not daybook's.
	for _, o := range seen.Objects {
		if !o.Archived || !ledger[o.Name].Covers(o) {
			read = append(read, o)
			delete(unreadable, o.Name)
		}
	}
	if err := t.checkReadable(ctx, seen.Objects, read, ledger, held); err != nil {
		return Plan{}, err
	}
	for _, o := range packed.objects {
		read = append(read, o)
		delete(unreadable, o.Name)
	}
	plan, err := t.planStaging(ctx, seen, held, read, slices.Sorted(maps.Keys(unreadable)))
	plan.Fingerprint.DiscardEdits = options.DiscardEdits
	return plan, err
}

// planStaging plans to fill a new staging target with the lines of some objects, and the day's own rows of others.
func (t *transaction) planStaging(ctx context.Context, seen listing, held engine.ObjectCounts, read []source.Object, carry []string) (Plan, error) {
	plan := Plan{TableRows: held.Total().Rows - t.State.Edits.Deleted.Rows, Fingerprint: Fingerprint{
		SourceListing: seen.sourceListing, TableFiles: store.Digest(nil), Accounted: true,
		Staging: table.NewStagingID(), Replaces: seen.tableFiles,
	}}
	staging, err := t.target(plan.Fingerprint.Staging)
	if err != nil {
		return Plan{}, err
	}
	var carried []source.Object
	for _, name := range carry {
		carried = append(carried, state.Identity{Name: name}.Object())
	}
	var raw, packed []source.Object
	for _, o := range read {
		if t.inArchive[o.Name] {
			packed = append(packed, o)
		} else {
			raw = append(raw, o)
		}
	}
	estimate := t.priceLeft(ctx, raw, t.freshPasses()).Plus(cost.Cost{BytesScanned: sizeOf(packed)})
	if len(carried) > 0 {
		estimate = estimate.Plus(t.price(store.SizeOf(seen.files)))
	}
	if err := t.afford(ctx, estimate); err != nil {
		return Plan{}, err
	}
	if err := t.Table.Ensure(ctx, t.Day); err != nil {
		return Plan{}, err
	}
	if err := t.addParts(ctx, &plan, raw, Part{}); err != nil {
		return Plan{}, err
	}
	if err := t.inProcess().addParts(ctx, &plan, packed, Part{FromArchive: true, InProcess: true}); err != nil {
		return Plan{}, err
	}
	if err := t.addParts(ctx, &plan, carried, Part{Carried: true}); err != nil {
		return Plan{}, err
	}
	return plan, staging.table.Ensure(ctx, t.Day)
}

// checkNotOvertaken ends a rebuild once the day has changed. That keeps it from dropping
// rows that came meanwhile, and from writing to staged files that have already become the day.
func (t *transaction) checkNotOvertaken(ctx context.Context, fingerprint Fingerprint) error {
	if slices.Contains(t.State.Discarded, fingerprint.Staging) {
		return fault.New(fault.Stale, "this rebuild of %s was given up", t.Day)
	}
	files, err := t.Table.Files(ctx, t.Day)
	undoesEdits := t.State.Edits.ByStatements() && !fingerprint.DiscardEdits && !fingerprint.DropsHalfRows && !fingerprint.Merges
	if err == nil && (store.Digest(files) != fingerprint.Replaces || undoesEdits) {
		return fault.New(fault.Stale, "%s changed while it was being rebuilt", t.Day)
	}
	return err
}

// swapIn checks the staged rows against the evidence and makes them the day. It returns a verdict instead if they are wrong.
func (t *transaction) swapIn(ctx context.Context, fingerprint Fingerprint, e evidence, carried []string) (*verdict, error) {
	held, size, err := t.countStaged(ctx, fingerprint)
	if err != nil {
		return nil, err
	}
	if e.ledger, err = t.withUnrecorded(ctx, e.ledger, carried); err != nil {
		return nil, err
	}
	e.held = held
	rows := held.Total().Rows
	edits, err := t.editsAfterRebuild(ctx, carried, e.read.ObjectCounts().Erased(), e.held)
	if err != nil {
		return nil, err
	}
	raw, err := t.Source.List(ctx, t.Day)
	if err != nil {
		return nil, err
	}
	e.listed = byName(raw.Objects)
	for name, read := range e.read {
		if now, listed := e.listed[name]; listed && !read.Covers(now) || !listed && !t.inArchive[name] {
			return nil, fault.New(fault.Stale, "%s changed or went while the day was being rebuilt", t.Source.URL(read.Object().Key))
		}
	}
	v := e.judge()
	if len(v.findings) > 0 {
		return &v, nil
	}
	if err := t.checkExpiredNotReplaced(ctx, e.listed, e.ledger); err != nil {
		return nil, err
	}
	// The new rows may have other values than the old, so their ledger comes with them, in case the run dies after the swap.
	next := state.Next{Edits: edits}
	if t.State.Receipt != nil {
		next.Receipt = t.receiptOf(e, v, listing{})
		if err := t.States.PutLedger(ctx, t.Day, v.ledger, next.Receipt); err != nil {
			return nil, err
		}
	}
	return nil, t.swap(ctx, fingerprint, rows, size, next)
}

// countStaged returns the counts and the size of the staged files, unless the day has changed since the plan.
func (t *transaction) countStaged(ctx context.Context, fingerprint Fingerprint) (held engine.ObjectCounts, size int64, err error) {
	if err := t.checkNotOvertaken(ctx, fingerprint); err != nil {
		return nil, 0, err
	}
	staging, err := t.target(fingerprint.Staging)
	if err != nil {
		return nil, 0, err
	}
	if err := staging.table.Ensure(ctx, t.Day); err != nil {
		return nil, 0, err
	}
	files, err := staging.table.Files(ctx, t.Day)
	if err != nil {
		return nil, 0, err
	}
	size = store.SizeOf(files)
	if err := t.affordRead(ctx, size); err != nil {
		return nil, 0, err
	}
	held, err = staging.engine.CountTable(ctx, t.Day, engine.Selection{})
	return held, size, err
}

// swap makes staged rows that have been checked the day.
func (t *transaction) swap(ctx context.Context, fingerprint Fingerprint, rows, size int64, next state.Next) error {
	write, err := t.Engine.(engine.Rebuilder).PrepareSwap(ctx, t.Day, fingerprint.Staging, rows)
	if err != nil {
		return err
	}
	if _, isQuery := write.(engine.Query); isQuery { // The query reads the staged rows, and about as much of the old day.
		if err := t.afford(ctx, t.price(2*size)); err != nil {
			return err
		}
	}
	err = t.Write(ctx, state.Intent{Write: write, Next: next, Then: state.Progress{Plan: fingerprint.id(), Swapped: true}})
	if err != nil && fault.Classify(err) == fault.TooBig {
		return fault.New(fault.Failed, "%v; a swap is one query, so it cannot be split, nor write to more than %d partitions: "+
			"raise Athena's query timeout if that ended it, or delete the day's partitions in Athena "+
			"(DELETE FROM %s WHERE day = '%s') and run again without --replace while all its raw objects exist",
			err, engine.MaxPartitions, t.Config.Name, t.Day)
	}
	return err
}

// withUnrecorded adds what the table holds of carried objects that the ledger does not know, so that their copy is checked too.
func (t *transaction) withUnrecorded(ctx context.Context, ledger state.Ledger, carried []string) (state.Ledger, error) {
	unrecorded := slices.DeleteFunc(slices.Clone(carried), func(name string) bool { _, known := ledger[name]; return known })
	if len(unrecorded) == 0 {
		return ledger, nil
	}
	files, err := t.Table.Files(ctx, t.Day)
	if err != nil {
		return nil, err
	}
	held, err := t.tableRows(ctx, files, ledger, engine.Selection{LinesOnly: true})
	fuller := state.Ledger{}
	maps.Copy(fuller, ledger)
	for _, name := range unrecorded {
		entry := state.Entry{Identity: state.Identity{Name: name}, Counts: held[name]}
		entry.ForgetValues()
		fuller[name] = entry
	}
	return fuller, err
}

// abandon saves the state and removes staged files that were not swapped in. They are marked first,
// so that no attempt that is still alive can swap them in while they are being deleted.
func (t *transaction) abandon(ctx context.Context, staging string) error {
	t.State.MarkDiscarded(staging)
	if err := t.Save(ctx); err != nil {
		return err
	}
	t.discard(ctx, staging)
	return nil
}

// heldForRebuild returns what a damaged day holds, so that no row whose object has gone is left behind.
func (t *transaction) heldForRebuild(ctx context.Context, seen listing, ledger state.Ledger) (engine.ObjectCounts, error) {
	held, err := t.tableRows(ctx, seen.files, ledger, engine.Selection{})
	switch {
	case err == nil && ledger == nil && len(held) == 0 && len(seen.files) > 0 && !t.Config.Transactional:
		return nil, fault.New(fault.Transient, "%s has files but the engine saw no rows in them", t.Day)
	case err == nil || fault.Classify(err) != fault.Mismatch:
		return held, err
	case errors.Is(err, engine.ErrFileLost):
		return held, nil
	case ledger == nil:
		return nil, fault.New(fault.Mismatch, "%v; with no receipt to say what the other files hold, move the damaged one away first", err)
	}
	return ledger.ObjectCounts(), nil
}

// discard removes staged files that have served. What it fails to remove only takes up room, until a later rebuild finds it.
func (t *transaction) discard(ctx context.Context, staging string) {
	if rebuilder, ok := t.Table.(table.Rebuilder); ok && staging != "" {
		_ = rebuilder.Discard(ctx, t.Day, staging)
	}
}
