package schema

import (
	"slices"
	"strings"
)

// Column is a column of a table.
type Column struct {
	Name    string `json:"name"`
	Type    Type   `json:"type"`
	NotNull bool   `json:"not_null,omitempty"`
}

// ParsedColumn is a column whose type has been parsed.
type ParsedColumn struct {
	Name string
	Type ParsedType
}

// The columns that daybook adds to every dataset's table.
const (
	ExtraFields  = "extra_fields"  // The fields of a record that have no column.
	UnparsedLine = "unparsed_line" // The whole record, if it does not parse.
	SourceObject = "source_object"
	LineChecksum = "line_checksum"
	DayColumn    = "day" // The first partition key.
)

// The columns that keep what the others cannot hold. Tables of format version 1 had none of them.
const (
	NanosSuffix = "__nanos"        // After a timestamp's name: the nanoseconds past its millisecond.
	RecordBytes = "record__base64" // The record's own bytes, if they are not valid in their encoding.
)

// IsRemainder reports whether the column is one of those.
func IsRemainder(name string) bool {
	return name == RecordBytes || strings.HasSuffix(name, NanosSuffix)
}

// Remainders returns the names of those of the columns that are.
func Remainders(columns []Column) []string {
	return slices.DeleteFunc(NamesOf(columns), func(name string) bool { return !IsRemainder(name) })
}

// OwnColumns returns the columns that follow a format's own. DayColumn is not among them, since it is a partition key.
func OwnColumns() []Column {
	return []Column{
		{Name: ExtraFields, Type: String},
		{Name: UnparsedLine, Type: String},
		{Name: SourceObject, Type: String},
		{Name: LineChecksum, Type: BigInt},
	}
}

// IsReserved reports whether a dataset's table or an engine needs a column name for itself.
func IsReserved(name string) bool {
	return IsInternal(name) || name == DayColumn || slices.Contains(NamesOf(OwnColumns()), name)
}

// IsInternal reports whether daybook's queries or DuckDB need a column name for themselves, in any table.
func IsInternal(name string) bool {
	return strings.HasPrefix(name, "daybook_") || name == "file_index" || name == "file_row_number"
}

// NamesOf returns the columns' names.
func NamesOf(columns []Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}
