package format_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

const (
	shownTime = "2006-01-02T15:04:05.000"
	partly    = "partly"
)

func mustFormat(t testing.TB, spec format.Spec) *format.Format {
	t.Helper()
	f, err := format.New(spec)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// rowsOf returns the values that are not NULL in each of an object's records, or nil for one that does not parse.
// A record with a value that does not fit has the others, and partly under UnparsedLine.
func rowsOf(t testing.TB, f *format.Format, object string) (rows []record, err error) {
	t.Helper()
	columns := f.TableColumns()
	row := make([]format.Value, len(columns)) // Reused, as the engine does, so that a stale value shows.
	err = f.Records(strings.NewReader(object), func(r format.Record) error {
		var values record
		if f.TableRow(r, nil, 0, row) {
			values = record{}
		} else if slices.ContainsFunc(row, func(v format.Value) bool { return v.Misfit }) {
			values = record{schema.UnparsedLine: partly}
		}
		for i, v := range row {
			switch name := columns[i].Name; {
			case v.Null, name == schema.UnparsedLine, name == schema.SourceObject, name == schema.LineChecksum:
			case values != nil:
				values[name] = shown(columns[i].Type, v)
			case name != schema.RecordBytes:
				t.Fatalf("%q has the wrong shape, yet a value for %s", r.Text, name)
			}
		}
		rows = append(rows, values)
		return nil
	})
	return rows, err
}

func shown(kind schema.Type, v format.Value) string {
	switch kind {
	case schema.String:
		return string(v.Text)
	case schema.Timestamp:
		return time.UnixMilli(v.Int).UTC().Format(shownTime)
	case schema.Date:
		return time.Unix(v.Int*86400, 0).UTC().Format(time.DateOnly)
	case schema.Double:
		return fmt.Sprint(math.Float64frombits(uint64(v.Int)))
	case schema.Boolean:
		return strconv.FormatBool(v.Int == 1)
	default:
		return strconv.FormatInt(v.Int, 10)
	}
}

func expectRows(t testing.TB, f *format.Format, object string, want ...record) {
	t.Helper()
	got, err := rowsOf(t, f, object)
	if err != nil || len(got) != len(want) {
		t.Fatalf("%s: got %d records and error %v, want %d, from %.2000q", f.Name, len(got), err, len(want), object)
	}
	for i := range want {
		if (got[i] == nil) != (want[i] == nil) || !maps.Equal(got[i], want[i]) {
			t.Fatalf("%s: record %d of %.2000q:\n got %.200q\nwant %.200q", f.Name, i+1, object, got[i], want[i])
		}
	}
}

// logWriter makes up values. It knows a field as name:kind, and nothing of the formats' definitions.
type logWriter struct {
	*rand.Rand
	alphabet string // Of text.
}

const (
	wordAlphabet = "abXY09/:=.%_é日"
	wildAlphabet = wordAlphabet + " \t\n\"\\,;|{}[]'<&😀"
)

func newLogWriter(alphabet string) logWriter { return logWriter{rand.New(rand.NewPCG(7, 1)), alphabet} }

func (w logWriter) text(alphabet string) string {
	runes, text := []rune(alphabet), ""
	for range 1 + w.IntN(12) {
		text += string(runes[w.IntN(len(runes))])
	}
	return text
}

// value returns a field as it is written, and notes in want what should be read.
func (w logWriter) value(field string, want record) string {
	name, kind, _ := strings.Cut(field, ":")
	at := time.Unix(w.Int64N(4e9), w.Int64N(1e9)).UTC()
	var text, read string
	switch kind {
	case "":
		text = w.text(w.alphabet)
	case "quoted":
		read = w.text(wordAlphabet + " ;()")
		text = `"` + read + `"`
	case "arn":
		text = fmt.Sprintf("arn:aws:elasticloadbalancing:eu-west-1:1:targetgroup/web/%016x", w.Uint64())
	case "tls":
		text = "TLSv1." + fmt.Sprint(w.IntN(4))
	case "first":
		text = "1.0"
	case "list":
		text = `"h2","` + w.text(wordAlphabet) + `"`
	case "int":
		text = fmt.Sprint(int32(w.Uint32()))
	case "bigint":
		text = fmt.Sprint(int64(w.Uint64()))
	case "double":
		text = fmt.Sprint(w.NormFloat64() * math.Pow10(w.IntN(60)-30))
	case "boolean":
		text = fmt.Sprint(w.IntN(2) == 0)
	case "date":
		text = at.Format(time.DateOnly)
	case "timestamp":
		text, read = at.In(time.FixedZone("", (w.IntN(49)-24)*1800)).Format(time.RFC3339Nano), at.Format(shownTime)
		want[name+schema.NanosSuffix] = fmt.Sprint(at.Nanosecond() % 1e6)
	case "timestamp_seconds":
		text, read = fmt.Sprint(at.Unix()), at.Truncate(time.Second).Format(shownTime)
		if at.Unix()%2 == 0 {
			text, read = fmt.Sprintf("%s.%09d", text, at.Nanosecond()), at.Format(shownTime)
			want[name+schema.NanosSuffix] = fmt.Sprint(at.Nanosecond() % 1e6)
		}
	case "timestamp_millis":
		text, read = fmt.Sprint(at.UnixMilli()), at.Format(shownTime)
	case "json":
		nested, _ := json.Marshal([]map[string]string{{w.text(wildAlphabet): w.text(wildAlphabet)}})
		text = string(nested)
	case "address":
		want[name+"_ip"], want[name+"_port"] = []string{"192.0.2.", "2001:db8::"}[w.IntN(2)]+fmt.Sprint(w.IntN(256)), fmt.Sprint(w.IntN(65536))
		return want[name+"_ip"] + ":" + want[name+"_port"]
	case "request":
		names := strings.Split(name, ",")
		want[names[0]], want[names[1]], want[names[2]] = w.text("GETPU"), "/"+w.text(wordAlphabet+" "), "HTTP/"+w.text("12.")
		return fmt.Sprintf(`"%s %s %s"`, want[names[0]], want[names[1]], want[names[2]])
	}
	if read == "" {
		read = text
	}
	want[name] = read
	return text
}

// line writes fields, and null for some of those after the first few.
func (w logWriter) line(fields []string, filled int, null string) (texts []string, want record) {
	want = record{}
	for i, field := range fields {
		if i >= filled && w.IntN(6) == 0 {
			texts = append(texts, null)
		} else {
			texts = append(texts, w.value(field, want))
		}
	}
	return texts, want
}

// misfit spoils one typed field in some records, and returns what should then be read.
func (w logWriter) misfit(fields, texts []string, want record) record {
	i := w.IntN(len(texts))
	name, kind, _ := strings.Cut(fields[i], ":")
	bad := map[string]string{
		"int": "2147483648", "bigint": "1.5", "double": "NaN", "boolean": "1", "date": "2023-02-29", "address": "192.0.2.1:http",
		"timestamp": "2024-01-01T24:00:00Z", "timestamp_seconds": "1700000000000", "timestamp_millis": "1700000000000000",
	}[kind]
	if bad == "" || w.IntN(3) > 0 {
		return want
	}
	texts[i], want[schema.UnparsedLine] = bad, partly
	if kind == "address" {
		want[name+"_ip"], name = "192.0.2.1", name+"_port"
	}
	delete(want, name)
	delete(want, name+schema.NanosSuffix)
	return want
}

func (w logWriter) shuffled(fields []string) []string {
	out := make([]string, len(fields))
	for i, from := range w.Perm(len(fields)) {
		out[i] = fields[from]
	}
	return out
}

func namesIn(fields []string) (names []string) {
	for _, field := range fields {
		name, _, _ := strings.Cut(field, ":")
		names = append(names, name)
	}
	return names
}

func TestLoadBalancerLinesOfAnyAgeReadBack(t *testing.T) {
	for _, c := range []struct {
		name, fields string
		widths       []int // Of the versions.
	}{
		{"alb", `type time:timestamp elb client:address target:address request_processing_time:double target_processing_time:double
			response_processing_time:double elb_status_code:int target_status_code:int received_bytes:bigint sent_bytes:bigint
			request_verb,request_url,request_proto:request user_agent:quoted ssl_cipher ssl_protocol target_group_arn:arn trace_id:quoted domain_name:quoted
			chosen_cert_arn:quoted matched_rule_priority:int request_creation_time:timestamp actions_executed:quoted redirect_url:quoted
			lambda_error_reason:quoted target_port_list:quoted target_status_code_list:quoted classification:quoted classification_reason:quoted
			conn_trace_id transformed_host:quoted transformed_uri:quoted request_transform_status:quoted ip_address target_error_code:quoted elb_error_code`, []int{17, 18, 20, 21, 23, 24, 25, 27, 29, 30, 33}},
		{"nlb", `type version:first time:timestamp elb listener_id client:address target:address tcp_connection_time_ms:double tls_handshake_time_ms:double
			received_bytes:bigint sent_bytes:bigint incoming_tls_alert:int cert_arn certificate_serial tls_cipher_suite tls_protocol_version tls_named_group
			domain_name alpn_fe_protocol alpn_be_protocol alpn_client_preference_list:list tls_connection_creation_time:timestamp`, []int{18, 21, 22}},
		{"elb", `timestamp:timestamp elb_name request:address backend:address request_processing_time:double backend_processing_time:double
			client_response_time:double elb_response_code:int backend_response_code:int received_bytes:bigint sent_bytes:bigint
			request_verb,url,protocol:request user_agent:quoted ssl_cipher ssl_protocol:tls`, []int{12, 15}},
	} {
		w, fields, object := newLogWriter(wordAlphabet), strings.Fields(c.fields), ""
		var rows []record
		for range 300 {
			count := c.widths[0] - 2 + w.IntN(len(fields)-c.widths[0]+5)
			texts, want := w.line(fields[:min(count, len(fields))], 3, "-")
			if want = w.misfit(fields, texts, want); count < slices.Max(c.widths) && !slices.Contains(c.widths, count) {
				want = nil
			} else if count > len(fields) && want != nil {
				want[schema.ExtraFields] = w.value("new", record{}) + " " + w.value("newer:quoted", record{})
				texts = append(texts, want[schema.ExtraFields])
			}
			object, rows = object+strings.Join(texts, " ")+"\n", append(rows, want)
		}
		expectRows(t, mustFormat(t, format.Spec{Name: c.name}), object, rows...)
	}
}

func TestHeadersDecideTheColumns(t *testing.T) {
	spelling := strings.NewReplacer("cs_host", "cs(Host)", "cs_referrer", "cs(Referer)", "cs_user_agent", "cs(User-Agent)", "cs_cookie", "cs(Cookie)", "_", "-")
	for _, c := range []struct{ name, start, separator, alphabet, fields string }{
		{"cloudfront", "#Version: 1.0\n#Fields: ", "\t", wordAlphabet + `"\`, `date:date time x_edge_location sc_bytes:bigint c_ip cs_method cs_host cs_uri_stem
			sc_status:int cs_referrer cs_user_agent cs_uri_query cs_cookie x_edge_result_type x_edge_request_id x_host_header cs_protocol cs_bytes:bigint
			time_taken:double x_forwarded_for ssl_protocol ssl_cipher x_edge_response_result_type cs_protocol_version fle_status fle_encrypted_fields:int
			c_port:int time_to_first_byte:double x_edge_detailed_result_type sc_content_type sc_content_len:bigint sc_range_start:bigint sc_range_end:bigint`},
		{"vpcflow", "", " ", wordAlphabet, `version:int account_id interface_id srcaddr dstaddr srcport:int dstport:int protocol:int packets:bigint bytes:bigint
			start:timestamp_seconds end:timestamp_seconds action log_status vpc_id tcp_flags:int pkt_srcaddr traffic_path:int ecs_task_id reject_reason
			encryption_status:int instance_tag instance_tag_2 next_hop_az_id`},
	} {
		w, f := newLogWriter(c.alphabet), mustFormat(t, format.Spec{Name: c.name})
		for range 60 {
			fields := w.shuffled(strings.Fields(c.fields))
			fields = fields[:1+w.IntN(len(fields))]
			object := c.start + spelling.Replace(strings.Join(namesIn(fields), " ")) + " brand-new\n"
			var rows []record
			for range 5 {
				texts, want := w.line(fields, 0, "-")
				unknown := w.text(wordAlphabet)
				want[schema.ExtraFields] = "brand-new=" + unknown
				rows = append(rows, w.misfit(fields, texts, want))
				object += strings.Join(append(texts, unknown), c.separator) + "\n"
			}
			expectRows(t, f, object, rows...)
		}
	}
}

const everyType = "s i:int b:bigint d:double ok:boolean on:date at:timestamp sec:timestamp_seconds ms:timestamp_millis j:json"

func everyTypeColumns() (columns []format.ColumnSpec) {
	for field := range strings.FieldsSeq(everyType) {
		name, kind, _ := strings.Cut(field, ":")
		columns = append(columns, format.ColumnSpec{Name: name, Type: kind})
	}
	return columns
}

func TestCSVReadsBack(t *testing.T) {
	w := newLogWriter(wildAlphabet)
	for range 200 {
		separator, fields := rune(",;|\t"[w.IntN(4)]), strings.Fields(everyType)
		spec := format.Spec{Name: "csv", Columns: everyTypeColumns(), NoHeader: w.IntN(4) == 0}
		if separator == '\t' {
			spec.Name = "tsv"
		} else if spec.NoHeader {
			spec.Separator = string(separator)
		}
		var lines [][]string
		if !spec.NoHeader {
			fields = w.shuffled(fields)[:4+w.IntN(len(fields)-3)]
			lines = append(lines, namesIn(fields))
		}
		var rows []record
		for range 5 {
			texts, want := w.line(fields, 2, "")
			if want = w.misfit(fields, texts, want); !spec.NoHeader && w.IntN(10) == 0 {
				texts, want = [][]string{append(texts, "stray"), texts[:len(texts)-1]}[w.IntN(2)], nil
			}
			lines, rows = append(lines, texts), append(rows, want)
		}
		var object strings.Builder
		out := csv.NewWriter(&object)
		out.Comma, out.UseCRLF = separator, w.IntN(2) == 0
		if err := out.WriteAll(lines); err != nil {
			t.Fatal(err)
		}
		expectRows(t, mustFormat(t, spec), object.String(), rows...)
	}
}

func TestRegexReadsBack(t *testing.T) {
	w, fields, object := newLogWriter(wordAlphabet+` "\`), strings.Fields(everyType), ""
	pattern := `^(?P<` + strings.Join(namesIn(fields), `>[^#]*)#(?P<`) + `>[^#]*)#`
	var rows []record
	for i := range 200 {
		texts, want := w.line(fields[:len(fields)-1], 0, "-")
		want = w.misfit(fields, texts, want)
		line := strings.Join(texts, "#") + "##"
		switch {
		case i%10 == 0:
			line, want = strings.TrimSuffix(line, "#"), nil
		case i%10 == 1 && want != nil:
			line, want[schema.ExtraFields] = line+" and more", "and more"
		}
		object, rows = object+line+"\n", append(rows, want)
	}
	expectRows(t, mustFormat(t, format.Spec{Name: "regex", Pattern: pattern, Columns: everyTypeColumns()}), object, rows...)
}

// event returns a JSON record, which has the keys that texts has values for, and what should be read from it.
func (w logWriter) event(fields []string, filled int, parent, child string) (map[string]json.RawMessage, record) {
	texts, read := w.line(fields, filled, "")
	read = w.misfit(fields, texts, read)
	event, want := map[string]json.RawMessage{}, record{}
	for name, value := range read {
		want[strings.ToLower(name)] = value
	}
	for i, name := range namesIn(fields) {
		switch {
		case texts[i] == "" && w.IntN(2) == 0:
			event[name] = json.RawMessage("null")
		case texts[i] == "":
		case name != fields[i] && json.Valid([]byte(texts[i])):
			event[name] = json.RawMessage(texts[i])
		default:
			event[name], _ = json.Marshal(texts[i])
		}
	}
	if parent != "" {
		inner := w.text(wildAlphabet)
		event[parent], _ = json.Marshal(map[string]string{child: inner})
		want[strings.ToLower(parent)], want[strings.ToLower(parent+"_"+child)] = string(event[parent]), inner
	}
	if w.IntN(2) == 0 {
		event["brandNew"] = json.RawMessage(w.value("new:json", record{}))
		want[schema.ExtraFields] = `{"brandNew":` + string(event["brandNew"]) + "}"
	}
	return event, want
}

func TestJSONReadsBackHoweverItIsFramed(t *testing.T) {
	for _, c := range []struct {
		spec                  format.Spec
		parent, child, fields string
	}{
		{format.Spec{Name: "jsonl", Columns: everyTypeColumns()}, "", "", everyType},
		{format.Spec{Name: "cloudtrail"}, "userIdentity", "userName", `eventTime:timestamp eventSource eventName eventVersion awsRegion sourceIPAddress userAgent
			errorCode errorMessage requestParameters:json responseElements:json additionalEventData:json requestID eventID readOnly:boolean resources:json
			eventType apiVersion managementEvent:boolean recipientAccountId serviceEventDetails:json sharedEventID vpcEndpointId vpcEndpointAccountId
			eventCategory addendum:json sessionCredentialFromConsole:boolean eventContext:json edgeDeviceDetails:json tlsDetails:json`},
		{format.Spec{Name: "waf"}, "httpRequest", "clientIp", `timestamp:timestamp_millis webaclId formatVersion:int terminatingRuleId terminatingRuleType action
			terminatingRuleMatchDetails:json httpSourceName httpSourceId ruleGroupList:json rateBasedRuleList:json nonTerminatingMatchingRules:json
			requestHeadersInserted:json responseCodeSent:int labels:json captchaResponse:json challengeResponse:json ja3Fingerprint ja4Fingerprint
			oversizeFields:json requestBodySize:bigint requestBodySizeInspectedByWAF:bigint`},
	} {
		w, f := newLogWriter(wildAlphabet), mustFormat(t, c.spec)
		for range 25 {
			var events []map[string]json.RawMessage
			var rows []record
			var lines []string
			for range 1 + w.IntN(5) {
				event, want := w.event(strings.Fields(c.fields), 2, c.parent, c.child)
				line, _ := json.Marshal(event)
				events, rows, lines = append(events, event), append(rows, want), append(lines, string(line))
			}
			start, end := "", ""
			if f.Name == "cloudtrail" {
				start, end = `{"Records":`, "}"
			}
			array, _ := json.Marshal(events)
			indented, _ := json.MarshalIndent(events, "", "  ")
			for _, object := range []string{strings.Join(lines, "\n"), strings.Join(lines, ""), start + string(array) + end, start + string(indented) + end} {
				expectRows(t, f, object, rows...)
			}
		}
	}
}
