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

const valuesAtOnce = 1024

// A cursor reads one column of a row group. It holds values of one page at a time, so their text is not copied.
type cursor struct {
	decode func() ([]format.Value, error)
	values []format.Value
}

func (c *cursor) next(into *format.Value) (err error) {
	if len(c.values) == 0 {
		if c.values, err = c.decode(); len(c.values) == 0 || err != nil {
			return cmp.Or(err, io.ErrUnexpectedEOF)
		}
	}
	*into, c.values = c.values[0], c.values[1:]
	return nil
}

func newCursor(chunk file.ColumnChunkReader, column schema.Column) (*cursor, error) {
	want := column.Type.Parquet()
	switch r := chunk.(type) {
	case *file.ByteArrayColumnChunkReader:
		if want == schema.PhysicalByteArray {
			return cursorOf(chunk, r.ReadBatchInPage, func(v parquet.ByteArray) format.Value { return format.Value{Text: v} }), nil
		}
	case *file.Int32ColumnChunkReader:
		if want == schema.PhysicalInt32 {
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

func cursorOf[T any](chunk file.ColumnChunkReader, read batchReader[T], convert func(T) format.Value) *cursor {
	stored, levels, values := make([]T, valuesAtOnce), make([]int16, valuesAtOnce), make([]format.Value, valuesAtOnce)
	present := chunk.Descriptor().MaxDefinitionLevel()
	return &cursor{decode: func() ([]format.Value, error) {
		rows, _, err := read(valuesAtOnce, stored, levels, nil)
		left := stored
		for i := range rows {
			if values[i] = (format.Value{Null: true}); levels[i] == present {
				values[i], left = convert(left[0]), left[1:]
			}
		}
		return values[:rows], cmp.Or(err, chunk.Err())
	}}
}

func numbersOf[T any](chunk file.ColumnChunkReader, read batchReader[T], convert func(T) int64) *cursor {
	return cursorOf(chunk, read, func(v T) format.Value { return format.Value{Int: convert(v)} })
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
