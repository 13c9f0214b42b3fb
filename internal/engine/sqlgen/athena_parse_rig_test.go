//go:build rig

package sqlgen

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/glue"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/lines"
	"github.com/daybook/daybook/internal/source/loggen"
	"github.com/daybook/daybook/test/rig"
)

func TestAthenaParsesAsGoDoes(t *testing.T) {
	r := rig.Start(t)
	f, _ := format.Lookup("s3access")
	query := athenaParsed(f, nil, createLinesTable(t, r))
	objects := awkwardObjects(t)
	for name, content := range objects {
		r.Put(t, "raw/"+name, content)
	}

	t.Run("columns and types", func(t *testing.T) {
		typeNames := map[schema.Type]string{
			schema.String: "varchar", schema.Int: "integer", schema.BigInt: "bigint", schema.Timestamp: "timestamp(3)",
		}
		var calls, want []string
		for _, column := range f.TableColumns() {
			calls, want = append(calls, "typeof("+Ident(column.Name)+")"), append(want, typeNames[column.Type])
		}
		for i, got := range r.Query(t, "SELECT "+strings.Join(calls, ", ")+" FROM ("+query+") LIMIT 1")[0] {
			if got.String != want[i] {
				t.Errorf("%s is %s, want %s", calls[i], got.String, want[i])
			}
		}
	})

	t.Run("one match per line", func(t *testing.T) {
		for _, use := range []string{
			"%s",
			"SELECT source_object, count(unparsed_line), sum(line_checksum) FROM (%s) GROUP BY 1",
			"SELECT * FROM (%s) WHERE requestid IS NOT NULL",
			"SELECT *, row_number() OVER (PARTITION BY source_object, line_checksum) FROM (%s)",
		} {
			plan := r.Query(t, "EXPLAIN "+fmt.Sprintf(use, query))[0][0].String
			if n := strings.Count(plan, "regexp_replace("); n != 1 {
				t.Errorf("%s: the plan matches %d times", use, n)
			}
		}
	})

	t.Run("rows and checksums", func(t *testing.T) {
		var want [][]sql.NullString
		for name, content := range objects {
			want = append(want, parseInGo(t, f, name, content)...)
		}
		compareParsed(t, f.TableColumns(), r.Query(t, query), want)
	})
}

// createLinesTable returns a SELECT of the lines under raw/.
func createLinesTable(t *testing.T, r *rig.Rig) string {
	t.Helper()
	if _, err := r.Glue.CreateDatabase(t.Context(), &glue.CreateDatabaseInput{DatabaseInput: &types.DatabaseInput{Name: &r.Database}}); err != nil {
		t.Fatal(err)
	}
	_, err := r.Glue.CreateTable(t.Context(), &glue.CreateTableInput{DatabaseName: &r.Database, TableInput: &types.TableInput{
		Name:      aws.String("raw"),
		TableType: aws.String("EXTERNAL_TABLE"),
		StorageDescriptor: &types.StorageDescriptor{
			Columns:      []types.Column{{Name: aws.String("line"), Type: aws.String("string")}},
			Location:     aws.String(r.URL("raw/")),
			InputFormat:  aws.String("org.apache.hadoop.mapred.TextInputFormat"),
			OutputFormat: aws.String("org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat"),
			SerdeInfo: &types.SerDeInfo{
				SerializationLibrary: aws.String("org.apache.hadoop.hive.serde2.RegexSerDe"),
				Parameters:           map[string]string{"input.regex": "(?s)(.*)"},
			},
		},
	}})
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf(`SELECT substr("$path", %d) AS "source_object", "line" FROM "raw" WHERE %s`, len(r.URL("raw/"))+1, athenaNotBlank)
}

func awkwardObjects(t *testing.T) map[string][]byte {
	t.Helper()
	objects := maps.Collect(loggen.Objects(loggen.Spec{Seed: 1, Day: "2024-01-01", Lines: 2000, Objects: 2, GzipEvery: 2, UnparsedEvery: 50}))
	g := loggen.New(2, "2024-01-01", 8000)
	for range 8000 {
		objects["odd"] = g.AppendOddLine(objects["odd"])
	}
	objects["spaces and quotes"] = spacesAndQuotes()
	objects["utf8"] = everyKindOfByteSequence()
	objects["long"] = longLines()
	for i, text := range []string{
		"a\nb\r\nc\rd\n\re\r", "\n \t \n a \nt\n\\\n\x0c\n\x0b\n\u00a0\n\x00\n\\N\n\t", "\ufeff", "\ufeff\n\ufeffa", "\ufeff\ufeffa",
		"\ufeff \na", "\xef\xbb", "a", "a\xe2\x82", "",
	} {
		objects[fmt.Sprint("text", i)] = []byte(text)
		var members bytes.Buffer
		for _, part := range []string{text[:len(text)/2], text[len(text)/2:]} {
			w := gzip.NewWriter(&members)
			if _, err := io.WriteString(w, part); err != nil || w.Close() != nil {
				t.Fatal("cannot compress")
			}
		}
		objects[fmt.Sprint("text", i, ".gz")] = members.Bytes()
	}
	paths, _ := filepath.Glob(filepath.Join("..", "..", "..", "shared", "samples", "s3access", "*"))
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		objects[filepath.Base(path)] = content
	}
	return objects
}

