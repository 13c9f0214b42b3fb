package edit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/edit/sqltext"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/table"
)

// maxTombstones bounds a day's deleted rows, whose identities every run of the day holds in memory.
const maxTombstones = 10_000_000

// Result is what an edit did.
type Result struct {
	Rows       int64 `json:"rows"`
	Partitions int   `json:"partitions"`
	// Before and After measure the partitions that COMPACT or CLEAR COLUMN named, if it rewrote any.
	Before state.Volume `json:"before,omitzero"`
	After  state.Volume `json:"after,omitzero"`
	// Mismatch is set if a day, once edited, did not match its ledger.
	Mismatch string `json:"mismatch,omitempty"`
	// Warning is set if the edit took effect, and a day needs attention for another reason.
	Warning string `json:"warning,omitempty"`
}

// Plus returns the result of both.
func (r Result) Plus(other Result) Result {
	return Result{
		Rows: r.Rows + other.Rows, Partitions: r.Partitions + other.Partitions,
		Before: r.Before.Plus(other.Before), After: r.After.Plus(other.After),
		Mismatch: cmp.Or(r.Mismatch, other.Mismatch), Warning: cmp.Or(r.Warning, other.Warning),
	}
}

// step is one statement at one day.
type step struct {
	*statement
	tx     transaction
	record *Record
	day    calendar.Day
	scopes []schema.Scope
	found  []table.Partition // What the scopes hold.
}

// Apply carries out a recorded statement on one of its days, unless it has been carried out there already.
func (h *Handle) Apply(ctx context.Context, id string, date calendar.Day) (result Result, err error) {
	err = h.transact(ctx, date, func(tx transaction) error {
		record, write, err := h.loadStatement(ctx, id)
		if err != nil {
			return err
		}
		if _, applied := tx.State.Applied[record.stepID()]; !applied {
			if record.Done() {
				return fault.New(fault.Usage, "edit %s of %s has already ended", id, h.name)
			}
			if err := h.step(ctx, tx, record, write, date); err != nil {
				return err
			}
		}
		result = record.resultAt(tx.Tx)
		err = h.conclude(ctx, tx, &result, write, date)
		if err == nil || ctx.Err() != nil || fault.Classify(err).Retryable() {
			return err
		}
		result.Warning = fault.Explain(err) // A failure would be taken to mean that nothing has changed.
		return nil
	})
	return result, err
}

func (h *Handle) step(ctx context.Context, tx transaction, record *Record, write *sqltext.Write, day calendar.Day) error {
	st, err := h.resolve(ctx, write)
	if err != nil {
		return err
	}
	st.narrowTo(day)
	p := &step{statement: st, tx: tx, record: record, day: day, scopes: st.within(day)}
	switch left, err := st.remainderAt(ctx, tx.Tx, record); {
	case err != nil:
		return err
	case left.isNothing():
		return p.write(ctx, state.Effect{}, nil, state.Next{})
	case !left.all:
		st.Write = sqlgen.OnlyObjects(write, map[string][]sqlgen.Names{string(day): left.objects})
	}
	switch write.Verb {
	case sqltext.CreateTable, sqltext.AddPartition, sqltext.ChangeColumn:
		if err := st.alter(ctx, record.ID); err != nil {
			return err
		}
		return p.write(ctx, state.Effect{}, nil, state.Next{})
	case sqltext.DropTable:
		return p.drop(ctx)
	case sqltext.Insert, sqltext.Overwrite:
		p.scopes = []schema.Scope{nil}
	}
	if p.found, err = st.parts(ctx, p.scopes); err != nil {
		return err
	}
	switch write.Verb {
	case sqltext.Delete, sqltext.Update:
		return p.changeRows(ctx)
	case sqltext.Insert, sqltext.Overwrite:
		return p.insert(ctx)
	}
	return p.rewrite(ctx)
}

func (p *step) write(ctx context.Context, effect state.Effect, write table.Write, next state.Next) error {
	statement := state.Statement{ID: p.record.stepID(), Table: p.table, Scope: scopeOf(p.day), Effect: effect}
	statement.Checked = p.table.Dataset && p.Verb == sqltext.Delete // Against the ledger.
	if p.Verb != sqltext.Compact {                                  // OPTIMIZE may commit a part and ask to be run again.
		statement.Files = table.Digest(p.found)
	}
	return p.tx.WriteStatement(ctx, statement, write, next)
}

