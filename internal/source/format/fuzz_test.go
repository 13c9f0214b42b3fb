package format_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/daybook/daybook/internal/source/format"
)

// comparableText leaves out what package lines rewrites before a parser sees it.
func comparableText(text string) bool {
	return len(text) < format.MaxParsedBytes && utf8.ValidString(text) && !strings.ContainsAny(text, "\r\x00\ufeff")
}

func FuzzCSVAgreesWithEncodingCSV(f *testing.F) {
	for _, seed := range []string{"1,2\n", "\"x,\"\"\n\n\",\n,\"y\"", "1\n1,2,3\n", "\"x\"y,\"", ",\na,b\n"} {
		f.Add(seed)
	}
	unsure := twoTexts(f, "csv")
	table := mustFormat(f, format.Spec{Name: "csv", Quote: `"`, Columns: []format.ColumnSpec{{Name: "a"}, {Name: "b"}}})
	f.Fuzz(func(t *testing.T, body string) {
		object := "a,b\n" + body
		_, refusal := rowsOf(t, unsure, object) // It may refuse, but not crash.
		lines, err := csv.NewReader(strings.NewReader(object)).ReadAll()
		if err != nil || !comparableText(body) {
			return
		}
		// Whether these are records depends on their quotes, which encoding/csv does not report.
		if slices.ContainsFunc(lines[1:], func(l []string) bool { return slices.Equal(l, lines[0]) || strings.TrimSpace(l[0]+l[1]) == "" }) {
			return
		}
		var rows []record
		for _, line := range lines[1:] {
			want := record{}
			for i, text := range line {
				if text != "" {
					want[lines[0][i]] = text
				}
			}
			rows = append(rows, want)
		}
		expectRows(t, table, object, rows...)
		if refusal == nil || !strings.Contains(refusal.Error(), "is ambiguous") {
			expectRows(t, unsure, object, rows...)
		}
	})
}

func FuzzJSONAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{`{"a":"\u00e9\"","b":[1,{"}":2}],"c":null}`, `{ "\u0061" : 1e3 , "x":{} }`, `{"a":1,"a":2}`, `{"a":`, `{}`} {
		f.Add(seed)
	}
	table := twoTexts(f, "jsonl")
	f.Fuzz(func(t *testing.T, text string) {
		row := make([]format.Value, 3)
		parsed := table.Parse([]byte(text), row)
		var members map[string]json.RawMessage
		if err := json.Unmarshal([]byte(text), &members); err != nil || members == nil {
			if parsed {
				t.Fatal("it parses, and is no JSON object")
			}
			return
		}
		if !comparableText(text) || strings.Count(text, "[")+strings.Count(text, "{") > format.MaxJSONDepth {
			return
		}
		want, others, repeated := record{}, map[string]bool{}, false
		seen := map[string]bool{}
		decoder := json.NewDecoder(strings.NewReader(text))
		for _, _ = decoder.Token(); decoder.More(); {
			token, _ := decoder.Token()
			var value json.RawMessage
			_ = decoder.Decode(&value) // The text is valid.
			key := strings.ToLower(token.(string))
			if key != "a" && key != "b" {
				others[token.(string)] = true
				continue
			}
			repeated, seen[key] = repeated || seen[key], true
			if decoded := string(value); decoded != "null" {
				_ = json.Unmarshal(value, &decoded) // Only a string changes.
				want[key] = decoded
			}
		}
		if parsed == repeated {
			t.Fatalf("parsed: %v, with a repeated column: %v", parsed, repeated)
		}
		if repeated {
			return
		}
		for i, key := range []string{"a", "b"} {
			if value, has := want[key]; row[i].Null == has || has && string(row[i].Text) != value {
				t.Errorf("%s is %+v, want %q", key, row[i], value)
			}
		}
		var extra map[string]json.RawMessage
		if err := json.Unmarshal(row[2].Text, &extra); (err != nil) != row[2].Null || len(extra) != len(others) {
			t.Fatalf("extra_fields is %q, want the keys %v", row[2].Text, others)
		}
		for key := range others {
			if !bytes.Equal(extra[key], members[key]) {
				t.Errorf("extra_fields has %q for %q, want %q", extra[key], key, members[key])
			}
		}
	})
}

func FuzzWrappedRecordsAgreeWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{`{"a":"]}"},{"b":[{}]}`, "\n{\n\"a\": 1\n} , {}\n", ``, `{},1`, `{"a":"\`} {
		f.Add(seed)
	}
	trail := mustFormat(f, format.Spec{Name: "cloudtrail"})
	compact := func(text []byte) string {
		var out bytes.Buffer
		_ = json.Compact(&out, text) // Malformed text gives "", which no record is.
		return out.String()
	}
	f.Fuzz(func(t *testing.T, body string) {
		var got, want []string
		err := trail.Records(strings.NewReader(`{"Records":[`+body+"]}"), func(r format.Record) error {
			got = append(got, compact(r.Text))
			return nil
		})
		var elements []json.RawMessage
		if json.Unmarshal([]byte("["+body+"]"), &elements) != nil || !comparableText(body) || strings.Count(body, "[")+strings.Count(body, "{") > format.MaxJSONDepth {
			return
		}
		for _, element := range elements {
			want = append(want, compact(element))
		}
		if slices.ContainsFunc(want, func(element string) bool { return element[0] != '{' }) {
			if err == nil {
				t.Fatalf("got %q, though not all are objects", got)
			}
		} else if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q and error %v, want %q", got, err, want)
		}
	})
}

// rowsOf fails the test if a record of the wrong shape keeps a value.
func FuzzPresetsSurviveAnyObject(f *testing.F) {
	for _, seed := range []string{
		`2015-11-07T18:45:33.5+01 elb 192.0.2.1:1 - 0.1 -1 1e3 200 - 0 1 "GET / HTTP/1.1" "a \" b" - - more`,
		"#Fields: date sc-bytes new\n2024-01-01\t1\tx\n", "start end new\n1.5 - x\n",
		`[{"timestamp":1,"webaclId":"x","httpRequest":{"uri":"/"}}]`, "{\n\"Records\":[{\"eventSource\":1,\"eventName\":2}]}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, object string) {
		for _, preset := range format.Presets() {
			if _, err := rowsOf(t, preset, object); err != nil && !strings.Contains(err.Error(), ": ") {
				t.Errorf("%s: %q names no fix", preset.Name, err)
			}
		}
	})
}
