package iceberg

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/table"
)

// DropDay is table.Dataset's. The files go at once, so older snapshots can no longer be read for that day.
func (t *Table) DropDay(ctx context.Context, day calendar.Day) error {
	files, err := t.files(ctx, table.DayScope(day))
	if err != nil {
		return err
	}
	if len(files) > 0 {
		if err := t.commit(ctx, table.Commit{ID: rand.Text(), Remove: urlsOf(files)}); err != nil {
			return err
		}
	}
	removed := map[string]bool{}
	for _, file := range files { // Not its delete files: one outside the day's folder may serve other days too.
		removed[file.URL] = true
	}
	// The partition's folder finds the files that were replaced earlier, and those that a killed attempt has left.
	folder := "/" + table.FolderOf(t.definition, []string{string(day)})
	var garbage []string
	for file, err := range t.warehouse.List(ctx, t.dataKey(""), nil) {
		if err != nil {
			return err
		}
		if removed[t.warehouse.URL(file.Key)] || strings.Contains(file.Key, folder) {
			garbage = append(garbage, file.Key)
		}
	}
	if err := t.warehouse.Delete(ctx, garbage...); err != nil || len(files) == 0 || !t.onDisk() {
		return err
	}
	return t.update(ctx, func(*Snapshot) error { return t.removeEmptyPartitions() })
}
