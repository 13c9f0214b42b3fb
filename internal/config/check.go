package config

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/source/keys"
	"github.com/daybook/daybook/internal/store"
)

const (
	defaultWarehouse = "./warehouse"
	maxNameLength    = 128 // Glue allows 255, and helper tables add to the name.
)

var validName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

// check fills in defaults and refuses what cannot work. Each rule gets the node that its settings came from,
// to name the line, and may rely on the rules before it.
func (c *Config) check(root node) error {
	for _, rule := range []func(node) error{c.checkEngine, c.checkWarehouse, c.checkDatabase, c.fillDefaults, c.checkMaskKey} {
		if err := rule(root); err != nil {
			return err
		}
	}
	datasets := root.at("datasets")
	if len(c.Datasets) == 0 {
		return datasets.problem("there are no datasets: add one with its source and format under `datasets:`, or run `daybook init` in a new folder")
	}
	for name, ds := range c.Datasets {
		if ds == nil { // Its name has nothing under it.
			c.Datasets[name] = new(Dataset)
		}
	}
	for _, rule := range []datasetRule{
		checkDatasetName,
		forLogs(refuseTableKeys, checkFormat, checkLayout, checkInclude, checkExclude, checkStrategy, c.checkPartitionBy, c.checkSource, c.checkSourceProfile),
		checkVerify, c.checkOwnWarehouse, c.inherit,
		checkSchedule, checkQuiet,
		forLogs(c.checkOverlap, checkTimeColumn, checkKeep, checkMask, checkSkipRows, c.checkHash),
		forTables(c.checkTableKeys, checkSides, checkDay, checkFilters, checkIdentity, checkSelect),
		forTables(c.checkSharedTarget),
	} {
		for _, n := range datasets.children {
			if err := rule(c.Datasets[n.key], n); err != nil {
				return err
			}
		}
	}
	return nil
}

type datasetRule func(*Dataset, node) error

func forLogs(rules ...datasetRule) datasetRule   { return only(false, rules) }
func forTables(rules ...datasetRule) datasetRule { return only(true, rules) }

func only(ownTables bool, rules []datasetRule) datasetRule {
	return func(ds *Dataset, n node) error {
		if ds.OwnTables() != ownTables {
			return nil
		}
		for _, rule := range rules {
			if err := rule(ds, n); err != nil {
				return err
			}
		}
		return nil
	}
}

func (c *Config) checkEngine(root node) error {
	c.Engine = cmp.Or(fold(c.Engine), Local)
	if engines := []string{Local, Athena}; !slices.Contains(engines, c.Engine) {
		return root.at("engine").problem("unknown engine %q: %s", c.Engine, choose(c.Engine, engines))
	}
	return nil
}

func (c *Config) checkWarehouse(root node) (err error) {
	n := root.at("warehouse")
	if n.shape == empty {
		n = root.at("engine")
	}
	if c.Warehouse, err = c.locate(cmp.Or(c.Warehouse, defaultWarehouse), n); err != nil {
		return err
	}
	if c.Engine == Athena && !store.IsS3(c.Warehouse) {
		return n.problem("engine athena keeps its tables in S3: set warehouse: s3://bucket/prefix, or use engine: local")
	}
	return checkResultLocation(&c.AWS, root)
}

func (c *Config) checkDatabase(root node) error {
	c.Database = cmp.Or(fold(c.Database), "daybook")
	return checkName("database", c.Database, root.at("database"))
}

func (c *Config) fillDefaults(node) error {
	c.TaskQueue = cmp.Or(c.TaskQueue, "daybook")
	c.Retry.Delay = cmp.Or(c.Retry.Delay, 2*time.Second)
	c.Retry.ThrottleDelay = cmp.Or(c.Retry.ThrottleDelay, 30*time.Second)
	c.AWS.Region = fold(c.AWS.Region)
	c.AWS.PricePerTB = cmp.Or(c.AWS.PricePerTB, 5*cost.Dollar)
	c.AWS.Workgroup = cmp.Or(c.AWS.Workgroup, "primary")
	c.AWS.Catalog = cmp.Or(c.AWS.Catalog, "awsdatacatalog")
	c.AWS.ResultLocation = cmp.Or(c.AWS.ResultLocation, resultsUnder(c.Warehouse))
	return nil
}

func checkDatasetName(ds *Dataset, n node) error {
	ds.Name = n.key
	return checkName("dataset", ds.Name, n)
}

func checkLayout(ds *Dataset, n node) error {
	if _, err := keys.Parse(ds.Layout); err != nil {
		return n.at("layout").problem("%v", err)
	}
	return nil
}

// checkInclude checks each name on its own, as it is matched. A pattern that can match nothing would hide every log.
func checkInclude(ds *Dataset, parent node) error {
	n := parent.at("include")
	for i, names := range keys.NewInclude(ds.Include) {
		if slices.Contains(names, "") || slices.Contains(names, ".") || slices.Contains(names, "..") {
			return n.problem(`the include pattern %q can match nothing: write it from the source down, as in "*/CloudTrail"`, ds.Include[i])
		}
		if err := checkPatterns(names, n); err != nil {
			return err
		}
	}
	return nil
}

