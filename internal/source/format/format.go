// Package format defines the log formats. One definition feeds both engines: this package reads
// an object by it locally, and package sqlgen says the same in SQL.
package format

import (
	"encoding/base64"
	"slices"
	"time"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/lines"
)

// The longest records that can parse. They are far above any real one, and bound the
// memory of Athena's regular expressions, which grows with the record.
const (
	MaxParsedBytes     = 256 << 10
	MaxParsedJSONBytes = 4 << 20
)

// Value is one column's value in one row.
type Value struct {
	Null   bool
	Misfit bool   // It is NULL because the record's text for it does not fit its type.
	Nanos  int32  // Of a Timestamp, past its millisecond.
	Text   []byte // A String, or another value as its record spells it, if it does. It may point into the record.
	// Int is an Int or a BigInt, a Timestamp in Unix milliseconds, a Date in Unix days, a Boolean as 0 or 1, or a Double's bits.
	Int int64
}

// Field is a column, and where in a record its value is.
type Field struct {
	schema.Column
	// From is a name in a header, a group of a pattern, or a JSON key or path with dots. "" is the column's own name.
	From     string
	Part     Part
	Clock    Clock
	Required bool // A record without it does not parse.
	Checked  bool // An epoch below MinEpochMillis does not fit.

	configured bool // It is the config's, and no preset's.
}

// Source returns the name that the field has in a record.
func (f Field) Source() string {
	if f.From == "" {
		return f.Name
	}
	return f.From
}

// HasNanos reports whether the field is a time with a further column for its digits past the millisecond.
// Each of the config's has one, since its clock may change and a table never loses a column.
func (f Field) HasNanos() bool {
	return f.Type == schema.Timestamp && (f.configured || f.Clock == Written || f.Clock == Seconds)
}

// Format is a kind of log. One of Grammar, Delimited and JSON is set; for Parquet it is JSON.
// It is shared, and must not be changed.
type Format struct {
	Name    string
	Fields  []Field
	Columns []schema.Column // Those of Fields.
	Dash    bool            // A lone - is NULL.

	Grammar   Grammar
	Delimited *Delimited
	JSON      *JSON
	Parquet   bool // Its objects are Parquet files, whose rows are read as JSON records.
	Encoding  lines.Encoding
	ExactKeys bool // As in Spec.

	// parse fills a row with the values of a record that has the format's shape. It may leave them as text.
	parse func(record Record, row []Value) bool
	typed bool // parse has converted them, and marked the misfits.

	speller *speller // Nil for a plain Style.
	placer  *Format  // If set, FindTime asks it: the same without a zone, exact keys or checked epochs, which must not move an object.

	message *Format // In an envelope, the format of each event's message. Otherwise nil.

	forms *forms  // Nil unless it is a delimited preset that also comes as JSON or Parquet.
	first *Format // A preset's first edition, if it has had another.

	keys  *jsonKeys
	kinds []kind // Of each field.
	fine  []int  // The fields that HasNanos.
}

var presets = []*Format{s3access, alb, albConnection, nlb, elb, cloudfront, vpcflow, cloudtrail, waf, route53Resolver, networkFirewall}

// define completes a format from its fields and its syntax.
func define(f Format) *Format {
	f.kinds = make([]kind, len(f.Fields))
	for i, field := range f.Fields {
		f.Columns, f.kinds[i] = append(f.Columns, field.Column), kindOf(field.Type)
		if field.HasNanos() {
			f.fine = append(f.fine, i)
		}
	}
	switch {
	case f.Delimited != nil:
		f.parse = f.parseDelimited
		f.Delimited.prepare(&f)
		if f.forms != nil {
			f.parse, f.forms = f.parseForm, f.forms.of(&f)
		}
	case f.JSON != nil:
		f.parse, f.keys = f.parseJSON, keysOf(f.Fields)
	}
	return &f
}

// Lookup returns the preset of that name. New also makes the formats that need columns.
func Lookup(name string) (*Format, bool) {
	if i := slices.IndexFunc(presets, func(f *Format) bool { return f.Name == name }); i >= 0 {
		return presets[i], true
	}
	return nil, false
}

