package day

import (
	"context"
	"slices"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
)

// SkipReason is why a raw object must stay. The empty one is none.
type SkipReason string

// What a dataset's own records can hold against an object.
const (
	SkipBusy    SkipReason = "busy"              // A write or a rebuild is under way, or was cut short.
	SkipProblem SkipReason = "problem"           // The day's last run failed or found a mismatch.
	SkipUndated SkipReason = "undated"           // Its name may be used again, as a rotated log's is.
	SkipUnread  SkipReason = "unread"            // No receipt has it.
	SkipChanged SkipReason = "changed"           // It is not as it was proven, or was never compared with its rows.
	SkipTable   SkipReason = "table_differs"     // The table does not hold what the ledger says.
	SkipMisread SkipReason = "reads_differently" // It has not changed, yet gives other records than the ledger has.

	SkipOpen      SkipReason = "open"       // No run has closed the day.
	SkipDropped   SkipReason = "dropped"    // The day has left the table, so the object is the only copy.
	SkipLinesOnly SkipReason = "lines_only" // Its records are in the table, but their values there are not proven.
)

// RetentionCheck finds out which of a day's raw objects the table can stand in for.
type RetentionCheck struct {
	tx      *transaction
	meter   *cost.Meter
	seen    listing
	ledger  state.Ledger
	counted bool
	differs bool
	misread map[string]bool // By name.
	derived *evidence       // Of the objects that the ledger has no value sums for. Nil once those are stored.

	// LinesSuffice lets objects go whose values are not proven.
	LinesSuffice bool
}

// OpenRetentionCheck reads the day's records and lists it. It runs no query, writes nothing, and finishes nobody's write.
func (d *Dataset) OpenRetentionCheck(ctx context.Context, day calendar.Day) (*RetentionCheck, error) {
	own, meter := cost.Attach(ctx) // The checks of several datasets share the meter of ctx.
	t, err := d.open(own, day)
	if err != nil {
		return nil, err
	}
	if err := t.CheckEditsKnown(); err != nil {
		return nil, err
	}
	if err := t.loadErasures(ctx); err != nil {
		return nil, err
	}
	c := &RetentionCheck{tx: t, meter: meter}
	if c.seen, err = t.list(ctx); err != nil {
		return nil, err
	}
	c.ledger, err = t.Ledger(ctx)
	return c, err
}

// Objects returns the day's objects, sorted by name.
func (c *RetentionCheck) Objects() []source.Object { return c.seen.Objects }

// KeptOut returns how many of a proven object's records its rules skipped and withheld, and whether they masked its rows.
func (c *RetentionCheck) KeptOut(o source.Object) (skipped, withheld int64, masked bool) {
	entry := c.ledger[o.Name]
	return entry.SkippedRows, entry.Withheld, c.tx.State.Receipt.Readings[entry.Rules].Rules.Masks()
}

// SkipReason returns what is known so far against one of the day's objects.
func (c *RetentionCheck) SkipReason(o source.Object) SkipReason {
	state := c.tx.State
	entry, recorded := c.ledger[o.Name]
	switch {
	case state.Edits.Dropped:
		return SkipDropped
	case state.Problem != nil:
		return SkipProblem
	case state.Receipt != nil && state.Receipt.Open:
		return SkipOpen
	case c.tx.isBeingWritten() || state.Progress != nil:
		return SkipBusy
	case o.Undated:
		return SkipUndated
	case !recorded:
		return SkipUnread
	case !entry.Covers(o):
		return SkipChanged
	case c.differs:
		return SkipTable
	case c.misread[o.Name]:
		return SkipMisread
	case c.counted && entry.LinesOnly() && !c.LinesSuffice:
		return SkipLinesOnly
	}
	return ""
}

// CheckTable reads every column of the day's rows, once, and compares them with the ledger.
// Any difference keeps every object of the day, since a repair may need any of its objects.
func (c *RetentionCheck) CheckTable(ctx context.Context) error {
	if c.counted {
		return nil
	}
	var err error
	if c.misread, err = c.reread(ctx); err != nil {
		return err
	}
	own, spent := cost.Attach(ctx)
	held, err := c.tx.countAsQueried(own, c.seen.files)
	if c.differs = err != nil || !c.ledger.Matches(held); !c.differs {
		err = c.deriveValues(own, held)
	}
	c.meter.Spend(spent.Read().Cost)
	cost.From(ctx).Spend(spent.Read().Cost)
	if err != nil && fault.Classify(err) != fault.Mismatch {
		return err
	}
	c.differs = c.differs || err != nil
	c.counted = true
	return c.Confirm(ctx)
}

