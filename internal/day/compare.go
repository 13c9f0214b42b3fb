package day

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/state"
)

// A sum says only that an object's values differ. The checks in this file compare them column by column, in this process.

// adoptValues is for objects that differ from the table and have no sum in the ledger, as those of format version 1.
// If their rows are what an earlier parser or config made of them, less what was deleted or cleared, the table's sum
// becomes theirs. Otherwise they are findings, unless there is no telling: then only their lines are proven.
func (t *transaction) adoptValues(ctx context.Context, objects []source.Object, e evidence) error {
	version1 := !t.State.NoVersion1Rows
	found, byRules := map[string]engine.Comparison{}, map[string][]source.Object{}
	for _, o := range objects {
		byRules[e.read[o.Name].Rules] = append(byRules[e.read[o.Name].Rules], o)
	}
	for rules, some := range byRules {
		compared, err := t.compareInEditions(ctx, some, t.readingUnder(rules, e.readings), version1)
		if err != nil {
			return err
		}
		maps.Copy(found, compared)
	}
	for _, o := range objects {
		entry, have := e.read[o.Name], e.held[o.Name]
		recorded, compared := e.ledger[o.Name], found[o.Name]
		// A row that has been swapped for its unparsed record passes the comparison.
		blanked := recorded.Matches(have) && have.Unparsed > recorded.Unparsed
		switch {
		case compared.Differ == nil && !blanked: // The engine's own count must then agree, which also checks their partitions.
			entry.Values, entry.Offset = compared.Values, entry.Values+entry.Offset-compared.Values
		case t.State.Edits.Updated || version1 && t.Config.Revision > 1:
			entry.ForgetValues()
		default:
			e.columns[o.Name] = compared.Differ
		}
		e.read[o.Name] = entry
	}
	return nil
}

// compareInEditions also tries the preset's first edition, which left the fields of its later columns in extra_fields.
func (t *transaction) compareInEditions(
	ctx context.Context, objects []source.Object, reading state.Reading, version1 bool,
) (map[string]engine.Comparison, error) {
	found, err := t.compareAsLoaded(ctx, objects, reading, version1)
	if err != nil || reading.Edition == 0 || !reading.Rules.IsZero() { // A reading with rules is the one that made the rows.
		return found, err
	}
	reading.Edition = 0
	differing := slices.DeleteFunc(slices.Clone(objects), func(o source.Object) bool { return found[o.Name].Differ == nil })
	again, err := t.compareAsLoaded(ctx, differing, reading, version1)
	if err != nil && isPassing(ctx, err) {
		return nil, err
	}
	takeAgreeing(found, again)
	return found, nil
}

// takeAgreeing replaces an object's comparison with that under another reading, if no column differs there.
func takeAgreeing(found, again map[string]engine.Comparison) {
	for name, comparison := range again {
		if comparison.Differ == nil {
			found[name] = comparison
		}
	}
}

// compareAsLoaded compares each object with its rows. A column that is NULL in all of an object's rows
// may have been added to the config later, so the object is also read without it, which moves its field to extra_fields.
func (t *transaction) compareAsLoaded(
	ctx context.Context, objects []source.Object, reading state.Reading, version1 bool,
) (map[string]engine.Comparison, error) {
	found, err := t.compareColumns(ctx, objects, reading, version1)
	if err != nil {
		return nil, err
	}
	for _, onlyIfDiffers := range []bool{false, true} {
		narrower, byReading := state.Readings{}, map[string][]source.Object{}
		for _, o := range objects {
			without, comparison := reading, found[o.Name]
			without.Format.Columns = slices.DeleteFunc(slices.Clone(reading.Format.Columns), func(c format.ColumnSpec) bool {
				name := c.ColumnName()
				return slices.Contains(comparison.Empty, name) && !slices.Contains(reading.Without, name) &&
					(!onlyIfDiffers || slices.Contains(comparison.Differ, name))
			})
			if comparison.Differ != nil && len(without.Format.Columns) < len(reading.Format.Columns) {
				id := narrower.Add(without)
				byReading[id] = append(byReading[id], o)
			}
		}
		for id, some := range byReading {
			again, err := t.compareColumns(ctx, some, narrower[id], version1)
			if err != nil && isPassing(ctx, err) {
				return nil, err
			}
			takeAgreeing(found, again) // There are none if the objects cannot be read without those columns.
		}
	}
	return found, nil
}

func (t *transaction) compareColumns(
	ctx context.Context, objects []source.Object, reading state.Reading, version1 bool,
) (map[string]engine.Comparison, error) {
	if len(objects) == 0 {
		return nil, nil
	}
	batch, err := t.readBy(ctx, engine.NewBatch(t.Day, objects), reading)
	if err != nil {
		return nil, err
	}
	if batch.Deleted, err = t.Tombstones(ctx); err != nil {
		return nil, err
	}
	return t.Local.CompareColumns(ctx, batch, version1)
}

// maxNamed is more objects than a message lists.
const maxNamed = 10

// nameColumns adds to the first findings the columns in which their objects differ. It needs the raw objects, and
// cannot tell damage from an UPDATE. The findings stand without it, so it reports no error.
func (t *transaction) nameColumns(ctx context.Context, e evidence, v verdict) verdict {
	byReading, columns := map[string][]source.Object{}, maps.Clone(e.columns)
	for _, f := range v.findings[:min(len(v.findings), maxNamed)] {
		entry := e.expect(f.object)
		readable := entry.Covers(e.listed[f.object]) || t.inArchive[f.object]
		if f.inValues() && columns[f.object] == nil && readable && !t.State.Edits.Updated {
			byReading[entry.Reading] = append(byReading[entry.Reading], entry.Object())
		}
	}
	for id, objects := range byReading {
		if reading, known := e.readings[id]; known {
			found, _ := t.compareColumns(ctx, objects, reading, false)
			for name, comparison := range found {
				columns[name] = comparison.Differ
			}
		}
	}
	for i, f := range v.findings {
		v.findings[i].columns = strings.Join(columns[f.object], ", ")
	}
	return v
}
