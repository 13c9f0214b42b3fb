package hive

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/glue"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/gluedb"
)

// stagingRoot lies below the table's root, where Lake Formation wants every partition.
func stagingRoot(definition schema.Table) string { return definition.Folder + "/rebuilt/" }

func stagedFolder(definition schema.Table, values []string, id string) string {
	return stagingRoot(definition) + table.FolderOf(definition, values) + id + "/"
}

func stagedPartition(db gluedb.Database, definition schema.Table, values []string, id string) glue.Partition {
	return glue.Partition{Values: append(slices.Clone(values), id), Location: db.Warehouse.URL(stagedFolder(definition, values, id))}
}

func stagingInput(db gluedb.Database, definition schema.Table) *types.TableInput {
	input := db.ParquetInput(definition.Staging(), stagingRoot(definition))
	input.Description = aws.String("Partitions of " + definition.Name + " that daybook is rewriting")
	return input
}

// stagingInput has no keys but the day and the id: the values of the others follow from source_object.
func (g *GlueDataset) stagingInput() *types.TableInput {
	definition := g.spec.Table
	definition.Keys = definition.Keys[:1]
	return stagingInput(g.db, definition)
}

// CheckStaging fails if the staging table exists and does not fit the config.
func (g *GlueDataset) CheckStaging(ctx context.Context) error {
	_, err := g.db.InspectPlain(ctx, g.stagingInput())
	return err
}

// Staging implements table.Rebuilder, also for an Iceberg table with this spec.
func (g *GlueDataset) Staging(id string) (table.Target, error) {
	if g.hasKeysBelowDay() && !g.spec.Transactional {
		return nil, fault.New(fault.Usage, "a day of %s is several partitions, which Glue cannot swap at once: "+
			"delete the wrong files and run again, or use a transactional table", g.spec.Name)
	}
	folderOf := func(_ context.Context, day calendar.Day) (string, error) { return g.folderWith(day, id), nil }
	return stagedDay{dayFiles: dayFiles{g.warehouse, folderOf}, of: g, id: id}, nil
}

// Discard implements table.Rebuilder.
func (g *GlueDataset) Discard(ctx context.Context, day calendar.Day, id string) error {
	p, err := g.loadPointer(ctx, day)
	if err != nil {
		return err
	}
	others, err := g.warehouse.Folders(ctx, dayFolder(stagingRoot(g.spec.Table), day))
	if err != nil {
		return err
	}
	entry, err := g.db.Find(ctx, g.spec.Staging().Name, stagingRoot(g.spec.Table))
	if err != nil || entry == nil {
		return err
	}
	for _, id := range append(table.Abandoned(others), id) {
		if err := g.db.Glue.Drop(ctx, entry, g.stagedPartitions(day, id)); err != nil {
			return err
		}
		// Where a query puts the partition if it finds it dropped.
		if err := store.RemoveAll(ctx, g.warehouse, g.folderWith(day, schema.StagingKey+"="+id)); err != nil {
			return err
		}
		if p.uses(id) {
			continue
		}
		if err := store.RemoveAll(ctx, g.warehouse, g.folderWith(day, id)); err != nil {
			return err
		}
	}
	return nil
}

func (g *GlueDataset) stagedPartitions(day calendar.Day, id string) []glue.Partition {
	return []glue.Partition{stagedPartition(g.db, g.spec.Table, []string{string(day)}, id)}
}

// stagedDay is a day that is being rebuilt, as one partition of the staging table.
type stagedDay struct {
	dayFiles
	of *GlueDataset
	id string
}

// Days returns none, since readers see none.
func (stagedDay) Days(context.Context) ([]calendar.Day, error) { return nil, nil }

// Ensure moves the partition back if a query has registered it anew, as one does that finds it dropped.
// The rows of that query are then missing, and are inserted again.
func (s stagedDay) Ensure(ctx context.Context, day calendar.Day) error {
	entry, err := s.of.db.EnsurePlain(ctx, s.of.stagingInput())
	if err != nil {
		return err
	}
	return s.of.db.Glue.Point(ctx, entry, s.of.stagedPartitions(day, s.id)[0])
}

// AddPartitions does nothing: Ensure has registered the only one.
func (stagedDay) AddPartitions(context.Context, [][]string) error { return nil }

func (s stagedDay) Apply(ctx context.Context, write table.Write) (table.Outcome, error) {
	if write, ok := write.(table.Commit); ok {
		return commit(ctx, s.warehouse, s.of.spec.Table, write)
	}
	return table.Outcome{}, table.Unsupported(s.of.spec.Name, write)
}

// Unused says which keys of a table in S3 were staged or swapped out.
type Unused struct {
	folders, live map[string]bool
}

// Add takes in a scope of the table, given its partitions as they are now. An Iceberg table needs none.
func (u *Unused) Add(definition schema.Table, scope schema.Scope, partitions []table.Partition) {
	if u.folders == nil {
		u.folders, u.live = map[string]bool{}, map[string]bool{}
	}
	u.folders[stagingRoot(definition)+table.FolderOf(definition, definition.Leading(scope))] = true
	for _, p := range partitions {
		if strings.HasPrefix(p.Folder, stagingRoot(definition)) {
			u.folders[homeOf(definition, p.Values)] = true
			u.live[p.Folder] = true
		}
	}
}

// Has reports whether the key is unused, whether it exists or not.
func (u *Unused) Has(key string) bool { return isUnder(u.folders, key) && !isUnder(u.live, key) }

// List returns the unused files that exist.
func (u *Unused) List(ctx context.Context, warehouse store.Store) (files []store.Object, _ error) {
	for _, folder := range slices.Sorted(maps.Keys(u.folders)) {
		for file, err := range warehouse.List(ctx, folder, nil) {
			if err != nil {
				return nil, err
			}
			if u.Has(file.Key) {
				files = append(files, file)
			}
		}
	}
	return files, nil
}

func isUnder(folders map[string]bool, key string) bool {
	for i, c := range key {
		if c == '/' && folders[key[:i+1]] {
			return true
		}
	}
	return false
}
