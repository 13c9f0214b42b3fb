// Package test checks the layout of the module. Its folders hold the tests that span packages, and their tools.
package test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	module        = "github.com/daybook/daybook/"
	maxTopFolders = 20
)

// layers runs from the top down. A package may import its own layer and those below it.
// A folder's layer is also that of the packages under it, unless they are listed themselves.
var layers = [][]string{
	{"test"}, // On top, so that nothing else may import it.
	{"starter", "worker", "lambda", "examples"},
	{"internal/cli"},
	{"internal/temporal"},
	{"workflows"},
	{"activities"},
	{"internal/edit", "internal/retention", "internal/doctor"},
	{"internal/project"},
	{"internal/day", "internal/glue/partitions", "internal/glue/s3event"},
	{"internal/state"},
	{"internal/engine"},
	{"internal/table"},
	{
		"internal/calendar", "internal/config", "internal/cost", "internal/edit/sqltext", "internal/fault",
		"internal/glue", "internal/privacy", "internal/schema", "internal/source", "internal/state/versioned",
		"internal/store", "internal/version",
	},
}

// programs are what users run.
var programs = []string{"starter", "worker", "lambda"}

// layerOf returns the index in layers, or -1.
func layerOf(pkg string) int {
	for folder := pkg; folder != "."; folder = path.Dir(folder) {
		if i := slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, folder) }); i >= 0 {
			return i
		}
	}
	return -1
}

// readImports maps each package to those of the module that it imports, under any build tags, tests left out.
// It reads the files itself, since the test cache would not see what `go list` reads.
func readImports(t *testing.T) map[string][]string {
	root, imports := os.DirFS(".."), map[string][]string{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "testdata"):
			return fs.SkipDir
		case entry.IsDir() || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path.Join("..", name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		own := imports[path.Dir(name)]
		for _, spec := range file.Imports {
			full, _ := strconv.Unquote(spec.Path.Value) // The parser has checked it.
			if pkg, ok := strings.CutPrefix(full, module); ok && !slices.Contains(own, pkg) {
				own = append(own, pkg)
			}
		}
		imports[path.Dir(name)] = own
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return imports
}

func TestImportsPointDown(t *testing.T) {
	imports := readImports(t)
	for _, pkg := range slices.Sorted(maps.Keys(imports)) {
		if layerOf(pkg) < 0 {
			t.Errorf("%s has no layer: add it to layers", pkg)
		}
		for _, imported := range imports[pkg] {
			if layer := layerOf(imported); layer >= 0 && layer < layerOf(pkg) {
				t.Errorf("%s imports %s, which is in a layer above it", pkg, imported)
			}
		}
	}
	for _, folder := range slices.Concat(layers...) {
		if _, err := os.Stat(path.Join("..", folder)); err != nil {
			t.Errorf("%v: remove it from layers", err)
		}
	}
}

func TestEveryInternalPackageIsInAProgram(t *testing.T) {
	imports, linked := readImports(t), map[string]bool{}
	var link func(packages []string)
	link = func(packages []string) {
		for _, pkg := range packages {
			if !linked[pkg] {
				linked[pkg] = true
				link(imports[pkg])
			}
		}
	}
	link(programs)
	for _, pkg := range slices.Sorted(maps.Keys(imports)) {
		if strings.HasPrefix(pkg, "internal/") && !linked[pkg] {
			t.Errorf("no program imports %s: delete it, or move it under test/", pkg)
		}
	}
}

func TestInternalHasFewTopFolders(t *testing.T) {
	entries, err := os.ReadDir("../internal")
	if err != nil {
		t.Fatal(err)
	}
	folders := slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !entry.IsDir() })
	if len(folders) > maxTopFolders {
		t.Errorf("internal/ has %d folders, want at most %d: put the new one under the folder that it serves", len(folders), maxTopFolders)
	}
}