func (p *step) drop(ctx context.Context) error {
	if !p.exists {
		return p.write(ctx, state.Effect{}, nil, state.Next{})
	}
	if p.record.Backup != "" { // Otherwise a table that cannot be read can still be dropped.
		var err error
		if p.found, err = p.parts(ctx, p.scopes); err != nil {
			return err
		}
		if err := p.backUp(ctx, sqlgen.Select(p.table, nil)); err != nil {
			return err
		}
	}
	return p.write(ctx, state.Effect{}, table.Drop{ID: p.record.ID}, state.Next{})
}

func (p *step) insert(ctx context.Context) error {
	load, counts, err := p.load(ctx)
	if err != nil {
		return err
	}
	// Replacing nothing is an insert, which is the simpler statement.
	load.Replace = slices.DeleteFunc(slices.Clone(load.Replace), func(scope schema.Scope) bool {
		return !slices.ContainsFunc(p.found, func(part table.Partition) bool { return len(part.Files) > 0 && p.table.Holds(scope, part.Values) })
	})
	if len(counts)+len(load.Replace) == 0 {
		return p.write(ctx, state.Effect{}, nil, state.Next{})
	}
	if len(load.Replace) > 0 {
		if err := p.backUp(ctx, sqlgen.Select(p.table, load.Replace...)); err != nil {
			return err
		}
	}
	write, release, err := p.PrepareLoad(ctx, p.table, load)
	if err != nil {
		return err
	}
	defer release()
	return p.write(ctx, state.Effect{Rows: totalOf(counts), Partitions: len(counts)}, write, state.Next{})
}

func (p *step) changeRows(ctx context.Context) error {
	change := p.change(scopeOf(p.day))
	var counts []count
	var err error
	if len(p.found) > 0 {
		counts, err = p.countChanged(ctx, change.Scope)
	}
	if err != nil {
		return err
	}
	if len(counts) == 0 {
		return p.write(ctx, state.Effect{}, nil, state.Next{})
	}
	effect := state.Effect{Rows: totalOf(counts), Partitions: len(counts)}
	var next state.Next
	switch {
	case p.table.Dataset && p.Verb == sqltext.Update:
		next.Edits = new(p.tx.State.Edits)
		next.Edits.Updated = true
		if next.Receipt, err = p.tx.proof.BeforeUpdate(ctx, schema.NamesOf(change.Assigned())); err != nil {
			return err
		}
		if effect.Objects, err = p.storeObjects(ctx); err != nil {
			return err
		}
	case p.table.Dataset:
		var release func()
		if change, next, release, err = p.erase(ctx, change, effect.Rows); err != nil {
			return err
		}
		defer release()
		effect.Rows = next.Edits.Deleted.Rows - p.tx.State.Edits.Deleted.Rows
		if err := p.checkAllCopies(ctx, change, effect.Rows); err != nil {
			return err
		}
	}
	if err := p.backUp(ctx, p.Dialect().Affected(change)); err != nil {
		return err
	}
	write, release, err := p.PrepareChange(ctx, change)
	if err != nil {
		return err
	}
	defer release()
	return p.explainTooBig(p.write(ctx, effect, write, next), counts)
}

// erase stores the identities of the rows that a DELETE picks, and returns the DELETE of exactly those.
func (p *step) erase(ctx context.Context, change sqlgen.Change, rows int64) (_ sqlgen.Change, next state.Next, release func(), _ error) {
	if total := rows + p.tx.State.Edits.Deleted.Rows; total > maxTombstones {
		return change, next, nil, fault.New(fault.Failed, "%s would then have %s deleted rows, "+
			"and daybook remembers at most %s a day: UPDATE the columns to NULL instead",
			p.day, humanize.Comma(total), humanize.Comma(maxTombstones))
	}
	tombstones := engine.Tombstones{}
	if err := p.Editor.Query(ctx, p.Dialect().Identities(change), engine.RowFunc(tombstones.AddRow)); err != nil {
		return change, next, nil, err
	}
	if _, foreign := tombstones[""]; foreign {
		return change, next, nil, fault.New(fault.Mismatch, "%s has rows with no source_object, which daybook did not insert: "+
			"rebuild the day with `daybook run --replace`", p.day)
	}
	edits, lines, release, err := p.tx.proof.AddTombstones(ctx, tombstones)
	if err != nil {
		return change, next, nil, err
	}
	next.Edits = edits
	if next.Receipt, err = p.tx.proof.BeforeDelete(ctx, tombstones, lines); err != nil {
		release()
	}
	return change.ByTombstones(lines), next, release, err
}

// checkAllCopies refuses a DELETE that picks some copies of a line and not others, since it removes rows by their identity.
func (p *step) checkAllCopies(ctx context.Context, erasing sqlgen.Change, picked int64) error {
	counts, err := p.countByPartition(ctx, p.Dialect().CountChanged(erasing, nil), nil)
	if err == nil && totalOf(counts) != picked {
		return fault.New(fault.Failed, "the condition picks only some copies of identical lines in %s, "+
			"which can be deleted only together: make it pick all of them or none", p.day)
	}
	return err
}

