package privacy

import "slices"

// Compares reports whether some request looks for its values in the column. It is false for nil.
func (m *Matcher) Compares(column string) bool {
	return m != nil && slices.ContainsFunc(m.groups, func(g *group) bool {
		return slices.ContainsFunc(g.named, func(at int) bool { return m.columns[at].Name == column })
	})
}
