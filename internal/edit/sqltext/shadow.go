package sqltext

import (
	"maps"
	"slices"
	"strings"
)

func (t token) names(name string) bool { return t.isName() && strings.EqualFold(t.unquoted(), name) }

// tableAt returns where the name of the table that ends at token i begins, its qualifiers included, or -1 if it is another name.
func (s Statement) tableAt(i int, database, table string) int {
	switch {
	case i == 0 || !s.tokens[i].names(table) || s.tokens[i-1].is("AS"):
		return -1
	case !s.tokens[i-1].is("."):
		return i
	case i < 2 || !s.tokens[i-2].names(database):
		return -1
	case i >= 4 && s.tokens[i-3].is("."): // The catalog.
		return i - 4
	}
	return i - 2
}

// MayRead reports whether a query has a name that could be the table's.
func (s Statement) MayRead(database, table string) bool {
	for i := range s.tokens {
		if s.tableAt(i, database, table) >= 0 {
			return true
		}
	}
	return false
}

// Shadow returns a query in which each of the tables stands for its own SELECT. It names those in a WITH clause,
// and takes the database off the tables' names, which would lead past that clause. A table's name must need no escaping.
func (s Statement) Shadow(database string, selects map[string]string) string {
	c := &cursor{tokens: s.tokens, last: s.At}
	if c.explain(); c.peek(0).is("SHOW", "DESCRIBE", "DESC") || len(selects) == 0 {
		return s.Text
	}
	tables := slices.Sorted(maps.Keys(selects))
	named := make([]string, len(tables))
	for i, table := range tables {
		named[i] = `"` + table + `" AS (` + selects[table] + ")"
	}
	clause := "WITH " + strings.Join(named, ", ") + " "
	if c.take("WITH") {
		c.take("RECURSIVE")
		clause = " " + strings.Join(named, ", ") + ", "
	}

	offset := func(i int) int { return s.tokens[i].offset - s.tokens[0].offset }
	body := len(s.tokens) - len(c.tokens)
	var text strings.Builder
	text.WriteString(s.Text[:offset(body)] + clause)
	copied := offset(body)
	for i := body; i < len(s.tokens); i++ {
		for _, table := range tables {
			if start := s.tableAt(i, database, table); start >= 0 && offset(start) >= copied {
				text.WriteString(s.Text[copied:offset(start)] + " ")
				copied = offset(i)
			}
		}
	}
	return text.String() + s.Text[copied:]
}
