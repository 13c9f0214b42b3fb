package config

import (
	"strconv"

	"github.com/daybook/daybook/internal/source/format"
)

// Style is a format.Style as the file has it, where one value stands for a list of one.
type Style struct {
	TimeFormat string `yaml:"time_format"`
	TimeZone   string `yaml:"time_zone"`
	Decimal    string `yaml:"decimal"`
	NullValues List   `yaml:"null_values"`
	Trim       bool   `yaml:"trim"`
	HeaderRows int    `yaml:"header_rows"`
	SkipLines  List   `yaml:"skip_lines"`
	TotalRows  List   `yaml:"total_rows"`
}

// StyleOf is the reverse of Spec.
func StyleOf(s format.Style) Style {
	return Style{s.TimeFormat, s.TimeZone, s.Decimal, s.NullValues, s.Trim, s.HeaderRows, s.SkipLines, s.TotalRows}
}

// Spec returns the style as a format's spec has it.
func (s Style) Spec() format.Style {
	return format.Style{
		TimeFormat: s.TimeFormat, TimeZone: s.TimeZone, Decimal: s.Decimal, NullValues: s.NullValues,
		Trim: s.Trim, HeaderRows: s.HeaderRows, SkipLines: s.SkipLines, TotalRows: s.TotalRows,
	}
}

// render calls setting for each key, with no value for those that are not set.
func (s Style) render(setting func(indent, key, value, comment string), indent string) {
	setting(indent, "time_format", quote(s.TimeFormat), "%d is the day, and %m the month")
	setting(indent, "time_zone", quote(s.TimeZone), "of the times that name none")
	setting(indent, "decimal", quote(s.Decimal), "the decimal mark; thousands may be grouped")
	setting(indent, "null_values", quoteList(s.NullValues), "NULL in a column that is not text")
	if s.Trim {
		setting(indent, "trim", "true", "ignore spaces around fields, and byte order marks")
	}
	if s.HeaderRows != 0 {
		setting(indent, "header_rows", strconv.Itoa(s.HeaderRows), "a row of groups is above the names")
	}
	setting(indent, "skip_lines", quoteList(s.SkipLines), "lines that are no records")
	setting(indent, "total_rows", quoteList(s.TotalRows), "skipped if they add up the rows above")
}
