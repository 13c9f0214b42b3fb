package engine

import (
	"strings"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/source"
)

// Limits bound a batch. A single larger object is a batch of its own.
type Limits struct {
	Bytes int64
	// Weight, if it is not nil, is what an object counts for in Bytes. Batches are then cut to about the same weight.
	Weight func(source.Object) int64
	// Batches, if it is not 0, is about the most that a day is cut into. Past that, Bytes gives way.
	Batches int
	Objects int
	// Partitions is the most that one batch may write to, as PartitionOf names them. 0 is no limit.
	Partitions  int
	PartitionOf func(object string) string
	// Shards means that the engine can insert a Shard of a batch, so that even one object can be divided.
	Shards bool
}

// Batch is a set of one day's objects that one query reads.
type Batch struct {
	Day     calendar.Day
	ID      string          // A digest of the objects, so a batch never changes.
	Objects []source.Object // Sorted by name.
	Shard   Shard           // Which of their rows an insert takes. Counts always take all.
	// Workspace is where a WorkspaceUser stages it, and a Drafter writes its rows. It is "" in a batch that is only explained.
	Workspace Workspace
	// Carried means that the rows come from the day itself, since the objects cannot be read. Only a staging target takes it.
	Carried bool
	// Deleted are the objects' deleted rows, which a join must take for present. Tombstones is a TombstoneStager's SELECT of them.
	Deleted    Tombstones
	Tombstones string
	Cleared    []string // Columns that an insert leaves NULL, and a count takes for NULL.
	// Filter and Erasures, unless they are nil, keep personal data out. Only an InProcess engine applies them.
	Filter   *privacy.Filter
	Erasures *privacy.Matcher
	// Source, unless it is nil, reads the objects in another format than the config's. It is for counts alone.
	Source *source.Source
}

// NewBatch names a set of objects by their digest.
func NewBatch(day calendar.Day, objects []source.Object) Batch {
	return Batch{Day: day, ID: source.Digest(objects), Objects: objects}
}

// Shard is one of several equal shares of a batch's rows. The zero value is all of them.
type Shard struct {
	// Path picks a half at each step, with 0 for the first and 1 for the second.
	Path string `json:"shard,omitempty"`
}

// Halves divides the shard in two.
func (s Shard) Halves() (first, second Shard) { return Shard{s.Path + "0"}, Shard{s.Path + "1"} }

// Overlaps reports whether one shard lies within the other.
func (s Shard) Overlaps(other Shard) bool {
	return strings.HasPrefix(s.Path, other.Path) || strings.HasPrefix(other.Path, s.Path)
}

// Names returns the bounds of the batch's object names.
func (b Batch) Names() sqlgen.Names {
	if len(b.Objects) == 0 {
		return sqlgen.Names{}
	}
	return sqlgen.Names{First: b.Objects[0].Name, Last: b.Objects[len(b.Objects)-1].Name}
}

// Own returns the counts that are of the batch's objects.
func (b Batch) Own(byObject ObjectCounts) ObjectCounts {
	own := ObjectCounts{}
	for _, o := range b.Objects {
		if counts, ok := byObject[o.Name]; ok {
			own[o.Name] = counts
		}
	}
	return own
}

// Insert asks for a batch's rows to be added.
type Insert struct {
	Batch
	// Fresh means that the table provably has none of the batch's rows, so no join is needed.
	Fresh bool
	// HasFiles means that the day has files, which the join must be able to see.
	HasFiles bool
}
