package sqlgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine/rowhash"
	"github.com/daybook/daybook/internal/schema"
)

// The two sides of the proof. Their rows are as engine.ObjectCounts.AddRow reads them.

// athenaWide is a type in which hashes sum without overflow.
const athenaWide = "decimal(38, 0)"

func wideSum(value string) string {
	return fmt.Sprintf("CAST(sum(CAST(%s AS %s)) AS varchar)", value, athenaWide)
}

// CountSource parses the batch, and counts and sums its lines and their values per object and set of columns that misfit.
func (a Athena) CountSource(batch RawBatch) string {
	batch.withSkipped = a.Format.HasHeaders() // Those lines have no checksum.
	hash := fmt.Sprintf(`IF("line_checksum" IS NOT NULL, %s)`, hashOfRow(a.Format.TableColumns(), batch.Cleared))
	return fmt.Sprintf(`SELECT "source_object", count("line_checksum"), %s, 0, count(*) - count("line_checksum"),
  %s,
  NULL, "daybook_misfits", count_if("daybook_replaced")
FROM %s
GROUP BY 1, "daybook_misfits"`, wideSum(`"line_checksum"`), wideSum(hash), subquery(a.rows(batch), "source"))
}

// TableCount is an engine.Selection as SQL takes it.
type TableCount struct {
	Lacks     []string // The columns that the config has, and the table does not have yet.
	LinesOnly bool
	Time      schema.EventTime
	Changing  []string
	Deleting  string // The lines of some rows' tombstones, or "".
}

var countedLines = `"source_object", count(*), ` + wideSum(`"line_checksum"`) + ", " + countUnparsed + ", 0"

// CountTable counts and sums the day's rows and their values per object.
func (a Athena) CountTable(day calendar.Day, count TableCount) string {
	condition := a.inDay(day)
	if count.LinesOnly {
		return fmt.Sprintf("SELECT %s\nFROM %s\nWHERE %s\nGROUP BY 1", countedLines, Ident(a.Database, a.target()), condition)
	}
	columns := a.Format.TableColumns()
	if slices.Contains(count.Lacks, count.Time.Column) {
		count.Time = schema.EventTime{}
	}
	if slices.Contains(count.Lacks, count.Time.Instants[0]) {
		count.Time.Instants = [2]string{}
	}
	hashes := eventTime(count.Time) + ` AS "daybook_time", ` + hashOfRow(columns, count.Lacks) + ` AS "daybook_hash"`
	wide := fmt.Sprintf(`CAST("daybook_hash" AS %s)`, athenaWide)
	changing := "CAST(NULL AS varchar)"
	switch {
	case count.Deleting != "":
		hashes += ",\n  " + isAmong(count.Deleting) + ` AS "daybook_deleting"`
		changing = wideSum(`IF("daybook_deleting", "daybook_hash")`)
	case len(count.Changing) > 0:
		hashes += ",\n  " + hashOfRow(columns, slices.Concat(count.Lacks, count.Changing)) + ` AS "daybook_rest"`
		changing = wideSum(wide + ` - "daybook_rest"`)
	}
	rows := fmt.Sprintf("SELECT %s, \"unparsed_line\", %s AS \"daybook_misplaced\",\n  %s\nFROM %s\nWHERE %s",
		identityColumns, a.misplaced(), hashes, Ident(a.Database, a.target()), condition)
	// date_diff rounds, and an UPDATE can give Iceberg microseconds.
	const bound = `date_diff('millisecond', TIMESTAMP '1970-01-01 00:00:00', date_trunc('millisecond', %s("daybook_time")))`
	return fmt.Sprintf("SELECT %s,\n  %s, %s, '', 0,\n  "+bound+", "+bound+"\nFROM %s\nGROUP BY 1",
		countedLines, wideSum(wide+` + "daybook_misplaced"`), changing, "min", "max", subquery(rows, "rows"))
}

// misplaced is 1 for a row that is in another partition than its object's name gives, and otherwise 0.
func (a Athena) misplaced() string {
	if len(a.Keys) == 0 || a.Staging != "" {
		return "0"
	}
	placed := make([]string, len(a.Keys))
	for i, key := range a.Keys {
		placed[i] = fmt.Sprintf(`%s = regexp_extract("source_object", %s, 1)`, Ident(key.Name), String(key.Pattern))
	}
	return fmt.Sprintf("IF(%s, 0, 1)", strings.Join(placed, " AND "))
}

// hashOfRow is the hash that package rowhash defines, with the columns in without taken for NULL.
func hashOfRow(columns []schema.Column, without []string) string {
	hashed := rowhash.Hashed(columns, without)
	var parts []string
	for chunk := range slices.Chunk(hashed, fieldsPerLambda) {
		cells := []string{"X''"} // concat takes two at least.
		for _, c := range chunk {
			// Naming the column twice keeps the planner from inlining its parser, which would outgrow a Java method.
			cells = append(cells, fmt.Sprintf("IF(%s IS NULL, X'', X'%X' || %s)", Ident(c.Name), rowhash.Tag(c.Name), hashedBytes(c)))
		}
		part := "concat(" + strings.Join(cells, ",\n    ") + ")"
		if len(hashed) > 3*fieldsPerLambda {
			part = bound("daybook_unused", "0", part)
		}
		parts = append(parts, part)
	}
	if len(parts) > 1 {
		parts = []string{"concat(" + strings.Join(parts, ", ") + ")"}
	}
	return "from_big_endian_64(xxhash64(" + parts[0] + "))"
}

func hashedBytes(c schema.Column) string {
	value := Ident(c.Name)
	switch c.Type {
	case schema.String:
		return "to_utf8(" + value + ")"
	case schema.Double:
		return fmt.Sprintf("to_ieee754_64(IF(%s = 0, 0e0, %[1]s))", value)
	case schema.Boolean:
		value = fmt.Sprintf("IF(%s, 1, 0)", value)
	case schema.Date:
		value = fmt.Sprintf("date_diff('day', DATE '1970-01-01', %s)", value)
	case schema.Timestamp: // date_diff has no unit below a millisecond.
		value = fmt.Sprintf("date_diff('second', TIMESTAMP '1970-01-01 00:00:00', date_trunc('second', %s)) * 1000000"+
			" + CAST(substr(CAST(CAST(%[1]s AS timestamp(6)) AS varchar), -6) AS bigint)", value)
	default:
	}
	return "to_big_endian_64(" + value + ")"
}
