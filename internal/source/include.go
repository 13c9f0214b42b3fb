package source

import (
	"path"
	"slices"
	"strings"
)

// include is a dataset's include patterns, each cut at its slashes. With none, everything is included.
// They start at the source's root, so that a listing can pass over the folders that lead to no match.
type include [][]string

func newInclude(patterns []string) (in include) {
	for _, pattern := range patterns {
		in = append(in, strings.Split(strings.Trim(strings.TrimPrefix(pattern, "./"), "/"), "/"))
	}
	return in
}

// takes reports whether a pattern matches the key, or a folder above it.
func (in include) takes(key string) bool { return in.matches(key, false) }

// enters reports whether it may take a key in the folder, which has no trailing slash.
func (in include) enters(folder string) bool { return in.matches(folder, true) }

func (in include) matches(key string, isFolder bool) bool {
	return len(in) == 0 || slices.ContainsFunc(in, func(pattern []string) bool {
		rest := key
		for _, wanted := range pattern {
			if rest == "" {
				return isFolder
			}
			var name string
			name, rest, _ = strings.Cut(rest, "/")
			if fits, _ := path.Match(wanted, name); !fits && wanted != name { // The config has checked the pattern.
				return false
			}
		}
		return true
	})
}
