package parquet

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	pqschema "github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

// valuesAtOnce keeps what the cursors of a wide table hold within the CPU's cache.
const valuesAtOnce = 256

// A cursor reads one column of a row group. It holds values of one page at a time, so their text is not copied.
type cursor interface {
	// next sets the column's value in the next row.
	next(into *format.Value) error
}

func newCursor(chunk file.ColumnChunkReader, column schema.Column) (cursor, error) {
	want := column.Type.Parquet()
	switch r := chunk.(type) {
	case *file.ByteArrayColumnChunkReader:
		if want == schema.PhysicalByteArray {
			return &textCursor{pageOf(chunk, r.ReadBatchInPage)}, nil
		}
	case *file.Int32ColumnChunkReader:
		if want == schema.PhysicalInt32 || column.Type == schema.BigInt { // The column may have been widened.
			return numbersOf(chunk, r.ReadBatchInPage, func(v int32) int64 { return int64(v) }), nil
		}
	case *file.Int64ColumnChunkReader:
		if want == schema.PhysicalInt64 {
			return numbersOf(chunk, r.ReadBatchInPage, toMicroseconds(chunk.Descriptor().LogicalType())), nil
		}
	case *file.Int96ColumnChunkReader:
		if column.Type == schema.Timestamp {
			return numbersOf(chunk, r.ReadBatchInPage, int96Microseconds), nil
		}
	case *file.Float64ColumnChunkReader:
		if want == schema.PhysicalDouble {
			return numbersOf(chunk, r.ReadBatchInPage, func(v float64) int64 { return int64(math.Float64bits(v)) }), nil
		}
	case *file.BooleanColumnChunkReader:
		if want == schema.PhysicalBoolean {
			return numbersOf(chunk, r.ReadBatchInPage, oneIfTrue), nil
		}
	}
	return nil, fmt.Errorf("column %s is stored as %s, which does not hold a %s", column.Name, chunk.Type(), column.Type)
}

// batchReader fills values with those that are not NULL, and levels with one for each row.
type batchReader[T any] func(rows int64, values []T, levels, repetitions []int16) (total int64, present int, err error)

// A page holds the decoded rows that a cursor has not given yet.
type page[T any] struct {
	chunk   file.ColumnChunkReader
	read    batchReader[T]
	present int16 // The level of a value that is not NULL.

	levels      [valuesAtOnce]int16
	values      [valuesAtOnce]T
	rows        int
	row, filled int // The places of the next level and the next value.
}

func pageOf[T any](chunk file.ColumnChunkReader, read batchReader[T]) page[T] {
	return page[T]{chunk: chunk, read: read, present: chunk.Descriptor().MaxDefinitionLevel()}
}

func (p *page[T]) decode() error {
	rows, _, err := p.read(valuesAtOnce, p.values[:], p.levels[:], nil)
	p.rows, p.row, p.filled = int(rows), 0, 0
	if err = cmp.Or(err, p.chunk.Err()); err == nil && rows == 0 {
		return io.ErrUnexpectedEOF
	}
	return err
}

// take moves on a row, and returns its value unless that is NULL.
func (p *page[T]) take() (value *T) {
	if p.levels[p.row] == p.present {
		value = &p.values[p.filled]
		p.filled++
	}
	p.row++
	return value
}

type textCursor struct{ page[parquet.ByteArray] }

func (c *textCursor) next(into *format.Value) error {
	if c.row == c.rows {
		if err := c.decode(); err != nil {
			return err
		}
	}
	if value := c.take(); value != nil {
		*into = format.Value{Text: *value}
	} else {
		*into = format.Value{Null: true}
	}
	return nil
}

type numberCursor[T any] struct {
	page[T]
	convert func(T) int64
}

func numbersOf[T any](chunk file.ColumnChunkReader, read batchReader[T], convert func(T) int64) cursor {
	return &numberCursor[T]{pageOf(chunk, read), convert}
}

func (c *numberCursor[T]) next(into *format.Value) error {
	if c.row == c.rows {
		if err := c.decode(); err != nil {
			return err
		}
	}
	if value := c.take(); value != nil {
		*into = format.Value{Int: c.convert(*value)}
	} else {
		*into = format.Value{Null: true}
	}
	return nil
}

// toMicroseconds leaves a number that is no time as it is.
func toMicroseconds(logical pqschema.LogicalType) func(int64) int64 {
	timestamp, ok := logical.(pqschema.TimestampLogicalType)
	switch {
	case ok && timestamp.TimeUnit() == pqschema.TimeUnitMillis:
		return func(v int64) int64 { return v * 1000 }
	case ok && timestamp.TimeUnit() == pqschema.TimeUnitNanos:
		return func(v int64) int64 { return v / 1000 }
	}
	return func(v int64) int64 { return v }
}

// int96Microseconds reads a time as Athena writes it in a plain table: the nanoseconds of the day, and the Julian day.
// The library's own conversion goes through nanoseconds, which overflow outside the years 1678 to 2262.
func int96Microseconds(v parquet.Int96) int64 {
	const julianEpoch, microsecondsPerDay = 2_440_588, 86_400_000_000
	day := int64(int32(binary.LittleEndian.Uint32(v[8:])))
	return (day-julianEpoch)*microsecondsPerDay + int64(binary.LittleEndian.Uint64(v[:8]))/1000
}

func oneIfTrue(flag bool) int64 {
	if flag {
		return 1
	}
	return 0
}
