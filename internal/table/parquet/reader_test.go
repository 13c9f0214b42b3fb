package parquet_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/table/parquet"
)

var everyType = []schema.Column{
	{Name: schema.SourceObject, Type: schema.String}, {Name: "n", Type: schema.Int}, {Name: "big", Type: schema.BigInt},
	{Name: "x", Type: schema.Double}, {Name: "ok", Type: schema.Boolean}, {Name: "d", Type: schema.Date}, {Name: "t", Type: schema.Timestamp},
}

func nthRow(i int) []format.Value {
	n := int64(i)
	row := []format.Value{
		{Text: fmt.Appendf(nil, "object-%03d", i/1000)}, {Int: -n}, {Int: n << 33}, {Int: int64(math.Float64bits(float64(i) / 3))},
		{Int: n % 2}, {Int: n % 400}, {Int: 1704067200000 + n},
	}
	row[1+i%6] = format.Value{Null: true}
	return row
}

func written(t *testing.T, rows int) []byte {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, parquet.WriteFile(path, everyType, nil, func(yield func([]format.Value) bool) {
		for i := range rows {
			if !yield(nthRow(i)) {
				return
			}
		}
	}))
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func inMemory(data []byte, requests *int) parquet.File {
	return parquet.File{Size: int64(len(data)), Range: func(offset, n int64) ([]byte, error) {
		*requests++
		return data[offset : offset+n], nil
	}}
}

func TestRowsReadBackWithOneRequestForEachRowGroup(t *testing.T) {
	const rows = 250_000 // Three row groups.
	var requests, read int
	file := inMemory(written(t, rows), &requests)
	columns := append(slices.Clone(everyType), schema.Column{Name: "added", Type: schema.String})
	same := func(a, b format.Value) bool { return a.Null == b.Null && a.Int == b.Int && bytes.Equal(a.Text, b.Text) }
	require.NoError(t, file.Read(parquet.Selection{Columns: columns}, func(position int64, row []format.Value) error {
		want := append(nthRow(read), format.Value{Null: true})
		want[6].Int *= 1000
		if read++; position != int64(read-1) || !slices.EqualFunc(row, want, same) {
			return fmt.Errorf("row %d is %v, want %v", position, row, want)
		}
		return nil
	}))
	require.Equal(t, rows, read)
	require.LessOrEqual(t, requests, 4)

	var positions []int64
	some := parquet.Selection{Columns: everyType[:1], Wants: parquet.Bounds{First: "object-130", Last: "object-131"}.Overlaps}
	require.NoError(t, file.Read(some, func(position int64, _ []format.Value) error {
		positions = append(positions, position)
		return nil
	}))
	require.Subset(t, positions[:10_000], []int64{130_000, 131_999})
	require.Less(t, len(positions), rows/2)
}

func TestDamageIsToldFromAFailedRead(t *testing.T) {
	data, dice := written(t, 3000), rand.New(rand.NewPCG(1, 2))
	all, ignore := parquet.Selection{Columns: everyType}, func(int64, []format.Value) error { return nil }
	for range 200 {
		cut := data[:dice.IntN(len(data))]
		require.ErrorIs(t, inMemory(cut, new(int)).Read(all, ignore), parquet.ErrDamaged)
	}
	otherType := parquet.Selection{Columns: []schema.Column{{Name: "n", Type: schema.String}}}
	require.ErrorIs(t, inMemory(data, new(int)).Read(otherType, ignore), parquet.ErrDamaged)

	reset := errors.New("connection reset")
	unreachable := parquet.File{Size: 100, Range: func(int64, int64) ([]byte, error) { return nil, reset }}
	require.Equal(t, reset, unreachable.Read(all, ignore))
}
