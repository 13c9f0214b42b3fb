package local

import (
	"slices"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/rowhash"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

// A rowMaker turns one reader's records into rows of the format's TableColumns, and sums their values.
type rowMaker struct {
	format  *format.Format
	cleared []int
	hasher  *rowhash.Hasher
	object  []byte
}

// ownColumns are the places in a row of the columns that every table has.
type ownColumns struct{ unparsed, object, checksum int }

func ownColumnsOf(columns []schema.Column) ownColumns {
	names := schema.NamesOf(columns)
	return ownColumns{
		unparsed: slices.Index(names, schema.UnparsedLine),
		object:   slices.Index(names, schema.SourceObject),
		checksum: slices.Index(names, schema.LineChecksum),
	}
}

func newRowMaker(f *format.Format, cleared []string) *rowMaker {
	columns := f.TableColumns()
	m := &rowMaker{format: f, hasher: rowhash.New(columns, nil, rowhash.Parsed)}
	for i, column := range columns {
		if slices.Contains(cleared, column.Name) {
			m.cleared = append(m.cleared, i)
		}
	}
	return m
}

func (m *rowMaker) newRow() []format.Value { return make([]format.Value, len(m.format.TableColumns())) }

// fill sets the start of the row. Unless counts is nil, it adds the misfits to them, cleared columns included.
func (m *rowMaker) fill(row []format.Value, record format.Record, checksum int64, counts *engine.Counts) {
	if !m.format.TableRow(record, m.object, checksum, row) && counts != nil {
		for i, column := range m.format.Columns {
			if row[i].Misfit {
				counts.AddMisfits(column.Name, 1)
			}
		}
	}
	for _, i := range m.cleared {
		row[i] = format.Value{Null: true}
	}
}

// fillAndCount is fill for the source's side of the proof.
func (m *rowMaker) fillAndCount(row []format.Value, record format.Record, checksum int64, counts *engine.Counts) {
	m.fill(row, record, checksum, counts)
	if record.Original != nil {
		counts.Invalid++
	}
	counts.Values += m.hasher.Of(row)
}
