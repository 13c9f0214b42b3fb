package hive

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/glue/types"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/glue"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/keys"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/gluedb"
)

// GlueDataset is a dataset's plain table in S3. A day is one partition, whose folder a pointer names,
// or with partition_by several, which never move.
type GlueDataset struct {
	dayFiles
	db   gluedb.Database
	spec table.Spec
}

var (
	_ table.Table     = (*GlueDataset)(nil)
	_ table.Target    = (*GlueDataset)(nil)
	_ table.Rebuilder = (*GlueDataset)(nil)
)

// DatasetInGlue returns the table, which need not exist.
func DatasetInGlue(db gluedb.Database, spec table.Spec) *GlueDataset {
	g := &GlueDataset{db: db, spec: spec}
	g.dayFiles = dayFiles{db.Warehouse, func(ctx context.Context, day calendar.Day) (string, error) {
		p, err := g.loadPointer(ctx, day)
		return g.folderWith(day, p.Staging), err
	}}
	return g
}

// folderWith returns the day's folder under a staging id, or with "" the one that the day starts in.
func (g *GlueDataset) folderWith(day calendar.Day, id string) string {
	if id == "" {
		return dayFolder(g.spec.Folder+"/", day)
	}
	return stagedFolder(g.spec.Table, []string{string(day)}, id)
}

func (g *GlueDataset) hasKeysBelowDay() bool { return len(g.spec.Keys) > 1 }

func (g *GlueDataset) input() *types.TableInput {
	return gluedb.WithFormat(g.db.ParquetInput(g.spec.Table, g.spec.Folder+"/"), g.spec.Format)
}

// Create implements table.Table.
func (g *GlueDataset) Create(ctx context.Context) error {
	_, err := g.db.EnsurePlain(ctx, g.input())
	return err
}

// Describe implements table.Table.
func (g *GlueDataset) Describe(context.Context) (schema.Table, error) { return g.spec.Table, nil }

// Inspect is table.Dataset's, for what Glue holds.
func (g *GlueDataset) Inspect(ctx context.Context) (table.Inspection, error) {
	return g.db.InspectPlain(ctx, g.input())
}

// Days implements table.Daily.
func (g *GlueDataset) Days(ctx context.Context) ([]calendar.Day, error) {
	first, err := daysIn(ctx, g.warehouse, g.spec.Folder+"/")
	if err != nil {
		return nil, err
	}
	rebuilt, err := daysIn(ctx, g.warehouse, stagingRoot(g.spec.Table))
	return append(first, rebuilt...), err
}

// Partitions implements table.Table. It goes by the pointers, which Glue only follows.
func (g *GlueDataset) Partitions(ctx context.Context, scope schema.Scope) (partitions []table.Partition, err error) {
	if g.hasKeysBelowDay() {
		return walkPartitions(ctx, g.warehouse, g.spec.Table, scope)
	}
	days := []calendar.Day{calendar.Day(scope[schema.DayColumn])}
	if days[0] == "" {
		if days, err = g.Days(ctx); err != nil {
			return nil, err
		}
	}
	for _, day := range calendar.SortedSet(days) {
		folder, err := g.DataFolder(ctx, day)
		if err != nil {
			return nil, err
		}
		partition, err := listPartition(ctx, g.warehouse, []string{string(day)}, folder)
		if err != nil {
			return nil, err
		}
		partitions = append(partitions, partition)
	}
	return partitions, nil
}

// Ensure implements table.Daily.
func (g *GlueDataset) Ensure(ctx context.Context, day calendar.Day) error {
	if g.hasKeysBelowDay() {
		partitions, err := g.withFiles(ctx, day)
		if err != nil {
			return err
		}
		return g.AddPartitions(ctx, partitions)
	}
	entry, err := g.db.EnsurePlain(ctx, g.input())
	if err != nil {
		return err
	}
	return g.followPointer(ctx, entry, day)
}

// CheckVisible is table.Dataset's, for a day that has files.
func (g *GlueDataset) CheckVisible(ctx context.Context, day calendar.Day) error {
	folder, err := g.DataFolder(ctx, day)
	if err != nil {
		return err
	}
	want := []glue.Partition{{Values: []string{string(day)}, Location: g.warehouse.URL(folder)}}
	if g.hasKeysBelowDay() {
		partitions, err := g.withFiles(ctx, day)
		if err != nil {
			return err
		}
		want = atHome(g.db, g.spec.Table, partitions)
	}
	var found map[string]string
	entry, err := g.db.Find(ctx, g.spec.Name, g.spec.Folder+"/")
	if entry != nil {
		found, err = g.db.Glue.Locations(ctx, entry, want)
	}
	if err != nil {
		return err
	}
	for _, p := range want {
		if found[p.Key()] != p.Location {
			return fault.New(fault.Mismatch, "Glue has no partition of %s at %s, so queries miss its rows: `daybook run` registers it",
				g.spec.Name, p.Location)
		}
	}
	return nil
}

// withFiles returns the values of the day's partitions that have files.
func (g *GlueDataset) withFiles(ctx context.Context, day calendar.Day) ([][]string, error) {
	files, err := g.Files(ctx, day)
	if err != nil {
		return nil, err
	}
	names := schema.NamesOf(g.spec.Keys)
	var partitions [][]string
	for _, file := range files {
		values, ok := keys.HiveValues(names[1:], strings.TrimPrefix(file.Key, g.folderWith(day, "")))
		if !ok {
			return nil, fault.New(fault.Failed, "%s is in no partition of %v: move it away, or put partition_by back as it was",
				g.warehouse.URL(file.Key), names)
		}
		partitions = append(partitions, append([]string{string(day)}, values...))
	}
	return slices.CompactFunc(partitions, slices.Equal), nil
}

// AddPartitions implements table.Table.
func (g *GlueDataset) AddPartitions(ctx context.Context, partitions [][]string) error {
	if !g.hasKeysBelowDay() {
		return nil // Ensure has registered the day's only partition.
	}
	entry, err := g.db.EnsurePlain(ctx, g.input())
	if err != nil {
		return err
	}
	return g.db.Glue.EnsurePartitions(ctx, entry, atHome(g.db, g.spec.Table, partitions))
}

// Apply implements table.Applier.
func (g *GlueDataset) Apply(ctx context.Context, write table.Write) (table.Outcome, error) {
	switch write := write.(type) {
	case table.Commit:
		return commit(ctx, g.warehouse, g.spec.Table, write)
	case table.SwapDay:
		return g.swapDay(ctx, write)
	}
	return table.Outcome{}, table.Unsupported(g.spec.Name, write)
}
