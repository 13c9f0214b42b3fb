package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/schema"
)

func nullableField(name string, kind arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: kind, Nullable: true}
}

func parquetOf(t *testing.T, fields []arrow.Field, rows string, options ...parquet.WriterProperty) []byte {
	t.Helper()
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(rows))
	if err != nil {
		t.Fatal(err)
	}
	var content bytes.Buffer
	w, err := pqarrow.NewFileWriter(batch.Schema(), &content, parquet.NewWriterProperties(options...), pqarrow.DefaultWriterProps())
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(w.Write(batch), w.Close()); err != nil {
		t.Fatal(err)
	}
	return content.Bytes()
}

func parquetLines(r io.Reader) (records []string, err error) {
	err = (&Format{Parquet: true}).Records(r, func(record Record) error {
		records = append(records, string(record.Text))
		return nil
	})
	return records, err
}

// randomValue returns a value of the type as Arrow reads it from JSON, and as a record should have it.
func randomValue(r *rand.Rand, kind arrow.DataType) (written, want any) {
	if r.IntN(6) == 0 {
		return nil, nil
	}
	switch kind := kind.(type) {
	case *arrow.StructType:
		in, out := map[string]any{}, map[string]any{}
		for _, field := range kind.Fields() {
			if w, v := randomValue(r, field.Type); w != nil {
				in[field.Name], out[strings.ToLower(field.Name)] = w, v
			}
		}
		return in, out
	case *arrow.MapType:
		in, out := []any{}, map[string]any{}
		for i := range r.IntN(3) {
			w, v := randomValue(r, kind.ItemType())
			key := fmt.Sprint(`K"`, i)
			in, out[key] = append(in, map[string]any{"key": key, "value": w}), v
		}
		return in, out
	case *arrow.ListType:
		in, out := []any{}, []any{}
		for range r.IntN(4) {
			w, v := randomValue(r, kind.Elem())
			in, out = append(in, w), append(out, v)
		}
		return in, out
	case *arrow.StringType:
		text := make([]rune, r.IntN(30))
		for i := range text {
			text[i] = []rune("ab \"\\\n\x00\x1f{é😀")[r.IntN(11)]
		}
		written = string(text)
	case *arrow.BinaryType:
		written = []string{"", "/w==", "AAEC"}[r.IntN(3)]
	case *arrow.BooleanType:
		written = r.IntN(2) == 0
	case *arrow.Int32Type:
		written = float64(int32(r.Uint32()))
	case *arrow.Float64Type:
		written = math.Ldexp(r.NormFloat64(), r.IntN(200)-100)
	case *arrow.Decimal128Type:
		n := r.IntN(2e4) - 1e4
		return fmt.Sprintf("%.3f", float64(n)/1000), float64(n) / 1000
	case *arrow.Date32Type:
		written = time.Unix(r.Int64N(4e9)-1e9, 0).UTC().Format(time.DateOnly)
	default:
		at := time.UnixMicro(r.Int64N(4e15) - 1e15).UTC()
		return at.Format(time.RFC3339Nano), at.Round(time.Millisecond).Format("2006-01-02T15:04:05.000Z")
	}
	return written, written
}

func TestParquetRowsReadBack(t *testing.T) {
	text, number := arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int32
	row := arrow.StructOf(nullableField("Text", text), nullableField("n", number), nullableField("x", arrow.PrimitiveTypes.Float64),
		nullableField("ok", arrow.FixedWidthTypes.Boolean), nullableField("raw", arrow.BinaryTypes.Binary),
		nullableField("price", &arrow.Decimal128Type{Precision: 20, Scale: 3}), nullableField("on", arrow.FixedWidthTypes.Date32),
		nullableField("at", arrow.FixedWidthTypes.Timestamp_us), nullableField("grid", arrow.ListOf(arrow.ListOf(number))),
		nullableField("deep", arrow.MapOf(text, arrow.ListOf(arrow.StructOf(nullableField("A", text), nullableField("b", arrow.ListOf(text)))))))
	for seed, codec := range []compress.Compression{compress.Codecs.Uncompressed, compress.Codecs.Snappy, compress.Codecs.Gzip, compress.Codecs.Zstd} {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		var written, want []any
		for len(want) < 1000 {
			if w, v := randomValue(r, row); w != nil {
				written, want = append(written, w), append(want, v)
			}
		}
		rows, err := json.Marshal(written)
		if err != nil {
			t.Fatal(err)
		}
		got, err := parquetLines(bytes.NewReader(parquetOf(t, row.Fields(), string(rows), parquet.WithCompression(codec),
			parquet.WithDictionaryDefault(seed == 2), parquet.WithDataPageSize(300), parquet.WithBatchSize(20), parquet.WithMaxRowGroupLength(700))))
		if err != nil || len(got) != len(want) {
			t.Fatalf("seed %d: %d rows, %v", seed, len(got), err)
		}
		for i, line := range got {
			var value any
			if err := json.Unmarshal([]byte(line), &value); err != nil || !reflect.DeepEqual(value, want[i]) {
				t.Fatalf("seed %d, row %d: got %s (%v), want %v", seed, i, line, err, want[i])
			}
		}
	}
}

