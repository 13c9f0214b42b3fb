package state

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/daybook/daybook/internal/source/format"
)

// Reading is how some objects' records became rows. A receipt keeps it, so that their value sums
// can be derived again after the config has changed.
type Reading struct {
	Format  format.Spec `json:"format"`
	Without []string    `json:"without,omitempty"` // The columns that were left NULL, sorted.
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

// Readings are keyed by their ids.
type Readings map[string]Reading

// Add returns the reading's id.
func (r Readings) Add(reading Reading) string {
	id := reading.ID()
	r[id] = reading
	return id
}
