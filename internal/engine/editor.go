package engine

import (
	"context"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/table"
)

// MaxPartitions is how many partitions Athena lets one query write to.
const MaxPartitions = 100

// Editor runs users' statements over the tables of one warehouse. Its Prepare methods change nothing that a reader sees.
// The caller calls release when it has finished or given up the write.
type Editor interface {
	Querier
	Dialect() sqlgen.Dialect

	// Within returns an editor for queries that read only the scope of these tables. Their cost does not grow with the rest.
	Within(scope schema.Scope, tables ...string) Editor

	// OnDays is Within for some days of a dataset's table.
	OnDays(table string, days []calendar.Day) Editor

	// PrepareLoad returns the write of an INSERT.
	PrepareLoad(ctx context.Context, target schema.Table, load Load) (write table.Write, release func(), err error)

	// PrepareChange returns the write of a DELETE or an UPDATE.
	PrepareChange(ctx context.Context, change sqlgen.Change) (write table.Write, release func(), err error)

	// PrepareRewrite returns the write of a COMPACT or a CLEAR COLUMN.
	// It checks the new files against the old, where the engine lets it see them before the commit.
	PrepareRewrite(ctx context.Context, target schema.Table, rewrite Rewrite) (write table.Write, release func(), err error)
}

// Load adds rows to a table.
type Load struct {
	Query      string     // It selects every field, typed.
	Partitions [][]string // The values of those that its rows fall in.
	Replace    []schema.Scope
}

// Rewrite replaces files with new ones that hold the same rows.
type Rewrite struct {
	Scopes  []schema.Scope
	Merges  []Merge
	Cleared []string // Columns that become NULL. The partitions then keep their modification times.
}

// Merge says which files of a partition to rewrite, each group into one. An engine may rewrite more of it.
type Merge struct {
	table.Partition
	Groups [][]table.File
}

// CheckSame runs a statement of sqlgen.Dialect.Same, and fails unless it is true.
func CheckSame(ctx context.Context, q Querier, statement, what string) error {
	same := false
	err := q.Query(ctx, statement, RowFunc(func(row Row) error {
		same = row[0].String == "true"
		return nil
	}))
	if err == nil && !same {
		return fault.New(fault.Mismatch, "the new files of %s do not hold the rows of the old, which stay in place: "+
			"check that no other program writes to the table, and run again", what)
	}
	return err
}
