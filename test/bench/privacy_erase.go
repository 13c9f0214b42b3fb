package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine/sqlgen"
)

// yearLoad has an object a day, of short lines.
var yearLoad = load{format: "jsonl", lines: 10_000_000, objects: 365}

const (
	yearColumns = "    columns: {time: timestamp, client_ip: string, user: string, path: string, status: int, bytes: bigint}\n"
	// One day in matchEvery has a row of each requested address.
	matchEvery = 5
)

func writeYear(dir string) error {
	random := rand.New(rand.NewPCG(1, 1))
	var text []byte
	for n := range yearLoad.objects {
		date := calendar.Day(day).Add(n)
		rows := (n+1)*yearLoad.lines/yearLoad.objects - n*yearLoad.lines/yearLoad.objects
		text = text[:0]
		for i := range rows {
			visitor, second := random.IntN(1<<17), i*86400/rows
			address := fmt.Sprintf("198.%d.%d.%d", 18+visitor>>16, visitor>>8&0xff, visitor&0xff)
			if step := rows / requestValues; n%matchEvery == 0 && i%step == 0 && i/step < requestValues {
				address = requested(i / step)
			}
			text = fmt.Appendf(text, `{"time":"%sT%02d:%02d:%02dZ","client_ip":"%s","user":"user%d","path":"/products/%d","status":200,"bytes":%d}`+"\n",
				date, second/3600, second/60%60, second%60, address, visitor, random.IntN(100_000), random.IntN(50_000))
		}
		folder := filepath.Join(dir, strings.ReplaceAll(string(date), "-", "/"))
		if err := cmp.Or(os.MkdirAll(folder, 0o755), os.WriteFile(filepath.Join(folder, "log.jsonl"), text, 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// erase takes a request's rows out of a year, once, beside DuckDB. It fails if any file without a match is rewritten.
func (b *bench) erase() error {
	source, err := b.source(yearLoad, writeYear)
	if err != nil {
		return err
	}
	w, err := b.prepare(yearLoad, yearLoad.config(source)+yearColumns)
	if err != nil {
		return err
	}
	if _, err := w.measure(b.daybook, "run"); err != nil {
		return err
	}
	before, size, err := w.statTable()
	if err != nil {
		return err
	}
	erase, err := w.writeValues(0)
	if err != nil {
		return err
	}
	fmt.Printf("| %d values, %d rows in %d files of %.1f MB (measured once) | Time | CPU | Read | To the table's size |\n|---|---|---|---|---|\n",
		requestValues, yearLoad.lines, len(before), float64(size)/1e6)
	row := func(name string, s sample) {
		fmt.Printf("| %s | %.1f s | %.1f s | %.1f MB | %.2f |\n", name, s.wall.Seconds(), s.cpu.Seconds(), float64(s.read)/1e6, float64(s.read)/float64(size))
	}
	matched, err := b.eraseInDuckDB(w, row)
	if err != nil {
		return err
	}
	want, err := b.sumRows(w, "NOT "+w.isRequested())
	if err != nil {
		return err
	}
	found, err := w.measure(b.daybook, append(erase, "--dry-run")...)
	if err != nil {
		return err
	}
	row("daybook finds", found)
	erased, err := b.carryOut(w, erase, len(matched)*requestValues)
	if err != nil {
		return err
	}
	row("daybook finds and erases", erased)
	if erase, err = w.writeValues(requestValues); err != nil {
		return err
	}
	if erased, err = b.carryOut(w, erase, 0); err != nil {
		return err
	}
	row("The same, for values that no row has", erased)

	if got, err := b.sumRows(w, "true"); err != nil || !slices.Equal(got, want) {
		return cmp.Or(err, fmt.Errorf("the rows that are left sum to %s, not %s", got, want))
	}
	after, _, err := w.statTable()
	if err != nil {
		return err
	}
	maps.DeleteFunc(after, func(name string, now os.FileInfo) bool {
		return os.SameFile(before[name], now) && now.ModTime().Equal(before[name].ModTime())
	})
	fmt.Printf("\n%d files of %d had a match, and %d were rewritten.\n", len(matched), len(before), len(after))
	if !slices.Equal(slices.Sorted(maps.Keys(after)), matched) {
		return errors.New("the files that were rewritten are not those with a match")
	}
	return nil
}

func (b *bench) carryOut(w workload, erase []string, wantRows int) (sample, error) {
	s, err := w.measure(b.daybook, append(erase, "--yes")...)
	if err != nil {
		return s, err
	}
	var report struct {
		Complete bool `json:"complete"`
		Rows     int  `json:"rows"`
	}
	if err := json.Unmarshal(s.stdout, &report); err != nil || !report.Complete || report.Rows != wantRows {
		return s, cmp.Or(err, fmt.Errorf("want %d rows erased, got %s", wantRows, s.stdout))
	}
	return s, nil
}

func (w workload) statTable() (files map[string]os.FileInfo, size int64, _ error) {
	names, err := filepath.Glob(w.warehouse() + tableFiles)
	files = map[string]os.FileInfo{}
	for _, name := range names {
		if files[name], err = os.Stat(name); err != nil {
			return nil, 0, err
		}
		size += files[name].Size()
	}
	return files, size, err
}

func (w workload) isRequested() string {
	return fmt.Sprintf("client_ip IN (FROM read_csv(%s, header = false, auto_detect = false, columns = {value: 'VARCHAR'}))",
		sqlgen.String(filepath.Join(w.dir, "values.txt")))
}

func (b *bench) sumRows(w workload, where string) ([]string, error) {
	return b.ask(place{}, fmt.Sprintf("SELECT count(*), sum(hash(COLUMNS(*))) FROM read_parquet(%s) WHERE %s", sqlgen.String(w.warehouse()+tableFiles), where))
}

// eraseInDuckDB returns the files with a match, and copies each without it. It compares one column, and checks nothing.
func (b *bench) eraseInDuckDB(w workload, row func(string, sample)) (matched []string, _ error) {
	found, err := b.duckDB(place{}, fmt.Sprintf("SELECT DISTINCT filename FROM read_parquet(%s, filename = true) WHERE %s ORDER BY 1",
		sqlgen.String(w.warehouse()+tableFiles), w.isRequested()))
	if err != nil {
		return nil, err
	}
	row("DuckDB finds", found)
	matched = strings.Split(strings.TrimSpace(string(found.stdout)), "\n")
	var copies strings.Builder
	for i, file := range matched {
		fmt.Fprintf(&copies, "COPY (FROM read_parquet(%s, hive_partitioning = false) WHERE NOT %s) TO %s (FORMAT parquet, COMPRESSION zstd);",
			sqlgen.String(file), w.isRequested(), sqlgen.String(filepath.Join(w.dir, fmt.Sprint("duckdb", i, ".parquet"))))
	}
	copied, err := b.duckDB(place{}, copies.String())
	if err == nil {
		row("DuckDB finds and rewrites", sample{wall: found.wall + copied.wall, cpu: found.cpu + copied.cpu, read: found.read + copied.read})
	}
	return matched, err
}
