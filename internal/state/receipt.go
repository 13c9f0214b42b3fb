package state

import (
	"time"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/privacy"
)

// Receipt is the proof of a day as it was last verified.
type Receipt struct {
	VerifiedAt time.Time `json:"verified_at"`
	// Open means that the day had not ended when it was listed, or that only ticks have listed it since.
	Open bool `json:"open,omitempty"`
	// SmallFiles means that ticks have added files that are still to be merged.
	SmallFiles bool `json:"small_files,omitempty"`
	// ByCounts marks a receipt that the first release gave under verify: counts, without reading the table.
	// It proves nothing of the table, so the next run replaces it.
	ByCounts bool `json:"by_counts,omitempty"`
	Objects  int  `json:"objects"`
	// Pending objects arrived or changed during the run, and are the next run's.
	Pending int `json:"pending_objects,omitempty"`
	// Unproven objects were gone before their rows could be compared with them.
	Unproven int `json:"unproven_objects,omitempty"`
	// ByValues marks a receipt whose ledger has sums of values. Those of format version 1 prove only lines.
	ByValues bool `json:"by_values,omitempty"`
	// LinesOnly objects have no such sum: they had gone, or their rows were updated, before it could be derived.
	LinesOnly int `json:"lines_only_objects,omitempty"`
	// Readings are those that the ledger names.
	Readings Readings `json:"readings,omitempty"`
	// Unruled objects have records, and were loaded with no rules. It is set only if others were loaded with some.
	Unruled int `json:"objects_without_rules,omitempty"`
	// Updating are the columns that an UPDATE has just set. Until they are read, the ledger's sums take them for NULL.
	Updating []string `json:"updating,omitempty"`
	engine.Counts
	RawBytes      int64  `json:"raw_bytes"`
	TableBytes    int64  `json:"table_bytes"`
	SourceListing string `json:"source_listing"`   // A digest of the day's objects.
	TableFiles    string `json:"table_files"`      // A digest of the day's table files.
	Ledger        string `json:"ledger,omitempty"` // A file beside the state file; none for a day with no objects.
	// Additions are further files of the ledger, oldest first. Their entries replace those before them.
	Additions []Addition `json:"ledger_additions,omitempty"`
	Streams   Streams    `json:"streams,omitzero"`
	Events    Events     `json:"events,omitzero"`
}

// Streams count the source's rows by what delivered them. They are blank if the dataset is one stream.
type Streams struct {
	Names []string `json:"names"` // The layout's.
	// Rows are keyed by the names' values, joined by slashes. They are nil if the day has too many streams to count.
	Rows map[string]int64 `json:"rows"`
}

// Events bound the times in the table's rows. They are blank if those are not known.
type Events struct {
	Column string `json:"column"`
	// First and Last are zero if no row has a time.
	First time.Time `json:"first,omitzero"`
	Last  time.Time `json:"last,omitzero"`
}

// Dropped is what stays of a day that has left the table.
type Dropped struct {
	At       time.Time `json:"at"`
	Finished time.Time `json:"finished,omitzero"` // When its files were seen to be gone.
	Receipt  *Receipt  `json:"receipt,omitempty"` // Its last, without the ledger.
}

// SumValues sets what the receipt says of values, from its ledger and the readings that the ledger may name.
func (r *Receipt) SumValues(ledger Ledger, readings Readings) {
	r.ByValues, r.LinesOnly, r.Values, r.Readings = true, 0, 0, Readings{}
	ruled, unruled := 0, 0
	for _, entry := range ledger {
		for _, id := range []string{entry.Reading, entry.Rules} {
			if reading, known := readings[id]; known {
				r.Readings[id] = reading
			}
		}
		if entry.Rules != "" {
			ruled++
		} else if entry.Records() > 0 {
			unruled++
		}
		if r.Values += entry.Values; entry.LinesOnly() {
			r.LinesOnly++
		}
	}
	if r.Unruled = 0; ruled > 0 {
		r.Unruled = unruled
	}
}

// HasOtherRules reports whether some of the day's records were loaded under other rules than these.
func (r *Receipt) HasOtherRules(rules privacy.Rules) bool {
	id, ruled := rules.ID(), false
	for _, reading := range r.Readings {
		if reading.Rules.IsZero() {
			continue
		}
		if ruled = true; reading.Rules.ID() != id {
			return true
		}
	}
	return r.Unruled > 0 || !ruled && !rules.IsZero() && r.Records() > 0
}

// LinesOnlyObjects is LinesOnly for a receipt of any version.
func (r *Receipt) LinesOnlyObjects() int {
	if r.ByValues || r.Rows == 0 {
		return r.LinesOnly
	}
	return max(0, r.Objects-r.Unproven-r.Pending)
}

// Problem is why the last run did not complete the day.
type Problem struct {
	At         time.Time `json:"at"`
	Mismatch   bool      `json:"mismatch,omitempty"`
	Message    string    `json:"message"`
	Objects    int       `json:"objects,omitempty"`
	SourceRows int64     `json:"source_rows,omitempty"`
	TargetRows int64     `json:"target_rows,omitempty"`
}
