//go:build rig

package athena_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	. "github.com/daybook/daybook/test/testbed"
)

func column(name string, kind arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: kind, Nullable: true}
}

// parquetFile puts bytes that are not UTF-8 in place of each ~~~.
func parquetFile(t *testing.T, int96 bool, rows string, fields ...arrow.Field) []byte {
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(rows))
	Must(t, err)
	var content bytes.Buffer
	w, err := pqarrow.NewFileWriter(batch.Schema(), &content, nil, pqarrow.NewArrowWriterProperties(pqarrow.WithDeprecatedInt96Timestamps(int96)))
	Must(t, err)
	Must(t, errors.Join(w.Write(batch), w.Close()))
	return bytes.ReplaceAll(content.Bytes(), []byte("~~~"), []byte("\xff\xe2\x82"))
}

func TestBothEnginesReadParquetAlike(t *testing.T) {
	text, is := arrow.BinaryTypes.String, arrow.PrimitiveTypes
	r := rand.New(rand.NewPCG(1, 2))
	doubles := `0,-0.0,100,1e-4,9.9e-5,1e15,999999999999999.9,5e-324,2e23,1e23,-5.684341886080802e-14,1.7976931348623157e308,"NaN","+Inf","-Inf",null`
	for range 300 {
		doubles += fmt.Sprint(",", math.Ldexp(r.NormFloat64(), r.IntN(200)-100))
	}
	first := parquetFile(t, false, `[{}, {},
		{"Text":"a\"\\\n\u0000é😀$1","n":-5,"at":"2024-01-01T10:00:00.001Z","ok":true,"f":0.1,"raw":"/wAB","price":"-0.050","day":"2024-02-29",
		 "u":4294967295,"w":"18446744073709551615","xs":[`+doubles+`],"tags":[{"key":"z","value":{"A":1}},{"key":"a\"","value":null},{"key":"b","value":{}}]},
		{"Text":"x","at":"1969-12-31T23:59:59.998Z","price":"12345678901234567.000","xs":[],"tags":[]}, {"n":3000000000}]`,
		column("Text", text), column("n", is.Int64), column("at", arrow.FixedWidthTypes.Timestamp_ms), column("ok", arrow.FixedWidthTypes.Boolean),
		column("f", is.Float32), column("raw", arrow.BinaryTypes.Binary), column("price", &arrow.Decimal128Type{Precision: 20, Scale: 3}),
		column("day", arrow.FixedWidthTypes.Date32), column("u", is.Uint32), column("w", is.Uint64), column("xs", arrow.ListOf(is.Float64)),
		column("tags", arrow.MapOf(text, arrow.StructOf(column("A", is.Int8)))))
	second := parquetFile(t, false, `[{"n":"7","user id":[{"key":1,"value":"a"}]}]`,
		column("n", text), column("user id", arrow.MapOf(is.Int32, text)))
	// Athena leaves these to the local engine.
	invalid := parquetFile(t, false, `[{"Text":"x~~~y"}]`, column("Text", text))
	fine := parquetFile(t, true, `[{"at":"2024-01-01T23:59:59.9996Z"},{"at":"2024-01-01T00:00:00.0014Z"}]`,
		column("at", arrow.FixedWidthTypes.Timestamp_ns))

	var tables [2][]string
	for i, bed := range []func(testing.TB, ...string) *Bed{Local, Athena} {
		b := bed(t, "format: parquet", `layout: "{yyyy}/{MM}/{dd}/"`, "columns: {text: string, n: int, at: timestamp}")
		b.Put("2024/01/01/a.parquet", first)
		b.Put("2024/01/01/b.parquet", second)
		b.Put("2024/01/01/c.parquet", invalid)
		b.Put("2024/01/01/d.parquet", fine)
		b.Put("2024/01/01/empty.parquet", nil)
		complete(b)
		b.RequireSelect(`SELECT max(at__nanos), count(record__base64) FROM `+b.Table(), "600000,1")
		tables[i] = b.Select("SELECT * FROM " + b.Table())
		slices.Sort(tables[i])
	}
	if len(tables[0]) != 9 || !slices.Equal(tables[0], tables[1]) {
		t.Fatalf("local:\n%s\nAthena:\n%s", strings.Join(tables[0], "\n"), strings.Join(tables[1], "\n"))
	}
}
