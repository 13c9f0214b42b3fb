package format_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

// malformedSamples are the only records of the samples that do not parse, counted from 1.
var malformedSamples = map[string][]int{
	"s3access/alp-one-bad-line.log":      {4},             // Cut to 17 fields, where S3 has always written 18.
	"s3access/alp-truncated.log":         {1, 2, 3, 4, 5}, // Cut to 17 fields or fewer.
	"cloudfront/clo-generated.log.gz":    {1, 2},          // Made up, with a fraction of a byte in sc-content-len.
	"cloudtrail/dynatrace-indented.json": {1, 2},          // eventTime is a template's placeholder. The other values are kept.
}

// sampleValues are those that the samples' own projects assert, by record. "" is NULL.
var sampleValues = map[string]map[int]record{
	"s3access/dandi-2022-large-sizes.log": {
		1: {"requestdatetime": "2022-04-06T03:05:53.000", "key": "blobs/080/1d9/0801d996-200e-4173-ab49-d1784427e96a", "bytessent": "6616308"},
		2: {"bytessent": "512"}, 4: {"bytessent": "1443"},
	},
	"s3access/dandi-2022-odd-quotes.log": {1: {"bytessent": "12"}, 4: {"bytessent": "1194552"}},
	"s3access/otel-27-fields.log": {1: {
		"requestdatetime": "2019-02-06T00:00:38.000", "httpstatus": "200", "bytessent": "113", "totaltime": "7", "useragent": "S3Console/0.4", "aclrequired": "Yes",
	}},
	"alb/alp-auth-error.log": {1: {
		"client_port": "2817", "target_ip": "", "target_port": "", "request_processing_time": "-1", "elb_status_code": "401",
		"target_status_code": "", "received_bytes": "4956", "matched_rule_priority": "-1",
	}},
	"alb/alp-lambda-failed.log": {1: {"elb_status_code": "502", "target_ip": "", "sent_bytes": "366", "lambda_error_reason": "LambdaInvalidResponse"}},
	"alb/alp-websocket.log":     {1: {"type": "wss", "elb_status_code": "101", "user_agent": ""}},
	"alb/clo-status-460.log":    {2: {"elb_status_code": "460", "target_status_code": ""}},
	"elb/alp-https.log": {1: {
		"request_port": "2817", "backend_ip": "10.0.0.1", "backend_port": "80", "request_processing_time": "8.6e-05", "elb_response_code": "200", "sent_bytes": "57",
	}},
	"nlb/promtail-tls.log.gz":            {2: {"time": "2020-04-01T08:51:42.000", "alpn_client_preference_list": `"h2","http/1.1"`}},
	"cloudfront/coralogix-502.log.gz":    {1: {"sc_status": "502", "x_edge_detailed_result_type": "OriginDnsError"}},
	"cloudtrail/dynatrace-indented.json": {1: {"eventtime": "", "eventname": "ListTables", "useridentity_type": "AssumedRole"}},
	"waf/promtail-alb.jsonl.gz":          {1: {"httpsourcename": "ALB"}},
}

func TestEverySampleHasItsRecordsAndValues(t *testing.T) {
	root := filepath.Join("..", "..", "..", "shared", "samples")
	sources, err := os.ReadFile(filepath.Join(root, "SOURCES.md"))
	if err != nil {
		t.Skip("no samples beside the repository")
	}
	counts := map[string]int{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([^`]+)` (?:\\|[^|]+){4}\\| (\\d+) \\|").FindAllStringSubmatch(string(sources), -1) {
		counts[row[1]], _ = strconv.Atoi(row[2])
	}
	for _, f := range format.Presets() {
		files, err := os.ReadDir(filepath.Join(root, f.Name))
		if err != nil && !os.IsNotExist(err) { // Some formats have no public sample.
			t.Fatal(err)
		}
		for _, file := range files {
			name := f.Name + "/" + file.Name()
			content, err := os.ReadFile(filepath.Join(root, name))
			if err != nil {
				t.Fatal(err)
			}
			rows, err := rowsOf(t, f, string(content))
			if err != nil || len(rows) != counts[name] {
				t.Errorf("%s: got %d records and error %v, want %d", name, len(rows), err, counts[name])
			}
			var unparsed []int
			for i, row := range rows {
				if row == nil || row[schema.UnparsedLine] != "" {
					unparsed = append(unparsed, i+1)
				}
				// The publisher of analyzer-2015.log appended fields.
				if extra := row[schema.ExtraFields]; extra != "" && !strings.HasSuffix(name, "analyzer-2015.log") {
					t.Errorf("%s:%d: no column takes %q", name, i+1, extra)
				}
				for column, want := range sampleValues[name][i+1] {
					if row[column] != want {
						t.Errorf("%s:%d: %s is %q, want %q", name, i+1, column, row[column], want)
					}
				}
			}
			if !slices.Equal(unparsed, malformedSamples[name]) {
				t.Errorf("%s: records %v are unparsed, want %v", name, unparsed, malformedSamples[name])
			}
		}
	}
}
