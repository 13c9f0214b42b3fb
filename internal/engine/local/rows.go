package local

import (
	"slices"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/rowhash"
	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/lines"
)

// A rowMaker turns one reader's records into rows of the format's TableColumns, and sums their values.
type rowMaker struct {
	format   *format.Format
	own      ownColumns
	cleared  []int
	hasher   *rowhash.Hasher
	filter   *privacy.Filter
	erasures *privacy.Matcher
	object   []byte

	// These are of the record that take has last accepted.
	record   format.Record
	checksum int64
	hash     rowhash.Sum
	row      []format.Value
	filled   bool
	parses   bool
	erased   bool
}

// ownColumns are the places in a row of the columns that every table has.
type ownColumns struct{ unparsed, object, checksum, bytes int }

func ownColumnsOf(columns []schema.Column) ownColumns {
	names := schema.NamesOf(columns)
	return ownColumns{
		unparsed: slices.Index(names, schema.UnparsedLine),
		object:   slices.Index(names, schema.SourceObject),
		checksum: slices.Index(names, schema.LineChecksum),
		bytes:    slices.Index(names, schema.RecordBytes),
	}
}

// newRowMaker takes a row to fill the start of, or nil.
func newRowMaker(f *format.Format, batch engine.Batch, row []format.Value) *rowMaker {
	columns := f.TableColumns()
	if row == nil {
		row = make([]format.Value, len(columns))
	}
	m := &rowMaker{
		format: f, own: ownColumnsOf(columns), hasher: rowhash.New(columns, nil, rowhash.Parsed),
		filter: batch.Filter.Clone(), erasures: batch.Erasures, row: row,
	}
	for i, column := range columns {
		if slices.Contains(batch.Cleared, column.Name) {
			m.cleared = append(m.cleared, i)
		}
	}
	return m
}

// take counts a record, and reports whether it is a row. It parses the record only if rules need that.
func (m *rowMaker) take(record format.Record, counts *engine.Counts) bool {
	m.record, m.filled = record, false
	if !m.filter.Masks() {
		m.checksum = lines.Checksum(record.Text)
	}
	if m.filter != nil {
		switch m.parse(); {
		case m.parses && m.filter.Skips(m.row):
			counts.SkippedRows++
			return false
		case m.filter.Masks() && !m.parses: // There is no telling where in it the masked values are.
			counts.Withheld++
			return false
		case m.filter.Masks():
			m.mask()
		}
	}
	counts.AddLine(m.checksum)
	return true
}

func (m *rowMaker) parse() {
	m.parses, m.filled = m.format.TableRow(m.record, m.object, m.checksum, m.row), true
	m.erased = m.erasures != nil && m.erasures.Matches(m.row)
}

// mask takes the checksum from the masked row. That of the record would let a reader confirm a guess at a masked value.
func (m *rowMaker) mask() {
	m.filter.Mask(m.row)
	m.row[m.own.bytes] = format.Value{Null: true}
	m.checksum, m.hash = m.hasher.SetChecksum(m.row)
	m.erased = m.erased || m.erasures != nil && m.erasures.InMasked(m.row)
}

// fill completes the row. Unless counts is nil, it adds the misfits to them, cleared columns included.
func (m *rowMaker) fill(counts *engine.Counts) {
	if !m.filled {
		m.parse()
	}
	if !m.parses && counts != nil {
		for i, column := range m.format.Columns {
			if m.row[i].Misfit {
				counts.AddMisfits(column.Name, 1)
			}
		}
	}
	for _, i := range m.cleared {
		m.row[i] = format.Value{Null: true}
	}
}

// fillAndCount is fill for the source's side of the proof. It reports whether a row that is new is to be added.
func (m *rowMaker) fillAndCount(counts *engine.Counts, isNew bool) bool {
	if m.fill(counts); m.record.Original != nil {
		counts.Invalid++
	}
	if !m.filter.Masks() || len(m.cleared) > 0 {
		m.hash = m.hasher.Of(m.row)
	}
	if counts.Values += m.hash; isNew && m.erased {
		counts.Changing += m.hash
		counts.Erased.Erase(m.checksum, !m.row[m.own.unparsed].Null)
	}
	return isNew && !m.erased
}
