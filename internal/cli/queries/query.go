package queries

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/edit/sqltext"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/privacy"
)

// The placeholders that are no parameters.
const (
	datasetPlaceholder = "dataset" // The table.
	// partsPlaceholder is the rows of every dataset, each selected by sql/NAME/FORMAT.sql, after the dataset's name.
	partsPlaceholder = "parts"
)

// duckDBNames are all that differs between the dialects. Queries are written with Athena's names.
var duckDBNames = map[string]string{"json_extract_scalar": "json_extract_string"}

// Query is one ready query.
type Query struct {
	Name, Title string
	Path        string   // Of a user's file. It is "" for a built-in query.
	Formats     []string // Those that it reads. None means any.
	Parameters  []string

	defaults  map[string]string
	matches   []string // The columns in which it looks for a parameter.
	statement sqltext.Statement
	parts     map[string]*Query // By format.
}

func (q *Query) uses(placeholder string) bool {
	return slices.Contains(q.statement.Placeholders(), placeholder)
}

// Across reports whether the query reads several datasets at once.
func (q *Query) Across() bool { return q.parts != nil }

// NeedsDataset is false for a query that names its tables itself.
func (q *Query) NeedsDataset() bool { return q.Across() || q.uses(datasetPlaceholder) }

// Fits reports whether the query can read the dataset.
func (q *Query) Fits(ds *config.Dataset) bool {
	return !ds.OwnTables() && (len(q.Formats) == 0 || slices.Contains(q.Formats, ds.Format))
}

// Usage spells the parameters, with brackets around those that have a default.
func (q *Query) Usage() string {
	spelled := slices.Clone(q.Parameters)
	for i, name := range spelled {
		if value, ok := q.defaults[name]; ok {
			spelled[i] = "[" + strings.TrimSuffix(name+"="+value, "=") + "]"
		}
	}
	return strings.Join(spelled, " ")
}

// Masked returns the masked columns of the dataset in which the query looks for a parameter, and the others that it names.
func (q *Query) Masked(ds *config.Dataset) (matched, named []string) {
	if q.Across() {
		q = q.parts[ds.Format]
	}
	for _, column := range slices.Sorted(maps.Keys(ds.Rules.Mask)) {
		switch {
		case ds.Rules.Mask[column] == privacy.Keep:
		case slices.Contains(q.matches, column):
			matched = append(matched, column)
		case q.statement.HasName(column):
			named = append(named, column)
		}
	}
	return matched, named
}

// Values holds the text of each parameter.
type Values map[string]string

// Values reads settings of the form name=value, and adds the defaults.
func (q *Query) Values(settings []string) (Values, error) {
	values := Values{}
	for _, pair := range settings {
		name, value, ok := strings.Cut(pair, "=")
		name = strings.ToLower(name)
		switch _, twice := values[name]; {
		case !ok:
			return nil, fault.New(fault.Usage, "--set %q has no value: write --set name=value", pair)
		case len(q.Parameters) == 0:
			return nil, fault.New(fault.Usage, "%s has no parameters: leave out --set", q.Name)
		case !slices.Contains(q.Parameters, name):
			return nil, fault.New(fault.Usage, "%s has no parameter %q: it takes %s", q.Name, name, strings.Join(q.Parameters, ", "))
		case twice:
			return nil, fault.New(fault.Usage, "--set gives %s twice: give it once", name)
		case !utf8.ValidString(value) || strings.ContainsRune(value, 0):
			return nil, fault.New(fault.Usage, "the value of %s is not text: give it in UTF-8", name)
		}
		values[name] = value
	}
	for _, name := range q.Parameters {
		if _, given := values[name]; given {
			continue
		}
		value, ok := q.defaults[name]
		if !ok {
			return nil, fault.New(fault.Usage, "%s needs the parameter %s: add --set %[2]s=VALUE", q.Name, name)
		}
		values[name] = value
	}
	return values, nil
}

// Statement returns the query of these datasets, which fit it. There is at most one, unless the query is Across.
func (q *Query) Statement(datasets []*config.Dataset, values Values, onDuckDB bool) (sqltext.Statement, error) {
	var functions map[string]string
	if onDuckDB {
		functions = duckDBNames
	}
	filled := map[string]string{}
	for name, value := range values {
		filled[name] = sqlgen.String(value)
	}
	var parts []string
	for _, ds := range datasets {
		filled[datasetPlaceholder] = sqlgen.Ident(ds.Name)
		if q.Across() {
			parts = append(parts, fmt.Sprintf("SELECT %s AS dataset, part.* FROM (\n%s\n) AS part",
				sqlgen.String(ds.Name), q.parts[ds.Format].statement.Fill(filled, functions)))
		}
	}
	if q.Across() {
		filled[partsPlaceholder] = "(\n" + strings.Join(parts, "\nUNION ALL\n") + "\n)"
	}
	statement, err := onlyQuery(q.statement.Fill(filled, functions))
	if err != nil {
		return statement, fault.New(fault.Usage, "%s, with its parameters filled in: %w", q.Name, err)
	}
	return statement, nil
}
