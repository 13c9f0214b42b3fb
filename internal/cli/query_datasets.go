package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/daybook/daybook/internal/cli/queries"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/project"
)

func fitting(c *config.Config, q *queries.Query) (datasets []*config.Dataset) {
	for _, name := range c.Names() {
		if q.Fits(c.Datasets[name]) {
			datasets = append(datasets, c.Datasets[name])
		}
	}
	return datasets
}

func namesOf(datasets []*config.Dataset) (names []string) {
	for _, ds := range datasets {
		names = append(names, ds.Name)
	}
	return names
}

// datasetsFor returns the datasets that a query is to read, and says what its answer will lack.
// Only a query across datasets needs their tables to show its SQL.
func (a *app) datasetsFor(ctx context.Context, p *project.Project, q *queries.Query, named []string, show bool) ([]*config.Dataset, error) {
	chosen, err := a.chooseDatasets(p.Config, q, named)
	if err != nil || !q.NeedsDataset() || show && !q.Across() {
		return chosen, err
	}
	var loaded []*config.Dataset
	for _, ds := range chosen {
		if len(loaded) > 0 && !sameCatalog(loaded[0].AWS, ds.AWS) {
			a.note("%s is left out, since it has another region, role or catalog than %s: name it after %s to read it alone.",
				ds.Name, loaded[0].Name, q.Name)
			continue
		}
		d, err := p.Dataset(ctx, ds.Name)
		if err != nil {
			return nil, err
		}
		switch found, err := d.Inspect(ctx); {
		case err != nil:
			return nil, err
		case found.Exists:
			loaded = append(loaded, ds)
			if err := a.noteMasks(ctx, q, d); err != nil {
				return nil, err
			}
		case len(chosen) > 1:
			a.note("%s has no table yet, so it is left out. `%s` loads it.", ds.Name, a.command("run "+ds.Name))
		default:
			return nil, fault.New(fault.Usage, "%s has no table yet: load it with `%s`", ds.Name, a.command("run "+ds.Name))
		}
	}
	if len(loaded) == 0 {
		return nil, fault.New(fault.Usage, "no dataset has a table yet: load them with `%s`", a.command("run"))
	}
	return loaded, nil
}

func (a *app) chooseDatasets(c *config.Config, q *queries.Query, named []string) ([]*config.Dataset, error) {
	reads := "log files"
	if len(q.Formats) > 0 {
		reads = "the format " + english.WordSeries(q.Formats, "or")
	}
	if len(named) > 0 {
		ds, err := c.Dataset(named[0])
		if err == nil && q.NeedsDataset() && !q.Fits(ds) {
			err = fault.New(fault.Usage, "%s is for datasets of %s, and %s is none: `%s` lists the queries for each",
				q.Name, reads, ds.Name, a.command("query"))
		}
		return []*config.Dataset{ds}, err
	}
	datasets := fitting(c, q)
	switch {
	case !q.NeedsDataset():
		return nil, nil
	case len(datasets) == 0:
		return nil, fault.New(fault.Usage, "%s is for datasets of %s, and the config has none: `%s` lists the queries that fit",
			q.Name, reads, a.command("query"))
	case q.Across():
		if others := slices.DeleteFunc(c.Names(), func(name string) bool { return q.Fits(c.Datasets[name]) }); len(others) > 0 {
			a.note("%s reads only AWS's formats, so it leaves out %s.", q.Name, fault.List(others))
		}
	case len(datasets) > 1:
		return nil, fault.New(fault.Usage, "%s fits %s: name one, as in `%s`", q.Name, english.WordSeries(namesOf(datasets), "and"),
			a.command("query "+shellWord(q.Name)+" "+datasets[0].Name))
	}
	return datasets, nil
}

// sameCatalog reports whether one query can reach the tables of both.
func sameCatalog(a, b config.AWS) bool {
	return a.Region == b.Region && a.RoleARN == b.RoleARN && a.Catalog == b.Catalog && a.CatalogID == b.CatalogID
}

func (a *app) noteMasks(ctx context.Context, q *queries.Query, d *day.Dataset) error {
	ds := d.Config
	matched, named := q.Masked(ds)
	for _, column := range matched {
		a.note("%s masks %s with %s, so an original value cannot match there, and rows may be missing.", ds.Name, column, ds.Rules.Mask[column])
	}
	if len(named) > 0 {
		a.note("%s masks %s, so the answer rests on masked values.", ds.Name, strings.Join(named, ", "))
	}
	if !q.Across() || len(matched) > 0 {
		return nil
	}
	// A mask that has left the config is still on the rows that were loaded under it.
	recorded, err := d.Status(ctx)
	if earlier := slices.DeleteFunc(recorded, func(r day.Result) bool { return !r.OtherRules }); len(earlier) > 0 {
		a.note("%s has %s loaded under other rules, which may have masked or skipped what you look for. `%s` marks them.",
			ds.Name, english.Plural(len(earlier), "day", ""), a.command("status "+ds.Name))
	}
	return err
}
