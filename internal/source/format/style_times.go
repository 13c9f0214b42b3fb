package format

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const maxTimeFormat = 100

// timeDirectives are those of strftime. A number has one digit or two, unless it touches another.
var timeDirectives = map[byte]string{
	'Y': `(?P<year>\d{4})`, 'y': `(?P<year>\d\d)`, 'm': `(?P<month>\d\d?)`, 'd': `(?P<day>\d\d?)`, 'e': `(?P<day>\d\d?)`,
	'b': `(?P<month>[a-z]{3,9})`, 'B': `(?P<month>[a-z]{3,9})`, 'a': weekdays, 'A': weekdays,
	'H': `(?P<hour>\d\d?)`, 'I': `(?P<hour>\d\d?)`, 'M': `(?P<minute>\d\d?)`, 'S': `(?P<second>\d\d?)`, 'f': `(?P<fraction>\d{1,9})`,
	'p': `(?P<half>[ap]m)`, 'z': zonePattern,
}

const (
	weekdays    = `(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}`
	spaces      = `[ \x{A0}\x{202F}]+`
	zonePattern = `(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)`
	// usualClock may follow a format that has only a date.
	usualClock = `(?:(?:T|,?` + spaces + `)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?` +
		`(?:(?:` + spaces + `)?(?P<half>[ap]m))?(?: ?` + zonePattern + `)?)?`
)

// A timeFormat rewrites dates and times as ISO 8601. It leaves other text as it is, and so does a nil one.
type timeFormat struct{ whole, dateOnly *regexp.Regexp }

// parseTimeFormat's errors complete a sentence that names the format.
func parseTimeFormat(text string) (*timeFormat, error) {
	if len(text) > maxTimeFormat {
		return nil, fmt.Errorf("is longer than %d bytes: shorten it", maxTimeFormat)
	}
	text = strings.NewReplacer("%%", "%%", "%F", "%Y-%m-%d", "%T", "%H:%M:%S", "%R", "%H:%M", "%-", "%", "%:z", "%z").Replace(text)
	var whole, dateOnly, used string
	tokens := timeToken().FindAllString(text, -1)
	isNumber := func(i int) bool {
		return 0 <= i && i < len(tokens) && len(tokens[i]) == 2 && tokens[i][0] == '%' && strings.Contains("YymdeHIMSf", tokens[i][1:])
	}
	for i, token := range tokens {
		switch {
		case token == "%%":
			whole += "%"
		case token[0] == ' ':
			whole += spaces
		case token[0] != '%':
			whole += regexp.QuoteMeta(token)
		case len(token) != 2 || timeDirectives[token[1]] == "":
			return nil, fmt.Errorf("has %q: use %%Y, %%y, %%m, %%b, %%d, %%a, %%H, %%I, %%p, %%M, %%S, %%f and %%z", token)
		case isNumber(i-1) || isNumber(i+1):
			whole, used = whole+strings.Replace(timeDirectives[token[1]], `\d\d?`, `\d\d`, 1), used+token[1:]
		default:
			whole, used = whole+timeDirectives[token[1]], used+token[1:]
		}
		if token[0] == '%' && strings.ContainsAny(token, "YymdebB") {
			dateOnly = whole
		}
	}
	count := func(directives string) (n int) {
		for _, directive := range directives {
			n += strings.Count(used, string(directive))
		}
		return n
	}
	switch {
	case count("Yy") != 1 || count("mbB") != 1 || count("de") != 1:
		return nil, errors.New(`must have a year, a month and a day, once each: write it as strftime does, such as "%d/%m/%Y" or "%d.%m.%Y %H:%M"`)
	case count("I") != count("p"):
		return nil, errors.New("must have both %I and %p, or else %H")
	case count("HI") > 1 || count("M") > count("HI") || count("S") > count("M") || count("f") > count("S") || count("z") > count("HI"):
		return nil, errors.New("must have the parts of a time once each, and leave none out between %H, %M, %S and %f")
	case count("HI") == 0:
		dateOnly, whole = whole, whole+usualClock
	}
	var f timeFormat
	var err error
	if f.whole, err = regexp.Compile(`(?i)^` + whole + `$`); err == nil {
		f.dateOnly, err = regexp.Compile(`(?i)^` + dateOnly + `$`)
	}
	if err != nil {
		return nil, errors.New("is not valid UTF-8: correct it")
	}
	return &f, nil
}

var timeToken = lazy(`(?s)%.?| +|[^% ]+`)

func (f *timeFormat) date(text []byte) []byte {
	if f == nil {
		return text
	}
	return asISO(f.dateOnly, text, true)
}

func (f *timeFormat) timestamp(text []byte) []byte {
	if f == nil {
		return text
	}
	return asISO(f.whole, text, false)
}

// asISO leaves it to the parser of ISO 8601 to refuse a 31st of February or a 25th hour.
func asISO(pattern *regexp.Regexp, text []byte, isDate bool) []byte {
	found := pattern.FindSubmatch(text)
	if found == nil {
		return text
	}
	part := func(name string) string {
		if i := pattern.SubexpIndex(name); i >= 0 {
			return string(found[i])
		}
		return ""
	}
	number := func(name string) int {
		n, _ := strconv.Atoi(part(name)) // A part that is not there is 0.
		return n
	}
	year, hour := number("year"), number("hour")
	if len(part("year")) == 2 { // As POSIX has it: 69 is 1969, and 68 is 2068.
		year = 1969 + (year+31)%100
	}
	iso := fmt.Appendf(nil, "%04d-%02d-%02d", year, cmp.Or(number("month"), monthNamed(part("month"))), number("day"))
	if isDate && part("hour") == "" {
		return iso
	}
	if half := strings.ToLower(part("half")); half != "" {
		if hour < 1 || hour > 12 {
			return nil
		}
		if hour %= 12; half == "pm" {
			hour += 12
		}
	}
	return fmt.Appendf(iso, "T%02d:%02d:%02d.%s%s", hour, number("minute"), number("second"), cmp.Or(part("fraction"), "0"),
		strings.Replace(strings.ToUpper(part("zone")), "GMT", "Z", 1))
}

// monthNamed returns the number of a month from its English name or the start of it, or 0.
func monthNamed(name string) int {
	for month := time.January; month <= time.December; month++ {
		if full := month.String(); len(name) <= len(full) && strings.EqualFold(name, full[:len(name)]) {
			return int(month)
		}
	}
	return 0
}
