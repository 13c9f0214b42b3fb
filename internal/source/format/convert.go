package format

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/daybook/daybook/internal/schema"
)

// Part is the piece of a field that a column takes.
type Part int

// The parts.
const (
	Whole    Part = iota // Without its quotes.
	Verbatim             // As written: with its quotes, or as JSON.
	Host                 // Of host:port, up to the last colon.
	Port
	Method // Of a request line, up to the first space.
	URL
	Protocol // After the last space, if there are two.
)

// Clock is how a Timestamp is written.
type Clock int

// The clocks.
const (
	Written Clock = iota // ISO 8601, in UTC if it has no zone, or the Common Log Format.
	Seconds              // Since 1970.
	Millis
	CommonLog // Only the Common Log Format.
	Micros
	Nanos
)

// What a value must match, whole, to be of a type. They are narrower than either engine's own conversions, so that both agree.
const (
	IntegerPattern = `[+-]?[0-9]+`
	DoublePattern  = `[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?`
	DatePattern    = `(?:19|2[0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}`
	ISOTimePattern = DatePattern + `[T ](?:[01][0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:[.,][0-9]{1,9})?)?` +
		`(?: ?(?:Z|UTC|[+-](?:0[0-9]|1[0-4])(?::?[0-5][0-9])?))?`
	SecondsPattern = `[0-9]{1,10}(?:\.[0-9]{1,9})?`
	MillisPattern  = `[0-9]{1,13}`
)

const secondsPerDay = 24 * 60 * 60

// lazy compiles a pattern on first use, to keep start-up quick.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	isDouble  = lazy(`^` + DoublePattern + `$`)
	isDate    = lazy(`^` + DatePattern + `$`)
	isISOTime = lazy(`^` + ISOTimePattern + `$`)
	anyTime   = lazy(ISOTimePattern + `|` + DatePattern)
)

// A kind is a column's type as a number, which is quicker to compare than its name.
type kind uint8

const (
	textKind kind = iota
	intKind
	bigIntKind
	doubleKind
	booleanKind
	dateKind
	timeKind
)

func kindOf(t schema.Type) kind {
	inOrder := []schema.Type{schema.String, schema.Int, schema.BigInt, schema.Double, schema.Boolean, schema.Date}
	if i := slices.Index(inOrder, t); i >= 0 {
		return kind(i)
	}
	return timeKind
}

// convert turns a row of text into the fields' types, and reports whether it has the required ones and every value fits.
func (f *Format) convert(row []Value) (whole, fits bool) {
	fits = true
	for i, kind := range f.kinds {
		field, v := &f.Fields[i], &row[i]
		text, null := v.Text, v.Null
		if !null && field.Part > Verbatim {
			text = field.Part.of(text)
			null = len(text) == 0
		}
		if !null && kind != textKind {
			text = trimSpaces(text)
			null = len(text) == 0 || f.speller.isNull(text)
		}
		switch {
		case null || f.Dash && string(text) == "-":
			*v = Value{Null: true}
			if field.Required {
				return false, false
			}
		case kind == textKind:
			v.Text, v.Int = text, 0
		default:
			if v.Text = text; f.speller != nil && field.configured {
				text = f.speller.plain(text, kind, field.Clock)
			}
			n, ok := kind.number(text, field.Clock)
			v.setNumber(n, ok && (!field.Checked || n >= MinEpochMillis))
			if v.Misfit {
				fits = false
			} else if kind == timeKind {
				v.Nanos = field.Clock.nanos(text)
			}
		}
	}
	return true, fits
}

// setNumber stores a converted value, or NULL for one that did not fit.
func (v *Value) setNumber(n int64, fits bool) {
	if !fits {
		n, v.Text = 0, nil
	}
	v.Null, v.Misfit, v.Nanos, v.Int = !fits, !fits, 0, n
}

// of cuts a Host or a later part out of a field.
func (p Part) of(text []byte) []byte {
	if p == Host || p == Port {
		host, port := text, []byte(nil)
		if i := bytes.LastIndexByte(text, ':'); i >= 0 {
			host, port = text[:i], text[i+1:]
		}
		if p == Port {
			return port
		}
		return host
	}
	text = trimEndSpaces(text)
	i := bytes.IndexByte(text, ' ')
	switch {
	case i < 0 && p == Method:
		return text
	case i < 0:
		return nil
	case p == Method:
		return text[:i]
	}
	url, protocol := text[i+1:], []byte(nil)
	if i := bytes.LastIndexByte(url, ' '); i >= 0 {
		url, protocol = url[:i], url[i+1:]
	}
	if p == URL {
		return url
	}
	return protocol
}

// number returns what Value.Int holds for the text.
func (k kind) number(text []byte, clock Clock) (int64, bool) {
	switch k {
	case intKind:
		return parseInt(text, 32)
	case bigIntKind:
		return parseInt(text, 64)
	case doubleKind:
		x, ok := parseDouble(text)
		return int64(math.Float64bits(x)), ok
	case booleanKind:
		if len(text) == len("true") && bytes.EqualFold(text, []byte("true")) {
			return 1, true
		}
		return 0, len(text) == len("false") && bytes.EqualFold(text, []byte("false"))
	case dateKind:
		if !isDate().Match(text) {
			return 0, false
		}
		return daysOf(text)
	default:
		return clock.millis(text)
	}
}

