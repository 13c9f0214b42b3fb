package format

import (
	"regexp"
	"slices"

	"github.com/daybook/daybook/internal/schema"
)

// Grammar defines how a pattern splits a line into columns.
//
// A line has the format's shape if Pattern matches and the last required column is not empty. A column
// is NULL if it is "-", if it is empty and not required, or if it does not fit its type. ExtraFields is NULL if empty.
type Grammar struct {
	// Pattern is anchored at the start, and is for Trino. A preset's reads alike in Go.
	Pattern string
	// Groups lists the capture groups of each column, then of ExtraFields. At most one of each list matches.
	Groups [][]int
	// Required is how many columns, from the first, every line has.
	Required int
}

var groupName = regexp.MustCompile(`\?P<\w+>`)

// newGrammar takes a pattern whose groups are named after columns. A name may stand in several
// alternatives, which Trino does not allow for, so the names become lists of group numbers.
func newGrammar(columns []schema.Column, required int, named string) Grammar {
	groups := make([][]int, len(columns)+1)
	for i, label := range groupName.FindAllString(named, -1) {
		name := label[len("?P<") : len(label)-len(">")]
		column := len(columns)
		if name != schema.ExtraFields {
			column = slices.IndexFunc(columns, func(c schema.Column) bool { return c.Name == name })
		}
		groups[column] = append(groups[column], i+1)
	}
	return Grammar{
		Pattern:  groupName.ReplaceAllString(named, ""),
		Groups:   groups,
		Required: required,
	}
}
