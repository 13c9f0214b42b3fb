package cli

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/cli/overview"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
)

// measure is a column of numbers in a table of days. It is as wide as its title.
type measure struct {
	title string
	value func(day.Result) string
}

var (
	objects    = measure{"OBJECTS", func(r day.Result) string { return humanize.Comma(int64(r.Objects)) }}
	sourceRows = measure{"SOURCE ROWS", func(r day.Result) string { return humanize.Comma(r.SourceRows) }}
	tableRows  = measure{"TABLE ROWS", func(r day.Result) string { return humanize.Comma(r.TargetRows) }}
	unparsed   = measure{"UNPARSED", func(r day.Result) string { return humanize.Comma(r.UnparsedRows) }}
	inserted   = measure{"  INSERTED", func(r day.Result) string { return humanize.Comma(r.InsertedRows) }}
	rawSize    = measure{"     RAW", func(r day.Result) string { return cost.FormatBytes(r.RawBytes) }}
	tableSize  = measure{" PARQUET", func(r day.Result) string { return cost.FormatBytes(r.TableBytes) }}
	checksum   = measure{"        SUM OF CHECKSUMS", func(r day.Result) string { return r.ChecksumSum }}
)

func addJSONFlag(command *cobra.Command, asJSON *bool) {
	command.Flags().BoolVar(asJSON, "json", false, "print one JSON object per day, one per line")
}

// dayTable prints days as they come, as JSON or as the rows of a table, and adds them up.
type dayTable struct {
	*app
	asJSON   bool
	grid     grid
	measures []measure

	states     map[day.State]int
	days       int
	total      day.Result
	keptOut    overview.KeptOut
	troubled   []string                  // Days that failed or mismatch.
	refused    []string                  // Days.
	unparsedIn []string                  // Datasets.
	misfits    map[string]engine.Misfits // By dataset.
	invalid    map[string]int64          // Records, by dataset.
	newKeys    map[string]day.Result     // By dataset.
}

func (a *app) newDayTable(asJSON bool, names []string, measures ...measure) *dayTable {
	columns := grid{{width: len("DATASET")}, {width: len(time.DateOnly)}, {width: len(day.Mismatch)}}
	for _, name := range names {
		columns[0].width = max(columns[0].width, len(name))
	}
	for _, m := range measures {
		columns = append(columns, gridColumn{width: len(m.title), right: true})
	}
	return &dayTable{
		app: a, asJSON: asJSON, grid: columns, measures: measures,
		states: map[day.State]int{}, misfits: map[string]engine.Misfits{}, invalid: map[string]int64{},
	}
}

func (t *dayTable) add(result day.Result) {
	t.print(result)
	t.days++
	t.states[result.State]++
	t.total.TargetRows += result.TargetRows
	t.total.DeletedRows += result.DeletedRows
	t.keptOut.Add(result)
	t.keepNewKeys(result)
	t.total.SkippedLines += result.SkippedLines
	t.total.InsertedRows += result.InsertedRows
	t.total.UnparsedRows += result.UnparsedRows
	t.total.UnprovenObjects += result.UnprovenObjects
	t.total.LinesOnlyObjects += result.LinesOnlyObjects
	t.total.ArchiveCold = t.total.ArchiveCold || result.ArchiveCold
	t.total.RawBytes += result.RawBytes
	t.total.TableBytes += result.TableBytes
	t.total.Cost = t.total.Plus(result.Cost)
	t.misfits[result.Dataset] = t.misfits[result.Dataset].Plus(result.Misfits)
	t.invalid[result.Dataset] += result.InvalidRecords
	if result.UnparsedRows > 0 && !slices.Contains(t.unparsedIn, result.Dataset) {
		t.unparsedIn = append(t.unparsedIn, result.Dataset)
	}
}

func (t *dayTable) print(result day.Result) {
	if t.asJSON {
		if err := t.resultJSON(result); err != nil {
			t.fail(err)
		}
		return
	}
	if t.days == 0 {
		t.result(t.out.faint.Render(t.row("DATASET", "DAY", "STATE", func(m measure) string { return m.title })))
	}
	style := t.out.bad
	switch result.State {
	case day.Complete:
		style = t.out.good
	case day.Empty, day.Dropped:
		style = t.out.faint
	case day.Open, day.Pending, day.Refused:
		style = t.out.warn
	default:
	}
	row := t.row(printable(result.Dataset), printable(string(result.Day)), style.Render(printable(string(result.State))),
		func(m measure) string { return printable(m.value(result)) })
	if remark := overview.DayRemark(result); remark != "" { // Not a column, since the head is printed before any day is known to need it.
		row += "  (" + remark + ")"
	}
	if result.ArchiveCold {
		row += "  (archived, cold)"
	} else if result.ArchiveBytes > 0 {
		row += "  (archived)"
	}
	t.result(row)
}

