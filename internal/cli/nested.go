package cli

import (
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/edit/sqltext"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/schema"
)

// viewOf returns the names by which a query knows a table's nested view.
func viewOf(table sqltext.Shadow) sqltext.Shadow {
	table.Table += schema.NestedSuffix
	return table
}

// withView returns a dataset's shadow, and that of its nested view over the same rows if it has one.
func withView(d *day.Dataset, dialect sqlgen.Dialect, table sqltext.Shadow) []sqltext.Shadow {
	nested, ok := sqlgen.NestedOf(*d.Definition, d.Config.Format)
	if !ok {
		return []sqltext.Shadow{table}
	}
	view := viewOf(table)
	view.Select = nested.SelectOver(dialect, table.Select)
	return []sqltext.Shadow{table, view}
}