func (p *step) rewrite(ctx context.Context) error {
	rewrite, effect := engine.Rewrite{Merges: mergesOf(p.found, p.Major), Scopes: p.scopes}, state.Effect{}
	var next state.Next
	if p.Verb == sqltext.ClearColumn {
		rewrite.Merges, rewrite.Cleared = everyFileOf(p.found), p.Names
		if p.table.Dataset {
			next.Edits = new(p.tx.State.Edits)
			next.Edits.Cleared = slices.Compact(slices.Sorted(slices.Values(slices.Concat(next.Edits.Cleared, p.Names))))
		}
	}
	if effect.Partitions = len(rewrite.Merges); effect.Partitions == 0 {
		return p.write(ctx, effect, nil, next)
	}
	var err error
	switch {
	case !p.table.Dataset:
	case p.Verb == sqltext.ClearColumn:
		next.Receipt, err = p.tx.proof.BeforeClear(ctx, p.Names)
	default:
		err = p.tx.proof.Check(ctx)
	}
	if err != nil {
		return err
	}
	if p.Verb == sqltext.ClearColumn {
		if err := p.backUp(ctx, sqlgen.Select(p.table, p.scopes...)); err != nil {
			return err
		}
	}
	rewrites := p.divide(rewrite)
	for _, part := range rewrites[:len(rewrites)-1] {
		if err := p.compactPart(ctx, part); err != nil {
			return err
		}
	}
	write, release, err := p.PrepareRewrite(ctx, p.table, rewrites[len(rewrites)-1])
	if err != nil {
		return err
	}
	defer release()
	effect.Before = volumeOf(table.FilesOf(p.found))
	return p.write(ctx, effect, write, next)
}

// compactPart is a write before a COMPACT's last. A retry finds nothing left to merge in its partitions.
func (p *step) compactPart(ctx context.Context, part engine.Rewrite) error {
	write, release, err := p.PrepareRewrite(ctx, p.table, part)
	if err != nil {
		return err
	}
	defer release()
	statement := state.Statement{ID: p.record.stepID() + "/part", Table: p.table, Scope: scopeOf(p.day)}
	return p.tx.WriteStatement(ctx, statement, write, state.Next{})
}

// conclude follows a write that has taken effect, and is repeated by every retry.
func (h *Handle) conclude(ctx context.Context, tx transaction, result *Result, write *sqltext.Write, day calendar.Day) (err error) {
	if err := h.measure(ctx, result, write, day); err != nil {
		return err
	}
	if result.Mismatch, err = tx.reverify(ctx); err != nil {
		return fmt.Errorf("%s %s has changed, but has no new receipt, which `daybook run` writes: %w", h.name, day, err)
	}
	if result.Mismatch != "" {
		return nil
	}
	result.Warning = h.standingProblem(tx, day)
	// The point of these two is that the old bytes go. A compaction leaves them to queries that are still running.
	if write.Verb != sqltext.Overwrite && (write.Verb != sqltext.ClearColumn || result.Before.Files == 0) {
		return nil
	}
	target, err := h.Table(ctx)
	if err == nil && !target.Transactional {
		_, err = h.removeLeftovers(ctx, tx, target)
	}
	if err != nil {
		return fmt.Errorf("the table has changed, but its old files are still there, for `daybook vacuum` to remove: %w", err)
	}
	return nil
}

// reverify returns a message if a dataset's day no longer matches its ledger. Other tables have none.
func (t transaction) reverify(ctx context.Context) (mismatch string, err error) {
	if t.proof == nil {
		return "", nil
	}
	return t.proof.Reverify(ctx)
}

// standingProblem describes a day that was in trouble before it was edited, or returns "".
func (h *Handle) standingProblem(tx transaction, day calendar.Day) string {
	if tx.State.Problem == nil {
		return ""
	}
	return fmt.Sprintf("%s %s was not complete before, and stays so until a run verifies it: %s", h.name, day, tx.State.Problem.Message)
}

// measure adds the size of the partitions that were rewritten, as they are now.
func (h *Handle) measure(ctx context.Context, result *Result, write *sqltext.Write, day calendar.Day) error {
	if result.Before.Files == 0 {
		return nil
	}
	st, err := h.resolve(ctx, write)
	if err != nil {
		return err
	}
	parts, err := st.parts(ctx, st.within(day))
	result.After = volumeOf(table.FilesOf(parts))
	return err
}
