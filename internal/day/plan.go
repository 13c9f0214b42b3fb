package day

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/state"
)

// Fingerprint is what a plan was made from.
type Fingerprint struct {
	SourceListing string `json:"source_listing"`
	TableFiles    string `json:"table_files"` // Of the table that it writes to.
	// Accounted means that those files are none or the ledger's. A query's word on what they hold
	// is not enough to leave out the join, because it sees nothing of a partition dropped under it.
	Accounted bool `json:"accounted,omitempty"`
	// Cut is a digest of its batches. Runs with another engine or batch_size cut the same objects otherwise,
	// so that a batch which one has not inserted can hold objects that the other has.
	Cut string `json:"cut,omitempty"`
	// Rules names the dataset's rules, and the requests to erase that stood.
	Rules string `json:"rules,omitempty"`
	// Staging is set for a rebuild, and Replaces is then the digest of the day's own files.
	Staging  string `json:"aside,omitempty"`
	Replaces string `json:"replaces,omitempty"`
	// DiscardEdits lets the rebuild undo what statements did to the day.
	DiscardEdits bool `json:"discard_edits,omitempty"`
	// DropsHalfRows means that what is staged is a copy of the day's rows, without the state's HalfRows.
	DropsHalfRows bool `json:"drops_half_rows,omitempty"`
	// Merges means that it is a copy of all of them, in fewer files.
	Merges bool `json:"merges,omitempty"`
	// Open means that the run does not close the day, and Tick that it is a tick's.
	Open bool `json:"open,omitempty"`
	Tick bool `json:"tick,omitempty"`
}

func (f Fingerprint) id() string {
	return f.SourceListing + "-" + f.TableFiles + f.Staging + f.Cut + f.Rules
}

// Plan is what a day needs.
type Plan struct {
	// Proven is set, alone, when the receipt still holds and there is nothing to do.
	Proven      *Result     `json:"proven,omitempty"`
	Fingerprint Fingerprint `json:"basis,omitzero"`
	TableRows   int64       `json:"table_rows"`
	Bytes       int64       `json:"bytes"` // Of the objects to read.
	Parts       []Part      `json:"parts,omitempty"`
}

// Options say how far a run may go.
type Options struct {
	Replace      bool `json:"replace,omitempty"`       // Rebuild the whole day.
	DiscardEdits bool `json:"discard_edits,omitempty"` // Rebuild it even if it was edited.
	// Tick is a run that comes every few minutes. It closes no day, and leaves small files to the run that does.
	Tick bool `json:"tick,omitempty"`
	// At is a time before the listing, by the workflow's clock. Zero is now.
	At time.Time `json:"at,omitzero"`
}

// EnsurePartitions finds the objects that no receipt covers, cuts them into batches,
// and makes both them and the day's table files visible to queries.
func (d *Dataset) EnsurePartitions(ctx context.Context, day calendar.Day, options Options) (Plan, error) {
	t, err := d.begin(ctx, day, options.Replace && options.DiscardEdits)
	if errors.Is(err, errDropped) {
		return Plan{Proven: &Result{Dataset: d.Config.Name, Day: day, State: Dropped}}, nil
	}
	if err != nil {
		return Plan{}, err
	}
	defer t.End(ctx)
	open := options.leavesOpen(day) // Before the listing, which is only then known to be of the whole day.
	plan, err := t.plan(ctx, options, open)
	if err == nil && plan.Proven == nil {
		plan.Fingerprint.Open, plan.Fingerprint.Tick, plan.Fingerprint.Rules = open, options.Tick, t.rulesID()
	}
	if err == nil && plan.Proven != nil && !options.Tick { // The workspace may be that of a rebuild or a merge.
		err = t.releaseWorkspace(ctx)
	}
	return plan, err
}

