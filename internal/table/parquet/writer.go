// Package parquet writes and reads the files of a dataset's table.
package parquet

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"iter"
	"os"
	"runtime"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	pqschema "github.com/apache/arrow-go/v18/parquet/schema"
	"golang.org/x/sync/errgroup"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

// A row group is held in memory until it ends, so both its rows and its bytes are bounded.
const (
	groupRows  = 120_000
	groupBytes = 96 << 20
)

const maxEncoders = 4

// Writer writes one file. All columns are optional and compressed with zstd.
type Writer struct {
	sink    *sink
	schema  *pqschema.GroupNode
	parquet *file.Writer // Nil until the first rows are there to choose its encodings by.

	group          file.BufferedRowGroupWriter
	dictionaries   []dictionary // One for each column.
	rows, groupEnd int64
	groupSize      int
}

// NewWriter starts a file. An Iceberg table's readers find columns by field id, so ids then has each column's, by name.
func NewWriter(to io.Writer, columns []schema.Column, ids map[string]int) (*Writer, error) {
	root, err := schemaOf(columns, ids)
	buffered := &sink{buffer: bufio.NewWriterSize(to, 1<<20)}
	return &Writer{schema: root, sink: buffered, dictionaries: make([]dictionary, len(columns))}, err
}

// Write encodes the rows, which must have the writer's columns, and empties them.
func (w *Writer) Write(rows *Rows) error {
	defer rows.Reset()
	if rows.count == 0 {
		return nil
	}
	w.start(rows)
	if w.group == nil {
		var err error
		if w.group, err = w.parquet.AppendBufferedRowGroupChecked(); err != nil {
			return err
		}
	}
	err := w.eachColumn(func(i int, column file.ColumnChunkWriter) error {
		return rows.columns[i].encode(column, &w.dictionaries[i])
	})
	if err != nil {
		return err
	}
	w.rows, w.groupSize = w.rows+int64(rows.count), w.groupSize+rows.textBytes
	if w.rows-w.groupEnd < groupRows && w.groupSize < groupBytes {
		return nil
	}
	return w.endGroup()
}

func (w *Writer) endGroup() error {
	if w.group == nil {
		return nil
	}
	err := w.eachColumn(func(i int, column file.ColumnChunkWriter) error {
		texts, ok := column.(*file.ByteArrayColumnChunkWriter)
		switch {
		case !ok:
			return nil
		case texts.CurrentEncoder().Encoding() == parquet.Encodings.Plain && texts.EstimatedBufferedValueBytes() > 0:
			return texts.FlushCurrentPage() // Or Close would compress the last pages one after another.
		}
		return w.dictionaries[i].flush(texts)
	})
	group := w.group
	w.group, w.groupEnd, w.groupSize = nil, w.rows, 0
	err = cmp.Or(err, group.Close())
	return cmp.Or(err, w.sink.err)
}

// eachColumn works on several columns at once, or encoding would hold a load to two cores. Each has buffers of its own.
func (w *Writer) eachColumn(do func(i int, column file.ColumnChunkWriter) error) error {
	var taken atomic.Int64
	work := func() error {
		for i := int(taken.Add(1)) - 1; i < len(w.dictionaries); i = int(taken.Add(1)) - 1 {
			column, err := w.group.Column(i)
			if err != nil {
				return err
			}
			if err := do(i, column); err != nil {
				return err
			}
		}
		return nil
	}
	var helpers errgroup.Group
	for range min(runtime.GOMAXPROCS(0), maxEncoders) - 1 {
		helpers.Go(work)
	}
	return cmp.Or(work(), helpers.Wait())
}

func (w *Writer) start(first *Rows) {
	if w.parquet == nil {
		w.parquet = file.NewParquetWriter(w.sink, w.schema, file.WithWriterProps(tuned(first)))
	}
}

// Rows returns how many rows were written.
func (w *Writer) Rows() int64 { return w.rows }

// Size returns the bytes of the row groups that have ended, and after Close those of the file.
func (w *Writer) Size() int64 { return w.sink.size }

// Close ends the file. After an error, the file is unusable.
func (w *Writer) Close() error {
	w.start(new(Rows))
	err := cmp.Or(w.endGroup(), w.parquet.Close())
	return cmp.Or(err, w.sink.err, w.sink.buffer.Flush())
}

// WriteFile writes rows, as Rows.Append takes them, to a new file that need not survive a power cut.
func WriteFile(path string, columns []schema.Column, ids map[string]int, rows iter.Seq[[]format.Value]) (err error) {
	const rowsAtOnce = 4096
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	w, err := NewWriter(out, columns, ids)
	if err != nil {
		return err
	}
	buffer := NewRows(columns)
	for row := range rows {
		buffer.Append(row)
		if buffer.Len() == rowsAtOnce {
			err = cmp.Or(err, w.Write(buffer))
		}
	}
	return cmp.Or(err, w.Write(buffer), w.Close())
}

// sink keeps the first write error from the encoder, which panics on some and drops others.
type sink struct {
	buffer *bufio.Writer
	size   int64
	err    error
}

func (s *sink) Write(data []byte) (int, error) {
	if s.err == nil {
		_, s.err = s.buffer.Write(data)
	}
	s.size += int64(len(data))
	return len(data), nil
}
