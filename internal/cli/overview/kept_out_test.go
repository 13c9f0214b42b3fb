package overview

import (
	"strings"
	"testing"
	"time"

	"github.com/daybook/daybook/internal/day"
)

func TestPageExplainsTheRowsThatAreNotInTheTable(t *testing.T) {
	days := []day.Result{
		{Dataset: "a", Day: "2024-01-01", State: day.Complete, TargetRows: 9, SkippedRows: 3, ErasedRows: 1, OtherRules: true},
		{Dataset: "a", Day: "2024-01-02", State: day.Complete, SkippedRows: 4, WithheldRows: 2},
	}
	var page strings.Builder
	equal(t, "error", WriteHTML(&page, []*Dataset{New("a", "", days, Window{}, "2024-01-02")}, time.Time{}), nil)
	for _, text := range []string{
		"skip_rows: 7 rows", "Withheld: 2 records", "Erased on request: 1 row", "daybook run a --replace --from 2024-01-01 --to 2024-01-01",
		"2024-01-01: complete, 9 rows (3 skipped, 1 erased, other rules)",
	} {
		equal(t, "has "+text, strings.Contains(page.String(), text), true)
	}
}
