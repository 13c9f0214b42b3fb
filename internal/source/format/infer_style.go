package format

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Question is about a setting that a sample leaves open.
type Question struct {
	Setting string   // Its key in a config.
	Doubt   string   // What is unclear, as the start of a sentence.
	Choices []Choice // The likely answers.
}

// A Choice is a value for a setting, and what it would mean.
type Choice struct{ Value, Meaning string }

// Answer sets what a Question asks about.
func (s *Style) Answer(q Question, value string) {
	*map[string]*string{"time_format": &s.TimeFormat, "time_zone": &s.TimeZone, "decimal": &s.Decimal}[q.Setting] = value
}

// isMissing matches what people and spreadsheets write where a number or a date is missing.
var isMissing = lazy(`(?i)^(?:n/?a|n\.a\.|null|none|nil|nan|-{1,3}|[–—?]|\\N|#(?:n/a|div/0!|value!|ref!|num!|name\?|null!))$`)

// present returns the field's values without spaces around them, and apart from those that say that there is none.
func (f *sampledField) present() (values, missing []string) {
	for _, value := range f.values {
		switch value = strings.Trim(value, " "); {
		case value == "":
		case isMissing().MatchString(value):
			missing = append(missing, strings.ToLower(value))
		default:
			values = append(values, value)
		}
	}
	return values, missing
}

func every(values []string, test func(string) bool) bool {
	return !slices.ContainsFunc(values, func(value string) bool { return !test(value) })
}

func respelled(values []string, spell func([]byte) []byte) []string {
	plain := make([]string, len(values))
	for i, value := range values {
		plain[i] = string(spell([]byte(value)))
	}
	return plain
}

func (in *inference) isTable() bool { return in.Name == "csv" || in.Name == "tsv" }

// typeFields gives each field its type, under the style that was given or, for a table, the one that its values show.
func (in *inference) typeFields() {
	if in.isTable() && in.TimeFormat == "" {
		in.chooseTimeFormat()
	}
	if in.isTable() && in.Decimal == "" {
		in.chooseDecimal()
	}
	style := in.usual()
	times, _ := parseTimeFormat(style.TimeFormat) // Nil without one. New reports a mistake in it.
	for _, f := range in.fields {
		values, missing := f.values, []string(nil)
		if in.isTable() {
			values, missing = f.present()
		}
		var plain []string
		if f.kind, plain = f.typeIn(values, times, style.Decimal); f.kind != "string" && missing != nil {
			in.NullValues = slices.Compact(slices.Sorted(slices.Values(append(in.NullValues, missing...))))
		}
		in.checkEpochs(f)
		if at := slices.IndexFunc(plain, func(value string) bool { return lacksZone([]byte(value)) }); at >= 0 && f.kind == "timestamp" {
			in.doubtZone(f, values[at], plain[at] != values[at])
		}
	}
}

// typeIn also returns the values in their usual spelling.
func (f *sampledField) typeIn(values []string, times *timeFormat, decimal string) (kind string, plain []string) {
	typeOf := func(plain []string) string {
		other := *f
		other.values = plain
		return other.typeName()
	}
	if plain = respelled(values, times.date); typeOf(plain) == "date" {
		return "date", plain
	}
	if plain = respelled(values, times.timestamp); typeOf(plain) == "timestamp" {
		return "timestamp", plain
	}
	if decimal == "" {
		return typeOf(values), values
	}
	if plain, ok := asNumbers(values, decimal[0]); ok {
		return typeOf(plain), plain
	}
	if every(values, plainNumber.MatchString) { // They have the other mark.
		return "string", values
	}
	return typeOf(values), values
}

// doubtZone asks about times that are in a local style. Those in ISO 8601 are mostly a program's, and in UTC.
func (in *inference) doubtZone(f *sampledField, example string, isLocal bool) {
	switch {
	case in.TimeZone != "" || slices.ContainsFunc(in.Questions, func(q Question) bool { return q.Setting == "time_zone" }):
	case isLocal:
		in.Questions = append(in.Questions, Question{
			"time_zone", fmt.Sprintf("times such as %.40q in %.60q name no zone", example, f.from),
			[]Choice{{"UTC", "or another zone's name, such as Europe/Berlin"}},
		})
	case in.isTable():
		in.warn("Times that name no zone are taken as UTC. If they are local, set time_zone, or give it to init --time-zone.")
	}
}

type dateSpelling struct {
	text string
	*timeFormat
}

// dateSpellings are the formats that init proposes. A time of day may follow each.
var dateSpellings = sync.OnceValue(func() (spellings []dateSpelling) {
	texts := []string{"%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d/%b/%Y", "%b %d, %Y", "%b %d %Y", "%Y年%m月%d日"}
	for _, order := range []string{"%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d/%m/%y", "%m/%d/%y", "%y/%m/%d"} {
		texts = append(texts, order, strings.ReplaceAll(order, "/", "."), strings.ReplaceAll(order, "/", "-"))
	}
	for _, text := range texts {
		parsed, _ := parseTimeFormat(text) // They are valid.
		spellings = append(spellings, dateSpelling{text, parsed})
	}
	return spellings
})

// isVersion matches numbers such as 1.2.10, which are more often a version or an id than a date.
var isVersion = lazy(`^(?:\d[.-]\d\d?|\d\d[.-]\d)[.-]\d\d$|^\d\d[.-]\d\d?[.-]\d$`)

func (s dateSpelling) reads(value string) bool {
	return Fits("date", value) || Fits("timestamp", string(s.timestamp([]byte(value)))) && !isVersion().MatchString(value)
}

