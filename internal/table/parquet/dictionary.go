package parquet

import (
	"bytes"
	"cmp"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
)

const maxDictionaryBytes = 2 << 20

// A dictionary collects a row group's column of text, and hands the encoder its distinct values and their
// indexes. Given the text itself, the encoder allocates for every value, and compares each with the bounds.
type dictionary struct {
	indexes  map[string]int32
	distinct []parquet.ByteArray
	size     int
	cells    []cell // Those that are not NULL.
	rows     int
}

type cell struct{ row, index int32 }

// dictionaryEncoder is what a column's encoder is until it falls back to plain values.
type dictionaryEncoder interface {
	PutDictionary(values arrow.Array) error
}

// write takes rows of the column. It must be followed by flush before the row group ends.
func (d *dictionary) write(c *columnBuffer, to *file.ByteArrayColumnChunkWriter) error {
	if _, ok := to.CurrentEncoder().(dictionaryEncoder); ok {
		size := d.size
		for _, text := range c.texts {
			size += len(text)
		}
		if size <= maxDictionaryBytes {
			d.add(c)
			return nil
		}
		if err := d.flush(to); err != nil {
			return err
		}
		to.FallbackToPlain()
	}
	_, err := to.WriteBatch(c.texts, c.present, nil)
	return err
}

func (d *dictionary) add(c *columnBuffer) {
	texts, index := c.texts, int32(-1)
	for row, present := range c.present {
		if present == 0 {
			continue
		}
		if index < 0 || !bytes.Equal(texts[0], d.distinct[index]) { // Many columns seldom change.
			index = d.indexOf(texts[0])
		}
		d.cells, texts = append(d.cells, cell{int32(d.rows + row), index}), texts[1:]
	}
	d.rows += len(c.present)
}

func (d *dictionary) indexOf(text []byte) int32 {
	index, known := d.indexes[string(text)]
	if !known {
		if d.indexes == nil {
			d.indexes = map[string]int32{}
		}
		index = int32(len(d.distinct))
		d.indexes[string(text)] = index
		d.distinct, d.size = append(d.distinct, append([]byte{}, text...)), d.size+len(text)
	}
	return index
}

// flush writes what has been collected as one page, and forgets it.
func (d *dictionary) flush(to *file.ByteArrayColumnChunkWriter) error {
	if d.rows == 0 {
		return nil
	}
	defer d.reset()
	levels := make([]int16, d.rows)
	if len(d.cells) == 0 {
		_, err := to.WriteBatch(nil, levels, nil)
		return err
	}
	values := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	for _, text := range d.distinct {
		values.Append(text)
	}
	spaced, valid := make([]int32, d.rows), make([]byte, bitutil.BytesForBits(int64(d.rows)))
	for _, c := range d.cells {
		levels[c.row], spaced[c.row] = 1, c.index
		bitutil.SetBit(valid, int(c.row))
	}
	nulls := d.rows - len(d.cells)
	if bounds, ok := to.PageStatistics().(*metadata.ByteArrayStatistics); ok {
		bounds.Update(d.distinct, int64(nulls))
		bounds.IncNumValues(int64(len(d.cells) - len(d.distinct)))
	}
	buffers := []*memory.Buffer{memory.NewBufferBytes(valid), memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(spaced))}
	indexes := array.NewInt32Data(array.NewData(arrow.PrimitiveTypes.Int32, d.rows, buffers, nil, nulls, 0))
	if err := to.CurrentEncoder().(dictionaryEncoder).PutDictionary(values.NewArray()); err != nil {
		return err
	}
	return cmp.Or(to.WriteDictIndices(indexes, levels, nil), to.FlushCurrentPage())
}

func (d *dictionary) reset() {
	clear(d.indexes)
	clear(d.distinct)
	d.distinct, d.cells, d.size, d.rows = d.distinct[:0], d.cells[:0], 0, 0
}
