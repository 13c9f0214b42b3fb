package lines

import (
	"unicode/utf8"

	"golang.org/x/text/transform"
)

// repairer replaces each malformed sequence in a whole line by one U+FFFD, as Java's decoder does it.
// Go's own conversions replace each byte, or each run, and so give other checksums.
type repairer struct{ transform.NopResetter }

func (repairer) Transform(dst, src []byte, _ bool) (written, read int, _ error) {
	for read < len(src) {
		r, size := utf8.DecodeRune(src[read:])
		if r == utf8.RuneError && size == 1 {
			size = malformedLength(src[read:])
		}
		if written+utf8.RuneLen(r) > len(dst) {
			return written, read, transform.ErrShortDst
		}
		written += utf8.EncodeRune(dst[written:], r)
		read += size
	}
	return written, read, nil
}

// malformedLength measures the malformed sequence that text starts with: the longest start of a
// well-formed one, or else one byte. Unlike Unicode's advice, Java takes a surrogate as one sequence.
func malformedLength(text []byte) int {
	low, high := byte(0x80), byte(0xBF) // The range of the next byte.
	switch lead := text[0]; {
	case lead < 0xE0 || lead > 0xF4:
		return 1
	case lead == 0xE0:
		low = 0xA0
	case lead == 0xF0:
		low = 0x90
	case lead == 0xF4:
		high = 0x8F
	}
	n := 1
	for n < min(3, len(text)) && low <= text[n] && text[n] <= high {
		low, high = 0x80, 0xBF
		n++
	}
	return n
}
