package overview

import (
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
)

// Spending words a cost, as in "4 queries, 2.0 GB scanned, $0.01" or "2.0 GB read, 900 requests, $0.0004".
func Spending(spent cost.Cost) string {
	var parts []string
	switch {
	case spent.Queries > 0:
		parts = append(parts, english.Plural(int(spent.Queries), "query", ""), cost.FormatBytes(spent.BytesScanned)+" scanned")
	case spent.BytesScanned > 0:
		parts = append(parts, cost.FormatBytes(spent.BytesScanned)+" read")
	}
	if spent.Requests > 0 {
		parts = append(parts, english.Plural(int(spent.Requests), "request", ""))
	}
	if spent.Dollars > 0 {
		parts = append(parts, spent.Dollars.String())
	}
	if parts == nil {
		return "nothing read"
	}
	return strings.Join(parts, ", ")
}

// OnAthena returns the least that Athena would bill to load a day once. It is zero if Athena is the dataset's engine.
func (d *Dataset) OnAthena(result day.Result) cost.Cost {
	if d.PriceOnAthena == nil {
		return cost.Cost{}
	}
	return d.PriceOnAthena(result.RawBytes)
}

// TotalOnAthena adds up OnAthena for the recorded days.
func (d *Dataset) TotalOnAthena() (total cost.Cost) {
	for _, result := range d.Recorded {
		total = total.Plus(d.OnAthena(result))
	}
	return total
}
