package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/project"
	"github.com/daybook/daybook/internal/schema"
)

func utcTime(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

func (e *eraser) showReport(r edit.ErasureReport, url string) error {
	if e.asJSON {
		return e.resultJSON(r)
	}
	e.heading("Erasure " + r.ID)
	e.say("Requested %s, for %s of %s.", utcTime(r.Requested), english.Plural(r.Values, "value", ""), strings.Join(r.Columns, ", "))
	if r.Complete {
		e.say("Erased %s. At %s, no file of these tables had a matching row:", english.Plural(int(r.Rows), "row", ""), utcTime(r.Checked))
	} else {
		e.say("NOT COMPLETE at %s. Erased %s so far:", utcTime(r.Checked), english.Plural(int(r.Rows), "row", ""))
	}
	for _, d := range r.Datasets {
		e.say("  %s", describeErased(d))
	}
	if len(r.Erased) > 0 {
		e.heading("Erased")
		lines := [][]string{{"DATASET", "DAY", "ROWS", "FILES", "AT"}}
		for _, write := range r.Erased {
			lines = append(lines, []string{
				write.Dataset, string(write.Day), humanize.Comma(write.Rows), humanize.Comma(int64(write.Files)), utcTime(write.At),
			})
		}
		for _, line := range fittedLines(lines) {
			e.say("  %s", line)
		}
	}
	if len(r.Problems) > 0 {
		e.heading("Where rows may remain")
		for _, problem := range r.Problems {
			e.result("  - " + printableLines(problem, "    "))
		}
	}
	e.heading("Copies that remain, and the way to remove each")
	for _, remaining := range r.Remaining {
		e.say("  - %s.", remaining.Where)
		e.say("    %s.", remaining.Remove)
	}
	e.result("")
	e.say("The request stands: matching rows that arrive later are left out. This report is in %s.", url)
	return nil
}

func describeErased(d edit.ErasedDataset) string {
	text := fmt.Sprintf("%s: %s erased; %s checked, in %s", d.Name, english.Plural(int(d.Rows), "row", ""), english.Plural(d.Days, "day", ""),
		english.WordSeries(slices.Concat(d.Columns, []string{schema.ExtraFields, schema.UnparsedLine}), "and"))
	if n := d.Vacuumed.Snapshots; n > 0 {
		text += "; " + english.Plural(n, "old snapshot", "") + " removed"
	}
	return text
}

func (e *eraser) heading(text string) { e.result("\n" + e.out.bold.Render(printable(text))) }

// listedRequest is a request as `erase --list --json` prints it.
type listedRequest struct {
	privacy.Request
	State string `json:"state"`
}

func (e *eraser) listRequests(ctx context.Context, p *project.Project) error {
	erasures, err := p.Erasures(ctx)
	if err != nil {
		return err
	}
	requests, err := erasures.Load(ctx)
	if err != nil {
		return err
	}
	lines := [][]string{{"ID", "REQUESTED", "STATE", "VALUES", "COLUMNS", "DATASETS"}}
	for _, r := range requests.All {
		listed := listedRequest{Request: r, State: "standing"}
		switch listed.Digests = nil; {
		case !r.Stands():
			listed.State = "cancelled"
		case r.Finished.IsZero():
			listed.State = "unfinished"
		}
		if e.asJSON {
			if err := e.resultJSON(listed); err != nil {
				return err
			}
		}
		lines = append(lines, []string{
			r.ID, utcTime(r.At), listed.State, humanize.Comma(int64(r.Values)), strings.Join(r.Columns, ","), cmp.Or(strings.Join(r.Datasets, ","), "all"),
		})
	}
	if len(requests.All) == 0 {
		e.note("There are no requests.")
	} else if !e.asJSON {
		for _, line := range fittedLines(lines) {
			e.say("%s", line)
		}
	}
	return nil
}

func (e *eraser) cancelRequest(ctx context.Context, p *project.Project) error {
	request, err := edit.OpenErasure(ctx, p, e.cancel)
	if err != nil {
		return err
	}
	if err := request.Cancel(ctx); err != nil {
		return err
	}
	e.say("Request %s has ended. New rows with its values are loaded again, and `%s` brings back those that raw logs still have.",
		request.ID, e.command("run --replace"))
	return nil
}
