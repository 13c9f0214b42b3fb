package overview

import (
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
)

// DayRemark says why a day's table has fewer rows than its source, and whether its rules are the config's. It may be "".
func DayRemark(r day.Result) string {
	var parts []string
	for i, rows := range []int64{r.SkippedRows, r.WithheldRows, r.ErasedRows, r.DeletedRows} {
		if rows > 0 {
			parts = append(parts, humanize.Comma(rows)+" "+[]string{"skipped", "withheld", "erased", "deleted"}[i])
		}
	}
	if r.OtherRules {
		parts = append(parts, "other rules")
	}
	return strings.Join(parts, ", ")
}

// KeptOut adds up what rules and erasures have kept out of some days.
type KeptOut struct {
	skipped, withheld, erased int64
	otherRules                map[string][]string // Days, by dataset.
}

// Add counts a day.
func (k *KeptOut) Add(r day.Result) {
	k.skipped, k.withheld, k.erased = k.skipped+r.SkippedRows, k.withheld+r.WithheldRows, k.erased+r.ErasedRows
	if !r.OtherRules {
		return
	}
	if k.otherRules == nil {
		k.otherRules = map[string][]string{}
	}
	k.otherRules[r.Dataset] = append(k.otherRules[r.Dataset], string(r.Day))
}

// Remarks returns a sentence or two for each cause. program is how the user calls daybook with this config.
func (k *KeptOut) Remarks(program string) (remarks []string) {
	if k.skipped > 0 {
		remarks = append(remarks, "Skipped by skip_rows: "+english.Plural(int(k.skipped), "row", "")+" of the source.")
	}
	if k.withheld > 0 {
		remarks = append(remarks, "Withheld: "+english.Plural(int(k.withheld), "record", "")+
			" of the source. A record that does not parse, or has a value that does not fit its type, cannot be masked.")
	}
	if k.erased > 0 {
		remarks = append(remarks, "Erased on request: "+english.Plural(int(k.erased), "row", "")+" of the source.")
	}
	for _, dataset := range slices.Sorted(maps.Keys(k.otherRules)) {
		days := slices.Sorted(slices.Values(k.otherRules[dataset]))
		remarks = append(remarks, dataset+" has rows that were loaded under other rules than the config's, on "+fault.List(days)+
			": `"+program+" run "+dataset+" --replace --from "+days[0]+" --to "+days[len(days)-1]+"` brings in line those whose raw logs exist.")
	}
	return remarks
}
