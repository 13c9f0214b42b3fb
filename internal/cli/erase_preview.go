package cli

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/project"
)

// eraseMatch is a day as `erase --dry-run --json` prints it.
type eraseMatch struct {
	Dataset string       `json:"dataset"`
	Day     calendar.Day `json:"day"`
	engine.Found
}

func (e *eraser) showMatches(ctx context.Context, p *project.Project, request *edit.Erasure, searched []edit.SearchedDay) error {
	reached, others, err := request.Reach(ctx)
	if err != nil {
		return err
	}
	show := e.planPrinter(e.consent, e.asJSON)
	lines, total := [][]string{{"DATASET", "DAY", "ROWS", ""}}, engine.Found{}
	failed := 0
	for _, s := range searched {
		found := s.Total()
		if total.Add(found); s.Err != nil {
			failed++
			e.problem(s.Dataset+" "+string(s.Day), "not searched: "+fault.Explain(s.Err))
		}
		if !found.NeedsRewrite() {
			continue
		}
		lines = append(lines, []string{s.Dataset, string(s.Day), humanize.Comma(found.Rows), remarkOn(found)})
		if e.asJSON && e.dryRun {
			if err := e.resultJSON(eraseMatch{s.Dataset, s.Day, found}); err != nil {
				return err
			}
		}
	}
	if len(lines) > 1 {
		for _, line := range fittedLines(lines) {
			show("%s", line)
		}
	}
	show("Found %s for %s. Searched %s of %s.", english.Plural(int(total.Rows), "row", ""), english.Plural(request.Values, "value", ""),
		english.Plural(len(searched)-failed, "day", ""), strings.Join(reached, ", "))
	if failed > 0 && e.dryRun {
		e.raise(exitFailed)
	}
	e.noteWhatStays(request, total, others)
	return e.noteEffects(ctx, p, request, reached)
}

func remarkOn(found engine.Found) string {
	var remarks []string
	if found.ByWord > 0 {
		remarks = append(remarks, humanize.Comma(found.ByWord)+" by a word in unparsed_line or extra_fields")
	}
	if found.Hidden > 0 {
		remarks = append(remarks, "and the bytes of "+english.Plural(int(found.Hidden), "deleted row", ""))
	}
	return strings.Join(remarks, ", ")
}

// noteWhatStays comes before the question, while the request can still be put right.
func (e *eraser) noteWhatStays(request *edit.Erasure, total engine.Found, others []string) {
	if request.IsStored {
		e.note("This is request %s of %s, which stands.", request.ID, request.At.Format(time.DateOnly))
	} else if total.Rows == 0 {
		e.note("Values are compared letter for letter, so check their spelling and case.")
	}
	for _, column := range slices.Sorted(maps.Keys(total.Mentions)) {
		e.note("Not erased: %s with a value inside %s.", english.Plural(int(total.Mentions[column]), "row", ""), column)
	}
	if len(others) > 0 {
		e.note("Not searched, since the request does not reach them: %s.", strings.Join(others, ", "))
	}
}

func (e *eraser) noteEffects(ctx context.Context, p *project.Project, request *edit.Erasure, reached []string) error {
	var transactional, onAthena []string
	for _, name := range reached {
		d, err := p.Dataset(ctx, name)
		if err != nil {
			return err
		}
		compared, _ := request.ColumnsOf(d.Target())
		if others := slices.DeleteFunc(slices.Clone(compared), func(column string) bool { return slices.Contains(request.Columns, column) }); len(others) > 0 {
			e.note("In %s the request also takes rows by %s, which is read from the same field of the same logs.", name, english.WordSeries(others, "and"))
		}
		for _, column := range compared {
			if mask := d.Config.Rules.Mask[column]; mask == privacy.TruncateIP || mask == privacy.StripQuery || mask == privacy.Remove {
				e.note("%s masks %s with %s, so the person's rows there may not be found. Afterwards, `%s` leaves them out.",
					name, column, mask, e.command("run "+name+" --replace"))
			}
		}
		if d.Config.Transactional {
			transactional = append(transactional, name)
		}
		if p.Config.OnAthena(d.Config) {
			onAthena = append(onAthena, name)
		}
	}
	if len(transactional) > 0 {
		e.note("The old snapshots of %s will be removed.", strings.Join(transactional, ", "))
	}
	if len(onAthena) > 0 {
		e.note("While the request stands, daybook's workers load %s, since Athena's tables of raw logs would show the rows.", strings.Join(onAthena, ", "))
	}
	return nil
}

var shortValue = regexp.MustCompile(`^([0-9]{1,6}|[ -~]{1,2})$`)

// checkOwnValues looks for values that other people's rows may hold too.
func (e *eraser) checkOwnValues(ctx context.Context, cfg *config.Config, request *edit.Erasure, values []string) error {
	reached, _, err := request.Reach(ctx)
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(values, privacy.IsTruncated); at >= 0 {
		for _, name := range reached {
			if cfg.Datasets[name].Rules.Truncates() {
				return fault.New(fault.Usage, "value %d ends in zeros, as truncate_ip makes every address of its network in %s, "+
					"so other people's rows would go: leave it out, and erase it from the other datasets with --dataset", at+1, name)
			}
		}
	}
	if slices.ContainsFunc(values, shortValue.MatchString) {
		e.note("A value is so short that it may be a size or a count in someone else's extra_fields or unparsed_line. " +
			"Such rows go too, also those that arrive later.")
	}
	return nil
}
