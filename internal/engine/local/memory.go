package local

import (
	"context"
	"fmt"
	"math"
	"runtime"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/semaphore"

	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/fault"
)

// memoryPerThread holds the row group that a thread reads and the one that it writes. The rest spills to disk.
const memoryPerThread = 512 << 20

// A workload is what a connection is for.
type workload struct {
	maxThreads int
	settings   string
}

var (
	// forFiles is for writing an edit's files, which a worker does for many days at once.
	forFiles   = workload{maxThreads: 4, settings: sqlgen.DuckDBStreaming}
	forQueries = workload{maxThreads: math.MaxInt}
)

// wholeMemory is held by the one connection of the process that may use the machine's memory.
var wholeMemory = semaphore.NewWeighted(1)

// limit starts no more threads than the process may run and the machine has memory for.
func (db *duckDB) limit(ctx context.Context, maxThreads int) error {
	var spelled string
	err := db.conn.QueryRowContext(ctx, sqlgen.DuckDBMemoryLimit).Scan(&spelled)
	if err != nil {
		return explain(ctx, err)
	}
	if db.machineMemory, err = humanize.ParseBytes(spelled); err != nil {
		return fmt.Errorf("reading DuckDB's memory limit: %w", err)
	}
	threads := max(1, min(runtime.GOMAXPROCS(0), maxThreads, int(db.machineMemory/memoryPerThread)))
	_, err = db.exec(ctx, sqlgen.DuckDBLimits(threads, min(uint64(threads)*memoryPerThread, db.machineMemory)))
	return err
}

// fitting runs a statement, and if it runs out of memory, once more on one thread with the machine's. DuckDB
// cannot spill everything: it sorts and groups 2,048 rows at a time, however wide they are.
func (db *duckDB) fitting(ctx context.Context, run func() error) error {
	err := run()
	if err == nil || db.enlarged || fault.Classify(explain(ctx, err)) != fault.TooBig {
		return err
	}
	if err := wholeMemory.Acquire(ctx, 1); err != nil {
		return err
	}
	db.enlarged = true
	if _, err := db.conn.ExecContext(ctx, sqlgen.DuckDBLimits(1, db.machineMemory)); err != nil {
		return err
	}
	return run()
}

func (db *duckDB) releaseMemory() {
	if db.enlarged {
		wholeMemory.Release(1)
	}
}
