package privacy

import (
	"slices"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

// SparingNetworks returns a matcher for stored rows, given which objects were loaded under TruncateIP.
// In their rows an address that ends in zeros stands for everyone in a network, so it is no match.
func (m *Matcher) SparingNetworks(isTruncated func(object string) bool) *Matcher {
	sparing, hosts := *m, *m
	hosts.groups = nil
	for _, g := range m.groups {
		set := *g.digestSet
		set.noNetworks = true
		hosts.groups = append(hosts.groups, &group{&set, g.named})
	}
	object := slices.Index(schema.NamesOf(m.columns), schema.SourceObject)
	sparing.spares = func(row []format.Value) bool { return isTruncated(string(row[object].Text)) && !hosts.Matches(row) }
	return &sparing
}
