package day

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/keys"
	"github.com/daybook/daybook/internal/source/lines"
	"github.com/daybook/daybook/internal/state"
)

// A row's identity includes its object's name, so the same lines under a new name would be inserted again.
// The checks in this file stop a run before that happens.

// Bounds on the objects that one run opens for these checks. A move or a rotation shows in the first few.
const (
	maxCompared = 100
	maxPeeked   = 1000
)

// checkOnlyGrown asks the ledger whether a changed object only grew, where the table has lost the rows that could tell.
func (t *transaction) checkOnlyGrown(ctx context.Context, toRead []source.Object, ledger state.Ledger, held engine.ObjectCounts) error {
	for _, o := range toRead {
		entry := ledger[o.Name]
		if t.Lines == nil || !entry.Proven() || entry.Covers(o) || held[o.Name].Rows >= entry.Rows {
			continue
		}
		if grown, err := t.startsWith(ctx, o, entry.Counts); err != nil {
			return err
		} else if !grown {
			return fault.New(fault.Mismatch, "%s was rewritten, and the table has lost some of its %s; %s",
				o.Name, english.Plural(int(entry.Rows), "row", ""), t.repairAdvice())
		}
	}
	return nil
}

func (t *transaction) checkNotRenamed(ctx context.Context, all, toRead []source.Object, ledger state.Ledger, held engine.ObjectCounts) error {
	var come []source.Object
	for _, o := range toRead {
		if _, seen := ledger[o.Name]; !seen && held[o.Name].Rows == 0 {
			come = append(come, o)
		}
	}
	if len(come) == 0 {
		return nil
	}
	gone := maps.Clone(held)
	for _, o := range all {
		delete(gone, o.Name)
	}
	maps.DeleteFunc(gone, func(_ string, counts engine.Counts) bool { return counts.Rows == 0 })
	if err := t.checkRotation(come, gone); err != nil {
		return err
	}
	if err := t.checkMoved(ctx, come, gone, ledger); err != nil {
		return err
	}
	if err := t.checkOtherLayouts(ctx, come); err != nil {
		return err
	}
	if err := t.checkOtherDays(ctx, come); err != nil {
		return err
	}
	return t.checkRedated(ctx, come)
}

// checkOtherDays stops when another day has an undated file as it is now. A later revision can read its first time otherwise.
func (t *transaction) checkOtherDays(ctx context.Context, come []source.Object) error {
	undated := byName(slices.DeleteFunc(slices.Clone(come), func(o source.Object) bool { return !o.Undated }))
	if t.Config.Revision <= 1 || len(undated) == 0 {
		return nil
	}
	days, err := t.States.Days(ctx)
	if err != nil {
		return err
	}
	for _, day := range slices.DeleteFunc(days, func(day calendar.Day) bool { return day == t.Day }) {
		entries, err := t.States.Undated(ctx, day)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			o, isBack := undated[entry.Name]
			if !isBack {
				continue
			}
			same := entry.Covers(o)
			if !same {
				if same, err = t.startsWith(ctx, o, entry.Counts); err != nil {
					return err
				}
			}
			if same {
				return fault.New(fault.Failed, "%s already has the rows of %s, whose first time the config now reads otherwise, so they would double: "+
					"put the settings back, or give the dataset another name to load it afresh", day, t.Source.URL(o.Key))
			}
		}
	}
	return nil
}

// checkOtherLayouts stops when an earlier layout gave a new object to another day, which has its rows.
func (t *transaction) checkOtherLayouts(ctx context.Context, come []source.Object) error {
	templates, err := t.States.OtherLayouts(ctx, t.Config.Layout)
	if err != nil {
		return err
	}
	elsewhere := map[calendar.Day][]source.Object{}
	for _, template := range templates {
		other, err := keys.Parse(template)
		if err != nil {
			return err
		}
		for _, o := range come {
			if day, ok := other.Day(o.Key); ok && day != t.Day {
				elsewhere[day] = append(elsewhere[day], o)
			}
		}
	}
	for _, day := range slices.Sorted(maps.Keys(elsewhere)) {
		state, err := t.States.Load(ctx, day)
		if err != nil {
			return err
		}
		ledger, err := t.States.Ledger(ctx, state)
		if err != nil {
			return err
		}
		for _, o := range elsewhere[day] {
			if ledger[o.Name].Rows > 0 {
				return fault.New(fault.Failed, "%s already has the rows of %s, from another layout, so they would double: "+
					"put layout back, or give the dataset another name to load it afresh", day, t.Source.URL(o.Key))
			}
		}
	}
	return nil
}

// checkRotation stops when an undated file has gone and new undated ones have come, whatever they hold.
func (t *transaction) checkRotation(come []source.Object, gone engine.ObjectCounts) error {
	var undated []string
	for _, o := range come {
		if o.Undated {
			undated = append(undated, o.Key)
		}
	}
	if len(undated) == 0 {
		return nil
	}
	left := slices.DeleteFunc(slices.Sorted(maps.Keys(gone)), t.Lines.NamesDay)
	if len(left) == 0 {
		return nil
	}
	return fault.New(fault.Failed, "%s has gone from %s and %s has appeared, which looks like log rotation and would double rows: "+
		"if these are the same lines, give the file its old name back; if they are new, put the date in its name",
		fault.List(left), t.Day, fault.List(undated))
}

