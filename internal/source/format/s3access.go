package format

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/daybook/daybook/internal/schema"
)

var s3access = func() *Format {
	f := Format{Name: "s3access", Dash: true, Grammar: newGrammar(s3Columns, s3VersionID+1, s3Pattern), typed: true}
	for _, column := range s3Columns {
		f.Fields = append(f.Fields, Field{Column: column})
	}
	f.Fields[s3Time].Clock = CommonLog
	f.parse = func(record Record, row []Value) bool { return parseS3(record.Text, row) }
	return define(f)
}()

var s3Columns = []schema.Column{
	{Name: "bucketowner", Type: schema.String},
	{Name: "bucket_name", Type: schema.String},
	{Name: "requestdatetime", Type: schema.Timestamp},
	{Name: "remoteip", Type: schema.String},
	{Name: "requester", Type: schema.String},
	{Name: "requestid", Type: schema.String},
	{Name: "operation", Type: schema.String},
	{Name: "key", Type: schema.String},
	{Name: "request_uri", Type: schema.String},
	{Name: "httpstatus", Type: schema.Int},
	{Name: "errorcode", Type: schema.String},
	{Name: "bytessent", Type: schema.BigInt},
	{Name: "objectsize", Type: schema.BigInt},
	{Name: "totaltime", Type: schema.BigInt},
	{Name: "turnaroundtime", Type: schema.BigInt},
	{Name: "referrer", Type: schema.String},
	{Name: "useragent", Type: schema.String},
	{Name: "versionid", Type: schema.String},
	{Name: "hostid", Type: schema.String},
	{Name: "sigv", Type: schema.String},
	{Name: "ciphersuite", Type: schema.String},
	{Name: "authtype", Type: schema.String},
	{Name: "endpoint", Type: schema.String},
	{Name: "tlsversion", Type: schema.String},
	{Name: "accesspointarn", Type: schema.String},
	{Name: "aclrequired", Type: schema.String},
	{Name: "sourceregion", Type: schema.String},
}

// Positions in a row.
const (
	s3Time       = 2
	s3Requester  = 4
	s3URI        = 8
	s3Status     = 9
	s3ErrorCode  = 10
	s3Referrer   = 15
	s3UserAgent  = 16
	s3VersionID  = 17
	s3SigV       = 19
	s3AuthType   = 21
	s3Endpoint   = 22
	s3TLSVersion = 23
	s3Extra      = 27
)

// s3RequesterSpaces is the most spaces in a requester. CloudFront's origin access identity has 4.
const s3RequesterSpaces = 8

// S3 escapes neither the requester nor the three fields that a client writes, so their ends are found from the fields
// that S3 writes itself:
//   - A requester with spaces ends before the request id and an operation such as REST.GET.OBJECT.
//   - The URI ends at the first quote that the status and the counters follow.
//   - The referrer ends at the first quote that another opening quote follows.
//   - The user agent ends at the last quote that s3Tail follows, or else at the one that s3OldTail does.
//
// What follows the counters is optional, and so is what follows the referrer. A line that is broken there still matches,
// with no version id, where failing would send a backtracking engine on to try every later end for the field before.
var s3Pattern = `(?s)\A *(?P<bucketowner>[^ ]+) +(?P<bucket_name>[^ ]+)` +
	` +\[(?P<requestdatetime>` + bracketedPattern + `)\] +(?P<remoteip>[^ ]+)` +
	`(?: +(?P<requester>[A-Za-z][^ ]*(?: +[^ ."]+){1,` + strconv.Itoa(s3RequesterSpaces) + `})` +
	` +(?P<requestid>[^ ."]+) +(?P<operation>[A-Z0-9]+\.[^ ]*)` +
	`| +(?P<requester>[^ ]+) +(?P<requestid>[^ ]+) +(?P<operation>[^ ]+))` +
	` +(?P<key>[^ ]+) +(?:(?:"(?P<request_uri>.*?)"|(?P<request_uri>-))` +
	` +(?P<httpstatus>` + numberPattern + `) +(?P<errorcode>[^ ]+)` +
	` +(?P<bytessent>` + numberPattern + `) +(?P<objectsize>` + numberPattern + `)` +
	` +(?P<totaltime>` + numberPattern + `) +(?P<turnaroundtime>` + numberPattern + `) +` +
	`(?:(?:"(?P<referrer>.*?)"|(?P<referrer>-)) +"(?:(?P<useragent>.*)"` + s3Tail + `|(?P<useragent>.*)"` + s3OldTail + `)?` +
	`|` + s3BareAgent + s3Tail + `|` + s3BareAgent + s3OldTail + `)?|` + s3Plain + `)`

