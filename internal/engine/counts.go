package engine

import (
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"

	"github.com/daybook/daybook/internal/engine/rowhash"
)

// Counts sums up the rows of one object.
type Counts struct {
	Rows     int64 `json:"rows"`
	Sum      Sum   `json:"checksum_sum"`
	Unparsed int64 `json:"unparsed_rows,omitempty"` // Counted in the table.
	// Skipped are the source's lines that are no records, as format.Format.Scan counts them.
	Skipped int64 `json:"skipped_lines,omitempty"`
	// SkippedRows and Withheld are the source's records that are no rows: a rule skips the first, and the second cannot be masked.
	SkippedRows int64 `json:"skipped_rows,omitempty"`
	Withheld    int64 `json:"withheld_rows,omitempty"`
	// Erased are the records among Rows that a Batch's Erasures have just kept out. No ledger has them.
	Erased ObjectTombstones `json:"erased,omitzero"`
	// Misfits and Invalid are counted in the source. Invalid records have bytes that are not valid in their encoding.
	// A query cannot tell those from U+FFFD itself, so its count is of both.
	Misfits Misfits `json:"misfits,omitempty"`
	Invalid int64   `json:"invalid_records,omitempty"`
	// Values is the sum of the rows' hashes. Deleted rows are not in it.
	Values rowhash.Sum `json:"value_sum,omitempty"`
	// Changing is how much less that is once a Selection's rows or the Erased ones have gone, or its columns are NULL.
	Changing rowhash.Sum `json:"-"`
	// Times are counted in the table, together with Values.
	Times Times `json:"-"`
}

// Misfits counts, by column, the values that do not fit their types.
type Misfits map[string]int64

// Plus returns the counts of both, and changes neither.
func (m Misfits) Plus(other Misfits) Misfits {
	if len(other) == 0 {
		return m
	}
	sum := maps.Clone(other)
	for column, n := range m {
		sum[column] += n
	}
	return sum
}

// AddMisfits counts some more values of a column. It is for counts that nothing else holds yet.
func (t *Counts) AddMisfits(column string, n int64) {
	if t.Misfits == nil {
		t.Misfits = Misfits{}
	}
	t.Misfits[column] += n
}

// ObjectCounts are keyed by source_object. An object with no rows may be absent.
type ObjectCounts map[string]Counts

// Matches reports whether both counts are of the same lines.
func (t Counts) Matches(other Counts) bool {
	return t.Rows == other.Rows && t.Sum == other.Sum
}

// MatchesValues reports whether they have the same values too.
func (t Counts) MatchesValues(other Counts) bool { return t.Matches(other) && t.Values == other.Values }

// Plus returns the counts of both sets of rows.
func (t Counts) Plus(other Counts) Counts {
	return Counts{
		Rows: t.Rows + other.Rows, Sum: t.Sum.Plus(other.Sum), Unparsed: t.Unparsed + other.Unparsed, Skipped: t.Skipped + other.Skipped,
		SkippedRows: t.SkippedRows + other.SkippedRows, Withheld: t.Withheld + other.Withheld,
		Values: t.Values + other.Values, Changing: t.Changing + other.Changing,
		Misfits: t.Misfits.Plus(other.Misfits), Invalid: t.Invalid + other.Invalid, Times: t.Times.Plus(other.Times),
	}
}

// Records returns how many the source has: its rows, and those that rules keep out.
func (t Counts) Records() int64 { return t.Rows + t.SkippedRows + t.Withheld }

// Erased returns the records that erasures have kept out.
func (t ObjectCounts) Erased() Tombstones {
	erased := Tombstones{}
	for name, counts := range t {
		if len(counts.Erased.Checksums) > 0 {
			erased[name] = counts.Erased
		}
	}
	return erased
}

// AddLine counts one more line.
func (t *Counts) AddLine(checksum int64) {
	t.Rows++
	t.Sum = t.Sum.Plus(sumOf(checksum))
}

// Total returns the counts of all objects.
func (t ObjectCounts) Total() Counts {
	var total Counts
	for _, counts := range t {
		total = total.Plus(counts)
	}
	return total
}

// AddRow records one row of a count query: object, rows, checksum sum, unparsed rows,
// and perhaps skipped lines, Values, Changing, the columns that misfit in all those rows, Invalid, and the two Times.
func (t ObjectCounts) AddRow(row Row) error {
	var counts Counts
	var err error
	if counts.Rows, err = strconv.ParseInt(row[1].String, 10, 64); err != nil {
		return fmt.Errorf("reading a row count: %w", err)
	}
	if row[2].Valid {
		if err = counts.Sum.UnmarshalText([]byte(row[2].String)); err != nil {
			return err
		}
	}
	if counts.Unparsed, err = strconv.ParseInt(row[3].String, 10, 64); err != nil {
		return fmt.Errorf("reading a count of unparsed rows: %w", err)
	}
	if len(row) > 4 {
		if counts.Skipped, err = strconv.ParseInt(row[4].String, 10, 64); err != nil {
			return fmt.Errorf("reading a count of skipped lines: %w", err)
		}
	}
	for i, into := range []*rowhash.Sum{&counts.Values, &counts.Changing} {
		if at := 5 + i; at < len(row) && row[at].Valid {
			var sum Sum
			if err := sum.UnmarshalText([]byte(row[at].String)); err != nil {
				return err
			}
			*into = rowhash.Sum(sum.low)
		}
	}
	if len(row) > 8 {
		for column := range strings.FieldsSeq(row[7].String) {
			counts.AddMisfits(column, counts.Rows)
		}
		if counts.Invalid, err = strconv.ParseInt(row[8].String, 10, 64); err != nil {
			return fmt.Errorf("reading a count of invalid records: %w", err)
		}
	}
	if counts.Times.Any = len(row) > 10 && row[9].Valid; counts.Times.Any {
		for i, into := range []*int64{&counts.Times.First, &counts.Times.Last} {
			if *into, err = strconv.ParseInt(row[9+i].String, 10, 64); err != nil {
				return fmt.Errorf("reading the time of an event: %w", err)
			}
		}
	}
	t[row[0].String] = t[row[0].String].Plus(counts)
	return nil
}

// Sum is a signed 128-bit sum of line checksums; 64 bits overflow at the second line.
type Sum struct {
	high int64
	low  uint64
}

func sumOf(checksum int64) Sum {
	return Sum{high: checksum >> 63, low: uint64(checksum)}
}

// Plus returns the sum of both.
func (s Sum) Plus(other Sum) Sum {
	low, carry := bits.Add64(s.low, other.low, 0)
	return Sum{high: s.high + other.high + int64(carry), low: low}
}

// String spells the sum in decimal, as SQL does.
func (s Sum) String() string {
	n := big.NewInt(s.high)
	return n.Lsh(n, 64).Add(n, new(big.Int).SetUint64(s.low)).String()
}

// MarshalText keeps the sum a string in JSON, where readers round large numbers.
func (s Sum) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a decimal integer.
func (s *Sum) UnmarshalText(text []byte) error {
	n, ok := new(big.Int).SetString(string(text), 10)
	if !ok || n.BitLen() > 127 {
		return fmt.Errorf("%q is not a sum of checksums", text)
	}
	s.low = new(big.Int).And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	s.high = n.Rsh(n, 64).Int64()
	return nil
}
