package table

import (
	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/fault"
)

// Write is a whole change to a day or a table. It is stored in the state file before it begins, so that anyone
// can finish it. The kinds are Commit, SwapDay, SwapPartitions, Drop and engine.Query.
type Write interface {
	// Token is unique to the write.
	Token() string
}

// Commit adds finished files to a table, and can take files out: in an Iceberg table in the same snapshot.
type Commit struct {
	ID     string
	Moves  []Move
	Remove []string // URLs of data files.
	// SameRows means that the added files hold the rows of the removed ones, as after a compaction.
	SameRows bool
}

// Move puts a finished file into the table. Both keys are relative to the warehouse.
type Move struct {
	From      string            `json:"from"`
	To        string            `json:"to"`
	Rows      int64             `json:"rows"`
	Partition map[string]string `json:"partition,omitempty"` // For an Iceberg table.
	// DeletesFrom makes it a position-delete file. It holds the URLs of the data files whose rows it names.
	DeletesFrom []string `json:"deletes_from,omitempty"`
	// Replaces means that To is a file of a plain table, whose place it takes.
	Replaces bool `json:"replaces,omitempty"`
}

// SwapDay makes a rebuilt day of a plain table the one that readers see.
type SwapDay struct {
	Day     calendar.Day `json:"day"`
	Staging string       `json:"aside"` // Its id.
	From    string       `json:"from"`  // As in Swap.
}

// SwapPartitions edits a plain table: it adds files to some partitions, and replaces others.
type SwapPartitions struct {
	ID    string
	Moves []Move
	Swaps []Swap
}

// Drop removes a table with its files.
type Drop struct{ ID string }

// Token implements Write.
func (w Commit) Token() string { return w.ID }

// Token implements Write.
func (w SwapDay) Token() string { return w.Staging }

// Token implements Write.
func (w SwapPartitions) Token() string { return w.ID }

// Token implements Write.
func (w Drop) Token() string { return w.ID }

// Outcome is how a write ended.
type Outcome struct {
	Failure error // Not nil when it failed, perhaps after adding some rows.
	Cost    cost.Cost
}

// Unsupported is Apply's error for a write that was made for another kind of table or warehouse.
func Unsupported(name string, write Write) error {
	return fault.New(fault.Failed, "table %s cannot take its stored write %s: "+
		"finish it with the engine, warehouse and kind of table that began it",
		name, write.Token())
}

// FileEdit is an edit that an engine has worked out as files.
type FileEdit struct {
	ID       string
	Added    []NewFile
	Removed  []Partition // Each with the files to take out.
	KeepTime bool        // The partitions keep their modification times.
	SameRows bool        // As in Commit.
}

// NewFile is a finished file in a Scratch folder.
type NewFile struct {
	Key         string
	Rows        int64
	Values      []string // Of its partition.
	DeletesFrom []string // As in Move.
}
