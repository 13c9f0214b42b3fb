// Package privacy keeps personal data out of rows: the rules that skip and mask them, and the requests that erase them.
package privacy

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
)

// Mask is what becomes of a column's values.
type Mask string

// The masks.
const (
	TruncateIP Mask = "truncate_ip"
	StripQuery Mask = "strip_query"
	Hash       Mask = "hash"
	Remove     Mask = "remove"
	Keep       Mask = "keep" // For a column that is taken from a masked one.
)

// Rules are a dataset's skip_rows and mask. Receipts store them, so what a mask makes of a value can never change.
type Rules struct {
	Skip [][]Condition   `json:"skip,omitempty"` // A row is skipped if all conditions of one entry hold.
	Mask map[string]Mask `json:"mask,omitempty"`
	// Revision is the dataset's, and stands for its key. It is 0 unless a column is hashed.
	Revision int `json:"revision,omitempty"`
}

// Condition tests one column. One of its other fields is set.
type Condition struct {
	Column  string `json:"column"`
	Equals  string `json:"equals,omitempty"`
	SHA256  string `json:"sha256,omitempty"` // In place of Equals for a masked column, whose values no receipt may spell.
	Matches string `json:"matches,omitempty"`
	Null    bool   `json:"null,omitempty"`
}

// IsZero reports whether every record becomes a row as it is.
func (r Rules) IsZero() bool { return len(r.Skip)+len(r.Mask) == 0 }

// Masks reports whether any value is masked.
func (r Rules) Masks() bool { return len(r.Mask) > 0 }

// Hashes reports whether the rules need a key.
func (r Rules) Hashes() bool { return r.uses(Hash) }

// Truncates reports whether any address is cut to its network.
func (r Rules) Truncates() bool { return r.uses(TruncateIP) }

func (r Rules) uses(mask Mask) bool {
	return slices.Contains(slices.Collect(maps.Values(r.Mask)), mask)
}

// ID names the rules. It is "" for none.
func (r Rules) ID() string {
	if r.IsZero() {
		return ""
	}
	text, _ := json.Marshal(r) // It has only text and numbers.
	return digestOf(text)[:12]
}

func digestOf(text []byte) string {
	digest := sha256.Sum256(text)
	return hex.EncodeToString(digest[:])
}
