package privacy

import (
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/keys"
)

// Target is a dataset, as far as a request cares.
type Target struct {
	Name   string
	Format *format.Format
	Scopes map[string]keys.Scope // Of each dataset in the config, this one included.
}

// Origin is where a named column came from, since another dataset may read that field of those logs under another name.
type Origin struct {
	Dataset    string      `json:"dataset"`
	keys.Scope             // As it was when the request was made.
	Field      string      `json:"field"`
	Part       format.Part `json:"part,omitempty"`
	// Exact means that the field is another one in another letter case.
	Exact bool `json:"exact,omitempty"`
}

// OriginOf takes one of the target's fields.
func (t Target) OriginOf(field format.Field) Origin {
	origin := Origin{Dataset: t.Name, Scope: t.Scopes[t.Name], Field: field.Source(), Exact: t.hasCaseTwin(field)}
	if field.Part > format.Verbatim {
		origin.Part = field.Part
	}
	return origin
}

// readsLogsOf also goes by what the origin's dataset reads now, which may be more.
func (t Target) readsLogsOf(o Origin) bool {
	now, isKept := t.Scopes[o.Dataset]
	return t.Scopes[t.Name].Overlaps(o.Scope) || isKept && t.Scopes[t.Name].Overlaps(now)
}

func (t Target) hasCaseTwin(field format.Field) bool {
	return slices.ContainsFunc(t.Format.Fields, func(other format.Field) bool {
		return other.Source() != field.Source() && strings.EqualFold(other.Source(), field.Source())
	})
}

func (o Origin) hasFieldOf(other Origin) bool {
	return o.Part == other.Part && (o.Field == other.Field || !o.Exact && !other.Exact && strings.EqualFold(o.Field, other.Field))
}

// CanErase reports whether a column's values can be compared with a request's.
func CanErase(column schema.Column) bool {
	return hasOneSpelling(column.Type) && column.Type != schema.Boolean
}

// ColumnsOf returns the names of the columns that the request compares, and whether it reaches the dataset at all.
func (r Request) ColumnsOf(target Target) (names []string, applies bool) {
	places, applies := r.placesIn(target)
	for _, at := range places {
		names = append(names, target.Format.Columns[at].Name)
	}
	return names, applies
}

// placesIn returns the places of the columns to compare. A dataset with none of them may read the same logs,
// and then has the values in extra_fields, or in a column of another name.
func (r Request) placesIn(target Target) (named []int, applies bool) {
	if len(r.Datasets) > 0 && !slices.Contains(r.Datasets, target.Name) {
		return nil, false
	}
	sameLogs := slices.DeleteFunc(slices.Clone(r.Origins), func(o Origin) bool { return !target.readsLogsOf(o) })
	for i, field := range target.Format.Fields {
		if CanErase(field.Column) && (slices.Contains(r.Columns, field.Name) || slices.ContainsFunc(sameLogs, target.OriginOf(field).hasFieldOf)) {
			named = append(named, i)
		}
	}
	return named, len(named)+len(sameLogs) > 0
}
