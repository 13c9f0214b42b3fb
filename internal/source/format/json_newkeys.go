package format

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/schema"
)

// A key is common if that many of the sampled records have a value for it, and one in commonShare.
const (
	commonRecords = 10
	commonShare   = 5

	maxTalliedKeys = 1000
	keptValueBytes = 100 // No number or time is longer.
)

// isFieldName keeps out most keys that are themselves data, such as addresses and ids.
var isFieldName = lazy(`^[@$_]?[A-Za-z][A-Za-z0-9_ .-]{0,63}$`)

// NewKey is a JSON key that is common in extra_fields, and the column that would take it.
type NewKey struct {
	ColumnSpec
	Percent int `json:"percent"` // Of the sampled records.
}

// A KeyTally counts the keys that records of a JSON format leave to extra_fields.
type KeyTally struct {
	format  *Format
	row     []Value
	records int
	keys    map[string]*sampledField
}

// NewKeyTally returns a tally of no records.
func (f *Format) NewKeyTally() *KeyTally {
	return &KeyTally{format: f, row: make([]Value, len(f.Columns)+1), keys: map[string]*sampledField{}}
}

// Add counts one more record.
func (t *KeyTally) Add(record Record) {
	t.records++
	t.format.ParseRecord(record, t.row)
	members, _, _ := sampleObject(t.row[len(t.format.Columns)].Text) // NULL has none.
	for _, m := range members {
		if t.keys[m.key] == nil && len(t.keys) < maxTalliedKeys && isFieldName().MatchString(m.key) {
			t.keys[m.key] = &sampledField{from: m.key}
		}
		if len(m.value) > keptValueBytes && bytes.ContainsAny(m.value[:1], `{["`) {
			m.value = m.value[:1] // It says enough of the type.
		}
		if field := t.keys[m.key]; field != nil && len(field.values) < t.records {
			field.addJSON(m.value)
		}
	}
}

// Common returns the common keys, the commonest first. An object that a column reads from is not among them.
func (t *KeyTally) Common() (common []NewKey) {
	taken := schema.NamesOf(t.format.TableColumns())
	for _, key := range slices.Sorted(maps.Keys(t.keys)) {
		field, n := t.keys[key], len(t.keys[key].values)
		known := t.format.keys.root.inner[strings.ToLower(key)]
		if n < commonRecords || n*commonShare < t.records || known != nil && known.inner != nil {
			continue
		}
		column := ColumnSpec{Name: freeName(NameOf(key), func(name string) bool { return slices.Contains(taken, name) }), Type: field.typeName()}
		if taken = append(taken, column.Name); column.Name != key {
			column.From = key
		}
		common = append(common, NewKey{column, 100 * n / t.records})
	}
	slices.SortStableFunc(common, func(a, b NewKey) int { return cmp.Compare(b.Percent, a.Percent) })
	return common
}
