package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/lines"
)

// A subscription of CloudWatch Logs sends JSON objects, each with many log events. A record is such an object
// as it is written, less all its events but one. So its text, and its checksum, cover all that is known of the event.

// CloudWatchLogs is the one envelope.
const CloudWatchLogs = "cloudwatch_logs"

// ExtractedFields is the envelope's column for the pieces of the message that a subscription's filter pattern has named.
const ExtractedFields = "log_extracted_fields"

const (
	maxEnvelopeBytes = lines.MaxBytes
	// maxEnvelopeHead bounds what is repeated in each event's record.
	maxEnvelopeHead = 64 << 10
	maxEventMillis  = 9_999_999_999_999
	// envelopeSeam is where two envelopes meet. Firehose puts no line end there, and valid JSON cannot hold it.
	envelopeSeam = `}{"messageType"`
)

// The envelope's columns, as they follow the format's own.
const (
	eventTimeAt = iota
	eventGroupAt
	eventStreamAt
	eventIDAt
	eventOwnerAt
	eventExtractedAt
	eventOthersAt
)

var envelopeColumns = []schema.Column{
	eventTimeAt:      {Name: "log_time", Type: schema.Timestamp},
	eventGroupAt:     {Name: "log_group", Type: schema.String},
	eventStreamAt:    {Name: "log_stream", Type: schema.String},
	eventIDAt:        {Name: "log_event_id", Type: schema.String},
	eventOwnerAt:     {Name: "log_owner", Type: schema.String},
	eventExtractedAt: {Name: ExtractedFields, Type: schema.String},
	eventOthersAt:    {Name: "log_envelope", Type: schema.String},
}

// enveloped returns the format whose records are log events with a message of f's.
func (f *Format) enveloped(spec Spec) (*Format, error) {
	switch {
	case spec.Envelope != CloudWatchLogs:
		return nil, fmt.Errorf("the envelope %q is unknown: write %s, or remove it", spec.Envelope, CloudWatchLogs)
	case f.Parquet:
		return nil, errors.New("an envelope holds lines of text, which Parquet is not: remove it, or name the messages' format")
	case f.IsCSV() && !spec.NoHeader:
		return nil, errors.New("in an envelope no line names the fields: add header: false, and list them in order")
	case f.Encoding.Name() != "":
		return nil, errors.New("CloudWatch Logs writes only UTF-8: remove encoding")
	}
	outer := *f
	outer.message, outer.Fields, outer.Columns = f, slices.Clone(f.Fields), slices.Concat(f.Columns, envelopeColumns)
	for _, column := range envelopeColumns {
		if slices.Contains(schema.NamesOf(f.Columns), column.Name) {
			return nil, fmt.Errorf("%s is a column of the envelope: give yours another name, as in {name: own_%[1]s, from: %[1]s}", column.Name)
		}
		// No key of a message is taken for its source, as masks and requests to erase compare those.
		outer.Fields = append(outer.Fields, Field{Column: column, From: CloudWatchLogs + ":" + column.Name, Clock: Millis})
	}
	return &outer, nil
}

// HasEnvelope reports whether the format's records are log events of CloudWatch Logs.
func (f *Format) HasEnvelope() bool { return f.message != nil }

// An envelope is what a subscription sends, cut around its events.
type envelope struct {
	before, after []byte
	events        [][]byte // None in a control message.
}

// openEnvelope is not ok for any other text.
func openEnvelope(text []byte) (e envelope, ok bool) {
	s := scanners.Get().(*scanner)
	defer s.release()
	o, ok := s.scanWhole(text, maxEnvelopeBytes)
	if !ok {
		return e, false
	}
	var kind string
	var list *member
	for i := int32(0); int(i) < len(o.members); i = o.members[i].next {
		switch m := &o.members[i]; string(o.text[m.start:m.keyEnd]) {
		case `"messageType"`:
			kind += string(o.text[m.value:m.end])
		case `"logEvents"`:
			if list != nil {
				return e, false
			}
			list = m
		}
	}
	if kind == `"CONTROL_MESSAGE"` {
		return e, true
	}
	if kind != `"DATA_MESSAGE"` || list == nil || o.text[list.value] != '[' {
		return e, false
	}
	e.before, e.after = o.text[:list.value+1], o.text[list.end-1:]
	rest := skipJSONSpace(o.text[list.value+1:])
	for rest[0] == '{' { // It is valid JSON.
		end := nestedEnd(rest)
		e.events, rest = append(e.events, rest[:end]), bytes.TrimLeft(rest[end:], ", \t\r\n")
	}
	return e, len(rest) == len(e.after) && len(e.before)+len(e.after) <= maxEnvelopeHead
}

func (e envelope) appendRecord(to []byte, event int) []byte {
	return append(append(append(to, e.before...), e.events[event]...), e.after...)
}

