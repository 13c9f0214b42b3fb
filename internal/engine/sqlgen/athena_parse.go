package sqlgen

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

// A reading is how SQL gets the text of a format's fields out of the column "line".
type reading struct {
	// steps each add columns to the one before. Each is its own subquery, and the next uses its result many
	// times: that is what keeps the planner from inlining it, and so from matching a pattern once per column.
	steps  [][]string
	shaped []string // All true if the record has the format's shape.
	texts  []string // For each field.
	extra  string
}

// athenaParsed returns a SELECT of f.TableColumns() that reads records as f.TableRow does.
// For counts it adds the names of the columns that misfit, and whether the record has U+FFFD.
// records is a SELECT of "source_object" and "line".
func athenaParsed(f *format.Format, header *format.Header, records string) string {
	var r reading
	switch {
	case f.JSON != nil:
		r = readJSON(f)
	case f.Delimited != nil:
		r = readDelimited(f, cmp.Or(header, f.Delimited.UsualHeader()))
	default:
		r = readGrammar(f)
	}
	var values, misfits, outputs, nanos []string
	output := func(value, name string) {
		outputs = append(outputs, fmt.Sprintf(`IF("shaped", %s) AS %s`, value, Ident(name)))
	}
	for i, field := range f.Fields {
		text := athenaText(f, field, r.texts[i])
		if field.Required {
			r.shaped = append(r.shaped, text+" IS NOT NULL")
		}
		if field.Type == schema.String {
			output(text, field.Name)
			continue
		}
		value := Ident(fmt.Sprintf("value_%d", i+1))
		values = append(values, athenaConverted(field, text)+" AS "+value)
		misfits = append(misfits, fmt.Sprintf("IF(%s IS NULL AND %s IS NOT NULL, %s)", value, text, String(field.Name)))
		output(value, field.Name)
		if field.HasNanos() {
			nanos = append(nanos, fmt.Sprintf(`IF("shaped", %s) AS %s`, athenaNanos(field, value, text), Ident(field.Name+schema.NanosSuffix)))
		}
	}
	output(r.extra, schema.ExtraFields)
	outputs = append(outputs,
		`IF("shaped" AND "misfits" = '', NULL, "line") AS `+Ident(schema.UnparsedLine),
		Ident(schema.SourceObject),
		athenaChecksum+" AS "+Ident(schema.LineChecksum))
	// A query never sees invalid bytes, so the local engine loads the objects that have some.
	outputs = append(append(outputs, nanos...), "CAST(NULL AS varchar) AS "+Ident(schema.RecordBytes))
	output(`"misfits"`, "daybook_misfits")
	outputs = append(outputs, `strpos("line", chr(65533)) > 0 AS "daybook_replaced"`)

	names := "''"
	if len(misfits) > 0 {
		names = fmt.Sprintf("array_join(%s, ' ')", arrayOf(misfits))
	}
	verdicts := []string{"(" + strings.Join(r.shaped, "\n  AND ") + `) AS "shaped"`, names + ` AS "misfits"`}
	statement := records
	for _, step := range append(r.steps, values, verdicts) {
		if len(step) > 0 {
			statement = fmt.Sprintf("SELECT *,\n%s\nFROM (\n%s\n)", indent(strings.Join(step, ",\n"), 1), indent(statement, 1))
		}
	}
	return fmt.Sprintf("SELECT\n  %s\nFROM (\n%s\n)", strings.Join(outputs, ",\n  "), indent(statement, 1))
}

// ifShort is NULL for a record that is too long to parse.
func ifShort(f *format.Format, value string) string {
	return fmt.Sprintf(`IF(length(to_utf8("line")) <= %d, %s)`, f.MaxParsed(), value)
}

// readGrammar gets an array of the text of every column from one match: a line holds no newline,
// so newlines can part the groups. A last one parts them from whatever the pattern left over.
// A line that does not match gives an array of one.
func readGrammar(f *format.Format) reading {
	g := f.Grammar
	var replacement strings.Builder
	for _, groups := range g.Groups {
		for _, group := range groups {
			fmt.Fprintf(&replacement, "$%d", group)
		}
		replacement.WriteByte(' ')
	}
	fields := fmt.Sprintf("split(regexp_replace(\"line\",\n  %s,\n  replace(%s, ' ', chr(10))), chr(10))",
		String(g.Pattern), String(replacement.String()))
	r := reading{
		steps:  [][]string{{ifShort(f, fields) + ` AS "fields"`}},
		shaped: []string{`cardinality("fields") > 1`},
		extra:  fmt.Sprintf("NULLIF(%s, '')", athenaField(len(f.Fields))),
	}
	if g.Required > 0 {
		r.shaped = []string{athenaField(g.Required-1) + " <> ''"}
	}
	for i := range f.Fields {
		r.texts = append(r.texts, athenaField(i))
		if i >= g.Required {
			r.texts[i] = fmt.Sprintf("NULLIF(%s, '')", r.texts[i])
		}
	}
	return r
}

func athenaField(index int) string { return fmt.Sprintf(`element_at("fields", %d)`, index+1) }
