package iceberg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/keys"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

// Table is a transactional table, in any catalog.
type Table struct {
	catalog
	layout
}

var (
	_ table.Table  = (*Table)(nil)
	_ table.Target = (*Table)(nil)
)

// Ensure implements table.Daily.
func (t *Table) Ensure(ctx context.Context, _ calendar.Day) error { return t.Create(ctx) }

// Describe implements table.Table.
func (t *Table) Describe(ctx context.Context) (schema.Table, error) {
	definition := t.definition
	snapshot, err := t.Load(ctx)
	if err == nil && snapshot != nil {
		definition.FieldIDs = snapshot.fieldIDs()
	}
	return definition, err
}

// AddPartitions does nothing: a partition comes with its first row.
func (*Table) AddPartitions(context.Context, [][]string) error { return nil }

func (t *Table) files(ctx context.Context, scope schema.Scope) ([]table.File, error) {
	snapshot, err := t.Load(ctx)
	if err != nil || snapshot == nil {
		return nil, err
	}
	return snapshot.Files(ctx, scope)
}

// Partitions implements table.Table. A partition exists only while it has files.
func (t *Table) Partitions(ctx context.Context, scope schema.Scope) ([]table.Partition, error) {
	files, err := t.files(ctx, scope)
	var partitions []table.Partition
	index := map[string]int{}
	for _, file := range files {
		var values []string
		for _, key := range t.definition.Keys {
			values = append(values, file.Partition[key.Name])
		}
		folder := table.FolderOf(t.definition, values)
		if _, seen := index[folder]; !seen {
			index[folder] = len(partitions)
			partitions = append(partitions, table.Partition{Values: values})
		}
		partition := &partitions[index[folder]]
		partition.Files = append(partition.Files, file)
	}
	slices.SortFunc(partitions, func(a, b table.Partition) int { return slices.Compare(a.Values, b.Values) })
	return partitions, err
}

// Days implements table.Daily.
func (t *Table) Days(ctx context.Context) ([]calendar.Day, error) {
	snapshot, err := t.Load(ctx)
	if err != nil || snapshot == nil {
		return nil, err
	}
	values, err := snapshot.Values(ctx, schema.DayColumn)
	var days []calendar.Day
	for _, value := range values {
		if day, err := calendar.Parse(value); err == nil && string(day) == value {
			days = append(days, day)
		}
	}
	return days, err
}

// Files implements table.Daily. In a folder it goes by the disk as well as the metadata,
// so that a file that was removed or overwritten shows.
func (t *Table) Files(ctx context.Context, day calendar.Day) ([]store.Object, error) {
	files, err := t.files(ctx, table.DayScope(day))
	objects := table.Objects(files)
	if err != nil || !t.onDisk() {
		return objects, err
	}
	paths := map[string]string{}
	for _, data := range files {
		for _, file := range data.WithDeletes() {
			paths[file.Recorded] = file.URL
		}
	}
	for i, o := range objects {
		if info, err := os.Stat(paths[o.Key]); err == nil {
			objects[i].Size = info.Size()
			objects[i].Version = strconv.FormatInt(info.ModTime().UnixNano(), 10)
		}
	}
	return objects, nil
}

// DataFiles implements table.Target. A data file is left out if its delete file is lost, since it would show deleted rows.
func (t *Table) DataFiles(ctx context.Context, day calendar.Day) (files []table.File, lost []string, err error) {
	if files, err = t.files(ctx, table.DayScope(day)); err != nil {
		return nil, nil, err
	}
	missing, err := t.missingOf(ctx, files)
	if err != nil || len(missing) == 0 {
		return files, nil, err
	}
	now, err := t.files(ctx, table.DayScope(day)) // A file that has just been replaced and vacuumed is not lost.
	if err != nil {
		return nil, nil, err
	}
	if !slices.Equal(table.Objects(files), table.Objects(now)) {
		return nil, nil, fault.New(fault.Contended, "the files of %s in %s changed while they were being listed: try again", day, t.root())
	}
	files = slices.DeleteFunc(files, func(data table.File) bool {
		return slices.ContainsFunc(data.WithDeletes(), func(needed table.File) bool { return missing[needed.URL] })
	})
	return files, slices.Sorted(maps.Keys(missing)), nil
}

