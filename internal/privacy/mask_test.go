package privacy_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/loggen"
)

type masks = map[string]privacy.Mask

var maskKey = privacy.Key("0123456789abcdef")

// aliceHash is from: printf alice | openssl dgst -sha256 -hmac 0123456789abcdef
const aliceHash = "fdbf8b1cacd3d578e062d0e41104357d06aa63eca39f80b6fd7c83afedf1d44a"

// specOf takes each column as name, name:type or name:type:from.
func specOf(name string, columns ...string) format.Spec {
	spec := format.Spec{Name: name}
	for _, column := range columns {
		parts := strings.Split(column+"::", ":")
		spec.Columns = append(spec.Columns, format.ColumnSpec{Name: parts[0], Type: parts[1], From: parts[2]})
	}
	return spec
}

func formatOf(t testing.TB, spec format.Spec) *format.Format {
	t.Helper()
	f, err := format.New(spec)
	require.NoError(t, err)
	return f
}

// onlyRow returns the row of an object with one record, which must parse.
func onlyRow(t *testing.T, f *format.Format, object string) (row []format.Value, content []byte) {
	t.Helper()
	require.NoError(t, f.Records(strings.NewReader(object), func(record format.Record) error {
		require.Nil(t, row)
		record = record.Copy(func(text []byte) []byte { return []byte(string(text)) })
		row, content = make([]format.Value, len(f.TableColumns())), record.Content()
		require.True(t, f.TableRow(record, []byte("object"), 0, row), "it does not parse")
		return nil
	}))
	require.NotNil(t, row)
	return row, content
}

// maskedRow returns the values that are not NULL, with "" for those that are no text. It checks that JSON stays valid.
func maskedRow(t *testing.T, spec format.Spec, mask masks, object string) map[string]string {
	t.Helper()
	f := formatOf(t, spec)
	filter, err := privacy.NewFilter(privacy.Rules{Mask: mask}, f, maskKey)
	require.NoError(t, err)
	row, content := onlyRow(t, f, object)
	record := string(content)
	filter.Mask(row)
	require.Equal(t, record, string(content), "the record was changed")
	values := map[string]string{}
	for i, column := range f.TableColumns() {
		if row[i].Null {
			continue
		}
		values[column.Name] = string(row[i].Text)
		if f.JSON != nil && (i == len(f.Fields) || i < len(f.Fields) && f.Fields[i].Part == format.Verbatim) {
			require.True(t, json.Valid(row[i].Text), "%s is no JSON: %s", column.Name, row[i].Text)
		}
	}
	return values
}

func albRecord(client, url, agent, redirect string) string {
	return `https 2024-01-01T08:00:57.703323Z app/shop/50dc ` + client + ` 192.0.2.70:8080 0.000 0.522 0.000 200 200 512 1097 "GET ` + url +
		` HTTP/1.1" "` + agent + `" - - - "Root=1-6" "example.com" "-" 10 2024-01-01T08:00:57.181000Z "redirect" "` + redirect + `" "-" "-" "-" "-" "-"`
}

