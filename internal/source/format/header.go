package format

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source/lines"
)

const (
	// MaxFields is the most fields in a header, and the most columns in a config.
	MaxFields = 1000
	// maxTitleLines is how far down a CSV file its header may be.
	maxTitleLines = 20
	// sampledLines is how many lines after it show how many fields its rows have.
	sampledLines  = 20
	separators    = ",\t;|"
	byteOrderMark = "\uFEFF"
)

// Header says where the fields of one object's records are.
type Header struct {
	Names     []string
	Separator byte
	Positions []int // For each of the format's fields, its index in Names, or -1.
	Unknown   []int // The indexes of the names that no column takes.
	Width     int   // The most fields that a line may have, empty ones included. 0 is no limit.
	// Skipped are the header's own line and the titles above it. A line that equals one is no record, wherever it is.
	Skipped []string
	Lines   int            // How many lines the header takes at the object's start, without titles.
	Parquet []ParquetField // The columns of a Parquet file, whose header has nothing else.

	usualWidth int // How many fields most of the first rows have.
}

// key makes names that differ only in case and punctuation the same.
func key(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "_")
}

func (f *Format) newHeader(names []string, separator byte) *Header {
	h := &Header{Names: names, Separator: separator}
	keys, taken := make([]string, len(names)), make([]bool, len(names))
	for i, name := range names {
		keys[i] = key(name)
	}
	for _, field := range f.Fields {
		if at := slices.Index(names, field.Source()); at >= 0 {
			keys[at] = "\x00" // It is that column's, and no near match for another.
		}
	}
	for _, field := range f.Fields {
		at := slices.Index(names, field.Source())
		if at < 0 {
			at = slices.Index(keys, key(field.Source()))
		}
		h.Positions = append(h.Positions, at)
		if at >= 0 {
			taken[at] = true
		}
	}
	for i := range names {
		if !taken[i] {
			h.Unknown = append(h.Unknown, i)
		}
	}
	return h
}

// OtherHeaders returns a pattern for the lines that could be a header in an object that has this one, or "".
func (d *Delimited) OtherHeaders(h *Header) string {
	if d.Order != nil || len(h.Names) < 2 {
		return d.HeaderPattern
	}
	var names []string
	for _, name := range h.Names {
		var pattern string
		for _, r := range name {
			pattern += PatternOf(r)
		}
		if name != "" {
			names = append(names, pattern)
		}
	}
	field, separator := `"?(?:`+strings.Join(names, "|")+`)"?`, PatternOf(rune(h.Separator))
	if d.trims {
		field = ` *` + field + ` *`
	}
	return `(?i)\A` + byteOrderMark + `?` + field + `(?:` + separator + field + `)+` + separator + `*\z`
}

// EmptyHeader returns a header for objects that have no lines.
func (f *Format) EmptyHeader() *Header { return f.newHeader(orderOf(f.Fields), ',') }

// readHeader also returns how many lines it took, without the blank ones. The header is nil for an object with no lines.
func (f *Format) readHeader(from *lookahead) (h *Header, read int, err error) {
	if f.forms != nil && f.forms.anySeparator {
		return f.readFreeHeader(from)
	}
	if f.Delimited.Order == nil {
		h, read, err = f.findHeader(from)
	} else {
		h, read, err = f.optionalHeader(from)
	}
	if err != nil || h == nil || !f.IsCSV() {
		return h, read, err
	}
	sample, err := from.peek(sampledLines)
	measured := *h // The usual header is shared.
	measured.usualWidth = cmp.Or(f.Delimited.usualWidth(sample, h), len(h.Names))
	measured.Width = max(h.Width, len(h.Names), measured.usualWidth)
	return &measured, read, err
}

// usualWidth returns the number of fields that most rows of a sample have, or 0. In a tie the header's wins, and then the least.
func (d *Delimited) usualWidth(sample []lines.Line, h *Header) (width int) {
	votes := map[int]int{}
	var record []byte
	for _, line := range sample {
		record = append(record, line.Text[:min(len(line.Text), MaxParsedBytes)]...)
		fields, ok, open := d.split(record, h.Separator, nil)
		if ok && !lines.IsBlank(record) {
			votes[len(fields)]++
		}
		if !open || !d.Quote.Spans() {
			record = record[:0]
		}
	}
	for _, n := range append([]int{len(h.Names)}, slices.Sorted(maps.Keys(votes))...) {
		if votes[n] > votes[width] {
			width = n
		}
	}
	return width
}

// optionalHeader takes a header that comes before the first record, or else the usual one.
func (f *Format) optionalHeader(from *lookahead) (*Header, int, error) {
	d := f.Delimited
	for comments := 0; ; comments++ {
		line, err := from.next()
		switch {
		case lines.IsEnd(err):
			return nil, 0, nil
		case err != nil:
			return nil, 0, err
		case d.isHeader != nil && d.isHeader().Match(line):
			names := strings.Fields(string(d.isHeader().FindSubmatch(line)[1]))
			if len(names) > MaxFields {
				return nil, 0, tooManyFields()
			}
			h := f.newHeader(names, d.Separator)
			h.Skipped, h.Lines = []string{string(line)}, comments+1
			return h, h.Lines, nil
		case !d.isComment(line):
			from.unread()
			return d.usual, comments, nil
		}
	}
}

