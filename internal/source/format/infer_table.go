package format

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
)

// sampledTable is a sample cut at one separator.
type sampledTable struct {
	rows    [][]string // From the first that is not a title, without the empty ones.
	titles  [][]string
	width   int // That of most rows.
	regular int // How many rows have it, if it is above 1.
	total   int // With the titles.
}

func sampleTable(text []byte, separator rune) sampledTable {
	text = bytes.ReplaceAll(text, []byte("\n"+byteOrderMark), []byte("\n"))
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t' && isSpaced(text, separator) // It would take a tab for a space.
	rows, _ := reader.ReadAll()                                              // With lazy quotes and any width, nothing is an error.
	var plain [][]string
	for line := range strings.SplitSeq(string(text), "\n") {
		plain = append(plain, strings.Split(strings.ReplaceAll(line, `"`, ""), string(separator)))
	}
	// If every line is a row, a quote that joined some of them was only text. The run then asks for the quote setting.
	joined, apart := tableOfRows(rows), tableOfRows(plain)
	if apart.regular > joined.regular && apart.regular == len(apart.rows) {
		return apart
	}
	return joined
}

func tableOfRows(rows [][]string) sampledTable {
	rows = slices.DeleteFunc(rows, func(row []string) bool { return filledCells(row) == 0 })
	t := sampledTable{rows: rows, width: 1, total: len(rows)}
	byWidth := map[int]int{}
	for _, row := range rows {
		byWidth[len(row)]++
		if len(row) > 1 && byWidth[len(row)] > t.regular {
			t.width, t.regular = len(row), byWidth[len(row)]
		}
	}
	// A title is narrower than the table, unless a spreadsheet has padded it with empty cells.
	isBody := func(row []string) bool { return len(row) >= t.width && filledCells(row) >= min(2, t.width) }
	start := max(0, slices.IndexFunc(rows, isBody))
	t.titles, t.rows = rows[:start], rows[start:]
	return t
}

func filledCells(row []string) (n int) {
	for _, cell := range row {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

var commaInText = lazy(`\D,|,\D`)

// likelySeparator returns the separator that gives the most rows of one width and, among equals, the widest.
// Commas that are all between digits lose to another, since they may be decimal marks.
func likelySeparator(samples [][]byte, candidates string) rune {
	best, bestRows, bestWidth := rune(candidates[0]), 0, 1
	for _, separator := range candidates {
		var rows, width int
		for _, sample := range samples {
			t := sampleTable(sample, separator)
			rows, width = rows+t.regular, max(width, t.width)
		}
		wins := width > bestWidth || rows > 0 && best == ',' && !slices.ContainsFunc(samples, commaInText().Match)
		if rows > bestRows || rows == bestRows && wins {
			best, bestRows, bestWidth = separator, rows, width
		}
	}
	return best
}

func (in *inference) readTables(samples [][]byte) {
	separator := '\t'
	if in.Name == "csv" {
		separator = likelySeparator(samples, separators)
	}
	in.separator = byte(separator)
	var tables []sampledTable
	headed := 0
	for _, sample := range samples {
		if t := sampleTable(sample, separator); len(t.rows) > 0 {
			in.Trim = in.Trim || isSpaced(sample, separator) || in.hasStrayMark(sample, t.rows[0])
			t = in.readSecondRow(t, sample)
			tables = append(tables, t)
			if isLikelyHeader(t.rows[0]) {
				headed++
			}
		}
	}
	in.NoHeader = 2*headed < len(tables)
	if in.headed = headed; in.NoHeader {
		in.HeaderRows = 0
		in.warn("The files seem to have no header, so the columns are numbered: rename them in the config.")
		if in.Name == "csv" && separator != ',' { // A header shows its own.
			in.Separator = string(separator)
		}
	}
	if 0 < headed && headed < len(tables) {
		in.warn("Only %d of %d sampled files seem to start with a header.", headed, len(tables))
	}
	for _, t := range tables {
		if isLikelyHeader(t.rows[0]) != in.NoHeader {
			in.readTable(t)
		}
	}
}

func (in *inference) warnOfAllText() {
	isTyped := func(f *sampledField) bool { return f.kind != "string" }
	if in.headed == 1 && !in.NoHeader && !slices.ContainsFunc(in.fields, isTyped) {
		in.warn("Every field is text, so the first row may be data and not a header: if it is, set header: false.")
	}
}

func (in *inference) readTable(t sampledTable) {
	header, rows := t.rows[0], t.rows[1:]
	if in.NoHeader {
		header, rows = make([]string, t.width), t.rows
		for i := range header {
			header[i] = fmt.Sprintf("column_%d", i+1)
		}
	}
	rows = slices.DeleteFunc(slices.Clone(rows), func(row []string) bool {
		label := totalLabel(row)
		if label != "" && !slices.Contains(in.labels, label) {
			in.labels = append(in.labels, label)
		}
		return label != "" || !in.NoHeader && t.repeats(row, 1)
	})
	seen := map[string]bool{}
	for i, title := range header {
		title = strings.TrimSpace(title)
		id := cmp.Or(key(title), title)
		if filledCells(header[i:]) == 0 { // A spreadsheet's empty columns.
			break
		}
		if seen[id] && !slices.ContainsFunc(header[:i], func(other string) bool { return strings.EqualFold(strings.TrimSpace(other), title) }) {
			id = title // It differs from another only in signs or marks, which in many scripts are vowels.
		}
		if id == "" || seen[id] {
			in.warn("Field %d of the header, %q, has no name of its own, so it got no column.", i+1, title)
			continue
		}
		seen[id] = true
		f := in.field(id, title)
		for _, row := range rows {
			if i < len(row) && row[i] != "" {
				f.values = append(f.values, row[i])
			}
		}
	}
}

// isLikelyHeader reports whether no cell of the row is a number, a date or a time.
func isLikelyHeader(row []string) bool {
	return !slices.ContainsFunc(row, isValue)
}
