package format

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/lines"
)

// anyMessage is the pattern for messages of no known format.
const anyMessage = `(?P<message>(?s:.*))`

// A Sampler reads the start of an object whose format is not known yet. If it starts with envelopes, it gives their messages.
type Sampler struct {
	Envelope string // CloudWatchLogs or "", once Next has been called.

	reader  *lines.Reader
	begun   bool
	waiting [][]byte
}

// NewSampler takes a reader that has given no line.
func NewSampler(reader *lines.Reader) *Sampler {
	reader.SetSeam(envelopeSeam)
	return &Sampler{reader: reader}
}

// Next is as lines.Reader.Next.
func (s *Sampler) Next() ([]byte, error) {
	for len(s.waiting) == 0 {
		line, err := s.reader.Next()
		if err != nil || s.begun && s.Envelope == "" {
			return line, err
		}
		messages, isEnvelope := messagesIn(line)
		if s.begun = true; !isEnvelope {
			return line, nil
		}
		s.Envelope, s.waiting = CloudWatchLogs, messages
	}
	message := s.waiting[0]
	s.waiting = s.waiting[1:]
	return message, nil
}

// Guess is the package's Guess for what Next has given. Messages always have a format, if only regex with one column.
func (s *Sampler) Guess(sample [][]byte) string {
	if s.Envelope == "" || len(sample) == 0 {
		return Guess(sample)
	}
	name := Guess(sample)
	if name == "csv" || name == "tsv" {
		// Prose has commas too. Only messages that all have the same fields are taken for a table.
		separator := byte(likelySeparator([][]byte{bytes.Join(sample, []byte("\n"))}, separators))
		fields := func(message []byte) int {
			split, _, _ := (&Delimited{Quoting: Doubled, Quote: QuoteAuto}).split(message, separator, nil)
			return len(split)
		}
		if slices.ContainsFunc(sample, func(message []byte) bool { return fields(message) != fields(sample[0]) }) {
			name = ""
		}
	}
	if name == "" {
		return "regex"
	}
	return name
}

// InferMessages is Infer for the messages in an envelope.
func InferMessages(spec Spec, samples [][]byte) Inferred {
	if spec.Name == "regex" && spec.Pattern == "" {
		spec.Pattern, spec.Columns = anyMessage, []ColumnSpec{{Name: "message", Type: "string"}}
		return Inferred{Spec: spec, Warnings: []string{"The messages have no known format, so each is one column. To split them, give --pattern."}}
	}
	in := Infer(spec, samples)
	if (spec.Name == "csv" || spec.Name == "tsv") && !in.NoHeader { // The first message only looked like a header.
		in.NoHeader, in.Style, in.Warnings, in.Questions = true, spec.Style, nil, nil
		for i := range in.Columns {
			in.Columns[i] = ColumnSpec{Name: "column_" + strconv.Itoa(i+1), Type: "string"}
		}
	}
	for i, column := range in.Columns {
		if slices.Contains(schema.NamesOf(envelopeColumns), column.Name) {
			in.Columns[i].Name = "own_" + column.Name
			if column.From == "" {
				in.Columns[i].From = column.Name
			}
		}
	}
	return in
}
