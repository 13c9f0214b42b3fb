package format_test

import (
	"maps"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

var s3access, _ = format.Lookup("s3access")

const fullLine = `owner bucket [06/Feb/2019:00:00:38 +0000] 192.0.2.3 alice ID REST.GET.OBJECT a/b "GET /a/b HTTP/1.1" ` +
	`206 Code 11 12 13 14 "https://example.com/" "curl/8 (x)" v1 host= SigV4 AES AuthHeader s3.example.com TLSv1.3 arn Yes us-east-1`

const originIdentity = "arn:aws:iam::cloudfront:user/CloudFront Origin Access Identity E1MADEUP00001"

// record maps the columns that are not NULL to their text.
type record map[string]string

var fullRecord = record{
	"bucketowner": "owner", "bucket_name": "bucket", "requestdatetime": "2019-02-06T00:00:38Z", "remoteip": "192.0.2.3",
	"requester": "alice", "requestid": "ID", "operation": "REST.GET.OBJECT", "key": "a/b", "request_uri": "GET /a/b HTTP/1.1",
	"httpstatus": "206", "errorcode": "Code", "bytessent": "11", "objectsize": "12", "totaltime": "13", "turnaroundtime": "14",
	"referrer": "https://example.com/", "useragent": "curl/8 (x)", "versionid": "v1", "hostid": "host=", "sigv": "SigV4",
	"ciphersuite": "AES", "authtype": "AuthHeader", "endpoint": "s3.example.com", "tlsversion": "TLSv1.3",
	"accesspointarn": "arn", "aclrequired": "Yes", "sourceregion": "us-east-1",
}

func newRow() []format.Value { return make([]format.Value, len(s3access.Columns)+1) }

func parse(line string) (record, bool) {
	row := newRow()
	for i := range row {
		row[i] = format.Value{Text: []byte("stale"), Int: 99}
	}
	ok := s3access.Parse([]byte(line), row)
	got := record{}
	for i, column := range s3access.TableColumns()[:len(row)] {
		switch v := row[i]; {
		case v.Null:
		case column.Type == schema.String:
			got[column.Name] = string(v.Text)
		case column.Type == schema.Timestamp:
			got[column.Name] = time.UnixMilli(v.Int).UTC().Format(time.RFC3339)
		default:
			got[column.Name] = strconv.FormatInt(v.Int, 10)
		}
	}
	return got, ok
}

func TestOddFieldsMoveNoOtherColumn(t *testing.T) {
	const null = "NULL"
	const forged = `x" - fake SigV2 RC4 - evil TLSv1 - - - "GET / HTTP/1.1" 403 - 1 1 1 1 "-" "y`
	for name, c := range map[string]struct {
		old, new string
		changed  record
	}{
		"none":              {"", "", nil},
		"several spaces":    {" alice ", "   alice  ", nil},
		"trailing spaces":   {"us-east-1", "us-east-1  ", nil},
		"offset":            {"+0000", "+0530", record{"requestdatetime": "2019-02-05T18:30:38Z"}},
		"negative offset":   {"+0000", "-0800", record{"requestdatetime": "2019-02-06T08:00:38Z"}},
		"largest size":      {" 12 ", " 9223372036854775807 ", record{"objectsize": "9223372036854775807"}},
		"dashes":            {"206 Code 11", "- - -", record{"httpstatus": null, "errorcode": null, "bytessent": null}},
		"bare URI":          {`"GET /a/b HTTP/1.1"`, "-", record{"request_uri": null}},
		"bare client":       {`"https://example.com/" "curl/8 (x)"`, "- -", record{"referrer": null, "useragent": null}},
		"bare agent":        {`"curl/8 (x)"`, "-", record{"useragent": null}},
		"quoted dash":       {"curl/8 (x)", "-", record{"useragent": null}},
		"empty agent":       {"curl/8 (x)", "", record{"useragent": ""}},
		"quotes in the URI": {"/a/b HTTP", `/?f="a b" 1 HTTP`, record{"request_uri": `GET /?f="a b" 1 HTTP/1.1`}},
		"forging referrer":  {"https://example.com/", `a" - - b`, record{"referrer": `a" - - b`}},
		"forging agent":     {"curl/8 (x)", forged, record{"useragent": forged}},
		"spaced requester":  {"alice", originIdentity, record{"requester": originIdentity}},
		"spaced requester, no key or URI": {`alice ID REST.GET.OBJECT a/b "GET /a/b HTTP/1.1" 206 Code`, "al ice ID REST.GET.OBJECT - - 206 -",
			record{"requester": "al ice", "key": null, "request_uri": null, "errorcode": null}},
		"key like an operation":        {"a/b", "REST.PUT.OBJECT", record{"key": "REST.PUT.OBJECT"}},
		"host that ends in a quote":    {"s3.example.com", `evil"`, record{"endpoint": `evil"`}},
		"version that ends in a quote": {" v1 ", ` v" `, record{"versionid": `v"`}},
		"quoted field of tomorrow":     {"us-east-1", `us-east-1 "a" b`, record{"extra_fields": `"a" b`}},
		"fields of tomorrow":           {"us-east-1", `us-east-1 -  a "b c" `, record{"extra_fields": `-  a "b c"`}},
	} {
		t.Run(name, func(t *testing.T) {
			want := maps.Clone(fullRecord)
			maps.Copy(want, c.changed)
			maps.DeleteFunc(want, func(_, value string) bool { return value == null })
			if got, ok := parse(strings.Replace(fullLine, c.old, c.new, 1)); !ok || !maps.Equal(got, want) {
				t.Errorf("got %v, %q\nwant %q", ok, got, want)
			}
		})
	}
}

func TestOnlyTheWidthsThatS3WroteParse(t *testing.T) {
	line := fullLine
	for fields := 27; strings.Contains(line, " "); fields-- {
		want := fields
		if fields != 18 && fields < 22 {
			want = 0
		}
		if got, ok := parse(line); ok != (want > 0) || len(got) != want {
			t.Errorf("%s: got %v with %d columns, want %d", line, ok, len(got), want)
		}
		line = line[:strings.LastIndexByte(line, ' ')]
	}
}

func TestAValueThatDoesNotFitLeavesOnlyItsColumnNull(t *testing.T) {
	const at = "requestdatetime"
	for _, edit := range [][3]string{
		{"06/Feb", "31/Feb", at}, {"00:00:38", "24:00:00", at}, {"+0000", "+1401", at}, {"2019", "1899", at}, {"06/Feb/2019", "today", at},
		{" 206 ", " 2147483648 ", "httpstatus"}, {" 206 ", " OK ", "httpstatus"}, {" 14 ", " 1.5 ", "turnaroundtime"},
		{" 12 ", " 9223372036854775808 ", "objectsize"}, {" 12 ", " 18446744073709551617 ", "objectsize"},
	} {
		want := maps.Clone(fullRecord)
		delete(want, edit[2])
		if got, ok := parse(strings.Replace(fullLine, edit[0], edit[1], 1)); ok || !maps.Equal(got, want) {
			t.Errorf("%s: got %v, %q", edit[1], ok, got)
		}
	}
}

func TestALineOfDoubtfulShapeHasNoValues(t *testing.T) {
	for _, edit := range [][2]string{
		{"curl", strings.Repeat("x", format.MaxParsedBytes)}, {`1.1" 206`, `1.1 "a"" OK`}, {"00:38", "00owner bucket [06/Feb/2019:00:00:38"},
		{`Code 11 12 13 14`, `Co de 11 12 13 -`},
	} {
		if got, ok := parse(strings.Replace(fullLine, edit[0], edit[1], 1)); ok || len(got) > 0 {
			t.Errorf("%.30s: got %v with %d columns", edit[1], ok, len(got))
		}
	}
}

func TestASpaceInAnotherFieldMovesNothing(t *testing.T) {
	for _, edit := range [][2]string{
		{" a/b ", " a b "}, {" a/b ", " REST.PUT.OBJECT b "}, {"192.0.2.3", "192.0.2.3, 192.0.2.4"}, {"Code", "Co de"},
		{" v1 ", " v 1 "}, {"s3.example.com", "s3 example"},
	} {
		if got, ok := parse(strings.Replace(fullLine, edit[0], edit[1], 1)); ok || len(got) > 0 {
			t.Errorf("%s: got %q", edit[1], got)
		}
	}
}

func TestSpacedRequestersAreGuessed(t *testing.T) {
	if got := format.Guess([][]byte{[]byte(strings.Replace(fullLine, "alice", originIdentity, 1))}); got != "s3access" {
		t.Errorf("got %q", got)
	}
}

func TestParseDoesNotAllocate(t *testing.T) {
	line, row := []byte(fullLine+" extra"), newRow()
	if n := testing.AllocsPerRun(100, func() { s3access.Parse(line, row) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestFindTime(t *testing.T) {
	for line, want := range map[string]string{
		fullLine:                              "2019-02-06T00:00:38Z",
		"cut [01/Jan/2024:01:00:00 +0200":     "2023-12-31T23:00:00Z",
		"[31/Feb/2024:01:00:00 +0000] no day": "",
		"no time at all":                      "",
	} {
		got, ok := s3access.FindTime(format.Record{Text: []byte(line)})
		if ok != (want != "") || ok && got.Format(time.RFC3339) != want {
			t.Errorf("%s: got %v, %v; want %q", line, got, ok, want)
		}
	}
}
