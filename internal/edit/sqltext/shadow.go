package sqltext

import (
	"cmp"
	"slices"
	"strings"
)

// A Shadow is a SELECT that stands for a table in a query. None of its names needs escaping.
type Shadow struct {
	Catalog, Database, Table string
	NeedsDatabase            bool // It is not the query's own.
	Select                   string
	Columns                  []string // Trino wants them listed in WITH RECURSIVE.
}

// Describes reports whether the statement shows what tables there are, and none of their rows.
func (s Statement) Describes() bool { return s.tokens[0].is("SHOW", "DESCRIBE", "DESC") }

// MayRead reports whether a query has a name that could be the table's.
func (s Statement) MayRead(table Shadow) bool {
	return len(s.mentions(table, 0, len(s.tokens))) > 0
}

// Shadow returns a query in which each table stands for its SELECT. It names those in a WITH clause, so the engine
// decides what a name means, and takes the database off the tables' names, which would lead past that clause.
// It refuses a query that could reach a table in another way.
func (s Statement) Shadow(tables []Shadow) (string, error) {
	c := &cursor{tokens: s.tokens, last: s.At}
	c.explain()
	if err := s.checkTablesAreNamed(); err != nil {
		return "", err
	}
	whole := [2]int{len(s.tokens) - len(c.tokens), len(s.tokens)}
	top := s.withAt(whole[0], whole[1])
	var changes []change
	covering := map[[2]int][]Shadow{} // By the tokens of the query that gets their clause.
	for _, table := range tables {
		own, err := s.ownQueryNamed(table, top)
		if err != nil {
			return "", err
		}
		parts := [][2]int{whole}
		if own >= 0 { // The name is the table's until that query ends.
			parts = top.bodies[:own+1]
		}
		for _, part := range parts {
			if len(s.mentions(table, part[0], part[1])) > 0 {
				covering[part] = append(covering[part], table)
			}
		}
		for _, m := range s.mentions(table, 0, len(s.tokens)) {
			if err := s.checkMention(m, table, m.name >= parts[len(parts)-1][1]); err != nil {
				return "", err
			}
			if m.start < m.name {
				changes = append(changes, change{m.start, m.name, " "})
			}
		}
	}
	for part, tables := range covering {
		changes = append(changes, s.withAt(part[0], part[1]).adding(tables))
	}
	return s.changed(changes), nil
}

// A change puts text in the place of the tokens from one up to another.
type change struct {
	from, to int
	text     string
}

func (s Statement) changed(changes []change) string {
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(a.from-b.from, a.to-b.to) })
	offset := func(i int) int { return s.tokens[i].offset - s.tokens[0].offset }
	var text strings.Builder
	copied := 0
	for _, c := range changes {
		text.WriteString(s.Text[copied:max(copied, offset(c.from))] + c.text)
		copied = offset(c.to)
	}
	return text.String() + s.Text[copied:]
}

// A withClause is a query's WITH, or the place for one. Its numbers count tokens.
type withClause struct {
	start     int // Its first name, or else the query's first token.
	recursive bool
	names     []int
	bodies    [][2]int
}

// withAt reads the clause of the query that runs from one token up to another.
func (s Statement) withAt(from, to int) withClause {
	if s.at(from).is("(") { // (WITH …) ORDER BY … is one query, and can have only one clause.
		if after := s.closing(from) + 1; after == to || s.at(after).is("ORDER", "LIMIT", "OFFSET", "FETCH") {
			if inner := s.withAt(from+1, after-1); len(inner.names) > 0 {
				return inner
			}
		}
	}
	w := withClause{start: from}
	if !s.at(from).is("WITH") {
		return w
	}
	if w.start++; s.at(w.start).is("RECURSIVE") {
		w.start, w.recursive = w.start+1, true
	}
	for name := w.start; s.bodyOf(name) >= 0; {
		open := s.bodyOf(name)
		w.names, w.bodies = append(w.names, name), append(w.bodies, [2]int{open + 1, s.closing(open)})
		name = s.closing(open) + 2
	}
	return w
}

func (w withClause) adding(tables []Shadow) change {
	named := make([]string, len(tables))
	for i, t := range tables {
		named[i] = `"` + t.Table + `" AS (` + t.Select + ")"
		if columns := `"` + strings.Join(t.Columns, `", "`) + `"`; w.recursive {
			named[i] = `"` + t.Table + `" (` + columns + ") AS (SELECT " + columns + " FROM (" + t.Select + "))"
		}
	}
	if len(w.names) > 0 {
		return change{w.start, w.start, " " + strings.Join(named, ", ") + ", "}
	}
	return change{w.start, w.start, " WITH " + strings.Join(named, ", ") + " "}
}