const (
	// s3Plain is the line from the URI on, if its status or a counter is no number. Its quotes must then leave no doubt.
	s3Plain = `"(?P<request_uri>[^"]*)" +(?P<httpstatus>[^ "]+) +(?P<errorcode>[^ "]+) +(?P<bytessent>[^ "]+)` +
		` +(?P<objectsize>[^ "]+) +(?P<totaltime>[^ "]+) +(?P<turnaroundtime>[^ "]+)` +
		` +"(?P<referrer>[^"]*)" +"(?P<useragent>[^"]*)"` + s3Tail
	s3BareAgent = `(?:"(?P<referrer>.*)"|(?P<referrer>-)) +(?P<useragent>-)`
	// s3OldTail is what followed the user agent until 2019.
	s3OldTail = ` +(?P<versionid>[^ ]+) *\z`
	// s3Tail is what follows it since. Its fields of a known shape show that none has moved, and that the line is not cut.
	s3Tail = ` +(?P<versionid>[^ ]+) +(?P<hostid>[^ ]+) +(?P<sigv>-|SigV[^ ]*) +(?P<ciphersuite>[^ ]+)` +
		` +(?:(?P<authtype>-|AuthHeader|QueryString) *\z|(?P<authtype>-|[A-Za-z]+) +(?P<endpoint>[^ ]+)` +
		`(?: *\z| +(?P<tlsversion>-|(?:TLS|SSL)[vV]?[0-9][^ ]*)(?: *\z| +(?P<accesspointarn>[^ ]+)` +
		`(?: +(?P<aclrequired>[^ ]+))?(?: +(?P<sourceregion>[^ ]+))?(?: +(?P<extra_fields>[^ ](?:.*[^ ])?))?)))`
)

// parseS3 reads a line as s3Pattern does. Each step takes the rest of the line and returns what it leaves.
func parseS3(line []byte, row []Value) bool {
	rest := cutWords(line, row[:s3Time])
	rest, ok := cutBracketedTime(rest, &row[s3Time])
	if !ok {
		return false
	}
	requester := skipSpaces(cutWords(rest, row[s3Time+1:s3Requester]))
	var found bool
	if rest, ok = cutSpacedRequester(requester, &row[s3Requester]); ok {
		found, ok = readS3Request(skipSpaces(cutWords(rest, row[s3Requester+1:s3URI])), row)
	}
	if !found {
		_, ok = readS3Request(skipSpaces(cutWords(requester, row[s3Requester:s3URI])), row)
	}
	if !ok {
		return false
	}
	toNumber(&row[s3Status], 32)
	for i := s3ErrorCode + 1; i < s3Referrer; i++ {
		toNumber(&row[i], 64)
	}
	return true
}

func toNumber(v *Value, bits int) {
	if !v.Null {
		v.setNumber(parseInt(v.Text, bits))
	}
}

// readS3Request reads the line from the URI on. It reports whether it found the counters, and whether the rest is whole.
func readS3Request(s []byte, row []Value) (found, whole bool) {
	if rest, ok := cutS3Request(s, row); ok {
		return true, readS3Client(skipSpaces(rest), row)
	}
	whole = readS3Plain(s, row)
	return whole, whole
}

// readS3Plain reads what s3Plain matches.
func readS3Plain(s []byte, row []Value) bool {
	parts := bytes.SplitN(s, []byte(`"`), 7)
	if len(parts) < 7 || len(parts[0]) > 0 {
		return false
	}
	uri, outcome, referrer, gap, agent, tail := parts[1], parts[2], parts[3], parts[4], parts[5], parts[6]
	row[s3URI].setText(uri)
	row[s3Referrer].setText(referrer)
	row[s3UserAgent].setText(agent)
	isSpaces := func(text []byte) bool { return len(text) > 0 && len(skipSpaces(text)) == 0 }
	return startsWith(outcome, ' ') && isSpaces(cutWords(outcome, row[s3Status:s3Referrer])) && isSpaces(gap) && readS3Tail(tail, row)
}

// cutSpacedRequester reads a requester of several words. The operation is the first word with a dot after its first.
func cutSpacedRequester(s []byte, v *Value) (rest []byte, ok bool) {
	if len(s) == 0 || !isLetter(s[0]) {
		return nil, false
	}
	_, rest = cutWord(s)
	_, afterID := cutWord(rest)
	for spaces := 0; spaces <= s3RequesterSpaces; spaces++ {
		word, after := cutWord(afterID)
		dot := bytes.IndexByte(word, '.')
		switch {
		case dot < 0:
			rest, afterID = afterID, after
		case spaces == 0:
			return nil, false
		default:
			_, others := cutWord(s[:len(s)-len(afterID)])
			v.setText(s[:len(s)-len(rest)])
			return rest, dot > 0 && !slices.ContainsFunc(word[:dot], isNoCapitalOrDigit) && !bytes.ContainsAny(others, `."`)
		}
	}
	return nil, false
}

