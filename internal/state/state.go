// Package state is the transaction that every write uses, and what is stored of each day: its state file,
// receipt, ledger, batches, edits and expiries.
//
// The state file is the lock. A Tx reads it before it looks at anything else, and saves it only if nobody else has.
// A write is stored there as an intent before it begins, and whoever finds an intent finishes it.
package state

import (
	"slices"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/state/versioned"
)

// State is a day's state file. It is the day's lock as well as its record, and is never deleted.
type State struct {
	versioned.Header
	Dataset string       `json:"dataset"`
	Day     calendar.Day `json:"day"`
	// Revision is new and random at each save. An ETag is a digest of the content, so without it
	// a state that changed and changed back would pass for untouched.
	Revision string `json:"revision"`
	// Began means that daybook has seen the day's table empty, so no row in it can be from before this file.
	Began bool `json:"began,omitempty"`
	// NoVersion1Rows means that a daybook of a later format version has seen it so.
	NoVersion1Rows bool `json:"no_version_1_rows,omitempty"`

	Intent   *Intent   `json:"intent,omitempty"`
	Progress *Progress `json:"progress,omitempty"`
	Receipt  *Receipt  `json:"receipt,omitempty"`
	Problem  *Problem  `json:"problem,omitempty"`
	Halt     *Halt     `json:"halt,omitempty"`
	Expiries []Expiry  `json:"expiries,omitempty"`
	Edits    Edits     `json:"edits,omitzero"`
	Dropped  *Dropped  `json:"dropped,omitempty"`
	// InsertRules is the RulesID of the latest insert, and so of any rows that the ledger does not have yet.
	InsertRules string `json:"insert_rules,omitempty"`
	// Overwritten are the keys of files that an erasure replaces or removes, until a versioned bucket has none of their old versions.
	Overwritten []string `json:"overwritten,omitempty"`
	// HalfRows are rows that were read from an unfinished line and are to be removed: a checksum for each object.
	HalfRows map[string]int64 `json:"half_rows,omitempty"`
	// Applied are the recent statements that have taken effect, by id, so that a retry does not apply one again.
	Applied map[string]Effect `json:"applied,omitempty"`
	// Workspace holds what Athena's queries of the day read, and the local engine's drafts. It is removed once the state no longer names it.
	Workspace engine.Workspace `json:"workspace,omitempty"`
	// LastSwap is the Progress of the latest rebuild that became the day and has no receipt yet.
	// It is kept apart, since a rival rebuild replaces Progress with its own.
	LastSwap *Progress `json:"last_swap,omitempty"`
	// Discarded are the latest staging ids that must not be swapped in.
	Discarded []string  `json:"discarded,omitempty"`
	Spent     cost.Cost `json:"spent"` // By every run so far, failed attempts included.
}

// Progress records the inserts made since the receipt.
type Progress struct {
	Plan string `json:"plan"`
	Done []Span `json:"done,omitempty"`
	// TableFiles is the digest of the table's files after the last of Done.
	TableFiles string `json:"table_files,omitempty"`
	// Added are the keys of files that the plan has added to a day that had others.
	Added []string `json:"added,omitempty"`
	// Clean means that nothing but Done has changed the table since the plan was made.
	Clean bool `json:"clean,omitempty"`
	// Swapped means that the plan's staged rows have become the day.
	Swapped bool `json:"swapped,omitempty"`
}

// Span names the objects From up to but not including To of a stored batch.
type Span struct {
	Batch string `json:"batch"`
	From  int    `json:"from"`
	To    int    `json:"to"`
	engine.Shard
}

// Overlaps reports whether both spans hold a same object.
func (s Span) Overlaps(other Span) bool {
	return s.Batch == other.Batch && s.From < other.To && other.From < s.To && s.Shard.Overlaps(other.Shard)
}

// HasMismatch reports whether the last verification failed. Only one that passes clears that.
func (s *State) HasMismatch() bool { return s.Problem != nil && s.Problem.Mismatch }

// MayAdopt reports whether the table may hold rows from before the state file, of which nothing is known.
func (s *State) MayAdopt() bool { return s.Receipt == nil && !s.Began }

// maxDiscarded is far more rebuilds than can have an attempt alive at once.
const maxDiscarded = 20

// MarkDiscarded bars the staged files with that id from being swapped in.
func (s *State) MarkDiscarded(staging string) {
	if staging != "" && !slices.Contains(s.Discarded, staging) {
		kept := s.Discarded[max(0, len(s.Discarded)+1-maxDiscarded):]
		s.Discarded = append(kept, staging)
	}
}
