package format_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/daybook/daybook/internal/source/format"
)

func describeInferred(in format.Inferred) string {
	var parts []string
	if in.Separator != "" {
		parts = append(parts, "separator="+in.Separator)
	}
	if in.NoHeader {
		parts = append(parts, "headless")
	}
	for _, c := range in.Columns {
		parts = append(parts, strings.TrimSuffix(c.Name+":"+c.Type+"<"+c.From, "<"))
	}
	return strings.Join(parts, " ")
}

func TestInferTypesOnlyWhatFits(t *testing.T) {
	for values, want := range map[string]string{
		`1 -20 null`:                "bigint",
		`1 2.5 1e-3`:                "double",
		`9223372036854775807`:       "bigint",
		`1 9223372036854775808`:     "string",
		`0.5 9007199254740993`:      "string",
		`0.12345678901234567890123`: "string",
		`"1" "2"`:                   "string",
		`1 "x"`:                     "string",
		`true false`:                "boolean",
		`"true"`:                    "string",
		`null`:                      "string",
		`{"a":1} [2]`:               "json",
		`"2024-01-31"`:              "date",
		`"2024-02-30"`:              "string",
		`"2024-01-31T10:00:00Z"`:    "timestamp",
		`1704067200`:                "bigint",
	} {
		var samples [][]byte
		for value := range strings.FieldsSeq(values) {
			samples = append(samples, fmt.Appendf(nil, "{\"v\":%s}\n", value))
		}
		if got := describeInferred(format.Infer(format.Spec{Name: "jsonl"}, samples)); got != "v:"+want {
			t.Errorf("%s: got %s, want %s", values, got, want)
		}
	}
}

func TestInferredColumnsReadTheirSample(t *testing.T) {
	for _, c := range []struct{ format, text, want, warning string }{
		{"jsonl", `{"ts":1704067200,"createdAt":1704067200000}`, "ts:timestamp_seconds createdat:timestamp_millis", ""},
		{"jsonl", `{"day":1,"log_day":true}`, "log_day_2:bigint<day log_day:boolean", "is taken"},
		{"jsonl", "[\n {\n  \"a\": 1\n },\n {\n  \"b\": {\n   \"c\": 2\n  }\n }\n]", "a:bigint b:json", ""},
		{"csv", "zip,phone,hash,n\n01234,+4930,12e34,1\n99999,+4931,1,\n", "zip:string phone:string hash:string n:bigint", ""},
		{"csv", "Report\nUser Name;n\n\"a\nb\";1\nc;2\n", "user_name:string n:bigint", ""},
		{"csv", "Report,,\na,b,c\n1,2,3\n", "a:bigint b:bigint c:bigint", ""},
		{"csv", "2024-01-01;x\n2024-01-02;y\n", "separator=; headless column_1:date column_2:string", "no header"},
		{"csv", "a,b\nc,d\n", "a:string b:string", "may be data"},
		{"tsv", "a\tb\n1,5\t2\n", "a:double b:bigint", "decimal comma"},
		{format.Combined, `::1 - - [01/Jan/2024:00:00:00 +0100] "GET /\" HTTP/1.1" 200 5 "-" "curl"` + "\n" + `::1 - - [01/Jan/2024:00:00:00 +0100] "-" 408 -`,
			"client_ip:string ident:string remote_user:string request_time:timestamp request:string status:bigint bytes_sent:bigint referer:string user_agent:string", ""},
	} {
		in := format.Infer(format.SpecOf(c.format), [][]byte{[]byte(c.text)})
		if got, warnings := describeInferred(in), strings.Join(in.Warnings, " "); got != c.want || !strings.Contains(warnings, c.warning) || (c.warning == "") != (warnings == "") {
			t.Errorf("%s: got %s and the warnings %q, want %s and %q", c.text, got, warnings, c.want, c.warning)
		}
		f, err := format.New(in.Spec)
		if err != nil {
			t.Errorf("%s: %v", c.text, err)
			continue
		}
		row, records := make([]format.Value, len(f.Columns)+1), 0
		err = f.Records(strings.NewReader(c.text), func(record format.Record) error {
			if records++; !f.ParseRecord(record, row) || !row[len(f.Columns)].Null {
				t.Errorf("%s: %q is unparsed or has extra fields", c.text, record.Text)
			}
			return nil
		})
		if err != nil || records == 0 {
			t.Errorf("%s: %d records, %v", c.text, records, err)
		}
	}
}

func FuzzInferMakesAValidSpec(f *testing.F) {
	f.Add("{\"a b\":1,\"a_b\":2,\"\":3,\"日\":4,\"1\":5,\"a.b\":6}\nnoise\n{\"cut\":")
	f.Add("Day,day,,1x,\"\n1,2,3,4,5")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"jsonl", "csv", "tsv"} {
			in := format.Infer(format.Spec{Name: name}, [][]byte{[]byte(text)})
			if _, err := format.New(in.Spec); err != nil && len(in.Columns) > 0 {
				t.Errorf("%s: %v", describeInferred(in), err)
			}
		}
	})
}