func TestAMaskedValueIsInNoColumn(t *testing.T) {
	const null = "(null)"
	for name, c := range map[string]struct {
		spec   format.Spec
		mask   masks
		object string
		gone   []string
		want   map[string]string
	}{
		"alb, with the address inside the query": {
			specOf("alb"), masks{"client_ip": privacy.TruncateIP, "request_url": privacy.StripQuery},
			albRecord("192.0.2.7:4711", "http://example.com/a?ip=192.0.2.7&token=s3cret", "probe (192.0.2.7)", "https://example.com/a?ip=192.0.2.7&token=s3cret"),
			[]string{"s3cret"},
			map[string]string{
				"client_ip": "192.0.2.0", "target_ip": "192.0.2.70", "request_url": "http://example.com/a", "request_proto": "HTTP/1.1",
				"user_agent": "probe (192.0.2.0)", "redirect_url": "https://example.com/a?",
			},
		},
		"alb, with IPv6 and a query inside another": {
			specOf("alb"), masks{"client_ip": privacy.TruncateIP, "request_url": privacy.StripQuery},
			albRecord("2001:db8:1:2::beef:4711", "http://example.com/2001%3adb8%3A1%3a2%3a%3abeef?q=a+b&t=s3cret", "-", "/login?next=%2F%3Fq%3Da%2Bb%26t%3Ds3cret"),
			[]string{"beef", "s3cret"},
			map[string]string{"client_ip": "2001:db8:1::", "request_url": "http://example.com/2001:db8:1::", "redirect_url": "/login?next=%2F%3F"},
		},
		"s3access": {
			specOf("s3access"), masks{"remoteip": privacy.Remove, "request_uri": privacy.StripQuery, "key": privacy.Hash},
			`owner bucket [06/Feb/2019:00:00:38 +0000] 192.0.2.7 - 3E57 REST.GET.OBJECT alice "GET /alice?Signature=s3cret HTTP/1.1" 200 - 113 - 7 - ` +
				`"http://192.0.2.7/?Signature=s3cret" "192.0.2.70" - host SigV4 ECDHE AuthHeader endpoint TLSv1.2 - - - 192.0.2.7:80`,
			[]string{"alice", "s3cret"},
			map[string]string{
				"remoteip": null, "key": aliceHash, "request_uri": "GET /" + aliceHash + " HTTP/1.1", "referrer": "http://***/?",
				"useragent": "192.0.2.70", "extra_fields": "***:80",
			},
		},
		"cloudfront, which encodes twice": {
			specOf("cloudfront"), masks{"c_ip": privacy.TruncateIP, "x_forwarded_for": privacy.TruncateIP, "cs_cookie": privacy.Remove},
			"#Fields: date c-ip x-forwarded-for cs(Cookie) cs-uri-query cs(User-Agent) new\n" +
				"2024-01-01\t192.0.2.7\t198.51.100.9,%20192.0.2.7\tid=alice%2540example.com\tc=id%253Dalice%2540example.com\tvia%2520198.51.100.9\tid=alice@example.com",
			[]string{"alice", "192.0.2.7", "100.9"},
			map[string]string{"x_forwarded_for": "198.51.100.0, 192.0.2.0", "cs_uri_query": "c=***", "cs_user_agent": "via%2520198.51.100.0", "extra_fields": "new=***"},
		},
		"cloudtrail": {
			specOf("cloudtrail"), masks{"useridentity_username": privacy.Hash, "sourceipaddress": privacy.TruncateIP},
			`{"Records":[{"eventTime":"2024-01-01T00:00:00Z","sourceIPAddress":"192.0.2.7","errorMessage":"user/alice may not","userAgent":"malice",` +
				`"userIdentity":{"userName":"alice","arn":"arn:aws:iam::1:user\/\u0061lice"},` +
				`"requestParameters":{"policy":"{\"ip\":\"192.0.2.7\\/32\",\"who\":\"\\u0061lice\"}"},"new":{"alice":1}}]}`,
			[]string{"192.0.2.7", "1lice", "/alice"},
			map[string]string{
				"useridentity_username": aliceHash, "useridentity_arn": "arn:aws:iam::1:user/" + aliceHash, "useragent": "malice",
				"extra_fields": `{"new":{"` + aliceHash + `":1}}`,
			},
		},
		"waf": {
			specOf("waf"), masks{"httprequest_clientip": privacy.TruncateIP, "httprequest_args": privacy.Remove},
			`{"timestamp":1704067200000,"webaclId":"acl","rateBasedRuleList":[{"limitValue":"192.0.2.7"}],` +
				`"httpRequest":{"clientIp":"192.0.2.7","args":"t=s3cret","headers":[{"value":"192.0.2.70, 192.0.2.7:443"}]}}`,
			[]string{"s3cret"},
			map[string]string{
				"httprequest":       `{"clientIp":"192.0.2.0","args":null,"headers":[{"value":"192.0.2.70, 192.0.2.0:443"}]}`,
				"ratebasedrulelist": `[{"limitValue":"192.0.2.0"}]`, "httprequest_args": null,
			},
		},
		"duplicate and escaped keys": {
			specOf("jsonl", "name::user.name"), masks{"name": privacy.Remove},
			`{"user":{"name":"al","N\u0041ME":"bo"},"USER":{"name":["cy"]},"name":"di"}`,
			nil, map[string]string{"name": null, "extra_fields": `{"user":{"name":null,"N\u0041ME":null},"USER":{"name":null},"name":"di"}`},
		},
		"numbers": {
			specOf("jsonl", "id:bigint:user.id", "user:json", "at:timestamp"), masks{"id": privacy.Remove, "at": privacy.Remove},
			`{"at":"2024-01-01T00:00:00.123456Z","user":{"id":4711},"owner":4711,"other":47110,"path":"/u/4711"}`,
			nil, map[string]string{"id": null, "at": null, "at__nanos": null, "user": `{"id":null}`, "extra_fields": `{"owner":"***","other":47110,"path":"/u/***"}`},
		},
		"a string in a column of type json": {
			specOf("jsonl", "user:json", "note"), masks{"user": privacy.Hash}, `{"user":"\u0061lice","note":"by alice"}`,
			nil, map[string]string{"user": `"` + aliceHash + `"`, "note": "by " + aliceHash},
		},
		"an object that stands twice": {
			specOf("jsonl", "user:json"), masks{"user": privacy.Remove}, `{"user":{"name":"alice"},"before":{"name":"alice"}}`,
			nil, map[string]string{"user": null, "extra_fields": `{"before":"***"}`},
		},
		"a holder with a mask of its own": {
			specOf("jsonl", "a:json", "b::a.user"), masks{"a": privacy.StripQuery, "b": privacy.Remove}, `{"a":{"user":"al","url":"/?x"}}`,
			[]string{"al"}, nil,
		},
		"one value inside another": {
			specOf("jsonl", "a", "b", "note"), masks{"a": privacy.Hash, "b": privacy.Remove}, `{"a":"alice","b":"alice@smith.example","note":"to alice@smith.example"}`,
			nil, map[string]string{"note": "to ***"},
		},
		"the ways to encode a URL": {
			specOf("jsonl", "name", "note"), masks{"name": privacy.Remove},
			`{"name":"Zoë O'Neil","note":"Zo%C3%AB+O%27Neil Zo%c3%ab%20O'Neil Zo%25C3%25AB%2520O%2527Neil Zo\\xC3\\xAB O'Neil 100%"}`,
			nil, map[string]string{"note": "*** *** *** *** 100%"},
		},
		"a backslash that is no escape": {
			specOf("csv", "user", "note"), masks{"user": privacy.Remove}, "user,note\n" + `tom,CORP\tom`,
			nil, map[string]string{"note": `CORP\***`},
		},
		"a list in JSON, and other spellings of an address": {
			specOf("jsonl", "ips", "note"), masks{"ips": privacy.TruncateIP},
			`{"ips":["::ffff:192.0.2.7","2001:DB8:1:0:0:0:0:BEEF"],"note":"192.0.2.7 [2001:db8:1::beef]:80 2001:db8:1::bee"}`,
			nil, map[string]string{"ips": "192.0.2.0, 2001:db8:1::", "note": "192.0.2.0 [2001:db8:1::]:80 2001:db8:1::bee"},
		},
		"csv, with quotes in a field that is no column": {
			specOf("csv", "name", "n"), masks{"name": privacy.Remove}, "name,n,note\n" + `"Al ""Ace"" Smith",1,"for Al ""Ace"" Smith"`,
			nil, map[string]string{"extra_fields": `note="for ***"`},
		},
		"extra_fields itself": {
			specOf("jsonl", "a"), masks{"extra_fields": privacy.Remove}, `{"a":"stays","user":"alice"}`,
			nil, map[string]string{"a": "stays", "extra_fields": null},
		},
		"regex, with one group inside another": {
			format.Spec{Name: "regex", Pattern: `(?P<peer>(?P<user>\w+)@\S+)`}, masks{"user": privacy.Hash}, "alice@host said alice",
			nil, map[string]string{"user": aliceHash, "peer": aliceHash + "@host", "extra_fields": "said " + aliceHash},
		},
	} {
		t.Run(name, func(t *testing.T) {
			row := maskedRow(t, c.spec, c.mask, c.object)
			for column, value := range row {
				for _, gone := range c.gone {
					require.NotContains(t, value, gone, column)
				}
			}
			for column, want := range c.want {
				got, isSet := row[column]
				if !isSet {
					got = null
				}
				require.Equal(t, want, got, column)
			}
		})
	}
}

