package format

import (
	"github.com/daybook/daybook/internal/source/lines"
)

// lookahead reads lines, some of which may have been looked at already.
type lookahead struct {
	reader  *lines.Reader
	pending []lines.Line
	line    *lines.Line // The one that was last given.
}

// nextRaw is lines.Reader.NextRaw.
func (l *lookahead) nextRaw() ([]byte, error) {
	if len(l.pending) == 0 {
		l.line = l.reader.Line()
		return l.reader.NextRaw()
	}
	l.line, l.pending = &l.pending[0], l.pending[1:]
	return l.line.Text, nil
}

// next is lines.Reader.Next.
func (l *lookahead) next() ([]byte, error) {
	for {
		if line, err := l.nextRaw(); err != nil || !lines.IsBlank(line) {
			return line, err
		}
	}
}

// unread keeps the line that the reader has just given, to give it again.
func (l *lookahead) unread() { l.pending = append(l.pending, l.reader.Line().Clone()) }

// peek returns the coming lines, blank ones included: n of them, or fewer if they are long.
func (l *lookahead) peek(n int) ([]lines.Line, error) {
	for size := 0; len(l.pending) < n && size < MaxParsedBytes; {
		line, err := l.reader.NextRaw()
		if lines.IsEnd(err) {
			break
		}
		if err != nil {
			return nil, err
		}
		l.unread()
		size += len(line)
	}
	return l.pending, nil
}
