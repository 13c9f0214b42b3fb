package format

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/gosimple/unidecode"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/lines"
)

// userFormats take their columns from the config.
var userFormats = []string{"jsonl", "csv", "tsv", "regex", "parquet"}

// Spec is a format as a config has it. Receipts store it.
type Spec struct {
	Name      string       `json:"name"`
	Columns   []ColumnSpec `json:"columns,omitempty"`   // A preset gains them, after its own.
	Pattern   string       `json:"pattern,omitempty"`   // Of regex.
	Separator string       `json:"separator,omitempty"` // Of csv. "" takes whichever of comma, tab, semicolon and bar the header has.
	Quote     string       `json:"quote,omitempty"`     // Of csv and tsv. "" is QuoteAuto.
	NoHeader  bool         `json:"no_header,omitempty"` // Of csv and tsv: the columns are the fields, in order.
	Encoding  string       `json:"encoding,omitempty"`  // "" is UTF-8.
	Envelope  string       `json:"envelope,omitempty"`  // CloudWatchLogs, or "" if the objects hold the records themselves.
	// ExactKeys gives a column the JSON key that is spelled as in the config, if others differ from it only in case.
	// Rows that were loaded without it left such a record unparsed, or took the first of the keys.
	ExactKeys bool `json:"exact_keys,omitempty"`
	Style
	// FirstEdition asks for a preset as it first was. A receipt stores the Edition beside the spec.
	FirstEdition bool `json:"-"`
	// CheckedEpochs refuses epochs below MinEpochMillis. Only the specs of rows that were loaded without that check lack it.
	CheckedEpochs bool `json:"checked_epochs,omitempty"`
}

// ColumnSpec is a column as a config has it.
type ColumnSpec struct {
	Name string `yaml:"name" json:"name"`
	Type string `yaml:"type" json:"type,omitempty"` // "" is string.
	From string `yaml:"from" json:"from,omitempty"`
}

// ColumnName returns the name as the table has it.
func (c ColumnSpec) ColumnName() string { return strings.ToLower(strings.TrimSpace(c.Name)) }

// typeNames are the types that a config can give a column.
var typeNames = map[string]Field{
	"string":            {Column: schema.Column{Type: schema.String}},
	"json":              {Column: schema.Column{Type: schema.String}, Part: Verbatim},
	"int":               {Column: schema.Column{Type: schema.Int}},
	"bigint":            {Column: schema.Column{Type: schema.BigInt}},
	"double":            {Column: schema.Column{Type: schema.Double}},
	"boolean":           {Column: schema.Column{Type: schema.Boolean}},
	"date":              {Column: schema.Column{Type: schema.Date}},
	"timestamp":         {Column: schema.Column{Type: schema.Timestamp}},
	"timestamp_seconds": {Column: schema.Column{Type: schema.Timestamp}, Clock: Seconds},
	"timestamp_millis":  {Column: schema.Column{Type: schema.Timestamp}, Clock: Millis},
	"timestamp_micros":  {Column: schema.Column{Type: schema.Timestamp}, Clock: Micros},
	"timestamp_nanos":   {Column: schema.Column{Type: schema.Timestamp}, Clock: Nanos},
}

// typeSynonyms are what other tools call them.
var typeSynonyms = map[string]string{"": "string", "varchar": "string", "text": "string", "integer": "int", "long": "bigint", "float": "double", "bool": "boolean"}

func fieldOfType(name string) (Field, bool) {
	name = strings.ToLower(strings.TrimSpace(name))
	field, ok := typeNames[cmp.Or(typeSynonyms[name], name)]
	return field, ok
}

// IsType reports whether a config can give a column this type.
func IsType(name string) bool {
	_, ok := fieldOfType(name)
	return ok
}

// Fits reports whether text is a value of a config's type.
func Fits(typeName, text string) bool {
	field, ok := fieldOfType(typeName)
	if ok && field.Type != schema.String {
		_, ok = kindOf(field.Type).number([]byte(strings.Trim(text, " ")), field.Clock)
	}
	return ok
}

var (
	validColumn = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
	notInName   = regexp.MustCompile(`[^a-z0-9]+`)
)

const maxColumnName = 200

// NameOf returns a valid column name for a header's field or a JSON key, with other scripts in Latin letters.
// It may be one that schema.IsReserved refuses.
func NameOf(text string) string {
	name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(unidecode.Unidecode(text)), "_"), "_")
	if !validColumn.MatchString(name) {
		name = "column_" + name
	}
	return strings.TrimRight(name[:min(len(name), maxColumnName)], "_")
}

