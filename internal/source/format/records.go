package format

import (
	"io"

	"github.com/daybook/daybook/internal/source/lines"
)

// Record is the text of one row. Its checksum is the row's identity, so what is a record does not depend on the columns.
type Record struct {
	Text   []byte
	Header *Header // Of its object, if the format has headers. It is the same for all the object's records.
	// Original is the record's own bytes if they are not valid in their encoding, and otherwise nil. Text then has U+FFFD for some.
	Original []byte
	// Exact is a Parquet row with all the digits of its times, if Text has rounded one, and otherwise nil.
	Exact []byte

	scanned *scanned // Set if finding the end of a JSON record has also found its members.
}

// Content returns the text that the values are read from, and that UnparsedLine keeps.
func (r Record) Content() []byte {
	if r.Exact != nil {
		return r.Exact
	}
	return r.Text
}

// Copy returns the record with the copy of its content that keep makes. It is good until each returns, but its content,
// and the values that are parsed from it, last as long as the copy.
func (r Record) Copy(keep func([]byte) []byte) Record {
	if r.Exact != nil {
		r.Exact = keep(r.Exact)
		return r
	}
	copied := keep(r.Text)
	if r.isScanned() {
		r.scanned.text = copied
	}
	r.Text = copied
	return r
}

// isScanned is false too if a caller has given the record another text.
func (r Record) isScanned() bool {
	return r.scanned != nil && len(r.scanned.text) == len(r.Text) && &r.scanned.text[0] == &r.Text[0]
}

// Records gives each of an object's records to each, which must not keep its text. An error from each is returned as it is.
// So are those of r; the others are fault.Failed errors, to which the caller adds the object's name.
func (f *Format) Records(r io.Reader, each func(Record) error) error {
	_, err := f.Scan(r, each)
	return err
}

// Scan is Records, and also counts the lines that are no records: titles, comments, repeats of the header
// rows of only separators and control messages. Blank lines and the object's own header are not among them.
func (f *Format) Scan(r io.Reader, each func(Record) error) (skipped int64, _ error) {
	if f.Parquet {
		return 0, parquetRecords(r, each)
	}
	if f.forms != nil && !f.HasEnvelope() {
		return f.scanForm(r, each)
	}
	reader, err := lines.NewReader(r, f.Encoding)
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	switch {
	case f.HasEnvelope():
		return eventRecords(reader, each)
	case f.JSON != nil:
		return 0, f.JSON.records(reader, each)
	case f.HasHeaders():
		return f.delimitedRecords(reader, each)
	}
	return 0, eachLine(reader.Next, func(line []byte) error { return each(Record{Text: line, Original: reader.Line().Original()}) })
}

// HasHeaders reports whether the start of an object says how to read the rest.
func (f *Format) HasHeaders() bool { return f.Delimited != nil && f.Delimited.Quoting != Spaced }

// IsCSV reports whether the format is csv or tsv.
func (f *Format) IsCSV() bool { return f.Delimited != nil && f.Delimited.Quote != "" }

// ReadHeader returns the header that Records would give an object's records.
func (f *Format) ReadHeader(r io.Reader) (*Header, error) {
	if f.forms != nil {
		return f.readFormHeader(r)
	}
	reader, err := lines.NewReader(r, f.Encoding)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	header, _, err := f.readHeader(&lookahead{reader: reader})
	return header, err
}

func eachLine(next func() ([]byte, error), each func([]byte) error) error {
	for {
		line, err := next()
		if lines.IsEnd(err) {
			return nil
		}
		if err == nil {
			err = each(line)
		}
		if err != nil {
			return err
		}
	}
}
