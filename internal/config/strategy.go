package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/keys"
	"github.com/daybook/daybook/internal/store"
)

func checkStrategy(ds *Dataset, n node) error {
	ds.Strategy = cmp.Or(fold(ds.Strategy), Insert)
	if known := []string{Insert, Merge, Replace}; !slices.Contains(known, ds.Strategy) {
		return n.at("strategy").problem("unknown strategy %q: %s", ds.Strategy, choose(ds.Strategy, known))
	}
	if ds.Strategy == Merge && !ds.Transactional {
		return n.at("strategy").problem("only an Iceberg table can merge: add transactional: true, or use strategy: insert")
	}
	return nil
}

func checkVerify(ds *Dataset, n node) error {
	ds.Verify = cmp.Or(fold(ds.Verify), Checksums)
	if known := []string{Checksums, Counts}; !slices.Contains(known, ds.Verify) {
		return n.at("verify").problem("unknown way to verify %q: %s", ds.Verify, choose(ds.Verify, known))
	}
	return nil
}

func (c *Config) checkPartitionBy(ds *Dataset, parent node) error {
	if len(ds.PartitionBy) == 0 {
		return nil
	}
	n := parent.at("partition_by")
	l, err := keys.Parse(ds.Layout)
	if err != nil {
		return err
	}
	f, err := ds.LogFormat()
	if err != nil {
		return err
	}
	var keys []string
	for i, key := range ds.PartitionBy {
		switch key = fold(key); {
		case key == schema.DayColumn && i == 0:
			continue // It is always the first key.
		case len(l.Keys()) == 0:
			return n.problem("partition keys come from the layout: set one that names folders or has {HH}, as in {account}/{region}/{bucket}/{yyyy}/{MM}/{dd}/")
		case !slices.Contains(l.Keys(), key):
			return n.problem("the layout has no %q: use %s", key, strings.Join(l.Keys(), ", "))
		case slices.Contains(keys, key):
			return n.problem("%q is listed twice: keep one", key)
		case key == schema.DayColumn || slices.ContainsFunc(f.TableColumns(), func(c schema.Column) bool { return c.Name == key }):
			return n.problem("%q is already a column of the table: give the folder another name in the layout", key)
		}
		keys = append(keys, key)
	}
	ds.PartitionBy = keys
	if store.IsS3(c.Warehouse) && ds.Strategy == Replace && len(keys) > 0 && !ds.Transactional {
		return n.problem("Glue cannot swap several partitions at once, so strategy: replace needs transactional: true here")
	}
	return nil
}