// New returns the format that a config describes. Its errors name the cause and the fix.
func New(spec Spec) (*Format, error) {
	fields, err := fieldsOf(spec.Columns)
	if err != nil {
		return nil, err
	}
	switch isTable := spec.Name == "csv" || spec.Name == "tsv"; {
	case spec.Pattern != "" && spec.Name != "regex":
		return nil, errors.New("pattern is for format: regex; remove one of them")
	case (spec.Separator != "" || spec.NoHeader) && !isTable:
		return nil, errors.New("separator and header are for format: csv; remove them")
	case spec.Quote != "" && !isTable:
		return nil, errors.New("quote is for format: csv; remove it")
	case spec.Encoding != "" && spec.Name == "parquet":
		return nil, errors.New("encoding is for text, and Parquet's strings are always UTF-8: remove it")
	}
	f, err := build(spec, fields)
	if err != nil {
		return nil, err
	}
	if spec.Encoding != "" {
		f = new(*f) // A preset is shared.
		if f.Encoding, err = lines.LookupEncoding(spec.Encoding); err != nil {
			return nil, err
		}
	}
	if spec.ExactKeys {
		f = f.withExactKeys()
	}
	added := schema.NamesOf(f.TableColumns()[len(f.Columns):])
	for i, column := range f.Columns {
		switch {
		case !validColumn.MatchString(column.Name) || len(column.Name) > maxColumnName:
			return nil, fmt.Errorf("%q cannot name a column: use letters, digits and _, as in {name: %s, from: %[1]q}",
				column.Name, NameOf(column.Name))
		case schema.IsReserved(column.Name) || slices.Contains(added, column.Name):
			return nil, fmt.Errorf("%s is a column of daybook's own: give yours another name, as in {name: "+
				"log_%[1]s, from: %[1]s}", column.Name)
		case slices.ContainsFunc(f.Columns[:i], func(c schema.Column) bool { return c.Name == column.Name }):
			return nil, fmt.Errorf("the column %s is there twice: keep one", column.Name)
		}
	}
	if f, err = f.styled(spec); err != nil || spec.Envelope == "" {
		return f, err
	}
	return f.enveloped(spec)
}

func fieldsOf(columns []ColumnSpec) ([]Field, error) {
	if len(columns) > MaxFields {
		return nil, fmt.Errorf("there are more than %d columns: leave some to extra_fields", MaxFields)
	}
	fields := make([]Field, len(columns))
	for i, column := range columns {
		var ok bool
		fields[i], ok = fieldOfType(column.Type)
		if !ok {
			return nil, fmt.Errorf("the column %s has the unknown type %q: use one of %s",
				column.Name, column.Type, strings.Join(slices.Sorted(maps.Keys(typeNames)), ", "))
		}
		if strings.Count(column.From, ".") >= MaxJSONDepth {
			return nil, fmt.Errorf("the path of the column %s is more than %d keys long: shorten it", column.Name, MaxJSONDepth)
		}
		fields[i].Name, fields[i].From = column.ColumnName(), column.From
		fields[i].configured = true
	}
	return fields, nil
}

func build(spec Spec, fields []Field) (*Format, error) {
	preset, isPreset := Lookup(spec.Name)
	if isPreset {
		preset = preset.editionFor(spec, fields)
	}
	switch {
	case isPreset && len(fields) == 0:
		return preset, nil
	case isPreset:
		return preset.extended(fields)
	case spec.Name == "regex":
		return newRegex(spec.Name, spec.Pattern, asText(fields))
	case !slices.Contains(userFormats, spec.Name):
		return nil, fmt.Errorf("%q is not a format: use one of %s", spec.Name, strings.Join(Names(), ", "))
	case len(fields) == 0:
		return nil, fmt.Errorf("format %s needs columns: list them, as in columns: {time: timestamp, message: "+
			"string}, or let `daybook init` infer them", spec.Name)
	case spec.Name == "jsonl" || spec.Name == "parquet":
		return define(Format{Name: spec.Name, Fields: fields, JSON: &JSON{}, Parquet: spec.Name == "parquet"}), nil
	}
	return newCSV(spec, asText(fields))
}

// asText makes a column of type json plain text, where a record is not JSON.
func asText(fields []Field) []Field { return with(fields, func(f *Field) { f.Part = Whole }) }

// extended returns a preset with more columns: keys that it does not know, or fields that AWS has added since.
func (f *Format) extended(fields []Field) (*Format, error) {
	more := Format{Name: f.Name, Dash: f.Dash, JSON: f.JSON, forms: f.forms}
	switch {
	case f.Delimited != nil:
		fields, more.Delimited = asText(fields), new(*f.Delimited)
		if !f.HasHeaders() {
			more.Delimited.Order = slices.Clone(f.Delimited.Order)
			for _, field := range fields {
				if !slices.Contains(more.Delimited.Order, field.Source()) {
					more.Delimited.Order = append(more.Delimited.Order, field.Source())
				}
			}
		}
	case f.JSON == nil:
		return nil, fmt.Errorf("format %s takes no columns: remove them; fields that it does not know are in extra_fields", f.Name)
	}
	more.Fields = slices.Concat(f.Fields, fields)
	return define(more), nil
}

func newCSV(spec Spec, fields []Field) (*Format, error) {
	quote, err := parseQuote(spec.Quote)
	if err != nil {
		return nil, err
	}
	d := &Delimited{Quoting: Doubled, Quote: quote}
	if quote == QuoteNone {
		d.Quoting = Unquoted
	}
	switch separator := spec.Separator; {
	case separator == `\t` || strings.EqualFold(separator, "tab"), separator == "" && spec.Name == "tsv":
		d.Separator = '\t'
	case len(separator) == 1 && !strings.ContainsAny(separator, "\"\r\n\x00") && separator[0] <= unicode.MaxASCII:
		d.Separator = separator[0]
	case separator != "":
		return nil, fmt.Errorf(`the separator %q is not one ASCII character: write it in quotes, as in ";", or write tab`,
			separator)
	}
	if spec.NoHeader {
		d.Separator, d.Order = cmp.Or(d.Separator, ','), orderOf(fields)
		d.Required = 1 // So that a column added at the end leaves older files readable.
	}
	return define(Format{Name: spec.Name, Fields: fields, Delimited: d}), nil
}
