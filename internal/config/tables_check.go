package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/edit/sqltext"
)

var (
	tableKeys = []string{
		"source_catalog_id", "target_catalog_id", "day_column", "day_format", "target_day_column", "target_day_format",
		"filters", "select", "key", "checksum_column",
	}
	logKeys = []string{
		"source", "source_profile", "format", "layout", "include", "exclude", "allow_unparsed", "partition_by", "transactional", "quote", "revision",
		"time_column", "keep", "skip_rows", "mask", "mask_key", "archive_unmasked",
	}

	namePart = regexp.MustCompile(`^(?:([\pL\pN_@-]{1,255})|"([\pL\pN_@-]{1,255})")$`)
)

func refuseTableKeys(_ *Dataset, n node) error {
	for _, key := range tableKeys {
		if n.at(key).shape != empty {
			return n.at(key).problem("%s is for a dataset with source_table and target_table: remove it", key)
		}
	}
	return nil
}

func (c *Config) checkTableKeys(ds *Dataset, n node) error {
	for _, key := range logKeys {
		if n.at(key).shape != empty {
			return n.at(key).problem("%s does not go with source_table and target_table, which Glue describes: remove it", key)
		}
	}
	if c.Engine != Athena {
		return n.problem("the dataset %s names tables in Glue, which only Athena reads: set engine: athena", ds.Name)
	}
	switch ds.Strategy = cmp.Or(fold(ds.Strategy), Insert); ds.Strategy {
	case Insert, Merge:
		return nil
	case Replace:
		return n.at("strategy").problem("daybook only adds partitions and rows to a target_table, so it cannot replace a day: use strategy: insert")
	}
	return n.at("strategy").problem("unknown strategy %q: %s", ds.Strategy, choose(ds.Strategy, []string{Insert, Merge}))
}

func checkSides(ds *Dataset, n node) (err error) {
	t := &ds.Tables
	if t.From, err = parseSide(ds, n, "source", t.SourceTable, t.SourceCatalogID); err != nil {
		return err
	}
	if t.To, err = parseSide(ds, n, "target", t.TargetTable, t.TargetCatalogID); err != nil {
		return err
	}
	if t.From.String() == t.To.String() && t.From.CatalogID == t.To.CatalogID {
		return n.at("target_table").problem("%s is both the source and the target: name another table", t.To)
	}
	return nil
}

func parseSide(ds *Dataset, n node, role, name, catalogID string) (Side, error) {
	at := n.at(role + "_table")
	if name == "" {
		return Side{}, at.problem("the dataset %s has no %s_table: add it, as database.table", ds.Name, role)
	}
	parts := strings.Split(fold(name), ".")
	for i, part := range parts {
		match := namePart.FindStringSubmatch(part)
		if match == nil || len(parts) < 2 || len(parts) > 3 {
			return Side{}, at.problem("%q does not name a table: write database.table or catalog.database.table, with letters, digits, _ and -",
				name)
		}
		parts[i] = match[1] + match[2]
	}
	if len(parts) == 2 {
		parts = slices.Insert(parts, 0, fold(ds.AWS.Catalog))
	}
	side := Side{Catalog: parts[0], CatalogID: strings.TrimSpace(catalogID), Database: parts[1], Table: parts[2]}
	switch {
	case side.CatalogID != "":
	case side.Catalog == fold(ds.AWS.Catalog):
		side.CatalogID = ds.AWS.CatalogID
	case side.Catalog != "awsdatacatalog":
		// Glue would otherwise describe a table of the same name in the caller's account.
		return side, at.problem("Glue knows the catalog %s only by its account: add %s_catalog_id", side.Catalog, role)
	}
	return side, nil
}

func checkDay(ds *Dataset, n node) error {
	t := &ds.Tables
	t.From.DayColumns, t.From.DayFormat = dayColumns(t.DayColumn), cmp.Or(t.DayFormat, ISODay)
	t.To.DayColumns, t.To.DayFormat = dayColumns(t.TargetDayColumn), cmp.Or(t.TargetDayFormat, t.From.DayFormat)
	if t.From.DayColumns == nil {
		return n.problem("the dataset %s has no day_column: add it, with the column that holds the day, or [year, month, day]", ds.Name)
	}
	if t.To.DayColumns == nil {
		t.To.DayColumns = t.From.DayColumns
	}
	if err := checkSideDay(t.From, n, "day_column", "day_format"); err != nil {
		return err
	}
	return checkSideDay(t.To, n, "target_day_column", "target_day_format")
}

