//go:build rig

package chaos

import (
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/glue"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"
)

// ownTables is a user's table of text and their table of Parquet.
type ownTables struct {
	// unique makes each request id differ, as a key must.
	unique bool
}

func (ownTables) create(tr *trial) []string {
	const (
		hive    = "org.apache.hadoop.hive."
		parquet = hive + "ql.io.parquet."
	)
	_, err := tr.rig.Glue.CreateDatabase(tr.ctx, &glue.CreateDatabaseInput{DatabaseInput: &types.DatabaseInput{Name: &tr.rig.Database}})
	must(tr.t, err)
	for _, table := range []struct{ name, folder, input, output, serde string }{
		{"theirs_raw", rawFolder, "org.apache.hadoop.mapred.TextInputFormat", hive + "ql.io.HiveIgnoreKeyTextOutputFormat", hive + "serde2.lazy.LazySimpleSerDe"},
		{"theirs", "theirs/", parquet + "MapredParquetInputFormat", parquet + "MapredParquetOutputFormat", parquet + "serde.ParquetHiveSerDe"},
	} {
		_, err := tr.rig.Glue.CreateTable(tr.ctx, &glue.CreateTableInput{DatabaseName: &tr.rig.Database, TableInput: &types.TableInput{
			Name: &table.name, TableType: aws.String("EXTERNAL_TABLE"), Parameters: map[string]string{"EXTERNAL": "TRUE"},
			PartitionKeys: stringColumns("bucket_name", "dt"),
			StorageDescriptor: &types.StorageDescriptor{
				Columns: stringColumns("requestid", "item"), Location: aws.String(tr.rig.URL(table.folder)),
				InputFormat: &table.input, OutputFormat: &table.output,
				SerdeInfo: &types.SerDeInfo{SerializationLibrary: &table.serde, Parameters: map[string]string{"field.delim": ","}},
			},
		}})
		must(tr.t, err)
	}
	return []string{
		"source_table: " + tr.rig.Database + ".theirs_raw", "target_table: " + tr.rig.Database + ".theirs",
		"day_column: dt", "filters: {bucket_name: foo-bucket}",
	}
}

func stringColumns(names ...string) (columns []types.Column) {
	for _, name := range names {
		columns = append(columns, types.Column{Name: &name, Type: aws.String("string")})
	}
	return columns
}

func (ownTables) objectKey(n int) string {
	return fmt.Sprintf("bucket_name=foo-bucket/dt=%s/%02d.csv", day, n)
}

// content leaves the second field out of a broken record, which makes it NULL.
func (o ownTables) content(records []record) (text []byte) {
	for _, r := range records {
		values := o.rowOf(0, r)
		text = fmt.Appendln(text, strings.TrimSuffix(values.id+","+values.key, ","))
	}
	return text
}

func (o ownTables) rowOf(_ int, r record) row {
	values := row{id: r.sharedID, key: r.key}
	if o.unique {
		values.id = r.uniqueID
	}
	if r.broken {
		values.key = ""
	}
	return values
}

func (ownTables) formatName() string { return "a user's own" }

func (ownTables) name(*trial) string { return "theirs" }

func (ownTables) columns() columns { return columns{id: "requestid", key: "item"} }

func (ownTables) inPlace(*trial) string { return "bucket_name = 'foo-bucket' AND dt = '" + day + "'" }

func (ownTables) sourceTable(*trial, query) string { return "theirs_raw" }

// tooBig holds for a write that is narrowed neither to some files nor to some hashes.
func (ownTables) tooBig(_ *trial, q query) bool {
	return q.write > 0 && !strings.Contains(q.SQL, `"$path"`) && !strings.Contains(q.SQL, "bitwise_and")
}
