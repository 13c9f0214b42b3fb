package lines

import "bytes"

// Line is a line, or several that were joined, and the bytes that it was read from.
type Line struct {
	Text []byte // Valid UTF-8.

	raw      []byte // Nil if they are Text.
	invalid  bool
	encoding *Encoding
}

// Original returns the line's own bytes if they are not valid in their encoding, and otherwise nil.
func (l *Line) Original() []byte {
	if l.invalid {
		return l.raw
	}
	return nil
}

// Clone returns a copy that outlasts the next read.
func (l *Line) Clone() Line {
	return Line{Text: bytes.Clone(l.Text), raw: bytes.Clone(l.raw), invalid: l.invalid, encoding: l.encoding}
}

// Append adds an LF and the next line to a line that Clone returned.
func (l *Line) Append(next *Line) {
	if l.raw != nil || next.raw != nil {
		if l.raw == nil {
			l.raw = bytes.Clone(l.Text)
		}
		lf, _ := l.encoding.lineEnds()
		l.raw = append(append(l.raw, lf...), next.bytes()...)
	}
	l.Text, l.invalid = append(append(l.Text, '\n'), next.Text...), l.invalid || next.invalid
}

func (l *Line) bytes() []byte {
	if l.raw == nil {
		return l.Text
	}
	return l.raw
}

// Originals is Original for each of some parts of the text, each of which is the first such text after the one before.
func (l *Line) Originals(parts [][]byte) [][]byte {
	text, raw, decoder := l.Text, l.bytes(), l.encoding.decoder()
	room := make([]byte, len(text))
	take := func(n int) (taken []byte) {
		_, size, _ := decoder.Transform(room[:n], raw, true) // It stops where the room ends.
		taken, text, raw = raw[:size], text[n:], raw[size:]
		return taken
	}
	originals := make([][]byte, len(parts))
	for i, part := range parts {
		take(bytes.Index(text, part))
		if own := take(len(part)); l.encoding.lost(own, part) {
			originals[i] = own
		}
	}
	return originals
}
