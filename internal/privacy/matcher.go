package privacy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

// Matcher finds the rows that requests erase. Its rows start with a format's TableColumns. It is safe for concurrent use.
type Matcher struct {
	id      string
	columns []schema.Column
	records []int // extra_fields and unparsed_line.
	groups  []*group
	spares  func(row []format.Value) bool // Unless it is nil, it overrules a match.
}

// A group is the requests that name the same columns.
type group struct {
	*digestSet
	named []int
}

// NewMatcher returns nil if none of the requests stands for the dataset.
func NewMatcher(salt Salt, requests []Request, target Target) *Matcher {
	own := len(target.Format.Columns)
	m := &Matcher{columns: target.Format.TableColumns(), records: []int{own, own + 1}}
	byColumns := map[string]*group{}
	var ids []byte
	size := 0
	for _, r := range requests {
		size += r.Size()
	}
	for _, r := range requests {
		if !r.Stands() {
			continue
		}
		named, applies := r.placesIn(target)
		if !applies {
			continue
		}
		g := byColumns[fmt.Sprint(named)]
		if g == nil {
			g = &group{newDigestSet(salt, size), named}
			byColumns[fmt.Sprint(named)], m.groups = g, append(m.groups, g)
		}
		g.add(r)
		ids = fmt.Append(ids, r.ID, r.Size())
	}
	if ids == nil {
		return nil
	}
	m.id = digestOf(ids)[:12]
	return m
}

// ID changes with the requests. It is "" for nil.
func (m *Matcher) ID() string {
	if m == nil {
		return ""
	}
	return m.id
}

// Matches reports whether the row is to be erased.
func (m *Matcher) Matches(row []format.Value) bool {
	return (m.InColumn(row) || m.inRecord(row)) && (m.spares == nil || !m.spares(row))
}

// InColumn reports whether a named column has a value, or a list with one that is an address.
func (m *Matcher) InColumn(row []format.Value) bool {
	var room [24]byte
	for _, g := range m.groups {
		for _, at := range g.named {
			if row[at].Null {
				continue
			}
			text := spell(m.columns[at].Type, &row[at], room[:])
			if g.has(text) || isQuoted(text) && g.has(text[1:len(text)-1]) || mayListAddresses(text) && g.hasWord(text, true, isOwnAddress) {
				return true
			}
		}
		for at := 0; len(g.named) == 0 && at < m.records[0]; at++ { // Only an address says whose it is in any column.
			if v := &row[at]; !v.Null && m.columns[at].Type == schema.String && g.has(v.Text) && isAddress(v.Text) {
				return true
			}
		}
	}
	return false
}

// InMasked reports whether a mask has made a named column one of the values, such as a hash or a URL without its query.
// An address that ends in zeros is everyone's in a network.
func (m *Matcher) InMasked(row []format.Value) bool {
	for _, g := range m.groups {
		for _, at := range g.named {
			text := row[at].Text
			if isQuoted(text) {
				text = text[1 : len(text)-1]
			}
			if !row[at].Null && g.has(text) && !IsTruncated(string(text)) {
				return true
			}
		}
	}
	return false
}

// IsSpelledBy reports whether a condition of skip_rows has a value in plain text.
func (m *Matcher) IsSpelledBy(c Condition) bool {
	return m.Mentions([]byte(c.Equals)) || m.Mentions([]byte(patternEscapes.Replace(c.Matches)))
}

var patternEscapes = strings.NewReplacer(`\b`, " ", `\`, "", "[.]", ".")

// isQuoted is true of a string in a column of type json.
func isQuoted(text []byte) bool { return len(text) > 2 && text[0] == '"' && text[len(text)-1] == '"' }

func mayListAddresses(text []byte) bool {
	return slices.ContainsFunc(text, func(c byte) bool { return c == ',' || c == ' ' || c == ':' })
}

func (m *Matcher) inRecord(row []format.Value) bool {
	for _, at := range m.records {
		if !row[at].Null && m.hasWord(row[at].Text, standsAlone) {
			return true
		}
	}
	return false
}

// Mentions reports whether the text has a value, if only as part of a name such as bob.smith.
func (m *Matcher) Mentions(text []byte) bool { return m.hasWord(text, mayBeOwn) }

func (m *Matcher) hasWord(text []byte, counts wordTest) bool {
	for _, g := range m.groups {
		if g.hasWord(text, false, counts) {
			return true
		}
	}
	return false
}
