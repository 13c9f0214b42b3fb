package sqlgen

import (
	"fmt"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

// parts holds, for each part of a field, a pattern whose first group it is.
var parts = map[format.Part]string{
	format.Host:     `(?s)\A(.*?)(?::[^:]*)?\z`,
	format.Port:     `:([^:]*)\z`,
	format.Method:   `\A([^ ]*)`,
	format.URL:      `(?s)\A[^ ]* (.*?)(?: [^ ]*)?\z`,
	format.Protocol: `(?s)\A[^ ]* .* ([^ ]*)\z`,
}

var finePatterns = map[format.Clock]string{format.Micros: format.MicrosPattern, format.Nanos: format.NanosPattern}

// athenaText returns the text of a field's value, or NULL if it has none.
func athenaText(f *format.Format, field format.Field, text string) string {
	if pattern, ok := parts[field.Part]; ok {
		if field.Part >= format.Method {
			text = fmt.Sprintf("rtrim(%s, ' ')", text)
		}
		text = fmt.Sprintf("NULLIF(regexp_extract(%s, %s, 1), '')", text, String(pattern))
	}
	if field.Type != schema.String {
		text = fmt.Sprintf("NULLIF(trim(%s, ' '), '')", text)
	}
	if f.Dash {
		text = fmt.Sprintf("NULLIF(%s, '-')", text)
	}
	return text
}

// athenaConverted returns text as a value of the field's type, or NULL if it does not fit.
func athenaConverted(field format.Field, text string) string {
	when := func(pattern, value string) string {
		return fmt.Sprintf("IF(%s, %s)", matches(text, `\A(?:`+pattern+`)\z`), value)
	}
	epoch := func(millis string) string {
		if field.Checked {
			return fmt.Sprintf("IF(%s >= %d, %s)", millis, format.MinEpochMillis, sinceEpoch(millis))
		}
		return sinceEpoch(millis)
	}
	switch {
	case field.Type == schema.Int:
		return when(format.IntegerPattern, fmt.Sprintf("TRY_CAST(%s AS integer)", text))
	case field.Type == schema.BigInt:
		return when(format.IntegerPattern, fmt.Sprintf("TRY_CAST(%s AS bigint)", text))
	case field.Type == schema.Double:
		return when(format.DoublePattern, fmt.Sprintf("NULLIF(NULLIF(TRY_CAST(%s AS double), infinity()), -infinity())", text))
	case field.Type == schema.Boolean:
		return fmt.Sprintf("CASE lower(%s) WHEN 'true' THEN true WHEN 'false' THEN false END", text)
	case field.Type == schema.Date:
		return when(format.DatePattern, fmt.Sprintf("TRY_CAST(%s AS date)", text))
	case field.Clock == format.Seconds:
		millis := fmt.Sprintf("CAST(floor(CAST(%s AS decimal(19, 9)) * 1000) AS bigint)", text)
		return when(format.SecondsPattern, epoch(millis))
	case field.Clock == format.Millis:
		return when(format.MillisPattern, epoch(fmt.Sprintf("CAST(%s AS bigint)", text)))
	case field.Clock.FineDigits() > 0:
		millis := fmt.Sprintf("CAST(substr(%s, 1, length(%[1]s) - %d) AS bigint)", text, field.Clock.FineDigits())
		return when(finePatterns[field.Clock], sinceEpoch(millis))
	}
	common := when(format.CLFTimePattern, fmt.Sprintf("CAST(TRY(parse_datetime(%s, %s)) AT TIME ZONE 'UTC' AS timestamp(3))",
		text, String(format.CLFTimeLayout)))
	if field.Clock == format.CommonLog {
		return common
	}
	return fmt.Sprintf("coalesce(%s, %s)", when(format.ISOTimePattern, isoTime(text)), common)
}

// athenaNanos returns the nanoseconds that a time's value has cut off its text, or NULL if there are none.
func athenaNanos(field format.Field, value, text string) string {
	digits := fmt.Sprintf(`regexp_extract(%s, '[.,][0-9]{3}([0-9]+)', 1)`, text)
	if n := field.Clock.FineDigits(); n > 0 {
		digits = fmt.Sprintf("substr(%s, -%d)", text, n)
	}
	return fmt.Sprintf("IF(%s IS NOT NULL, NULLIF(CAST(rpad(%s, 6, '0') AS integer), 0))", value, digits)
}

// sinceEpoch goes by days first, since date_add takes only 32 bits.
func sinceEpoch(millis string) string {
	return fmt.Sprintf("date_add('millisecond', %s %% 86400000, date_add('day', %[1]s / 86400000, "+
		"TIMESTAMP '1970-01-01 00:00:00.000'))", millis)
}

// isoTime applies the offset itself, so that the session's time zone plays no part.
func isoTime(text string) string {
	zone := func(group int) string {
		return fmt.Sprintf(`regexp_extract(%s, '([+-])([0-9]{2}):?([0-9]{2})?\z', %d)`, text, group)
	}
	offset := fmt.Sprintf("coalesce(IF(%s = '+', -1, 1) * (60 * CAST(%s AS integer) + coalesce(CAST(%s AS integer), 0)), 0)",
		zone(1), zone(2), zone(3))
	clock := fmt.Sprintf(`translate(regexp_extract(%s, '\A.{16}(?::[0-9]{2}(?:[.,][0-9]{1,3})?)?'), 'T,', ' .')`, text)
	return fmt.Sprintf("date_add('minute', %s, TRY_CAST(%s AS timestamp(3)))", offset, clock)
}
