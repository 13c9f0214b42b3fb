package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
)

type sampledMember struct {
	key   string
	value json.RawMessage
}

// readJSON takes objects from lines, from an array or from indented text, and passes over lines that hold none.
func (in *inference) readJSON(samples [][]byte) {
	var objects [][]sampledMember
	for _, text := range samples {
		for len(text) > 0 {
			text = bytes.TrimLeft(text, " \t\n[,]")
			members, size, err := sampleObject(text)
			if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				break // The sample ends inside the object.
			}
			if err != nil {
				_, text, _ = bytes.Cut(text, []byte("\n"))
				continue
			}
			objects, text = append(objects, members), text[size:]
		}
	}
	twins := caseTwins(objects)
	for _, members := range objects {
		for _, m := range members {
			id := strings.ToLower(m.key)
			if twins[id] {
				id = `"` + m.key // It is no column's name, so each spelling gets a from.
			}
			if m.key != "" && strings.Count(m.key, ".") < MaxJSONDepth { // No column can name the others.
				in.field(id, m.key).addJSON(m.value)
			}
		}
	}
}

// caseTwins returns, in lower case, the keys that some object has in two spellings.
func caseTwins(objects [][]sampledMember) map[string]bool {
	twins, spellings := map[string]bool{}, map[string]string{}
	for _, members := range objects {
		clear(spellings)
		for _, m := range members {
			lower := strings.ToLower(m.key)
			if other, met := spellings[lower]; met && other != m.key {
				twins[lower] = true
			}
			spellings[lower] = m.key
		}
	}
	return twins
}

// sampleObject returns the members of the object that text starts with, in order, and its length.
func sampleObject(text []byte) (members []sampledMember, size int64, err error) {
	if !bytes.HasPrefix(text, []byte("{")) {
		return nil, 0, errors.New("not an object")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	_, _ = decoder.Token() // The brace.
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return nil, 0, err
		}
		var m sampledMember
		m.key, _ = key.(string)
		if err := decoder.Decode(&m.value); err != nil {
			return nil, 0, err
		}
		members = append(members, m)
	}
	_, err = decoder.Token()
	return members, decoder.InputOffset(), err
}

func (f *sampledField) addJSON(value json.RawMessage) {
	text := string(value)
	switch value[0] {
	case 'n':
		return
	case '{', '[':
		f.nested++
	case '"':
		f.quoted++
		_ = json.Unmarshal(value, &text) // The decoder has checked it.
	}
	f.values = append(f.values, text)
}