// spacesAndQuotes has a line with a requester of several words: cut at each byte, and with more at each word's end.
func spacesAndQuotes() (text []byte) {
	const line = `o b [01/Jan/2024:00:00:00 +0000] i arn:aws:iam::cloudfront:user/CloudFront Origin Access Identity E1 d REST.GET.OBJECT k ` +
		`"u" 200 - 1 2 3 4 "r" "a" v h SigV4 c AuthHeader e TLSv1.3 - - `
	for i := range line {
		text = append(text, line[:i+1]+"\n"...)
		for _, more := range []string{`"`, ` x`, ` A.B`, ` 1 2 3 4 5`, `x`, `.5`, `٣`, `99999999999999999999`} {
			if line[i] == ' ' {
				text = append(text, line[:i]+more+line[i:]+"\n"...)
			}
		}
	}
	return text
}

// everyKindOfByteSequence joins up to four bytes from the edges of UTF-8's ranges, within and at the end of a line.
func everyKindOfByteSequence() (text []byte) {
	leads := []byte("\x80\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xec\xed\xee\xef\xf0\xf1\xf3\xf4\xf5\xf7\xf8\xff")
	followers := []byte("\na\x80\x8f\x90\x9f\xa0\xbf\xc2\xe1\xf1")
	for _, first := range leads {
		for _, second := range followers {
			for _, third := range followers {
				for _, fourth := range followers {
					text = append(text, first, second, third, fourth, '|')
				}
			}
		}
	}
	return text
}

// longLines are at and just past the longest that parse, and made to send a pattern backtracking.
func longLines() (text []byte) {
	const start = `o b [01/Jan/2024:00:00:00 +0000] i r d o k "`
	const client = start + `u" 200 - 1 2 3 4 "`
	for _, c := range [][3]string{
		{client + `r" "`, "x", `" v`}, {client + `r" "`, "é", `" v`}, {client + `r" "a" v`, " ", ""}, {client, `" "`, ""},
		{client, `" x`, ""}, {client + `"`, " ", ""}, {start, `" 1 - 1 1 1 1 "x`, ""}, {start, `" 1 `, ""}, {"", " ", "x"}, {"o ", "b", ""},
		{client, `" "x" v h - `, ""}, {client, `" - v h `, ""}, {"o b [", "x", ""}, {start + `u" OK - 1 2 3 4`, " ", ""},
	} {
		repeats := (format.MaxParsedBytes - len(c[0]) - len(c[2])) / len(c[1])
		for _, n := range []int{repeats, repeats + 1} {
			text = append(text, c[0]+strings.Repeat(c[1], n)+c[2]+"\n"...)
		}
	}
	return text
}

func parseInGo(t *testing.T, f *format.Format, name string, content []byte) (rows [][]sql.NullString) {
	t.Helper()
	r, err := lines.NewReader(bytes.NewReader(content), lines.Encoding{})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	all := make([]format.Value, len(f.TableColumns()))
	for {
		line, err := r.Next()
		if errors.Is(err, io.EOF) {
			return rows
		} else if err != nil {
			t.Fatal(err)
		}
		f.TableRow(format.Record{Text: line}, []byte(name), lines.Checksum(line), all)
		row := make([]sql.NullString, len(all))
		for i, column := range f.TableColumns() {
			switch v := all[i]; {
			case v.Null:
			case column.Type == schema.String:
				row[i] = sql.NullString{Valid: true, String: string(v.Text)}
			case column.Type == schema.Timestamp:
				row[i] = sql.NullString{Valid: true, String: time.UnixMilli(v.Int).UTC().Format("2006-01-02 15:04:05.000")}
			default:
				row[i] = sql.NullString{Valid: true, String: strconv.FormatInt(v.Int, 10)}
			}
		}
		rows = append(rows, row)
	}
}

func compareParsed(t *testing.T, columns []schema.Column, got, want [][]sql.NullString) {
	t.Helper()
	object := slices.Index(schema.NamesOf(columns), schema.SourceObject)
	identity := func(row []sql.NullString) string { return row[object].String + " " + row[object+1].String }
	for _, rows := range [][][]sql.NullString{got, want} {
		slices.SortFunc(rows, func(a, b []sql.NullString) int { return strings.Compare(identity(a), identity(b)) })
	}
	for i := range min(len(got), len(want)) {
		if identity(got[i]) != identity(want[i]) {
			t.Fatalf("Trino has the row %s where Go has %s", identity(got[i]), identity(want[i]))
		}
		for j, column := range columns {
			if g, w := got[i][j], want[i][j]; g != w {
				t.Fatalf("%s: %s is %.200q (set: %v) on Trino, %.200q (set: %v) in Go",
					identity(want[i]), column.Name, g.String, g.Valid, w.String, w.Valid)
			}
		}
	}
	if len(got) != len(want) || len(got) == 0 {
		t.Errorf("Trino has %d rows, Go has %d", len(got), len(want))
	}
}
