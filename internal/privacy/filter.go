package privacy

import (
	"crypto/hmac"
	"crypto/sha256"
	"hash"
	"maps"
	"slices"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

// Filter applies rules to the rows of one format. It is not safe for concurrent use: each reader takes a Clone.
type Filter struct {
	format  *format.Format
	skip    [][]test
	masks   []columnMask
	copies  []textColumn // Where copies of masked values are looked for.
	emptied []int        // Columns that become NULL with no mask of their own.
	key     Key

	mac     hash.Hash
	room    []byte
	text    []byte // The block that new values are cut from.
	secrets []secret
	sieve   sieve
	joined  []byte
	layers  [escapeLayers]layer
}

// NewFilter returns nil if there are no rules. Its errors name the cause and the fix.
func NewFilter(rules Rules, f *format.Format, key Key) (*Filter, error) {
	if rules.IsZero() {
		return nil, nil
	}
	filter := &Filter{format: f, key: key, copies: textColumns(f, rules)}
	for _, entry := range rules.Skip {
		tests := make([]test, len(entry))
		for i, condition := range entry {
			var err error
			if tests[i], err = condition.compile(f); err != nil {
				return nil, err
			}
		}
		filter.skip = append(filter.skip, tests)
	}
	for _, column := range slices.Sorted(maps.Keys(rules.Mask)) {
		mask, err := newColumnMask(f, rules, column)
		if err != nil {
			return nil, err
		}
		if mask.Mask != Keep {
			filter.masks = append(filter.masks, mask)
		}
	}
	// A subscription cuts its fields out of the message in its own way, so no search for copies is sure to find the masked values.
	if _, named := rules.Mask[format.ExtractedFields]; f.HasEnvelope() && len(filter.masks) > 0 && !named {
		filter.emptied = []int{slices.Index(schema.NamesOf(f.Columns), format.ExtractedFields)}
	}
	return filter.Clone(), nil
}

// Clone returns a filter for another reader. That of nil is nil.
func (f *Filter) Clone() *Filter {
	if f == nil {
		return nil
	}
	return &Filter{
		format: f.format, skip: f.skip, masks: f.masks, copies: f.copies, emptied: f.emptied, key: f.key,
		mac: hmac.New(sha256.New, f.key), room: make([]byte, 0, sha256.Size),
	}
}

// Masks reports whether the filter changes values. It is false for nil.
func (f *Filter) Masks() bool { return f != nil && len(f.masks) > 0 }

// Skips reports whether a rule leaves out the row of a record that parses.
func (f *Filter) Skips(row []format.Value) bool {
	for _, tests := range f.skip {
		all := true
		for i := 0; all && i < len(tests); i++ {
			all = tests[i].holds(row, f.room)
		}
		if all {
			return true
		}
	}
	return false
}
