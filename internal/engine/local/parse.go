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
	var cleared []int
	for i, column := range j.table.Columns {
		if slices.Contains(j.Cleared, column.Name) {
			cleared = append(cleared, i)
		}
	}
	return e.readAll(ctx, group.Objects, source, func() recordSink {
		return &parser{filler: to.newFiller(), format: e.source.Format, held: j.held, cleared: cleared}
	})
}

// A parser turns one reader's records into rows.
type parser struct {
	*filler
	format  *format.Format
	held    heldRows
	cleared []int

	object  []byte
	present *checksums // The object's rows that are not to be added.
}

func (p *parser) begin(object string) { p.object, p.present = []byte(object), p.held[object] }

func (p *parser) add(ctx context.Context, record format.Record, checksum int64) error {
	if p.present.take(checksum) {
		return nil
	}
	if len(record.Text) > chunkBytes {
		p.setRow(record, checksum)
		return p.lend(ctx, len(record.Text), (*parquet.Rows).Append)
	}
	p.setRow(record.Copy(p.keep), checksum)
	p.rows.Append(p.row)
	return p.added(ctx)
}

func (p *parser) end(ctx context.Context) error { return p.send(ctx) }

// setRow sets the format's TableColumns, which end in unparsed_line, source_object and line_checksum.
func (p *parser) setRow(record format.Record, checksum int64) {
	own := p.row[len(p.row)-len(p.keys)-3:]
	own[0] = format.Value{Null: true}
	if !p.format.ParseRecord(record, p.row[:len(p.row)-len(own)]) {
		own[0] = format.Value{Text: record.Text}
	}
	own[1], own[2] = format.Value{Text: p.object}, format.Value{Int: checksum}
	for _, i := range p.cleared {
		p.row[i] = format.Value{Null: true}
	}
}
