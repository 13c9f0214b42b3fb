package local

import (
	"context"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/table/parquet"
)

// parse queues the group's records that the target lacks, and counts all of them into source.
func (e *Engine) parse(ctx context.Context, j job, group engine.Group, to *queue, source engine.ObjectCounts) error {
	return e.readAll(ctx, group.Objects, source, func() recordSink {
		return &parser{filler: to.newFiller(), maker: newRowMaker(e.source.Format, j.Cleared), held: j.held}
	})
}

// A parser turns one reader's records into rows.
type parser struct {
	*filler
	maker   *rowMaker
	held    heldRows
	present *checksums // The object's rows that are not to be added.
}

func (p *parser) begin(object string) { p.maker.object, p.present = []byte(object), p.held[object] }

func (p *parser) add(ctx context.Context, record format.Record, checksum int64, counts *engine.Counts) error {
	switch {
	case p.present.take(checksum):
		p.maker.fillAndCount(p.row, record, checksum, counts)
		return nil
	case len(record.Text) > chunkBytes:
		p.maker.fillAndCount(p.row, record, checksum, counts)
		return p.lend(ctx, len(record.Text), (*parquet.Rows).Append)
	}
	p.maker.fillAndCount(p.row, record.Copy(p.keep), checksum, counts)
	p.rows.Append(p.row)
	return p.added(ctx)
}

func (p *parser) end(ctx context.Context) error { return p.send(ctx) }
