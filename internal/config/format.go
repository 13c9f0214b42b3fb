package config

import (
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/lines"
)

// Columns are those that a config gives a format.
type Columns []format.ColumnSpec

// LogFormat returns the format that the dataset's settings describe.
func (ds *Dataset) LogFormat() (*format.Format, error) { return format.New(ds.FormatSpec()) }

// FormatSpec returns the settings that make the format.
func (ds *Dataset) FormatSpec() format.Spec {
	return format.Spec{
		Name: ds.Format, Columns: ds.Columns, Pattern: ds.Pattern,
		Separator: ds.Separator, Quote: ds.Quote, NoHeader: ds.Header != nil && !*ds.Header,
		Encoding: ds.Encoding, Envelope: ds.Envelope,
		Style: ds.Style.Spec(),
	}.WithCheckedEpochs().WithExactKeys()
}

// OnAthena reports whether Athena loads the dataset. It reads only UTF-8 in no envelope, and through tables that would
// show an analyst what rules keep out. The local engine loads the others.
func (c *Config) OnAthena(ds *Dataset) bool {
	encoding, _ := lines.LookupEncoding(ds.Encoding) // It has been checked.
	return c.Engine == Athena && encoding.Name() == "" && ds.Envelope == "" && ds.Rules.IsZero() && ds.Style.Spec().IsPlain()
}

func checkFormat(ds *Dataset, n node) error {
	if ds.Format = fold(ds.Format); ds.Format == "" {
		return n.problem("the dataset %s has no format: add `format:` with one of %s", ds.Name, strings.Join(format.Names(), ", "))
	}
	if !slices.Contains(format.Names(), ds.Format) {
		return n.at("format").problem("unknown format %q: %s", ds.Format, choose(ds.Format, format.Names()))
	}
	ds.Envelope = strings.NewReplacer("-", "_", " ", "_").Replace(fold(ds.Envelope))
	if n.at("quote").shape == scalar && ds.Quote == "" { // As other tools spell it.
		ds.Quote = string(format.QuoteNone)
	}
	if n.at("revision").shape == scalar && ds.Revision < 1 {
		return n.at("revision").problem("revision is %d: write a whole number from 1 up", ds.Revision)
	}
	if _, err := ds.LogFormat(); err != nil {
		at := n.at("format")
		for _, key := range []string{"quote", "columns", "separator", "pattern", "encoding", "envelope"} {
			if n.at(key).shape != empty && strings.Contains(err.Error(), strings.TrimSuffix(key, "s")) {
				at = n.at(key)
			}
		}
		if key, _, _ := strings.Cut(err.Error(), " "); slices.Contains(keysOf(reflect.TypeFor[Style]()), key) {
			at = n.at(key)
		}
		return at.problem("%v", err)
	}
	return nil
}

// UnmarshalYAML implements yaml.NodeUnmarshaler. It takes `name: type` pairs, as a mapping or a list,
// and also list items that have name, type and from, or are "name type".
func (c *Columns) UnmarshalYAML(from ast.Node) error {
	n, err := expand(from)
	if err != nil {
		return err
	}
	if n.shape == scalar {
		return n.problem("columns must hold a name and a type for each: write them as `name: type`, one per line, indented under it")
	}
	for _, item := range n.children {
		var column format.ColumnSpec
		isNamed := item.at("name").shape != empty && (len(item.children) > 1 || !format.IsType(item.at("name").text))
		if n.shape == list && item.shape == mapping && len(item.children) == 1 && !isNamed {
			item = item.children[0]
		}
		switch column.Name = item.key; {
		case item.shape == scalar && item.key == "":
			column.Name, column.Type, _ = strings.Cut(strings.TrimSpace(item.text), " ")
		case item.shape == scalar:
			column.Type = item.text
		default:
			if err := decode(item, &column, "a column"); err != nil {
				return err
			}
		}
		*c = append(*c, column)
	}
	return nil
}

// EventTime returns where the dataset's rows say when they happened. It is blank if they do not.
func (ds *Dataset) EventTime() schema.EventTime {
	f, err := ds.LogFormat()
	if err != nil { // A dataset of a user's own tables.
		return schema.EventTime{}
	}
	found, _ := f.EventTime(ds.TimeColumn) // It has been checked.
	return found
}

func checkTimeColumn(ds *Dataset, n node) error {
	f, err := ds.LogFormat()
	if ds.TimeColumn = fold(ds.TimeColumn); err == nil {
		_, err = f.EventTime(ds.TimeColumn)
	}
	if err != nil {
		return n.at("time_column").problem("time_column: %v", err)
	}
	return nil
}
