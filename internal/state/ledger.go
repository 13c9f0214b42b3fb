package state

import (
	"iter"
	"maps"
	"strings"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/rowhash"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/store"
)

// Identity is a raw object as it was listed.
type Identity struct {
	Name    string `json:"object"`
	Suffix  string `json:"suffix,omitempty"` // What the key has after Name: the compression suffix.
	Size    int64  `json:"size"`
	Version string `json:"version,omitempty"`
	Undated bool   `json:"undated,omitempty"`
}

// Identify returns what the records keep of an object.
func Identify(o source.Object) Identity {
	return Identity{Name: o.Name, Suffix: strings.TrimPrefix(o.Key, o.Name), Size: o.Size, Version: o.Version, Undated: o.Undated}
}

func identities(objects []source.Object) iter.Seq[Identity] {
	return func(yield func(Identity) bool) {
		for _, o := range objects {
			if !yield(Identify(o)) {
				return
			}
		}
	}
}

// Object returns the object as it was listed.
func (i Identity) Object() source.Object {
	return source.Object{
		Object: store.Object{Key: i.Name + i.Suffix, Size: i.Size, Version: i.Version},
		Name:   i.Name, Undated: i.Undated,
	}
}

// Entry says which rows the table holds of one object. With no Version, those rows
// were counted in the table but have not been compared with the object.
type Entry struct {
	Identity
	engine.Counts
	// Reading is the id of the reading by which the rows' values were proven. Without one, only their lines are.
	Reading string `json:"reading,omitempty"`
	// Rules is the RulesID of the reading that it was loaded by. Unlike Reading, no edit changes it.
	Rules string `json:"rules,omitempty"`
	// Offset is how much more than Values the object itself gives by that reading, as after a DELETE or an UPDATE.
	Offset rowhash.Sum `json:"value_offset,omitempty"`
}

// HasValues reports whether the entry has a sum of values.
func (e Entry) HasValues() bool { return e.Reading != "" }

// LinesOnly reports whether the entry proves rows whose values it does not.
func (e Entry) LinesOnly() bool { return e.Proven() && e.Rows > 0 && !e.HasValues() }

// HasValuesOf reports whether the counts have the entry's values. It is true if the entry has none.
func (e Entry) HasValuesOf(held engine.Counts) bool { return !e.HasValues() || e.Values == held.Values }

// Take records that the table has lost so much of the entry's values, and the object has not.
func (e *Entry) Take(values rowhash.Sum) {
	if e.HasValues() {
		e.Values, e.Offset = e.Values-values, e.Offset+values
	}
}

// ForgetValues leaves only the lines.
func (e *Entry) ForgetValues() { e.Values, e.Offset, e.Reading = 0, 0, "" }

// Proven reports whether the entry's rows were compared with their object.
func (e Entry) Proven() bool { return e.Version != "" }

// Covers reports whether the entry proves the object as it is now.
func (e Entry) Covers(o source.Object) bool {
	listed := Identify(o)
	listed.Version = e.Version
	return e.Proven() && e.Identity == listed && o.HasVersion(e.Version)
}

// equal reports whether both would be stored alike.
func (e Entry) equal(other Entry) bool {
	return e.Identity == other.Identity && e.MatchesValues(other.Counts) && e.Reading == other.Reading && e.Offset == other.Offset &&
		e.Rules == other.Rules && e.SkippedRows == other.SkippedRows && e.Withheld == other.Withheld &&
		e.Unparsed == other.Unparsed && e.Skipped == other.Skipped && e.Invalid == other.Invalid && maps.Equal(e.Misfits, other.Misfits)
}

// Ledger is keyed by source_object. It accounts for every row that the day held when its receipt was written.
type Ledger map[string]Entry

// ObjectCounts returns what the table held.
func (l Ledger) ObjectCounts() engine.ObjectCounts {
	byObject := make(engine.ObjectCounts, len(l))
	for name, entry := range l {
		byObject[name] = entry.Counts
	}
	return byObject
}

// Matches reports whether a table holds exactly what the ledger says.
func (l Ledger) Matches(held engine.ObjectCounts) bool {
	for name, entry := range l {
		if !entry.Matches(held[name]) || !entry.HasValuesOf(held[name]) {
			return false
		}
	}
	for name, counts := range held {
		if !l[name].Matches(counts) {
			return false
		}
	}
	return true
}
