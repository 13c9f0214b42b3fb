package format

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/google/uuid"
)

// A Parquet number whose size is in this range is written without an exponent.
const (
	MinPlainFloat = 1e-4
	MaxPlainFloat = 1e15
)

// FloatSpread is more than the distance between two 17-digit integers that, scaled alike, read as one normal double.
const FloatSpread = 24

const julianDayOf1970 = 2440588

var replacementRun = lazy("\uFFFD+")

// ParquetKey returns a column's name as a record has it, with the colon.
func ParquetKey(name string) string { return string(appendParquetString(nil, []byte(name))) + ":" }

func appendParquetString(text, value []byte) []byte {
	if !utf8.Valid(value) { // Decoders differ in how many replacements a run of bad bytes gets.
		value = replacementRun().ReplaceAll(bytes.ToValidUTF8(value, []byte("\uFFFD")), []byte("\uFFFD"))
	}
	return appendQuoted(text, value)
}

// appendExactString appends nothing for a value that appendParquetBytes writes as it is.
func appendExactString(text []byte, field *ParquetField, value parquet.ByteArray) []byte {
	if field.Kind != ParquetString || utf8.Valid(value) {
		return text
	}
	return appendQuoted(text, value)
}

func appendQuoted(text, value []byte) []byte {
	text = append(text, '"')
	for _, c := range value {
		switch {
		case c == '"' || c == '\\':
			text = append(text, '\\', c)
		case c < ' ':
			text = fmt.Appendf(text, `\u%04X`, c)
		default:
			text = append(text, c)
		}
	}
	return append(text, '"')
}

func appendParquetBytes[T ~[]byte](text []byte, field *ParquetField, value T) []byte {
	switch field.Kind {
	case ParquetString:
		return appendParquetString(text, value)
	case ParquetUUID:
		return strconv.AppendQuote(text, uuid.UUID(value).String())
	case ParquetDecimal:
		n := new(big.Int).SetBytes(value)
		if len(value) > 0 && value[0] >= 0x80 { // Two's complement.
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(value))))
		}
		return appendDecimal(text, n.String(), field.Scale)
	default:
		return append(base64.StdEncoding.AppendEncode(append(text, '"'), value), '"')
	}
}

func appendDecimal(text []byte, unscaled string, scale int) []byte {
	digits, negative := strings.CutPrefix(unscaled, "-")
	if negative {
		text = append(text, '-')
	}
	if scale == 0 {
		return append(text, digits...)
	}
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	return append(text, digits[:len(digits)-scale]+"."+digits[len(digits)-scale:]...)
}

func appendParquetBoolean(text []byte, _ *ParquetField, value bool) []byte {
	return strconv.AppendBool(text, value)
}

func appendParquetInteger[T int32 | int64](text []byte, field *ParquetField, value T) []byte {
	switch n := int64(value); field.Kind {
	case ParquetUint32:
		return strconv.AppendUint(text, uint64(uint32(n)), 10)
	case ParquetUint64:
		return strconv.AppendUint(text, uint64(n), 10)
	case ParquetDecimal:
		return appendDecimal(text, strconv.FormatInt(n, 10), field.Scale)
	case ParquetDate:
		return time.Unix(n*secondsPerDay, 0).UTC().AppendFormat(text, `"2006-01-02"`)
	case ParquetTimestamp:
		return appendMillis(text, nearest(n, field.ticksPerMil))
	case ParquetTime:
		return appendTimeOfDay(text, n, field.ticksPerMil*1000)
	default:
		return strconv.AppendInt(text, n, 10)
	}
}

// appendTimeOfDay keeps all the digits. A value outside the day, such as 24:00:00, does not wrap around.
func appendTimeOfDay(text []byte, ticks, perSecond int64) []byte {
	sign, seconds, nanos := "", ticks/perSecond, ticks%perSecond*(1e9/perSecond)
	if ticks < 0 {
		sign, seconds, nanos = "-", -seconds, -nanos
	}
	fraction := strings.TrimRight(fmt.Sprintf(".%09d", nanos), ".0")
	return fmt.Appendf(text, `"%s%02d:%02d:%02d%s"`, sign, seconds/3600, seconds/60%60, seconds%60, fraction)
}

