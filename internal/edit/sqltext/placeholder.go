package sqltext

import (
	"slices"
	"strings"
)

// Placeholders returns the name in each {{name}}, once and in lower case. Those in quotes and comments do not count.
func (s Statement) Placeholders() (names []string) {
	for i := range s.tokens {
		if name := s.placeholderAt(i); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (s Statement) placeholderAt(i int) string {
	if s.at(i).is("{") && s.at(i+1).is("{") && s.at(i+2).kind == word && s.at(i+3).is("}") && s.at(i+4).is("}") {
		return strings.ToLower(s.at(i + 2).text)
	}
	return ""
}

// Fill returns the text with SQL in the place of each placeholder, and with other names for some functions.
// What it puts in is not searched again.
func (s Statement) Fill(placeholders, functions map[string]string) string {
	var text strings.Builder
	base, copied := s.tokens[0].offset, 0
	replace := func(first, last token, with string) {
		text.WriteString(s.Text[copied:first.offset-base] + with)
		copied = last.offset + len(last.text) - base
	}
	for i, t := range s.tokens {
		if name := s.placeholderAt(i); name != "" {
			// A space keeps it from joining a neighbour, as in E'…' or 'a''b'.
			with, before, last, after := placeholders[name], s.at(i-1), s.tokens[i+4], s.at(i+5)
			if i > 0 && before.offset+len(before.text) == t.offset && !before.is("(") {
				with = " " + with
			}
			if after.offset == last.offset+1 && after.kind != symbol {
				with += " "
			}
			replace(t, last, with)
		} else if other, ok := functions[strings.ToLower(t.text)]; ok && s.at(i+1).is("(") {
			replace(t, t, other)
		}
	}
	return text.String() + s.Text[copied:]
}

// Quoted returns each string and each quoted name, as it is written.
func (s Statement) Quoted() (texts []string) {
	for _, t := range s.tokens {
		if t.kind == literal || t.kind == quotedName {
			texts = append(texts, t.text)
		}
	}
	return texts
}

// HasName reports whether the name stands anywhere in the statement, bare or in quotes.
func (s Statement) HasName(name string) bool {
	return slices.ContainsFunc(s.tokens, func(t token) bool { return t.names(name) })
}
