package format

import (
	"bytes"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/source/lines"
)

// CloudFront's text has a delimiter of the user's choice. Its names are after #Fields:, on a line of their own, or nowhere.

// edgeSeparators are those that rows are tried with when their header does not show one.
const edgeSeparators = ",;| "

// readFreeHeader is optionalHeader for such text.
func (f *Format) readFreeHeader(from *lookahead) (*Header, int, error) {
	d := f.Delimited
	for comments := 0; ; comments++ {
		line, err := from.next()
		if lines.IsEnd(err) {
			return nil, 0, nil
		} else if err != nil {
			return nil, 0, err
		}
		text := string(line)
		names, separator := splitNames(text)
		switch listed := d.isHeader().FindStringSubmatch(text); {
		case listed != nil:
			names, separator = splitNames(listed[1])
		case d.isComment(line):
			continue
		case !f.areNames(names):
			from.unread()
			separator, err := f.separatorOfRows(from, len(d.Order))
			if err != nil || separator == d.Separator {
				return d.usual, comments, err
			}
			return f.newHeader(d.Order, separator), comments, nil
		}
		if len(names) > MaxFields {
			return nil, 0, tooManyFields()
		}
		if separator == ' ' {
			if separator, err = f.separatorOfRows(from, len(names)); err != nil {
				return nil, 0, err
			}
		}
		h := f.newHeader(names, separator)
		h.Skipped, h.Lines = []string{text}, comments+1
		return h, h.Lines, nil
	}
}

// splitNames cuts a header at white space, which says nothing of its rows, or else at the first mark that no name has.
func splitNames(header string) (names []string, separator byte) {
	header = strings.TrimSpace(header[:min(len(header), MaxParsedBytes)])
	at := strings.IndexAny(header, "!#$%&*+,/:;<=>?@^`|~")
	if at < 0 || strings.ContainsAny(header, " \t") {
		return strings.Fields(header), ' '
	}
	return strings.Split(header, header[at:at+1]), header[at]
}

// areNames reports whether most of a line's fields are names of the format's. A client chooses too few of a row's for that.
func (f *Format) areNames(fields []string) bool {
	known := 0
	for _, field := range fields {
		if strings.Trim(strings.ToLower(field), "abcdefghijklmnopqrstuvwxyz0123456789()_-") != "" || !isLetter((field + " ")[0]) {
			return false
		}
		if f.forms.fields[string(appendLetters(nil, []byte(field)))] != nil {
			known++
		}
	}
	return 2*known > len(fields)
}

// separatorOfRows returns the one that gives most of the coming rows that many fields. No value has a tab, so a tab settles it.
func (f *Format) separatorOfRows(from *lookahead, width int) (best byte, _ error) {
	best = f.Delimited.Separator
	sample, err := from.peek(sampledLines)
	if err != nil || width < 2 || slices.ContainsFunc(sample, func(line lines.Line) bool { return bytes.IndexByte(line.Text, best) >= 0 }) {
		return best, err
	}
	most := 0
	for _, separator := range []byte(edgeSeparators) {
		fitting := 0
		for _, line := range sample {
			if fields, _, _ := f.forms.quoted.Delimited.split(line.Text[:min(len(line.Text), MaxParsedBytes)], separator, nil); len(fields) == width {
				fitting++
			}
		}
		if fitting > most {
			best, most = separator, fitting
		}
	}
	return best, nil
}