// Stored checksums depend on these bytes.
func TestParquetRecordsAndColumns(t *testing.T) {
	content := parquetOf(t, []arrow.Field{
		nullableField("User Name", arrow.BinaryTypes.String), nullableField("user_name", arrow.PrimitiveTypes.Uint64), nullableField("day", arrow.FixedWidthTypes.Date32),
		nullableField("x", arrow.ListOf(arrow.PrimitiveTypes.Float64)), nullableField("at", arrow.FixedWidthTypes.Timestamp_us),
	}, `[{"User Name":"a\"\n","user_name":"18446744073709551615","day":"2024-02-29","x":[200,0.5,1e15,5e-324,"NaN",null],"at":"2024-01-01T00:00:00.0015Z"},{}]`)
	got, err := parquetLines(bytes.NewReader(content))
	if want := []string{
		`{"user name":"a\"\u000A","user_name":18446744073709551615,"day":"2024-02-29","x":[200,0.5,1e+15,4.9e-324,"NaN",null],"at":"2024-01-01T00:00:00.002Z"}`, `{}`,
	}; err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %s, %v", got, err)
	}
	header, err := ParquetHeader(func(int64) ([]byte, error) { return content, nil })
	if err != nil {
		t.Fatal(err)
	}
	columns := ParquetColumns(header)
	if want := []ColumnSpec{
		{"user_name", "string", "user name"}, {"user_name_2", "string", "user_name"}, {"log_day", "date", "day"}, {"x", "json", ""}, {"at", "timestamp", ""},
	}; !slices.Equal(columns, want) {
		t.Fatalf("got %v", columns)
	}
	f, err := New(Spec{Name: "parquet", Columns: columns})
	if err != nil {
		t.Fatal(err)
	}
	if row := make([]Value, len(columns)+1); !f.Parse([]byte(got[0]), row) || string(row[0].Text) != "a\"\n" || row[4].Int != 1704067200002 || !row[5].Null {
		t.Errorf("got %v", row)
	}
}

func TestParquetValuesAreExactThoughItsRecordIsNot(t *testing.T) {
	nanos := &arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "UTC"}
	content := parquetOf(t, []arrow.Field{nullableField("s", arrow.BinaryTypes.String), nullableField("at", nanos), nullableField("old", nanos)},
		`[{"s":"caf~~","at":"2024-01-01T23:59:59.999999001Z","old":"1969-12-31T23:59:59.9999Z"},{"s":"b","at":"2024-01-01T00:00:00.001Z"}]`)
	f, err := New(Spec{Name: "parquet", Columns: []ColumnSpec{{Name: "at", Type: "timestamp"}, {Name: "s", Type: "int"}}})
	require.NoError(t, err)
	var got [][]any
	require.NoError(t, f.Records(bytes.NewReader(bytes.ReplaceAll(content, []byte("caf~~"), []byte("caf\xe9\xe9"))), func(r Record) error {
		row := make([]Value, len(f.TableColumns()))
		f.TableRow(r, nil, 0, row)
		found, _ := f.FindTime(Record{Text: []byte(`{"at":"2024-01-02T00:00:00Z"}`), Exact: r.Exact})
		require.Equal(t, 2, found.Day(), "an undated object keeps its day")
		got = append(got, []any{string(r.Text), string(r.Original), row[0].Int, row[6].Int, string(row[2].Text), string(row[3].Text)})
		return nil
	}))
	const exact, plain = `","at":"2024-01-01T23:59:59.999999001Z","old":"1969-12-31T23:59:59.9999Z"}`, `{"s":"b","at":"2024-01-01T00:00:00.001Z"}`
	require.Equal(t, [][]any{{
		`{"s":"caf` + "\uFFFD" + `","at":"2024-01-02T00:00:00.000Z","old":"1970-01-01T00:00:00.000Z"}`, `{"s":"caf` + "\xe9\xe9" + exact,
		int64(1704153599999), int64(999001), `{"old":"1969-12-31T23:59:59.9999Z"}`, `{"s":"caf` + "\uFFFD" + exact,
	}, {plain, "", int64(1704067200001), int64(0), "", plain}}, got)
}

