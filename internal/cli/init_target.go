package cli

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/cli/configpath"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/store"
)

// initTarget is the config file that init writes.
type initTarget struct {
	path     string
	file     *config.File      // Nil if the file is written anew.
	datasets []*config.Dataset // Those of the file that read logs.
}

// newDataset is a dataset as init writes it.
type newDataset struct {
	config.Dataset
	found    source.Found
	folder   string          // Where a survey found it.
	settings *config.Dataset // As a run will read it. save sets it.
}

// openTarget completes the flags: from the file that is added to, or else with their defaults.
func openTarget(configPath string, f *initFlags) (*initTarget, error) {
	t := &initTarget{path: configPath}
	if f.force || !configpath.Exists(configPath) {
		if err := checkNoRules(configPath); err != nil {
			return nil, err
		}
		return t, f.locate(configPath)
	}
	var err error
	if t.file, err = config.Open(configPath); err != nil {
		return nil, fault.New(fault.Usage, "%w\ninit adds only to a sound file: correct it, or move it away", err)
	}
	for _, name := range t.file.Names() {
		if ds := t.file.Datasets[name]; !ds.OwnTables() {
			t.datasets = append(t.datasets, ds)
		}
	}
	engine := strings.ToLower(f.engine)
	if err := f.locate(configPath); err != nil {
		return nil, err
	}
	if err := t.checkFlags(*f, engine); err != nil {
		return nil, err
	}
	f.engine, f.warehouse = t.file.Engine, t.file.Warehouse
	if f.dataset.AWS.Region == "" && t.file.AWS.Region == "" {
		f.dataset.AWS.Region = t.sharedRegion()
	}
	return t, nil
}

// checkFlags refuses flags that would change the datasets that are there.
func (t *initTarget) checkFlags(f initFlags, engine string) error {
	contradicts := func(key, inFile, asked string) error {
		return fault.New(fault.Usage, "%s has the %s %s, and --%[2]s asks for %[4]s: leave the flag out, or name another file with -c",
			t.path, key, inFile, asked)
	}
	if engine != "" && engine != t.file.Engine {
		return contradicts("engine", t.file.Engine, engine)
	}
	if f.warehouse != "" {
		f.engine = config.Local
		f.adopt(format.Spec{Name: "s3access"})
		_, asked, err := f.render(t.path)
		if err != nil {
			return err
		}
		if !samePlace(asked.Warehouse, t.file.Warehouse) {
			return contradicts("warehouse", t.file.Warehouse, asked.Warehouse)
		}
	}
	if name := strings.ToLower(f.dataset.Name); t.file.Datasets[name] != nil {
		return fault.New(fault.Usage, "%s has a dataset %s already: choose another --name, or leave it out", t.path, name)
	}
	return nil
}

func samePlace(a, b string) bool {
	key, inside := store.Within(a, b)
	return inside && key == ""
}

// sharedRegion returns the region that all datasets name, since init --region writes it under each.
func (t *initTarget) sharedRegion() string {
	if len(t.datasets) == 0 || slices.ContainsFunc(t.datasets, func(ds *config.Dataset) bool { return ds.AWS.Region != t.datasets[0].AWS.Region }) {
		return ""
	}
	return t.datasets[0].AWS.Region
}

// sourceAWS returns the settings with which a run will reach the draft's source, such as the file's role.
func (t *initTarget) sourceAWS(draft *config.Dataset) config.AWS {
	ds := *draft
	if t.file != nil {
		ds.AWS = t.file.AWS
		ds.AWS.Region = cmp.Or(draft.AWS.Region, ds.AWS.Region)
	}
	return ds.SourceAWS()
}

// checkNew refuses a source whose logs a dataset loads already. A second table would double them, and keep what the first masks.
func (t *initTarget) checkNew(root string, found source.Found) error {
	reader, _, err := source.Overlap(t.datasets, found.URLs)
	if err != nil {
		return err
	}
	for _, ds := range t.datasets {
		if _, inside := store.Within(root, ds.Source); inside {
			reader = cmp.Or(reader, ds.Name)
		}
	}
	if reader == "" {
		return nil
	}
	return fault.New(fault.Usage, "the dataset %s in %s already reads logs in %s: name other logs with --source, or add --force to overwrite the file",
		reader, t.path, root)
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// freeName returns a name that is not taken. Logs of no preset that a survey found are named for their folder.
func freeName(ds *newDataset, taken []string) string {
	base := defaultName(ds.Format)
	if _, isPreset := format.Lookup(ds.Format); !isPreset {
		folder := strings.TrimLeft(notInName.ReplaceAllString(strings.ToLower(path.Base(ds.folder)), "_"), "_0123456789")
		base = cmp.Or(strings.TrimRight(folder[:min(len(folder), 64)], "_"), base)
	}
	name := base
	for n := 2; slices.Contains(taken, name); n++ {
		name = fmt.Sprint(base, "_", n)
	}
	return name
}

// save names the datasets, checks them and writes the file.
func (t *initTarget) save(f initFlags, added []*newDataset) (err error) {
	var taken []string
	if t.file != nil {
		taken = t.file.Names()
	}
	datasets := make([]config.Dataset, len(added))
	for i, ds := range added {
		ds.Name = cmp.Or(ds.Name, freeName(ds, taken))
		taken, datasets[i], f.dataset = append(taken, ds.Name), ds.Dataset, ds.Dataset
		if _, ds.settings, err = f.render(t.path); err != nil {
			return err
		}
	}
	if t.file != nil {
		return t.file.Add(datasets...)
	}
	text := config.Render(f.engine, f.warehouse, datasets...)
	if _, err := config.Parse(t.path, text); err != nil {
		return err
	}
	return writeConfig(t.path, text, f.force)
}