func (t *dayTable) row(dataset, date, state string, cell func(measure) string) string {
	cells := []string{dataset, date, state}
	for _, m := range t.measures {
		cells = append(cells, cell(m))
	}
	return strings.TrimRight(t.grid.line(cells...), " ")
}

// reportTrouble prints a day's error and raises the exit status for it.
func (t *dayTable) reportTrouble(result day.Result) {
	switch result.State {
	case day.Mismatch:
		t.raise(exitMismatch)
	case day.Failed:
		t.raise(exitFailed)
	case day.Refused:
		t.raise(exitFailed)
		if result.Refusal != fault.OverBudget {
			t.raise(exitUsage)
		}
	default:
	}
	if result.Error != "" {
		t.told[result.Error] = true
		t.problem(result.Dataset+" "+string(result.Day), result.Error)
	}
}

// reportUnmatched fails the command for files that fit no day, since their lines are in no table.
func (t *dayTable) reportUnmatched(dataset string, messages []string) {
	for _, message := range messages {
		t.problem(dataset, message)
		t.raise(exitFailed)
	}
}

// countsByState says how many days are in each state, as in "3 days complete, 1 failed".
func (t *dayTable) countsByState() string {
	var parts []string
	for _, state := range []day.State{day.Complete, day.Empty, day.Open, day.Dropped, day.Pending, day.Refused, day.Failed, day.Mismatch} {
		n := t.states[state]
		switch {
		case n == 0:
		case parts == nil:
			parts = append(parts, english.Plural(n, "day", "")+" "+string(state))
		default:
			parts = append(parts, humanize.Comma(int64(n))+" "+string(state))
		}
	}
	return strings.Join(parts, ", ")
}

func deletedRemark(rows int64) string {
	return "DELETE took " + english.Plural(int(rows), "row", "") + " of the source out of the table, and no run brings those back."
}

func unprovenRemark(objects int) string {
	return "The rows of " + english.Plural(objects, "object", "") +
		" are kept but unproven: the raw data had gone before they could be compared."
}

func linesOnlyRemark(objects int) string {
	return "Only the lines of " + english.Plural(objects, "object", "") + " are proven, and not their values. " +
		"`daybook verify` proves those too, unless the raw data has gone or the rows were updated."
}

// noteOddRecords says which values and bytes did not go into their columns as they were written.
func (t *dayTable) noteOddRecords() {
	for _, dataset := range slices.Sorted(maps.Keys(t.misfits)) {
		misfits := t.misfits[dataset]
		columns := slices.SortedFunc(maps.Keys(misfits), func(a, b string) int {
			return cmp.Or(cmp.Compare(misfits[b], misfits[a]), cmp.Compare(a, b))
		})
		for i, column := range columns {
			columns[i] = humanize.Comma(misfits[column]) + " in " + printable(column)
		}
		if len(columns) > 0 {
			t.note("%s: values that do not fit their types are NULL: %s.", printable(dataset), strings.Join(columns, ", "))
		}
		if n := t.invalid[dataset]; n > 0 {
			t.note("%s: invalid bytes became U+FFFD in %s, and record__base64 keeps the originals. If the logs are text in another "+
				"encoding, set `encoding:` in the dataset, as in windows-1252, raise `revision`, and run with --replace.",
				printable(dataset), english.Plural(int(n), "record", ""))
		}
	}
}

// noteDifferences says why the table and the source may differ on days that are complete.
func (t *dayTable) noteDifferences() {
	if t.states[day.Open] > 0 {
		t.note("An open day may get more logs. It is complete once a run has listed it after its end.")
	}
	if t.total.DeletedRows > 0 {
		t.note("%s", deletedRemark(t.total.DeletedRows))
	}
	for _, remark := range t.keptOut.Remarks(t.program()) {
		t.note("%s", remark)
	}
	if n := t.total.SkippedLines; n > 0 {
		t.note("Left out as titles, comments, repeated headers, empty rows or control messages: %s.", english.Plural(int(n), "line", ""))
	}
	if n := t.total.UnprovenObjects; n > 0 {
		t.note("%s", unprovenRemark(n))
	}
	if n := t.total.LinesOnlyObjects; n > 0 {
		t.note("%s", linesOnlyRemark(n))
	}
}
