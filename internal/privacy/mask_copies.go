package privacy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/daybook/daybook/internal/source/format"
)

// A masked value often stands a second time in its row: a name in an ARN, an address in a header.

// shortestSecret keeps values such as "1" or "no" from changing columns that have nothing to do with them.
const shortestSecret = 3

// escapeLayers is how often a copy may have been escaped. CloudFront encodes a URL twice, and JSON may hold that.
const escapeLayers = 3

// removed takes the place of a copy of a removed value.
var removed = []byte("***")

// A secret is text that a mask has hidden, and what stands for it.
type secret struct{ text, masked []byte }

func (f *Filter) hide(text, masked []byte) []byte {
	if len(text) < shortestSecret || bytes.Equal(text, masked) {
		return masked
	}
	for i := range f.secrets {
		if bytes.Equal(f.secrets[i].text, text) {
			return masked
		}
	}
	f.secrets = append(f.secrets, secret{text, masked})
	return masked
}

// hideSpellings adds what a secret means without its escapes, and how CSV's extra_fields would quote it.
func (f *Filter) hideSpellings(s secret) {
	if f.format.IsCSV() && bytes.IndexByte(s.text, '"') >= 0 {
		f.hide(bytes.ReplaceAll(s.text, []byte(`"`), []byte(`""`)), s.masked)
	}
	for layer := 0; layer < escapeLayers && mayEscape(s.text); layer++ {
		s.text = f.keep(f.layers[0].decode(s.text))
		f.hide(s.text, s.masked)
	}
}

func mayEscape(text []byte) bool {
	return bytes.IndexByte(text, '%') >= 0 || bytes.IndexByte(text, '+') >= 0 || bytes.IndexByte(text, '\\') >= 0
}

func (f *Filter) replaceCopies(row []format.Value) {
	for _, s := range f.secrets {
		f.hideSpellings(s)
	}
	f.sieve.reset(f.secrets)
	joined := f.joined[:0] // Most rows have no copy, and one search of all their text is quicker than one of each column.
	for _, column := range f.copies {
		if text := row[column.at].Text; len(text) >= f.sieve.shortest {
			joined = append(joined, text...)
		}
	}
	if f.joined = joined; !f.mayHoldCopy(joined) {
		return
	}
	for _, column := range f.copies {
		switch v := &row[column.at]; {
		case v.Null || !f.mayHoldCopy(v.Text):
		case (column.isJSON || v.Text[0] == '{' || v.Text[0] == '[') && json.Valid(v.Text):
			v.Text = f.replaceInJSON(v.Text)
		default:
			v.Text = f.replaceInText(v.Text)
		}
	}
}

func (f *Filter) mayHoldCopy(text []byte) bool { return mayEscape(text) || f.sieve.finds(text) }

// replaceInJSON keeps the text valid. A secret may be a whole object or array, which no one string holds.
func (f *Filter) replaceInJSON(text []byte) []byte {
	for _, s := range f.secrets {
		if (s.text[0] == '{' || s.text[0] == '[') && bytes.Contains(text, s.text) {
			if replaced := bytes.ReplaceAll(text, s.text, asJSON(s.masked)); json.Valid(replaced) {
				text = replaced
			}
		}
	}
	return format.ReplaceJSONScalars(text, f.replaceInText)
}

func asJSON(text []byte) []byte {
	quoted, _ := json.Marshal(string(text)) // A string does not fail.
	return quoted
}

// A span is where a copy stands, and what takes its place.
type span struct {
	start, end int
	masked     []byte
}

// replaceInText replaces all secrets at once. One by one, an address in a query would keep the query from being found.
func (f *Filter) replaceInText(text []byte) []byte {
	spans := f.findCopies(text, 0)
	if len(spans) == 0 {
		return text
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	out, copied := make([]byte, 0, len(text)), 0
	for _, s := range spans {
		if s.start >= copied {
			out = append(append(out, text[copied:s.start]...), s.masked...)
		}
		copied = max(copied, s.end)
	}
	return append(out, text[copied:]...)
}

// findCopies finds each secret that is not part of a longer name or number, as it is written and under the text's escapes.
func (f *Filter) findCopies(text []byte, depth int) (spans []span) {
	if depth < escapeLayers && mayEscape(text) {
		if l := &f.layers[depth]; !bytes.Equal(l.decode(text), text) {
			spans = f.findCopies(l.plain, depth+1)
			for i, s := range spans {
				spans[i].start, spans[i].end = l.starts[s.start], l.starts[s.end]
			}
		}
	}
	for _, s := range f.secrets {
		for start := 0; ; start++ {
			at := bytes.Index(text[start:], s.text)
			if at < 0 {
				break
			}
			start += at
			if end := start + len(s.text); !isInsideWord(text, start) && !isInsideWord(text, end) {
				spans = append(spans, span{start, end, s.masked})
			}
		}
	}
	return spans
}

func isInsideWord(text []byte, at int) bool {
	return at > 0 && at < len(text) && isAlphanumeric(text[at-1]) && isAlphanumeric(text[at])
}

// A layer is text without one round of the escapes of URLs and of JSON.
type layer struct {
	plain  []byte
	starts []int // Where each byte of plain, and its end, is in the escaped text.
}

func (l *layer) decode(text []byte) []byte {
	l.plain, l.starts = l.plain[:0], l.starts[:0]
	for i := 0; i < len(text); {
		meant, length := "", 0
		switch text[i] {
		case '+':
			meant, length = " ", 1
		case '%', '\\':
			meant, length = unescapeOne(text[i:])
		}
		if length == 0 {
			l.plain, length = append(l.plain, text[i]), 1
		}
		for l.plain = append(l.plain, meant...); len(l.starts) < len(l.plain); {
			l.starts = append(l.starts, i)
		}
		i += length
	}
	l.starts = append(l.starts, len(text))
	return l.plain
}
