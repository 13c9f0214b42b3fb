package local

import (
	"context"
	"path/filepath"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/parquet"
	"github.com/daybook/daybook/internal/table/warehouse"
)

// Editor queries and changes the tables in a warehouse folder.
type Editor struct {
	warehouse   store.Store
	tables      *warehouse.Folder
	definitions table.Definitions
	database    string
	datasets    []table.Spec

	// The views of the narrowed tables have only the files of the scope.
	narrowed []string
	days     map[string][]calendar.Day // By table, where not all are needed.
	scope    schema.Scope
}

var (
	_ engine.Editor          = (*Editor)(nil)
	_ engine.TombstoneStager = (*Editor)(nil)
)

// NewEditor returns the editor of the datasets' tables and of those that CREATE TABLE made.
func NewEditor(root store.Store, database string, datasets []table.Spec) *Editor {
	return &Editor{
		warehouse: root, tables: warehouse.InFolder(root), definitions: table.Definitions{Warehouse: root},
		database: database, datasets: datasets,
	}
}

func (e *Editor) path(key string) string { return filepath.FromSlash(e.warehouse.URL(key)) }

// Dialect implements engine.Editor.
func (*Editor) Dialect() sqlgen.Dialect { return sqlgen.OnDuckDB }

// StageTombstones implements engine.TombstoneStager.
func (e *Editor) StageTombstones(ctx context.Context, _ engine.Workspace, tombstones engine.Tombstones) (string, func(), error) {
	scratch, err := table.NewScratch(ctx, e.warehouse)
	if err != nil {
		return "", nil, err
	}
	path := e.path(scratch.NewFile())
	err = parquet.WriteFile(path, []schema.Column{{Name: "line", Type: schema.String}}, nil, func(yield func([]format.Value) bool) {
		for line := range tombstones.Lines() {
			if !yield([]format.Value{{Text: line}}) {
				return
			}
		}
	})
	if err != nil {
		scratch.Release()
		return "", nil, err
	}
	return sqlgen.DuckDBLines(path), scratch.Release, nil
}
