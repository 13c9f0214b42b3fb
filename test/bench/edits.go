package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	editedLines  = 1_000_000
	deletedLines = editedLines / 1000
	keptColumn   = "operation"
)

// ownColumns are those that daybook adds to a log's.
var ownColumns = []string{"day", "source_object", "line_checksum", "unparsed_line", "extra_fields", "record__base64"}

func (b *bench) edits() error {
	w, err := b.generate(editedLines, 100)
	if err != nil {
		return err
	}
	fmt.Println("| On 1,000,000 rows (measured once) | Result | Time |\n|---|---|---|")
	if err := b.clearColumns(w); err != nil {
		return err
	}
	if _, err := b.firstRun(w); err != nil {
		return err
	}
	if _, err := measure(w.dir, b.daybook, "convert", "access"); err != nil {
		return err
	}
	for _, step := range []func(workload) error{b.deleteSome, b.eraseOne} {
		if err := step(w); err != nil {
			return err
		}
		if _, err := measure(w.dir, b.daybook, "verify"); err != nil {
			return err
		}
	}
	return nil
}

func (w workload) warehouse() string { return filepath.Join(w.dir, "warehouse") }

func (w workload) table() string { return filepath.Join(w.warehouse(), "access") }

func (b *bench) write(w workload, statement string) (sample, error) {
	return measure(w.dir, b.daybook, "sql", "--yes", statement)
}

// value returns the result of a query with one row and one column.
func (b *bench) value(w workload, query string) (string, error) {
	s, err := measure(w.dir, b.daybook, "sql", "--output", "csv", query)
	_, value, _ := strings.Cut(strings.TrimSpace(string(s.stdout)), "\n")
	return value, err
}

func (b *bench) requireCount(w workload, counted string, want int) error {
	got, err := b.value(w, "SELECT count("+counted+") AS n FROM access")
	if err == nil && got != strconv.Itoa(want) {
		return fmt.Errorf("count(%s) is %s, not %d", counted, got, want)
	}
	return err
}

func (b *bench) clearColumns(w workload) error {
	if _, err := b.firstRun(w); err != nil {
		return err
	}
	before, err := columnBytes(w.table())
	if err != nil {
		return err
	}
	var cleared []string
	for name := range before {
		if name != keptColumn && !slices.Contains(ownColumns, name) {
			cleared = append(cleared, `"`+name+`"`)
		}
	}
	slices.Sort(cleared)
	s, err := b.write(w, "ALTER TABLE access CLEAR COLUMN "+strings.Join(cleared, ", "))
	if err != nil {
		return err
	}
	if err := b.requireCount(w, keptColumn, w.Lines); err != nil {
		return err
	}
	after, err := columnBytes(w.table())
	if err != nil {
		return err
	}
	had, has := logBytes(before), logBytes(after)
	freed := 100 * float64(had-has) / float64(had)
	fmt.Printf("| Clear %d of %d log columns | Frees %.1f%% of their bytes: %d to %d | %.1f s |\n",
		len(cleared), len(cleared)+1, freed, had, has, s.wall.Seconds())
	if freed <= 95 {
		return fmt.Errorf("clearing freed %.1f%%, not over 95%%", freed)
	}
	return nil
}

func logBytes(columns map[string]int64) (sum int64) {
	for name, size := range columns {
		if !slices.Contains(ownColumns, name) {
			sum += size
		}
	}
	return sum
}

func (b *bench) deleteSome(w workload) error {
	// A checksum is a hash, so these rows are spread over the whole table.
	limit, err := b.value(w, fmt.Sprintf("SELECT line_checksum FROM access ORDER BY 1 LIMIT 1 OFFSET %d", deletedLines))
	if err != nil {
		return err
	}
	before, err := filesUnder(w.warehouse())
	if err != nil {
		return err
	}
	s, err := b.write(w, "DELETE FROM access WHERE line_checksum < "+limit)
	if err != nil {
		return err
	}
	after, err := filesUnder(w.warehouse())
	if err != nil {
		return err
	}
	var table, written int64
	for path, info := range before {
		if strings.HasPrefix(path, w.table()) {
			table += info.Size()
		}
	}
	for path, info := range after {
		old, existed := before[path]
		if (!existed || !old.ModTime().Equal(info.ModTime())) && !strings.HasPrefix(path, filepath.Join(w.warehouse(), "_daybook", "temporal")) {
			written += info.Size()
		}
	}
	if err := b.requireCount(w, "*", w.Lines-deletedLines); err != nil {
		return err
	}
	share := 100 * float64(written) / float64(table)
	fmt.Printf("| Delete 0.1%% of the rows | Writes %.3f%% of the table's bytes: %d of %d | %.1f s |\n", share, written, table, s.wall.Seconds())
	if written == 0 || share >= 2 {
		return fmt.Errorf("the delete wrote %d bytes, or %.3f%%: want some, and under 2%%", written, share)
	}
	return nil
}

func (b *bench) eraseOne(w workload) error {
	// The least value is the hardest to erase, since statistics in footers and manifests hold it too.
	value, err := b.value(w, "SELECT min(requestid) AS v FROM access")
	if err != nil {
		return err
	}
	deleted, err := b.write(w, "DELETE FROM access WHERE requestid = '"+value+"'")
	if err != nil {
		return err
	}
	compacted, err := b.write(w, "ALTER TABLE access COMPACT MINOR")
	if err != nil {
		return err
	}
	before, _, err := holders(w.warehouse(), value)
	if err != nil {
		return err
	}
	if len(before[parquetKind]) == 0 || len(before[rawKind]) == 0 {
		return fmt.Errorf("before the vacuum the search finds %q only in %v, so it proves nothing", value, before)
	}
	vacuumed, err := measure(w.dir, b.daybook, "vacuum", "access")
	if err != nil {
		return err
	}
	after, searched, err := holders(w.warehouse(), value)
	if err != nil {
		return err
	}
	if len(after) > 0 {
		return fmt.Errorf("%q is still in %v", value, after)
	}
	fmt.Printf("| Delete one value, `COMPACT MINOR`, `vacuum` | In none of %d files. "+
		"Files that held it before the vacuum: %d as raw bytes, %d as Parquet, %d as Avro, %d as gzip | %.1f s |\n",
		searched, len(before[rawKind]), len(before[parquetKind]), len(before[avroKind]), len(before[gzipKind]),
		(deleted.wall + compacted.wall + vacuumed.wall).Seconds())
	return b.requireCount(w, "*", w.Lines-deletedLines-1)
}

func filesUnder(root string) (map[string]os.FileInfo, error) {
	files := map[string]os.FileInfo{}
	return files, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path], err = entry.Info()
		}
		return err
	})
}
