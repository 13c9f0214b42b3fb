package sqlgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/schema"
)

// Nested is the view that gives a dataset's rows the types of the table in AWS's Athena guide.
type Nested struct {
	of     schema.Table
	shapes []shape
}

// NestedOf reports false for a format that has no such view.
func NestedOf(dataset schema.Table, format string) (Nested, bool) {
	shapes, ok := guideShapes[format]
	return Nested{dataset, shapes}, ok
}

// Name is the view's own, without its database.
func (n Nested) Name() string { return n.of.Name + schema.NestedSuffix }

// shapeOf reports false for a column that the view shows as it is. A mask may have made it text already.
func (n Nested) shapeOf(c schema.Column) (shape, bool) {
	i := slices.IndexFunc(n.shapes, func(s shape) bool { return strings.EqualFold(s.key, c.Name) })
	if i < 0 {
		return shape{}, false
	}
	s := n.shapes[i]
	return s, (c.Type == schema.String) == (len(s.inner) > 0)
}

// InAthena returns the view to store in a catalog. It has every field of the table.
func (n Nested) InAthena(catalog string) schema.View {
	columns := n.of.Fields()
	for i, c := range columns {
		if s, ok := n.shapeOf(c); ok {
			columns[i].Type = s.hiveType()
		}
	}
	return schema.View{Catalog: catalog, Name: n.Name(), Columns: columns, Select: n.from(OnAthena, identOf(n.of))}
}

// SelectOver returns the view's rows for a query of some of the table's rows.
func (n Nested) SelectOver(d Dialect, rows string) string { return n.from(d, "("+rows+")") }

// CreateInDuckDB makes the view, over that of the table.
func (n Nested) CreateInDuckDB() string {
	return fmt.Sprintf("CREATE VIEW %s AS %s", Ident(n.of.Database, n.Name()), n.from(OnDuckDB, identOf(n.of)))
}

func (n Nested) from(d Dialect, relation string) string {
	var selected []string
	for _, c := range n.of.Fields() {
		selected = append(selected, n.value(d, c)+" AS "+Ident(c.Name))
	}
	return fmt.Sprintf("SELECT\n  %s\nFROM %s", strings.Join(selected, ",\n  "), relation)
}

func (n Nested) value(d Dialect, c schema.Column) string {
	value := Ident(c.Name)
	if c.Type == schema.Timestamp && d == OnAthena { // Athena's views cannot hold Iceberg's timestamp(6).
		value = "CAST(" + value + " AS timestamp(3))"
	}
	s, ok := n.shapeOf(c)
	switch {
	case !ok:
		return value
	case c.Type == schema.Timestamp && s.base == schema.BigInt:
		return d.epochMillis(value)
	case c.Type == schema.Timestamp:
		return d.isoTime(value)
	case c.Type != schema.String:
		return "CAST(" + value + " AS varchar)"
	case d == OnDuckDB:
		return fmt.Sprintf("CAST(json_transform(TRY_CAST(%s AS json), %s) AS %s)", value, String(s.structure()), s.parsed().DuckDB())
	}
	// json_extract alone would read the start of a text that is not JSON.
	return fmt.Sprintf("IF(TRY(json_parse(%s)) IS NOT NULL, %s)", value, s.onAthena(value, "$", 0))
}

func (d Dialect) epochMillis(time string) string {
	if d == OnDuckDB {
		return "epoch_ms(" + time + ")"
	}
	return "date_diff('millisecond', TIMESTAMP '1970-01-01 00:00:00.000', " + time + ")"
}

// isoTime spells a time as CloudTrail does, which is with no fraction unless there is one.
func (d Dialect) isoTime(time string) string {
	text := "format_datetime(" + time + ", 'yyyy-MM-dd''T''HH:mm:ss.SSS''Z''')"
	if d == OnDuckDB {
		text = "strftime(" + time + ", '%Y-%m-%dT%H:%M:%S.%gZ')"
	}
	return "replace(" + text + ", '.000Z', 'Z')"
}

// structure is the shape as DuckDB's json_transform takes it. That gives NULL for each value that does not fit.
func (s shape) structure() string {
	switch s.base {
	case schema.Array:
		return "[" + s.inner[0].structure() + "]"
	case schema.Struct:
		fields := make([]string, len(s.inner))
		for i, field := range s.inner {
			fields[i] = `"` + field.key + `":` + field.structure()
		}
		return "{" + strings.Join(fields, ",") + "}"
	}
	return `"` + s.parsed().DuckDB() + `"`
}

// onAthena reads the value at a path as json_transform would. A cast of the whole would lose all of it to one odd field.
func (s shape) onAthena(root, path string, depth int) string {
	at, item := root+", "+String(path), fmt.Sprintf("daybook_%d", depth)
	switch s.base {
	case schema.Array:
		return fmt.Sprintf("transform(TRY_CAST(json_extract(%s) AS array(json)), %s -> %s)", at, item, s.inner[0].onAthena(item, "$", depth+1))
	case schema.Map:
		return fmt.Sprintf("transform_values(TRY_CAST(json_extract(%s) AS map(varchar, json)), (daybook_key, %s) -> %s)",
			at, item, shape{base: schema.String}.onAthena(item, "$", depth+1))
	case schema.Struct:
		fields := make([]string, len(s.inner))
		for i, field := range s.inner {
			fields[i] = field.onAthena(root, path+"."+field.key, depth)
		}
		return fmt.Sprintf("IF(json_format(json_extract(%s)) <> 'null', CAST(ROW(%s) AS %s))", at, strings.Join(fields, ", "), s.parsed())
	case schema.Int:
		return fmt.Sprintf("TRY_CAST(TRY_CAST(json_extract_scalar(%s) AS double) AS integer)", at)
	}
	return fmt.Sprintf("coalesce(json_extract_scalar(%s), nullif(json_format(json_extract(%[1]s)), 'null'))", at)
}
