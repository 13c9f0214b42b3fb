package format

import (
	"bytes"
	"slices"
	"strings"
)

// This file finds the rows of a sampled table that are no records. In doubt, a row is one.

// rowsToCompare is how many rows show which fields hold numbers or dates.
const rowsToCompare = 50

var (
	isUnit = lazy(`(?i)^[(\[]?(?:\p{Sc}|%|‰|°[CF]?|℃|[kcmµμn]?m[²³23]?|[kmµμ]?g|t|lbs?|m?l|[mµμun]?s|secs?|seconds|min|h|hours|days|[kMGT]i?B|bytes|` +
		`[kM]?Wh?|[km]?[VA]|[kMG]?Hz|[hk]?Pa|m?bar|dB|rpm|ppm|m/s|km/h|mph|pcs|units|count|EUR|USD|GBP|CHF|JPY|CNY|INR|UTC)[)\]]?$`)
	isTotalLabel = lazy(`(?i)^(?:(?:grand |sub-?)?total[se]?|sum|(?:gesamt|zwischen)?summe|gesamt|totaal|suma|summa|razem|итого|всего|[合小総总][計计]|합계):?$`)
	quotedSpan   = lazy(`"[^"]*"`)
)

func cellAt(row []string, i int) string {
	if i >= len(row) {
		return ""
	}
	return strings.TrimSpace(row[i])
}

func isWord(cell string) bool { return cell != "" && !isMissing().MatchString(cell) }

// isSpaced reports whether most lines have a space after most of their separators.
func isSpaced(text []byte, separator rune) bool {
	var spaced, all int
	for line := range bytes.Lines(text) {
		if all++; all > rowsToCompare {
			break
		}
		outside := quotedSpan().ReplaceAllString(string(line[:min(len(line), guessBytes)]), "_")
		if 2*strings.Count(outside, string(separator)+" ") > strings.Count(outside, string(separator)) {
			spaced++
		}
	}
	return 2*spaced > all
}

// totalLabel returns the label of a row that may be a total, or "".
func totalLabel(row []string) string {
	at := slices.IndexFunc(row, func(cell string) bool { return strings.TrimSpace(cell) != "" })
	if at < 0 || !isTotalLabel().MatchString(cellAt(row, at)) ||
		!every(row[at+1:], func(cell string) bool { return !isWord(strings.TrimSpace(cell)) || isValue(cell) }) {
		return ""
	}
	return cellAt(row, at)
}

// typedFields returns those in which the rows from the third on hold only numbers or dates.
func (t sampledTable) typedFields() (typed []int) {
	rows := slices.DeleteFunc(slices.Clone(t.rows[2:min(len(t.rows), rowsToCompare)]), func(row []string) bool {
		return t.repeats(row, 2) || totalLabel(row) != ""
	})
	for i := range min(t.width, MaxFields) {
		var cells []string
		for _, row := range rows {
			if cell := cellAt(row, i); isWord(cell) {
				cells = append(cells, cell)
			}
		}
		if cells != nil && every(cells, isValue) {
			typed = append(typed, i)
		}
	}
	return typed
}

// repeats reports whether a row is a title or one of the first n, as in files that were joined.
func (t sampledTable) repeats(row []string, n int) bool {
	same := func(other []string) bool { return slices.Equal(row, other) }
	return slices.ContainsFunc(t.titles, same) || slices.ContainsFunc(t.rows[:n], same)
}

// readSecondRow returns the table without a second row that is part of the header, or has units, or would spoil the types.
func (in *inference) readSecondRow(t sampledTable, text []byte) sampledTable {
	if len(t.rows) < 3 || !isLikelyHeader(t.rows[1]) || slices.Equal(t.rows[0], t.rows[1]) {
		return t
	}
	first, second, typed := t.rows[0], t.rows[1], t.typedFields()
	words := slices.DeleteFunc(slices.Clone(typed), func(i int) bool { return !isWord(cellAt(second, i)) })
	line, found := in.lineOf(text, second)
	header := first
	switch {
	case len(words) == 0:
		return t
	case found && isLikelyHeader(first) && areUnits(second, typed):
		if !slices.Contains(in.SkipLines, line) {
			in.SkipLines = append(in.SkipLines, line)
		}
		in.warn("The line %.60q is taken for units and skipped. If it is a record, remove it from skip_lines.", line)
	case areGroups(first, second, typed):
		in.HeaderRows, header = 2, joinHeaderRows(first, second)
		in.warn("The header is taken to have two rows, groups above names.")
	case len(words) > 1 && isLikelyHeader(first):
		in.warn("The line %.60q has words where the others have numbers or dates. It is kept: if it is no record, add it to skip_lines.", line)
	default:
		return t
	}
	t.titles, t.rows = append(slices.Clone(t.titles), first, second), slices.Insert(slices.Clone(t.rows[2:]), 0, header)
	return t
}

