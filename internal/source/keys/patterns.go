package keys

import (
	"path"
	"slices"
	"strings"
)

// Include is a dataset's include patterns, each cut at its slashes. With none, everything is included.
// They start at the source's root, so that a listing can pass over the folders that lead to no match.
type Include [][]string

// NewInclude takes the patterns as a config spells them.
func NewInclude(patterns []string) (in Include) {
	for _, pattern := range patterns {
		in = append(in, strings.Split(strings.Trim(strings.TrimPrefix(pattern, "./"), "/"), "/"))
	}
	return in
}

// Takes reports whether a pattern matches the key, or a folder above it.
func (in Include) Takes(key string) bool { return in.matches(key, false) }

// Enters reports whether it may take a key in the folder, which has no trailing slash.
func (in Include) Enters(folder string) bool { return in.matches(folder, true) }

func (in Include) matches(key string, isFolder bool) bool {
	return len(in) == 0 || slices.ContainsFunc(in, func(pattern []string) bool {
		rest := key
		for _, wanted := range pattern {
			if rest == "" {
				return isFolder
			}
			var name string
			name, rest, _ = strings.Cut(rest, "/")
			if !matchesName(wanted, name) {
				return false
			}
		}
		return true
	})
}

// Exclude is a dataset's exclude patterns.
type Exclude []string

// NewExclude takes the patterns as a config spells them.
func NewExclude(patterns []string) (ex Exclude) {
	for _, pattern := range patterns {
		ex = append(ex, strings.TrimSuffix(strings.TrimPrefix(pattern, "./"), "/"))
	}
	return ex
}

// Matches reports whether a pattern matches the key of a file or a folder, or its last name.
func (ex Exclude) Matches(key string) bool {
	return slices.ContainsFunc(ex, func(pattern string) bool { return matchesName(pattern, key) || matchesName(pattern, path.Base(key)) })
}

func matchesName(pattern, name string) bool {
	fits, _ := path.Match(pattern, name) // A malformed pattern has been refused.
	return fits || pattern == name       // So a pasted name needs no escaping.
}

// EscapeGlob returns the pattern that matches only the text.
func EscapeGlob(text string) string { return globEscapes.Replace(text) }

var globEscapes = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
