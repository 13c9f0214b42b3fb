package local

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"

	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/table"
)

type stagedFile struct {
	key  string
	rows int64
}

// A fileEdit is an edit while its files are being written.
type fileEdit struct {
	*Editor
	table.FileEdit
	sql     sqlgen.DuckDBEdit
	scratch *table.Scratch
	db      *duckDB
}

// prepare lets fill write the edit's files, with a view of each table that text names.
func (e *Editor) prepare(ctx context.Context, target schema.Table, text string, fill func(*fileEdit) error) (table.Write, func(), error) {
	target, err := e.tables.Open(target).Describe(ctx)
	if err != nil {
		return nil, nil, err
	}
	scratch, err := table.NewScratch(ctx, e.warehouse)
	if err != nil {
		return nil, nil, err
	}
	d := &fileEdit{Editor: e, FileEdit: table.FileEdit{ID: scratch.ID}, sql: sqlgen.DuckDBEdit{Table: target}, scratch: scratch}
	cost.From(ctx).Spend(cost.Cost{Queries: 1})
	err = e.withViews(ctx, forFiles, scratch.Dir, text, func(db *duckDB) error {
		d.db = db
		return fill(d)
	})
	var write table.Write
	if err == nil {
		write, err = e.tables.PrepareEdit(ctx, target, d.FileEdit)
	}
	if err != nil {
		scratch.Release()
		return nil, nil, err
	}
	return write, scratch.Release, nil
}

// stage runs a statement that writes one file, and keeps the file if it has rows.
func (d *fileEdit) stage(ctx context.Context, file table.NewFile, statement func(path string) string) (path string, err error) {
	file.Key = d.scratch.NewFile()
	path = d.path(file.Key)
	if file.Rows, err = d.db.exec(ctx, statement(path)); err != nil {
		return "", err
	}
	if file.Rows > 0 {
		d.Added = append(d.Added, file)
	}
	return path, syncFile(path)
}

// PrepareLoad implements engine.Editor.
func (e *Editor) PrepareLoad(ctx context.Context, target schema.Table, load engine.Load) (table.Write, func(), error) {
	return e.prepare(ctx, target, load.Query, func(d *fileEdit) error {
		for _, scope := range load.Replace {
			parts, err := e.tables.Open(target).Partitions(ctx, scope)
			if err != nil {
				return err
			}
			d.Removed = append(d.Removed, parts...)
		}
		return d.stageRows(ctx, load.Query)
	})
}

// stageRows writes a query's rows, one file for each partition.
func (d *fileEdit) stageRows(ctx context.Context, query string) error {
	staged := stagedFile{key: d.scratch.NewFile()}
	held := d.path(staged.key)
	var err error
	if staged.rows, err = d.db.exec(ctx, d.sql.Spool(query, held)); err != nil || staged.rows == 0 {
		return err
	}
	var partitions [][]string
	err = d.db.Query(ctx, d.sql.CountSpooled(held), engine.RowFunc(func(row engine.Row) error {
		var values []string
		for i, key := range d.sql.Keys {
			if err := table.CheckKeyValue(key.Name, row[i].String); err != nil {
				return err
			}
			values = append(values, row[i].String)
		}
		partitions = append(partitions, values)
		return nil
	}))
	if err == nil && len(partitions) == 1 && d.sql.Transactional {
		d.Added = append(d.Added, table.NewFile{Key: staged.key, Rows: staged.rows, Values: partitions[0]})
		return syncFile(held)
	}
	for _, values := range partitions {
		if err == nil {
			_, err = d.stage(ctx, table.NewFile{Values: values}, func(file string) string { return d.sql.CopySpooled(held, values, file) })
		}
	}
	return err
}

// PrepareChange writes a position-delete file for each data file with a picked row, and for an UPDATE the new rows.
func (e *Editor) PrepareChange(ctx context.Context, change sqlgen.Change) (table.Write, func(), error) {
	target := change.Target
	parts, err := e.tables.Open(target).Partitions(ctx, change.Scope)
	if err != nil {
		return nil, nil, err
	}
	var values [][]string
	for _, part := range parts {
		values = append(values, slices.Repeat([][]string{part.Values}, len(part.Files))...)
	}
	files := table.FilesOf(parts)
	match := sqlgen.DuckDBEdit{Table: target}.Match(change, readable(files))
	return e.prepare(ctx, target, match, func(d *fileEdit) error {
		matched := d.path(d.scratch.NewFile())
		indexes, err := d.match(ctx, match, matched)
		for _, i := range indexes {
			if err == nil {
				_, err = d.stage(ctx, table.NewFile{Values: values[i], DeletesFrom: []string{files[i].URL}},
					func(file string) string { return d.sql.CopyPositions(matched, i, files[i].Recorded, file) })
			}
		}
		if err != nil || len(change.Sets) == 0 {
			return err
		}
		return d.stageRows(ctx, d.sql.Updated(change, matched))
	})
}

// match returns the indexes of the files in which the query picks rows, and keeps those in the file matched.
func (d *fileEdit) match(ctx context.Context, query, matched string) (indexes []int, err error) {
	if _, err := d.db.exec(ctx, d.sql.SpoolMatched(query, matched)); err != nil {
		return nil, err
	}
	err = d.db.Query(ctx, d.sql.MatchedFiles(matched), engine.RowFunc(func(row engine.Row) error {
		if row[1].String == "true" { // The source has changed since the rows were counted.
			return fault.New(fault.Failed, "a row of %s matches several source rows: make the source unique", d.sql.Name)
		}
		index, err := strconv.Atoi(row[0].String)
		indexes = append(indexes, index)
		return err
	}))
	return indexes, err
}

// PrepareRewrite implements engine.Editor.
func (e *Editor) PrepareRewrite(ctx context.Context, target schema.Table, rewrite engine.Rewrite) (table.Write, func(), error) {
	return e.prepare(ctx, target, "", func(d *fileEdit) error {
		d.KeepTime = len(rewrite.Cleared) > 0
		d.SameRows = !d.KeepTime
		for _, merge := range rewrite.Merges {
			for _, group := range merge.Groups {
				if err := d.rewrite(ctx, merge.Values, group, rewrite.Cleared); err != nil {
					return err
				}
			}
			d.Removed = append(d.Removed, table.Partition{Values: merge.Values, Files: slices.Concat(merge.Groups...)})
		}
		return nil
	})
}

func (d *fileEdit) rewrite(ctx context.Context, values []string, group []table.File, cleared []string) error {
	target := d.sql.Table
	rows := sqlgen.OnDuckDB.Cleared(target, target.Stored(), d.sql.Read(readable(group)), cleared)
	path, err := d.stage(ctx, table.NewFile{Values: values}, func(file string) string { return d.sql.Copy(rows, file) })
	if err != nil {
		return err
	}
	written := d.sql.Read(sqlgen.Files{Paths: []string{path}})
	return engine.CheckSame(ctx, d.db, sqlgen.OnDuckDB.Same(target, target.Stored(), rows, written), target.Name)
}

func syncFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
