package sqlgen

import (
	"fmt"
	"strings"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/lines"
)

// This file says in SQL which lines of an object are records, as format.Records does.

// Expressions on the column "line". They agree with lines.Checksum and lines.Reader.
const (
	athenaChecksum = `from_big_endian_64(xxhash64(to_utf8("line")))`
	athenaNotBlank = `regexp_like("line", '[^ \t]')`
)

// MaxRowBytes is the longest line, and the largest row, that Athena reads.
const MaxRowBytes = 32_000_000

// Shape is those of a batch's objects that have one header.
type Shape struct {
	Header *format.Header // Nil if the format has none.
	Tables []RawTable
}

// refusal is content that Athena would take for rows of noise, or read otherwise than the local engine.
type refusal struct{ when, why string }

func matches(value, pattern string) string {
	return fmt.Sprintf("regexp_like(%s, %s)", value, String(pattern))
}

func lineMatches(pattern string) string { return matches(`"line"`, pattern) }

// Bytes that are not UTF-8 reach a query as U+FFFD.
const (
	compressedStart = `\A(?:\x1F` + "\uFFFD" + `\x08|\(` + "\uFFFD/\uFFFD" + `|BZh[1-9](?:1AY&SY|\x17rE8P))`
	utf16Start      = `\A(?:` + "\uFFFD\uFFFD" + `.?\x00|\x00?(?:[^\x00]\x00){4})`
)

// records selects the object and the text of each record, the object named as package source names it.
func (a Athena) records(batch RawBatch, shape Shape) string {
	if shape.Header != nil && shape.Header.Parquet != nil {
		return a.parquetRecords(shape)
	}
	f, longest := a.Format, lines.MaxBytes
	tooLong := fmt.Sprintf("a line is longer than the limit of %d MiB: check that it is a log", longest>>20)
	if f.JSON != nil {
		longest, tooLong = MaxRowBytes, "a line is longer than Athena's limit of 32 MB: write a record to each line, or use the local engine"
	}
	kept := []string{athenaNotBlank}
	refusals := []refusal{
		{lineMatches(compressedStart), "it is compressed twice, or not as its suffix says: " +
			"compress it once and end its key in .gz or .zst, or in .bz2 for bzip2, or set `engine: local` to use the local engine"},
		{lineMatches(utf16Start), "it is UTF-16: save it as UTF-8, or use the local engine"},
		{fmt.Sprintf(`length(to_utf8("line")) > %d`, longest), tooLong},
	}
	if f.HasHeaders() {
		moreKept, moreRefusals := delimitedLines(f.Delimited, shape.Header)
		kept, refusals = append(kept, moreKept...), append(refusals, moreRefusals...)
	}
	line := `"line"`
	if batch.withSkipped {
		line, kept = fmt.Sprintf(`IF(%s, "line") AS "line"`, strings.Join(kept, " AND ")), []string{athenaNotBlank}
	}
	if f.JSON != nil {
		line += `, "daybook_key"`
	}
	statement := fmt.Sprintf(`SELECT %s AS "source_object", %s
FROM %s
WHERE IF(%s IS NULL,
  %s)`, objectOf(`"daybook_key"`), line, subquery(a.rawLines(shape.Tables), "raw"), a.failIf(refusals), strings.Join(kept, " AND "))
	if f.JSON != nil {
		return a.jsonRecords(f.JSON, statement)
	}
	return statement
}

// failIf is NULL, or fails the query with a message. Athena documents no function for that, but a cast's error quotes its value.
func (a Athena) failIf(refusals []refusal) string {
	var cases strings.Builder
	for _, r := range refusals {
		fmt.Fprintf(&cases, "\n    WHEN %s THEN CAST(%s || \"daybook_key\" || %s AS integer)",
			r.when, String(fault.Unreadable+a.SourceRoot), String(": "+r.why+fault.UnreadableEnd))
	}
	return "CASE" + cases.String() + "\n  END"
}

// overShapes joins a SELECT for each of the batch's shapes.
func (a Athena) overShapes(batch RawBatch, each func(records string, header *format.Header) string) string {
	var selects []string
	for _, shape := range batch.Shapes {
		selects = append(selects, each(a.records(batch, shape), shape.Header))
	}
	return strings.Join(selects, "\nUNION ALL\n")
}

func (a Athena) sourceIdentities(batch RawBatch) string {
	return a.overShapes(batch, func(records string, _ *format.Header) string {
		return fmt.Sprintf(`SELECT "source_object", %s AS "line_checksum" FROM %s`, athenaChecksum, subquery(records, "records"))
	})
}
