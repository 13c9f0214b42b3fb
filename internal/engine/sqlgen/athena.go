package sqlgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

// Athena builds the statements of one dataset. Table names resolve in the query's catalog.
type Athena struct {
	Database   string
	Table      string
	SourceRoot string // The URL that objects' keys are relative to.
	Format     *format.Format
	Keys       []PartitionKey
	// Staging, if set, makes the target one partition of the staging table instead of the dataset's own.
	Staging string
}

// PartitionKey is a partition column after the day. Its value is the pattern's first group in source_object.
type PartitionKey struct{ Name, Pattern string }

// StagingTable has the table's columns, and a partition for each rebuild of a day.
func (a Athena) StagingTable() string { return schema.Table{Name: a.Table}.Staging().Name }

// RawBatch is a batch as queries read it.
type RawBatch struct {
	Day    calendar.Day
	Shapes []Shape
	Names  Names
	// Carried is a table of the names of objects whose rows are to be copied from the day. There are then no shapes.
	Carried string
	// Partitions are the values of the keys in each partition that it writes to.
	Partitions [][]string
	Tombstones string   // The lines of its objects' deleted rows, or "".
	Cleared    []string // Columns that its rows get as NULL.

	withSkipped bool // The lines that are no records are selected too, as NULL.
}

// PlainInsert adds every row of the batch. It is right only where the target has none of them.
func (a Athena) PlainInsert(batch RawBatch) string {
	return fmt.Sprintf("%s\nSELECT %s\nFROM %s", a.insertInto(), a.values(batch), subquery(a.rows(batch), "source"))
}

// Insert adds the batch's rows that the target lacks. With guard, it adds nothing if one of its
// partitions has been dropped from Glue: the join could not see the rows there, and would double them.
func (a Athena) Insert(batch RawBatch, guard bool) string {
	statement := a.insertInto() + "\n" + missingRows(a.values(batch), a.rows(batch), a.targetIdentities(batch))
	if guard {
		statement += fmt.Sprintf("\n  AND (SELECT count(*) FROM %s WHERE %s) = %d",
			Ident(a.Database, a.target()+"$partitions"), a.inPartitions(batch), max(1, len(batch.Partitions)))
	}
	return statement
}

// Merge is Insert as a MERGE. A match cannot count copies, so the join still picks the rows,
// and a further copy of a line that the table has is kept from matching it.
func (a Athena) Merge(batch RawBatch) string {
	missing := missingRows(`"source".*, "target"."daybook_copies"`, a.rows(batch), a.targetIdentities(batch))
	return fmt.Sprintf(`MERGE INTO %s AS "target"
USING %s
ON "target".%s AND "target"."source_object" = "source"."source_object"
  AND "target"."line_checksum" = "source"."line_checksum" AND "source"."daybook_copies" IS NULL
WHEN NOT MATCHED THEN INSERT (%s)
  VALUES (%s)`, Ident(a.Database, a.Table), subquery(missing, "source"), isDay(batch.Day), a.columns(), a.values(batch))
}

// ReplaceDay puts staged rows in place of an Iceberg table's day, in one commit. The one row
// that is not staged matches every old row; no staged row matches any. It does nothing unless it
// sees as many rows as were checked: a staged partition that was dropped from Glue would otherwise erase the day.
func (a Athena) ReplaceDay(day calendar.Day, staging string, checked int64) string {
	from := fmt.Sprintf("FROM %s WHERE %s AND %s = %s", Ident(a.Database, a.StagingTable()), isDay(day), Ident(schema.StagingKey), String(staging))
	rows := fmt.Sprintf(`SELECT * FROM (SELECT * %s) AS "aside"
FULL JOIN (VALUES true) AS "old" ("daybook_old") ON false
WHERE (SELECT count(*) %[1]s) = %d`, from, checked)
	return fmt.Sprintf(`MERGE INTO %s AS "target"
USING %s
ON "target".%s AND "target"."day" = IF("source"."daybook_old", %s)
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND "source"."daybook_old" IS NULL THEN INSERT (%s)
  VALUES (%s)`, Ident(a.Database, a.Table), subquery(rows, "source"), isDay(day), String(string(day)), a.columns(), a.values(RawBatch{Day: day}))
}

