package source

import (
	"bytes"
	"context"
	"errors"
	"io"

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
		h.likely = "parquet"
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
	for n := 0; n < headLines && len(h.text) < headBytes; n++ {
		line, err := reader.Next()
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
	h.likely = format.Guess(first[:len(first)-1])
	return nil
}
