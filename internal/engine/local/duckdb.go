package local

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"path/filepath"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/fault"
)

// duckDB is a connection to a database in memory that lives for one piece of work.
type duckDB struct {
	conn *sql.Conn
	// machineMemory is what DuckDB would allow itself: most of the machine's memory, or of the container's.
	machineMemory uint64
	enlarged      bool
}

// openDuckDB spills below spillDir, or not at all if that is "".
func openDuckDB(ctx context.Context, work workload, spillDir string, use func(*duckDB) error) (err error) {
	if !haveDuckDB {
		return fault.New(fault.Usage, "this build has no DuckDB, which runs statements in a warehouse folder: use a build made with cgo")
	}
	db := &duckDB{}
	defer db.releaseMemory()
	pool, err := sql.Open("duckdb", "?autoinstall_known_extensions=false&autoload_known_extensions=false&threads=1")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, pool.Close()) }()
	if db.conn, err = pool.Conn(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.conn.Close()) }()

	if spillDir != "" {
		spillDir = filepath.Join(spillDir, "spill")
	}
	if _, err := db.exec(ctx, sqlgen.DuckDBSettings(spillDir)+work.settings); err != nil {
		return err
	}
	if err := db.limit(ctx, work.maxThreads); err != nil {
		return err
	}
	return use(db)
}

// exec returns the number of rows written.
func (db *duckDB) exec(ctx context.Context, statement string) (int64, error) {
	var rows sql.NullInt64
	err := db.fitting(ctx, func() error { return db.conn.QueryRowContext(ctx, statement).Scan(&rows) })
	if errors.Is(err, sql.ErrNoRows) {
		return 0, nil
	}
	return rows.Int64, explain(ctx, err)
}

// Query implements engine.Querier.
func (db *duckDB) Query(ctx context.Context, statement string, sink engine.Sink) (err error) {
	var rows *sql.Rows
	err = db.fitting(ctx, func() (err error) {
		rows, err = db.conn.QueryContext(ctx, statement) // It has the whole result before it returns.
		return err
	})
	if err != nil {
		return explain(ctx, err)
	}
	defer func() { err = cmp.Or(err, explain(ctx, rows.Err()), rows.Close()) }()
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	columns := make([]engine.Column, len(types))
	cells := make([]cell, len(types))
	targets := make([]any, len(types))
	row := make(engine.Row, len(types))
	for i, t := range types {
		columns[i] = engine.Column{Name: t.Name(), Kind: engine.KindOf(t.DatabaseTypeName())}
		cells[i] = cell{typeName: t.DatabaseTypeName(), into: &row[i]}
		targets[i] = &cells[i]
	}
	if err := sink.Columns(columns); err != nil {
		return err
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := sink.Row(row); err != nil {
			return err
		}
	}
	return nil
}

func explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	return cmp.Or(ctx.Err(), fault.OfDuckDB(err))
}
