package overview

import (
	"testing"

	"github.com/daybook/daybook/internal/cost"
)

func TestSpendingNamesOnlyWhatWasSpent(t *testing.T) {
	for want, spent := range map[string]cost.Cost{
		"nothing read":                       {},
		"2.0 kB read":                        {BytesScanned: 2000},
		"2.0 kB read, 1,500 requests, $0.25": {BytesScanned: 2000, Requests: 1500, Dollars: cost.Dollar / 4},
		"1 query, 0 B scanned, $0.25":        {Queries: 1, Dollars: cost.Dollar / 4},
	} {
		if got := Spending(spent); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
