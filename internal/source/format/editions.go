package format

import "slices"

// A preset that gains columns or forms reads some records otherwise than before. The rows that it made before
// stay as they are, so it keeps its first edition, by which their values can be derived again.

// Edition returns the number of a format's present edition. That of the first is 0.
func Edition(name string) int {
	if preset, ok := Lookup(name); ok && preset.first != nil {
		return 1
	}
	return 0
}

// revised returns the next edition of a preset, with more fields and with its other forms.
func (f *Format) revised(others forms, later ...[]Field) *Format {
	next := *f
	next.first = f
	return next.withForms(others, slices.Concat(later...)...)
}

// editionFor returns the preset as a spec wants it. A later column gives way to one of that name
// in the config, which has had it since before the preset did.
func (f *Format) editionFor(spec Spec, configured []Field) *Format {
	switch {
	case f.first == nil:
		return f
	case spec.FirstEdition:
		return f.first
	}
	own, later := f.Fields[:len(f.first.Fields)], slices.Clone(f.Fields[len(f.first.Fields):])
	later = slices.DeleteFunc(later, func(field Field) bool {
		return slices.ContainsFunc(configured, func(other Field) bool { return other.Name == field.Name })
	})
	if len(own)+len(later) == len(f.Fields) {
		return f
	}
	fewer := *f // It is only to be extended, which defines it anew.
	fewer.Fields = slices.Concat(own, later)
	return &fewer
}
