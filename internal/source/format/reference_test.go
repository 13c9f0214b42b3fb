package format

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/schema"
)

// These tests hold the hand-written scanners to slow references, on valid text and on text with a few bytes changed.

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// damage replaces, drops or adds up to two bytes.
func damage(r *rand.Rand, text, alphabet string) string {
	for range r.IntN(3) {
		at, c := r.IntN(len(text)+1), r.IntN(len(alphabet))
		text = text[:at] + pick(r, alphabet[c:c+1], "") + text[min(at+r.IntN(2), len(text)):]
	}
	return text
}

func randomObject(r *rand.Rand, depth int) string {
	members := make([]string, r.IntN(5))
	for i := range members {
		key := pick(r, "a", "A", `\u0061`, "b", "c", "a.b", "é", "É", "K", "\u212a", "", "other", strings.Repeat("Long", 20))
		members[i] = pick(r, "", " ") + `"` + key + `"` + pick(r, ":", " :\t") + randomJSON(r, depth) + pick(r, "", " ")
	}
	return "{" + strings.Join(members, ",") + "}"
}

func randomJSON(r *rand.Rand, depth int) string {
	switch n := r.IntN(100); {
	case depth < 3 && n < 35:
		return randomObject(r, depth+1)
	case depth < 3 && n < 45:
		return "[" + randomJSON(r, depth+1) + pick(r, "", " , "+randomJSON(r, depth+1)) + "]"
	case n == 99:
		levels := MaxJSONDepth - 3 + r.IntN(4)
		return strings.Repeat("[", levels) + pick(r, "", "{}") + strings.Repeat("]", levels)
	}
	return pick(r, "null", "true", "false", "0", "-12.50", "1e9", "2E-3", "[ ]", `""`, `"null"`, `"a text of more than eight bytes"`,
		`"\"\\\/\b\f\n\r\t"`, `"\u00e9\ud83d\uDE00\ud800"`, `"Zürich }],{ ¢¢¢¢ \\"`)
}

type referenceMember struct{ key, text, value string }

func referenceMembers(t *testing.T, text string) (members []referenceMember) {
	decoder := json.NewDecoder(strings.NewReader(text))
	if first, _ := decoder.Token(); first != json.Delim('{') {
		return nil
	}
	for start := decoder.InputOffset(); decoder.More(); start = decoder.InputOffset() {
		key, err := decoder.Token()
		require.NoError(t, err)
		var value json.RawMessage
		require.NoError(t, decoder.Decode(&value))
		written := strings.TrimLeft(text[start:decoder.InputOffset()], ", \t\r\n")
		members = append(members, referenceMember{strings.ToLower(key.(string)), written, string(value)})
	}
	return members
}

// referenceRow returns nil for a record that does not parse.
func referenceRow(t *testing.T, f *Format, text string) (row []Value) {
	text = strings.Trim(text, " \t\r\n")
	if !strings.HasPrefix(text, "{") || nestedEnd([]byte(text)) != len(text) || !json.Valid([]byte(text)) {
		return nil
	}
	at := func(path ...string) string {
		value := text
		for _, key := range path {
			members := append(referenceMembers(t, value), referenceMember{key: key})
			value = members[slices.IndexFunc(members, func(m referenceMember) bool { return m.key == key })].value
		}
		return value
	}
	seen := map[string]int{}
	for _, field := range f.Fields {
		whole, path := field.Path()
		seen[whole] = 0
		value := at(whole)
		if value == "" {
			value = at(path...)
		}
		if value == "" || value == "null" {
			row = append(row, Value{Null: true})
			continue
		}
		if value[0] == '"' && field.Part != Verbatim {
			value = string(decodeString([]byte(value)))
		}
		row = append(row, Value{Text: []byte(value)})
	}
	var extra []string
	for _, m := range referenceMembers(t, text) {
		if times, isColumn := seen[m.key]; times > 0 {
			return nil
		} else if isColumn {
			seen[m.key]++
		} else {
			extra = append(extra, m.text)
		}
	}
	if extra == nil {
		return append(row, Value{Null: true})
	}
	return append(row, Value{Text: []byte("{" + strings.Join(extra, ",") + "}")})
}

func TestJSONScannerAgreesWithEncodingJSON(t *testing.T) {
	f := define(Format{JSON: &JSON{Wrapper: "Records"}, Fields: slices.Concat(
		texts("a a.b c.a.b c.É k "+strings.Repeat("long", 20)), verbatim(texts("a b.c")),
	)})
	r, row, parsed := rand.New(rand.NewPCG(1, 2)), make([]Value, len(f.Fields)+1), 0
	check := func(record Record) error {
		want := referenceRow(t, f, string(record.Text))
		require.Equal(t, want != nil, f.ParseRecord(record, row), "%q", record.Text)
		if want != nil {
			parsed++
			require.Equal(t, want, row, "%q", record.Text)
		}
		return nil
	}
	for range 10_000 {
		text := damage(r, randomObject(r, 0), "{}[]\",:\\ \t0-+.eux\x00\x1f\x7f\xa2")
		require.NoError(t, check(Record{Text: []byte(text)}))

		line := pick(r, text, text+" x", text+randomObject(r, 0), `{"Records":[`+randomObject(r, 0)+","+text+"]}")
		_ = f.Records(strings.NewReader(line), check) // Damage may make it refuse the object.
	}
	require.Greater(t, parsed, 5_000)
}

