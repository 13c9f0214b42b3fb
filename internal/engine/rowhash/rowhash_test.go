package rowhash

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"
	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

func number(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// Ledgers hold sums of this encoding, so a failure here would make every stored day a mismatch.
func TestTheEncodingIsAsDocumented(t *testing.T) {
	require.Equal(t, uint64(0xFFD24EC4F1A98C6E), Tag("a"))
	columns := []schema.Column{
		{Name: "z", Type: schema.String}, {Name: "t", Type: schema.Timestamp}, {Name: "null", Type: schema.Int},
		{Name: "a", Type: schema.Double}, {Name: "b", Type: schema.String}, {Name: schema.SourceObject, Type: schema.String},
	}
	for _, text := range [][]byte{{}, []byte("é"), bytes.Repeat([]byte("x"), longText)} {
		row := []format.Value{
			{Text: text}, {Int: -2}, {Null: true}, {Int: int64(math.Float64bits(math.Copysign(0, -1)))}, {Text: text}, {Text: []byte("o")},
		}
		want := slices.Concat(
			number(Tag("a")), number(0), number(Tag("b")), text, number(Tag("t")), number(math.MaxUint64-1999), number(Tag("z")), text,
		)
		require.Equal(t, Sum(xxhash.Sum64(want)), New(columns, nil, Parsed).Of(row))
	}
}

func TestSetChecksumGivesTheHashOfTheRowThatItLeaves(t *testing.T) {
	columns := append([]schema.Column{{Name: "a", Type: schema.String}, {Name: "b", Type: schema.Int}, {Name: "z", Type: schema.String}}, schema.OwnColumns()...)
	hasher, null := New(columns, nil, Parsed), format.Value{Null: true}
	for _, text := range []string{"", "x", strings.Repeat("y", longText)} {
		for _, at := range []int{0, 2} {
			row := []format.Value{null, {Int: 7}, {Text: []byte("z")}, null, null, {Text: []byte("object")}, {}}
			row[at] = format.Value{Text: []byte(text)}
			want := hasher.Of(row)
			checksum, hash := hasher.SetChecksum(row)
			if checksum != int64(want) || row[6].Int != checksum || hash != hasher.Of(row) {
				t.Errorf("%d bytes in column %d: checksum %x and hash %x, want %x and %x", len(text), at, checksum, hash, want, hasher.Of(row))
			}
		}
	}
}
