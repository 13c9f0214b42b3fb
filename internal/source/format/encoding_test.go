package format_test

import (
	"encoding/base64"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

// inUTF16 writes little-endian text, with half a surrogate pair for each ~.
func inUTF16(text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit == '~' {
			unit = 0xD800
		}
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

func TestARecordKeepsBytesThatAreNotValid(t *testing.T) {
	const lost = "\uFFFD"
	many := strings.Repeat("1,2\n", 30) // Past the lines that are read ahead with the header.
	for name, c := range map[string]struct {
		format, encoding, object string
		want                     []string // Each record's text and its own bytes, but for those of many.
	}{
		"lines":      {"s3access", "", "caf\xe9\r\n" + lost + "\nok\xe2\x82", []string{"caf" + lost, "caf\xe9", lost, "", "ok" + lost, "ok\xe2\x82"}},
		"CSV":        {"csv", "", "a,b\n\xe9,1\n" + many + "\xe8,1\né,1", []string{lost + ",1", "\xe9,1", lost + ",1", "\xe8,1", "é,1", ""}},
		"first line": {"vpcflow", "", "\xe9\nx", []string{lost, "\xe9", "x", ""}},
		"CSV over lines": {"csv", "", "a,b\n1,\"é\n\n\xe9\nx\"\n" + many + "2,\"\xe9\nx\"\n3,\"\xe9", []string{
			"1,\"é\n\n" + lost + "\nx\"", "1,\"é\n\n\xe9\nx\"", "2,\"" + lost + "\nx\"", "2,\"\xe9\nx\"", "3,\"" + lost, "3,\"\xe9",
		}},
		"JSON on one line": {"jsonl", "", "{\"a\":\"\xe2\x82\"} {\"a\":\"" + lost + "\"}{\"a\":\"\xff\"}", []string{
			`{"a":"` + lost + `"}`, "{\"a\":\"\xe2\x82\"}", `{"a":"` + lost + `"}`, "", `{"a":"` + lost + `"}`, "{\"a\":\"\xff\"}",
		}},
		"JSON over lines": {"cloudtrail", "", "{\"Records\": [\n{\"a\": 1},\n{\n\n \"a\": \"\xe9\"\n}]}\n{\n\"b\": \"\xe8\"}", []string{
			`{"a":1}`, "", `{"a":"` + lost + `"}`, "{\n\n \"a\": \"\xe9\"\n}", `{"b":"` + lost + `"}`, "{\n\"b\": \"\xe8\"}",
		}},
		"Windows-1252": {"csv", "Windows 1252", "a,b\ncaf\xe9,\x80\n\x81,\xe9", []string{"café,€", "", lost + ",é", "\x81,\xe9"}},
		// The second byte of 表 is a backslash.
		"Shift JIS": {"jsonl", "Shift JIS", "{\"a\":\"\x95\\\"}{\"a\":\"\x95\\\xff\"}", []string{
			`{"a":"表"}`, "", `{"a":"表` + lost + `"}`, "{\"a\":\"\x95\\\xff\"}",
		}},
		"UTF-8 mark": {"csv", "latin-1", "\uFEFFa,b\né,1", []string{"é,1", ""}},
		// The bytes of ੁ and Ā hold an LF between them.
		"UTF-16 mark": {"csv", "latin-1", inUTF16("\uFEFFa,b\r\nੁĀ😀," + lost + "\r\n1,\"x\n~\"\r\n"), []string{
			"ੁĀ😀," + lost, "", "1,\"x\n" + lost + "\"", inUTF16("1,\"x\n~\""),
		}},
		"UTF-16 by name": {"s3access", "UTF-16LE", inUTF16("some text\nx") + "y", []string{"some text", "", "x" + lost, "x\x00y"}},
	} {
		t.Run(name, func(t *testing.T) {
			spec := format.Spec{Name: c.format, Encoding: c.encoding}
			if _, isPreset := format.Lookup(c.format); !isPreset {
				spec.Columns = []format.ColumnSpec{{Name: "a"}, {Name: "b"}}
			}
			f := mustFormat(t, spec)
			row := make([]format.Value, len(f.TableColumns()))
			var got []string
			require.NoError(t, f.Records(iotest.OneByteReader(strings.NewReader(c.object)), func(r format.Record) error {
				f.TableRow(r, nil, 0, row)
				own, err := base64.StdEncoding.DecodeString(string(row[len(row)-1].Text))
				require.Equal(t, len(own) == 0, row[len(row)-1].Null)
				if string(r.Text) != "1,2" || len(own) > 0 {
					got = append(got, string(r.Text), string(own))
				}
				return err
			}))
			require.Equal(t, c.want, got)
		})
	}
}

func TestSpecsThatWouldLoseSomethingAreRefused(t *testing.T) {
	at := format.ColumnSpec{Name: "at", Type: "timestamp"}
	for want, spec := range map[string]format.Spec{
		"as in {name: log_at__nanos":      {Name: "csv", Columns: []format.ColumnSpec{at, {Name: "at" + schema.NanosSuffix}}},
		"as in {name: log_record__base64": {Name: "regex", Pattern: "(?P<record__base64>.*)"},
		`"ansi" is unknown: use`:          {Name: "alb", Encoding: "ansi"},
		`"iso-2022-kr" is unknown`:        {Name: "alb", Encoding: "iso-2022-kr"},
		"always UTF-8: remove it":         {Name: "parquet", Columns: []format.ColumnSpec{at}, Encoding: "gbk"},
	} {
		_, err := format.New(spec)
		require.ErrorContains(t, err, want)
	}
}

func TestARowCostsNoAllocation(t *testing.T) {
	f := mustFormat(t, format.Spec{Name: "alb", Encoding: "windows-1252"})
	row := make([]format.Value, len(f.TableColumns()))
	allocations := func(lines int) float64 {
		object := strings.Repeat(albLine+"\xe9\n", lines)
		return testing.AllocsPerRun(5, func() {
			require.NoError(t, f.Records(strings.NewReader(object), func(r format.Record) error {
				f.TableRow(r, nil, 0, row)
				return nil
			}))
		})
	}
	require.Less(t, allocations(1000), allocations(1)+100)
}