// checkMoved stops when a new object has the file name or the size of one that has gone, and starts with its lines.
func (t *transaction) checkMoved(ctx context.Context, come []source.Object, gone engine.ObjectCounts, ledger state.Ledger) error {
	byBase, bySize := map[string][]string{}, map[int64][]string{}
	for _, name := range slices.Sorted(maps.Keys(gone)) {
		base := fileName(source.Object{Name: name})
		byBase[base] = append(byBase[base], name)
		bySize[ledger[name].Size] = append(bySize[ledger[name].Size], name)
	}
	compared := 0
	for _, o := range come {
		for _, name := range slices.Concat(byBase[fileName(o)], bySize[o.Size]) {
			if compared++; compared > maxCompared {
				return nil
			}
			if err := t.checkNotCopyOf(ctx, o, name, t.Day, gone[name]); err != nil {
				return err
			}
			if err := t.checkComparable(ctx, o, ledger[name]); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkComparable stops when a new object has both the file name and the size of one whose rows were hashed with a key that is gone.
func (t *transaction) checkComparable(ctx context.Context, o source.Object, gone state.Entry) error {
	if o.Size != gone.Size || path.Base(o.Name) != path.Base(gone.Name) {
		return nil
	}
	if _, err := t.keyFor(ctx, t.readings()[gone.Rules].Rules, false); err == nil || isPassing(ctx, err) {
		return err
	}
	return fault.New(fault.Failed, "%s has the name and the size of %s, which %s has under an earlier mask key, so it may have been moved "+
		"and would double rows: give it its old name back, or if its lines are new, another file name", t.Source.URL(o.Key), gone.Name, t.Day)
}

// checkRedated stops when an undated file that some day holds comes back with a date in its name, as logrotate's dateext does.
func (t *transaction) checkRedated(ctx context.Context, come []source.Object) error {
	if had, err := t.States.HadUndated(ctx); err != nil || !had {
		return err
	}
	undated := map[calendar.Day][]state.Entry{}
	for _, o := range come[:min(len(come), maxPeeked)] {
		if o.Undated {
			continue
		}
		day, err := t.Lines.FirstDay(ctx, o)
		if err != nil {
			return err
		}
		if _, loaded := undated[day]; !loaded && day != "" {
			if undated[day], err = t.States.Undated(ctx, day); err != nil {
				return err
			}
		}
		for _, entry := range undated[day] {
			if stem, _, _ := strings.Cut(path.Base(entry.Name), "."); strings.Contains(o.Name, stem) {
				if err := t.checkNotCopyOf(ctx, o, entry.Name, day, entry.Counts); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (t *transaction) checkNotCopyOf(ctx context.Context, o source.Object, name string, day calendar.Day, rows engine.Counts) error {
	if same, err := t.startsWith(ctx, o, rows); err != nil || !same {
		return err
	}
	return fault.New(fault.Failed, "%s holds the lines that %s already has from %s, so it was moved or renamed and would double rows: "+
		"give it its old name back, set source to the folder that it was, or list it under exclude", t.Source.URL(o.Key), day, name)
}

// startsWith reports whether the object's first lines are those that were counted.
func (t *transaction) startsWith(ctx context.Context, o source.Object, want engine.Counts) (bool, error) {
	readings := append([]state.Reading{{}}, t.ruledReadings()...)
	if format.Edition(t.Config.Format) > 0 { // The first edition took some headers for records.
		readings = append(readings, state.Reading{Format: t.Config.FormatSpec()})
	}
	for i, reading := range readings {
		got, err := t.countLines(ctx, o, reading, want.Rows)
		if err == nil && got.Matches(want) {
			return true, nil
		}
		if err != nil && (i == 0 || isPassing(ctx, err)) { // An earlier key may be gone, and an earlier edition reads fewer forms.
			return false, err
		}
	}
	return false, nil
}

// countLines reads up to limit rows of an object in this process. A blank reading counts its lines as the config splits them.
func (t *transaction) countLines(ctx context.Context, o source.Object, reading state.Reading, limit int64) (engine.Counts, error) {
	if reading.Format.Name != "" {
		batch, err := t.readBy(ctx, engine.NewBatch(t.Day, []source.Object{o}), reading)
		if err != nil {
			return engine.Counts{}, err
		}
		return t.Local.CountStart(ctx, batch, limit)
	}
	errEnough := errors.New("enough lines")
	var counts engine.Counts
	err := t.Lines.Read(ctx, t.locate(o)[0], func(line []byte) error {
		if counts.Rows == limit {
			return errEnough
		}
		counts.AddLine(lines.Checksum(line))
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return counts, err
}
