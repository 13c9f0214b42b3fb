package format_test

import (
	"bytes"
	"testing"

	"github.com/daybook/daybook/internal/source/format"
)

func TestGuess(t *testing.T) {
	for text, want := range map[string]string{
		fullLine + "\nnoise": "s3access",
		`192.0.2.1 - - [01/Jan/2024:00:00:00 +0000] "GET / HTTP/1.1" 200 5 "-" "curl"`:            "combined",
		`h2 2024-01-01T00:00:00.000001Z app/web/1 192.0.2.1:1 - -1 -1 -1 503 -`:                   "alb",
		`tls 2.0 2024-01-01T00:00:00 net/web/1 id 192.0.2.1:1`:                                    "nlb",
		`2024-01-01T00:00:00.000001Z web 192.0.2.1:1 10.0.0.1:80 0.1 0.1 0.1 200`:                 "elb",
		"#Version: 1.0\n#Fields: date time x-edge-location":                                       "cloudfront",
		"version srcaddr dstaddr\n2 192.0.2.1 192.0.2.2":                                          "vpcflow",
		`{"Records":[{"eventVersion":"1.08","eventSource":"s3.amazonaws.com"}]}`:                  "cloudtrail",
		`{"timestamp":1,"webaclId":"arn"}`:                                                        "waf",
		`{"level":"info","n":1}` + "\n" + `{"level":"warn","n":2}`:                                "jsonl",
		"name,note\nx,\"a, b\"\ny,c":                                                              "csv",
		"name\tnote\nx\ty":                                                                        "tsv",
		"Some prose, with a comma.\nAnd more.\nAnd more.\n" + `{"one":"line that looks like it"}`: "",
		"Report\na;b\n1,5;2\n3;4":                                                                 "csv",
		"[\n {\n  \"a\": 1,\n  \"b\": 2,\n  \"c\": 3\n }\n]":                                      "jsonl",
		"{\n \"Records\": [\n  {\n   \"eventSource\": \"s3.amazonaws.com\",":                      "cloudtrail",
		`2024-01-01T00:00:00.000001Z 2001:db8::1 5 443 TLSv1.3 AES 0.1 - - - Success TID_1`:       "alb_connection",
		`{"client_ip":"192.0.2.1","tls_verify_status":"Success"}`:                                 "alb_connection",
		`{"request_line":"GET / HTTP/1.1","elb_status_code":"200"}`:                               "alb",
		`{"version":"1.100000","query_timestamp":"2024-01-01T00:00:00Z","query_name":"a."}`:       "route53_resolver",
		`{"firewall_name":"edge","event_timestamp":"1","event":{}}`:                               "network_firewall",
		`{"level":"info","headers":{"x-edge-location":"DUB56"}}`:                                  "jsonl",
		"": "",
	} {
		if got := format.Guess(bytes.Split([]byte(text), []byte("\n"))); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
