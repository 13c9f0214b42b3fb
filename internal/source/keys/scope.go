package keys

import (
	"path"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/store"
)

// Scope is where a dataset's logs can be, as far as its config tells. Requests to erase store it.
type Scope struct {
	Source  string   `json:"source"`
	Layout  string   `json:"layout,omitempty"`
	Include []string `json:"include,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
}

// Overlaps is false only if no object can be in both.
func (s Scope) Overlaps(other Scope) bool {
	if s.overlapsAsSpelled(other) {
		return true
	}
	s.Source, other.Source = store.Resolve(s.Source), store.Resolve(other.Source) // A pattern may name a link's target.
	return s.overlapsAsSpelled(other)
}

func (s Scope) overlapsAsSpelled(other Scope) bool {
	if below, inside := store.Within(s.Source, other.Source); inside {
		return s.meets(other, below)
	}
	below, inside := store.Within(other.Source, s.Source)
	return inside && other.meets(s, below)
}

// meets takes a scope whose source is that folder of this one's.
func (s Scope) meets(inner Scope, below string) bool {
	var lead []string
	if below != "" {
		lead = strings.Split(EscapeGlob(below), "/")
	}
	for _, own := range s.starts() {
		for _, theirs := range inner.starts() {
			if inOuter := slices.Concat(lead, theirs); mayMatchOneKey(own, inOuter) && !NewExclude(s.Exclude).covers(inOuter) &&
				(len(own) < len(lead) || !NewExclude(inner.Exclude).covers(own[len(lead):])) {
				return true
			}
		}
	}
	return false
}

// starts returns patterns, cut at their slashes, one of which each of the scope's keys starts with.
func (s Scope) starts() [][]string {
	if len(s.Include) > 0 {
		return NewInclude(s.Include)
	}
	fixed, _, _ := strings.Cut(s.Layout, "{")
	names := strings.Split(EscapeGlob(fixed), "/")
	names[len(names)-1] += "*"
	return [][]string{names}
}

func mayMatchOneKey(a, b []string) bool {
	for i := range min(len(a), len(b)) {
		if !mayMatchOneName(a[i], b[i]) {
			return false
		}
	}
	return true
}

const globSigns = `\*?[`

// mayMatchOneName compares two patterns with wildcards only up to the first of those.
func mayMatchOneName(a, b string) bool {
	wildA, wildB := strings.IndexAny(a, globSigns), strings.IndexAny(b, globSigns)
	switch {
	case wildA < 0:
		return matchesName(b, a)
	case wildB < 0:
		return matchesName(a, b)
	}
	fixed := min(wildA, wildB)
	return a[:fixed] == b[:fixed]
}

// covers reports whether it leaves out every key that starts with the pattern.
func (ex Exclude) covers(pattern []string) bool {
	for i, name := range pattern {
		if strings.ContainsAny(name, globSigns) {
			return false
		}
		if ex.Matches(path.Join(pattern[:i+1]...)) {
			return true
		}
	}
	return false
}
