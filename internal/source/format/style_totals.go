package format

import (
	"bytes"
	"math"
	"slices"
	"strings"
)

// totals tells the rows that add up others from records. It goes by an object's fields and not by the
// config's columns, which may be added to.
type totals struct {
	*speller
	syntax    *Delimited
	separator byte
	// The rows since the last total, and since the header.
	section, whole tally
	fields         [][]byte
}

// A tally is what some rows hold in each field.
type tally struct {
	rows   int
	fields []fieldTally
}

type fieldTally struct {
	sum            float64
	filled, digits int // How many rows have a value, and how many one that starts with a digit.
}

// newTotals returns nil, which takes no row for a total, unless the style has labels for them.
func newTotals(s *speller, syntax *Delimited, separator byte) *totals {
	if s == nil || len(s.TotalRows) == 0 {
		return nil
	}
	return &totals{speller: s, syntax: syntax, separator: separator}
}

// restart is for a repeat of the header, with which another file starts.
func (t *totals) restart() {
	if t != nil {
		t.section, t.whole = tally{}, tally{}
	}
}

// isTotal is given each record in turn.
func (t *totals) isTotal(record []byte) bool {
	if t == nil {
		return false
	}
	cells, ok, _ := t.syntax.split(record, t.separator, t.fields[:0])
	if !ok || len(cells) > MaxFields {
		return false
	}
	for i := range cells {
		cells[i] = bytes.TrimSpace(t.syntax.unquote(cells[i]))
	}
	t.fields = cells
	label := slices.IndexFunc(cells, func(cell []byte) bool { return len(cell) > 0 })
	if label >= 0 && slices.ContainsFunc(t.TotalRows, func(text string) bool { return strings.EqualFold(text, string(cells[label])) }) &&
		(t.addsUp(t.section, cells, label) || t.addsUp(t.whole, cells, label)) {
		t.section = tally{}
		return true
	}
	t.section.rows, t.whole.rows = t.section.rows+1, t.whole.rows+1
	for i, cell := range cells {
		x, _, _ := t.number(cell)
		t.section.add(i, cell, x)
		t.whole.add(i, cell, x)
	}
	return false
}

func (t *tally) add(i int, cell []byte, x float64) {
	if i == len(t.fields) {
		t.fields = append(t.fields, fieldTally{})
	}
	field := &t.fields[i]
	field.sum += x
	field.filled += min(1, len(cell))
	field.digits += min(1, countDigits(cell))
}

// number also returns the worth of its last digit. It is 0 for other text.
func (t *totals) number(cell []byte) (x, step float64, ok bool) {
	cell = t.plain(cell, doubleKind, Written)
	if x, ok = parseDouble(cell); !ok {
		return 0, 0, false
	}
	_, fraction, _ := bytes.Cut(cell, []byte("."))
	return x, math.Pow10(-countDigits(fraction)), true
}

// addsUp reports whether every value after the label is the sum of its field, and the row is unlike the others too:
// it lacks a value that they all have, or has its label where they have numbers or dates.
// A sum alone can be chance, and Total is also a company's name.
func (t *totals) addsUp(above tally, cells [][]byte, label int) bool {
	if above.rows == 0 || slices.ContainsFunc(cells[min(len(cells), len(above.fields)):], func(cell []byte) bool { return len(cell) > 0 }) {
		return false
	}
	var sums, unlike bool
	for i, field := range above.fields {
		switch {
		case i == label:
			unlike = unlike || field.digits == above.rows
		case i >= len(cells) || len(cells[i]) == 0:
			unlike = unlike || field.filled == above.rows
		default:
			x, step, ok := t.number(cells[i])
			// Spelled so that a sum which has overflowed is not near.
			if near := math.Abs(x-field.sum) <= step/2+math.Abs(x)*1e-12; !ok || !near {
				return false
			}
			sums = true
		}
	}
	return sums && unlike
}
