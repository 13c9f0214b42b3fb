package format

import (
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/daybook/daybook/internal/fault"
)

// Rows are put together from the leaf columns here. The library's Arrow reader would wrap an INT96 time
// after the year 2262 around, and take types from metadata that Athena does not look at.

const parquetBatch = 256

var errLongRow = fault.New(fault.Failed, "a row is longer than the limit of %d MiB: check that it is a log", MaxJSONBytes>>20)

func parquetRecords(r io.Reader, each func(Record) error) error {
	return openParquet(r, func(reader *file.Reader, fields []ParquetField) error {
		header, rows := &Header{Parquet: fields}, &parquetRows{}
		for group := range reader.NumRowGroups() {
			if err := decoding(func() error { return rows.open(reader.RowGroup(group), fields) }); err != nil {
				return err
			}
			for rows.left > 0 {
				if err := decoding(func() error { return rows.next(fields) }); err != nil {
					return err
				}
				if err := each(rows.record(header)); err != nil {
					return err
				}
			}
			if err := decoding(rows.finish); err != nil {
				return err
			}
		}
		return nil
	})
}

// parquetRows writes the rows of one row group as JSON.
type parquetRows struct {
	leaves []*parquetLeaf
	left   int64
	text   []byte
	err    error

	// What text has rounded or repaired, in order, and the row with those values as they are.
	patches                    []parquetPatch
	patchText, exact, original []byte
}

// A parquetPatch is the exact spelling of the value at text[start:end].
type parquetPatch struct {
	start, end int
	exact      []byte
	invalid    bool // It is a string that is not UTF-8.
}

func (r *parquetRows) record(header *Header) Record {
	record := Record{Text: r.text, Header: header}
	if slices.ContainsFunc(r.patches, func(p parquetPatch) bool { return !p.invalid }) {
		r.exact = r.appendPatched(r.exact[:0], false)
		record.Exact = r.exact
	}
	if slices.ContainsFunc(r.patches, func(p parquetPatch) bool { return p.invalid }) {
		r.original = r.appendPatched(r.original[:0], true)
		record.Original = r.original
	}
	return record
}

func (r *parquetRows) appendPatched(text []byte, withInvalid bool) []byte {
	at := 0
	for _, p := range r.patches {
		if withInvalid || !p.invalid {
			text, at = append(append(text, r.text[at:p.start]...), p.exact...), p.end
		}
	}
	return append(text, r.text[at:]...)
}

// parquetLeaf is a place in one leaf column.
type parquetLeaf struct {
	defined, repeated [parquetBatch]int16
	at, count         int
	read              func() (int64, error)
	// appendNext also appends the value to exact, if text has it only rounded or repaired.
	appendNext func(text, exact []byte, field *ParquetField) (_, _ []byte)
}

func (r *parquetRows) open(group *file.RowGroupReader, fields []ParquetField) error {
	r.leaves, r.left = nil, group.NumRows()
	if r.left == 0 {
		return nil
	}
	for i := range fields[len(fields)-1].end {
		column, err := group.Column(i)
		if err != nil {
			return err
		}
		r.leaves = append(r.leaves, leafOf(column))
	}
	return nil
}

func leafOf(column file.ColumnChunkReader) *parquetLeaf {
	switch c := column.(type) {
	case *file.BooleanColumnChunkReader:
		return newLeaf(c, c.ReadBatch, appendParquetBoolean, nil)
	case *file.Int32ColumnChunkReader:
		return newLeaf(c, c.ReadBatch, appendParquetInteger[int32], nil)
	case *file.Int64ColumnChunkReader:
		return newLeaf(c, c.ReadBatch, appendParquetInteger[int64], appendExactTime)
	case *file.Int96ColumnChunkReader:
		return newLeaf(c, c.ReadBatch, appendParquetInt96, appendExactInt96)
	case *file.Float32ColumnChunkReader:
		return newLeaf(c, c.ReadBatch, appendParquetFloat[float32], nil)
	case *file.Float64ColumnChunkReader:
		return newLeaf(c, c.ReadBatch, appendParquetFloat[float64], nil)
	case *file.ByteArrayColumnChunkReader:
		return newLeaf(c, c.ReadBatch, appendParquetBytes[parquet.ByteArray], appendExactString)
	default:
		return newLeaf(c, c.(*file.FixedLenByteArrayColumnChunkReader).ReadBatch, appendParquetBytes[parquet.FixedLenByteArray], nil)
	}
}