// missingOf returns the URLs of the warehouse's data and delete files that are gone.
// In S3, where Files does not show an overwritten file, one of another size counts too.
func (l layout) missingOf(ctx context.Context, files []table.File) (map[string]bool, error) {
	byKey := map[string]table.File{}
	for _, data := range files {
		for _, file := range data.WithDeletes() {
			if key, ok := strings.CutPrefix(file.URL, strings.TrimSuffix(l.root(), l.definition.Folder)); ok {
				byKey[key] = file
			}
		}
	}
	found, err := l.lookUp(ctx, slices.Collect(maps.Keys(byKey)))
	if err != nil {
		return nil, err
	}
	missing := map[string]bool{}
	for key, file := range byKey {
		if object, ok := found[key]; !ok || object.Size != file.Size && !l.onDisk() {
			missing[file.URL] = true
		}
	}
	return missing, nil
}

// DataFolder implements table.Target.
func (t *Table) DataFolder(_ context.Context, day calendar.Day) (string, error) {
	return t.folderOf([]string{string(day)}), nil
}

func (t *Table) folderOf(values []string) string {
	return t.dataKey(table.FolderOf(t.definition, values))
}

// Apply implements table.Applier.
func (t *Table) Apply(ctx context.Context, write table.Write) (table.Outcome, error) {
	commit, ok := write.(table.Commit)
	if !ok {
		return table.Outcome{}, table.Unsupported(t.definition.Name, write)
	}
	if len(commit.Moves)+len(commit.Remove) == 0 {
		return table.Outcome{}, nil
	}
	err := t.commit(ctx, commit)
	if errors.Is(err, errAbandoned) {
		return table.Outcome{Failure: err}, nil
	}
	return table.Outcome{}, err
}

// PrepareEdit returns the edit as one commit.
func (t *Table) PrepareEdit(_ context.Context, edit table.FileEdit) (table.Write, error) {
	commit := table.Commit{ID: edit.ID, SameRows: edit.SameRows, Remove: urlsOf(table.FilesOf(edit.Removed))}
	for i, file := range edit.Added {
		name := fmt.Sprintf("%s-%d.parquet", edit.ID, i)
		if file.DeletesFrom != nil {
			name = fmt.Sprintf("%s-%d-deletes.parquet", edit.ID, i)
		}
		commit.Moves = append(commit.Moves, table.Move{
			From: file.Key, To: t.folderOf(file.Values) + name,
			Rows: file.Rows, Partition: t.definition.ScopeOf(file.Values), DeletesFrom: file.DeletesFrom,
		})
	}
	return commit, nil
}

// PrepareReplace returns the commit that makes the staged files the day's. Those lie in the folders of their partitions.
// It is Stale if that commit could not succeed, as when Athena staged the files, which then have no field ids.
func (t *Table) PrepareReplace(ctx context.Context, day calendar.Day, id string, staged table.Target) (table.Write, error) {
	stale := func(cause error) error {
		return fault.New(fault.Stale, "the rebuild of %s must start over, as after a change of engine: %v", day, cause)
	}
	if result, err := t.outcomeOf(ctx, id); err != nil {
		return nil, err
	} else if result == abandoned {
		return nil, stale(errAbandoned)
	}
	base, err := t.Load(ctx)
	if err != nil {
		return nil, err
	}
	if base == nil {
		return nil, stale(fmt.Errorf("there is no table in %s", t.root()))
	}
	old, err := base.Files(ctx, table.DayScope(day))
	if err != nil {
		return nil, err
	}
	folder, err := staged.DataFolder(ctx, day)
	if err != nil {
		return nil, err
	}
	files, err := staged.Files(ctx, day)
	if err != nil {
		return nil, err
	}
	commit := table.Commit{ID: id, Remove: urlsOf(old)}
	for _, file := range files {
		name := strings.TrimPrefix(file.Key, folder)
		values, ok := keys.HiveValues(schema.NamesOf(t.definition.Keys)[1:], name)
		if !ok {
			return nil, stale(fmt.Errorf("%s is in no partition of %s", t.warehouse.URL(file.Key), t.definition.Name))
		}
		commit.Moves = append(commit.Moves, table.Move{
			From: file.Key, To: t.folderOf([]string{string(day)}) + name,
			Partition: t.definition.ScopeOf(append([]string{string(day)}, values...)),
		})
	}
	err = inParallel(ctx, commit.Moves, func(ctx context.Context, i int, move table.Move) error {
		_, err := t.recordOf(ctx, base, move, files[i])
		return err
	})
	if _, unfit := errors.AsType[obstacle](err); unfit {
		return nil, stale(err)
	}
	return commit, err
}

func urlsOf(files []table.File) (urls []string) {
	for _, file := range files {
		urls = append(urls, file.URL)
	}
	return urls
}
