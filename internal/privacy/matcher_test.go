package privacy

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/keys"
)

var requestSalt = Salt("sixteen bytes ok")

func targetWith(t *testing.T, name, source string, columns ...format.ColumnSpec) Target {
	t.Helper()
	f, err := format.New(format.Spec{Name: "jsonl", Columns: columns})
	require.NoError(t, err)
	return Target{Name: name, Format: f, Scopes: map[string]keys.Scope{name: {Source: source}}}
}

func whoAndNote(t *testing.T) Target {
	return targetWith(t, "logs", "/raw", format.ColumnSpec{Name: "who", Type: "string"}, format.ColumnSpec{Name: "note", Type: "string"})
}

func requestFor(maskKeys []Key, values ...string) Request {
	spellings, onlyAddresses := Spellings(values, maskKeys)
	return Request{
		ID: "r", Columns: []string{"who"}, Origins: []Origin{{Scope: keys.Scope{Source: "/raw"}, Field: "who"}},
		Digests: requestSalt.Digests(spellings), OnlyAddresses: onlyAddresses,
	}
}

// erases reports whether the request takes a row that has only the text, in the column.
func erases(r Request, target Target, column, text string) bool {
	var row []format.Value
	for _, c := range target.Format.TableColumns() {
		row = append(row, format.Value{Null: c.Name != column, Text: []byte(text)})
	}
	m := NewMatcher(requestSalt, []Request{r}, target)
	return m != nil && m.Matches(row)
}

func TestARecordGoesOnlyForAWholeWord(t *testing.T) {
	for value, c := range map[string]struct{ goes, stays []string }{
		"192.0.2.7": {
			[]string{"192.0.2.7", "from 192.0.2.7.", "192.0.2.7:443", `{"ip":"192.0.2.7"}`, "::ffff:192.0.2.7", "10.0.0.1,%20192.0.2.7",
				"a%253D192.0.2.7", `a\n192.0.2.7`, "192%2E0%2E2%2E7", "192.0.2.70 192.0.2.7"},
			[]string{"192.0.2.70", "1192.0.2.7", "1.192.0.2.7", "192.0.2.7.1", "192.0.2.7%2E1", "192.0.2.", "192x0x2x7"},
		},
		"2001:db8::a1": {
			[]string{"[2001:db8::a1]:443", "ip:2001:db8::a1 ", "2001:db8::a1:54321", "2001:DB8::A1", "2001:db8:0:0:0:0:0:a1",
				"2001:0db8:0000:0000:0000:0000:0000:00a1", "2001%3Adb8%3A%3Aa1"},
			[]string{"2001:db8::a1:5", "2001:db8::a10", "2001:db8::a1%3A5", "ffff:2001:db8::a1", "2001:db8::a1:5:6 "},
		},
		"bob@example.com": {
			[]string{"<bob@example.com>", "mailto:bob@example.com", "to bob@example.com.", "e=bob%40example.com&x", `"bob\u0040example.com"`, "'bob@example.com'"},
			[]string{"jim.bob@example.com", "jim+bob@example.com", "jim_bob@example.com", "o'bob@example.com", "bob@example.com.au",
				"bob@example.com%2Eau", "bob@example.community", "Bob@example.com"},
		},
		"bob": {
			[]string{"/users/bob/", "user=bob", `{"user":"bob"}`, "bob's", "b'bob'", "it was bob."},
			[]string{"bobby", "bob.smith", "bob-2", "bob_2", "bob@example.com", "bob%40example.com", "bob%2Esmith", "bobé", `bob\u00e9`, "ébob",
				`{"bob":1}`, `"{\"bob\":1}"`, "bob=1", "bob%3D1"},
		},
		"José Díaz": {
			[]string{"by José Díaz,", `Jos\u00e9 D\u00edaz`, "Jos%C3%A9%20D%C3%ADaz", "q=Jos%C3%A9+D%C3%ADaz", "Jose\u0301 Di\u0301az"},
			[]string{"José Díaz-Ruiz", "José", "Jose Diaz"},
		},
		"𠮷田": {[]string{`"𠮷田"`, `"\ud842\udfb7\u7530"`}, []string{"𠮷田中", `"\ud842\udfb7\u7530\u4e2d"`, `\ud842\u7530`}},
		"42": {[]string{`{"id":42}`, "user:42", "/42/"}, []string{"420", "1.42", "42.5", "12:42:00", "2024-42", `\u0042`}},
	} {
		request, target := requestFor(nil, value), whoAndNote(t)
		for _, column := range []string{schema.UnparsedLine, schema.ExtraFields} {
			for goes, texts := range map[bool][]string{true: c.goes, false: c.stays} {
				for _, text := range texts {
					if erases(request, target, column, text) != goes {
						t.Errorf("%s in %s of %s: want erased to be %t", value, text, column, goes)
					}
				}
			}
		}
	}
}

func TestANamedColumnMustBeTheValueOrListTheAddress(t *testing.T) {
	key := Key("0123456789abcdef")
	request, target := requestFor([]Key{key}, "192.0.2.7", "bob"), whoAndNote(t)
	for text, goes := range map[string]bool{
		"bob": true, `"bob"`: true, key.Hash("bob"): true, "192.0.2.7:443": true, "10.0.0.1, 192.0.2.7": true,
		"bob smith": false, "Bob": false, key.Hash("bobby"): false, "10.0.0.1, 192.0.2.70": false, "": false,
	} {
		require.Equal(t, goes, erases(request, target, "who", text), text)
	}
	require.False(t, erases(request, target, "note", "bob"))
	require.False(t, erases(request, target, "note", "192.0.2.7"))
}

