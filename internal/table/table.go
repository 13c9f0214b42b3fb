// Package table is the contract for where rows live. A table lists, commits, swaps and removes files, and never runs a query.
//
// The kinds of table are below it: hive for plain tables, and iceberg for transactional ones.
// Package warehouse opens either kind, in a folder or in S3 and Glue.
package table

import (
	"context"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/store"
)

// Catalog opens the tables of one warehouse.
type Catalog interface {
	// Open reads and creates nothing. The table need not exist.
	Open(definition schema.Table) Table
}

// Applier carries out writes.
type Applier interface {
	// Apply carries out any Write but a query. However often it is called, by however many processes and
	// however late, the write takes effect at most once. After an error, call it again to learn the outcome.
	Apply(ctx context.Context, write Write) (Outcome, error)
}

// Table is a table as an edit sees it: partition by partition.
type Table interface {
	Applier

	// Create makes the table unless it exists.
	Create(ctx context.Context) error

	// Describe returns the definition that new files must follow, with its field ids if it has any.
	Describe(ctx context.Context) (schema.Table, error)

	// AddPartitions makes empty partitions, given by their values, unless they exist.
	// It does nothing to an Iceberg table, where a partition comes with its first row.
	AddPartitions(ctx context.Context, partitions [][]string) error

	// Partitions returns the scope's partitions, sorted by their values. A table with no keys has one, with no values.
	Partitions(ctx context.Context, scope schema.Scope) ([]Partition, error)
}

// Daily is a table as a run sees it: day by day. A user's own target table is no more than this.
type Daily interface {
	// Days returns the days that have files, in any order.
	Days(ctx context.Context) ([]calendar.Day, error)

	// Ensure creates whatever is missing for queries to see the day's files. It is idempotent.
	Ensure(ctx context.Context, day calendar.Day) error

	// Files returns the day's files, sorted by key. Any change to the day's rows changes them.
	Files(ctx context.Context, day calendar.Day) ([]store.Object, error)
}

// Target is what an engine inserts into: a dataset's table, or a staging copy of one of its days.
type Target interface {
	Daily
	Applier

	// AddPartitions is Table's. Files in a partition that the catalog lacks are invisible, so it comes before a write.
	AddPartitions(ctx context.Context, partitions [][]string) error

	// DataFiles returns the day's files for reading, and the URLs of those that should exist and do not.
	DataFiles(ctx context.Context, day calendar.Day) (files []File, lost []string, err error)

	// DataFolder returns the key of the folder for the day's new files. It ends in a slash.
	DataFolder(ctx context.Context, day calendar.Day) (string, error)
}

// Rebuilder replaces a day whole: its rows are written to staging, checked there, and then swapped in.
type Rebuilder interface {
	// Staging returns a target that readers do not see. It starts empty. Its id comes from NewStagingID.
	Staging(id string) (Target, error)

	// PrepareSwap returns the write that makes the staged rows the day's, in one step for readers.
	PrepareSwap(ctx context.Context, day calendar.Day, id string) (Write, error)

	// Discard removes the staged files unless they have become the day, and any that were abandoned long ago.
	Discard(ctx context.Context, day calendar.Day, id string) error
}

// Dataset is the table that daybook makes for a dataset.
type Dataset interface {
	Target
	Rebuilder

	// Describe is Table's.
	Describe(ctx context.Context) (schema.Table, error)

	// CheckVisible is a Mismatch if queries do not see all of the day's files. It changes nothing.
	CheckVisible(ctx context.Context, day calendar.Day) error

	// DropDay removes the day with its partitions, and its files, staged and replaced ones too. It is idempotent.
	// The caller has barred every write to the day.
	DropDay(ctx context.Context, day calendar.Day) error

	// Trim drops old snapshots and metadata, if there are many. It removes no data file.
	Trim(ctx context.Context) error

	// Inspect compares the table with the config as Ensure would, and changes nothing.
	Inspect(ctx context.Context) (Inspection, error)
}

// Spec is what a dataset's config says of its table.
type Spec struct {
	schema.Table
	Format  string       // The log format's name. Two formats can have the same columns and not the same rows.
	Reading *Reading     // Nil if the config decides nothing about how records are read.
	View    *schema.View // Kept beside the table in Glue, unless it is nil.
	Widens  bool         // It is for a widening, which bars all others from the table.
}

// Inspection is what Inspect found.
type Inspection struct {
	Exists bool
	Adds   []schema.Column // The columns that the next run adds.
}
