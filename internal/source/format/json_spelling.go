package format

import (
	"slices"
	"strings"
)

// This file chooses among keys that differ only in case, for a format with ExactKeys.

// Spelling is Path with the keys as from spells them.
func (f Field) Spelling() (whole string, path []string) {
	return f.Source(), strings.Split(f.Source(), ".")
}

// rivalsOf returns, for each field, the froms of others that differ from its own only in case. It is nil if there are none.
func rivalsOf(fields []Field) (rivals [][]Field) {
	alike := map[string][]Field{}
	for _, field := range fields {
		if field.configured && field.From != "" {
			whole, _ := field.Path()
			alike[whole] = append(alike[whole], field)
		}
	}
	for i, field := range fields {
		whole, _ := field.Path()
		for _, other := range alike[whole] {
			if field.configured && field.From != "" && other.From != field.From {
				if rivals == nil {
					rivals = make([][]Field, len(fields))
				}
				rivals[i] = append(rivals[i], other)
			}
		}
	}
	return rivals
}

// choose returns the index plus one of the member from first to end that a key names, or 0, and how many it could be.
// One that is spelled otherwise counts only if none is spelled so, and if it is not another column's.
func (o *scanned) choose(names []string, first, end int32, key string, isOthers func(string) bool) (at int32, count int) {
	lower := strings.ToLower(key)
	for _, fits := range []func(string) bool{
		func(name string) bool { return name == key },
		func(name string) bool { return strings.ToLower(name) == lower && !isOthers(name) },
	} {
		for i := first; i < end; i = o.members[i].next {
			if fits(names[i]) {
				if count++; count == 1 {
					at = i + 1
				}
			}
		}
		if count > 0 {
			break
		}
	}
	return at, count
}

// fillBySpelling is fillFrom for a record or a format in which case matters. It is much slower.
func (f *Format) fillBySpelling(o *scanned, row []Value) bool {
	names, taken := make([]string, len(o.members)), make([]bool, len(o.members))
	for i, m := range o.members {
		names[i] = string(decodeString(o.text[m.start:m.keyEnd]))
	}
	for i, field := range f.Fields {
		var rivals []Field
		if f.keys.rivals != nil {
			rivals = f.keys.rivals[i]
		}
		whole, path := field.Spelling()
		at, count := o.choose(names, 0, int32(len(names)), whole, func(name string) bool {
			return slices.ContainsFunc(rivals, func(other Field) bool { return other.From == name })
		})
		switch {
		case count > 1:
			return false // Either of the two could be meant.
		case count == 1:
			taken[at-1] = true
		case len(path) > 1:
			at = o.follow(names, path, rivals)
		}
		o.fill(&row[i], at, field.Part)
	}
	var extra []byte
	for i := int32(0); int(i) < len(o.members); i = o.members[i].next {
		if !taken[i] {
			extra = append(append(extra, ','), o.text[o.members[i].start:o.members[i].end]...)
		}
	}
	row[len(f.Fields)].set(asObject(extra))
	return true
}

// follow is choose for a path. Of two keys that fit it equally, the first counts: their whole object is kept anyway.
func (o *scanned) follow(names, path []string, rivals []Field) (at int32) {
	first, end := int32(0), int32(len(names))
	for depth, key := range path {
		if depth > 0 && o.text[o.members[at-1].value] != '{' {
			return 0
		}
		at, _ = o.choose(names, first, end, key, func(name string) bool {
			return slices.ContainsFunc(rivals, func(other Field) bool {
				_, others := other.Spelling()
				return others[depth] == name
			})
		})
		if at == 0 {
			return 0
		}
		first, end = at, o.members[at-1].next
	}
	return at
}

// WithExactKeys returns the spec as new rows are read: with ExactKeys, if it gives JSON columns of its own.
func (s Spec) WithExactKeys() Spec {
	preset, isPreset := Lookup(s.Name)
	s.ExactKeys = len(s.Columns) > 0 && (s.Name == "jsonl" || s.Name == "parquet" || isPreset && preset.JSON != nil)
	return s
}

func (f *Format) withExactKeys() *Format {
	exact := *f // A preset is shared.
	if exact.ExactKeys = true; f.JSON != nil {
		exact.parse = exact.parseJSON
	}
	return &exact
}

// HasRivalKeys reports whether two columns take JSON keys that differ only in case.
func (f *Format) HasRivalKeys() bool { return f.ExactKeys && f.keys != nil && f.keys.rivals != nil }
