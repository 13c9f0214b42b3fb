package format

import (
	"bytes"
	"encoding/json"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source/lines"
)

// MaxJSONBytes is the longest JSON document, which may hold many records. It is the longest line that Athena reads.
const MaxJSONBytes = 100 << 20

// records takes a line for one record, unless it holds several objects: in an array, in the wrapper, or one after
// another as Firehose writes them. A document that is spread over lines is first joined into one.
func (j *JSON) records(reader *lines.Reader, each func(Record) error) error {
	reader.SetLimit(MaxJSONBytes)
	s := scanners.Get().(*scanner)
	defer s.release()
	var objects []scanned
	return eachLine(reader.Next, func(line []byte) (err error) {
		var several bool
		written := reader.Line()
		objects, several = j.split(s, line, objects[:0])
		if !several && j.opensDocument(line) {
			if line, written, err = joinDocument(reader); err != nil {
				return err
			}
			objects, several = j.split(s, line, objects[:0])
			if !several && j.opensDocument(line) {
				return fault.New(fault.Failed, "its %s are not all objects that nest at most %d deep: check that it is a log",
					j.Wrapper, MaxJSONDepth)
			}
		}
		if !several {
			record := Record{Text: line, Original: written.Original()}
			if len(objects) == 1 {
				record.scanned = objects[0].ifScanned()
			}
			return each(record)
		}
		originals := j.originals(written)
		for i := range objects {
			record := Record{Text: objects[i].text, scanned: objects[i].ifScanned()}
			if originals != nil {
				record.Original = originals[i]
			}
			if err := each(record); err != nil {
				return err
			}
		}
		return nil
	})
}

// originals returns Record.Original for each of the records in a line or a document, or nil if all its bytes are valid.
func (j *JSON) originals(written *lines.Line) [][]byte {
	if written.Original() == nil {
		return nil
	}
	s := scanners.Get().(*scanner)
	defer s.release()
	objects, _ := j.split(s, written.Text, nil)
	texts := make([][]byte, len(objects))
	for i, object := range objects {
		texts[i] = object.text
	}
	return written.Originals(texts)
}

// cutTokens removes tokens, and the space before each, from the start of the text.
func cutTokens(text []byte, tokens ...string) (rest []byte, ok bool) {
	for _, token := range tokens {
		text, ok = bytes.CutPrefix(skipJSONSpace(text), []byte(token))
		if !ok {
			return nil, false
		}
	}
	return skipJSONSpace(text), true
}

func (j *JSON) cutWrapper(line []byte) ([]byte, bool) {
	if j.Wrapper == "" {
		return nil, false
	}
	return cutTokens(line, "{", `"`+j.Wrapper+`"`, ":", "[")
}

// maxListedMembers bounds the memory for one line. Its later records are scanned when they are parsed.
const maxListedMembers = 1 << 19

// ifScanned returns nil for an object of which only the end is known.
func (o *scanned) ifScanned() *scanned {
	if len(o.members) == 0 {
		return nil
	}
	return o
}

// split appends the line's objects, and reports whether they are its records. One that is not valid has no members.
func (j *JSON) split(s *scanner, line []byte, objects []scanned) (_ []scanned, several bool) {
	s.members = s.members[:0]
	closing := []string{"]", "}"}
	rest, listed := j.cutWrapper(line)
	if !listed {
		closing = closing[:1]
		rest, listed = cutTokens(line, "[")
		if !listed {
			rest, closing = skipJSONSpace(line), nil
		}
	}
	for startsWith(rest, '{') {
		var object scanned
		var valid bool
		if len(s.members) < maxListedMembers {
			object, valid = s.scan(rest)
		}
		if !valid {
			end := nestedEnd(rest)
			if end < 0 {
				return objects[:0], false
			}
			object.text = rest[:end]
		}
		objects, rest = append(objects, object), skipJSONSpace(rest[len(object.text):])
		if listed && startsWith(rest, ',') {
			rest = skipJSONSpace(rest[1:])
		}
	}
	rest, closed := cutTokens(rest, closing...)
	return objects, closed && len(rest) == 0 && (listed || len(objects) > 1)
}

// opensDocument reports whether the line is only opening brackets, starts the wrapper, or starts an array of objects that goes on.
func (j *JSON) opensDocument(line []byte) bool {
	_, wrapped := j.cutWrapper(line)
	_, listed := cutTokens(line, "[", "{")
	return wrapped || listed && bytes.HasSuffix(bytes.TrimRight(line, " \t"), []byte(",")) || len(bytes.Trim(line, "[{ \t")) == 0
}

// joinDocument reads on until the brackets close, and returns the document without its white space, and as it is written.
func joinDocument(reader *lines.Reader) ([]byte, *lines.Line, error) {
	line := reader.Line().Text
	reader.Reserve(len(line))
	document := reader.Line().Clone()
	for depth := 0; ; {
		for i := 0; i < len(line); i++ {
			switch line[i] {
			case '"':
				length := stringEnd(line[i:])
				if length < 0 { // Trying again from each later quote would take quadratic time.
					return nil, nil, fault.New(fault.Failed, "a line ends in the middle of a JSON string: "+
						"replace it with an intact copy")
				}
				i += length - 1
			case '{', '[':
				depth++
			case '}', ']':
				depth--
			}
			if depth > MaxJSONDepth+2 { // With the wrapper and its array.
				return nil, nil, fault.New(fault.Failed, "its JSON nests more than %d deep: check that it is a log", MaxJSONDepth)
			}
		}
		if len(document.Text) >= MaxJSONBytes {
			return nil, nil, fault.New(fault.Failed, "a JSON document is longer than the limit of %d MiB: write one record per line",
				MaxJSONBytes>>20)
		}
		if depth <= 0 {
			break
		}
		var err error
		line, err = reader.NextRaw()
		if lines.IsEnd(err) {
			return nil, nil, fault.New(fault.Failed, "it ends in the middle of a JSON document: replace it with an intact copy")
		} else if err != nil {
			return nil, nil, err
		}
		reader.Reserve(len(document.Text) + len(line))
		document.Append(reader.Line())
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, document.Text); err != nil {
		return nil, nil, fault.New(fault.Failed, "a JSON document is malformed (%s): correct it, or replace it with an intact copy",
			err.Error())
	}
	return compact.Bytes(), &document, nil
}
