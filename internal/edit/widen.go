package edit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/warehouse"
)

// Widening gives a dataset's table the wider types of its config. It bars all other work, checks every day,
// changes the catalog, rewrites each day under its lock, and lifts the bar. Each step can be repeated.
type Widening struct {
	table.Widening
	// Rewrites is false if every reader is documented to take the old files as they are.
	Rewrites bool

	h            *Handle
	narrow, wide *day.Dataset
	wider        []schema.Column
}

// PlanWidening returns the widening that was cut short, or else the one that the config asks for. It changes nothing.
// From is empty if the table has the config's types.
func (h *Handle) PlanWidening(ctx context.Context) (*Widening, error) {
	if !h.IsDataset() {
		return nil, fault.New(fault.Usage, "%s is not a dataset of this config: name one of %s", h.name, listed(h.project.Config.Names()))
	}
	stored, err := h.definitions().Load(ctx, h.name)
	if err != nil {
		return nil, err
	}
	w := &Widening{h: h, Widening: table.Widening{ID: table.NewStagingID(), From: map[string]string{}, To: map[string]string{}}}
	wants := h.dataset.Lines.Format.Meaning(h.dataset.Config.FormatSpec()).Columns
	switch {
	case stored == nil:
	case stored.Widening != nil && stored.Widening.Checked:
		w.Widening = *stored.Widening
		for name, kind := range w.To {
			if wants[name].Type != kind {
				return nil, fault.New(fault.Usage, "column %s of %s is being widened to %s: give it that type in the config, and widen again",
					name, h.name, kind)
			}
		}
	case stored.Reading != nil:
		for name, has := range stored.Reading.Columns {
			if want, kept := wants[name]; kept && want.Type != has.Type {
				w.From[name], w.To[name] = has.Type, want.Type
			}
		}
	}
	if w.narrow, err = h.project.DatasetToWiden(ctx, h.name, w.From); err != nil {
		return nil, err
	}
	if w.wide, err = h.project.DatasetToWiden(ctx, h.name, nil); err != nil {
		return nil, err
	}
	return w, w.check(ctx)
}

func (w *Widening) check(ctx context.Context) error {
	for _, name := range slices.Sorted(maps.Keys(w.From)) {
		from, _ := w.narrow.Definition.Field(name)
		to, _ := w.wide.Definition.Field(name)
		if from.Type == to.Type {
			return fault.New(fault.Usage, "column %s of %s is stored alike as %s and %s, so there is nothing to rewrite: "+
				"raise the dataset's revision to accept the change, and run", name, w.h.name, w.From[name], w.To[name])
		}
		if err := w.checkDaysStay(ctx, from); err != nil {
			return err
		}
		if !table.IsWider(from.Type, to.Type) {
			return fault.New(fault.Usage, "column %s of %s cannot be widened from %s to %s, since only int becomes bigint or double, "+
				"and any other type string: put it back, and add a column that reads the same field with `from`",
				name, w.h.name, w.From[name], w.To[name])
		}
		// Athena documents no reading of a plain table's Parquet by another type than its partition has.
		w.Rewrites = w.Rewrites || to.Type != schema.BigInt || store.IsS3(w.wide.Config.Warehouse) && !w.wide.Config.Transactional
		w.wider = append(w.wider, to)
	}
	if w.Checked {
		return nil
	}
	if draft, err := w.h.definitions().Load(ctx, w.h.name+warehouse.DraftSuffix); err != nil {
		return err
	} else if draft != nil {
		return fault.New(fault.Usage, "%s has a conversion that is not finished: put the old types back and run `daybook convert %[1]s` first", w.h.name)
	}
	if _, err := w.narrow.Inspect(ctx); errors.Is(err, table.ErrWidening) {
		return fault.New(fault.Usage, "table %s has no record of how its columns were read: put the old types back and run any day once", w.h.name)
	} else if err != nil {
		return err
	}
	for _, column := range w.wider {
		if err := w.narrow.CheckStillErases(ctx, column); err != nil {
			return err
		}
	}
	return nil
}

// checkDaysStay refuses to take a time away from files that have their day by it, which another day would load again.
func (w *Widening) checkDaysStay(ctx context.Context, column schema.Column) error {
	if w.Checked || column.Type != schema.Timestamp && column.Type != schema.Date {
		return nil
	}
	had, err := w.h.lock.States.HadUndated(ctx)
	if err == nil && had {
		return fault.New(fault.Usage, "%s has files with no date in their names, which column %s may have given their day: "+
			"put it back, and add a string that reads the same field with `from`", w.h.name, column.Name)
	}
	return err
}

