package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/daybook/daybook/internal/source/loggen"
)

// A load is a day of small gzip objects, as AWS delivers them.
type load struct {
	name, format   string
	kind           loggen.Format
	lines, objects int
	// timeColumn and idColumn are what people search by.
	timeColumn, idColumn string
	// duckDB and clickHouse are the peers' queries. Their verb stands for the files.
	duckDB, clickHouse string
}

var (
	albLoad = load{
		name: "ALB", format: "alb", kind: loggen.ALB, lines: 2_000_000, objects: 2_000,
		timeColumn: "time", idColumn: "trace_id", duckDB: albInDuckDB, clickHouse: albInClickHouse,
	}
	cloudTrailLoad = load{
		name: "CloudTrail", format: "cloudtrail", kind: loggen.CloudTrail, lines: 500_000, objects: 5_000,
		timeColumn: "eventtime", idColumn: "eventid", duckDB: cloudTrailInDuckDB, clickHouse: cloudTrailInClickHouse,
	}
)

// dayFolder is where a load's objects are, below its source.
const dayFolder = "2024/01/01"

func (l load) String() string {
	return fmt.Sprintf("%s, %s in %s objects", l.name, humanize.Comma(int64(l.lines)), humanize.Comma(int64(l.objects)))
}

// config is a daybook.yaml for the load, to which top-level keys may be added.
func (l load) config(source string) string {
	return fmt.Sprintf("datasets:\n  logs:\n    source: %q\n    format: %s\n    layout: '{yyyy}/{MM}/{dd}/'\n", source, l.format)
}

// source returns a folder with the load's logs, which write fills unless an earlier suite has done so.
func (b *bench) source(l load, write func(dir string) error) (string, error) {
	dir := filepath.Join(b.logs, fmt.Sprintf("%s-%d-in-%d", l.format, l.lines, l.objects))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	unfinished := dir + ".unfinished"
	if err := cmp.Or(os.RemoveAll(unfinished), os.MkdirAll(filepath.Join(unfinished, dayFolder), 0o755)); err != nil {
		return "", err
	}
	if err := write(unfinished); err != nil {
		return "", err
	}
	syscall.Sync() // Or else the first run would wait behind the writing of its own input.
	return dir, os.Rename(unfinished, dir)
}

func (b *bench) generated(l load) (string, error) {
	return b.source(l, func(dir string) error {
		_, err := loggen.WriteDay(dir, loggen.Spec{Format: l.kind, Seed: 1, Day: day, Lines: l.lines, Objects: l.objects, GzipEvery: 1})
		return err
	})
}

// repeated returns the load so many times over, with every joined objects in one. Repeats are a whole
// load apart, and so compress no better than new lines.
func (b *bench) repeated(l load, times, joined int) (load, string, error) {
	from, err := b.generated(l)
	if err != nil {
		return l, "", err
	}
	l.lines, l.objects = times*l.lines, times*l.objects/joined
	dir, err := b.source(l, func(dir string) error {
		entries, err := os.ReadDir(filepath.Join(from, dayFolder))
		for i := 0; err == nil && i < l.objects; i++ {
			to := filepath.Join(dir, dayFolder, fmt.Sprintf("%06d.log.gz", i))
			err = join(to, filepath.Join(from, dayFolder), entries[i*joined%len(entries):][:joined])
		}
		return err
	})
	return l, dir, err
}

// join writes gzip files one after another, which makes a gzip file.
func join(to, dir string, entries []fs.DirEntry) error {
	var joined []byte
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		joined = append(joined, content...)
	}
	return os.WriteFile(to, joined, 0o644)
}

// prepare returns a new folder with a config.
func (b *bench) prepare(l load, config string) (workload, error) {
	dir, err := os.MkdirTemp(b.dir, l.format)
	if err != nil {
		return workload{}, err
	}
	w := workload{dir: dir, Stats: loggen.Stats{Lines: l.lines, Objects: l.objects}}
	return w, os.WriteFile(filepath.Join(dir, "daybook.yaml"), []byte(config), 0o644)
}
