package parquet

import (
	"math"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

// Rows are some rows on their way to a Writer. Their text must stay as it is until they are written.
type Rows struct {
	columns   []columnBuffer
	count     int
	textBytes int
}

// NewRows returns no rows of these columns.
func NewRows(columns []schema.Column) *Rows {
	r := &Rows{columns: make([]columnBuffer, len(columns))}
	for i, column := range columns {
		r.columns[i] = columnBuffer{Column: column, physical: column.Type.Parquet(), isTimestamp: column.Type == schema.Timestamp}
	}
	return r
}

// Append adds a row as a format parses it, with times in milliseconds.
func (r *Rows) Append(row []format.Value) { r.append(row, 1000) }

// AppendStored adds a row as a File gives it, with times in microseconds: the one unit that Hive and Iceberg readers both take.
func (r *Rows) AppendStored(row []format.Value) { r.append(row, 1) }

func (r *Rows) append(row []format.Value, microseconds int64) {
	for i := range r.columns {
		if r.columns[i].isTimestamp {
			r.columns[i].append(&format.Value{Null: row[i].Null, Int: row[i].Int * microseconds})
			continue
		}
		if r.columns[i].append(&row[i]); r.columns[i].physical == schema.PhysicalByteArray {
			r.textBytes += len(row[i].Text)
		}
	}
	r.count++
}

// Len returns how many rows there are.
func (r *Rows) Len() int { return r.count }

// Reset removes the rows, and keeps their room.
func (r *Rows) Reset() {
	for i := range r.columns {
		c := &r.columns[i]
		clear(c.texts) // Or they would keep a long record alive.
		c.doubles, c.flags = c.doubles[:0], c.flags[:0]
		c.present, c.texts, c.ints, c.longs = c.present[:0], c.texts[:0], c.ints[:0], c.longs[:0]
	}
	r.count, r.textBytes = 0, 0
}

// columnBuffer holds one column of Rows, as the encoder takes it.
type columnBuffer struct {
	schema.Column
	// These follow from the type, and spare each value a comparison of strings.
	physical    schema.Physical
	isTimestamp bool

	present []int16 // Parquet's definition levels: 0 for NULL.
	texts   []parquet.ByteArray
	ints    []int32
	longs   []int64
	doubles []float64
	flags   []bool
}

func (c *columnBuffer) append(value *format.Value) {
	if value.Null {
		c.present = append(c.present, 0)
		return
	}
	c.present = append(c.present, 1)
	switch c.physical {
	case schema.PhysicalByteArray:
		c.texts = append(c.texts, value.Text)
	case schema.PhysicalDouble:
		c.doubles = append(c.doubles, math.Float64frombits(uint64(value.Int)))
	case schema.PhysicalBoolean:
		c.flags = append(c.flags, value.Int != 0)
	case schema.PhysicalInt32:
		c.ints = append(c.ints, int32(value.Int))
	default:
		c.longs = append(c.longs, value.Int)
	}
}

func (c *columnBuffer) encode(to file.ColumnChunkWriter, texts *dictionary) (err error) {
	switch writer := to.(type) {
	case *file.ByteArrayColumnChunkWriter:
		err = texts.write(c, writer)
	case *file.Int32ColumnChunkWriter:
		_, err = writer.WriteBatch(c.ints, c.present, nil)
	case *file.Int64ColumnChunkWriter:
		_, err = writer.WriteBatch(c.longs, c.present, nil)
	case *file.Float64ColumnChunkWriter:
		_, err = writer.WriteBatch(c.doubles, c.present, nil)
	case *file.BooleanColumnChunkWriter:
		_, err = writer.WriteBatch(c.flags, c.present, nil)
	}
	return err
}