// Run carries the widening out, and calls done after each day that it has rewritten.
// It returns a message for each day that then differs from its ledger.
func (w *Widening) Run(ctx context.Context, done func(calendar.Day)) (mismatches []string, err error) {
	if !w.Checked {
		if err := w.begin(ctx); err != nil || len(w.From) == 0 {
			return nil, err
		}
	}
	if err := w.changeTypes(ctx); err != nil {
		return nil, err
	}
	days, err := w.h.allDays(ctx)
	if err != nil {
		return nil, err
	}
	for i := 0; w.Rewrites && i < len(days); i++ {
		var mismatch string
		err := table.UntilUncontended(func() (err error) {
			mismatch, err = w.wide.Widen(ctx, days[i], w.ID, w.narrow.Definition.Columns)
			return err
		})
		if err != nil {
			return mismatches, fmt.Errorf("%s %s: %w; widen again to finish", w.h.name, days[i], err)
		}
		if mismatch != "" {
			mismatches = append(mismatches, mismatch)
		}
		done(days[i])
	}
	if filled, err := w.wide.Table.Days(ctx); err != nil {
		return mismatches, err
	} else if len(filled) > 0 { // For the view, which no run may come to bring up to date.
		if err := w.wide.Table.Ensure(ctx, slices.Max(filled)); err != nil {
			return mismatches, err
		}
	}
	return mismatches, w.amend(ctx, func(d *table.Definition) { d.Widening = nil })
}

// begin bars other work and checks every day. If one fails, it lifts the bar, and the table is as it was.
func (w *Widening) begin(ctx context.Context) error {
	stored, err := w.h.definitions().Load(ctx, w.h.name)
	switch {
	case err != nil || stored == nil || stored.Widening == nil && len(w.From) == 0:
		return err
	case stored.Widening != nil && stored.Widening.Checked:
		return w.overtaken()
	}
	if stored.Widening = &w.Widening; len(w.From) == 0 { // The config was put back after a kill.
		stored.Widening = nil
	}
	if err := w.h.definitions().Save(ctx, w.h.name, *stored); err != nil || stored.Widening == nil {
		return err
	}
	if err := w.checkDays(ctx); err != nil {
		return errors.Join(err, w.amend(context.WithoutCancel(ctx), func(d *table.Definition) {
			if !d.Widening.Checked {
				d.Widening = nil
			}
		}))
	}
	return w.amend(ctx, func(d *table.Definition) { d.Widening.Checked = true })
}

func (w *Widening) checkDays(ctx context.Context) error {
	if _, err := w.narrow.Inspect(ctx); err != nil { // Another widening may have come and gone since the plan.
		return err
	}
	days, err := w.h.allDays(ctx)
	if err != nil {
		return err
	}
	for _, date := range days {
		if err := table.UntilUncontended(func() error { return w.narrow.CheckWidenable(ctx, date, w.Rewrites) }); err != nil {
			return fmt.Errorf("nothing was widened, because of %s %s: %w", w.h.name, date, err)
		}
	}
	return nil
}

func (w *Widening) changeTypes(ctx context.Context) error {
	// The catalog is changed as the kind of table that the config says, which may have changed since a kill.
	if plain, err := w.h.Tables.IsPlain(ctx, w.h.name); err != nil {
		return err
	} else if plain == w.wide.Config.Transactional {
		if _, err := w.wide.Inspect(ctx); err != nil {
			return err
		}
	}
	if err := table.UntilUncontended(func() error { return w.h.Tables.Widen(ctx, *w.wide.Definition, w.wider) }); err != nil {
		return err
	}
	return w.amend(ctx, func(d *table.Definition) {
		d.Columns = table.Widened(d.Columns, w.wider)
		for name, kind := range w.To {
			column := d.Reading.Columns[name]
			column.Type = kind
			d.Reading.Columns[name] = column
		}
	})
}

// amend changes the table's definition, as long as that has this widening.
func (w *Widening) amend(ctx context.Context, change func(*table.Definition)) error {
	stored, err := w.h.definitions().Load(ctx, w.h.name)
	if err != nil {
		return err
	}
	if stored == nil || stored.Widening == nil || stored.Widening.ID != w.ID {
		return w.overtaken()
	}
	change(stored)
	return w.h.definitions().Save(ctx, w.h.name, *stored)
}

func (w *Widening) overtaken() error {
	return fault.New(fault.Contended, "another process is widening %s, or has just done so: widen again to be sure that it is finished", w.h.name)
}