func (c *RetentionCheck) deriveValues(ctx context.Context, held engine.ObjectCounts) error {
	e := c.tx.newEvidence()
	e.ledger, e.held = c.ledger, held
	readable := slices.DeleteFunc(slices.Clone(c.seen.Objects), func(o source.Object) bool { return c.misread[o.Name] })
	v, err := c.tx.deriveValues(ctx, readable, &e)
	if c.differs = len(v.findings) > 0; !c.differs && len(e.read) > 0 && err == nil {
		c.ledger, c.derived = v.ledger, &e
	}
	return err
}

// KeepValues stores the value sums that CheckTable has derived.
func (c *RetentionCheck) KeepValues(ctx context.Context) error {
	derived := c.derived
	if c.derived = nil; derived == nil {
		return nil
	}
	return c.tx.keepValues(ctx, *derived)
}

// Confirm returns a Contended error if the day's state or its table's files have changed since they were read.
func (c *RetentionCheck) Confirm(ctx context.Context) error {
	t := c.tx
	files, err := t.Table.Files(ctx, t.Day)
	if err != nil {
		return err
	}
	if store.Digest(files) != c.seen.tableFiles {
		return fault.New(fault.Contended, "the files of %s for %s changed after they were checked", t.Config.Name, t.Day)
	}
	return t.Confirm(ctx)
}

// Expiries returns what has been expired of the day before.
func (c *RetentionCheck) Expiries() []state.Expiry { return c.tx.State.Expiries }

// Begin records, by compare-and-swap, that objects are about to go. Nothing may touch them unless it succeeds.
func (c *RetentionCheck) Begin(ctx context.Context, objects []source.Object, remove, archived bool) (list string, err error) {
	t := c.tx
	if !c.counted || slices.ContainsFunc(objects, func(o source.Object) bool { return c.SkipReason(o) != "" }) {
		return "", fault.New(fault.Failed, "objects of %s %s that are not proven were about to expire: report this as a bug",
			t.Config.Name, t.Day)
	}
	if err := c.KeepValues(ctx); err != nil {
		return "", err
	}
	if list, err = t.States.PutExpiryList(ctx, t.Day, objects); err != nil {
		return "", err
	}
	same := func(e state.Expiry) bool { return e.List == list && e.Delete == remove && e.Archived == archived }
	if !slices.ContainsFunc(t.State.Expiries, same) {
		t.State.Expiries = append(t.State.Expiries, state.Expiry{
			At: time.Now().UTC(), Delete: remove, Archived: archived, Objects: len(objects), Bytes: sizeOf(objects), List: list,
		})
	}
	return list, t.Save(ctx)
}

// Finish records that each object of a list has been seen to.
func (c *RetentionCheck) Finish(ctx context.Context, list string, remove bool) error {
	for i, e := range c.tx.State.Expiries {
		if e.List == list && e.Delete == remove {
			c.tx.State.Expiries[i].Finished = time.Now().UTC()
		}
	}
	return c.tx.Save(ctx)
}

// checkExpiredNotReplaced stops a swap when other lines have come under an expired object's name.
// A rebuild would take them for a correction, and drop rows of which there is no other copy.
func (t *transaction) checkExpiredNotReplaced(ctx context.Context, listed map[string]source.Object, ledger state.Ledger) error {
	for _, expiry := range t.State.Expiries {
		expired, err := t.States.ExpiryList(ctx, t.Day, expiry.List)
		if err != nil {
			return err
		}
		for was := range expired {
			now, back := listed[was.Name]
			if !back || ledger[was.Name].Covers(now) {
				continue
			}
			if same, err := t.startsWith(ctx, now, ledger[was.Name].Counts); err != nil {
				return err
			} else if !same {
				return fault.New(fault.Failed, "%s has other lines than the expired object of that name, "+
					"whose rows a rebuild would drop for good: "+
					"rename it to keep both, or remove %s to let them go",
					t.Source.URL(now.Key), t.States.ExpiryListURL(t.Day, expiry.List))
			}
		}
	}
	return nil
}
