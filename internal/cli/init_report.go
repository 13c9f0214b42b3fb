package cli

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/source/format"
)

// The sample rows are shown side by side, a line for each column, since logs are wider than a terminal.
const (
	previewColumns = 12
	previewWidth   = 28
)

const unplacedShown = 20

func (a *app) describeFound(found source.Found, settings *config.Dataset) {
	if found.Objects == 0 {
		a.say("%s holds no logs yet.", settings.Source)
		return
	}
	a.say("Sampled %s in %s.", english.Plural(found.Objects, "object", ""), settings.Source)
	a.say("  format  %s", settings.Format)
	if len(found.Compressions) > 0 && settings.Format != "parquet" {
		a.say("  stored  %s", strings.Replace(strings.Join(found.Compressions, ", "), "none", "uncompressed", 1))
	}
	if settings.Layout != "" {
		a.say("  layout  %s", settings.Layout)
	}
	if found.First != "" {
		a.say("  days    %s to %s", found.First, found.Last)
	}
	if found.Undated > 0 {
		a.say("  undated %s: each belongs to the day of the first time in it", english.Plural(found.Undated, "file", ""))
	}
	a.preview(found.Columns, found.Rows)
	for _, doubt := range found.Warnings {
		a.note("Check: %s", doubt)
	}
}

func (a *app) preview(columns []schema.Column, rows [][]format.Value) {
	if len(rows) == 0 {
		return
	}
	shown := columns[:min(len(columns), previewColumns)]
	table := make([][]string, len(shown))
	for i, column := range shown {
		table[i] = []string{clip(printable(column.Name), previewWidth)}
		for _, row := range rows {
			table[i] = append(table[i], clip(printable(valueText(column.Type, row[i])), previewWidth))
		}
	}
	a.say("First %s:", english.Plural(len(rows), "row", ""))
	for _, line := range fittedLines(table) {
		a.say("  %s", line)
	}
	if more := len(columns) - len(shown); more > 0 {
		a.say("  and %s", english.Plural(more, "more column", ""))
	}
}

func valueText(t schema.Type, v format.Value) string {
	if v.Null {
		return "NULL"
	}
	switch t {
	case schema.String:
		return string(v.Text)
	case schema.Timestamp:
		return time.UnixMilli(v.Int).UTC().Format("2006-01-02 15:04:05.000")
	case schema.Date:
		return time.Unix(0, 0).UTC().AddDate(0, 0, int(v.Int)).Format(time.DateOnly)
	case schema.Double:
		return strconv.FormatFloat(math.Float64frombits(uint64(v.Int)), 'g', -1, 64)
	case schema.Boolean:
		return strconv.FormatBool(v.Int != 0)
	default:
		return strconv.FormatInt(v.Int, 10)
	}
}

func (a *app) describeSurvey(added []*newDataset, survey source.Survey, root string) {
	a.say("Found logs for %s in %s.", english.Plural(len(added), "dataset", ""), root)
	table := [][]string{{"DATASET", "FORMAT", "KEYS"}}
	for _, ds := range added {
		table = append(table, []string{ds.settings.Name, ds.Format, printable(strings.TrimPrefix(ds.folder+"/", "/") + ds.Layout)})
	}
	for _, line := range fittedLines(table) {
		a.say("  %s", line)
	}
	if len(added) == 1 {
		a.preview(added[0].found.Columns, added[0].found.Rows)
	}
	for _, ds := range added {
		for _, doubt := range ds.found.Warnings {
			a.note("Check %s: %s", ds.settings.Name, doubt)
		}
	}
	if len(survey.Unplaced) > 0 {
		a.note("Not added:")
	}
	for _, line := range unplacedLines(survey) {
		a.note("  %s", line)
	}
	if survey.Partial {
		a.note("Not every folder was looked at. The datasets cover all accounts and regions, "+
			"but a kind of log that lies in few may be missing: add it with `%s`.", a.command("init --source FOLDER"))
	}
}

func unplacedLines(survey source.Survey) (lines []string) {
	for _, u := range survey.Unplaced[:min(len(survey.Unplaced), unplacedShown)] {
		lines = append(lines, printable(u.Key)+" "+u.Why)
	}
	if more := len(survey.Unplaced) - len(lines); more > 0 {
		lines = append(lines, "and "+english.Plural(more, "more place", ""))
	}
	return lines
}

func (a *app) describeSaved(target *initTarget, added []*newDataset, engine string) {
	var names []string
	for _, ds := range added {
		names = append(names, ds.settings.Name)
		if _, reports, err := source.Overlap(target.datasets, ds.found.URLs); err == nil && reports != "" {
			a.note("The dataset %s reports the files of %s as unmatched: give it an include or an exclude.", reports, ds.settings.Name)
		}
		for _, old := range target.datasets {
			if old.Format == ds.Format && !old.Rules.IsZero() {
				a.note("The dataset %s has skip_rows or mask, and %s has none: add them before the first run if it needs them.", old.Name, ds.settings.Name)
			}
		}
	}
	verb := "Wrote"
	if target.file != nil {
		verb = "Added to"
	}
	a.say("%s %s: the %s %s, on the %s engine, in %s.", verb, target.path,
		english.PluralWord(len(names), "table", ""), english.WordSeries(names, "and"), engine, added[0].settings.Warehouse)
	a.say("Next: %s", a.command("run"))
}