// areUnits reports whether a row has a unit over some numbers, and nothing that could be a record's text.
func areUnits(row []string, typed []int) bool {
	for i := range row {
		if cell := cellAt(row, i); isWord(cell) && (!isUnit().MatchString(cell) || !slices.Contains(typed, i) && !strings.ContainsAny(cell, "([")) {
			return false
		}
	}
	return slices.ContainsFunc(typed, func(i int) bool { return isUnit().MatchString(cellAt(row, i)) })
}

// areGroups reports whether a row fails to name each field, since a cell spans several, and the next makes up for that.
func areGroups(upper, lower []string, typed []int) bool {
	spans, isHeader := false, isLikelyHeader(upper)
	namesSeveral := isHeader && len(typed) > 1 // One word among numbers may be a record's.
	for i := 1; i < len(lower); i++ {
		cell := cellAt(upper, i)
		// A record with an empty field is no row of groups, unless the other records all have a value there.
		spans = spans || cellAt(lower, i) != "" && (cell == "" && (namesSeveral || slices.Contains(typed, i)) || cell == cellAt(upper, i-1) && isHeader)
	}
	names := joinHeaderRows(upper, lower)
	named := slices.DeleteFunc(slices.Sorted(slices.Values(names)), func(name string) bool { return name == "" })
	return spans && len(named) == len(slices.Compact(slices.Clone(named))) &&
		!slices.ContainsFunc(typed, func(i int) bool { return !isWord(cellAt(names, i)) || isValue(cellAt(names, i)) })
}

func (in *inference) syntax() *Delimited {
	return &Delimited{Quoting: Doubled, Quote: QuoteLine, trims: true}
}

func (in *inference) isLineOf(line []byte, row []string) bool {
	cells, _ := in.syntax().cells(line, in.separator)
	return slices.EqualFunc(cells, row, func(a, b string) bool { return a == strings.TrimSpace(b) })
}

// lineOf returns a row as it is written.
func (in *inference) lineOf(text []byte, row []string) (line string, found bool) {
	for line := range bytes.SplitSeq(text, []byte("\n")) {
		if in.isLineOf(line, row) {
			return string(line), true
		}
	}
	return strings.Join(row, string(in.separator)), false
}

// hasStrayMark reports whether a byte order mark starts a line that is not the header, which is skipped with one anyway.
func (in *inference) hasStrayMark(text []byte, header []string) bool {
	for line := range bytes.SplitSeq(text, []byte("\n")) {
		if bytes.HasPrefix(line, []byte(byteOrderMark)) && (!isLikelyHeader(header) || !in.isLineOf(line, header)) {
			return true
		}
	}
	return false
}

// chooseTotals keeps the labels by which a run would skip some row of the samples, and warns of the rows that it would keep.
func (in *inference) chooseTotals(samples [][]byte) {
	labelled := func(labels []string) (counts map[string]int, example string) {
		spec := in.Spec
		spec.TotalRows, counts = labels, map[string]int{}
		f, err := New(spec)
		if err != nil {
			return counts, ""
		}
		for _, sample := range samples {
			// A sample may end inside a quoted field. The records before it count.
			_ = f.Records(bytes.NewReader(sample), func(r Record) error {
				if cells, _ := f.Delimited.cells(r.Text, r.Header.Separator); totalLabel(cells) != "" {
					counts[totalLabel(cells)]++
					example = string(r.Text)
				}
				return nil
			})
		}
		return counts, example
	}
	if in.labels == nil {
		return
	}
	all, _ := labelled(nil)
	kept, example := labelled(in.labels)
	if in.TotalRows = slices.DeleteFunc(in.labels, func(label string) bool { return kept[label] == all[label] }); len(in.TotalRows) > 0 {
		in.warn("Rows labelled %q are skipped where they add up the rows above them.", in.TotalRows)
	}
	if example != "" {
		in.warn("The line %.60q may be a total, but could be a record, so it is kept: if it is none, add it to skip_lines.", example)
	}
}