func TestRecordsParseAlikePastTheListedMembers(t *testing.T) {
	f := define(Format{JSON: &JSON{}, Fields: typed(schema.Int, "n")})
	const members = 1000
	var line []byte
	for n := range maxListedMembers/members + 10 {
		line = append(line, `{"x":{`+strings.Repeat(`"":0,`, members)+`"":0},"n":`+strconv.Itoa(n)+"}"...)
	}
	row, n := make([]Value, 2), int64(0)
	require.NoError(t, f.Records(bytes.NewReader(line), func(record Record) error {
		require.True(t, f.ParseRecord(record, row))
		require.Equal(t, n, row[0].Int)
		n++
		return nil
	}))
	require.EqualValues(t, maxListedMembers/members+10, n)
}

func TestARecordWithAnotherTextIsScannedAgain(t *testing.T) {
	f, row := define(Format{JSON: &JSON{}, Fields: texts("a")}), make([]Value, 2)
	require.NoError(t, f.Records(strings.NewReader(`{"a":12}`), func(record Record) error {
		record.Text = []byte(`{ "a":3}`)
		f.ParseRecord(record, row)
		return nil
	}))
	require.Equal(t, "3", string(row[0].Text))
}

func TestValuesPointIntoTheCopyOfARecord(t *testing.T) {
	f, row := define(Format{JSON: &JSON{}, Fields: texts("a")}), make([]Value, 2)
	require.NoError(t, f.Records(strings.NewReader(`{"a":12}`), func(record Record) error {
		copied := record.Copy(bytes.Clone)
		clear(record.Text)
		require.True(t, copied.isScanned())
		f.ParseRecord(copied, row)
		return nil
	}))
	require.Equal(t, "12", string(row[0].Text))
}

func TestConversionsAgreeWithTheirPatterns(t *testing.T) {
	integer := func(bits int) func(string) (int64, error) {
		return func(text string) (int64, error) { return strconv.ParseInt(text, 10, bits) }
	}
	double := func(text string) (int64, error) {
		x, err := strconv.ParseFloat(text, 64)
		return int64(math.Float64bits(x)), err
	}
	date := func(text string) (int64, error) {
		day, err := time.Parse(time.DateOnly, text)
		return day.Unix() / secondsPerDay, err
	}
	seconds := func(text string) (int64, error) {
		whole, fraction, _ := strings.Cut(text, ".")
		return strconv.ParseInt(whole+(fraction + "000")[:3], 10, 64)
	}
	isoTime := func(text string) (int64, error) {
		at, err := time.Parse(time.RFC3339, text)
		return at.UnixMilli(), err
	}
	for _, c := range []struct {
		kind      kind
		clock     Clock
		pattern   string
		reference func(string) (int64, error)
		seeds     string
	}{
		{intKind, Written, IntegerPattern, integer(32), "0 200 999999999 2147483647 -2147483648"},
		{bigIntKind, Written, IntegerPattern, integer(64), "7 9223372036854775807 -9223372036854775808"},
		{doubleKind, Written, DoublePattern, double, "0.001 -1 -0 1. .5 1e308 0x1p2 1234567.12345678 9.007199254740993 0.30000000000000"},
		{dateKind, Written, DatePattern, date, "2024-02-29 1900-02-28 2100-12-31"},
		{timeKind, Millis, MillisPattern, integer(64), "1 1704067200123"},
		{timeKind, Seconds, SecondsPattern, seconds, "1704067200 1.5 1704067200.123456789"},
		{timeKind, Written, ISOTimePattern, isoTime, "2024-02-29T23:59:59Z 2023-04-30T00:00:00.123456789Z 1969-12-31T10:20:30.4+05:45"},
	} {
		r, pattern := rand.New(rand.NewPCG(3, 4)), regexp.MustCompile(`^(?:`+c.pattern+`)$`)
		for range 30_000 {
			text := damage(r, pick(r, strings.Fields(c.seeds)...), "0123456789012345-+.:/e_Z")
			got, ok := c.kind.number([]byte(text), c.clock)
			want, err := c.reference(text)
			fits := pattern.MatchString(text) && err == nil
			if c.pattern == ISOTimePattern && pattern.MatchString(text) && err != nil {
				_, err = date(text[:len(time.DateOnly)]) // The pattern allows more than RFC 3339 does.
				fits, want = err == nil, got
			}
			if ok != fits || ok && got != want {
				t.Fatalf("%q gives %d, %v; want %d, %v", text, got, ok, want, fits)
			}
		}
	}
}

func TestNextSpaceOrQuoteAgreesWithIndexAny(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 30_000 {
		text := damage(r, "a!#\xa0\xa2\x00\x1f\xffz0123456789"[:r.IntN(20)], ` "`)
		require.Equal(t, strings.IndexAny(text+" ", ` "`), nextSpaceOrQuote([]byte(text), 0), "%q", text)
	}
}
