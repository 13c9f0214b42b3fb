package local

import (
	"context"
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/table"
)

// listsTables matches the statements that need every table, and not only those that they name.
var listsTables = regexp.MustCompile(`(?i)\bshow\b|information_schema|duckdb_|pg_catalog|sqlite_|query(_table)?\s*\(`)

// Query runs one statement over views of the tables.
func (e *Editor) Query(ctx context.Context, statement string, sink engine.Sink) (err error) {
	spillDir, err := os.MkdirTemp("", "daybook-sql-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(spillDir)) }()
	return e.withViews(ctx, forQueries, spillDir, statement, func(db *duckDB) error { return db.Query(ctx, statement, sink) })
}

// Within implements engine.Editor. DuckDB opens every file of a view before it looks at a query's condition.
func (e *Editor) Within(scope schema.Scope, tables ...string) engine.Editor {
	narrow := *e
	narrow.scope, narrow.narrowed = scope, tables
	return &narrow
}

// OnDays implements engine.Editor.
func (e *Editor) OnDays(table string, days []calendar.Day) engine.Editor {
	narrow := *e
	narrow.days = map[string][]calendar.Day{}
	maps.Copy(narrow.days, e.days)
	narrow.days[table] = days
	return &narrow
}

// withViews opens DuckDB with a view of each table that the statement may use.
func (e *Editor) withViews(ctx context.Context, work workload, spillDir, statement string, use func(*duckDB) error) error {
	tables, err := e.tablesOf(ctx, statement)
	if err != nil {
		return err
	}
	err = openDuckDB(ctx, work, spillDir, func(db *duckDB) error {
		if _, err := db.exec(ctx, sqlgen.DuckDBUseSchema(e.database)); err != nil {
			return err
		}
		for _, definition := range tables {
			var scope schema.Scope
			if slices.Contains(e.narrowed, definition.Name) && !listsTables.MatchString(statement) {
				scope = e.scope
			}
			parts, err := e.tables.Open(definition).Partitions(ctx, scope)
			if err != nil {
				return err
			}
			if days, some := e.days[definition.Name]; some {
				parts = slices.DeleteFunc(parts, func(p table.Partition) bool { return !slices.Contains(days, calendar.Day(p.Values[0])) })
			}
			// A lost file is among them, so that it fails the query and does not shorten its result.
			if _, err := db.exec(ctx, sqlgen.DuckDBEdit{Table: definition}.View(readable(table.FilesOf(parts)))); err != nil {
				return err
			}
			if err := e.addNested(ctx, db, definition, statement); err != nil {
				return err
			}
		}
		return use(db)
	})
	// An error in a user's statement says nothing about the proof.
	if known, ok := errors.AsType[*fault.Error](err); ok && known.Kind == fault.Mismatch {
		return &fault.Error{Kind: fault.Failed, Err: known.Err}
	}
	return err
}

// addNested creates the table's nested view, if it has one that the statement may use.
func (e *Editor) addNested(ctx context.Context, db *duckDB, definition schema.Table, statement string) error {
	i := slices.IndexFunc(e.datasets, func(t table.Spec) bool { return t.Name == definition.Name })
	if i < 0 || !definition.Dataset {
		return nil
	}
	nested, ok := sqlgen.NestedOf(definition, e.datasets[i].Format)
	if !ok || !listsTables.MatchString(statement) && !strings.Contains(strings.ToLower(statement), nested.Name()) {
		return nil
	}
	_, err := db.exec(ctx, nested.CreateInDuckDB())
	return err
}

func (e *Editor) tablesOf(ctx context.Context, statement string) (tables []schema.Table, err error) {
	names, err := e.definitions.Names(ctx)
	if err != nil {
		return nil, err
	}
	for _, dataset := range e.datasets {
		names = append(names, dataset.Name)
	}
	slices.Sort(names)
	all, text := listsTables.MatchString(statement), strings.ToLower(statement)
	for _, name := range slices.Compact(names) {
		if !all && !strings.Contains(text, name) {
			continue
		}
		stored, err := e.definitions.Load(ctx, name)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(e.datasets, func(t table.Spec) bool { return t.Name == name })
		switch {
		case stored != nil && stored.Table != nil:
			stored.Table.Database = e.database
			tables = append(tables, *stored.Table)
		case i >= 0:
			definition := e.datasets[i].Table
			if stored != nil { // The config may be ahead of a conversion or a new column, or at odds with the table.
				definition.Transactional = stored.Transactional
				definition.Columns = append(stored.Columns, table.Lacking(stored.Columns, definition.Columns)...)
			}
			tables = append(tables, definition)
		}
	}
	return tables, nil
}

func readable(files []table.File) (all sqlgen.Files) {
	for _, file := range files {
		all.Paths, all.Recorded = append(all.Paths, file.URL), append(all.Recorded, file.Recorded)
		for _, deletes := range file.Deletes {
			all.Deletes = append(all.Deletes, deletes.URL)
		}
	}
	slices.Sort(all.Deletes)
	all.Deletes = slices.Compact(all.Deletes)
	return all
}
