package day_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/engine"
)

func TestATableInALocalStyle(t *testing.T) {
	b := newBed(t, "format: csv", "columns: {t: timestamp, x: double}", `time_format: "%d.%m.%Y"`, "time_zone: Europe/Berlin",
		`decimal: ","`, "null_values: n/a", "trim: true", `skip_lines: "; EUR"`, "total_rows: Summe")
	const saved = "t; x\n; EUR\n1.1.2024 10:00; 1.000,5\n1.7.2024 10:00; n/a\n27.10.2024 2:30; 2\nSumme; 1.002,5\n"
	b.Put(tableObject, []byte(saved))
	result := b.Run()
	wantComplete(t, result, 3, 3)
	require.Equal(t, engine.Misfits{"t": 1}, result.Misfits)
	require.EqualValues(t, 2, result.SkippedLines)

	b.Put(tableObject, []byte(saved+"\ufeff"+saved))
	wantComplete(t, b.Run(), 3, 6)
	b.RequireSelect("SELECT DISTINCT hour(t), CAST(x * 2 AS bigint), unparsed_line FROM "+b.Table(),
		"9,2001,NULL", "8,NULL,NULL", "NULL,4,27.10.2024 2:30; 2")
}

func TestAnEpochInTheWrongUnitIsNoTime(t *testing.T) {
	b := newBed(t, "format: csv", "columns: {s: timestamp_seconds, ms: timestamp_millis, us: timestamp_micros, ns: timestamp_nanos}")
	text := "s,ms,us,ns\n"
	for _, epoch := range []string{"0", "1714644000", "1714644000123", "1714644000123456", "1714644000123456789"} {
		text += epoch + "," + epoch + "," + epoch + "," + epoch + "\n"
	}
	b.Put(tableObject, []byte(text))
	result := b.Run()
	wantComplete(t, result, 5, 5)
	require.Equal(t, engine.Misfits{"s": 4, "ms": 4, "us": 4, "ns": 4}, result.Misfits)
	b.RequireSelect("SELECT year(min(s)), year(min(ms)), year(min(us)), year(min(ns)), min(us__nanos), min(ns__nanos) FROM "+b.Table(),
		"2024,2024,2024,2024,456000,456789")
}
