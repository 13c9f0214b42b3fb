// Package rowhash defines the hash of a row's values. Package sqlgen computes the same in SQL.
//
// The hash is the xxHash64 of the row's values that are not NULL, in the order of their columns' names. Each is its
// column's Tag and then its bytes: UTF-8 for text, and otherwise a 64-bit big-endian number. That number is an
// integer itself, 0 or 1, days or microseconds since 1970, or the bits of a double with one zero and one NaN.
//
// A tag starts with a byte that UTF-8 never has, so no text can pass for the start of another value. NULL adds
// nothing, so a new column changes no hash. line_checksum is among the columns, which ties the values to their record.
//
// Ledgers store sums of these hashes, so the encoding can never change.
package rowhash

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

// Sum is a sum of hashes. It wraps around, so rows can be added and taken away in any order.
type Sum uint64

// MarshalText keeps the sum a string in JSON, where readers round large numbers.
func (s Sum) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%016x", uint64(s)), nil }

// UnmarshalText reads what MarshalText wrote.
func (s *Sum) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 16, 64)
	*s = Sum(n)
	return err
}

// Tag returns the eight bytes that go before a column's value.
func Tag(column string) uint64 { return 0xFF<<56 | xxhash.Sum64String(column)>>8 }

// Hashed returns the columns that count, in their order. Sums are kept by source_object, so that is not among them.
func Hashed(columns []schema.Column, without []string) []schema.Column {
	hashed := slices.DeleteFunc(slices.Clone(columns), func(c schema.Column) bool {
		return c.Name == schema.SourceObject || slices.Contains(without, c.Name)
	})
	slices.SortFunc(hashed, func(a, b schema.Column) int { return cmp.Compare(a.Name, b.Name) })
	return hashed
}

// TimeUnit is how many microseconds the times in a row count in.
type TimeUnit int64

// The units.
const (
	Parsed TimeUnit = 1000 // As a format gives them.
	Stored TimeUnit = 1    // As a table's file does.
)

// Hasher hashes rows that have the same columns. It is not safe for concurrent use.
type Hasher struct {
	cells        []cell
	checksum     int // Its place in a row.
	checksumCell int

	buffer   []byte
	digest   xxhash.Digest
	streamed bool // The digest has the start of the row, and the buffer only the rest.
}

type cell struct {
	at       int // In the row.
	tag      uint64
	isText   bool
	isDouble bool
	unit     int64
}

// New returns a Hasher for rows that start with these columns, which takes those in without for NULL.
func New(columns []schema.Column, without []string, times TimeUnit) *Hasher {
	h := &Hasher{checksum: slices.Index(schema.NamesOf(columns), schema.LineChecksum)}
	for _, column := range Hashed(columns, without) {
		c := cell{
			at: slices.Index(columns, column), tag: Tag(column.Name),
			isText: column.Type == schema.String, isDouble: column.Type == schema.Double, unit: 1,
		}
		if column.Type == schema.Timestamp {
			c.unit = int64(times)
		}
		if c.at == h.checksum {
			h.checksumCell = len(h.cells)
		}
		h.cells = append(h.cells, c)
	}
	return h
}

// longText is hashed where it lies, since a value can be as large as its record.
const longText = 16 << 10

// Of returns the row's hash.
func (h *Hasher) Of(row []format.Value) Sum {
	h.buffer, h.streamed = h.buffer[:0], false
	h.add(row, h.cells)
	return h.sum()
}

func (h *Hasher) add(row []format.Value, cells []cell) {
	buffer := h.buffer
	for i := range cells {
		c := &cells[i]
		value := &row[c.at]
		if value.Null {
			continue
		}
		buffer = binary.BigEndian.AppendUint64(buffer, c.tag)
		switch {
		case !c.isText:
			buffer = binary.BigEndian.AppendUint64(buffer, c.number(value))
		case len(value.Text) < longText:
			buffer = append(buffer, value.Text...)
		default:
			if !h.streamed {
				h.digest.Reset()
			}
			_, _ = h.digest.Write(buffer) // A digest does not fail.
			_, _ = h.digest.Write(value.Text)
			buffer, h.streamed = buffer[:0], true
		}
	}
	h.buffer = buffer
}

func (h *Hasher) sum() Sum {
	if !h.streamed {
		return Sum(xxhash.Sum64(h.buffer))
	}
	_, _ = h.digest.Write(h.buffer)
	return Sum(h.digest.Sum64())
}

// SetChecksum makes a row's line_checksum the hash that the row has with 0 there. It returns that, and then the row's hash.
func (h *Hasher) SetChecksum(row []format.Value) (int64, Sum) {
	row[h.checksum] = format.Value{}
	h.buffer, h.streamed = h.buffer[:0], false
	h.add(row, h.cells[:h.checksumCell+1])
	end := len(h.buffer)
	h.add(row, h.cells[h.checksumCell+1:])
	checksum := int64(h.sum())
	if row[h.checksum].Int = checksum; h.streamed { // The buffer no longer has the whole row.
		return checksum, h.Of(row)
	}
	binary.BigEndian.PutUint64(h.buffer[end-8:], uint64(checksum))
	return checksum, h.sum()
}

// javaNaN is the one NaN that Athena's to_ieee754_64 gives.
const javaNaN = 0x7FF8 << 48

func (c *cell) number(value *format.Value) uint64 {
	if c.isDouble {
		switch x := math.Float64frombits(uint64(value.Int)); {
		case x == 0: // Parquet's writers may store either zero for the other.
			return 0
		case math.IsNaN(x):
			return javaNaN
		}
	}
	return uint64(value.Int * c.unit)
}

// AddColumns adds a hash of each value and the row's line_checksum to its column's sum, by the column's Tag.
// Those sums are never stored. They tell in which columns two sets of rows differ.
func (h *Hasher) AddColumns(row []format.Value, sums map[uint64]Sum) {
	for i := range h.cells {
		c := &h.cells[i]
		value := &row[c.at]
		if value.Null {
			continue
		}
		number := c.number(value)
		if c.isText {
			number = xxhash.Sum64(value.Text)
		}
		var pair [16]byte
		binary.BigEndian.PutUint64(pair[:], uint64(row[h.checksum].Int))
		binary.BigEndian.PutUint64(pair[8:], number)
		sums[c.tag] += Sum(xxhash.Sum64(pair[:]))
	}
}
