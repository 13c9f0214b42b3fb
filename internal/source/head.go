package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/lines"
)

const (
	headLines     = 2000
	headBytes     = 1 << 20
	headLineLimit = 128 << 20 // A CloudTrail file is one line.
	guessLines    = 200
)

// head is the start of an object, read before its format is known.
type head struct {
	Object
	text        []byte // Its lines end in LF.
	likely      string // As format.Guess names it, or parquet.
	compression string
	envelope    string // If it has one, text is its messages.
	utf16       bool
	invalid     bool // Some of its bytes are not valid in their encoding.
}

// readHead fails with a lasting error for content that cannot be read.
func (s *Source) readHead(ctx context.Context, o Object, encoding lines.Encoding) (head, error) {
	body, err := s.store.Open(ctx, o.Key)
	if err != nil {
		return head{}, s.unreadable(o.Key, err)
	}
	defer func() { _ = body.Close() }()
	h, watched := head{Object: o}, &watchedReader{Reader: body}
	switch err := h.read(watched, encoding); {
	case watched.err != nil:
		return head{}, s.unreadable(o.Key, watched.err)
	case errors.Is(err, lines.ErrParquet):
		header, err := s.parquetHeader(ctx, o)
		if err != nil && !isLasting(ctx, err) {
			return head{}, err
		}
		h.likely = format.GuessParquet(header) // Reading its columns reports a lasting error.
	case err != nil:
		return head{}, fault.New(fault.Failed, "%s: %w", s.shown(o.Key), err)
	}
	return h, nil
}

func (h *head) read(body io.Reader, encoding lines.Encoding) error {
	reader, err := lines.NewReader(body, encoding)
	if err != nil {
		return err
	}
	defer reader.Close()
	reader.SetLimit(headLineLimit)
	h.compression, h.utf16 = reader.Compression(), reader.IsUTF16()
	sampler := format.NewSampler(reader)
	for n := 0; n < headLines && len(h.text) < headBytes; n++ {
		line, err := sampler.Next()
		if err == io.EOF { //nolint:errorlint // Only the bare value means a clean end.
			break
		}
		if err != nil {
			return err
		}
		h.invalid = h.invalid || reader.Line().Original() != nil
		h.text = append(append(h.text, line[:min(len(line), headBytes)]...), '\n')
	}
	first := bytes.SplitN(h.text, []byte("\n"), guessLines+1)
	h.likely, h.envelope = sampler.Guess(first[:len(first)-1]), sampler.Envelope
	return nil
}

// noteEnvelope gives the spec the envelope that most of the objects have, and returns those that agree.
func (c *Content) noteEnvelope(heads []head) []head {
	wrapped := slices.DeleteFunc(slices.Clone(heads), func(h head) bool { return h.envelope == "" })
	if len(wrapped) > 0 && len(wrapped) < len(heads) {
		c.warn("%d of %d sampled files are as CloudWatch Logs sends them, and a dataset reads only one kind. "+
			"Narrow the source, or add the others to exclude.", len(wrapped), len(heads))
	}
	if 2*len(wrapped) <= len(heads) {
		return slices.DeleteFunc(heads, func(h head) bool { return h.envelope != "" })
	}
	c.Spec.Envelope = wrapped[0].envelope
	return wrapped
}
