package store

import (
	"path/filepath"
	"strings"
)

// Within reports whether inner is the folder outer or lies under it, and returns its key there, without a
// trailing slash. Each is an S3 URL or an absolute path, which need not exist. Links in paths are resolved.
func Within(outer, inner string) (key string, ok bool) {
	if outer == "" || inner == "" {
		return "", false
	}
	for _, spell := range []func(string) string{strings.Clone, Resolve} {
		if key, ok := strings.CutPrefix(withSlash(spell(inner)), withSlash(spell(outer))); ok {
			return strings.TrimSuffix(key, "/"), true
		}
	}
	return "", false
}

// Resolve follows the links in as much of a path as exists.
func Resolve(path string) string {
	if IsS3(path) {
		return s3Scheme + path[len(s3Scheme):]
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolve(parent), filepath.Base(path))
	}
	return path
}