// CountOrphans counts the rows within the batch's names that are not among its lines.
func (a Athena) CountOrphans(batch RawBatch) string {
	return orphanRows(a.sourceIdentities(batch), a.targetIdentities(batch))
}

func (a Athena) target() string {
	if a.Staging != "" {
		return a.StagingTable()
	}
	return a.Table
}

func (a Athena) insertInto() string {
	return fmt.Sprintf("INSERT INTO %s (%s)", Ident(a.Database, a.target()), a.columns())
}

// columns and values pair up. Staged rows have no keys: their values follow from source_object whenever they are needed.
func (a Athena) columns() string {
	list := columnList(a.Format.TableColumns()) + ", " + Ident(schema.DayColumn)
	if a.Staging != "" {
		return list + ", " + Ident(schema.StagingKey)
	}
	for _, key := range a.Keys {
		list += ", " + Ident(key.Name)
	}
	return list
}

func (a Athena) values(batch RawBatch) string {
	var list string
	for _, column := range a.Format.TableColumns() {
		if slices.Contains(batch.Cleared, column.Name) {
			list += "NULL, "
		} else {
			list += Ident("source", column.Name) + ", "
		}
	}
	list += String(string(batch.Day))
	if a.Staging != "" {
		return list + ", " + String(a.Staging)
	}
	for _, key := range a.Keys {
		list += fmt.Sprintf(`, regexp_extract("source"."source_object", %s, 1)`, String(key.Pattern))
	}
	return list
}

// rows selects the batch's rows, with the format's table columns.
func (a Athena) rows(batch RawBatch) string {
	if batch.Carried == "" {
		return a.overShapes(batch, func(records string, header *format.Header) string { return athenaParsed(a.Format, header, records) })
	}
	var columns []string
	for _, column := range a.Format.TableColumns() {
		value := Ident(column.Name)
		if column.Type == schema.Timestamp {
			value = fmt.Sprintf("CAST(%s AS timestamp(3)) AS %[1]s", value) // Iceberg's has microseconds.
		}
		columns = append(columns, value)
	}
	return fmt.Sprintf("SELECT %s FROM %s\nWHERE %s AND %s AND \"source_object\" IN (%s)",
		strings.Join(columns, ", "), Ident(a.Database, a.Table), isDay(batch.Day), batch.Names.filter(), a.Lines(batch.Carried))
}

func (a Athena) targetIdentities(batch RawBatch) string {
	held := fmt.Sprintf("SELECT %s FROM %s\nWHERE %s AND %s", identityColumns, Ident(a.Database, a.target()), a.inPartitions(batch), batch.Names.filter())
	return withTombstones(held, batch.Tombstones)
}

func (a Athena) inDay(day calendar.Day) string {
	if a.Staging != "" {
		return isDay(day) + " AND " + Ident(schema.StagingKey) + " = " + String(a.Staging)
	}
	return isDay(day)
}

func (a Athena) inPartitions(batch RawBatch) string {
	if len(batch.Partitions) == 0 {
		return a.inDay(batch.Day)
	}
	partitions := make([]string, len(batch.Partitions))
	for i, values := range batch.Partitions {
		terms := make([]string, len(values))
		for j, value := range values {
			terms[j] = Ident(a.Keys[j].Name) + " = " + String(value)
		}
		partitions[i] = strings.Join(terms, " AND ")
	}
	return a.inDay(batch.Day) + " AND (" + strings.Join(partitions, " OR ") + ")"
}

func isDay(day calendar.Day) string {
	return Ident(schema.DayColumn) + " = " + String(string(day))
}
