package privacy

import (
	"bytes"
	"encoding/json"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

func isDigit(c byte) bool        { return c-'0' <= 9 }
func isHex(c byte) bool          { return isDigit(c) || c|0x20-'a' < 6 }
func isAlphanumeric(c byte) bool { return isDigit(c) || c|0x20-'a' < 26 }
func isWordByte(c byte) bool     { return isAlphanumeric(c) || c == '_' }

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

func isAddress(text []byte) bool {
	_, err := netip.ParseAddr(string(text))
	return err == nil
}

// isOwnAddress is the wordTest for an address that is not part of a longer one.
func isOwnAddress(text []byte, start, end int) bool {
	return isAddress(text[start:end]) && !continuesAddress(text[:start], text[start:end], following(text[end:]))
}

// following returns the start of the text after a word without its escapes, since bob%2Esmith is bob.smith too.
func following(after []byte) []byte {
	const enough = 80 // For the rest of an address whose colons are escaped twice.
	after = after[:min(len(after), enough)]
	for range 2 {
		plain := unescape(after)
		if plain == nil {
			break
		}
		after = plain
	}
	return after
}

// mayBeOwn is the wordTest for what a report lists, which leaves only other addresses out.
func mayBeOwn(text []byte, start, end int) bool {
	return !isAddress(text[start:end]) || isOwnAddress(text, start, end)
}

// standsAlone is the wordTest for what is erased, which must not be part of someone else's
// name or address: as bob@example.com is of jim.bob@example.com, and 2001:db8::1 of 2001:db8::1:5.
func standsAlone(text []byte, start, end int) bool {
	before, word := text[:start], text[start:end]
	if isAddress(word) {
		return isOwnAddress(text, start, end)
	}
	after := following(text[end:])
	if isNumber(word) && isPartOfTime(before, after) {
		return false
	}
	if isKey := bytes.HasPrefix(after, []byte(`":`)) || bytes.HasPrefix(after, []byte("=")); isKey && isPlainName(word) {
		return false // Every row may have a field called user.
	}
	joiners := ".-@"
	if !bytes.HasPrefix(after, []byte("'")) { // As in o'brien, but not in Python's b'brien'.
		joiners += "'"
	}
	if bytes.IndexByte(word, '@') >= 0 {
		joiners += "+"
	}
	if n := len(before); n > 0 && strings.IndexByte(joiners, before[n-1]) >= 0 {
		before = before[:n-1]
	}
	if len(after) > 0 && strings.IndexByte(".-@", after[0]) >= 0 {
		after = after[1:]
	}
	last, _ := utf8.DecodeLastRune(before)
	next, _ := utf8.DecodeRune(after)
	return !isWordRune(last) && !isWordRune(next) && last != '_' && next != '_'
}

func isNumber(word []byte) bool {
	return !slices.ContainsFunc(word, func(c byte) bool { return !isDigit(c) })
}

// isPartOfTime is true around the 42 of 12:42:00, and around a port.
func isPartOfTime(before, after []byte) bool {
	n := len(before)
	return n > 1 && before[n-1] == ':' && isDigit(before[n-2]) || len(after) > 1 && after[0] == ':' && isDigit(after[1])
}

func isPlainName(word []byte) bool {
	return !slices.ContainsFunc(word, func(c byte) bool { return !isWordByte(c) || isDigit(c) })
}

func continuesAddress(before, address, after []byte) bool {
	if bytes.IndexByte(address, ':') < 0 {
		n := len(before)
		return n > 1 && before[n-1] == '.' && isDigit(before[n-2]) || len(after) > 1 && after[0] == '.' && isDigit(after[1])
	}
	// A port of five digits makes no address, so it does not hide the one before it.
	isPart := func(r rune) bool { return r == ':' || r < utf8.RuneSelf && isWordByte(byte(r)) }
	left, right := before[len(bytes.TrimRightFunc(before, isPart)):], after[:len(after)-len(bytes.TrimLeftFunc(after, isPart))]
	if len(left) > 0 && isAddress(slices.Concat(left, address)) {
		return true
	}
	for end := range min(len(right), len(":ffff:ffff:ffff:ffff:ffff:ffff:ffff")) {
		if (end+1 == len(right) || right[end+1] == ':') && isAddress(slices.Concat(address, right[:end+1])) {
			return true
		}
	}
	return false
}

// unescape undoes the escapes of URLs and of JSON, or returns nil if the text has none.
func unescape(text []byte) (plain []byte) {
	if bytes.IndexByte(text, '%') < 0 && bytes.IndexByte(text, '\\') < 0 {
		return nil
	}
	for i := 0; i < len(text); i++ {
		meant, length := unescapeOne(text[i:])
		if length == 0 {
			plain = append(plain, text[i])
			continue
		}
		plain, i = append(plain, meant...), i+length-1
	}
	if len(plain) == len(text) {
		return nil
	}
	return plain
}

// surrogatePair is how JSON escapes a character past U+FFFF, as some names have.
var surrogatePair = regexp.MustCompile(`^(?i)\\ud[89ab][0-9a-f]{2}\\(?-i:u)d[c-f][0-9a-f]{2}`)

// unescapeOne reads the escape that the text starts with. Its length is 0 if there is none.
func unescapeOne(text []byte) (meant string, length int) {
	switch {
	case len(text) >= len("%00") && text[0] == '%' && isHex(text[1]) && isHex(text[2]):
		c, _ := strconv.ParseUint(string(text[1:3]), 16, 8)
		return string([]byte{byte(c)}), len("%00")
	case len(text) < len(`\n`) || text[0] != '\\':
		return "", 0
	case text[1] == '/':
		return "/", len(`\/`)
	case text[1] == 'u' && surrogatePair.Match(text):
		length = len(`\ud842\udfb7`)
		_ = json.Unmarshal(slices.Concat([]byte{'"'}, text[:length], []byte{'"'}), &meant) // The pattern admits only JSON.
		return meant, length
	}
	escape := string(text[:min(len(text), len(`\u0000`))])
	r, multibyte, rest, err := strconv.UnquoteChar(escape, '"')
	switch {
	case err != nil:
		return "", 0
	case multibyte:
		return string(r), len(escape) - len(rest)
	}
	return string([]byte{byte(r)}), len(escape) - len(rest)
}