// Presets returns the formats that AWS writes.
func Presets() []*Format { return slices.Clone(presets) }

// Names lists the formats, the presets first.
func Names() (names []string) {
	for _, f := range presets {
		names = append(names, f.Name)
	}
	return append(names, userFormats...)
}

// TableColumns returns the columns of the table's files, which leave out the partition column Day.
func (f *Format) TableColumns() []schema.Column {
	columns := slices.Concat(f.Columns, schema.OwnColumns())
	for _, i := range f.fine {
		columns = append(columns, schema.Column{Name: f.Fields[i].Name + schema.NanosSuffix, Type: schema.Int})
	}
	return append(columns, schema.Column{Name: schema.RecordBytes, Type: schema.String})
}

// TableRow fills row, which starts with a value for each of TableColumns, and reports whether the record parses.
func (f *Format) TableRow(record Record, object []byte, checksum int64, row []Value) bool {
	values, own := row[:len(f.Columns)+1], row[len(f.Columns)+1:]
	parsed := f.ParseRecord(record, values)
	own[0] = Value{Null: true}
	if !parsed {
		own[0] = Value{Text: f.unparsedText(record)}
	}
	own[1], own[2] = Value{Text: object}, Value{Int: checksum}
	remainders := own[3:]
	for n, i := range f.fine {
		remainders[n] = Value{Null: values[i].Nanos == 0, Int: int64(values[i].Nanos)}
	}
	remainders[len(f.fine)] = Value{Null: true}
	if record.Original != nil {
		remainders[len(f.fine)] = Value{Text: base64.StdEncoding.AppendEncode(nil, record.Original)}
	}
	return parsed
}

// MaxParsed returns the length of the longest record that can parse.
func (f *Format) MaxParsed() int {
	if f.JSON != nil {
		return MaxParsedJSONBytes
	}
	return MaxParsedBytes
}

// Parse is ParseRecord for a line of an object that has no header.
func (f *Format) Parse(line []byte, row []Value) bool { return f.ParseRecord(Record{Text: line}, row) }

// ParseRecord fills row, which has a value for each of f.Columns and a last one for ExtraFields, and reports
// whether the record parses. If it has the format's shape, only the values that do not fit their types
// are NULL. Otherwise all are, since fields may have shifted. It is safe for concurrent use.
func (f *Format) ParseRecord(record Record, row []Value) bool {
	if f.HasEnvelope() {
		return f.parseEvent(record, row)
	}
	if len(record.Content()) <= f.MaxParsed() && f.parse(record, row) {
		if f.typed {
			return !hasMisfit(row)
		}
		if whole, fits := f.convert(row); whole {
			return fits
		}
	}
	for i := range row {
		row[i] = Value{Null: true}
	}
	return false
}

func hasMisfit(row []Value) bool {
	for i := range row {
		if row[i].Misfit {
			return true
		}
	}
	return false
}

// FindTime returns the record's first time in UTC: that of a column, or else any in its text.
// It gives an undated object its day, so the answer for a record must never change.
func (f *Format) FindTime(record Record) (time.Time, bool) {
	if f.placer != nil {
		return f.placer.FindTime(record)
	}
	row := make([]Value, len(f.Columns)+1)
	record.Exact = nil
	if f.ParseRecord(record, row) || f.HasEnvelope() {
		for i, column := range f.Columns {
			switch {
			case row[i].Null:
			case column.Type == schema.Timestamp:
				return time.UnixMilli(row[i].Int).UTC(), true
			case column.Type == schema.Date:
				return time.Unix(row[i].Int*secondsPerDay, 0).UTC(), true
			}
		}
	}
	onlyCommonLog := slices.ContainsFunc(f.Fields, func(field Field) bool { return field.Clock == CommonLog })
	if t, ok := findCLFTime(record.Text); ok || onlyCommonLog {
		return t, ok
	}
	return findISOTime(record.Text)
}
