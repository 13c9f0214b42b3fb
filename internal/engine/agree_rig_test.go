//go:build rig

package engine_test

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/store"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

const typedColumns = `columns: [{name: s}, {name: n, type: int}, {name: x, type: double}, {name: ok, type: boolean}, {name: d, type: date},` +
	` {name: t, type: timestamp}, {name: secs, type: timestamp_seconds}, {name: ms, type: timestamp_millis}`

// awkwardValues has a row of typedColumns for each value, which stands in every column in turn.
func awkwardValues(row func(column int, value string) string) string {
	var text strings.Builder
	for _, value := range strings.Split(`1|-0|+7| 8 |2147483648|1.5|.5e-3|1e999|NaN|0x10|1_0|TRUE|falſe|-|2024-02-29|2023-02-29|1899-12-31|2024-01-01T10:00|`+
		`2024-01-01 23:59:59.9999+05:30|2024-01-01T00:00:01,5 UTC|2024-01-01T00:00:00-0800|2024-01-01T24:00:00Z|2024-02-30T00:00:00Z|01/Jan/2024:00:00:38 -0100|`+
		`1704067200.1239|1.000000001|2024-01-01T00:00:00,123456789 -01|2024-01-01T00:00:00.1234567890Z|2024-01-01T00:00:00.123000Z|9999999999999|99999999999999|é`, "|") {
		for column := range 8 {
			text.WriteString(row(column, value) + "\n")
		}
	}
	return text.String()
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

var agreements = []struct {
	name     string
	settings []string
	objects  map[string]string
}{
	{"s3access", nil, map[string]string{"generated": string(Lines(1, 20))}},
	{"alb", nil, map[string]string{"odd": `http 2024-01-01T00:00:00.123456Z lb [::1]:80 - -1 -1 -1 400 - 0 1 "- http://x:80/a b - " "say \"hi\" "x"" - - - "-" "-" "-" - 2024-01-01T00:00:00Z "a" "-" "-" "-" "-" "-" "-" id "a" "b" "c" "new one" two` + "\n" +
		`http 2024-01-01T00:00:00Z lb 1.2.3.4 - -1 -1 -1 400 - 0 1 "GET" "" - - -` + "\n" + `http 2024-01-01T00:00:00Z lb 1.2.3.4:1 - -1 -1 -1 400 - 0 1 "GET / H" "cut a b c` + "\nshort\n"}},
	{"elb", nil, map[string]string{"tcp": `2024-01-01T00:00:00.1Z lb 1.2.3.4:5 6.7.8.9:0 0.001 0.0 0.0 - - 82 305 "- - - " "-" - -`}},
	{"nlb", nil, map[string]string{"short": "tls 1.0 2024-01-01T00:00:00 net/a b 1.2.3.4:5 6.7.8.9:443 5 2 98 246 - arn - c tlsv12 - d\n"}},
	{"cloudfront", nil, map[string]string{"own": "#Version: 1.0\r\n#Fields: c-ip date asn\r\n1.2.3.4\t2024-01-01\t7\r\n1.2.3.4\t2024-01-01\t7\tmore\r\n\t\t\r\n5.6.7.8\r\n", "only": "#Fields: date\n"}},
	{"vpcflow", nil, map[string]string{"own": "bytes start future\n1  1704067200 x\nbytes start future\n- - -\n", "bare": "2 1 eni-1 - - - - - - - 1704067200 1704067260 - NODATA\n"}},
	{"waf", nil, map[string]string{"joined": `{"timestamp":1704067200000,"webaclId":"a","httpSourceName":"-"}{"timestamp":1,"webaclId":"b","new":[1]}` + "\n" + `{"timestamp":1}`}},
	{"cloudtrail", nil, map[string]string{
		"events.gz": `{"Records":[{"eventTime":"2024-01-01T00:00:00Z","eventSource":"s3","eventName":"Put","userIdentity":{"arn":"a\/b","x":{"arn":"no"}},"requestParameters":{"k":"},{\"eventVersion\"","n":1.10}},` +
			` {"eventTime":"2024-01-01T00:00:01Z","eventName":"Get","readOnly":true,"userIdentity":null} ,{"eventTime":"2024-01-01T00:00:01Z","eventName":"Get","readOnly":true,"userIdentity":null},{}]}`,
		"none": `{"Records":[]}`,
	}},
	{"jsonl", []string{typedColumns + `, {name: deep, from: a.b.c}, {name: raw, type: json}]`}, map[string]string{
		"values": awkwardValues(func(column int, value string) string {
			return `{"` + strings.Fields("s n x ok d t secs ms")[column] + `":"` + value + `"}`
		}),
		"shapes.zst": strings.Join([]string{
			` { "S" : "\u00e9\n\ud83d\ude00" , "n" : 5 , "x":1E2, "ok":false, "other" : {"a": [1, "]"]} , "raw":"q"} `, `{"a":{"b":{"c":[1.50]}}}`, `{"a.b.c":"flat","a":[{"b":1}]}`,
			`{"s":null,"n":null,"raw":null}`, `{"s":""}`, `{"n":1,"N":2}`, `{"u":1,"u":2}`, `{}`, `[]`, `[{"n":1},{"n":2}]`, `{"n":3} {"n":4}`, `[1]`, `{"n":1,}`, `{"n":1}}`, `{'n':1}`, `{"n":01}`,
			`{"s":"cut`, "{\"s\":\"a\tb\"}", `text`, `{"raw":` + nested(format.MaxJSONDepth-1) + `}`, `{"raw":` + nested(format.MaxJSONDepth) + `}`,
		}, "\n"),
	}},
	{"csv", []string{typedColumns + `]`}, map[string]string{
		"values": "s,n,x,ok,d,t,secs,ms\n" + awkwardValues(func(column int, value string) string {
			return strings.Repeat(",", column) + `"` + value + `"` + strings.Repeat(",", 7-column)
		}),
		"saved": "\ufeffReport;;\r\n;;\r\nN; S ;Other\r\n1;\"a;\"\"b\"\"\";\"x;\"\r\n;;\r\n2;5\" disk;\r\n3;\"a\"b;\r\n4\r\n5;;;\r\n6;;;more\r\nN; S ;Other\r\n",
		"empty": "",
	}},
	{"regex", []string{`pattern: '(?i).*?\b(?P<level>warn|größe) (?:(?P<n>\d+)|n=(?P<n>\S+))(?: \[(?P<t>[^]]+)\])?(?P<word>\w{2,3})?'`, "columns: {n: int, t: timestamp}"}, map[string]string{
		"lines": "WARN 1 [2024-01-01 10:00:00] rest\néwarn 2abcd\nxwarn 3\nGRÖßE n=4\nwarn n=x\nwarn ٣\nwarn n=- $1\n",
	}},
}

func TestBothEnginesGiveTheSameColumns(t *testing.T) {
	kinds := []string{"transactional: false", "transactional: true"}
	for i, c := range agreements {
		t.Run(c.name, func(t *testing.T) {
			settingsOf := func(kind string) []string {
				return append([]string{"format: " + c.name, "allow_unparsed: true", kind}, c.settings...)
			}
			var misfits []engine.Misfits
			load := func(newBed Maker, kind string) (*Bed, []string) {
				b := newBed(t, settingsOf(kind)...)
				for name, text := range c.objects {
					b.Put(string(Day)+"/"+name, packed(t, name, []byte(text)))
				}
				putSamples(b, c.name)
				if line, ok := wholeLines[c.name]; ok {
					b.Put(string(Day)+"/damaged", damaged(line))
				}
				result := b.Run()
				require.Equal(t, day.Complete, result.State, result.Error)
				require.Greater(t, result.TargetRows, result.UnparsedRows)
				misfits = append(misfits, result.Misfits)
				require.Equal(t, misfits[0], result.Misfits)
				return b, rowsOf(b)
			}
			kind := kinds[i%2] // Athena is slow, so the formats take turns.
			onAthena, want := load(Athena, kind)

			// The local engine must also read every value of Athena's files: with no raw logs, a rebuild copies them.
			onAthena.SwitchTo(config.Local, settingsOf(kind)...)
			require.Equal(t, day.Complete, onAthena.Dataset.Audit(t.Context(), Day).State)
			Must(t, store.RemoveAll(t.Context(), onAthena.Raw, ""))
			before := onAthena.Files()
			rebuilt := onAthena.RunDay(workflows.DayInput{Dataset: Name, Day: string(Day), Replace: true})
			require.Equal(t, day.Complete, rebuilt.State, rebuilt.Error)
			require.NotEqual(t, before, onAthena.Files())
			requireSame(t, want, rowsOf(onAthena))

			_, inFolder := load(Local, kind)
			requireSame(t, want, inFolder)
			for _, kind := range kinds {
				b, inS3 := load(LocalOnS3, kind)
				requireSame(t, want, inS3)
				require.Empty(t, b.Rig.Athena.Queries())
			}
		})
	}
}

func requireSame(t *testing.T, athena, local []string) {
	t.Helper()
	onlyIn := func(a, b []string) []string {
		return slices.DeleteFunc(slices.Clone(a), func(row string) bool { _, found := slices.BinarySearch(b, row); return found })
	}
	require.Equal(t, onlyIn(athena, local), onlyIn(local, athena), "Athena's rows, then the local engine's")
	require.Len(t, local, len(athena))
}

var wholeLines = map[string]string{
	"alb": `h2 2024-01-01T00:00:00Z lb 1.2.3.4:5 - -1 -1 -1 301 - 0 1 "GET /a H" "ua" c TLSv1.2 arn:aws:g/n/0123456789abcdef "R" "d" "c" 10 ` +
		`2024-01-01T00:00:00Z "redirect" "/b" "-" "-" "-" "-" "-" TID_1 "-" "-" "-" 1.2.3.4`,
	"elb":        `2024-01-01T00:00:00Z lb 1.2.3.4:5 - -1 -1 -1 503 0 0 0 "GET /a H" "say \"hi\" now" c TLSv1.2`,
	"nlb":        `tls 2.0 2024-01-01T00:00:00 lb l 1.2.3.4:5 6.7.8.9:443 5 2 98 246 - arn - c tlsv12 - d h2 h2 "h2","x" 2024-01-01T00:00:00`,
	"cloudfront": "2024-01-01\t00:00:00\tFRA2" + strings.Repeat("\t1", 30),
	"vpcflow":    "2 1 eni-1 - - - - - - - 1704067200 1704067260 - NODATA",
}

// damaged has the line cut at each byte, and with a backslash, a quote or a space put in before each quote.
func damaged(line string) (text []byte) {
	for i := range line {
		text = append(text, line[:i+1]+"\n"...)
		for _, stray := range []string{`\`, `\\`, `"`, ` `, `\" `, `" `} {
			if line[i] == '"' {
				text = append(text, line[:i]+stray+line[i:]+"\n"...)
			}
		}
	}
	return text
}

func packed(t *testing.T, name string, data []byte) []byte {
	switch filepath.Ext(name) {
	case ".gz":
		return Gzip(data)
	case ".zst":
		encoder, err := zstd.NewWriter(nil)
		require.NoError(t, err)
		return encoder.EncodeAll(data, nil)
	}
	return data
}

func putSamples(b *Bed, name string) {
	paths, _ := filepath.Glob(filepath.Join("..", "..", "..", "shared", "samples", name, "*"))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		Must(b.T, err)
		if name == "cloudtrail" && b.Dataset.Drafter == nil { // Athena cannot read it indented.
			var line bytes.Buffer
			Must(b.T, json.Compact(&line, data))
			data = line.Bytes()
		}
		b.Put(string(Day)+"/"+filepath.Base(path), data)
	}
}

func rowsOf(b *Bed) (rows []string) {
	columns := b.Dataset.Lines.Format.TableColumns()
	var names []string
	for _, column := range columns {
		names = append(names, `"`+column.Name+`"`)
	}
	for _, row := range b.Query("SELECT " + strings.Join(names, ", ") + " FROM " + b.Table()) {
		var text strings.Builder
		for i, column := range columns {
			if row[i].Valid {
				text.WriteString(column.Name + "=" + spell(column.Type, row[i]) + " ")
			}
		}
		rows = append(rows, text.String())
	}
	slices.Sort(rows)
	return rows
}

// spell evens out how the engines print a value.
func spell(kind schema.Type, value sql.NullString) string {
	if x, err := strconv.ParseFloat(value.String, 64); kind == schema.Double && err == nil {
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
	if kind == schema.Timestamp {
		return strings.TrimRight(value.String, "0")
	}
	return strconv.Quote(value.String)
}

func TestAthenaNamesWhatItCannotRead(t *testing.T) {
	line := Lines(1, 2)
	for name, c := range map[string]struct{ setting, content, message string }{
		"gzip":      {"format: s3access", string(Gzip(line)), "end its key in .gz"},
		"zstd":      {"format: s3access", string(packed(t, "x.zst", line)), "end its key in .gz or .zst"},
		"twice.gz":  {"format: s3access", string(Gzip(Gzip(line))), "engine: local"},
		"bzip2":     {"format: s3access", "BZh91AY&SY\x00", "engine: local"},
		"plain.gz":  {"format: s3access", string(line), "as its suffix says"},
		"utf16":     {"format: s3access", "\xff\xfea\x00b\x00c\x00d\x00", "UTF-16"},
		"indented":  {"format: cloudtrail", "{\n \"Records\": []\n}\n", "spread over lines"},
		"multiline": {"format: csv\n    columns: {a: string}", "a\n\"x\ny\"\n", "not closed on its line"},
		"reordered": {"format: csv\n    columns: {a: string, b: string}", "a,b\n1,2\nB,A\n2,1\n", "second header"},
		"headers":   {"format: vpcflow", "bytes\n1\npackets\n2\n", "second header"},
	} {
		t.Run(name, func(t *testing.T) {
			b := Athena(t, c.setting, "allow_unparsed: true")
			b.Put(string(Day)+"/"+name, []byte(c.content))
			result := b.Run()
			require.Equal(t, day.Failed, result.State)
			require.Contains(t, result.Error, c.message)
			require.Contains(t, result.Error, string(Day)+"/"+name)
			require.Empty(t, b.Files())
		})
	}
}
