package format

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
	"unicode"
	"unicode/utf8"
)

// JSON is the syntax of records that are JSON objects. Keys match in any letter case.
type JSON struct {
	// Wrapper is the one key of an object that holds an array of records, or "".
	Wrapper string
}

// MaxJSONDepth is how deep a record may nest. Real CloudTrail events stay under half of it.
const MaxJSONDepth = 64

func isJSONSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\t' || c == '\r' || c == '\n') }

func skipJSONSpace(text []byte) []byte {
	for len(text) > 0 && isJSONSpace(text[0]) {
		text = text[1:]
	}
	return text
}

// stringEnd returns the length of the string that the text starts with, or -1.
func stringEnd(text []byte) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return -1
}

// nestedEnd returns the length of the object or array that the text starts with, or -1 if it has no end or nests too deep.
// Like the pattern that Athena runs, it only counts brackets.
func nestedEnd(text []byte) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			length := stringEnd(text[i:])
			if length < 0 {
				return -1
			}
			i += length - 1
		case '{', '[':
			depth++
			if depth > MaxJSONDepth {
				return -1
			}
		case '}', ']':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

func decodeString(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	_ = json.Unmarshal(quoted, &text) // The record is valid.
	return []byte(text)
}

// Path returns the keys that lead to a JSON field. A key that is the whole of its source, dots and all, comes before them.
func (f Field) Path() (whole string, path []string) {
	whole = strings.ToLower(f.Source())
	return whole, strings.Split(whole, ".")
}

// A jsonKey is a key, in lower case, that some field is at or inside. The root stands for the record.
type jsonKey struct {
	slot     int  // Its index among all the format's keys.
	isColumn bool // It is the whole of a field's source.
	inner    map[string]*jsonKey
}

// jsonKeys is where a format's fields are.
type jsonKeys struct {
	root  jsonKey
	slots int
	// whole and nested are, for each field, the slots of the two places that Field.Path names.
	whole, nested []int
	rivals        [][]Field // As rivalsOf returns them.
}

func keysOf(fields []Field) *jsonKeys {
	keys := &jsonKeys{rivals: rivalsOf(fields)}
	for _, field := range fields {
		whole, path := field.Path()
		key := keys.add([]string{whole})
		key.isColumn = true
		keys.whole, keys.nested = append(keys.whole, key.slot), append(keys.nested, keys.add(path).slot)
	}
	return keys
}

func (k *jsonKeys) add(path []string) *jsonKey {
	key := &k.root
	for _, name := range path {
		if key.inner == nil {
			key.inner = map[string]*jsonKey{}
		}
		if key.inner[name] == nil {
			key.inner[name] = &jsonKey{slot: k.slots}
			k.slots++
		}
		key = key.inner[name]
	}
	return key
}

// lookUp returns the inner key that the quoted one spells, or nil.
func (k *jsonKey) lookUp(quoted []byte) *jsonKey {
	var buffer [64]byte
	name := quoted[1 : len(quoted)-1]
	plain := len(name) <= len(buffer)
	for i := 0; plain && i < len(name); i++ {
		buffer[i] = lowerASCII[name[i]]
		plain = buffer[i] != 0
	}
	if plain {
		return k.inner[string(buffer[:len(name)])]
	}
	return k.inner[strings.ToLower(string(decodeString(quoted)))]
}

// lowerASCII is 0 for the bytes that need decoding.
var lowerASCII = func() (lower [256]byte) {
	for c := range rune(utf8.RuneSelf) {
		lower[c] = byte(unicode.ToLower(c))
	}
	lower['\\'] = 0
	return lower
}()

// find notes that the key is the member at that index, and then looks for its inner keys.
// Of two alike, the first counts. It reports whether it met such a second.
func (o *scanned) find(key *jsonKey, at int32, found []int32) (twice bool) {
	if found[key.slot] != 0 {
		return true
	}
	found[key.slot] = at + 1
	if key.inner == nil || o.text[o.members[at].value] != '{' {
		return false
	}
	for i := at + 1; i < o.members[at].next; i = o.members[i].next {
		if inner := key.lookUp(o.text[o.members[i].start:o.members[i].keyEnd]); inner != nil {
			twice = o.find(inner, i, found) || twice
		}
	}
	return twice
}

func (f *Format) parseJSON(record Record, row []Value) bool {
	if record.isScanned() {
		return f.fillFrom(record.scanned, row)
	}
	s := scanners.Get().(*scanner)
	defer s.release()
	object, ok := s.scanWhole(record.Content(), MaxParsedJSONBytes)
	return ok && f.fillFrom(&object, row)
}

func (f *Format) fillFrom(o *scanned, row []Value) bool {
	if f.ExactKeys && f.keys.rivals != nil {
		return f.fillBySpelling(o, row)
	}
	// For each slot, the index of its member plus one. Most formats' fit on the stack.
	found := append(make([]int32, 0, 128), make([]int32, f.keys.slots)...)
	var extra []byte
	for i := int32(0); int(i) < len(o.members); i = o.members[i].next {
		m := &o.members[i]
		key := f.keys.root.lookUp(o.text[m.start:m.keyEnd])
		if key == nil || !key.isColumn {
			extra = append(append(extra, ','), o.text[m.start:m.end]...)
		}
		switch twice := key != nil && o.find(key, i, found); {
		case twice && f.ExactKeys:
			return f.fillBySpelling(o, row)
		case twice && key.isColumn && found[key.slot] != i+1:
			return false // Either of the two could be meant.
		}
	}
	for i := range f.Fields {
		o.fill(&row[i], cmp.Or(found[f.keys.whole[i]], found[f.keys.nested[i]]), f.Fields[i].Part)
	}
	row[len(f.Fields)].set(asObject(extra))
	return true
}

// fill sets a value to that of a member, given as its index plus one, or 0 for none.
func (o *scanned) fill(v *Value, at int32, part Part) {
	if at == 0 {
		v.set(nil)
		return
	}
	value := o.text[o.members[at-1].value:o.members[at-1].end]
	switch {
	case value[0] == 'n':
		value = nil
	case value[0] == '"' && part != Verbatim:
		value = decodeString(value)
	}
	v.set(value)
}

// asObject puts members that each follow a comma in braces. It returns nil for none.
func asObject(members []byte) []byte {
	if members == nil {
		return nil
	}
	members[0] = '{'
	return append(members, '}')
}
