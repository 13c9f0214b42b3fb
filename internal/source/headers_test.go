package source

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table/parquet"
)

// meteredStore counts the bytes that it gives out. An open object counts whole.
type meteredStore struct {
	store.Store
	bytes atomic.Int64
}

func (m *meteredStore) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	if info, err := os.Stat(m.URL(key)); err == nil {
		m.bytes.Add(info.Size())
	}
	return m.Store.Open(ctx, key)
}

func (m *meteredStore) Tail(ctx context.Context, key string, n int64) ([]byte, error) {
	data, err := m.Store.Tail(ctx, key, n)
	m.bytes.Add(int64(len(data)))
	return data, err
}

func TestAParquetSchemaCostsOnlyTheFooter(t *testing.T) {
	for _, width := range []int{1, 400} { // The wider one's footer takes a second read.
		dir := t.TempDir()
		cfg, err := config.Parse(filepath.Join(dir, "daybook.yaml"),
			[]byte("engine: local\nwarehouse: ./w\ndatasets:\n  d: {source: ./raw, format: parquet, columns: {a: string}}\n"))
		require.NoError(t, err)
		raw := &meteredStore{Store: store.NewFolder(filepath.Join(dir, "raw"))}
		require.NoError(t, raw.Put(t.Context(), "text", []byte("PAR1 and no more")))
		columns, row := make([]schema.Column, width), make([]format.Value, width)
		for i := range columns {
			columns[i] = schema.Column{Name: fmt.Sprint(strings.Repeat("c", 100), i), Type: schema.String}
		}
		var rows [][]format.Value
		for range 200_000 / width {
			for i := range row {
				row[i].Text = []byte(rand.Text())
			}
			rows = append(rows, slices.Clone(row))
		}
		require.NoError(t, parquet.WriteFile(raw.URL("file"), columns, nil, slices.Values(rows)))
		info, err := os.Stat(raw.URL("file"))
		require.NoError(t, err)

		s, err := New(raw, cfg.Datasets["d"])
		require.NoError(t, err)
		headers, err := s.Headers(t.Context(), []Object{{Object: store.Object{Key: "file", Size: info.Size()}}})
		require.NoError(t, err)
		require.Len(t, headers[0].Parquet, width)
		require.Less(t, raw.bytes.Load(), info.Size()/10)

		_, err = s.Headers(t.Context(), []Object{{Object: store.Object{Key: "text", Size: 1}}})
		require.ErrorContains(t, err, "text: it is not Parquet, or is cut short")
		_, err = s.Headers(t.Context(), []Object{{Object: store.Object{Key: "gone", Size: 1}}})
		require.ErrorIs(t, err, store.ErrNotFound)
	}
}
