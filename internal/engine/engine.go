// Package engine is the contract for who computes. An engine turns a batch of raw objects into files or a query,
// and counts rows. It changes nothing that a reader sees: it returns a table.Write, which package state carries out.
//
// The engines are below it: athena, local, and tablecopy for a user's own tables. Package sqlgen holds their SQL.
package engine

import (
	"context"
	"errors"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/engine/rowhash"
	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/table"
)

// Engine loads one dataset into one target. Its methods report their cost to the context's meter.
type Engine interface {
	Loader
	Counter
}

// Loader turns raw objects into rows.
type Loader interface {
	// Limits returns the most that one batch should hold.
	Limits() Limits

	// Stage makes exactly the batch's objects readable by queries. It is idempotent.
	Stage(ctx context.Context, batch Batch) error

	// PrepareInsert returns the write that would add the staged batch's missing rows.
	PrepareInsert(ctx context.Context, insert Insert) (Prepared, error)

	// Explain returns the SQL, if any, that would insert and verify. It touches nothing.
	Explain(ctx context.Context, insert Insert) ([]string, error)
}

// Prepared is an insert that nothing has begun to carry out.
type Prepared struct {
	Write table.Write
	// Source is what CountSource would return, if the engine has just read the objects itself. Otherwise it is nil.
	Source ObjectCounts
	// Erased are the rows that the batch's Erasures keep out of the write, or take out with it.
	Erased Tombstones
}

// Drafter is an Engine that reads the objects itself. PrepareInsert leaves a draft in the batch's workspace: finished
// files that no reader sees. So batches can be parsed on many workers at once, and then be published by one write.
type Drafter interface {
	// FindDraft returns a new commit of the files that an earlier PrepareInsert wrote, if they still exist and are
	// what it would write now. Otherwise it returns nil. It reads no raw object.
	FindDraft(ctx context.Context, insert Insert) (*Prepared, error)

	// Price returns about what it costs in requests to read so many objects, and to write and count so many bytes of the table.
	Price(objects int, tableBytes int64) cost.Cost
}

// Counter counts both sides of the proof, by raw object.
type Counter interface {
	// CountSource reads and parses the staged batch's objects.
	CountSource(ctx context.Context, batch Batch) (ObjectCounts, error)

	// CountTable reads the day's rows.
	CountTable(ctx context.Context, day calendar.Day, selection Selection) (ObjectCounts, error)

	// CountOrphans counts the table's rows that name an object of the staged batch but are not among its lines.
	CountOrphans(ctx context.Context, batch Batch) (ObjectCounts, error)
}

// Rebuilder is an Engine that can rebuild a day of a table.Rebuilder.
type Rebuilder interface {
	// Into returns the engine with the staging target of that id in place of the dataset's table. It takes Carried batches too.
	Into(id string, staging table.Target) Engine

	// PrepareSwap returns the write that makes the staged rows the day's. rows is how many were counted there.
	PrepareSwap(ctx context.Context, day calendar.Day, id string, rows int64) (table.Write, error)
}

// TombstoneStager lets queries name deleted rows. An Engine that is one needs Batch.Tombstones.
type TombstoneStager interface {
	// StageTombstones returns a SELECT of the rows' lines, which is good until release is called.
	StageTombstones(ctx context.Context, workspace Workspace, tombstones Tombstones) (lines string, release func(), err error)
}

// ErrFileLost comes from CountTable, with the counts of the other files, when a file of the table has gone.
var ErrFileLost = errors.New("a file of the table has gone")

// Selection says what a count of the table sums beside the lines. The zero value is every value of every row.
type Selection struct {
	LinesOnly bool // No values are needed.
	// Changing are the columns that an edit is about to set, or Deleting the rows that it is about to delete.
	Changing []string
	Deleting Tombstones
	// DeletingLines is a TombstoneStager's SELECT of Deleting.
	DeletingLines string
}

// InProcess is the engine in daybook's own process, which every dataset of log files has, whichever engine loads it.
type InProcess interface {
	Engine
	Drafter
	// CountFiles is CountTable for some of the day's files, named as table.Daily lists them.
	CountFiles(ctx context.Context, day calendar.Day, keys []string) (ObjectCounts, error)
	// CountStart is CountSource for the first records of a batch of one object.
	CountStart(ctx context.Context, batch Batch, records int64) (Counts, error)
	// CompareColumns compares the table's rows of the batch's objects with their records, but for the Deleted ones.
	// With version1, a row may also be as format version 1 had it: wholly unparsed, or with no schema.Remainders.
	CompareColumns(ctx context.Context, batch Batch, version1 bool) (map[string]Comparison, error)
	// Search looks for a request's values in those of the day's files that an earlier result lacks, and returns the result for all.
	Search(ctx context.Context, day calendar.Day, matcher *privacy.Matcher, earlier Search) (Search, error)
	// PrepareErase returns the write that replaces the files with a match. Its Source has the Changing of each object.
	PrepareErase(ctx context.Context, batch Batch, found Search) (Prepared, error)
	// PrepareWiden is PrepareErase for the write that gives all of a day's files, which have the stored columns, the dataset's.
	PrepareWiden(ctx context.Context, batch Batch, stored []schema.Column) (Prepared, error)
}

// Comparison is what CompareColumns found for one object.
type Comparison struct {
	Differ []string // The columns that have other values in the table.
	Empty  []string // The columns that are NULL in all of its rows there.
	// Values is the sum of those rows' hashes, whichever partition they lie in.
	Values rowhash.Sum
}