func TestACopyIsFoundWhereverItStands(t *testing.T) {
	for length := 3; length <= 24; length++ {
		value := "abcdefghijklmnopqrstuvwx"[:length]
		for before := range 20 {
			for _, after := range []string{"", " and more"} {
				lead := strings.Repeat(" ", before)
				row := maskedRow(t, specOf("jsonl", "a", "b", "note"), masks{"a": privacy.Remove, "b": privacy.Remove},
					`{"a":"another value of this row","b":"`+value+`","note":"`+lead+value+after+`"}`)
				require.Equal(t, lead+"***"+after, row["note"])
			}
		}
	}
}

func TestACopyOfARemovedValueOfAnyTypeIsFound(t *testing.T) {
	spec := specOf("jsonl", "lat:double", "born:date", "zip:int", "at:timestamp", "ok:boolean", "note")
	mask := masks{"lat": privacy.Remove, "born": privacy.Remove, "zip": privacy.Remove, "at": privacy.Remove, "ok": privacy.Remove}
	row := maskedRow(t, spec, mask, `{"lat":52.5200,"born":"1984-03-17","zip":"02134","at":"2024-01-02 10:00","ok":true,`+
		`"note":"52.5200, 1984-03-17, 02134, 2134, 2024-01-02 10:00, true"}`)
	require.Equal(t, "***, ***, ***, ***, ***, true", row["note"])
}

