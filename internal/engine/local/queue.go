package local

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/lines"
	"github.com/daybook/daybook/internal/table/parquet"
)

const (
	chunkBytes   = 512 << 10 // Small enough to be parsed and encoded while it is in the CPU's cache.
	chunkRows    = 4096
	queuedChunks = 8
)

// A chunk is rows on their way from a reader to the writer.
type chunk struct {
	rows *parquet.Rows
	text []byte // What the rows point into.
	// written is set if their text is still the reader's, and is closed once the writer has done with it.
	written chan struct{}
}

// A queue leads from the readers of one partition's rows to their writer.
type queue struct {
	columns []schema.Column
	keys    []format.Value // The last columns of each row, in an Iceberg table.
	filled  chan *chunk
	lent    chan *chunk // Takes long records uncopied, and so has no room of its own.
	unused  sync.Pool
}

func newQueue(definition schema.Table, group engine.Group) *queue {
	q := &queue{columns: definition.Stored(), filled: make(chan *chunk, queuedChunks), lent: make(chan *chunk)}
	if definition.Transactional {
		for _, value := range append([]string{string(group.Day)}, group.Values...) {
			q.keys = append(q.keys, format.Value{Text: []byte(value)})
		}
	}
	q.unused.New = func() any { return &chunk{rows: parquet.NewRows(q.columns)} }
	return q
}

// next returns nil after the last chunk.
func (q *queue) next(ctx context.Context) (*chunk, error) {
	select {
	case c := <-q.lent:
		return c, nil
	case c := <-q.filled:
		return c, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (q *queue) release(c *chunk) {
	if c.written != nil {
		close(c.written)
		return
	}
	c.text = c.text[:0]
	q.unused.Put(c)
}

// A filler is one reader's end of a queue.
type filler struct {
	*queue
	*chunk
	row []format.Value // For the reader to set, but for the keys.
}

func (q *queue) newFiller() *filler {
	row := append(make([]format.Value, len(q.columns)-len(q.keys)), q.keys...)
	return &filler{queue: q, chunk: q.unused.Get().(*chunk), row: row}
}

// keep returns a copy of the text that lasts until the chunk is written.
func (f *filler) keep(text []byte) []byte {
	start := len(f.text)
	f.text = append(f.text, text...)
	return slices.Clip(f.text[start:])
}

// added follows each row that is appended to the chunk.
func (f *filler) added(ctx context.Context) error {
	if len(f.text) < chunkBytes && f.rows.Len() < chunkRows {
		return nil
	}
	return f.send(ctx)
}

func (f *filler) send(ctx context.Context) error {
	if f.rows.Len() == 0 {
		return nil
	}
	select {
	case f.filled <- f.chunk:
		f.chunk = f.unused.Get().(*chunk)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// lend has a row written whose text, of that size, is too long to copy. It returns once the writer has done with it.
func (f *filler) lend(ctx context.Context, size int, appendRow func(*parquet.Rows, []format.Value)) error {
	c := &chunk{rows: parquet.NewRows(f.columns), written: make(chan struct{})}
	appendRow(c.rows, f.row)
	select {
	case f.lent <- c:
		if <-c.written; size > lines.MaxBytes {
			runtime.GC() // The encoder's copies, before the next such record adds its own.
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// addStored queues a row that was read from the table.
func (f *filler) addStored(ctx context.Context, row []format.Value) error {
	size := 0
	for i, value := range row {
		f.row[i], size = value, size+len(value.Text)
	}
	if size > chunkBytes {
		return f.lend(ctx, size, (*parquet.Rows).AppendStored)
	}
	for i, value := range row {
		f.row[i].Text = f.keep(value.Text)
	}
	f.rows.AppendStored(f.row)
	return f.added(ctx)
}
