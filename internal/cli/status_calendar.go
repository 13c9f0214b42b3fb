package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cli/overview"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
)

const (
	calendarHead  = "         1     6     11    16    21    26    31          ROWS"
	daysInGroup   = 5
	problemsShown = 10
)

// dayMarks returns a character for each state. They differ without their colours.
func dayMarks(s stream) map[day.State]string {
	return map[day.State]string{
		"":                 " ",
		day.Complete:       s.good.Render("■"),
		day.Empty:          s.faint.Render("-"),
		day.Open:           s.good.Render("□"),
		day.Dropped:        s.faint.Render("x"),
		day.Pending:        s.warn.Render("P"),
		day.Failed:         s.bad.Render("F"),
		day.Mismatch:       s.bad.Render("M"),
		overview.NoReceipt: s.warn.Render("·"),
	}
}

func (a *app) showCalendars(datasets []*overview.Dataset) {
	marks, gap := dayMarks(a.out), ""
	for _, d := range datasets {
		if d.First == "" {
			a.showUnmatched(d)
			continue
		}
		a.result(fmt.Sprintf("%s%s  %s to %s: %s\n", gap, a.out.bold.Render(printable(d.Name)), d.First, d.Last, d.Verdict()))
		gap = "\n"
		a.result(a.out.faint.Render(calendarHead))
		for _, month := range d.Months() {
			a.result(monthRow(month, marks))
		}
		var legend []string
		for _, state := range overview.States {
			if n := d.Count[state]; n > 0 {
				legend = append(legend, marks[state]+" "+humanize.Comma(int64(n))+" "+string(state))
			}
		}
		a.result("\n" + strings.Join(legend, "   "))
		t := d.Totals
		a.say("%s (%s unparsed), %s raw, %s as Parquet",
			english.Plural(int(t.Rows), "row", ""), humanize.Comma(t.Unparsed), cost.FormatBytes(t.RawBytes), cost.FormatBytes(t.TableBytes))
		a.say("%s", overview.Spending(t.Cost))
		a.sayOnAthena("", d.TotalOnAthena())
		if !d.Newest.IsZero() {
			a.say("Lag %s: the table has logs up to %s UTC", d.LagText(), d.Newest.UTC().Format(time.DateTime))
		}
		var deleted int64
		for _, day := range d.Recorded {
			deleted += day.DeletedRows
		}
		for _, remark := range d.KeptOut.Remarks(a.program()) {
			a.say("%s", remark)
		}
		if deleted > 0 {
			a.say("%s", deletedRemark(deleted))
		}
		if t.LinesOnly > 0 {
			a.say("%s", linesOnlyRemark(t.LinesOnly))
		}
		if t.Unproven > 0 {
			a.say("%s", unprovenRemark(t.Unproven))
		}
		if remark := d.Unwatched(); remark != "" {
			a.say("%s", remark)
		}
		a.showUnmatched(d)
		a.showStreams(d)
		a.showProblems(d, marks)
	}
}

func (a *app) showUnmatched(d *overview.Dataset) {
	if d.Unmatched.Count == 0 {
		return
	}
	a.result("\n" + a.out.bold.Render("Unmatched files of "+printable(d.Name)))
	for _, message := range d.Unmatched.Messages() {
		a.result("  " + printableLines(message, "  "))
	}
}

// showStreams lists every silent stream, and the first few sharp drops.
func (a *app) showStreams(d *overview.Dataset) {
	drops := slices.DeleteFunc(slices.Clone(d.Streams), func(s day.Stream) bool { return s.Drop.Day == "" })
	shown := append(d.Silent(), drops[:min(len(drops), problemsShown)]...)
	if len(shown) == 0 {
		return
	}
	a.result("\n" + a.out.bold.Render("Streams"))
	for _, stream := range shown {
		a.result("  " + printable(stream.Name) + "  " + overview.Remark(stream))
	}
	if more := len(drops) - problemsShown; more > 0 {
		a.say("  and %s: `%s` draws them all.", english.Plural(more, "more drop", ""), a.command("report"))
	}
}

func monthRow(month overview.Month, marks map[day.State]string) string {
	var row strings.Builder
	row.WriteString(month.Start.Format("2006-01 "))
	for i := range 31 {
		if i%daysInGroup == 0 {
			row.WriteByte(' ')
		}
		var state day.State
		if i < len(month.Days) {
			state = month.Days[i].State
		}
		row.WriteString(marks[state])
	}
	fmt.Fprintf(&row, " %14s", humanize.Comma(month.Rows))
	if month.Skipped > 0 {
		row.WriteString("  +" + english.Plural(month.Skipped, "month", "") + " of " + marks[overview.NoReceipt])
	}
	return row.String()
}

func (a *app) showProblems(d *overview.Dataset, marks map[day.State]string) {
	problems := d.WorstFirst()
	if len(problems) == 0 {
		return
	}
	a.result("\n" + a.out.bold.Render("Needs attention"))
	shown := problems[:min(len(problems), problemsShown)]
	for _, p := range shown {
		line := marks[p.State] + " " + p.When() + "  " + string(p.State)
		if p.Days() > 1 {
			line += " (" + english.Plural(p.Days(), "day", "") + ")"
		}
		if p.State != overview.NoReceipt {
			line += "\n    " + printableLines(p.Cause, "    ")
		}
		a.result(line)
	}
	if more := len(problems) - len(shown); more > 0 {
		a.say("  and %s more: `%s` lists them all.", humanize.Comma(int64(more)), a.command("report"))
	}
	from, to := d.Problems[0].From, d.Problems[len(d.Problems)-1].To
	if limit := from.Add(calendar.MaxRange - 1); limit > from {
		to = min(to, limit)
	}
	a.note("Next: `%s`, which also records days that have no logs.",
		a.command(fmt.Sprintf("run %s --from %s --to %s", shellWord(d.Name), from, to)))
	logs := slices.IndexFunc(d.Recorded, func(day day.Result) bool { return day.Objects > 0 })
	if logs >= 0 && d.Problems[0].State == overview.NoReceipt && from.Add(day.EmptyLead) < d.Recorded[logs].Day {
		a.note("No run records an empty day more than %d days before the first log: leave those out with a later --from.",
			day.EmptyLead)
	}
}
