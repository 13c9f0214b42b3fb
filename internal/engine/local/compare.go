package local

import (
	"cmp"
	"context"
	"slices"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/rowhash"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/lines"
)

// comparedAtOnce bounds the memory for a sum of each column of each object.
const comparedAtOnce = 1000

// compared is one object's side of the table and of the source.
type compared struct {
	table, source map[uint64]rowhash.Sum
	values        rowhash.Sum // Of all its rows in the table.
	passedOver    checksums   // Rows that were deleted, or that hold only their whole record.
	version1      checksums   // Rows with none of the columns that format version 1 lacked.
}

// CompareColumns implements engine.InProcess.
func (e *Engine) CompareColumns(ctx context.Context, batch engine.Batch, version1 bool) (map[string]engine.Comparison, error) {
	found := make(map[string]engine.Comparison, len(batch.Objects))
	for objects := range slices.Chunk(batch.Objects, comparedAtOnce) {
		some := batch
		some.Objects = objects
		sides, err := e.sumTableColumns(ctx, some, version1)
		if err != nil {
			return nil, err
		}
		reading := e.reading(some)
		err = reading.readAll(ctx, objects, engine.ObjectCounts{}, func() (*rowMaker, recordSink) {
			f := reading.source.Format
			older := engine.Batch{Cleared: slices.Concat(batch.Cleared, schema.Remainders(f.TableColumns()))}
			return newRowMaker(f, batch, nil), &columnSummer{sides: sides, older: newRowMaker(f, older, nil)}
		})
		if err != nil {
			return nil, err
		}
		for object, side := range sides {
			found[object] = side.comparison(e.spec.Columns)
		}
	}
	return found, nil
}

func (c *compared) comparison(columns []schema.Column) engine.Comparison {
	found := engine.Comparison{Values: c.values}
	for _, column := range columns {
		tag := rowhash.Tag(column.Name)
		if _, filled := c.table[tag]; !filled {
			found.Empty = append(found.Empty, column.Name)
		}
		if c.table[tag] != c.source[tag] {
			found.Differ = append(found.Differ, column.Name)
		}
	}
	return found
}

func (e *Engine) sumTableColumns(ctx context.Context, batch engine.Batch, version1 bool) (map[string]*compared, error) {
	files, _, err := e.target.DataFiles(ctx, batch.Day)
	if err != nil {
		return nil, err
	}
	sides := make(map[string]*compared, len(batch.Objects))
	for _, o := range batch.Objects {
		side := &compared{table: map[uint64]rowhash.Sum{}, source: map[uint64]rowhash.Sum{}}
		side.passedOver.sorted, sides[o.Name] = slices.Clone(batch.Deleted[o.Name].Checksums), side
	}
	columns, reader := e.spec.Columns, e.newTableReader()
	at, hasher := ownColumnsOf(columns), rowhash.New(columns, nil, rowhash.Stored)
	for _, file := range files {
		err := reader.readOf(ctx, batch, file, columns, func(row []format.Value) error {
			side, checksum := sides[string(row[at.object].Text)], row[at.checksum].Int
			if side == nil {
				return nil
			}
			side.values += hasher.Of(row)
			switch {
			case version1 && holdsOnlyItsRecord(row, at):
				side.passedOver.sorted = append(side.passedOver.sorted, checksum)
				return nil
			case version1 && !slices.ContainsFunc(row[at.checksum+1:], isSet):
				side.version1.sorted = append(side.version1.sorted, checksum)
			}
			hasher.AddColumns(row, side.table)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	for _, side := range sides {
		side.passedOver.sort()
		side.version1.sort()
	}
	return sides, nil
}

func isSet(v format.Value) bool { return !v.Null }

// holdsOnlyItsRecord is true of a row that a parser gave up on. It has lost nothing, whatever today's parser makes of the record.
func holdsOnlyItsRecord(row []format.Value, at ownColumns) bool {
	record := row[at.unparsed]
	return !record.Null && lines.Checksum(record.Text) == row[at.checksum].Int &&
		!slices.ContainsFunc(row[:at.unparsed], isSet) && !slices.ContainsFunc(row[at.checksum+1:], isSet)
}

// A columnSummer sums the source's side.
type columnSummer struct {
	keepsNothing
	sides map[string]*compared
	side  *compared
	older *rowMaker
}

func (s *columnSummer) begin(object string) { s.side = s.sides[object] }

func (s *columnSummer) add(_ context.Context, m *rowMaker, _ *engine.Counts) error {
	switch {
	case s.side.passedOver.take(m.checksum):
		return nil
	case m.filter == nil && s.side.version1.take(m.checksum): // Such a row was made from the record's text alone.
		s.older.object = m.object
		s.older.take(format.Record{Text: m.record.Text, Header: m.record.Header}, new(engine.Counts))
		m = s.older
	}
	m.fill(nil)
	m.hasher.AddColumns(m.row, s.side.source)
	return nil
}

// reading returns the engine that reads the batch's objects as the batch says.
func (e *Engine) reading(batch engine.Batch) *Engine {
	other := *e
	other.source = cmp.Or(batch.Source, e.source)
	return &other
}
