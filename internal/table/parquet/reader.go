package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

// ErrDamaged means that a file's bytes were read, and are not Parquet with the columns' types.
var ErrDamaged = errors.New("it does not decode")

// File is a file that daybook, DuckDB or Athena wrote.
type File struct {
	Size int64
	// Range returns exactly n bytes. A read calls it once for the footer, and once for each row group.
	Range func(offset, n int64) ([]byte, error)
}

// Selection says what to read of a file.
type Selection struct {
	// Columns are found by name. One that the file lacks is NULL.
	Columns []schema.Column
	// Wants, unless it is nil, is asked of each row group whether to read it.
	Wants func(Bounds) bool
}

// Bounds hold a row group's values of source_object. The zero value says nothing of them.
type Bounds struct{ First, Last string }

// Overlaps reports whether both may hold a same name. NULL reads as "", and lies within no bounds that are known.
func (b Bounds) Overlaps(other Bounds) bool {
	return b.First == "" || other.First == "" || b.First <= other.Last && other.First <= b.Last
}

// Read gives each row to each, with its position in the file. The values are as Rows.AppendStored takes them,
// and are good until each returns. An error from each or from Range is returned as it is.
func (f File) Read(selection Selection, each func(position int64, row []format.Value) error) (err error) {
	source := &window{File: f}
	var own error
	defer func() {
		if cause := recover(); cause != nil { // The decoder panics on some damage.
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			err = cmp.Or(own, source.err, fmt.Errorf("%w: %w", ErrDamaged, err))
		}
	}()
	return source.read(selection, func(position int64, row []format.Value) error {
		own = each(position, row)
		return own
	})
}

func (w *window) read(selection Selection, each func(position int64, row []format.Value) error) error {
	if err := w.load(max(0, w.Size-firstReadBytes), w.Size); err != nil {
		return err
	}
	settings := parquet.NewReaderProperties(nil)
	settings.BufferedStreamEnabled = true // Or each column would be copied out of the window whole.
	// A page holds at least one value, and a record can be larger than the default limits.
	settings.MaxCompressedPageSize, settings.MaxUncompressedPageSize = math.MaxInt32, math.MaxInt32
	reader, err := file.NewParquetReader(w.section(), file.WithReadProps(settings))
	if err != nil {
		return err
	}
	var position int64
	for i := range reader.NumRowGroups() {
		group, start := reader.RowGroup(i), position
		position += group.NumRows()
		if selection.Wants != nil && !selection.Wants(boundsOf(group.MetaData())) {
			continue
		}
		if err := w.readGroup(group, selection.Columns, start, each); err != nil {
			return err
		}
	}
	return nil
}

func boundsOf(group *metadata.RowGroupMetaData) Bounds {
	at := group.Schema.ColumnIndexByName(schema.SourceObject)
	if at < 0 {
		return Bounds{}
	}
	chunk, err := group.ColumnChunk(at)
	if err != nil {
		return Bounds{}
	}
	statistics, err := chunk.Statistics()
	texts, ok := statistics.(*metadata.ByteArrayStatistics)
	if err != nil || !ok || !texts.HasMinMax() {
		return Bounds{}
	}
	return Bounds{First: string(texts.Min()), Last: string(texts.Max())}
}

func (w *window) readGroup(
	group *file.RowGroupReader, columns []schema.Column, start int64, each func(position int64, row []format.Value) error,
) error {
	indexes := make([]int, len(columns))
	for i, column := range columns {
		indexes[i] = group.MetaData().Schema.ColumnIndexByName(column.Name)
	}
	if err := w.loadColumns(group.MetaData(), indexes); err != nil {
		return err
	}
	cursors := make([]cursor, len(columns))
	row := make([]format.Value, len(columns))
	for i, at := range indexes {
		if row[i].Null = true; at < 0 {
			continue
		}
		chunk, err := group.Column(at)
		if err != nil {
			return err
		}
		defer func() { _ = chunk.Close() }() // It only gives back buffers.
		if cursors[i], err = newCursor(chunk, columns[i]); err != nil {
			return err
		}
	}
	for n := range group.NumRows() {
		for i, c := range cursors {
			if c == nil {
				continue
			}
			if err := c.next(&row[i]); err != nil {
				return fmt.Errorf("column %s: %w", columns[i].Name, err)
			}
		}
		if err := each(start+n, row); err != nil {
			return err
		}
	}
	return nil
}
