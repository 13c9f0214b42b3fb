package local

import (
	"context"
	"slices"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/table/parquet"
)

// parse queues the group's records that the target lacks, and counts all of them into source.
func (e *Engine) parse(ctx context.Context, j job, group engine.Group, to *queue, source engine.ObjectCounts) error {
	return e.readAll(ctx, group.Objects, source, func() (*rowMaker, recordSink) {
		p := &parser{filler: to.newFiller(), held: j.held}
		if j.Filter.Masks() {
			p.deleted = j.Deleted
		}
		return newRowMaker(e.source.Format, j.Batch, p.row), p
	})
}

// A parser turns one reader's records into rows.
type parser struct {
	*filler
	held    heldRows
	present *checksums // The object's rows that are not to be added.
	used    int        // How much of the chunk's text its rows point into.

	deleted engine.Tombstones // Nil unless values are masked.
	erased  *checksums        // The object's rows that requests have kept out before.
}

func (p *parser) begin(object string) {
	p.present, p.erased = p.held[object], nil
	if rows, ok := p.deleted[object]; ok && rows.OnlyOnRequest() {
		p.erased = &checksums{sorted: slices.Clone(rows.Checksums)}
		p.erased.sort()
	}
}

func (p *parser) hold(record format.Record) format.Record {
	if len(record.Text) > chunkBytes {
		return record
	}
	p.text = p.text[:p.used] // The last record may have given no row.
	return record.Copy(p.keep)
}

func (p *parser) add(ctx context.Context, m *rowMaker, counts *engine.Counts) error {
	// Masks can give two people the same row. If this record has a tombstone and is new all the same,
	// the other's record has taken it, and the row to add is the other's.
	if m.erased && p.erased.take(m.checksum) {
		m.erased = false
	}
	switch size := len(m.record.Text); {
	case !m.fillAndCount(counts, !p.present.take(m.checksum)):
		return nil
	case size > chunkBytes:
		return p.lend(ctx, size, (*parquet.Rows).Append)
	}
	p.rows.Append(p.row)
	err := p.added(ctx)
	p.used = len(p.text)
	return err
}

func (p *parser) end(ctx context.Context) error { return p.send(ctx) }