func TestParquetLargerThanMemory(t *testing.T) {
	row := `{"a":"` + strings.Repeat("x", maxParquetInMemory/4) + `"}`
	content := parquetOf(t, []arrow.Field{nullableField("a", arrow.BinaryTypes.String)}, "["+strings.Repeat(row+",", 4)+row+"]", parquet.WithDictionaryDefault(false))
	if got, err := parquetLines(bytes.NewReader(content)); err != nil || !slices.Equal(got, slices.Repeat([]string{row}, 5)) {
		t.Errorf("%d rows, %v", len(got), err)
	}
	dropped := errors.New("dropped")
	if _, err := parquetLines(io.MultiReader(bytes.NewReader(content), iotest.ErrReader(dropped))); !errors.Is(err, dropped) {
		t.Errorf("got %v", err)
	}
	t.Setenv("TMPDIR", t.TempDir()+"/absent")
	if _, err := parquetLines(bytes.NewReader(content)); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("got %v", err)
	}
}

func TestParquetRefusals(t *testing.T) {
	number := nullableField("n", arrow.PrimitiveTypes.Int32)
	good := parquetOf(t, []arrow.Field{number}, "["+strings.Repeat(`{"n":1},`, 36)+"{}]")
	// The footer has the counts of rows and values as 64-bit Thrift fields, doubled.
	claiming := func(rows byte) []byte { return bytes.ReplaceAll(good, []byte{0x16, 2 * 37}, []byte{0x16, 2 * rows}) }
	deep := number
	for range schema.MaxTypeDepth {
		deep = nullableField("s", arrow.StructOf(deep))
	}
	for want, content := range map[string][]byte{
		"not Parquet":               []byte(`{"n":1}`),
		"cut short":                 good[:len(good)-1],
		"fewer rows":                claiming(38),
		"more rows":                 claiming(36),
		"nests more than":           parquetOf(t, []arrow.Field{deep}, "[]"),
		"is there twice":            parquetOf(t, []arrow.Field{number, nullableField("N", number.Type)}, "[]"),
		`"t" has the Parquet type`:  parquetOf(t, []arrow.Field{nullableField("t", arrow.FixedWidthTypes.Float16)}, "[]"),
		"neither strings nor integ": parquetOf(t, []arrow.Field{nullableField("m", arrow.MapOf(arrow.PrimitiveTypes.Float64, number.Type))}, "[]"),
	} {
		if _, err := parquetLines(bytes.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	if got, err := parquetLines(strings.NewReader("")); got != nil || err != nil {
		t.Errorf("an empty object gave %v, %v", got, err)
	}
}

// Stored checksums depend on these bytes too.
func TestParquetTimesOfDayAndUUIDs(t *testing.T) {
	content := parquetOf(t, []arrow.Field{
		nullableField("ms", arrow.FixedWidthTypes.Time32ms), nullableField("us", arrow.FixedWidthTypes.Time64us),
		nullableField("ns", arrow.ListOf(arrow.FixedWidthTypes.Time64ns)), nullableField("id", extensions.NewUUIDType()),
	}, `[{"ms":"10:20:30.010","us":"00:00:00","ns":["23:59:59.999999999"],"id":"00112233-4455-6677-8899-aabbccddeeff"},{"ms":86400000}]`)
	got, err := parquetLines(bytes.NewReader(content))
	require.NoError(t, err)
	require.Equal(t, []string{
		`{"ms":"10:20:30.01","us":"00:00:00","ns":["23:59:59.999999999"],"id":"00112233-4455-6677-8899-aabbccddeeff"}`, `{"ms":"24:00:00"}`,
	}, got)
	header, err := ParquetHeader(func(int64) ([]byte, error) { return content, nil })
	require.NoError(t, err)
	for _, field := range header.Parquet {
		require.True(t, field.BeyondQueries(), field.Name)
	}
}