// decimal reads a few digits, and reports whether the text is only those.
func decimal(text []byte) (n int64, ok bool) {
	for _, c := range text {
		if c-'0' > 9 {
			return 0, false
		}
		n = n*10 + int64(c-'0')
	}
	return n, len(text) > 0
}

func parseInt(text []byte, bits int) (int64, bool) {
	if n, ok := decimal(text); ok && len(text) <= 9 {
		return n, true
	}
	n, err := strconv.ParseInt(string(text), 10, bits)
	return n, err == nil
}

func parseDouble(text []byte) (float64, bool) {
	// Up to 15 digits and their power of ten are both exact, so the quotient is rounded as ParseFloat rounds.
	if point := countDigits(text); point > 0 && len(text) <= 16 && startsWith(text[point:], '.') {
		if fraction, ok := decimal(text[point+1:]); ok {
			whole, _ := decimal(text[:point])
			scale := math.Pow10(len(text) - point - 1)
			return float64(whole*int64(scale)+fraction) / scale, true
		}
	}
	x, err := strconv.ParseFloat(string(text), 64)
	_, isWhole := decimal(bytes.TrimPrefix(text, []byte("-")))
	return x, err == nil && (isWhole || isDouble().Match(text))
}

func pair(s []byte) int64 { return int64(s[0]-'0')*10 + int64(s[1]-'0') }

// daysOf reads text that starts with DatePattern, and reports whether there is such a day.
func daysOf(text []byte) (int64, bool) {
	month, day := time.Month(pair(text[5:])), int(pair(text[8:]))
	t := time.Date(int(pair(text)*100+pair(text[2:])), month, day, 0, 0, 0, 0, time.UTC)
	return t.Unix() / secondsPerDay, time.January <= month && month <= time.December && day >= 1 && (day <= 28 || t.Day() == day)
}

// isUsualTime spares ISOTimePattern the times that AWS writes, in UTC with seconds, since it costs more than the rest of a line.
func isUsualTime(text []byte) bool {
	const shape = "2000-00-00T00:00:00"
	if len(text) <= len(shape) || text[len(text)-1] != 'Z' {
		return false
	}
	for i, c := range text[:len(shape)] {
		if c != shape[i] && (shape[i] != '0' || c-'0' > 9) {
			return false
		}
	}
	fraction := text[len(shape) : len(text)-1]
	if n := len(fraction) - 1; n >= 0 && (fraction[0] != '.' || n < 1 || n > 9 || countDigits(fraction[1:]) < n) {
		return false
	}
	return pair(text[11:]) < 24 && text[14] < '6' && text[17] < '6'
}

func (c Clock) millis(text []byte) (int64, bool) {
	switch {
	case c == Millis:
		n, ok := decimal(text)
		return n, ok && len(text) <= 13
	case c == Micros || c == Nanos:
		millis, _, ok := c.cutFine(text)
		return millis, ok
	case c == Seconds:
		whole, fraction, hasFraction := bytes.Cut(text, []byte("."))
		n, ok := decimal(whole)
		if _, isDigits := decimal(fraction); hasFraction && (!isDigits || len(fraction) > 9) {
			return 0, false
		}
		return n*1000 + thousandths(fraction), ok && len(whole) <= 10
	case len(text) == clfTimeBytes && text[2] == '/':
		t, ok := parseCLFTime(text)
		return t.UnixMilli(), ok
	case c == CommonLog || !isUsualTime(text) && !isISOTime().Match(text):
		return 0, false
	}
	days, ok := daysOf(text)
	minutes, millis, rest := pair(text[11:])*60+pair(text[14:]), int64(0), text[16:]
	if startsWith(rest, ':') {
		millis, rest = pair(rest[1:])*1000, rest[3:]
	}
	if startsWith(rest, '.') || startsWith(rest, ',') {
		end := 1 + countDigits(rest[1:])
		millis, rest = millis+thousandths(rest[1:end]), rest[end:]
	}
	rest = skipSpaces(rest)
	if startsWith(rest, '+') || startsWith(rest, '-') {
		offset := pair(rest[1:]) * 60
		if len(rest) > len("+00") {
			offset += pair(rest[len(rest)-2:])
		}
		if rest[0] == '+' {
			offset = -offset
		}
		minutes += offset
	}
	return days*secondsPerDay*1000 + minutes*60_000 + millis, ok
}

// nanos returns what millis has cut off a time that it could read.
func (c Clock) nanos(text []byte) (n int32) {
	if c == Micros || c == Nanos {
		_, n, _ = c.cutFine(text)
		return n
	}
	point := len("2000-01-01T00:00:00")
	if c == Seconds {
		point = countDigits(text)
	}
	if point >= len(text) || text[point] != '.' && text[point] != ',' {
		return 0
	}
	digits := text[point+1:]
	digits = digits[:countDigits(digits)]
	for i := 3; i < 9; i++ {
		n *= 10
		if i < len(digits) {
			n += int32(digits[i] - '0')
		}
	}
	return n
}

// thousandths reads the digits after a decimal point, and cuts off the rest.
func thousandths(digits []byte) (n int64) {
	for i := range 3 {
		n *= 10
		if i < len(digits) {
			n += int64(digits[i] - '0')
		}
	}
	return n
}

func findISOTime(text []byte) (time.Time, bool) {
	found := anyTime().Find(text)
	if millis, ok := Written.millis(found); ok {
		return time.UnixMilli(millis).UTC(), true
	}
	t, err := time.Parse(time.DateOnly, string(found))
	return t, err == nil
}
