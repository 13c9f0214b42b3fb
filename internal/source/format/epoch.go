package format

import (
	"slices"
	"time"

	"github.com/daybook/daybook/internal/schema"
)

// MinEpochMillis is 1973-03-03. From then to 2286, each unit's epochs have numbers of digits that no other's have,
// so a number in the wrong unit does not fit.
const MinEpochMillis = 100_000_000_000

// What the finer epochs must match, whole.
const (
	MicrosPattern = `[1-9][0-9]{14,15}`
	NanosPattern  = `[1-9][0-9]{17,18}`
)

// FineDigits returns how many of an epoch's last digits are past the millisecond, for Micros and Nanos, and otherwise 0.
func (c Clock) FineDigits() int {
	switch c {
	case Micros:
		return 3
	case Nanos:
		return 6
	default:
		return 0
	}
}

// cutFine reads an epoch of a clock that has FineDigits.
func (c Clock) cutFine(text []byte) (millis int64, nanos int32, ok bool) {
	point := len(text) - c.FineDigits()
	if point < 12 || point > 13 || text[0] == '0' {
		return 0, 0, false
	}
	millis, whole := decimal(text[:point])
	rest, fine := decimal(text[point:])
	if c == Micros {
		rest *= 1000
	}
	return millis, int32(rest), whole && fine
}

// hasLooseEpoch reports whether the field's clock reads numbers below MinEpochMillis, unless it is Checked.
func (f Field) hasLooseEpoch() bool {
	return f.configured && f.Type == schema.Timestamp && (f.Clock == Seconds || f.Clock == Millis)
}

// WithCheckedEpochs returns the spec that new rows are read by. One without such columns stays as it is, and so does its id.
func (s Spec) WithCheckedEpochs() Spec {
	fields, _ := fieldsOf(s.Columns) // New reports a mistake in them.
	s.CheckedEpochs = slices.ContainsFunc(fields, Field.hasLooseEpoch)
	return s
}

// IsWrongEpoch reports whether the time that FindTime gave for a record is an epoch in the wrong unit.
func (f *Format) IsWrongEpoch(record Record, found time.Time) bool {
	if f.placer == nil || found.UnixMilli() >= MinEpochMillis {
		return false
	}
	row := make([]Value, len(f.Columns)+1)
	f.placer.ParseRecord(record, row)
	for i, field := range f.Fields {
		if field.Checked && !row[i].Null && row[i].Int == found.UnixMilli() {
			return true
		}
	}
	return false
}
