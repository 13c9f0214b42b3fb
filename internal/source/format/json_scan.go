package format

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"sync"
)

// A member is where a key and its value are in a record. The members inside the value follow it in the list, up to next.
type member struct {
	start, keyEnd int32 // Of the key, with its quotes.
	value, end    int32
	next          int32
}

// scanner checks JSON as json.Valid does, and lists its members in the same pass, which encoding/json cannot.
//
// Its methods take the index at which something starts, and return the index after it, or invalid.
type scanner struct {
	text    []byte
	members []member
	first   int // The index in members of the text's first, from which next counts.
}

const invalid = -1

var scanners = sync.Pool{New: func() any { return new(scanner) }}

func (s *scanner) release() {
	s.text, s.members = nil, s.members[:0]
	scanners.Put(s)
}

// scanned is an object and its members at every depth.
type scanned struct {
	text    []byte
	members []member
}

// scan reads the object that the text starts with, if that is valid, and neither too long nor too deep to parse.
func (s *scanner) scan(text []byte) (object scanned, ok bool) {
	return s.scanUpTo(text, MaxParsedJSONBytes)
}

// scanWhole reads text that is one object of at most that length, and white space.
func (s *scanner) scanWhole(text []byte, limit int) (object scanned, ok bool) {
	if text = skipJSONSpace(text); !startsWith(text, '{') {
		return scanned{}, false
	}
	object, ok = s.scanUpTo(text, limit)
	return object, ok && len(skipJSONSpace(text[len(object.text):])) == 0
}

func (s *scanner) scanUpTo(text []byte, limit int) (object scanned, ok bool) {
	s.text, s.first = text[:min(len(text), limit)], len(s.members)
	end := s.object(0, 1)
	if end == invalid {
		s.members = s.members[:s.first]
		return scanned{}, false
	}
	return scanned{text: text[:end], members: s.members[s.first:]}, true
}

// token skips white space, and returns the next byte and its index. At the end the byte is 0.
func (s *scanner) token(i int) (byte, int) {
	for ; i < len(s.text); i++ {
		if c := s.text[i]; !isJSONSpace(c) {
			return c, i
		}
	}
	return 0, i
}

func (s *scanner) object(i, depth int) int {
	c, i := s.token(i + 1)
	if depth > MaxJSONDepth {
		return invalid
	}
	if c == '}' {
		return i + 1
	}
	for c == '"' {
		start, keyEnd := i, quotedJSONEnd(s.text, i)
		if keyEnd == invalid {
			return invalid
		}
		if c, i = s.token(keyEnd); c != ':' {
			return invalid
		}
		c, i = s.token(i + 1)
		at := len(s.members)
		s.members = append(s.members, member{})
		var end int
		if c == '"' {
			end = quotedJSONEnd(s.text, i)
		} else {
			end = s.value(c, i, depth)
		}
		if end == invalid {
			return invalid
		}
		m := &s.members[at]
		m.start, m.keyEnd, m.value, m.end, m.next = int32(start), int32(keyEnd), int32(i), int32(end), int32(len(s.members)-s.first)
		if c, i = s.token(end); c == '}' {
			return i + 1
		} else if c != ',' {
			return invalid
		}
		c, i = s.token(i + 1)
	}
	return invalid
}

func (s *scanner) array(i, depth int) int {
	c, i := s.token(i + 1)
	if depth > MaxJSONDepth {
		return invalid
	}
	if c == ']' {
		return i + 1
	}
	for {
		end := s.value(c, i, depth)
		if end == invalid {
			return invalid
		}
		if c, i = s.token(end); c == ']' {
			return i + 1
		} else if c != ',' {
			return invalid
		}
		c, i = s.token(i + 1)
	}
}

func (s *scanner) value(first byte, i, depth int) int {
	switch first {
	case '"':
		return quotedJSONEnd(s.text, i)
	case '{':
		return s.object(i, depth+1)
	case '[':
		return s.array(i, depth+1)
	case 't':
		return s.word(i, "true")
	case 'f':
		return s.word(i, "false")
	case 'n':
		return s.word(i, "null")
	}
	return s.number(i)
}

func (s *scanner) word(i int, word string) int {
	if end := i + len(word); end <= len(s.text) && string(s.text[i:end]) == word {
		return end
	}
	return invalid
}

func (s *scanner) has(i int, c byte) bool { return i >= 0 && i < len(s.text) && s.text[i] == c }

func (s *scanner) number(i int) int {
	if s.has(i, '-') {
		i++
	}
	if s.has(i, '0') {
		i++
	} else {
		i = s.digits(i)
	}
	if s.has(i, '.') {
		i = s.digits(i + 1)
	}
	if !s.has(i, 'e') && !s.has(i, 'E') {
		return i
	}
	if s.has(i+1, '+') || s.has(i+1, '-') {
		i++
	}
	return s.digits(i + 1)
}

func (s *scanner) digits(i int) int {
	if n := countDigits(s.text[i:]); n > 0 {
		return i + n
	}
	return invalid
}

// eachByte times a byte is a word with that byte in each of its eight.
const eachByte = 0x0101010101010101

// quotedJSONEnd returns the index after the string that opens at i, or invalid.
func quotedJSONEnd(text []byte, i int) int {
	for i++; i < len(text); {
		if i+8 <= len(text) {
			// The lowest bit that is set marks the first quote, backslash or control character of these eight.
			w := binary.LittleEndian.Uint64(text[i : i+8])
			quotes, backslashes := w^'"'*eachByte, w^'\\'*eachByte
			special := ((quotes - eachByte) | (backslashes - eachByte) | (w - ' '*eachByte)) &^ w & (0x80 * eachByte)
			if special == 0 {
				i += 8
				continue
			}
			i += bits.TrailingZeros64(special) / 8
		}
		switch c := text[i]; {
		case c == '"':
			return i + 1
		case c == '\\':
			length := escapeLength(text[i+1:])
			if length == 0 {
				return invalid
			}
			i += 1 + length
		case c < ' ':
			return invalid
		default:
			i++
		}
	}
	return invalid
}

// escapeLength measures what follows a backslash. It is 0 if that is no escape.
func escapeLength(text []byte) int {
	const unicode = len("u0000")
	switch {
	case len(text) > 0 && bytes.IndexByte([]byte(`"\/bfnrt`), text[0]) >= 0:
		return 1
	case len(text) >= unicode && text[0] == 'u' && len(bytes.TrimLeft(text[1:unicode], "0123456789abcdefABCDEF")) == 0:
		return unicode
	}
	return 0
}