func TestAMaskedRowGoesForWhatItHoldsButANetwork(t *testing.T) {
	hash := Key("0123456789abcdef").Hash("bob")
	m := NewMatcher(requestSalt, []Request{requestFor(nil, "192.0.2.0", hash)}, whoAndNote(t))
	require.True(t, m.InMasked([]format.Value{{Text: []byte(hash)}}))
	require.True(t, m.InMasked([]format.Value{{Text: []byte(`"` + hash + `"`)}}))
	require.False(t, m.InMasked([]format.Value{{Text: []byte("192.0.2.0")}}))
	require.False(t, m.InMasked([]format.Value{{Text: []byte(`"192.0.2.0"`)}}))
}

func TestWhichDatasetsARequestReaches(t *testing.T) {
	request := requestFor(nil, "192.0.2.7", "bob")
	renamed, other := format.ColumnSpec{Name: "person", Type: "string", From: "who"}, format.ColumnSpec{Name: "other", Type: "string"}
	require.True(t, erases(request, targetWith(t, "b", "/raw/2024", renamed), "person", "bob"))
	require.False(t, erases(request, targetWith(t, "b", "/raw2", renamed), "person", "bob"))
	require.True(t, erases(request, targetWith(t, "b", "/raw", other), "other", "192.0.2.7"))
	require.False(t, erases(request, targetWith(t, "b", "/raw", other), "other", "bob"))

	limited, cancelled := request, request
	limited.Datasets, cancelled.Cancelled = []string{"b"}, time.Now()
	require.Nil(t, NewMatcher(requestSalt, []Request{limited, cancelled}, whoAndNote(t)))
}

func TestAFieldIsComparedOnlyInItsOwnLogsAndLetterCase(t *testing.T) {
	column := func(name, from string) format.ColumnSpec {
		return format.ColumnSpec{Name: name, Type: "string", From: from}
	}
	requestFrom := func(targets ...Target) Request {
		request := requestFor(nil, "bob")
		request.Origins = nil
		for _, target := range targets {
			request.Origins = append(request.Origins, target.OriginOf(target.Format.Fields[0]))
		}
		return request
	}
	compared := func(r Request, target Target) []string {
		names, _ := r.ColumnsOf(target)
		return names
	}
	auth, shop := targetWith(t, "auth", "/auth", column("who", "id")), targetWith(t, "shop", "/shop", column("who", "customer"), column("sale", "id"))
	require.Equal(t, []string{"who"}, compared(requestFrom(auth, shop), shop))
	require.Equal(t, []string{"person"}, compared(requestFrom(auth), targetWith(t, "b", "/auth", column("person", "ID"))))

	auth.Scopes["auth"] = keys.Scope{Source: "/auth", Include: []string{"web*"}}
	orders := targetWith(t, "orders", "/auth", column("sale", "id"))
	require.Equal(t, []string{"sale"}, compared(requestFrom(auth), orders))
	orders.Scopes["orders"] = keys.Scope{Source: "/auth", Include: []string{"orders*"}}
	require.Empty(t, compared(requestFrom(auth), orders))

	f, err := format.New(format.Spec{Name: "jsonl", ExactKeys: true, Columns: []format.ColumnSpec{column("who", "id"), column("sale", "Id")}})
	require.NoError(t, err)
	twins := Target{Name: "twins", Format: f, Scopes: map[string]keys.Scope{"twins": {Source: "/auth"}}}
	require.Equal(t, []string{"who"}, compared(requestFrom(twins), twins))
	require.Equal(t, []string{"who"}, compared(requestFrom(auth), twins))
	require.Empty(t, compared(requestFrom(twins), targetWith(t, "b", "/auth", column("sale", "Id"))))
}

func TestWhatStaysIsStillMentioned(t *testing.T) {
	m := NewMatcher(requestSalt, []Request{requestFor(nil, "192.0.2.7", "bob")}, whoAndNote(t))
	require.True(t, m.Mentions([]byte("bob.smith")))
	require.False(t, m.Mentions([]byte("bobby 192.0.2.70 192.0.2.7.1")))
	require.True(t, m.IsSpelledBy(Condition{Equals: "bob"}))
	require.True(t, m.IsSpelledBy(Condition{Matches: `\b192\.0\.2\.7$`}))
	require.False(t, m.IsSpelledBy(Condition{Matches: `^192\.0\.2\.`}))
}

func TestValuesThatNameNobodyAreRefused(t *testing.T) {
	for value, cause := range map[string]string{
		"": "no letter", "-": "no letter", "NULL": "missing value", "192.0.2.0/24": "range", "\xff": "UTF-8", strings.Repeat("a", 1025): "longer",
	} {
		require.ErrorContains(t, CheckValue(value), cause)
	}
	for value, truncated := range map[string]bool{
		"192.0.2.0": true, "::ffff:192.0.2.0": true, "2001:db8:1::": true, "192.0.2.10": false, "2001:db8:1:2::": false, "Null": false,
	} {
		require.NoError(t, CheckValue(value))
		require.Equal(t, truncated, IsTruncated(value), value)
	}
}

func TestNeitherARequestNorAKeyShowsItsSecret(t *testing.T) {
	request := requestFor(nil, "bob@example.com")
	stored, err := json.Marshal(request)
	require.NoError(t, err)
	require.NotContains(t, string(stored)+string(request.Digests), "example")
	require.NotEqual(t, request.Digests, Salt("another salt").Digests([]string{"bob@example.com"}))

	key := Key("Jefe") // RFC 4231, case 2.
	require.Equal(t, "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843", key.Hash("what do ya want for nothing?"))
	require.Equal(t, "(the mask key)", fmt.Sprint(key))
}
