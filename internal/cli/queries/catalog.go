// Package queries has the ready queries: those in sql/, which are built in, and a user's own beside the config.
// It reads them and fills them in, and runs none.
package queries

import (
	"embed"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/fault"
)

// Folder holds a user's queries, beside the config.
const Folder = "queries"

//go:embed sql
var builtIn embed.FS

// Catalog is the queries by name. Each is read when it is asked for, so a faulty file hinders no other.
type Catalog struct {
	files map[string]file
}

type file struct {
	in    fs.FS
	name  string
	shown string // The path of a user's file, or "".
}

// Open returns the built-in queries and those beside the config. Of two with one name, the user's wins.
func Open(configPath string) (Catalog, error) {
	c := Catalog{files: map[string]file{}}
	if err := c.add(builtIn, "sql", ""); err != nil {
		return c, err
	}
	folder := filepath.Join(filepath.Dir(configPath), Folder)
	if err := c.add(os.DirFS(folder), ".", folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return c, fault.New(fault.Usage, "%s: %w: make it a folder that this user can read", folder, err)
	}
	return c, nil
}

func (c Catalog) add(in fs.FS, folder, shown string) error {
	entries, err := fs.ReadDir(in, folder)
	for _, entry := range entries {
		name, extension := entry.Name(), path.Ext(entry.Name())
		if entry.IsDir() || strings.HasPrefix(name, ".") || !strings.EqualFold(extension, ".sql") {
			continue
		}
		f := file{in: in, name: path.Join(folder, name)}
		if shown != "" {
			f.shown = filepath.Join(shown, name)
		}
		c.files[strings.TrimSuffix(name, extension)] = f
	}
	return err
}

// Names returns the queries' names, sorted.
func (c Catalog) Names() []string { return slices.Sorted(maps.Keys(c.files)) }

// Get reads a query. It returns nil if there is none of that name.
func (c Catalog) Get(name string) (*Query, error) {
	f, ok := c.files[name]
	if !ok {
		return nil, nil
	}
	q, err := f.read(name)
	if err != nil || f.shown != "" || !q.uses(partsPlaceholder) {
		return q, err
	}
	parts := Catalog{files: map[string]file{}}
	if err := parts.add(builtIn, path.Join("sql", name), ""); err != nil {
		return nil, err
	}
	q.parts = map[string]*Query{}
	for _, format := range parts.Names() {
		part, err := parts.Get(format)
		if err != nil {
			return nil, err
		}
		q.parts[format], q.Formats = part, append(q.Formats, format)
		q.Parameters = slices.Compact(slices.Sorted(slices.Values(slices.Concat(q.Parameters, part.Parameters))))
	}
	return q, nil
}
