package format

import (
	"bytes"
	"encoding/json"
	"strings"
)

// ReplaceJSONAt replaces each value at a path of keys in lower case, and leaves the rest of an object as it is written.
// replace gets what a column of text would hold, and returns text, or nil for null.
func ReplaceJSONAt(text []byte, path []string, replace func(old []byte) []byte) []byte {
	s := scanners.Get().(*scanner)
	defer s.release()
	if !startsWith(text, '{') {
		return text
	}
	object, _ := s.scan(text) // One that is not valid has no members.
	var out []byte
	copied := int32(0)
	var walk func(from, to int32, path []string)
	walk = func(from, to int32, path []string) {
		for i := from; i < to; i = object.members[i].next {
			m := object.members[i]
			switch value := text[m.value:m.end]; {
			case value[0] == 'n' || strings.ToLower(string(decodeString(text[m.start:m.keyEnd]))) != path[0]:
			case len(path) > 1:
				walk(i+1, m.next, path[1:])
			default:
				out, copied = appendJSONText(append(out, text[copied:m.value]...), replace(textOf(value))), m.end
			}
		}
	}
	if walk(0, int32(len(object.members)), path); copied == 0 {
		return text
	}
	return append(out, text[copied:]...)
}

// ReplaceJSONScalars gives replace each key, string and number of valid JSON. What it changes becomes a string.
func ReplaceJSONScalars(text []byte, replace func(old []byte) []byte) []byte {
	out := make([]byte, 0, len(text))
	for len(text) > 0 {
		var length int
		switch c := text[0]; {
		case c == '"':
			length = stringEnd(text)
		case c == '-' || c-'0' <= 9:
			length = len(text) - len(bytes.TrimLeft(text, "0123456789+-.eE"))
		default:
			out, text = append(out, c), text[1:]
			continue
		}
		old := textOf(text[:length])
		if replaced := replace(old); bytes.Equal(replaced, old) {
			out = append(out, text[:length]...)
		} else {
			out = appendJSONText(out, append([]byte{}, replaced...))
		}
		text = text[length:]
	}
	return out
}

func textOf(value []byte) []byte {
	if value[0] == '"' {
		return decodeString(value)
	}
	return value
}

func appendJSONText(to, text []byte) []byte {
	if text == nil {
		return append(to, "null"...)
	}
	out := bytes.NewBuffer(to)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(string(text)) // Neither a string nor a buffer fails.
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
