//go:build rig

package chaos

import (
	"fmt"
	"slices"
	"strings"
)

// A variant is one way to set a dataset up.
type variant struct {
	name     string
	settings []string
	tables   tables
}

const (
	transactional = "transactional: true"
	replacing     = "strategy: replace"
	regionLayout  = `layout: "{region}/{yyyy}/{MM}/{dd}/"`
	byRegion      = "partition_by: [region]"
)

var (
	plain              = variant{"insert", nil, logTable{}}
	flatKeys           = variant{"flat keys", nil, logTable{flat: true}}
	iceberg            = variant{"Iceberg insert", []string{transactional}, logTable{}}
	icebergMerge       = variant{"Iceberg merge", []string{transactional, "strategy: merge"}, logTable{}}
	plainReplace       = variant{"replace", []string{replacing}, logTable{}}
	icebergReplace     = variant{"Iceberg replace", []string{transactional, replacing}, logTable{}}
	partitioned        = variant{"partition_by", []string{regionLayout, byRegion}, logTable{}}
	icebergPartitioned = variant{"Iceberg partition_by", []string{transactional, regionLayout, byRegion}, logTable{}}

	athenaVariants = []variant{
		plain, flatKeys, iceberg, icebergMerge, plainReplace, icebergReplace, partitioned,
		{"own tables by key", []string{"key: [requestid]"}, ownTables{unique: true}},
		{"own tables by checksum", nil, ownTables{}},
	}
	localVariants  = []variant{plain, iceberg, partitioned, plainReplace, icebergPartitioned, flatKeys, icebergReplace}
	switchVariants = []variant{plain, iceberg, partitioned, plainReplace, icebergReplace}

	// The others may not have ticks.
	athenaTickVariants = []variant{plain, iceberg, flatKeys, icebergPartitioned, icebergMerge}
	localTickVariants  = []variant{plain, iceberg, flatKeys, icebergPartitioned}
)

func (v variant) sets(setting string) bool { return slices.Contains(v.settings, setting) }

// swapsByQuery reports whether Athena writes a day to staging and then swaps it in by a MERGE.
func (v variant) swapsByQuery() bool { return v.sets(replacing) && v.sets(transactional) }

// in returns the variant with logs of that format. A user's own tables have their own.
func (v variant) in(f format) variant {
	if logs, ok := v.tables.(logTable); ok {
		logs.format = f
		v.tables = logs
	}
	return v
}

// tables is what differs between daybook's own table and a user's.
type tables interface {
	formatName() string
	// create makes what must exist beforehand, and returns the dataset's settings.
	create(tr *trial) []string
	// objectKey names the nth raw object, below rawFolder.
	objectKey(n int) string
	content(records []record) []byte
	// rowOf returns what the table should hold for a record of the nth object.
	rowOf(n int, r record) row
	name(tr *trial) string
	columns() columns
	// inPlace returns the condition that holds for rows in their right partition.
	inPlace(tr *trial) string
	// sourceTable returns the table with partitions from which a write reads raw objects.
	sourceTable(tr *trial, q query) string
	// tooBig reports whether a query takes on the whole day.
	tooBig(tr *trial, q query) bool
}

// logTable is a table that daybook makes from logs.
type logTable struct {
	format format
	flat   bool
}

func (l logTable) formatName() string { return l.format.name }

func (l logTable) create(tr *trial) []string {
	return append([]string{"source: " + tr.files.url(rawFolder), "format: " + l.format.name}, l.format.settings...)
}

func (l logTable) objectKey(n int) string {
	if l.format.gzip {
		return l.objectName(n) + ".gz"
	}
	return l.objectName(n)
}

// objectName has one day folder that Athena reads in place, and one whose objects are copied because of the space in their keys.
func (l logTable) objectName(n int) string {
	if l.flat {
		return fmt.Sprintf("2024-01-01-10-00-%02d.log", n)
	}
	return fmt.Sprintf(nth([]string{"eu-west-1/2024/01/01/%02d.log", "us-east-1/2024/01/01/%02d b.log"}, uint64(n)), n)
}

func (l logTable) content(records []record) []byte { return l.format.content(records) }

func (l logTable) rowOf(n int, r record) row {
	if r.broken {
		return row{object: l.objectName(n), unparsed: l.format.spell(r)}
	}
	return row{object: l.objectName(n), id: r.sharedID, key: r.key, note: r.note}
}

func (logTable) name(tr *trial) string { return tr.dataset }

func (l logTable) columns() columns { return l.format.columns }

func (logTable) inPlace(tr *trial) string {
	conditions := []string{"day = '" + day + "'"}
	if tr.variant.sets(byRegion) {
		conditions = append(conditions, "starts_with(source_object, region || '/')")
	}
	return strings.Join(conditions, " AND ")
}

func (logTable) sourceTable(tr *trial, q query) string {
	if match := rawTable.FindStringSubmatch(q.SQL); match != nil {
		return match[1]
	}
	return tr.dataset
}

func (logTable) tooBig(tr *trial, q query) bool { return tr.objectsRead(q) >= objectsAtOnce }