func TestWhatAMaskMakesOfAValue(t *testing.T) {
	require.Equal(t, aliceHash, maskKey.Hash("alice"))
	for mask, cases := range map[privacy.Mask]map[string]string{
		privacy.Hash: {"alice": aliceHash},
		privacy.TruncateIP: {
			"192.0.2.7": "192.0.2.0", "192.0.2.7:443": "192.0.2.0", "::ffff:192.0.2.7": "192.0.2.0", "2001:db8:1:2::7": "2001:db8:1::",
			"[2001:db8:1:2::7]:443": "2001:db8:1::", "[2001:db8:1:2::7]": "2001:db8:1::", "fe80::7%eth0": "fe80::",
			"192.0.2.7, unknown,198.51.100.9:80": "192.0.2.0, 198.51.100.0", "s3.amazonaws.com": "s3.amazonaws.com", "AWS Internal": "AWS Internal",
			"ec2-192-0-2-7.compute-1.amazonaws.com": "", "alice.example.com": "", "192.0.2.007": "",
		},
		privacy.StripQuery: {
			"/a": "/a", "/a?b=c?d": "/a", "/a#token?b": "/a", "GET /a?b c HTTP/1.1": "GET /a HTTP/1.1", "/a?b HTTP/s3cret": "/a",
		},
	} {
		for value, want := range cases {
			row := maskedRow(t, specOf("jsonl", "v"), masks{"v": mask}, `{"v":"`+value+`"}`)
			require.Equal(t, want, row["v"], "%s of %s", mask, value)
		}
	}
}

func TestAMaskThatWouldLeakIsRefused(t *testing.T) {
	for want, c := range map[string]struct {
		spec format.Spec
		mask masks
	}{
		"is no mask":            {specOf("alb"), masks{"client_ip": "blur"}},
		"there is no column":    {specOf("alb"), masks{"ip": privacy.Remove}},
		"is for text":           {specOf("alb"), masks{"client_port": privacy.Hash}},
		"is all query":          {specOf("cloudfront"), masks{"cs_uri_query": privacy.StripQuery}},
		"useridentity_username": {specOf("cloudtrail"), masks{"useridentity": privacy.Remove}},
		"b would still show":    {specOf("csv", "a", "b::a"), masks{"a": privacy.Hash}},
	} {
		_, err := privacy.NewFilter(privacy.Rules{Mask: c.mask}, formatOf(t, c.spec), maskKey)
		require.ErrorContains(t, err, want)
	}
}

// BenchmarkRules gives the time that rules add to a row. Its "parse" is the base to subtract.
func BenchmarkRules(b *testing.B) {
	f := formatOf(b, specOf("alb", "user", "cookie"))
	var records []format.Record
	for _, content := range loggen.Objects(loggen.Spec{Format: loggen.ALB, Seed: 1, Day: "2024-01-01", Lines: 2000, Objects: 1}) {
		for line := range strings.Lines(string(content)) {
			records = append(records, format.Record{Text: []byte(strings.TrimSpace(line) + ` - - - user4711@example.com session=9e3779b97f4a7c15`)})
		}
	}
	filter, err := privacy.NewFilter(privacy.Rules{
		Skip: [][]privacy.Condition{{{Column: "user_agent", Equals: "ELB-HealthChecker/2.0"}}, {{Column: "request_url", Matches: "/healthz$"}}},
		Mask: masks{"client_ip": privacy.TruncateIP, "request_url": privacy.StripQuery, "user": privacy.Hash, "cookie": privacy.Remove},
	}, f, maskKey)
	require.NoError(b, err)
	row := make([]format.Value, len(f.TableColumns()))
	for name, step := range map[string]func(){
		"parse": func() {},
		"skip":  func() { filter.Skips(row) },
		"mask":  func() { filter.Mask(row) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				record := records[i%len(records)]
				if !f.TableRow(record, nil, 0, row) {
					b.Fatalf("%s does not parse", record.Text)
				}
				step()
			}
		})
	}
}