func tooManyFields() error {
	return fault.New(fault.Failed, "the header has more than %d fields: split the file by columns", MaxFields)
}

func (d *Delimited) isComment(line []byte) bool {
	return d.Comment != "" && bytes.HasPrefix(line, []byte(d.Comment))
}

// findHeader takes the first line that names two of the columns, under whichever separator makes it name most.
func (f *Format) findHeader(from *lookahead) (*Header, int, error) {
	var above []string
	for len(above) <= maxTitleLines {
		line, err := from.next()
		if lines.IsEnd(err) {
			break
		}
		if err != nil {
			return nil, 0, err
		}
		line = bytes.Clone(line) // headerAt may read on.
		h, err := f.headerAt(above, line, from)
		if err != nil {
			return nil, 0, err
		}
		if h == nil {
			above = append(above, string(line))
			continue
		}
		for _, title := range above[:len(above)+1-h.Lines] {
			if slices.Contains(f.Style().SkipLines, title) {
				continue
			}
			fields, _, _ := f.Delimited.split([]byte(title), h.Separator, nil)
			if filled := slices.DeleteFunc(fields, func(field []byte) bool { return len(field) == 0 }); len(filled) >= max(2, len(h.Names)) {
				return nil, 0, fault.New(fault.Failed, "the line %.60q is above the header and as wide, "+
					"so it may be a record: remove it, or move the header up", title)
			}
		}
		h.Skipped = append(above, string(line), byteOrderMark+string(line)) // Files that were joined keep their BOMs.
		return h, len(above) + 1, nil
	}
	if !slices.ContainsFunc(above, func(line string) bool { return strings.Trim(line, separators+" ") != "" }) {
		return nil, 0, nil
	}
	return nil, 0, fault.New(fault.Failed, "no header in its first %d lines names the columns (%.100s), "+
		"and it starts with %.60q: correct columns or separator, or set header: false",
		maxTitleLines, strings.Join(orderOf(f.Fields), ", "), above[0])
}

func (f *Format) asHeader(upper, line []byte) (best *Header, _ error) {
	candidates := separators
	if f.Delimited.Separator != 0 {
		candidates = string(f.Delimited.Separator)
	}
	most := min(2, len(orderOf(f.Fields))) - 1
	for _, separator := range []byte(candidates) {
		names, rows := f.Delimited.namesOf(upper, line, separator)
		width := len(names)
		for len(names) > 1 && names[len(names)-1] == "" { // A spreadsheet's empty columns.
			names = names[:len(names)-1]
		}
		h := f.newHeader(names[:min(len(names), MaxFields+1)], separator)
		if h.named() > most {
			best, most = h, h.named()
			h.Width, h.Lines = width, rows
		}
	}
	if best != nil && len(best.Names) > MaxFields {
		return nil, tooManyFields()
	}
	return best, nil
}

// delimitedRecords also returns how many lines are no records, beside the blank ones and the object's own header.
func (f *Format) delimitedRecords(reader *lines.Reader, each func(Record) error) (skipped int64, _ error) {
	from := &lookahead{reader: reader}
	h, read, err := f.readHeader(from)
	if err != nil || h == nil {
		return 0, err
	}
	d, blank := f.Delimited, " \t"+string(h.Separator)
	isHeader := d.isHeader
	if pattern := d.OtherHeaders(h); isHeader == nil && pattern != "" {
		isHeader = lazy(pattern)
	}
	skipped = int64(read - h.Lines)
	listed, sums := f.Style().SkipLines, newTotals(f.speller, d, h.Separator)
	unlessTotal := func(record Record) error {
		if sums.isTotal(record.Text) {
			skipped++
			return nil
		}
		return each(record)
	}
	err = eachLine(from.next, func(line []byte) error {
		bare := line
		if d.trims {
			bare = bytes.TrimPrefix(line, []byte(byteOrderMark))
		}
		isLine := func(text string) bool { return text == string(bare) }
		switch {
		case slices.ContainsFunc(h.Skipped, isLine):
			sums.restart()
			skipped++
			return nil
		case slices.ContainsFunc(listed, isLine):
			skipped++
			return nil
		case isHeader != nil && isHeader().Match(line):
			return fault.New(fault.Failed, "it has a second header, %.60q, which differs from its first: "+
				"split it there into two files", line)
		case d.isComment(line) || len(bytes.Trim(bare, blank)) == 0:
			skipped++
			return nil
		case d.Quote.Spans() && bytes.IndexByte(line, '"') >= 0:
			record, err := f.finishRecord(from, h)
			if err != nil {
				return err
			}
			return unlessTotal(record)
		}
		return unlessTotal(Record{Text: line, Original: from.line.Original(), Header: h})
	})
	return skipped, err
}
