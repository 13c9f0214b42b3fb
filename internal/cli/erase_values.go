package cli

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/lines"
)

// A value that is misread matches nobody, and the report would call the erasure complete. So what is in doubt
// is refused here. No error quotes a value.

// allValues returns those of the arguments and of the file.
func (e *eraser) allValues(arguments []string) (values []string, _ error) {
	for i, argument := range arguments {
		value := strings.TrimFunc(argument, isPadding)
		if hasMoreThanAnAddress(value) {
			return nil, fault.New(fault.Usage, "value %d has an address and more: give each address as an argument of its own, "+
				"or if all of it is one value, put it in double quotes in a file for --values-from", i+1)
		}
		values = append(values, value)
	}
	if e.valuesFrom != "" {
		list, err := e.readList()
		if err != nil {
			return nil, err
		}
		if len(list.values) == 0 {
			return nil, fault.New(fault.Usage, "%s has no values, so there is nothing to erase: put one in each line", e.valuesFrom)
		}
		if list.leftOut > 0 {
			e.note("%s: %s left out as a header or a comment.", e.valuesFrom, english.Plural(list.leftOut, "line", ""))
		}
		values = append(values, list.values...)
	}
	if len(values) == 0 {
		return nil, fault.New(fault.Usage, "there is nothing to erase: give values after the flags, or a file of them with --values-from")
	}
	return values, nil
}

func (e *eraser) readList() (list valueList, err error) {
	from := e.stdin
	if e.valuesFrom != "-" {
		file, err := os.Open(e.valuesFrom)
		if err != nil {
			return list, fault.New(fault.Usage, "%w: name a file with one value in each line", err)
		}
		defer func() { _ = file.Close() }()
		from = file
	}
	list.columns = e.columns
	if err := list.read(from); err != nil {
		return list, fault.New(fault.Usage, "%s: %w", e.valuesFrom, err)
	}
	return list, nil
}

// valueList is a list as an editor or a spreadsheet saves it.
type valueList struct {
	columns   []string // A line with the name of one is a header.
	values    []string
	leftOut   int // Headers and comments.
	firstLine int // Of a value.
	hasHeader bool
}

func (l *valueList) read(from io.Reader) error {
	reader, err := lines.NewReader(from, lines.Encoding{})
	if err != nil {
		return err
	}
	defer reader.Close()
	for number := 1; len(l.values) <= privacy.MaxValues; number++ {
		line, err := reader.NextRaw()
		switch {
		case lines.IsEnd(err):
			return l.checkFirst()
		case err != nil:
			return errors.New(fault.WithoutQuotes(err.Error()))
		case reader.Line().Original() != nil:
			return fmt.Errorf("line %d is not UTF-8, so it would match nobody: save the file as UTF-8", number)
		}
		if err := l.add(number, string(line)); err != nil {
			return fmt.Errorf("line %d %w", number, err)
		}
	}
	return fmt.Errorf("it has more than %s values, which is the limit: check that it is the list", humanize.Comma(privacy.MaxValues))
}

// remark is a comment, or the line in which Excel names the separator.
var remark = regexp.MustCompile(`^(# .*|#|sep=.?)$`)

func (l *valueList) add(number int, line string) error {
	line = strings.TrimRightFunc(strings.TrimLeftFunc(line, isPadding), func(r rune) bool { return isPadding(r) || r == ',' || r == ';' })
	if remark.MatchString(line) {
		l.leftOut++
		return nil
	}
	value, err := valueOf(line)
	switch {
	case err != nil || value == "":
		return err
	case !slices.ContainsFunc(l.columns, func(column string) bool { return format.NameOf(value) == format.NameOf(column) }):
		l.values, l.firstLine = append(l.values, value), cmp.Or(l.firstLine, number)
	case len(l.values) > 0 && !l.hasHeader:
		return errors.New("is a column's name, with text above it: remove any title, or if the name is a value too, give it as an argument")
	default: // Files that were joined have it again.
		l.hasHeader = true
		l.leftOut++
	}
	return nil
}

// checkFirst refuses a header of another name, such as Email, which would stand as a word to erase.
func (l *valueList) checkFirst() error {
	isWords := func(value string) bool { return !strings.ContainsAny(value, "0123456789@:") }
	if !l.hasHeader && len(l.values) > 1 && isWords(l.values[0]) && !slices.ContainsFunc(l.values[1:], isWords) {
		return fmt.Errorf("line %d is unlike the others, and seems to be a header: remove it, or if it is a value, move it down", l.firstLine)
	}
	return nil
}

// isPadding is also true of what cannot be seen, such as a joined file's byte order mark.
func isPadding(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

var (
	// rounded is how a spreadsheet saves a long number.
	rounded = regexp.MustCompile(`^[0-9][.,][0-9]+E\+[0-9]+$`)
	// wrapped is a value in the signs of a formula, of SQL or JSON, or of a word processor's quotes or list.
	wrapped = regexp.MustCompile(`^(="|[-*•]\s|['‘“„]|[\[{]".*[\]}]$)`)
)

// valueOf returns "" for a blank line.
func valueOf(line string) (string, error) {
	const several = "seems to have several fields: keep one column, and put a value that has a comma or an address inside it in double quotes"
	switch {
	case strings.HasPrefix(line, `"`):
		fields, err := csv.NewReader(strings.NewReader(line)).Read()
		if err != nil || len(fields) > 1 {
			return "", errors.New(several)
		}
		line = strings.TrimFunc(fields[0], isPadding)
	case wrapped.MatchString(line):
		return "", errors.New("starts with a sign that is seldom part of a value: remove it, or if it is, put the value in straight double quotes")
	case strings.ContainsAny(line, ",;\t") || hasMoreThanAnAddress(line):
		return "", errors.New(several)
	}
	switch {
	case line == "":
		return "", nil
	case rounded.MatchString(line):
		return "", errors.New("is a number that a spreadsheet has rounded: format the column as text, and fill it again")
	}
	return line, privacy.CheckValue(line)
}

var email = regexp.MustCompile(`^[^@]+@[^@]+\.\pL+$`)

// hasMoreThanAnAddress is true of two addresses, and of one with a name or a remark.
func hasMoreThanAnAddress(value string) bool {
	parts := strings.FieldsFunc(value, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;|<>", r) })
	return slices.ContainsFunc(parts, func(part string) bool {
		return part != value && (privacy.IsAddress(part) || email.MatchString(part))
	})
}
