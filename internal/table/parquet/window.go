package parquet

import (
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/parquet/metadata"
)

// firstReadBytes is how much of a file's end is read first. That is the whole of a small file.
const firstReadBytes = 512 << 10

// A window keeps one range of a file in memory, so that the decoder's many small reads are not a request each.
type window struct {
	File
	offset int64
	data   []byte
	err    error // From Range, whatever the decoder made of it.
}

func (w *window) section() *io.SectionReader { return io.NewSectionReader(w, 0, w.Size) }

func (w *window) load(from, to int64) error {
	switch {
	case from < 0 || from > to || to > w.Size:
		return fmt.Errorf("its footer names the bytes %d to %d of %d", from, to, w.Size)
	case from == to, from >= w.offset && to <= w.offset+int64(len(w.data)):
		return nil
	}
	w.offset, w.data = from, nil
	w.data, w.err = w.Range(from, to-from)
	return w.err
}

// loadColumns loads the least range that has these columns of a row group. It passes over an index below 0.
func (w *window) loadColumns(group *metadata.RowGroupMetaData, indexes []int) error {
	from, to := w.Size, int64(0)
	for _, at := range indexes {
		if at < 0 {
			continue
		}
		chunk, err := group.ColumnChunk(at)
		if err != nil {
			return err
		}
		start := chunk.DataPageOffset()
		if chunk.HasDictionaryPage() && chunk.DictionaryPageOffset() > 0 {
			start = min(start, chunk.DictionaryPageOffset())
		}
		from, to = min(from, start), max(to, start+chunk.TotalCompressedSize())
	}
	return w.load(min(from, to), to)
}

// ReadAt implements io.ReaderAt, for the reads that section lets through.
func (w *window) ReadAt(into []byte, offset int64) (int, error) {
	if err := w.load(offset, offset+int64(len(into))); err != nil || len(into) == 0 {
		return 0, err
	}
	return copy(into, w.data[offset-w.offset:]), nil
}
