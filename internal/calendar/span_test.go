package calendar

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestSpellingsOfATime(t *testing.T) {
	now := time.Date(2024, 5, 10, 14, 0, 0, 999, time.FixedZone("", 2*60*60))
	for want, spellings := range map[string][]string{
		"2024-05-02T00:00:00Z":     {"2024-05-02", "2024/5/2", " 20240502 ", "2024-05-02T02:00+02"},
		"2024-05-02T10:30:00Z":     {"2024-05-02T10:30", "2024-05-02 10:30:00 UTC", "2024-05-02t10:30z", "2024-05-02 05:30 -0500", "2024-05-02T12:30:00+02:00"},
		"2024-05-02T10:30:00.123Z": {"2024-05-02 10:30:00.123", "2024-05-02T10:30:00.123000Z"},
		"2024-05-10T12:00:00Z":     {"now"},
		"2024-05-10T10:30:00Z":     {"90m", "1.5h", "1h 30m ago", "1H30M"},
		"2024-05-03T12:00:00Z":     {"7d", "1w"},
		"2024-05-09T00:00:00Z":     {"Yesterday"},
	} {
		for _, text := range spellings {
			got, err := ParseTime(text, now)
			require.NoError(t, err)
			require.Equal(t, want, got.Format(time.RFC3339Nano), text)
		}
	}
	for want, spellings := range map[string][]string{
		"is not a time":            {"", "2", "-2h", "10:30", "05/02/2024", "2024-02-30", "2024-05-02 10:30 PST", "1714645800"},
		"months or minutes":        {"1M", "3 M ago"},
		"finer than a millisecond": {"2024-05-02T10:30:00.1234"},
		"from 1000 to 9999":        {"0001-01-01", "0024-05-02", "9999-12-31T23:00-05:00"},
	} {
		for _, text := range spellings {
			_, err := ParseTime(text, now)
			require.ErrorContains(t, err, want, text)
		}
	}
}
