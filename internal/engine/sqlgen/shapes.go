package sqlgen

import (
	"fmt"
	"strings"

	"github.com/daybook/daybook/internal/schema"
)

// The statements in this file read the same in both dialects.

// Names bounds the source_object values of a batch, which is sorted by them.
type Names struct{ First, Last string }

func (n Names) filter() string {
	return fmt.Sprintf(`"source_object" BETWEEN %s AND %s`, String(n.First), String(n.Last))
}

// missingRows is the self-LEFT-JOIN. It numbers the copies of each line in an object and keeps those beyond
// what the target has, so identical lines all arrive and a retry adds only what is missing.
// target is a SELECT of the identity columns; selected names columns of "source".
func missingRows(selected, source, target string) string {
	return fmt.Sprintf(`SELECT %s
FROM (
  SELECT *, row_number() OVER (PARTITION BY "source_object", "line_checksum") AS "daybook_copy"
  FROM (
%s
  ) AS "parsed"
) AS "source"
LEFT JOIN (
%s
) AS "target"
  ON "target"."source_object" = "source"."source_object" AND "target"."line_checksum" = "source"."line_checksum"
WHERE "source"."daybook_copy" > coalesce("target"."daybook_copies", 0)`, selected, indent(source, 2), indent(copies(target), 1))
}

func copies(rows string) string {
	return fmt.Sprintf(`SELECT "source_object", "line_checksum", count(*) AS "daybook_copies"
FROM (
%s
) AS "rows"
GROUP BY 1, 2`, indent(rows, 1))
}

// orphanRows counts, per object, the target's rows beyond what the source has. Both engines have the decimal type.
func orphanRows(source, target string) string {
	const extra = `"target"."daybook_copies" - coalesce("source"."daybook_copies", 0)`
	return fmt.Sprintf(`SELECT "target"."source_object", sum(%[1]s),
  CAST(sum(CAST("target"."line_checksum" AS %[2]s) * (%[1]s)) AS varchar), 0
FROM (
%[3]s
) AS "target"
LEFT JOIN (
%[4]s
) AS "source"
  ON "target"."source_object" = "source"."source_object" AND "target"."line_checksum" = "source"."line_checksum"
WHERE "target"."daybook_copies" > coalesce("source"."daybook_copies", 0)
GROUP BY 1`, extra, athenaWide, indent(copies(target), 1), indent(copies(source), 1))
}

const (
	identityColumns = `"source_object", "line_checksum"`
	countUnparsed   = `count("unparsed_line")`
)

// columnList spells columns, each behind the qualifier if there is one.
func columnList(columns []schema.Column, qualifier ...string) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = Ident(append(qualifier, column.Name)...)
	}
	return strings.Join(names, ", ")
}

// indent shifts a statement right, leaving alone any line break inside a quoted string or name.
func indent(statement string, levels int) string {
	margin := strings.Repeat("  ", levels)
	var out strings.Builder
	out.WriteString(margin)
	var quote byte
	for i := range len(statement) {
		c := statement[i]
		out.WriteByte(c)
		switch {
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case c == quote:
			quote = 0
		case quote == 0 && c == '\n':
			out.WriteString(margin)
		}
	}
	return out.String()
}

func subquery(statement, name string) string {
	return "(\n" + indent(statement, 1) + "\n) AS " + Ident(name)
}
