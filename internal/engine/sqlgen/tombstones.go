package sqlgen

import (
	"fmt"

	"github.com/daybook/daybook/internal/edit/sqltext"
)

// A tombstone records a deleted row, so that no later insert brings it back. Queries take tombstones
// as a SELECT of "line", which is the row's checksum, a space and its object.

// Identities lists the rows that a DELETE picks: an object, its unparsed rows, and checksums with spaces between them.
// Thousands come in one row, since Athena pages a result by 1,000 rows.
func (d Dialect) Identities(c Change) string {
	join := `array_join(array_agg(CAST("line_checksum" AS varchar)), ' ')`
	if d == OnDuckDB {
		join = `string_agg(CAST("line_checksum" AS varchar), ' ')`
	}
	return fmt.Sprintf(`SELECT "source_object", %s, %s FROM %s`+"\n"+`GROUP BY 1, "line_checksum" %% 8`, countUnparsed, join, subquery(d.Affected(c), "rows"))
}

// ByTombstones returns the DELETE of exactly the rows that the lines name. The original condition
// might pick others by now, if it uses now() for example.
func (c Change) ByTombstones(lines string) Change {
	return Change{Write: &sqltext.Write{Verb: sqltext.Delete, Where: isAmong(lines)}, Target: c.Target, Scope: c.Scope, Tombstones: lines}
}

// isAmong is true of the rows that the lines name.
func isAmong(lines string) string {
	return fmt.Sprintf(`CAST("line_checksum" AS varchar) || ' ' || "source_object" IN (%s)`, lines)
}

// withTombstones adds the deleted rows to a SELECT of the identity columns, so that a join takes them for present.
func withTombstones(identities, lines string) string {
	if lines == "" {
		return identities
	}
	tombstones := fmt.Sprintf(`SELECT substr("line", strpos("line", ' ') + 1) AS "source_object", `+
		`CAST(split_part("line", ' ', 1) AS bigint) AS "line_checksum" FROM (%s) AS "erased"`, lines)
	if identities == "" {
		return tombstones
	}
	return identities + "\nUNION ALL\n" + tombstones
}

// DuckDBLines selects the lines of a file.
func DuckDBLines(file string) string { return `SELECT "line" FROM ` + readParquet([]string{file}) }
