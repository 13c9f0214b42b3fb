package lines

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Encoding is how an object's bytes stand for text. The zero value is UTF-8.
type Encoding struct {
	name  string
	codec encoding.Encoding
}

var (
	utf16LE = Encoding{"utf-16le", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	utf16BE = Encoding{"utf-16be", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
)

// LookupEncoding takes a name of the WHATWG Encoding Standard, with any spaces, hyphens and underscores. "" is UTF-8.
func LookupEncoding(name string) (Encoding, error) {
	words := strings.FieldsFunc(name, func(r rune) bool { return r == ' ' || r == '-' || r == '_' })
	if len(words) == 0 {
		return Encoding{}, nil
	}
	for _, label := range []string{name, strings.Join(words, "-"), strings.Join(words, "")} {
		switch codec, err := htmlindex.Get(label); {
		case err != nil || codec == encoding.Replacement: // The latter reads any text as one U+FFFD.
		case codec == unicode.UTF8:
			return Encoding{}, nil
		default:
			canonical, err := htmlindex.Name(codec)
			return Encoding{canonical, codec}, err
		}
	}
	return Encoding{}, fmt.Errorf("the encoding %q is unknown: "+
		"use a name such as utf-8, utf-16le, windows-1252, iso-8859-2, shift_jis, euc-kr, gbk or big5", name)
}

// Name returns the encoding's one standard name, or "" for UTF-8.
func (e Encoding) Name() string { return e.name }

// cutMark returns the encoding that the text's byte order mark names, or else e, and the mark's length.
// unicode.BOMOverride does not say which it found, and a line's end and its own bytes depend on that.
func (e Encoding) cutMark(start []byte) (Encoding, int) {
	switch {
	case bytes.HasPrefix(start, []byte("\uFEFF")):
		return Encoding{}, len("\uFEFF")
	case bytes.HasPrefix(start, []byte("\xFF\xFE")):
		return utf16LE, 2
	case bytes.HasPrefix(start, []byte("\xFE\xFF")):
		return utf16BE, 2
	}
	return e, 0
}

// lineEnds returns LF and CR. In all encodings but UTF-16 they are single bytes that no other character holds.
func (e Encoding) lineEnds() (lf, cr string) {
	switch e.name {
	case utf16LE.name:
		return "\n\x00", "\r\x00"
	case utf16BE.name:
		return "\x00\n", "\x00\r"
	}
	return "\n", "\r"
}

// lost reports whether decoding raw into text replaced some of it. A decoder does that without an error.
func (e Encoding) lost(raw, text []byte) bool {
	if e.codec == nil {
		return !utf8.Valid(raw)
	}
	if !bytes.Contains(text, []byte("\uFFFD")) {
		return false
	}
	back, err := e.codec.NewEncoder().Bytes(text)
	return err != nil || !bytes.Equal(back, raw)
}

// decoder returns what turns the encoding into valid UTF-8.
func (e Encoding) decoder() transform.Transformer {
	if e.codec == nil {
		return repairer{}
	}
	return e.codec.NewDecoder()
}
