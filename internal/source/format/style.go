package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Style is how people and their spreadsheets have written a format's values and lines.
// No query reads these, so under engine athena the workers load a dataset that has any.
type Style struct {
	TimeFormat string   `json:"time_format,omitempty"` // As strftime spells it.
	TimeZone   string   `json:"time_zone,omitempty"`   // Of the times that name none. "" is UTC.
	Decimal    string   `json:"decimal,omitempty"`     // The decimal mark. With one, thousands may be grouped.
	NullValues []string `json:"null_values,omitempty"` // What stands for NULL in a column that is not text.
	Trim       bool     `json:"trim,omitempty"`        // Spaces around a field, and a byte order mark before a line, are no part of it.
	HeaderRows int      `json:"header_rows,omitempty"` // 2 if a row of groups is above the names. 0 is 1.
	SkipLines  []string `json:"skip_lines,omitempty"`  // Lines that are no records, such as one of units.
	TotalRows  []string `json:"total_rows,omitempty"`  // The labels of rows that add up the others.
}

// ISOTimes is the time format that reads only what every timestamp column does.
const ISOTimes = "iso"

// usual gives equivalent spellings as one, and a default as nothing.
func (s Style) usual() Style {
	if strings.EqualFold(s.TimeFormat, ISOTimes) {
		s.TimeFormat = ""
	}
	if zone, err := loadZone(s.TimeZone); err == nil {
		s.TimeZone = zone.String()
	}
	if s.TimeZone == time.UTC.String() {
		s.TimeZone = ""
	}
	s.Decimal = cmp.Or(decimalNames[strings.ToLower(s.Decimal)], s.Decimal)
	if s.HeaderRows == 1 {
		s.HeaderRows = 0
	}
	set := func(texts []string, fold func(string) string) (folded []string) {
		for _, text := range texts {
			folded = append(folded, fold(text))
		}
		slices.Sort(folded)
		return slices.Compact(folded)
	}
	word := func(text string) string { return strings.ToLower(strings.TrimSpace(text)) }
	s.NullValues, s.TotalRows, s.SkipLines = set(s.NullValues, word), set(s.TotalRows, word), set(s.SkipLines, strings.Clone)
	return s
}

// IsPlain reports whether the style changes nothing.
func (s Style) IsPlain() bool { return reflect.ValueOf(s.usual()).IsZero() }

// settings returns each one's key in a config and its value as a message shows it, or "" if it is not set.
func (s Style) settings() [][2]string {
	shown := func(isSet bool, verb string, value any) string {
		if !isSet {
			return ""
		}
		return fmt.Sprintf(verb, value)
	}
	return [][2]string{
		{"time_format", shown(s.TimeFormat != "", "%q", s.TimeFormat)}, {"time_zone", shown(s.TimeZone != "", "%q", s.TimeZone)},
		{"decimal", shown(s.Decimal != "", "%q", s.Decimal)}, {"null_values", shown(s.NullValues != nil, "%q", s.NullValues)},
		{"trim", shown(s.Trim, "%t", s.Trim)}, {"header_rows", shown(s.HeaderRows != 0, "%d", s.HeaderRows)},
		{"skip_lines", shown(s.SkipLines != nil, "%q", s.SkipLines)}, {"total_rows", shown(s.TotalRows != nil, "%q", s.TotalRows)},
	}
}

// styleKeys is how many of Style's settings each format takes, from the first on.
var styleKeys = map[string]int{"jsonl": 2, "regex": 4, "csv": 8, "tsv": 8}

// A speller rewrites values as every format has them, so that one parser reads both. A nil one changes nothing.
type speller struct {
	Style
	times *timeFormat
	zone  *time.Location
}

// newSpeller returns nil for a plain style. Each error starts with the key that is wrong.
func newSpeller(style Style) (_ *speller, err error) {
	if style.IsPlain() {
		return nil, nil
	}
	s := &speller{Style: style.usual()}
	if s.TimeFormat != "" {
		if s.times, err = parseTimeFormat(s.TimeFormat); err != nil {
			return nil, fmt.Errorf("time_format %.100q %w", s.TimeFormat, err)
		}
	}
	if s.TimeZone != "" {
		if s.zone, err = loadZone(s.TimeZone); err != nil {
			return nil, err
		}
	}
	switch {
	case s.Decimal != "" && s.Decimal != "," && s.Decimal != ".":
		return nil, fmt.Errorf(`decimal is %.20q: write "," for numbers such as 1.234,5 or "." for 1,234.5`, s.Decimal)
	case s.HeaderRows != 0 && s.HeaderRows != 2:
		return nil, fmt.Errorf("header_rows is %d: write 1 or 2, and list any further rows under skip_lines", s.HeaderRows)
	case slices.Contains(s.TotalRows, ""):
		return nil, errors.New("total_rows has an empty label: write the text that such a row starts with, such as Total")
	}
	return s, nil
}

// Check fails if a setting is not valid, whatever the format.
func (s Style) Check() error {
	_, err := newSpeller(s)
	return err
}

func (s *speller) isNull(text []byte) bool {
	return s != nil && slices.ContainsFunc(s.NullValues, func(null string) bool { return bytes.EqualFold(text, []byte(null)) })
}

// plain returns a value that is not text in its usual spelling. It returns nothing, which fits no type, for one that has none.
func (s *speller) plain(text []byte, k kind, clock Clock) []byte {
	switch {
	case s == nil || k == booleanKind:
		return text
	case k == dateKind:
		return s.times.date(text)
	case k == timeKind && clock == Written:
		return inUTC(s.times.timestamp(text), s.zone)
	case s.Decimal != "":
		return plainDecimal(text, s.Decimal[0])
	}
	return text
}

// styled completes a format that New has built from the spec.
func (f *Format) styled(spec Spec) (_ *Format, err error) {
	style := spec.usual()
	for _, setting := range style.settings()[styleKeys[spec.Name]:] {
		if setting[1] != "" {
			return nil, fmt.Errorf("%s is not for format %s: remove it", setting[0], spec.Name)
		}
	}
	if style.IsPlain() && !spec.CheckedEpochs && !spec.ExactKeys {
		return f, nil
	}
	f = new(*f)
	if f.speller, err = newSpeller(style); err != nil {
		return nil, err
	}
	switch d := f.Delimited; {
	case !f.IsCSV():
	case style.Trim && d.Separator == ' ':
		return nil, errors.New("trim would remove the spaces that separate the fields: remove it")
	case style.HeaderRows != 0 && spec.NoHeader:
		return nil, errors.New("header_rows is for files with a header: remove it, or header: false")
	case spec.Envelope != "" && (style.SkipLines != nil || style.TotalRows != nil):
		return nil, errors.New("in an envelope every log event is a row: remove skip_lines and total_rows, or use skip_rows")
	default:
		d.trims = style.Trim
	}
	f.Fields = with(slices.Clone(f.Fields), func(field *Field) { field.Checked = spec.CheckedEpochs && field.hasLooseEpoch() })
	if spec.CheckedEpochs || spec.ExactKeys || style.TimeZone != "" {
		spec.CheckedEpochs, spec.ExactKeys, spec.TimeZone = false, false, ""
		f.placer, err = New(spec)
	}
	return f, err
}

// Style returns the format's style, in its usual spelling.
func (f *Format) Style() Style {
	if f.speller == nil {
		return Style{}
	}
	return f.speller.Style
}
