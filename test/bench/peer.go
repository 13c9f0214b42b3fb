package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

// tableFiles is where daybook's files are in a warehouse.
const tableFiles = "/logs/day=*/*.parquet"

// A result is one tool's runs of one load.
type result struct {
	samples
	bytes float64
}

func (b *bench) peer() (err error) {
	ctx := context.Background()
	server, err := b.startS3(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.stop(ctx)) }()
	fmt.Println("| Load | From | daybook | DuckDB | ClickHouse | Time, to DuckDB's | To ClickHouse's | Bytes, to DuckDB's | To ClickHouse's " +
		"| daybook's memory |\n|---|---|---|---|---|---|---|---|---|---|")
	afterwards := "| Load | Nothing new | `status` | Row groups | Read for one hour | Read for one id |\n|---|---|---|---|---|---|\n"
	for _, l := range []load{albLoad, cloudTrailLoad} {
		source, err := b.generated(l)
		if err != nil {
			return err
		}
		folder := place{name: "A folder", source: source, out: filepath.Join(b.dir, "out-"+l.format)}
		if err := os.Mkdir(folder.out, 0o755); err != nil {
			return err
		}
		w, err := b.compare(l, folder, server)
		if err != nil {
			return err
		}
		row, err := b.afterLoading(l, w)
		if err != nil {
			return err
		}
		afterwards += row
		bucket, err := server.upload(ctx, l.format, source)
		if err != nil {
			return err
		}
		if _, err := b.compare(l, bucket, server); err != nil {
			return err
		}
	}
	fmt.Print("\n", afterwards)
	return nil
}

// compare prints a row, and returns daybook's last run. The tools take turns, so that a slow minute strikes all three.
func (b *bench) compare(l load, p place, server *s3Server) (w workload, err error) {
	var own, duck, click result
	var want []string
	add := func(to *result, s sample, files string) error {
		got, size, err := b.digest(l, p, files)
		if want == nil {
			want = got
		}
		if err == nil && !slices.Equal(got, want) {
			return fmt.Errorf("%s differs from daybook's rows in %s", files, differences(l, got, want))
		}
		to.samples, to.bytes = append(to.samples, s), size
		return err
	}
	for round := range b.runs {
		config, warehouse := l.config(p.source), fmt.Sprintf("%s/warehouse%d", p.out, round)
		if p.endpoint != "" {
			config += fmt.Sprintf("engine: local\nwarehouse: %s\ndatabase: %s\n", warehouse, server.newDatabase())
		}
		if w, err = b.prepare(l, config); err != nil {
			return w, err
		}
		if w.env = server.env(); p.endpoint == "" {
			warehouse = w.warehouse()
		}
		s, err := b.compact(w, l.lines)
		if err != nil {
			return w, err
		}
		if err := add(&own, s, warehouse+tableFiles); err != nil {
			return w, err
		}
		for _, peer := range []struct {
			name string
			copy func(load, place, string) (sample, error)
			to   *result
		}{{"duckdb", b.copyInDuckDB, &duck}, {"clickhouse", b.copyInClickHouse, &click}} {
			file := fmt.Sprintf("%s/%s%d.parquet", p.out, peer.name, round)
			if s, err = peer.copy(l, p, file); err != nil {
				return w, err
			}
			if err := add(peer.to, s, file); err != nil {
				return w, err
			}
		}
	}
	fmt.Printf("| %s | %s | %.1f s | %.1f s | %.1f s | %.2f | %.2f | %.2f | %.2f | %d MB |\n", l, p.name,
		own.seconds(), duck.seconds(), click.seconds(), own.seconds()/duck.seconds(), own.seconds()/click.seconds(),
		own.bytes/duck.bytes, own.bytes/click.bytes, own.peakMB())
	return w, nil
}

// digest returns the sum of the hashes of each of the log's columns, and the files' size. It fails unless they have every row.
func (b *bench) digest(l load, p place, files string) (sums []string, size float64, err error) {
	for _, column := range l.columns() {
		sums = append(sums, fmt.Sprintf("sum(hash(%s::%s))", sqlgen.Ident(column.Name), column.Type))
	}
	row, err := b.ask(p, fmt.Sprintf("SELECT count(*), (SELECT sum(size) FROM read_blob(%s)), %s FROM read_parquet(%[1]s)",
		sqlgen.String(files), strings.Join(sums, ", ")))
	if err != nil {
		return nil, 0, err
	}
	if row[0] != strconv.Itoa(l.lines) {
		return nil, 0, fmt.Errorf("%s has %s rows, not %d", files, row[0], l.lines)
	}
	size, err = strconv.ParseFloat(row[1], 64)
	return row[2:], size, err
}

// columns are those that every tool writes: the log's own, and the last digits of its times.
func (l load) columns() []schema.Column {
	f, _ := format.Lookup(l.format)
	return slices.DeleteFunc(f.TableColumns(), func(c schema.Column) bool { return slices.Contains(ownColumns, c.Name) })
}

func differences(l load, got, want []string) (names []string) {
	for i, column := range l.columns() {
		if got[i] != want[i] {
			names = append(names, column.Name)
		}
	}
	return names
}

// afterLoading times the commands that have nothing to do. It also counts the row groups that a reader
// must open for one hour, by their bounds, and for one id, by their Bloom filters.
func (b *bench) afterLoading(l load, w workload) (row string, err error) {
	again, status := make(samples, b.runs), make(samples, b.runs)
	for i := range b.runs {
		if again[i], err = b.compact(w, 0); err != nil {
			return "", err
		}
		if status[i], err = w.measure(b.daybook, "status"); err != nil {
			return "", err
		}
	}
	files := sqlgen.String(w.warehouse() + tableFiles)
	found, err := b.ask(place{}, fmt.Sprintf(`SELECT count(*), count_if(stats_min_value < '%[2]s 13' AND stats_max_value >= '%[2]s 12'),
  (SELECT %[4]s FROM read_parquet(%[1]s) LIMIT 1 OFFSET %[5]d) FROM parquet_metadata(%[1]s) WHERE path_in_schema = '%[3]s'`,
		files, day, l.timeColumn, l.idColumn, l.lines/3))
	if err != nil {
		return "", err
	}
	probed, err := b.ask(place{}, fmt.Sprintf("SELECT count_if(NOT bloom_filter_excludes) FROM parquet_bloom_probe(%s, '%s', %s)",
		files, l.idColumn, sqlgen.String(found[2])))
	return fmt.Sprintf("| %s | %.2f s | %.2f s | %s | %s | %s |\n", l.name, again.seconds(), status.seconds(), found[0], found[1], probed[0]), err
}
