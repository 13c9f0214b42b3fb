package sqltext

import (
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/schema"
)

// ReadsItsTable reports whether a DELETE or an UPDATE seems to read its own table in a subquery or in FROM.
func (w *Write) ReadsItsTable() bool {
	text := "FROM " + w.From
	if w.HasSubquery {
		text += " WHERE " + w.Where
		for _, set := range w.Sets {
			text += " SET " + set.Value
		}
	}
	tokens, _ := newScanner(text).statement() // It has been through the scanner before.
	for i := 1; i < len(tokens); i++ {
		before := tokens[i-1]
		if before.is(".") && i >= 3 { // The database's name.
			before = tokens[i-3]
		}
		isQualifier := i+1 < len(tokens) && tokens[i+1].is(".")
		name := strings.TrimSuffix(strings.ToLower(strings.Trim(tokens[i].text, `"`)), schema.NestedSuffix)
		if before.is("FROM", "JOIN", ",", "TABLE") && !isQualifier && strings.EqualFold(name, w.Table) {
			return true
		}
	}
	return false
}

// ReadsWhatItSets reports whether an UPDATE's new values may depend on a column that it assigns, as in n = n + 1.
func (w *Write) ReadsWhatItSets() bool {
	text, assigned := w.From, []string{"*", "columns"} // DuckDB has these ways to name a column, and the row's own name.
	if w.From != "" {
		text += " " + w.Where // It picks the source row, and so the values.
	}
	for _, set := range w.Sets {
		text, assigned = text+" "+set.Value, append(assigned, set.Columns...)
	}
	tokens, _ := newScanner(text).statement() // It has been through the scanner before.
	for i, t := range tokens {
		name := strings.ToLower(strings.Trim(t.text, `"`))
		isRow := (name == w.Table || name == w.Alias) && (i+1 == len(tokens) || !tokens[i+1].is("."))
		if isRow || slices.Contains(assigned, name) {
			return true
		}
	}
	return false
}