// dayColumns returns nil for a setting that is absent or blank.
func dayColumns(setting List) (names []string) {
	for _, name := range setting {
		names = append(names, fold(name))
	}
	if len(names) == 1 && names[0] == "" {
		return nil
	}
	return names
}

func checkSideDay(side Side, n node, columnKey, formatKey string) error {
	names := side.DayColumns
	distinct := slices.Compact(slices.Sorted(slices.Values(names)))
	switch {
	case len(names) != 1 && len(names) != 3 || len(distinct) < len(names) || distinct[0] == "":
		return n.at(columnKey).problem("%s takes one column, or three different ones: "+
			"write the column that holds the whole day, or a list in the order [year, month, day]", columnKey)
	case len(names) == 3 && n.at(formatKey).shape != empty:
		return n.at(formatKey).problem("%s spells a day in one column, and %s has it in three, whose padding daybook finds out: remove it",
			formatKey, side)
	case !IsDayFormat(side.DayFormat):
		return n.at(formatKey).problem("%q does not spell a day: "+
			"write yyyy, MM and dd once each, in that letter case, with any of - / . _ between them", side.DayFormat)
	}
	return nil
}

func checkFilters(ds *Dataset, n node) error {
	t := &ds.Tables
	for _, filter := range n.at("filters").children {
		switch {
		case filter.text == "":
			return filter.problem("the filter on %s has no value: give it one, in quotes if it is the word null", filter.key)
		case slices.Contains(t.From.DayColumns, filter.key) || slices.Contains(t.To.DayColumns, filter.key):
			return filter.problem("%s holds the day, which each run sets: remove the filter", filter.key)
		}
	}
	return nil
}

func checkIdentity(ds *Dataset, n node) error {
	t := &ds.Tables
	t.ChecksumColumn = fold(t.ChecksumColumn)
	for i := range t.Key {
		if t.Key[i] = fold(t.Key[i]); slices.Contains(t.Key[:i], t.Key[i]) {
			return n.at("key").problem("%q is listed twice: keep one", t.Key[i])
		}
	}
	switch {
	case t.ChecksumColumn == "":
	case len(t.Key) > 0:
		return n.at("checksum_column").problem("rows are matched by key or by checksum_column, not both: remove one")
	case slices.Contains(t.To.DayColumns, t.ChecksumColumn) || t.Filters[t.ChecksumColumn] != "":
		return n.at("checksum_column").problem("%s already holds the day or a filter's value: name a column of its own",
			t.ChecksumColumn)
	}
	return nil
}

func checkSelect(ds *Dataset, n node) error {
	t := &ds.Tables
	for _, item := range n.at("select").children {
		if slices.Contains(t.To.DayColumns, item.key) || item.key == t.ChecksumColumn || t.Filters[item.key] != "" {
			return item.problem("daybook fills %s itself, with the day, the checksum or the filter's value: remove it from select",
				item.key)
		}
		// One balanced statement cannot reach outside the parentheses that it is put in.
		statements, err := sqltext.Split(item.text)
		if err != nil {
			return item.problem("in the expression for %s, %v", item.key, err)
		}
		if len(statements) != 1 {
			return item.problem(`%s needs one SQL expression: write it after the colon, and "NULL" in quotes to leave the column empty`,
				item.key)
		}
		t.Select[item.key] = statements[0].Text
	}
	return nil
}

// checkSharedTarget keeps two datasets, which have a lock each, from writing the same rows.
func (c *Config) checkSharedTarget(ds *Dataset, n node) error {
	for _, name := range slices.Sorted(maps.Keys(c.Datasets)) {
		other := c.Datasets[name]
		mine, theirs := ds.Tables.To, other.Tables.To
		switch {
		case !other.OwnTables() && mine.String() == c.Database+"."+name && mine.CatalogID == other.AWS.CatalogID:
			return n.at("target_table").problem("%s is the table of the dataset %s: name another target", mine, name)
		case other == ds || !other.OwnTables() || mine.String() != theirs.String() || Disjoint(ds.Tables.Filters, other.Tables.Filters):
		case mine.CatalogID == theirs.CatalogID || mine.CatalogID == "" || theirs.CatalogID == "":
			return n.at("target_table").problem("the datasets %s and %s could write the same rows of %s: give each a different value for one column under filters",
				ds.Name, name, mine)
		case ds.Warehouse == other.Warehouse:
			return n.at("target_table").problem("the datasets %s and %s would share receipts, since both targets are called %s: give one its own warehouse",
				ds.Name, name, mine)
		}
	}
	return nil
}
