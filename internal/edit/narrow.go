package edit

import (
	"regexp"
	"slices"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/schema"
)

// narrowTo makes the statement's queries open only one day of its table, so that many days take linear time.
func (st *statement) narrowTo(day calendar.Day) {
	handle := *st.Handle
	handle.Editor = st.narrowed(handle.Editor, day)
	st.Handle = &handle
}

// narrowed returns the editor as it is if the statement may read other days of its table.
func (st *statement) narrowed(editor engine.Editor, day calendar.Day) engine.Editor {
	texts := []string{st.From, st.Where}
	for _, set := range st.Sets {
		texts = append(texts, set.Value)
	}
	// Stricter than ReadsItsTable, since a miss would change the rows: any use of the name but before a column's counts.
	mention := regexp.MustCompile(`(?i)\b` + regexp.QuoteMeta(st.name) + `(?:` + schema.NestedSuffix + `)?\b(?:$|[^."]|"$|"[^.])`)
	if !st.table.Dataset || slices.ContainsFunc(texts, mention.MatchString) {
		return editor
	}
	return editor.Within(scopeOf(day), st.name)
}