func appendParquetInt96(text []byte, _ *ParquetField, value parquet.Int96) []byte {
	midnight, nanos := splitInt96(value)
	return appendMillis(text, midnight+nearest(nanos, 1e6))
}

// splitInt96 returns the start of the day in Unix milliseconds, and the nanoseconds since.
func splitInt96(value parquet.Int96) (midnight, nanos int64) {
	day := int64(int32(binary.LittleEndian.Uint32(value[8:])))
	return (day - julianDayOf1970) * secondsPerDay * 1000, int64(binary.LittleEndian.Uint64(value[:8]))
}

func appendExactInt96(text []byte, _ *ParquetField, value parquet.Int96) []byte {
	midnight, nanos := splitInt96(value)
	return appendFineTime(text, midnight+nanos/1e6, nanos%1e6)
}

func appendExactTime(text []byte, field *ParquetField, ticks int64) []byte {
	if field.Kind != ParquetTimestamp {
		return text
	}
	return appendFineTime(text, ticks/field.ticksPerMil, ticks%field.ticksPerMil*(1e6/field.ticksPerMil))
}

// appendFineTime appends nothing for a whole millisecond.
func appendFineTime(text []byte, millis, nanos int64) []byte {
	if nanos == 0 {
		return text
	}
	return time.UnixMilli(millis).Add(time.Duration(nanos)).UTC().AppendFormat(text, `"`+time.RFC3339Nano+`"`)
}

// nearest divides and rounds a half up, as Trino does when it reads a finer time.
func nearest(n, unit int64) int64 {
	switch whole, rest := n/unit, n%unit; {
	case 2*rest >= unit:
		return whole + 1
	case 2*rest < -unit:
		return whole - 1
	default:
		return whole
	}
}

func appendMillis(text []byte, millis int64) []byte {
	return time.UnixMilli(millis).UTC().AppendFormat(text, `"2006-01-02T15:04:05.000Z"`)
}

func appendParquetFloat[T float32 | float64](text []byte, _ *ParquetField, value T) []byte {
	x := float64(value)
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return append(text, `"NaN"`...)
	case math.IsInf(x, 1):
		return append(text, `"Infinity"`...)
	case math.IsInf(x, -1):
		return append(text, `"-Infinity"`...)
	case size == 0 || size >= MinPlainFloat && size < MaxPlainFloat:
		return strconv.AppendFloat(text, x, 'f', -1, 64)
	}
	if x < 0 {
		text = append(text, '-')
	}
	return appendExponential(text, math.Abs(x))
}

// appendExponential does not write the shortest digits, which Java before 19 misses at these sizes: it has 2e23
// as 1.9999999999999998e23. Of the 17-digit numbers that read as x, it takes the least of the roundest,
// which an engine finds from any one of them.
func appendExponential(text []byte, x float64) []byte {
	start := strconv.FormatFloat(x, 'e', -1, 64)
	if !strings.Contains(start, ".") { // Java takes the nearest two digits: 4.9e-324, not 5e-324.
		start = strconv.FormatFloat(x, 'e', 1, 64)
	}
	mantissa, power, _ := strings.Cut(strings.Replace(start, ".", "", 1), "e")
	near, _ := strconv.ParseInt(mantissa+strings.Repeat("0", 17-len(mantissa)), 10, 64)
	exponent, _ := strconv.Atoi(power)
	for _, step := range []int64{100, 10, 1} {
		for n := (near - FloatSpread + step - 1) / step * step; n <= near+FloatSpread; n += step {
			digits := strconv.FormatInt(n, 10)
			if back, _ := strconv.ParseFloat(digits+"e"+strconv.Itoa(exponent-16), 64); back == x {
				mantissa = strings.TrimSuffix(strings.TrimRight(digits[:1]+"."+digits[1:], "0"), ".")
				return fmt.Appendf(text, "%se%+03d", mantissa, exponent+len(digits)-17)
			}
		}
	}
	return append(text, start...) // Not reached: near itself reads as x.
}
