package cli

import (
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/day"
)

// keepNewKeys keeps, of each dataset, the latest day that has common keys with no column.
func (t *dayTable) keepNewKeys(result day.Result) {
	if t.newKeys == nil {
		t.newKeys = map[string]day.Result{}
	}
	if result.NewKeys.Count > 0 && result.Day > t.newKeys[result.Dataset].Day {
		t.newKeys[result.Dataset] = result
	}
}

func (t *dayTable) noteNewKeys() {
	for _, dataset := range slices.Sorted(maps.Keys(t.newKeys)) {
		result := t.newKeys[dataset]
		found := printable(dataset) + ": " + english.Plural(result.NewKeys.Count, "JSON key is", "JSON keys are") +
			" common in extra_fields on " + printable(string(result.Day))
		if len(result.NewKeys.Named) == 0 {
			t.note("%s. Under rules or a request to erase, a run names none, since a key may be personal data.", found)
			continue
		}
		t.note("%s. To make a column of one, add its line under columns, after a dash if they are a list:", found)
		for _, key := range result.NewKeys.Named {
			t.note("  %s    # in %d%% of a sample", printable(config.ColumnLine(key.ColumnSpec)), key.Percent)
		}
	}
}
