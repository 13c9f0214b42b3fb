package format

import (
	"bytes"
	"regexp"
	"sync"
)

// guessBytes is how much of a line Guess looks at.
const guessBytes = 4 << 10

// Combined is Guess's name for the access logs of Apache and nginx, which the regex format reads.
const Combined = "combined"

// combinedPattern also reads the common format, which ends after the size. Fields that a server adds go to extra_fields.
const combinedPattern = `^(?P<client_ip>\S+) (?P<ident>\S+) (?P<remote_user>\S+) \[(?P<request_time>[^\]]+)\] ` +
	`"(?P<request>(?:[^"\\]|\\.)*)" (?P<status>\d{3}) (?:(?P<bytes_sent>\d+)|-)` +
	`(?: "(?P<referer>(?:[^"\\]|\\.)*)" "(?P<user_agent>(?:[^"\\]|\\.)*)")?`

// SpecOf returns the spec, as yet without columns, that reads what Guess has named.
func SpecOf(guess string) Spec {
	if guess == Combined {
		return Spec{Name: "regex", Pattern: combinedPattern}
	}
	return Spec{Name: guess}
}

type signature struct {
	name     string
	pattern  *regexp.Regexp
	decisive bool // One such line, a header say, settles it.
}

// signatures come most specific first. They are compiled on first use, to keep start-up quick.
var signatures = sync.OnceValue(func() []signature {
	const (
		isoTime = `\d{4}-\d\d-\d\dT[\d:.]+Z?`
		clfTime = `\[\d\d/\w{3}/\d{4}:[^\]]+\]`
		// flatKey starts a key of a JSON object that nothing nested comes before.
		flatKey  = `^\s*\{[^{]*"`
		edgeName = `(?:x-edge-[a-z-]+|x-host-header|origin-fbl|timestamp\(ms\)|cache-behavior-path-pattern)`
	)
	re := regexp.MustCompile
	return []signature{
		{"s3access", re(`^ *\S+ +\S+ +` + clfTime + `(?: +\S+){3,11} +[A-Z0-9]+\.[A-Z]`), false},
		{Combined, re(`^\S+ \S+ \S+ ` + clfTime + ` ".*" \d{3} (?:\d+|-)`), false},
		{"alb", re(`^(?:https?|h2|grpcs?|wss?) ` + isoTime + ` `), false},
		{"alb_connection", re(`^` + isoTime + ` [\da-fA-F.:]+ \d+ \d+ (?:-|TLSv[\d.]+) `), false},
		{"nlb", re(`^tls \d\.\d ` + isoTime + ` `), false},
		{"elb", re(`^` + isoTime + ` \S+ \S+:\d+ \S+ -?[\d.]+ -?[\d.]+ `), false},
		{"cloudfront", re(`^#Fields:.*\b` + edgeName), true},
		{"cloudfront", re(`^(?:[\w()-]+[\t ,;|])*` + edgeName + `(?:[\t ,;|][\w()-]+)*$`), true},
		{"cloudfront", re(`^\d{4}-\d\d-\d\d[\t ,;|][\d:]{8}[\t ,;|][A-Z]{3}\d`), false},
		{"vpcflow", re(`^(?:[a-z][a-z\d-]* )*(?:interface-id|srcaddr|dstaddr|log-status)(?: [a-z][a-z\d-]*)*$`), true},
		{"vpcflow", re(`^(?:\{"message": ?")?\d+ (?:\d{12}|unknown) eni-`), false},
		{"cloudtrail", re(`^\s*(?:\{.*)?"eventSource" *: *"[\w.-]+\.amazonaws\.com"`), true},
		{"cloudtrail", re(`^\s*\{\s*"Records" *: *\[\s*\]\s*\}`), true},
		{"waf", re(`^\s*\{.*"webaclId" *:`), false},
		{"route53_resolver", re(flatKey + `query_timestamp" *:.*"query_(?:name|class)" *:`), false},
		{"network_firewall", re(flatKey + `firewall_name" *:.*"event" *:`), false},
		{"cloudfront", re(flatKey + edgeName + `" *:`), false},
		{"alb", re(flatKey + `request_line" *:.*"elb_status_code" *:|` + flatKey + `elb_status_code" *:.*"request_line" *:`), false},
		{"alb_connection", re(flatKey + `tls_verify_status" *:`), false},
		{"jsonl", re(`^\s*(?:\[\s*)?\{\s*"`), false},
	}
})

// Guess returns the likely format of the first lines of an object, or "" if most of them look like
// nothing it knows. The name is one of Names, or Combined.
func Guess(sample [][]byte) (name string) {
	votes := map[string]int{}
	for _, line := range sample {
		for _, s := range signatures() {
			if !s.pattern.Match(line[:min(len(line), guessBytes)]) {
				continue
			}
			if s.decisive {
				return s.name
			}
			votes[s.name]++
			if votes[s.name] > votes[name] {
				name = s.name
			}
			break
		}
	}
	if name != "" && 2*votes[name] >= len(sample) {
		return name
	}
	text := bytes.Join(sample, []byte("\n"))
	if startsIndentedJSON(text) {
		return "jsonl"
	}
	separator := likelySeparator([][]byte{text}, separators)
	switch t := sampleTable(text, separator); {
	case t.regular < 2 || 2*t.regular <= len(t.rows) || 2*t.regular < t.total-maxLikelyTitles:
		return ""
	case separator == '\t':
		return "tsv"
	}
	return "csv"
}

const maxLikelyTitles = 5

func startsIndentedJSON(text []byte) bool {
	rest, isObject := bytes.CutPrefix(bytes.TrimLeft(text, " \t\n["), []byte("{"))
	return isObject && bytes.HasPrefix(bytes.TrimSpace(rest), []byte(`"`))
}
