package parquet_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/table/parquet"
)

func TestTextKeepsItsValuesBoundsAndFilters(t *testing.T) {
	const rows, null = 130_000, "NULL" // More than one row group.
	r := rand.New(rand.NewPCG(1, 2))
	// from gives NULL or a few values at first, and then what later says.
	from := func(start int, early []string, later func() string) func(int) string {
		return func(row int) string {
			if row < start {
				return early[r.IntN(len(early))]
			}
			return later()
		}
	}
	unique := func() string { return fmt.Sprint(r.Uint64(), r.Uint64()) }
	kinds := []func(row int) string{
		from(0, nil, func() string { return null }),
		from(0, nil, func() string { return "" }),
		from(rows, []string{null, "", "a", "b", "é"}, nil),
		from(10_000, []string{null, "a"}, unique),
		from(8192, []string{null}, func() string { return []string{null, null, null, null, strings.Repeat("x", 3000)}[r.IntN(5)] }),
		from(125_000, []string{null}, unique),
		func(row int) string { return fmt.Sprint("run ", row/1000) },
	}
	var columns []schema.Column
	for i := range kinds {
		columns = append(columns, schema.Column{Name: fmt.Sprintf("c%d_request_id", i), Type: schema.String})
	}
	written := make([][]format.Value, rows)
	for row := range written {
		for _, kind := range kinds {
			if text := kind(row); text == null {
				written[row] = append(written[row], format.Value{Null: true})
			} else {
				written[row] = append(written[row], format.Value{Text: []byte(text)})
			}
		}
	}
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, parquet.WriteFile(path, columns, nil, slices.Values(written)))

	data, err := os.ReadFile(path)
	require.NoError(t, err)
	stored := parquet.File{Size: int64(len(data)), Range: func(offset, n int64) ([]byte, error) { return data[offset : offset+n], nil }}
	var read int
	require.NoError(t, stored.Read(parquet.Selection{Columns: columns}, func(position int64, row []format.Value) error {
		read++
		if !slices.EqualFunc(row, written[position], func(a, b format.Value) bool { return a.Null == b.Null && bytes.Equal(a.Text, b.Text) }) {
			return fmt.Errorf("row %d is %v, want %v", position, row, written[position])
		}
		return nil
	}))
	require.Equal(t, rows, read)

	reader, err := file.NewParquetReader(bytes.NewReader(data))
	require.NoError(t, err)
	require.Greater(t, reader.NumRowGroups(), 1)
	for group := range reader.NumRowGroups() {
		size := reader.RowGroup(group).NumRows()
		for column := range columns {
			checkChunk(t, reader, group, column, written[:size])
		}
		written = written[size:]
	}
}

// checkChunk fails if a reader that trusts the chunk's statistics or its Bloom filter would miss a row.
func checkChunk(t *testing.T, reader *file.Reader, group, column int, rows [][]format.Value) {
	chunk, err := reader.RowGroup(group).MetaData().ColumnChunk(column)
	require.NoError(t, err)
	statistics, err := chunk.Statistics()
	require.NoError(t, err)
	bounds := statistics.(*metadata.ByteArrayStatistics)
	filters, err := reader.GetBloomFilterReader().RowGroup(group)
	require.NoError(t, err)
	filter, err := filters.GetColumnBloomFilter(column)
	require.NoError(t, err)
	var nulls int64
	for _, row := range rows {
		switch v := row[column]; {
		case v.Null:
			nulls++
		case len(v.Text) > 0 && !bounds.HasMinMax(),
			bounds.HasMinMax() && (bytes.Compare(v.Text, bounds.Min()) < 0 || bytes.Compare(v.Text, bounds.Max()) > 0):
			t.Fatalf("column %d of group %d: %q is outside %q to %q", column, group, v.Text, bounds.Min(), bounds.Max())
		case filter != nil && !filter.CheckHash(filter.Hasher().Sum64(v.Text)):
			t.Fatalf("column %d of group %d: the filter lacks %q", column, group, v.Text)
		}
	}
	require.Equal(t, nulls, bounds.NullCount(), "column %d of group %d", column, group)
}
