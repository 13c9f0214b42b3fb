package cli

import (
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cli/overview"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/source"
)

// statusLine is a day as `status --json` prints it.
type statusLine struct {
	day.Result
	OnAthena   cost.Cost        `json:"on_athena,omitzero"`
	Unmatched  source.Unmatched `json:"unmatched_files,omitzero"`
	LagSeconds *int64           `json:"lag_seconds,omitempty"`
	// Silent has the day since which each silent stream has been, and Drops the streams' sharp drops on the last due day.
	Silent map[string]calendar.Day `json:"silent_streams,omitempty"`
	Drops  map[string]day.Drop     `json:"stream_drops,omitempty"`
}

func (l *statusLine) addDataset(d *overview.Dataset) {
	l.Unmatched, l.Silent, l.Drops = d.Unmatched, map[string]calendar.Day{}, map[string]day.Drop{}
	if !d.Newest.IsZero() {
		l.LagSeconds = new(int64(d.Lag.Seconds()))
	}
	for _, stream := range d.Streams {
		if stream.Fails() {
			l.Silent[stream.Name] = stream.SilentSince
		}
		if stream.Drop.Day != "" {
			l.Drops[stream.Name] = stream.Drop
		}
	}
}

func (a *app) showDaysAsJSON(datasets []*overview.Dataset) {
	for _, d := range datasets {
		for i, result := range d.Recorded {
			line := statusLine{Result: result, OnAthena: d.OnAthena(result)}
			if i == len(d.Recorded)-1 { // Every line is a day, so the last one carries what belongs to none.
				line.addDataset(d)
			}
			if err := a.resultJSON(line); err != nil {
				a.fail(err)
			}
		}
		a.warnOfUnmatched(d)
	}
}

func (a *app) showDays(datasets []*overview.Dataset) {
	var names []string
	for _, d := range datasets {
		names = append(names, d.Name)
	}
	measures := append([]measure{objects, tableRows, unparsed, rawSize, tableSize}, costMeasures(datasets)...)
	r := a.newDayTable(false, names, measures...)
	for _, d := range datasets {
		for _, result := range d.Recorded {
			r.add(result)
			if result.Error != "" {
				a.result("  " + printableLines(result.Error, "  "))
			}
		}
		a.warnOfUnmatched(d)
	}
	if r.days > 0 {
		a.note("%s: %s, %s raw, %s as Parquet.",
			r.countsByState(), english.Plural(int(r.total.TargetRows), "row", ""),
			cost.FormatBytes(r.total.RawBytes), cost.FormatBytes(r.total.TableBytes))
		r.noteDifferences()
	}
}

// costMeasures returns the columns that say what the days cost on the config's engine.
func costMeasures(datasets []*overview.Dataset) []measure {
	bytes := func(r day.Result) string { return cost.FormatBytes(r.TotalCost.BytesScanned) }
	dollars := measure{"    COST", func(r day.Result) string { return r.TotalCost.Dollars.String() }}
	byName, local := map[string]*overview.Dataset{}, false
	for _, d := range datasets {
		byName[d.Name], local = d, local || d.PriceOnAthena != nil
	}
	if !local {
		return []measure{{"  SCANNED", bytes}, dollars}
	}
	return []measure{
		{"     READ", bytes},
		{"REQUESTS", func(r day.Result) string { return humanize.Comma(r.TotalCost.Requests) }},
		dollars,
		{"ON ATHENA", func(r day.Result) string { return byName[r.Dataset].OnAthena(r).Dollars.String() }},
	}
}

func (a *app) warnOfUnmatched(d *overview.Dataset) {
	for _, message := range d.Unmatched.Messages() {
		a.problem(d.Name, message)
	}
}