// cutS3Request reads the URI, the status, the error code and the four counters, as text.
func cutS3Request(s []byte, row []Value) (rest []byte, ok bool) {
	if startsWith(s, '-') {
		row[s3URI] = Value{Null: true}
		rest, ok = cutS3Outcome(s[1:], row)
	} else if startsWith(s, '"') {
		for end := nextQuote(s, 0); end > 0; end = nextQuote(s, end) {
			rest, ok = cutS3Outcome(s[end+1:], row)
			if ok {
				row[s3URI].setText(s[1:end])
				break
			}
		}
	}
	return rest, ok
}

// cutS3Outcome reads the six fields after the URI as text, if they have the right shape.
func cutS3Outcome(s []byte, row []Value) (rest []byte, ok bool) {
	if !startsWith(s, ' ') {
		return nil, false
	}
	for i := s3Status; i < s3Referrer; i++ {
		var word []byte
		word, s = cutWord(s)
		if i != s3ErrorCode && !isNumber(word) {
			return nil, false
		}
		row[i].setText(word)
	}
	return s, len(s) > 0
}

// readS3Client reads the referrer, the user agent and the rest of the line.
func readS3Client(s []byte, row []Value) bool {
	tails := [...]func([]byte, []Value) bool{readS3Tail, readS3OldTail}
	if referrer, agent, found := cutReferrer(s); found {
		row[s3Referrer].setText(referrer)
		for _, tail := range tails {
			if end := lastQuoteBefore(agent, func(sequel []byte) bool { return tail(sequel, row) }); end > 0 {
				row[s3UserAgent].setText(agent[1:end])
				return true
			}
		}
		return false
	}

	row[s3Referrer], row[s3UserAgent] = Value{Null: true}, Value{Null: true}
	for _, tail := range tails {
		dashAndTail := func(sequel []byte) bool {
			dash := skipSpaces(sequel)
			return startsWith(sequel, ' ') && startsWith(dash, '-') && tail(dash[1:], row)
		}
		if startsWith(s, '-') && dashAndTail(s[1:]) {
			return true
		}
		if startsWith(s, '"') {
			if end := lastQuoteBefore(s, dashAndTail); end > 0 {
				row[s3Referrer].setText(s[1:end])
				return true
			}
		}
	}
	return false
}

// readS3OldTail reads what s3OldTail matches.
func readS3OldTail(s []byte, row []Value) bool {
	if _, rest := cutWord(s); !hasField(s) || hasField(rest) {
		return false
	}
	cutWords(s, row[s3VersionID:])
	return true
}

// readS3Tail reads what s3Tail matches.
func readS3Tail(s []byte, row []Value) bool {
	if !startsWith(s, ' ') {
		return false
	}
	s = cutWords(s, row[s3VersionID:s3AuthType])
	if !hasField(s) {
		return false
	}
	s = cutWords(s, row[s3AuthType:s3Endpoint])
	auth, isLast := row[s3AuthType], !hasField(s)
	s = cutWords(s, row[s3Endpoint:s3Extra])
	extra := bytes.Trim(s, " ")
	row[s3Extra] = Value{Null: len(extra) == 0, Text: extra}
	switch sigv, tls := row[s3SigV], row[s3TLSVersion]; {
	case !sigv.Null && !bytes.HasPrefix(sigv.Text, []byte("SigV")), !tls.Null && !isTLSVersion(tls.Text):
		return false
	case isLast:
		return auth.Null || string(auth.Text) == "AuthHeader" || string(auth.Text) == "QueryString"
	}
	return !slices.ContainsFunc(auth.Text, func(c byte) bool { return !isLetter(c) })
}

func isTLSVersion(word []byte) bool {
	if !bytes.HasPrefix(word, []byte("TLS")) && !bytes.HasPrefix(word, []byte("SSL")) {
		return false
	}
	word = word[len("TLS"):]
	if startsWith(word, 'v') || startsWith(word, 'V') {
		word = word[1:]
	}
	return len(word) > 0 && '0' <= word[0] && word[0] <= '9'
}

// cutReferrer reads a referrer that a quoted field follows, and returns the line from that field on.
func cutReferrer(s []byte) (referrer, rest []byte, ok bool) {
	if startsWith(s, '-') && hasQuotedField(s[1:]) {
		return s[:1], skipSpaces(s[1:]), true
	}
	if startsWith(s, '"') {
		for end := nextQuote(s, 0); end > 0; end = nextQuote(s, end) {
			if hasQuotedField(s[end+1:]) {
				return s[1:end], skipSpaces(s[end+1:]), true
			}
		}
	}
	return nil, nil, false
}
