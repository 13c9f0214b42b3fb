//go:build rig

package e2e

import (
	"bytes"
	"compress/gzip"
	"errors"
	"strings"
	"testing"

	"github.com/daybook/daybook/test/rig"
)

func TestInitCoversADistributionThatComesLater(t *testing.T) {
	const log = "#Version: 1.0\n#Fields: date time x-edge-location sc-bytes\n2024-01-01\t10:00:00\tFRA2\t512\n"
	for _, engine := range []string{"local", "athena"} {
		t.Run(engine, func(t *testing.T) {
			r := rig.Start(t)
			s := emptySandbox(t)
			s.env = append(s.env, r.Env()...)
			r.Put(t, "logs/E1EXAMPLE.2024-01-01-10.a", []byte(log))
			args := []string{"init", "--source", r.URL("logs/"), "--format", "cloudfront"}
			if engine == "athena" {
				args = append(args, "--warehouse", r.URL("tables"))
			}
			s.daybook(0, args...)
			s.write("daybook.yaml", strings.Replace(s.read("daybook.yaml"), "database: daybook", "database: "+r.Database, 1))
			r.Put(t, "logs/E2EXAMPLE.2024-01-01-10.a", []byte(log))
			run := s.daybook(0, "run", "--from", "2024-01-01", "--to", "2024-01-01", "--json")
			equal(t, "rows", run.reports(complete).TargetRows, 2)
		})
	}
}

func TestFromABucketOfFiveKindsToAnAnswer(t *testing.T) {
	const (
		account = "111122223333"
		logs    = "AWSLogs/" + account
		day     = "/eu-west-1/2024/01/01/"
	)
	r, s := rig.Start(t), emptySandbox(t)
	s.env = append(s.env, r.Env()...)
	for key, line := range map[string]string{
		"AWSLogs/o-a1b2c3d4e5/" + account + "/CloudTrail" + day + "a.json.gz": `{"Records":[{"eventTime":"2024-01-01T10:00:04Z",` +
			`"eventSource":"s3.amazonaws.com","eventName":"ListBuckets","sourceIPAddress":"IP"}]}`,
		"AWSLogs/aws-account-id=" + account + "/aws-service=vpcflowlogs/aws-region=eu-west-1/year=2024/month=01/day=01/a.log.gz": "" +
			"version account-id interface-id srcaddr dstaddr srcport dstport protocol packets bytes start end action log-status\n" +
			"2 " + account + " eni-1 IP 10.0.0.1 50000 443 6 1 60 1704103201 1704103202 ACCEPT OK",
		logs + "/WAFLogs/eu-west-1/shop/2024/01/01/10/00/a.log.gz": `{"timestamp":1704103202000,"webaclId":"shop","action":"ALLOW",` +
			`"httpRequest":{"clientIp":"IP","httpMethod":"PUT","uri":"/"}}`,
		"web/" + logs + "/elasticloadbalancing" + day + account + "_elasticloadbalancing_eu-west-1_app.web.1a_20240101T1005Z_10.0.0.1_a.log.gz": "" +
			`http 2024-01-01T10:00:03.000000Z app/web/1a IP:50000 10.0.0.2:80 0.000 0.001 0.000 200 200 34 366 "POST http://shop:80/ HTTP/1.1" ` +
			`"curl/8" - - arn:tg "Root=1-1-1" "-" "-" 0 2024-01-01T10:00:03.000000Z "forward" "-" "-" "10.0.0.2:80" "200" "-" "-"`,
		"s3/2024-01-01-10-05-00-5A1B2C3D4E5F6071.gz": `owner files [01/Jan/2024:10:00:05 +0000] IP - 3E57 REST.GET.OBJECT a.txt ` +
			`"GET /a.txt HTTP/1.1" 200 - 113 113 7 6 "-" "curl/8" -`,
		logs + "/Config" + day + "a.json.gz": `{"fileVersion":"1.0"}`,
	} {
		for name, address := range map[string]string{"1.gz": "192.0.2.7", "2.gz": "192.0.2.8"} {
			var packed bytes.Buffer
			w := gzip.NewWriter(&packed)
			_, err := w.Write([]byte(strings.Replace(strings.Replace(line, `:"IP"`, `:"`+address+`"`, 1), " IP", " "+address, 1) + "\n"))
			must(t, errors.Join(err, w.Close()))
			r.Put(t, strings.Replace(key, ".gz", name, 1), packed.Bytes())
		}
	}
	r.Put(t, "web/"+logs+"/ELBAccessLogTestFile", []byte("Enable AccessLog for ELB"))

	setUp := s.daybook(0, "init", "--source", r.URL("")).prints("logs for 5 datasets").remarks("/Config/ has no preset")
	run := s.daybook(0, "run", "--json")
	sum := run.reports(complete, complete, complete, complete, complete)
	equal(t, "rows", sum.TargetRows, 10)
	equal(t, "unparsed rows", sum.UnparsedRows, 0)
	equal(t, "doubts in "+setUp.String()+run.String(), strings.Contains(setUp.String(), "Check") || strings.Contains(run.String(), "not fit"), false)

	var events []string
	for row := range strings.Lines(s.daybook(0, "query", "address", "--set", "ip=192.0.2.7", "-o", "csv").stdout.String()) {
		events = append(events, strings.Join(strings.Split(row, ",")[1:3], " "))
	}
	equal(t, "what the address did", strings.Join(events, ", "),
		"dataset action, vpcflow TCP, waf PUT, alb POST, cloudtrail ListBuckets, access REST.GET.OBJECT")
}
