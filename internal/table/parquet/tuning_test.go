package parquet_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/table/parquet"
)

func TestBloomFiltersAreSizedToTheirRows(t *testing.T) {
	id := func(i int) []byte { return fmt.Appendf(nil, "Root=1-%d", i) }
	for _, rows := range []int{600, 5_000, 110_000} {
		path := filepath.Join(t.TempDir(), "file")
		var values [][]format.Value
		for i := range rows {
			values = append(values, []format.Value{{Text: id(i)}})
		}
		require.NoError(t, parquet.WriteFile(path, []schema.Column{{Name: "trace_id", Type: schema.String}}, nil, slices.Values(values)))

		r, err := file.OpenParquetFile(path, false)
		require.NoError(t, err)
		group, err := r.GetBloomFilterReader().RowGroup(0)
		require.NoError(t, err)
		filter, err := group.GetColumnBloomFilter(0)
		require.NoError(t, err)
		require.LessOrEqual(t, filter.Size(), int64(8*rows), "bytes for %d rows", rows)
		var missed, mistaken int
		for i := range rows {
			if !filter.CheckHash(filter.Hasher().Sum64(id(i))) {
				missed++
			}
			if filter.CheckHash(filter.Hasher().Sum64(id(rows + i))) {
				mistaken++
			}
		}
		require.Zero(t, missed)
		require.LessOrEqual(t, mistaken, rows/100)
		require.NoError(t, r.Close())
	}
}

func TestWideRowsGetABloomFilter(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	var values [][]format.Value
	for i := range 300 {
		values = append(values, []format.Value{{Text: fmt.Append(nil, i)}, {Text: make([]byte, 1500)}})
	}
	columns := []schema.Column{{Name: "eventid", Type: schema.String}, {Name: "rest", Type: schema.String}}
	require.NoError(t, parquet.WriteFile(path, columns, nil, slices.Values(values)))

	r, err := file.OpenParquetFile(path, false)
	require.NoError(t, err)
	group, err := r.GetBloomFilterReader().RowGroup(0)
	require.NoError(t, err)
	filter, err := group.GetColumnBloomFilter(0)
	require.NoError(t, err)
	require.NotNil(t, filter)
	require.NoError(t, r.Close())
}
