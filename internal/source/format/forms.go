package format

import (
	"bufio"
	"bytes"
	"io"
	"slices"

	"github.com/daybook/daybook/internal/source/lines"
)

// AWS delivers some logs as text, JSON or Parquet, as the user chooses. An object's first bytes tell which it is.

// forms is how a delimited preset's fields are named in JSON and Parquet.
type forms struct {
	aliases map[string]string // A field's other name, by its source.
	marks   []string          // A Parquet file is guessed to be the preset's only if it has one of these columns.
	line    string            // The only key of an object that holds a whole line, or "".
	// anySeparator means that the text's separator is the user's choice.
	anySeparator bool

	fields map[string][]int // The indexes of the fields that a key fills, by its letters.
	header *Header          // That of every JSON object. Only its address means anything.
	quoted *Format          // Reads rows whose separator, such as a comma, may also be in a quoted value.
}

// withForms returns the delimited preset, also reading JSON and Parquet, and with more fields.
func (f *Format) withForms(others forms, more ...Field) *Format {
	next := Format{Name: f.Name, Dash: f.Dash, Fields: slices.Concat(f.Fields, more), Delimited: new(*f.Delimited), first: f.first, forms: &others}
	if !f.HasHeaders() {
		next.Delimited.Order = orderOf(next.Fields)
	}
	return define(next)
}

// of returns the forms for a format's fields.
func (o forms) of(f *Format) *forms {
	o.fields, o.header = map[string][]int{}, f.EmptyHeader()
	o.quoted = &Format{Fields: f.Fields, Dash: f.Dash, Delimited: new(*f.Delimited)}
	o.quoted.Delimited.Quoting = Doubled
	for i, field := range f.Fields {
		for _, name := range []string{field.Source(), o.aliases[field.Source()]} {
			if spelled := string(appendLetters(nil, []byte(name))); spelled != "" {
				o.fields[spelled] = append(o.fields[spelled], i)
			}
		}
	}
	return &o
}

// appendLetters leaves out case and punctuation, since Parquet has cs_User_Agent for cs(User-Agent).
func appendLetters(to, name []byte) []byte {
	for _, c := range name {
		switch {
		case isLetter(c):
			to = append(to, c|0x20)
		case c-'0' <= 9 || c >= 0x80:
			to = append(to, c)
		}
	}
	return to
}

// HasForms reports whether the format's objects may be of other forms than its usual text.
func (f *Format) HasForms() bool { return f.forms != nil }

// IsOtherForm reports whether an object with that header is of such a form, which no query reads.
func (f *Format) IsOtherForm(h *Header) bool {
	return f.forms != nil && h != nil && (h == f.forms.header || h.Parquet != nil || h.Separator != f.Delimited.Separator)
}

// openForm returns the object's lines, or else the object if it is Parquet.
func (f *Format) openForm(r io.Reader) (_ *lines.Reader, parquet io.Reader, _ error) {
	const start = parquetMagic + "\x15" // With the first byte of Thrift, since text may start with PAR1 too.
	peeked := bufio.NewReaderSize(r, len(start))
	first, err := peeked.Peek(len(start))
	switch {
	case err != nil && !lines.IsEnd(err):
		return nil, nil, err
	case string(first) == start:
		return nil, peeked, nil
	}
	reader, err := lines.NewReader(peeked, f.Encoding)
	return reader, nil, err
}

func startsAsJSON(text []byte) bool { return startsWith(skipJSONSpace(text), '{') }

func (f *Format) scanForm(r io.Reader, each func(Record) error) (skipped int64, _ error) {
	reader, parquet, err := f.openForm(r)
	switch {
	case err != nil:
		return 0, err
	case parquet != nil:
		return 0, parquetRecords(parquet, each)
	}
	defer reader.Close()
	switch {
	case startsAsJSON(reader.Start()):
		return 0, new(JSON).records(reader, func(record Record) error {
			record.Header = f.forms.header
			return each(record)
		})
	case f.HasHeaders():
		return f.delimitedRecords(reader, each)
	}
	return 0, eachLine(reader.Next, func(line []byte) error {
		return each(Record{Text: line, Original: reader.Line().Original(), Header: f.Delimited.usual})
	})
}

func (f *Format) readFormHeader(r io.Reader) (*Header, error) {
	reader, parquet, err := f.openForm(r)
	switch {
	case err != nil:
		return nil, err
	case parquet != nil:
		return f.forms.header, nil
	}
	defer reader.Close()
	if startsAsJSON(reader.Start()) {
		return f.forms.header, nil
	}
	header, _, err := f.readHeader(&lookahead{reader: reader})
	return header, err
}

// parseForm goes by the form of the record's object. A record that comes without one speaks for itself.
func (f *Format) parseForm(record Record, row []Value) bool {
	switch h := record.Header; {
	case h == nil && startsAsJSON(record.Text), h != nil && (h == f.forms.header || h.Parquet != nil):
		return f.parseKeyed(bytes.TrimSpace(record.Content()), row)
	case h != nil && h.Separator != f.Delimited.Separator && h.Separator != ' ':
		return f.forms.quoted.parseDelimited(record, row)
	}
	return f.parseDelimited(record, row)
}

// leastKnownKeys is how many keys make a JSON object one of the preset's, however many others it has.
const leastKnownKeys = 3

// parseKeyed reads a flat JSON object. As in text, an empty value is NULL, and an unknown field with no value is dropped.
func (f *Format) parseKeyed(text []byte, row []Value) bool {
	s := scanners.Get().(*scanner)
	defer s.release()
	object, ok := s.scanWhole(text, MaxParsedJSONBytes)
	if !ok {
		return false
	}
	clear(row) // A value that is not yet set is neither NULL nor text.
	var extra []byte
	var known, unknown int
	var room [64]byte
	for i := int32(0); int(i) < len(object.members); i = object.members[i].next {
		m := object.members[i]
		name, value := decodeString(object.text[m.start:m.keyEnd]), object.text[m.value:m.end]
		if value[0] == 'n' {
			value = nil
		} else {
			value = textOf(value)
		}
		if f.forms.line != "" && len(object.members) == 1 && string(name) == f.forms.line {
			return f.parseDelimited(Record{Text: value}, row)
		}
		fields := f.forms.fields[string(appendLetters(room[:0], name))]
		for _, at := range fields {
			if row[at].Null || row[at].Text != nil {
				return false // Either of the two could be meant.
			}
			row[at] = Value{Null: len(value) == 0, Text: value}
		}
		if fields != nil {
			known++
		} else if unknown++; len(value) > 0 && string(value) != "-" {
			extra = append(append(extra, ','), object.text[m.start:m.end]...)
		}
	}
	for i := range f.Fields {
		row[i].Null = len(row[i].Text) == 0
	}
	row[len(f.Fields)].set(asObject(extra))
	return known >= leastKnownKeys || known > unknown
}

// GuessParquet returns the preset whose fields most of a Parquet file's columns are, or else "parquet".
func GuessParquet(h *Header) string {
	for _, f := range presets {
		if f.forms == nil || h == nil {
			continue
		}
		known, marked := 0, false
		for _, column := range h.Parquet {
			name := string(appendLetters(nil, []byte(column.Name)))
			if f.forms.fields[name] != nil {
				known++
			}
			marked = marked || slices.ContainsFunc(f.forms.marks, func(mark string) bool { return string(appendLetters(nil, []byte(mark))) == name })
		}
		if marked && 3*known >= 2*len(h.Parquet) {
			return f.Name
		}
	}
	return "parquet"
}