func (t *transaction) plan(ctx context.Context, options Options, open bool) (Plan, error) {
	replace := options.Replace
	seen, err := t.list(ctx)
	if err != nil {
		return Plan{}, err
	}
	if options.Tick && t.isUntouched(seen) {
		return Plan{Proven: &Result{Dataset: t.Config.Name, Day: t.Day, State: Open}}, nil
	}
	if outside, err := t.needsNoReceipt(ctx, seen); outside || err != nil {
		return Plan{Proven: &Result{Dataset: t.Config.Name, Day: t.Day, State: Empty}}, err
	}
	// Files in a partition that the catalog does not know are invisible, to users and to the join.
	if len(seen.files) > 0 {
		if err := t.Table.Ensure(ctx, t.Day); err != nil {
			return Plan{}, err
		}
	}
	if !replace && t.proves(seen.sourceListing, seen.tableFiles) {
		if options.Tick && t.State.Problem == nil {
			return Plan{Proven: new(t.ResultOf(t.State))}, nil
		}
		result, err := t.reaffirm(ctx, open)
		if err == nil && t.isToBeMerged(options.Tick) {
			return t.planMerge(ctx, seen)
		}
		return Plan{Proven: &result}, err
	}

	ledger, err := t.Ledger(ctx)
	if err != nil {
		return Plan{}, err
	}
	if err := t.checkNoPackedCopy(seen.Objects, ledger); err != nil {
		return Plan{}, err
	}
	var held engine.ObjectCounts
	if replace {
		held, err = t.heldForRebuild(ctx, seen, ledger)
	} else {
		held, err = t.tableRows(ctx, seen.files, ledger, engine.Selection{})
	}
	if err != nil {
		return Plan{}, err
	}
	fresh, known := outstanding(seen.Objects, ledger, held)
	hasWork := len(fresh)+len(known) > 0
	var packed archived // An ordinary run carries the rows of archived objects, so it needs no thaw.
	if replace {
		if packed, err = t.readArchive(ctx, seen, ledger, held); err != nil {
			return Plan{}, err
		}
	}
	if replace && (len(seen.Objects)+len(seen.files) > 0 || packed.isNeeded()) || hasWork && t.Config.Strategy == config.Replace {
		plan, err := t.planRebuild(ctx, seen, ledger, held, packed, options)
		if errors.Is(err, errMaxScan) && t.proves(seen.sourceListing, seen.tableFiles) {
			err = &fault.Error{Kind: fault.Refused, Err: err} // The day is complete without the rebuild.
		}
		return plan, err
	}
	for _, o := range known {
		if t.isUnderOtherRules(ledger[o.Name], held[o.Name]) {
			plan, err := t.planRebuild(ctx, seen, ledger, held, packed, options)
			if err != nil {
				err = fmt.Errorf("%s is partly loaded under other rules, so only a rebuild can add the rest: %w", t.Source.URL(o.Key), err)
			}
			return plan, err
		}
	}
	if err := t.checkUpdatesKept(ledger, held); err != nil {
		return Plan{}, err
	}
	if len(t.State.HalfRows) > 0 && len(seen.files) > 0 {
		return t.planDropHalfRows(ctx, seen, held)
	}
	if err := t.checkReadable(ctx, seen.Objects, slices.Concat(fresh, known), ledger, held); err != nil {
		return Plan{}, err
	}
	if err := t.checkOnlyGrown(ctx, slices.Concat(fresh, known), ledger, held); err != nil {
		return Plan{}, err
	}
	if err := t.afford(ctx, t.priceLeft(ctx, fresh, t.freshPasses()).Plus(t.priceLeft(ctx, known, t.knownPasses()))); err != nil {
		return Plan{}, err
	}

	plan := Plan{
		Fingerprint: Fingerprint{SourceListing: seen.sourceListing, TableFiles: seen.tableFiles, Accounted: t.accountsFor(seen.files)},
		TableRows:   held.Total().Rows - t.State.Edits.Deleted.Rows,
	}
	if hasWork && len(seen.files) == 0 {
		if err := t.Table.Ensure(ctx, t.Day); err != nil {
			return Plan{}, err
		}
	}
	// Known objects go first: if one was rewritten, the run stops before it has added anything.
	if err := t.addParts(ctx, &plan, known, Part{Known: true}); err != nil {
		return Plan{}, err
	}
	err = t.addParts(ctx, &plan, fresh, Part{})
	plan.Fingerprint.Cut = digestOf(plan.Parts)
	return plan, err
}

// outstanding returns the objects to read: those with no rows in the table, and those with some.
func outstanding(objects []source.Object, ledger state.Ledger, held engine.ObjectCounts) (fresh, known []source.Object) {
	for _, o := range objects {
		rows := held[o.Name].Rows
		switch entry := ledger[o.Name]; {
		case entry.Covers(o) && rows >= entry.Rows:
			// Whole, or wrong in a way that no insert can mend.
		case rows == 0:
			fresh = append(fresh, o)
		default:
			known = append(known, o)
		}
	}
	return fresh, known
}

// checkReadable stops before any write if the objects to read are archived, renamed, or of another format.
func (t *transaction) checkReadable(ctx context.Context, all, toRead []source.Object, ledger state.Ledger, held engine.ObjectCounts) error {
	var archived []string
	for _, o := range toRead {
		if o.Archived {
			archived = append(archived, t.Source.URL(o.Key))
		}
	}
	if len(archived) > 0 {
		return fault.New(fault.Failed, "in Glacier and not restored, so unreadable: %s; restore from the archive and run again",
			fault.List(archived))
	}
	if t.Lines == nil {
		return nil
	}
	if err := t.checkNotRenamed(ctx, all, toRead, ledger, held); err != nil {
		return err
	}
	unseen := slices.DeleteFunc(slices.Clone(toRead), func(o source.Object) bool { return ledger[o.Name].Covers(o) || held[o.Name].Rows > 0 })
	return t.Lines.CheckFormat(ctx, unseen)
}