// ownQueryNamed returns which query of the clause has the table's name, or -1.
// It refuses one in any other place, where the engines differ in what the name then means.
func (s Statement) ownQueryNamed(table Shadow, top withClause) (int, error) {
	own := -1
	for i, t := range s.tokens {
		if !t.names(table.Table) || s.bodyOf(i) < 0 {
			continue
		}
		if own = slices.Index(top.names, i); own < 0 || top.recursive {
			return 0, errorAt(t.at, "a query in a nested or recursive WITH has the name of the dataset %s: give it another", table.Table)
		}
	}
	return own, nil
}

// checkMention refuses a name that would not lead to the shadow. hidden means that a query of the user's has the bare name.
func (s Statement) checkMention(m mention, table Shadow, hidden bool) error {
	at := s.tokens[m.start].at
	switch {
	case hidden && m.start < m.name:
		return errorAt(at, "this is the dataset %s, and a query in WITH has its name: give that query another", table.Table)
	case m.name-m.start == 4 && !s.tokens[m.start].names(table.Catalog):
		return errorAt(at, "the dataset %s is in the catalog %s: leave out %s", table.Table, table.Catalog, s.tokens[m.start].shown())
	case s.at(m.name+1).is("FOR") && s.at(m.name+3).is("AS"):
		return errorAt(at, "receipts are of %s as it is now, and not of an earlier version: put the span in WHERE", table.Table)
	}
	return nil
}

// checkTablesAreNamed refuses the functions that take a table or a query as text.
func (s Statement) checkTablesAreNamed() error {
	inFrom := s.mayNameTables()
	for i, t := range s.tokens {
		readers := []string{"query", "query_table", "histogram", "histogram_values", "json_execute_serialized_sql"}
		if inFrom[i] && slices.ContainsFunc(readers, t.names) && s.at(i+1).is("(") && s.bodyOf(i) < 0 && !s.at(i-1).is("AS", ")") {
			return errorAt(t.at, "there is no telling which tables %s reads: name them in FROM", t.shown())
		}
	}
	return nil
}

// A mention is a table's name, and the first token of its qualifiers if it has any.
type mention struct{ start, name int }

// mentions returns the names, from one token up to another, that could be the table's.
func (s Statement) mentions(table Shadow, from, to int) (found []mention) {
	inFrom := s.mayNameTables()
	for i := from; i < to; i++ {
		t, qualifier := s.tokens[i], s.at(i-2)
		switch {
		case !strings.EqualFold(t.unquoted(), table.Table), s.at(i - 1).is("AS"): // DuckDB also takes FROM 'name'.
		case !s.at(i - 1).is("."):
			if inFrom[i] && !table.NeedsDatabase {
				found = append(found, mention{i, i})
			}
		case !inFrom[i] && !s.at(i+1).is("."): // A column.
		case qualifier.names(table.Database) && s.at(i-3).is(".") && i >= 4:
			found = append(found, mention{i - 4, i})
		case qualifier.names(table.Database), qualifier.names(table.Catalog): // DuckDB also takes catalog.name.
			found = append(found, mention{i - 2, i})
		}
	}
	return found
}

// mayNameTables is false for the tokens of clauses that hold only expressions.
func (s Statement) mayNameTables() []bool {
	may, open := make([]bool, len(s.tokens)), []bool{true}
	for i, t := range s.tokens {
		last := len(open) - 1
		switch before := s.at(i - 1); {
		case t.is("("):
			open = append(open, open[last])
		case t.is(")"):
			open = open[:last]
		case t.is("FROM", "TABLE", "PIVOT", "UNPIVOT", "PIVOT_WIDER", "PIVOT_LONGER", "SUMMARIZE"):
			open[last] = true
		case before.is(".", "AS"): // A name, whatever it spells.
		case t.is("SELECT", "WHERE"), t.is("GROUP", "ORDER") && s.at(i+1).is("BY"):
			open[last] = false
		}
		may[i] = open[len(open)-1]
	}
	return may
}

// bodyOf returns the parenthesis that opens the query which a WITH names at token i, or -1.
func (s Statement) bodyOf(i int) int {
	if !s.at(i-1).is("WITH", "RECURSIVE", ",") {
		return -1
	}
	if i++; s.at(i).is("(") {
		i = s.closing(i) + 1
	}
	if !s.at(i).is("AS") {
		return -1
	}
	for i++; s.at(i).is("NOT", "MATERIALIZED"); {
		i++
	}
	if !s.at(i).is("(") {
		return -1
	}
	return i
}

func (s Statement) closing(open int) int {
	return open + 1 + len((&cursor{tokens: s.tokens[open:]}).group().tokens)
}

// at returns a blank token beyond either end.
func (s Statement) at(i int) token {
	if i < 0 || i >= len(s.tokens) {
		return token{}
	}
	return s.tokens[i]
}

func (t token) names(name string) bool { return t.isName() && strings.EqualFold(t.unquoted(), name) }
