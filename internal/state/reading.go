package state

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/source/format"
)

// Reading is how some objects' records became rows. A receipt keeps it, so that their value sums
// can be derived again after the config has changed.
type Reading struct {
	Format  format.Spec   `json:"format"`
	Without []string      `json:"without,omitempty"` // The columns that were left NULL, sorted.
	Rules   privacy.Rules `json:"rules,omitzero"`
	Edition int           `json:"edition,omitempty"` // Of the format.
}

// Spec returns the format in the reading's edition.
func (r Reading) Spec() format.Spec {
	r.Format.FirstEdition = r.Edition == 0
	return r.Format
}

// ID names the reading in a ledger.
func (r Reading) ID() string {
	text, _ := json.Marshal(r) // It has only text and flags.
	digest := sha256.Sum256(text)
	return hex.EncodeToString(digest[:6])
}

// Lacking returns the reading with more columns left NULL.
func (r Reading) Lacking(columns ...string) Reading {
	r.Without = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Without, columns))))
	return r
}

// RulesID names the part of the reading that decides which records are rows, and their checksums.
// It is "" without rules: every record is a row then, and its checksum is that of its text.
func (r Reading) RulesID() string {
	if r.Without = nil; r.Rules.IsZero() {
		return ""
	}
	return r.ID()
}

// Readings are keyed by their ids.
type Readings map[string]Reading

// Add returns the reading's id. It also adds the reading that its RulesID names.
func (r Readings) Add(reading Reading) string {
	id := reading.ID()
	r[id] = reading
	if rules := reading.RulesID(); rules != "" {
		reading.Without = nil
		r[rules] = reading
	}
	return id
}
