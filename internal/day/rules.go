package day

import (
	"context"
	"maps"
	"slices"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/state"
)

// This file applies a dataset's rules, and the requests to erase that stand, to the records that a step reads.

// Target returns the dataset as a request to erase sees it.
func (d *Dataset) Target() privacy.Target {
	return privacy.Target{Name: d.Config.Name, Format: d.Lines.Format, Scopes: d.Scopes}
}

// standing returns nil if no request stands for the dataset. From the first on, its errors quote no logs.
func (d *Dataset) standing(ctx context.Context) (*privacy.Matcher, error) {
	if d.Lines == nil {
		return nil, nil
	}
	matcher, err := d.Erasures.Standing(ctx, d.Target())
	if matcher != nil {
		d.Lines.QuoteNothing()
	}
	return matcher, err
}

// loadErasures comes before the step reads a raw object, and after it has read the state. An erasure stores its
// request and then saves each day's state, so a step that has missed the request cannot write.
//
// While a request stands, Athena reads none of the logs, since an analyst could query the tables that it reads them through.
func (t *transaction) loadErasures(ctx context.Context) (err error) {
	t.erasures, err = t.standing(ctx)
	t.Dataset = t.engineFor(Part{InProcess: t.erasures != nil})
	return err
}

// Key returns the key that the dataset's present revision hashes with.
func (d *Dataset) Key(ctx context.Context) (privacy.Key, error) {
	return d.keyFor(ctx, d.Config.Rules, false)
}

func (d *Dataset) keyFor(ctx context.Context, rules privacy.Rules, adopt bool) (privacy.Key, error) {
	if !rules.Hashes() {
		return nil, nil
	}
	key, err := d.MaskKey(ctx)
	if err != nil {
		return nil, err
	}
	switch right, err := d.States.IsMaskKey(ctx, key, rules.Revision, adopt); {
	case err != nil || right:
		return key, err
	case rules.Revision != d.Config.Rules.Revision:
		return nil, fault.New(fault.Failed, "the day was hashed with an earlier mask key, so it cannot be compared with its logs: "+
			"rebuild it with `daybook run --replace`")
	}
	return nil, fault.New(fault.Usage, "the key at %s is not the one that %s is hashed with, so its values would no longer join: "+
		"give the right key; or to change it, set revision: %d in the dataset and run with --replace",
		d.Config.MaskKey, d.Config.Name, rules.Revision+1)
}

// filterOf returns nil for a reading with no rules.
func (t *transaction) filterOf(ctx context.Context, reading state.Reading, f *format.Format) (*privacy.Filter, error) {
	key, err := t.keyFor(ctx, reading.Rules, false)
	if err != nil {
		return nil, err
	}
	return privacy.NewFilter(reading.Rules, f, key)
}

// applyRules makes an insert or a join take the batch's records as the config and the requests say now.
func (t *transaction) applyRules(ctx context.Context, batch *engine.Batch) (err error) {
	if t.Lines != nil {
		batch.Erasures = t.erasures
		batch.Filter, err = t.filterOf(ctx, t.currentReading(true), t.Lines.Format)
	}
	return err
}

// rulesID changes with the rules and with the requests, either of which ends a plan.
func (t *transaction) rulesID() string { return t.currentReading(true).RulesID() + t.erasures.ID() }

func (t *transaction) checkSameRules(fingerprint Fingerprint) error {
	if fingerprint.Rules != t.rulesID() {
		return fault.New(fault.Stale, "the rules or the requests to erase have changed since %s was planned", t.Day)
	}
	return nil
}

// isUnderOtherRules reports whether some of an object's rows in the table were made by other rules than the config's.
// A join could not tell which of its records those are.
func (t *transaction) isUnderOtherRules(entry state.Entry, held engine.Counts) bool {
	current := t.currentReading(true).RulesID()
	return entry.Rows > 0 && entry.Rules != current || held.Rows > entry.Rows && t.State.InsertRules != current
}

// ruledReadings returns the readings with rules by which the day's rows may have been counted.
func (t *transaction) ruledReadings() (ruled []state.Reading) {
	readings := t.readings()
	readings.Add(t.currentReading(true))
	for _, id := range slices.Sorted(maps.Keys(readings)) {
		if readings[id].RulesID() == id {
			ruled = append(ruled, readings[id])
		}
	}
	return ruled
}

// withErased returns what becomes the day's with a write that keeps rows out on request. They count as deleted from then on.
func (t *transaction) withErased(ctx context.Context, erased engine.Tombstones) (next state.Next, err error) {
	if len(erased) == 0 {
		return next, nil
	}
	if r := t.State.Receipt; r != nil {
		next.Receipt = new(*r)
		next.Receipt.TableFiles = "" // The ledger no longer accounts for the day, even if no file is added.
	}
	next.Edits, err = t.addTombstones(ctx, erased)
	return next, err
}
