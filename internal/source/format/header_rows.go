package format

import (
	"slices"
	"strings"
)

// joinHeaderRows returns the names of a header of two rows. A field has its lower name, or else its upper one.
// One whose lower name is there twice has that of its group before it, which a spreadsheet writes only over the first field.
func joinHeaderRows(upper, lower []string) []string {
	names, group := make([]string, max(len(upper), len(lower))), ""
	uses := map[string]int{}
	for i := range lower {
		uses[cellAt(lower, i)]++
	}
	for i := range names {
		above, name := cellAt(upper, i), cellAt(lower, i)
		if above != "" {
			group = above
		}
		switch {
		case name == "":
			names[i] = above
		case uses[name] > 1:
			names[i] = strings.TrimSpace(group + " " + name)
		default:
			names[i] = name
		}
	}
	return names
}

// cells returns a line's fields as names.
func (d *Delimited) cells(line []byte, separator byte) (names []string, ok bool) {
	fields, ok, _ := d.split(line[:min(len(line), MaxParsedBytes)], separator, nil)
	for _, field := range fields {
		names = append(names, strings.TrimSpace(string(d.unquote(field))))
	}
	return names, ok
}

// headerAt is asHeader for a line that has the others above it, and may be either row of a header of two.
// It returns nil for the upper row.
func (f *Format) headerAt(above []string, line []byte, from *lookahead) (*Header, error) {
	if f.Style().HeaderRows != 2 {
		return f.asHeader(nil, line)
	}
	var upper []byte
	if len(above) > 0 {
		upper = []byte(above[len(above)-1])
	}
	h, err := f.asHeader(upper, line)
	if h == nil || err != nil {
		return nil, err
	}
	coming, err := from.peek(1)
	if err != nil || len(coming) == 0 {
		return h, err
	}
	// A record names no more columns than the header above it does, so it is never taken for the lower row.
	if both, _ := f.asHeader(line, coming[0].Text); both != nil && both.named() > h.named() {
		return nil, nil
	}
	return h, nil
}

// named returns how many of the header's fields are columns.
func (h *Header) named() int { return len(h.Names) - len(h.Unknown) }

// namesOf returns the names in a header's line, and whether the line above it, if one is given, is part of the header.
func (d *Delimited) namesOf(upper, line []byte, separator byte) (names []string, rows int) {
	names, ok := d.cells(line, separator)
	if !ok {
		return nil, 0
	}
	groups, ok := d.cells(upper, separator)
	// Years may name groups, but a full row with numbers in it may be a record.
	if upper == nil || !ok || !isLikelyHeader(groups) && !slices.Contains(groups, "") {
		return names, 1
	}
	return joinHeaderRows(groups, names), 2
}