func checkExclude(ds *Dataset, n node) error { return checkPatterns(ds.Exclude, n.at("exclude")) }

func checkQuiet(ds *Dataset, n node) error { return checkPatterns(ds.Quiet, n.at("quiet")) }

func checkPatterns(patterns List, n node) error {
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil {
			return n.problem(`the %s pattern %q is malformed: close each [, or write \[ for a plain one`, n.key, pattern)
		}
	}
	return nil
}

func (c *Config) checkSource(ds *Dataset, n node) (err error) {
	if ds.Source == "" {
		return n.problem("the dataset %s has no source: add `source:` with the folder or s3://bucket/prefix that holds its logs",
			ds.Name)
	}
	if ds.Source, err = c.locate(ds.Source, n.at("source")); err != nil {
		return err
	}
	if c.Engine == Athena && !store.IsS3(ds.Source) {
		return n.at("source").problem("engine athena reads only from S3: set source: s3://bucket/prefix, or use engine: local")
	}
	return nil
}

func (c *Config) checkSourceProfile(ds *Dataset, parent node) error {
	switch n := parent.at("source_profile"); {
	case ds.SourceProfile == "":
	case c.Engine == Athena:
		return n.problem("engine athena reads the source itself, so it cannot use a source_profile: use engine: local, or remove it")
	case !store.IsS3(ds.Source):
		return n.problem("source_profile is for an s3:// source, and %s is a folder: correct the source, or remove it", ds.Source)
	}
	return nil
}

func (c *Config) checkOwnWarehouse(ds *Dataset, n node) (err error) {
	if ds.Warehouse == "" {
		return nil
	}
	if ds.Warehouse, err = c.locate(ds.Warehouse, n.at("warehouse")); err != nil {
		return err
	}
	if !store.IsS3(c.Warehouse) || !store.IsS3(ds.Warehouse) {
		return n.at("warehouse").problem("a dataset has its own warehouse only if that and the config's are s3:// URLs: " +
			"otherwise set warehouse at the top level")
	}
	return nil
}

func (c *Config) inherit(ds *Dataset, n node) error {
	if err := checkResultLocation(&ds.AWS, n); err != nil {
		return err
	}
	ds.ConfigPath = c.Path
	ds.Warehouse = cmp.Or(ds.Warehouse, c.Warehouse)
	results := c.AWS.ResultLocation
	if results == resultsUnder(c.Warehouse) {
		results = resultsUnder(ds.Warehouse)
	}
	ds.AWS = AWS{
		Region:         cmp.Or(fold(ds.AWS.Region), c.AWS.Region),
		RoleARN:        cmp.Or(ds.AWS.RoleARN, c.AWS.RoleARN),
		KMSKey:         cmp.Or(ds.AWS.KMSKey, c.AWS.KMSKey),
		Workgroup:      cmp.Or(ds.AWS.Workgroup, c.AWS.Workgroup),
		Catalog:        cmp.Or(ds.AWS.Catalog, c.AWS.Catalog),
		CatalogID:      cmp.Or(ds.AWS.CatalogID, c.AWS.CatalogID),
		PricePerTB:     cmp.Or(ds.AWS.PricePerTB, c.AWS.PricePerTB),
		ResultLocation: cmp.Or(ds.AWS.ResultLocation, results),
		RequesterPays:  cmp.Or(ds.AWS.RequesterPays, c.AWS.RequesterPays),
	}
	return nil
}

// checkOverlap keeps raw logs out of the folders that daybook rewrites.
func (c *Config) checkOverlap(ds *Dataset, n node) error {
	for _, owner := range c.Datasets {
		key, inside := store.Within(owner.Warehouse, ds.Source)
		if !inside {
			continue
		}
		if key == "" {
			return n.at("source").problem("the source %q is also the warehouse: give the warehouse a folder of its own", ds.Source)
		}
		if top, _, _ := strings.Cut(key, "/"); top == owner.Name || top == "_daybook" {
			return n.at("source").problem("the source %q lies in the warehouse's folder %s, which daybook writes and cleans: move the logs or the warehouse",
				ds.Source, top)
		}
	}
	return nil
}

func checkName(what, name string, n node) error {
	switch {
	case len(name) > maxNameLength:
		return n.problem("the %s name is longer than %d characters: shorten it", what, maxNameLength)
	case !validName.MatchString(name):
		return n.problem("%q cannot name a %s: start with a letter, and use only letters, digits and _", name, what)
	case strings.Contains(name, "__"):
		return n.problem("%q cannot name a %s, because names with __ are reserved for daybook's own tables: use single underscores",
			name, what)
	}
	return nil
}

func checkResultLocation(aws *AWS, parent node) error {
	if aws.ResultLocation == "" {
		return nil
	}
	url, err := cleanS3(aws.ResultLocation, parent.at("result_location"))
	aws.ResultLocation = url + "/"
	return err
}

func fold(word string) string {
	return strings.ToLower(strings.TrimSpace(word))
}
