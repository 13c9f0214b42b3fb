package source

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/keys"
	"github.com/daybook/daybook/internal/store"
)

var (
	hasWildcard = regexp.MustCompile(`^(?:\\.|[^\\])*[*?]`)
	layoutName  = regexp.MustCompile(`\{\w+\}`)
	layoutGlobs = map[string]string{"{yyyy}": anyYear, "{MM}": "??", "{dd}": "??", "{HH}": "??", "{account}": anyAccount}
)

func namesOf(mask string) []string {
	if mask == "" {
		return nil
	}
	return strings.Split(mask, "/")
}

// bounds returns the widest source, layout and patterns that take a group's files and nothing else that was seen.
// Wide is better: it covers what comes later, and reports a stray file as unmatched.
func (v *surveyor) bounds(g *group, files []Object) (p Proposal, ok bool) {
	first := g.places[0]
	common, merged := commonNames(g.places)
	folder := keys.PathOf(files[0].Key)[:common].String()
	p.Folder = strings.TrimSuffix(folder, "/")
	own := map[string]bool{}
	var below []string
	for _, o := range files {
		own[o.Key], below = true, append(below, strings.TrimPrefix(o.Key, folder))
	}
	if p.Layout = keys.Detect(below); p.Layout == "" {
		return p, false
	}

	var listed []string
	for _, place := range g.places {
		listed = append(listed, path.Join(namesOf(place.mask)[common:]...))
	}
	listed = slices.Compact(slices.Sorted(slices.Values(listed)))
	choices := [][]string{listed}
	switch {
	case first.service != "" && !v.crowded[folder]: // A wildcard among a flood of files would have each run list them all.
		choices = [][]string{{path.Join(merged[common:]...)}, listed}
	case first.service == "" && folder != "" && first.kind < 0:
		choices = [][]string{{""}, listed}
	}
	tail := tailOf(p.Layout, len(merged)-common, first.kind)
	if first.kind < 0 && strings.Contains(files[0].Key, balancers) {
		for _, kind := range balancerFiles {
			p.Exclude = append(p.Exclude, kind.glob)
		}
	}
	for _, masks := range choices {
		// Files that share their folder, or lie at the root, need their names too.
		for _, exact := range []bool{first.kind >= 0 || first.mask == "", true} {
			p.Include = patterns(masks, first.service, tail, exact)
			if v.seesOnly(p, g, own) {
				return p, true
			}
		}
	}
	return p, false
}

// commonNames returns how many folders all the places start with, and one mask for them all.
func commonNames(places []*place) (common int, merged []string) {
	merged = namesOf(places[0].mask)
	for _, p := range places {
		for i, name := range namesOf(p.mask) {
			if name != merged[i] {
				merged[i] = "*"
			}
		}
	}
	for common < len(merged) && !hasWildcard.MatchString(merged[common]) {
		common++
	}
	return common, merged
}

// tailOf returns a pattern for what a layout has after its first folders.
func tailOf(layout string, folders, kind int) string {
	names := strings.Split(layout, "/")
	tail := layoutName.ReplaceAllStringFunc(keys.EscapeGlob(strings.Join(names[min(folders, len(names)):], "/")), func(name string) string {
		if glob, ok := layoutGlobs[name]; ok {
			return glob
		}
		return "*"
	})
	if kind >= 0 {
		return strings.Repeat("*/", strings.Count(tail, "/")) + balancerFiles[kind].glob
	}
	return tail + "*"
}

// patterns returns an include list, which is empty for the whole source.
func patterns(masks []string, service, tail string, exact bool) (include []string) {
	for _, mask := range masks {
		if exact {
			mask = path.Join(mask, tail)
		}
		if mask == "" {
			return nil
		}
		include = append(include, mask)
		if trail := anyAccount + "/CloudTrail"; service == "CloudTrail" && strings.HasSuffix(mask, trail) {
			include = append(include, strings.TrimSuffix(mask, trail)+anyOrganization+"/"+trail)
		}
	}
	return include
}

// seesOnly reports whether a proposal loads its own files, and neither loads nor reports any other kind's.
func (v *surveyor) seesOnly(p Proposal, g *group, own map[string]bool) bool {
	draft := v.request.Draft
	n, err := neighbourOf(&config.Dataset{
		Source: v.URL(p.Folder), Format: format.SpecOf(g.format).Name, Layout: p.Layout, Include: p.Include, Exclude: p.Exclude,
		Warehouse: draft.Warehouse,
	})
	if err != nil {
		return false
	}
	folder := strings.TrimPrefix(p.Folder+"/", "/")
	for _, f := range v.files {
		key, inside := strings.CutPrefix(f.Key, folder)
		_, fits := n.layout.Day(key)
		switch sees := inside && !n.filter.ignores(key); {
		case own[f.Key] && (!sees || !fits):
			return false
		case own[f.Key] || !sees:
		case fits || !isStray(f, g): // A stray among its own files is better reported than hidden.
			return false
		}
	}
	for _, u := range v.unplaced {
		if key, inside := strings.CutPrefix(u.Key, folder); inside && n.filter.skip(key) == "" {
			return false
		}
	}
	return !slices.ContainsFunc(v.neighbours, func(other neighbour) bool {
		return other.Format == n.Format && ScopeOf(other.Dataset).Overlaps(ScopeOf(n.Dataset)) // The walk has seen only some of its files.
	})
}

// isStray reports whether a file has no date, and lies in the folder of the group's service.
func isStray(f seenFile, g *group) bool {
	_, dated := keys.Lead(f.Key)
	return !dated && f.service != "" && path.Base(f.service) == g.places[0].service
}

// neighbour is a dataset as far as its config tells, with no request.
type neighbour struct {
	*config.Dataset
	layout *keys.Layout
	filter filter
}

func neighbourOf(ds *config.Dataset) (n neighbour, err error) {
	n.Dataset = ds
	if n.layout, err = keys.Parse(ds.Layout); err == nil {
		n.filter, err = newFilter(ds.Source, ds)
	}
	return n, err
}

func neighboursOf(datasets []*config.Dataset) (all []neighbour, _ error) {
	for _, ds := range datasets {
		n, err := neighbourOf(ds)
		if err != nil {
			return nil, err
		}
		all = append(all, n)
	}
	return all, nil
}

// sees reports whether the dataset looks at a file, and whether it then loads it or reports it as unmatched.
func (n neighbour) sees(url string) (sees, loads bool) {
	key, inside := store.Within(n.Source, url)
	if !inside || key == "" || n.filter.ignores(key) {
		return false, false
	}
	_, fits := n.layout.Day(key)
	return true, fits || n.layout.Automatic()
}

// readerOf returns the name of a dataset that loads the file, or "".
func readerOf(neighbours []neighbour, url string) string {
	for _, n := range neighbours {
		if _, loads := n.sees(url); loads {
			return n.Name
		}
	}
	return ""
}

// Overlap returns the name of a dataset that loads one of the files, and of one that reports one as unmatched, or "".
func Overlap(datasets []*config.Dataset, urls []string) (loads, reports string, _ error) {
	neighbours, err := neighboursOf(datasets)
	for _, n := range neighbours {
		for _, url := range urls {
			if sees, isLoaded := n.sees(url); isLoaded {
				return n.Name, "", nil
			} else if sees {
				reports = n.Name
			}
		}
	}
	return "", reports, err
}
