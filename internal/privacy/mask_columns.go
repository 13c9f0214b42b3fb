package privacy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

// A columnMask is a mask, and the places in a row that it reaches.
type columnMask struct {
	Mask
	at      int
	kind    schema.Type
	isJSON  bool
	nanos   int // The column of its further digits, or -1.
	holders []holder
}

// A holder is a column of JSON that has a masked column's value at a path.
type holder struct {
	at   int
	path []string
}

// wholeQueries are the presets' columns that hold a query string with no ? before it.
var wholeQueries = []string{"cs_uri_query", "httprequest_args"}

// CheckMask fails if a column cannot have the mask that the rules give it.
func CheckMask(f *format.Format, rules Rules, column string) error {
	_, err := newColumnMask(f, rules, column)
	return err
}

func newColumnMask(f *format.Format, rules Rules, column string) (m columnMask, err error) {
	m = columnMask{Mask: rules.Mask[column], nanos: slices.Index(schema.NamesOf(f.TableColumns()), column+schema.NanosSuffix)}
	switch {
	case !slices.Contains([]Mask{TruncateIP, StripQuery, Hash, Remove, Keep}, m.Mask):
		return m, fmt.Errorf("%q is no mask for %s: use %s, %s, %s or %s", m.Mask, column, TruncateIP, StripQuery, Hash, Remove)
	case column == schema.ExtraFields && m.Mask == Remove:
		m.at, m.kind = len(f.Columns), schema.String
		return m, nil
	}
	if m.at, err = findColumn(f, column); err != nil {
		return m, err
	}
	switch m.kind = f.Columns[m.at].Type; {
	case m.Mask == Keep:
		return m, nil
	case m.kind != schema.String && m.Mask != Remove:
		return m, fmt.Errorf("%s is for text, and %s is of type %s: use %s, or make the column a string", m.Mask, column, m.kind, Remove)
	case m.Mask == StripQuery && slices.Contains(wholeQueries, column):
		return m, fmt.Errorf("%s is all query, with no ? to cut at: use %s", column, Remove)
	}
	m.isJSON = holdsJSON(f, f.Fields[m.at])
	var unsettled []string
	for i, other := range f.Fields {
		if path, inside := pathWithin(f, other, f.Fields[m.at]); inside && len(path) > 0 {
			m.holders = append(m.holders, holder{i, path})
		} else if _, named := rules.Mask[other.Name]; !named && isTakenFrom(f, f.Fields[m.at], other) {
			unsettled = append(unsettled, other.Name)
		}
	}
	if _, path := f.Fields[m.at].Path(); f.JSON != nil && len(path) > 1 {
		m.holders = append(m.holders, holder{len(f.Columns), path})
	}
	if whole, _ := f.Fields[m.at].Path(); f.ExactKeys { // The same key in another letter case.
		m.holders = append(m.holders, holder{len(f.Columns), []string{whole}})
	}
	if len(unsettled) > 0 {
		return m, fmt.Errorf("%s would still show what %s holds: give each a mask too, or `%s` to leave it as it is",
			strings.Join(unsettled, ", "), column, Keep)
	}
	return m, nil
}

func holdsJSON(f *format.Format, field format.Field) bool {
	return f.JSON != nil && field.Part == format.Verbatim
}

// pathWithin returns the keys that lead from one JSON field to another.
func pathWithin(f *format.Format, outer, inner format.Field) (rest []string, inside bool) {
	_, start := outer.Path()
	_, path := inner.Path()
	if f.JSON == nil || len(path) < len(start) || !slices.Equal(path[:len(start)], start) {
		return nil, false
	}
	return path[len(start):], true
}

// isTakenFrom reports whether another column reads some of the same text as the masked one.
func isTakenFrom(f *format.Format, masked, other format.Field) bool {
	if _, inside := pathWithin(f, masked, other); inside {
		return true
	}
	overlaps := masked.Part == other.Part || min(masked.Part, other.Part) <= format.Verbatim
	return overlaps && strings.EqualFold(masked.Source(), other.Source())
}

// A textColumn is one in which a masked value may stand a second time.
type textColumn struct {
	at     int
	isJSON bool // Whatever it starts with.
}

func textColumns(f *format.Format, rules Rules) []textColumn {
	columns := []textColumn{{at: len(f.Columns)}}
	for i, field := range f.Fields {
		if mask := rules.Mask[field.Name]; field.Type == schema.String && mask != Keep && mask != Hash {
			columns = append(columns, textColumn{i, holdsJSON(f, field)})
		}
	}
	return columns
}