// chooseTimeFormat takes a format only if no other reads every date of the sample.
func (in *inference) chooseTimeFormat() {
	var left []dateSpelling
	var example, field string
	for _, f := range in.fields {
		values, _ := f.present()
		if every(values, func(value string) bool { return Fits("date", value) }) ||
			every(values, func(value string) bool { return Fits("timestamp", value) }) {
			continue
		}
		misreads := func(s dateSpelling) bool { return !every(values, s.reads) }
		fitting, shared := slices.DeleteFunc(slices.Clone(dateSpellings()), misreads), slices.DeleteFunc(slices.Clone(left), misreads)
		at := slices.IndexFunc(values, func(value string) bool { return !Fits("date", value) && !Fits("timestamp", value) })
		switch {
		case len(fitting) == 0:
		case at < 0: // Dates and times in ISO 8601, mixed. No format is to be asked about for those.
		case left == nil:
			left, example, field = fitting, values[at], f.from
		case len(shared) > 0:
			left = shared
		default:
			in.warn("The dates in %.60q are written unlike those in %.60q, so they stay text.", f.from, field)
		}
	}
	if left == nil {
		return
	}
	q := Question{Setting: "time_format", Doubt: fmt.Sprintf("dates such as %.40q in %.60q can be read in more than one order", example, field)}
	for _, s := range left {
		day, _ := time.Parse(time.DateOnly, fmt.Sprintf("%.10s", s.timestamp([]byte(example)))) // It reads the example.
		q.Choices = append(q.Choices, Choice{s.text, day.Format("2 January 2006")})
	}
	// Even in doubt it is set, to see whether the zone must be asked too.
	if in.TimeFormat = left[0].text; len(left) == 1 {
		in.warn("Dates such as %.40q are read as %s.", example, q.Choices[0].Meaning)
		return
	}
	q.Choices = append(q.Choices, Choice{ISOTimes, "text"})
	in.Questions = append(in.Questions, q)
}

// asNumbers returns the values in their usual spelling, if all are numbers with that decimal mark.
func asNumbers(values []string, mark byte) (plain []string, ok bool) {
	isAddress := func(value string) bool { // 192.168.100.200 has groups of three.
		_, err := netip.ParseAddr(value)
		return err == nil
	}
	if len(values) == 0 || every(values, isAddress) {
		return nil, false
	}
	plain = respelled(values, func(text []byte) []byte { return plainDecimal(text, mark) })
	return plain, every(plain, plainNumber.MatchString)
}

// chooseDecimal takes a mark only if some number can have no other, and none says otherwise.
func (in *inference) chooseDecimal() {
	// Each is an example. The first two can have only that mark, and the others either.
	var comma, point, openComma, openPoint string
	var groupsByComma, groupsByPoint, pointBesideWhole bool
	for _, f := range in.fields {
		values, _ := f.present()
		with := func(mark string) string {
			if at := slices.IndexFunc(values, func(value string) bool { return strings.Contains(value, mark) }); at >= 0 {
				return fmt.Sprintf("%.40q in %.60q", values[at], f.from)
			}
			return ""
		}
		_, byComma := asNumbers(values, ',')
		_, byPoint := asNumbers(values, '.')
		switch {
		case byComma && byPoint:
			openComma, openPoint = cmp.Or(openComma, with(",")), cmp.Or(openPoint, with("."))
			pointBesideWhole = pointBesideWhole || with(".") != "" && !every(values, func(value string) bool { return strings.Contains(value, ".") })
		case byComma && with(",") != "":
			comma, groupsByPoint = cmp.Or(comma, with(",")), groupsByPoint || with(".") != ""
		case byPoint && (with(".") != "" || with(",") != ""):
			point, groupsByComma = cmp.Or(point, with(","), with(".")), groupsByComma || !every(values, plainNumber.MatchString)
		}
	}
	var doubt string
	switch {
	case comma != "" && point != "":
		doubt = fmt.Sprintf("%s has a decimal comma, and %s has not", comma, point)
	case comma != "" && (openPoint == "" || groupsByPoint):
		in.Decimal = ","
		in.warn("Numbers such as %s are read with a decimal comma.", comma)
	case point != "" && (groupsByComma || openComma != ""):
		in.Decimal = "."
		in.warn("Numbers such as %s are read with a decimal point, and may have groups of thousands.", cmp.Or(openComma, point))
	case point != "":
	// Where the comma is the decimal mark, it seldom separates.
	case openComma != "" || openPoint != "" && (comma != "" || in.separator != ',' || pointBesideWhole):
		doubt = fmt.Sprintf("the mark in numbers such as %s may stand for decimals or for thousands", cmp.Or(openComma, openPoint))
	case openPoint != "":
		in.warn("Numbers such as %s are read with a decimal point.", openPoint)
	}
	if doubt != "" {
		in.Questions = append(in.Questions, Question{"decimal", doubt, []Choice{{",", "as in 1.234,5"}, {".", "as in 1,234.5"}}})
	}
}

// isValue reports whether a cell is a number, a date or a time, in any style.
func isValue(cell string) bool {
	if cell = strings.TrimSpace(cell); !strings.ContainsAny(cell, "0123456789") {
		return false
	}
	_, byComma := asNumbers([]string{cell}, ',')
	_, byPoint := asNumbers([]string{cell}, '.')
	return byComma || byPoint || slices.ContainsFunc(dateSpellings(), func(s dateSpelling) bool { return s.reads(cell) })
}
