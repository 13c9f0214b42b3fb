package main

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/store"
)

// Each query gives the columns of daybook's preset, with the peer's own reader for the format and no check.
var (
	//go:embed queries/alb.duckdb.sql
	albInDuckDB string
	//go:embed queries/alb.clickhouse.sql
	albInClickHouse string
	//go:embed queries/cloudtrail.duckdb.sql
	cloudTrailInDuckDB string
	//go:embed queries/cloudtrail.clickhouse.sql
	cloudTrailInClickHouse string
)

// A place is a folder or a bucket that holds the logs and takes the output.
type place struct {
	name     string
	source   string
	out      string
	endpoint string // Of the S3 server, or "".
}

func (p place) objects() string { return p.source + "/" + dayFolder + "/*.gz" }

func (b *bench) duckDB(p place, statement string) (sample, error) {
	setup := "SET autoinstall_known_extensions = false; SET preserve_insertion_order = false; SET TimeZone = 'UTC';"
	args := []string{"-init", os.DevNull, "-csv", "-noheader"}
	if p.endpoint != "" {
		args = append(args, "-unsigned") // conda-forge cannot sign its build of httpfs.
		setup += fmt.Sprintf("LOAD httpfs; SET s3_endpoint = '%s'; SET s3_url_style = 'path'; SET s3_use_ssl = false;",
			strings.TrimPrefix(p.endpoint, "http://"))
	}
	return measure(b.dir, filepath.Join(b.tools, "bench/bin/duckdb"), append(args, "-c", setup+statement)...)
}

// ask returns the one row of a query's result.
func (b *bench) ask(p place, query string) ([]string, error) {
	s, err := b.duckDB(p, query)
	return strings.Split(strings.TrimSpace(string(s.stdout)), ","), err
}

func (b *bench) copyInDuckDB(l load, p place, to string) (sample, error) {
	query := fmt.Sprintf(l.duckDB, sqlgen.String(p.objects()))
	return b.duckDB(p, fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet, COMPRESSION zstd)", query, sqlgen.String(to)))
}

func (b *bench) copyInClickHouse(l load, p place, to string) (sample, error) {
	function, arguments := "file", sqlgen.String
	if store.IsS3(to) {
		function = "s3"
		arguments = func(url string) string {
			return fmt.Sprintf("'%s/%s', '%s', '%[3]s'", p.endpoint, strings.TrimPrefix(url, "s3://"), dummyKey)
		}
	}
	statement := fmt.Sprintf("INSERT INTO FUNCTION %s(%s, Parquet) %s, output_format_parquet_compression_method = 'zstd'",
		function, arguments(to), fmt.Sprintf(l.clickHouse, function, arguments(p.objects())))
	w := workload{dir: b.dir, env: []string{"TZ=UTC", "NODE_PATH=" + filepath.Join(b.tools, "chdb/node_modules")}}
	return w.measure("node", "-e", `require("chdb").query(process.argv[1])`, statement)
}
