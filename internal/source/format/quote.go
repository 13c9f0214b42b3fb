package format

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/lines"
)

// Quote is what a double quote at the start of a field means in a csv or tsv format. Other formats have none.
type Quote string

// The meanings of a quote, as a config spells them.
const (
	QuoteAuto  Quote = "auto" // As QuoteSpans, but a field whose lines could be rows is refused.
	QuoteSpans Quote = `"`    // It opens a field that may hold line breaks, as in RFC 4180.
	QuoteLine  Quote = "line" // It opens a field that ends on its line, or else the line does not parse.
	QuoteNone  Quote = "none" // It is text.
)

func parseQuote(text string) (Quote, error) {
	switch quote := Quote(strings.ToLower(strings.TrimSpace(text))); quote {
	case "":
		return QuoteAuto, nil
	case "false", "no", "off":
		return QuoteNone, nil
	case QuoteAuto, QuoteSpans, QuoteLine, QuoteNone:
		return quote, nil
	}
	return "", fmt.Errorf(`quote is %q: write '"' if quoted fields may hold line breaks, line if they may not, `+
		`or none if quotes are text`, text)
}

// Spans reports whether a quoted field may go on over several lines.
func (q Quote) Spans() bool { return q == QuoteAuto || q == QuoteSpans }

const separateRowsAdvice = "set quote: none if quotes are text, or quote: line if the line was cut off"

// finishRecord adds the lines over which a quoted field goes on. It refuses to join what may be rows of their own.
func (f *Format) finishRecord(from *lookahead, h *Header) (Record, error) {
	d, scratch := f.Delimited, make([][]byte, 0, 48)
	_, ok, open := d.split(from.line.Text, h.Separator, scratch)
	if !open {
		return Record{Text: from.line.Text, Original: from.line.Original(), Header: h}, nil
	}
	record := from.line.Clone()
	first := Record{Text: record.Text, Original: record.Original(), Header: h}
	for open {
		more, err := from.nextRaw()
		if lines.IsEnd(err) && len(bytes.TrimSpace(record.Text[len(first.Text):])) == 0 {
			return first, nil // The object's last line was cut off, and takes no other with it.
		}
		if lines.IsEnd(err) || len(record.Text) > MaxParsedBytes {
			return Record{}, fault.New(fault.Failed, "a quote in the line %.60q is not closed within %d KiB: %s",
				first.Text, MaxParsedBytes>>10, separateRowsAdvice)
		}
		if err != nil {
			return Record{}, err
		}
		record.Append(from.line)
		// The line goes on a field that is open, as if it began with the quote.
		_, ok, open = d.split(slices.Concat([]byte(`"`), more), h.Separator, scratch)
	}
	switch {
	case !ok:
		return Record{}, fault.New(fault.Failed, "a quote in the line %.60q is not closed, "+
			"since the next one is in the middle of a field: %s",
			first.Text, separateRowsAdvice)
	case d.Quote == QuoteAuto && f.mayBeRows(record.Text, h):
		return Record{}, fault.New(fault.Failed, "the quote in the line %.60q is ambiguous, "+
			"since the %d lines up to the next could be one row or several: "+
			`%s, or quote: '"' if values hold line breaks`,
			first.Text, 1+bytes.Count(record.Text, []byte("\n")), separateRowsAdvice)
	}
	return Record{Text: record.Text, Original: record.Original(), Header: h}, nil
}

// mayBeRows reports whether a record of several lines holds a line that would make a row of its own.
func (f *Format) mayBeRows(record []byte, h *Header) bool {
	parts := bytes.Split(record, []byte("\n"))
	// A file that is itself written with ", " shows that in the line that opens the quote.
	separators := bytes.Count(parts[0], []byte{h.Separator})
	spaced := separators > 0 && separators == bytes.Count(parts[0], []byte{h.Separator, ' '})
	suspect := f.isRow(parts[0], h, spaced) || !f.parseDelimited(Record{Text: record, Header: h}, make([]Value, len(f.Columns)+1))
	return slices.ContainsFunc(parts[1:], func(line []byte) bool {
		// Whatever follows the closing quote looks like a row's end under either reading.
		quoted, _, closes := bytes.Cut(line, []byte(`"`))
		return (suspect || !closes || bytes.IndexByte(quoted, h.Separator) >= 0) && f.isRow(line, h, spaced)
	})
}

// isRow reports whether a line has the fields of a row, with its quotes taken as text or not.
func (f *Format) isRow(line []byte, h *Header, spaced bool) bool {
	isTyped := slices.ContainsFunc(f.Columns, func(c schema.Column) bool { return c.Type != schema.String })
	row := make([]Value, len(f.Columns)+1)
	return slices.ContainsFunc([][]byte{line, bytes.ReplaceAll(line, []byte(`"`), nil)}, func(line []byte) bool {
		fields, _, _ := f.Delimited.split(line, h.Separator, nil)
		// Tabs are rare in text, but commas are not, so without a type to go by their number says little.
		isProse := h.Separator != '\t' && len(h.Names) > 1 &&
			(len(fields) < 2 || !isTyped && !spaced && bytes.Contains(line, []byte{h.Separator, ' '}))
		return len(fields) >= min(len(h.Names), h.usualWidth) && !isProse && f.ParseRecord(Record{Text: line, Header: h}, row)
	})
}
