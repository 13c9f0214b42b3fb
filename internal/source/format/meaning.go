package format

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Meaning is the settings that decide how records are split and which value each column gets. It is stored so that
// a change to them is noticed. Equivalent spellings give the same Meaning. The format's name is not part of it.
type Meaning struct {
	Pattern   string                   `json:"pattern,omitempty"`
	Separator string                   `json:"separator,omitempty"`
	Quote     Quote                    `json:"quote,omitempty"`
	NoHeader  bool                     `json:"no_header,omitempty"`
	Encoding  string                   `json:"encoding,omitempty"`
	Envelope  string                   `json:"envelope,omitempty"`
	Columns   map[string]ColumnMeaning `json:"columns,omitempty"` // Those of the config.
	Style
}

// ColumnMeaning is where a column's value is in a record, and how it is read.
type ColumnMeaning struct {
	From     string `json:"from,omitempty"`
	Position int    `json:"position,omitempty"` // From 1, in place of From where fields have no names.
	Type     string `json:"type"`
}

// Meaning returns what the spec that made the format says. It has no columns for a preset as it comes.
func (f *Format) Meaning(spec Spec) Meaning {
	f = cmp.Or(f.message, f)
	m := Meaning{Pattern: spec.Pattern, NoHeader: spec.NoHeader, Encoding: f.Encoding.Name(), Columns: map[string]ColumnMeaning{}}
	m.Style = f.Style()
	m.Envelope = spec.Envelope
	d, fields := f.Delimited, f.Fields
	if _, ok := Lookup(f.Name); ok {
		fields = slices.DeleteFunc(slices.Clone(fields), func(field Field) bool { return !field.configured })
	}
	if f.IsCSV() {
		m.Quote = d.Quote
		if d.Quote.Spans() { // Both read the same from whatever they accept.
			m.Quote = QuoteSpans
		}
		if d.Separator != 0 {
			m.Separator = string(d.Separator)
		}
	}
	for _, field := range fields {
		column := ColumnMeaning{From: strings.ToLower(field.Source()), Type: field.configType()}
		if d != nil && (m.NoHeader || !f.HasHeaders()) {
			column.From, column.Position = "", 1+slices.Index(d.Order, field.Source())
		}
		m.Columns[field.Name] = column
	}
	return m
}

func (f Field) configType() string {
	for name, spelled := range typeNames {
		if spelled.Type == f.Type && spelled.Part == f.Part && spelled.Clock == f.Clock {
			return name
		}
	}
	return ""
}

// Changes lists what is different in next, each as "<setting> from <old> to <new>". A further column is no change.
func (m Meaning) Changes(next Meaning) (changes []string) {
	compare := func(setting, was, is string) {
		if was != is {
			changes = append(changes, fmt.Sprintf("%s from %s to %s", setting, was, is))
		}
	}
	shown := func(text string) string {
		switch text {
		case "":
			return "unset"
		case `"`:
			return `'"'`
		}
		return strconv.Quote(text)
	}
	compare("pattern", shown(m.Pattern), shown(next.Pattern))
	compare("encoding", cmp.Or(m.Encoding, "utf-8"), cmp.Or(next.Encoding, "utf-8"))
	compare("envelope", shown(m.Envelope), shown(next.Envelope))
	compare("header", fmt.Sprint(!m.NoHeader), fmt.Sprint(!next.NoHeader))
	compare("separator", shown(m.Separator), shown(next.Separator))
	compare("quote", shown(string(m.Quote)), shown(string(next.Quote)))
	for i, was := range m.settings() {
		compare(was[0], cmp.Or(was[1], "unset"), cmp.Or(next.settings()[i][1], "unset"))
	}
	for _, name := range slices.Sorted(maps.Keys(m.Columns)) {
		was := m.Columns[name]
		is, kept := next.Columns[name]
		if !kept {
			continue
		}
		compare("the type of column "+name, was.Type, is.Type)
		if m.NoHeader == next.NoHeader {
			compare("the field of column "+name, shown(was.From), shown(is.From))
			compare("the position of column "+name, fmt.Sprint(was.Position), fmt.Sprint(is.Position))
		}
	}
	return changes
}
