package format

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
)

// Quoting is how a delimited line protects a separator inside a field.
type Quoting int

// The kinds of quoting.
const (
	Unquoted Quoting = iota
	Spaced           // As load balancers write: a quoted field ends at a quote that a space follows.
	Doubled          // As in CSV: a quote inside a quoted field is written twice.
)

// Delimited is the syntax of lines with a separator between fields. Except in csv, a run of spaces is one separator.
type Delimited struct {
	Quoting   Quoting
	Quote     Quote
	Separator byte // 0 leaves it to each object's header.
	// Order names the fields of an object that has no header. If it is nil, there must be one.
	Order []string
	// Required is how many fields a line needs, unless its header has fewer. 0 means just the header's, no more and no fewer.
	Required int
	Versions Versions // Of a format that AWS writes.
	// HeaderPattern matches a header wherever it is. Its group is the names. If it is "", the header is the line that names the columns.
	HeaderPattern string
	Comment       string // The start of the lines that are no records, or "".

	trims    bool    // Style.Trim.
	usual    *Header // That of Order.
	isHeader func() *regexp.Regexp
}

func (d *Delimited) prepare(f *Format) {
	if d.HeaderPattern != "" {
		d.isHeader = lazy(d.HeaderPattern)
	}
	if d.Order != nil {
		d.usual = f.newHeader(d.Order, d.Separator)
	}
}

// UsualHeader returns the header of an object that has none, or nil if there must be one.
func (d *Delimited) UsualHeader() *Header { return d.usual }

// orderOf names the fields once each, as they come.
func orderOf(fields []Field) (names []string) {
	for _, field := range fields {
		if !slices.Contains(names, field.Source()) {
			names = append(names, field.Source())
		}
	}
	return names
}

// split returns a line's fields as written. It is not ok if a quote is misplaced, and open if the last field's is never closed.
func (d *Delimited) split(line []byte, separator byte, fields [][]byte) (_ [][]byte, ok, open bool) {
	if d.Quoting == Spaced {
		fields, ok = d.Versions.splitSpaced(line, fields)
		return fields, ok, false
	}
	runs := separator == ' ' && d.Quote == ""
	if d.trims {
		line = bytes.TrimPrefix(line, []byte(byteOrderMark))
	}
	for {
		if d.trims {
			line = skipSpaces(line)
		}
		if runs {
			line = skipSpaces(line)
			if len(line) == 0 {
				return fields, true, false
			}
		}
		end := bytes.IndexByte(line, separator)
		if d.Quoting == Doubled && startsWith(line, '"') {
			end = quotedEnd(line)
			if end < 0 {
				return nil, false, true
			}
			if d.trims {
				end = len(line) - len(skipSpaces(line[end:]))
			}
			if end < len(line) && line[end] != separator {
				return nil, false, false
			}
		}
		if end < 0 || end == len(line) {
			return append(fields, d.trimEnd(line)), true, false
		}
		fields, line = append(fields, d.trimEnd(line[:end])), line[end+1:]
	}
}

func (d *Delimited) trimEnd(field []byte) []byte {
	if d.trims {
		return trimEndSpaces(field)
	}
	return field
}

// quotedEnd returns the length of the quoted field that the text starts with, or -1.
func quotedEnd(text []byte) int {
	for i := nextQuote(text, 0); i > 0; i = nextQuote(text, i+1) {
		if !startsWith(text[i+1:], '"') {
			return i + 1
		}
	}
	return -1
}

func (d *Delimited) unquote(field []byte) []byte {
	if d.Quoting == Unquoted || !startsWith(field, '"') {
		return field
	}
	field = field[1 : len(field)-1]
	if d.Quoting == Doubled && bytes.IndexByte(field, '"') >= 0 {
		return bytes.ReplaceAll(field, []byte(`""`), []byte(`"`))
	}
	return field
}

func (f *Format) parseDelimited(record Record, row []Value) bool {
	d, h := f.Delimited, cmp.Or(record.Header, f.Delimited.usual)
	if h == nil {
		return false
	}
	widths := d.Widths(h)
	fields, ok, _ := d.split(record.Text, h.Separator, make([][]byte, 0, 48))
	if !ok || !widths.allow(len(fields)) || h.Width > 0 && len(fields) > h.Width || !d.Versions.endsWhole(h, fields) {
		return false
	}
	for i, at := range h.Positions {
		var text []byte
		if at >= 0 && at < len(fields) {
			text = fields[at]
		}
		if startsWith(text, '"') && d.Quoting != Unquoted && f.Fields[i].Part != Verbatim {
			text = d.unquote(text)
		}
		v := &row[i]
		v.Null, v.Text, v.Int = len(text) == 0, text, 0
	}
	var extra [][]byte
	for _, at := range h.Unknown {
		if at < len(fields) && len(fields[at]) > 0 && (!f.Dash || string(fields[at]) != "-") {
			extra = append(extra, slices.Concat([]byte(h.Names[at]+"="), fields[at]))
		}
	}
	surplus := fields[min(len(h.Names), len(fields)):]
	if slices.ContainsFunc(surplus, func(field []byte) bool { return len(field) > 0 }) {
		if widths.Exact {
			return false // An extra separator has moved the fields.
		}
		extra = append(extra, surplus...)
	}
	row[len(h.Positions)] = Value{Null: extra == nil, Text: bytes.Join(extra, []byte{h.Separator})}
	return true
}
