package day

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/table"
)

// Search returns what a day's files hold of a request's values. It takes no lock and writes nothing.
func (d *Dataset) Search(ctx context.Context, day calendar.Day, matcher *privacy.Matcher) (engine.Search, error) {
	stored, err := d.States.Load(ctx, day)
	if err != nil {
		return nil, err
	}
	if matcher, err = d.sparingNetworks(ctx, stored, matcher); err != nil {
		return nil, err
	}
	return d.Local.Search(ctx, day, matcher, nil)
}

// sparingNetworks goes by the rules that each object was loaded under, which the config may no longer have.
func (d *Dataset) sparingNetworks(ctx context.Context, stored *state.State, matcher *privacy.Matcher) (*privacy.Matcher, error) {
	var readings state.Readings
	if stored.Receipt != nil {
		readings = stored.Receipt.Readings
	}
	mayTruncate := func(rules string) bool {
		reading, known := readings[rules]
		return rules != "" && (!known || reading.Rules.Truncates())
	}
	named := append(slices.Collect(maps.Keys(readings)), stored.InsertRules)
	if !d.Config.Rules.Truncates() && !slices.ContainsFunc(named, mayTruncate) {
		return matcher, nil
	}
	ledger, err := d.States.Ledger(ctx, stored)
	return matcher.SparingNetworks(func(object string) bool {
		return !ledger[object].Proven() || mayTruncate(ledger[object].Rules) // Only a comparison with its object shows a row's rules.
	}), err
}

// Erase rewrites, in this process, the day's files that hold a request's rows, and searches the new ones.
// It reads none that the earlier search has found to be without them. The request must stand already.
func (d *Dataset) Erase(
	ctx context.Context, day calendar.Day, id string, matcher *privacy.Matcher, earlier engine.Search,
) (found engine.Search, err error) {
	err = d.withDay(ctx, day, func(tx *state.Tx) error {
		if p := tx.State.Problem; p != nil && matcher.Mentions([]byte(p.Message)) {
			p.Message = fault.WithoutQuotes(p.Message)
			if err := tx.Save(ctx); err != nil {
				return err
			}
		}
		edit, err := d.engineFor(Part{InProcess: true}).Edit(ctx, tx)
		if err == nil {
			found, err = edit.erase(ctx, id, matcher, earlier)
		}
		return err
	})
	return found, err
}

func (edit *Edit) erase(ctx context.Context, id string, matcher *privacy.Matcher, earlier engine.Search) (engine.Search, error) {
	t := edit.tx
	matcher, err := t.sparingNetworks(ctx, t.State, matcher)
	if err != nil {
		return nil, err
	}
	found, err := t.Local.Search(ctx, t.Day, matcher, earlier)
	if err != nil {
		return nil, err
	}
	if found.Total().NeedsRewrite() {
		if err := edit.rewriteWithout(ctx, id, matcher, found); err != nil {
			t.removeLostDrafts(ctx)
			return nil, err
		}
		maps.DeleteFunc(found, func(_ string, f engine.Found) bool { return f.NeedsRewrite() })
		if found, err = t.Local.Search(ctx, t.Day, matcher, found); err != nil {
			return nil, err
		}
		if found.Total().NeedsRewrite() {
			return nil, fault.New(fault.Mismatch, "its files still hold the rows after they were rewritten: "+
				"check that no other program writes to the table, and erase again")
		}
	}
	if len(ErasedBy(t.State, id))+len(t.State.Overwritten) == 0 {
		return found, nil
	}
	switch mismatch, err := edit.Reverify(ctx); {
	case err != nil:
		return nil, err
	case mismatch != "":
		return nil, fault.New(fault.Mismatch, "the rows were erased, and then: %s", mismatch)
	}
	return found, t.RemoveOverwritten(ctx)
}

func (edit *Edit) rewriteWithout(ctx context.Context, id string, matcher *privacy.Matcher, found engine.Search) error {
	t := edit.tx
	ledger, _, err := edit.check(ctx, engine.Selection{})
	if err != nil {
		return err
	}
	batch := engine.Batch{Day: t.Day, Erasures: matcher}
	if batch.Workspace, err = t.workspace(ctx); err != nil {
		return err
	}
	prepared, err := t.Local.PrepareErase(ctx, batch, found)
	if err != nil {
		return err
	}
	if _, foreign := prepared.Erased[""]; foreign {
		return fault.New(fault.Mismatch, "it has rows with no source_object, which daybook did not insert: "+
			"rebuild the day with `daybook run --replace`")
	}
	var next state.Next
	if next.Edits, err = t.addTombstones(ctx, prepared.Erased); err != nil {
		return err
	}
	if next.Receipt, err = edit.receiptLess(ctx, ledger, prepared.Source); err != nil {
		return err
	}
	statement := state.Statement{ID: erasePrefix(id) + prepared.Write.Token(), Table: *t.Definition, Scope: table.DayScope(t.Day)}
	statement.Effect = state.Effect{Rows: next.Edits.OnRequest - t.State.Edits.OnRequest, Before: state.Volume{Files: countRewritten(found)}}
	return t.writeCopies(ctx, statement, prepared, next)
}

func countRewritten(found engine.Search) (files int) {
	for _, f := range found {
		if f.NeedsRewrite() {
			files++
		}
	}
	return files
}

func erasePrefix(id string) string { return "erase/" + id + "/" }

// Erased is one write that took a request's rows out of a day.
type Erased struct {
	Dataset string       `json:"dataset"`
	Day     calendar.Day `json:"day"`
	Rows    int64        `json:"rows"`
	Files   int          `json:"files"` // That it rewrote.
	At      time.Time    `json:"at"`
}

// ErasedBy returns the request's writes that a day's state remembers.
func ErasedBy(stored *state.State, id string) (writes []Erased) {
	for _, write := range slices.Sorted(maps.Keys(stored.Applied)) {
		if effect := stored.Applied[write]; strings.HasPrefix(write, erasePrefix(id)) {
			writes = append(writes, Erased{stored.Dataset, stored.Day, effect.Rows, effect.Before.Files, effect.At})
		}
	}
	return writes
}