func newLeaf[T any](
	column file.ColumnChunkReader, read func(int64, []T, []int16, []int16) (int64, int, error),
	write, writeExact func([]byte, *ParquetField, T) []byte,
) *parquetLeaf {
	leaf, batch := &parquetLeaf{}, make([]T, parquetBatch)
	var values []T
	leaf.read = func() (int64, error) {
		levels, n, err := read(parquetBatch, batch, leaf.defined[:], leaf.repeated[:])
		values = batch[:n]
		return levels, errors.Join(err, column.Err())
	}
	leaf.appendNext = func(text, exact []byte, field *ParquetField) (_, _ []byte) {
		value := values[0]
		values = values[1:]
		if writeExact != nil {
			exact = writeExact(exact, field, value)
		}
		return write(text, field, value), exact
	}
	return leaf
}

// more reports whether a leaf has another entry, and reads it if need be.
func (r *parquetRows) more(leaf *parquetLeaf) bool {
	if leaf.at == leaf.count && r.err == nil {
		var count int64
		count, r.err = leaf.read()
		leaf.at, leaf.count = 0, int(count)
	}
	return r.err == nil && leaf.at < leaf.count
}

// need is more for an entry that must be there.
func (r *parquetRows) need(leaf *parquetLeaf) bool {
	if !r.more(leaf) && r.err == nil {
		r.err = errors.New("a column has fewer rows than the footer says")
	}
	return r.err == nil
}

func (r *parquetRows) finish() error {
	for _, leaf := range r.leaves {
		if r.more(leaf) {
			return errors.New("a column has more rows than the footer says")
		}
	}
	return r.err
}

func (r *parquetRows) next(fields []ParquetField) error {
	r.text, r.left = r.text[:0], r.left-1
	r.patches, r.patchText = r.patches[:0], r.patchText[:0]
	r.object(fields)
	return r.err
}

// reaches reports whether the field's next entry is defined to that level. If not, it passes over the entry.
func (r *parquetRows) reaches(field *ParquetField, level int16) bool {
	if leaf := r.leaves[field.first]; r.need(leaf) && leaf.defined[leaf.at] >= level {
		return true
	}
	for _, leaf := range r.leaves[field.first:field.end] {
		if r.need(leaf) {
			leaf.at++
		}
	}
	return false
}

func (r *parquetRows) object(fields []ParquetField) {
	r.text = append(r.text, '{')
	start := len(r.text)
	for i := range fields {
		if field := &fields[i]; r.reaches(field, field.levels.defined) {
			if len(r.text) > start {
				r.text = append(r.text, ',')
			}
			r.text = append(appendParquetString(r.text, []byte(field.Name)), ':')
			r.value(field)
		}
	}
	r.text = append(r.text, '}')
}

// value writes a value that is not NULL.
func (r *parquetRows) value(field *ParquetField) {
	switch field.Kind {
	case ParquetStruct:
		r.object(field.Fields)
	case ParquetArray:
		r.items(field, "[]")
	case ParquetMap:
		r.items(field, "{}")
	default:
		leaf, start, patched := r.leaves[field.first], len(r.text), len(r.patchText)
		r.text, r.patchText = leaf.appendNext(r.text, r.patchText, field)
		if exact := r.patchText[patched:]; len(exact) > 0 {
			r.patches = append(r.patches, parquetPatch{start, len(r.text), exact, field.Kind == ParquetString})
		}
		leaf.at++
	}
}

func (r *parquetRows) items(field *ParquetField, brackets string) {
	leaf, inside := r.leaves[field.first], field.levels.inList()
	r.text = append(r.text, brackets[0])
	for more := r.reaches(field, inside.defined); more; {
		if field.Kind == ParquetMap {
			r.key(&field.Fields[0])
		}
		r.nullable(&field.Fields[len(field.Fields)-1])
		if len(r.text) > MaxJSONBytes {
			r.err = errLongRow
		}
		more = r.more(leaf) && leaf.repeated[leaf.at] >= inside.repeated
		if more {
			r.text = append(r.text, ',')
		}
	}
	r.text = append(r.text, brackets[1])
}

func (r *parquetRows) key(field *ParquetField) {
	quote := `"`
	if field.Kind == ParquetString {
		quote = ""
	}
	r.text = append(r.text, quote...)
	r.nullable(field)
	r.text = append(append(r.text, quote...), ':')
}

func (r *parquetRows) nullable(field *ParquetField) {
	if r.reaches(field, field.levels.defined) {
		r.value(field)
	} else {
		r.text = append(r.text, "null"...)
	}
}
