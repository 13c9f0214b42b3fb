package format

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"regexp"
	"slices"
	"strings"
)

// Versions is what the lines of one of AWS's delimited formats have looked like. It tells a whole line from one that
// was cut short, or whose fields have moved.
type Versions struct {
	// Widths is how many fields each version has, oldest first. A line with more than the last is of a version to come.
	Widths []int
	// Quotes says of each field, in the usual order, whether it is quoted. Later ones may be either.
	Quotes []Quotes
	// Endings tell a line that was cut in a field with which some version ends.
	Endings []Ending
}

// Quotes is whether a field is written in quotes.
type Quotes int

// The ways to write a field.
const (
	EitherWay Quotes = iota
	InQuotes         // Or a bare dash.
	NoQuotes
)

// Ending says that a line which ends with the column Last is whole only if the column Column matches Pattern.
type Ending struct {
	Last, Column int // Indexes of the format's fields.
	Pattern      string

	compiled func() *regexp.Regexp
}

func ending(fields []Field, last, column, pattern string) Ending {
	index := func(name string) int { return slices.IndexFunc(fields, func(f Field) bool { return f.Name == name }) }
	pattern = `\A(?:` + pattern + `)\z`
	return Ending{Last: index(last), Column: index(column), Pattern: pattern, compiled: lazy(pattern)}
}

// quotesOf takes the names of the fields that are always quoted, and of those that only some lines quote.
func quotesOf(fields []Field, always, some string) []Quotes {
	order := orderOf(fields)
	quotes := make([]Quotes, len(order))
	for i, name := range order {
		switch {
		case slices.Contains(strings.Fields(always), name):
			quotes[i] = InQuotes
		case !slices.Contains(strings.Fields(some), name):
			quotes[i] = NoQuotes
		}
	}
	return quotes
}

// Widths is how many fields a line may have.
type Widths struct {
	Least int
	Older []int // It may also have just one of these.
	Exact bool  // Fields beyond the header's must be empty.
}

// Widths returns how many fields a line under the header may have. An object's own header allows no more and no fewer.
func (d *Delimited) Widths(h *Header) Widths {
	if known := d.Versions.Widths; known != nil && h == d.usual {
		return Widths{Least: known[len(known)-1], Older: known[:len(known)-1]}
	}
	if d.Required == 0 {
		return Widths{Least: len(h.Names), Exact: true}
	}
	return Widths{Least: min(d.Required, len(h.Names))}
}

func (w Widths) allow(fields int) bool { return fields >= w.Least || slices.Contains(w.Older, fields) }

// endsWhole reports whether the fields pass the Endings.
func (v *Versions) endsWhole(h *Header, fields [][]byte) bool {
	for _, e := range v.Endings {
		if h.Positions[e.Last] == len(fields)-1 && !e.compiled().Match(fields[h.Positions[e.Column]]) {
			return false
		}
	}
	return true
}

// splitSpaced returns the fields of a load balancer's line, as written. A backslash before a quote is text in most
// logs, and an escape in those of Classic Load Balancers. So it is text, unless that puts a quote where no version has one.
func (v *Versions) splitSpaced(line []byte, fields [][]byte) (_ [][]byte, ok bool) {
	if plain, ok := v.cutSpaced(line, false, fields); ok {
		return plain, true
	}
	return v.cutSpaced(line, true, fields)
}

func (v *Versions) cutSpaced(line []byte, escapes bool, fields [][]byte) (_ [][]byte, ok bool) {
	for start := 0; start < len(line); start++ {
		if line[start] == ' ' {
			continue
		}
		quotes := EitherWay
		if len(fields) < len(v.Quotes) {
			quotes = v.Quotes[len(fields)]
		}
		var end int
		if line[start] == '"' {
			end = closingQuote(line, start, escapes) + 1
			ok = end > 0 && quotes != NoQuotes
		} else {
			end = nextSpaceOrQuote(line, start)
			ok = !startsWith(line[end:], '"') && (quotes != InQuotes || string(line[start:end]) == "-")
		}
		if !ok {
			return nil, false
		}
		fields, start = append(fields, line[start:end]), end
	}
	return fields, true
}

// nextSpaceOrQuote returns the index of the first from i on, or the line's length. It tests eight bytes at a time.
func nextSpaceOrQuote(line []byte, i int) int {
	for ; i+8 <= len(line); i += 8 {
		w := binary.LittleEndian.Uint64(line[i : i+8])
		spaces, quotes := w^' '*eachByte, w^'"'*eachByte
		if found := ((spaces - eachByte) | (quotes - eachByte)) &^ w & (0x80 * eachByte); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(line) && line[i] != ' ' && line[i] != '"' {
		i++
	}
	return i
}

// closingQuote returns the index of the first quote, past the opening one, that a space or the line's end follows, or -1.
func closingQuote(line []byte, opening int, escapes bool) int {
	for i := nextQuote(line, opening); i > 0; i = nextQuote(line, i) {
		if i+1 < len(line) && line[i+1] != ' ' {
			continue
		}
		if !escapes || (i-len(bytes.TrimRight(line[:i], `\`)))%2 == 0 {
			return i
		}
	}
	return -1
}