// eventRecords also counts the envelopes with no event. Text that is no envelope is a record, which does not parse.
func eventRecords(reader *lines.Reader, each func(Record) error) (skipped int64, _ error) {
	reader.SetSeam(envelopeSeam)
	var text []byte
	err := new(JSON).records(reader, func(whole Record) error {
		e, ok := openEnvelope(whole.Text)
		if !ok {
			return each(Record{Text: whole.Text, Original: whole.Original})
		}
		if len(e.events) == 0 {
			skipped++
		}
		written, _ := openEnvelope(whole.Original) // Invalid bytes can only be inside its strings.
		for i := range e.events {
			text = e.appendRecord(text[:0], i)
			record := Record{Text: text}
			if i < len(written.events) {
				if own := written.appendRecord(nil, i); !utf8.Valid(own) {
					record.Original = own
				}
			}
			if err := each(record); err != nil {
				return err
			}
		}
		return nil
	})
	return skipped, err
}

// readEvent fills a value for each of envelopeColumns, and returns the message. It is not ok unless the text has just one event.
func readEvent(text []byte, row []Value) (message []byte, ok bool) {
	s := scanners.Get().(*scanner)
	defer s.release()
	o, ok := s.scanWhole(text, maxEnvelopeBytes)
	if !ok {
		return nil, false
	}
	for i := range row {
		row[i] = Value{Null: true}
	}
	var others []byte
	var isData, hasMessage bool
	take := func(m member, at int) {
		if value := o.text[m.value:m.end]; at >= 0 && row[at].Null {
			row[at] = Value{Text: textOf(value)}
		} else {
			others = append(append(others, ','), o.text[m.start:m.end]...)
		}
	}
	for i := int32(0); int(i) < len(o.members); i = o.members[i].next {
		m := o.members[i]
		switch key, value := o.text[m.start:m.keyEnd], o.text[m.value:m.end]; string(key) {
		case `"messageType"`:
			isData = string(value) == `"DATA_MESSAGE"`
		case `"logEvents"`:
			if event, listed := cutTokens(value, "["); !listed || hasMessage || event[0] != '{' || nestedEnd(event) != len(event)-1 {
				return nil, false
			}
			for j := i + 1; j < m.next; j = o.members[j].next {
				inner := o.members[j]
				if string(o.text[inner.start:inner.keyEnd]) != `"message"` {
					take(inner, placeOfEventKey(o.text[inner.start:inner.keyEnd]))
				} else if hasMessage || o.text[inner.value] != '"' {
					return nil, false
				} else {
					message, hasMessage = decodeString(o.text[inner.value:inner.end]), true
				}
			}
		default:
			take(m, placeOfEnvelopeKey(key))
		}
	}
	millis, err := strconv.ParseUint(string(row[eventTimeAt].Text), 10, 64)
	row[eventTimeAt] = Value{Int: int64(millis)}
	row[eventOthersAt].set(asObject(others))
	return message, isData && hasMessage && err == nil && MinEpochMillis <= millis && millis <= maxEventMillis
}

func placeOfEnvelopeKey(quoted []byte) int {
	switch string(quoted) {
	case `"logGroup"`:
		return eventGroupAt
	case `"logStream"`:
		return eventStreamAt
	case `"owner"`:
		return eventOwnerAt
	}
	return -1
}

func placeOfEventKey(quoted []byte) int {
	switch string(quoted) {
	case `"id"`:
		return eventIDAt
	case `"timestamp"`:
		return eventTimeAt
	case `"extractedFields"`:
		return eventExtractedAt
	}
	return -1
}

// asLine takes the line end from a message, which many writers leave on it.
func asLine(message []byte) Record { return Record{Text: bytes.TrimRight(message, "\r\n")} }

// parseEvent is ParseRecord in an envelope. The envelope's columns are filled even if the message does not parse.
func (f *Format) parseEvent(record Record, row []Value) bool {
	own := len(f.message.Columns)
	around := row[own+1:] // The message's row ends in its extra fields, which then move behind these.
	message, ok := readEvent(record.Text, around)
	if !ok {
		for i := range row {
			row[i] = Value{Null: true}
		}
		return false
	}
	parsed := f.message.ParseRecord(asLine(message), row[:own+1])
	extra := row[own]
	copy(row[own:], around)
	row[len(f.Columns)] = extra
	return parsed
}

// unparsedText is what UnparsedLine keeps of a record: of an event only its message, since the rest has columns.
func (f *Format) unparsedText(record Record) []byte {
	if f.HasEnvelope() {
		if message, ok := readEvent(record.Text, make([]Value, len(envelopeColumns))); ok {
			return message
		}
	}
	return record.Content()
}

// messagesIn returns the messages of the log events in a line, each on one line of its own, and whether it holds envelopes.
func messagesIn(line []byte) (messages [][]byte, isEnvelope bool) {
	if !bytes.Contains(line, []byte(`"logEvents"`)) {
		return nil, false
	}
	const enough = 2000
	row := make([]Value, len(envelopeColumns))
	for line = skipJSONSpace(line); startsWith(line, '{') && len(messages) < enough; {
		end := nestedEnd(line)
		e, ok := openEnvelope(line[:max(0, end)])
		if !ok {
			break
		}
		isEnvelope, line = true, skipJSONSpace(line[end:])
		for i := range e.events {
			message, _ := readEvent(e.appendRecord(nil, i), row)
			var compact bytes.Buffer
			if json.Compact(&compact, message) == nil {
				message = compact.Bytes()
			}
			if end := bytes.IndexAny(message, "\r\n"); end >= 0 {
				message = message[:end]
			}
			if !lines.IsBlank(message) {
				messages = append(messages, message)
			}
		}
	}
	return messages, isEnvelope
}
