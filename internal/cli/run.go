package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cli/overview"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/temporal"
)

const (
	maxParallel     = 100
	unparsedExample = "SELECT source_object, unparsed_line FROM %s WHERE unparsed_line IS NOT NULL"
)

func (a *app) runCommand() *cobra.Command {
	var asJSON, replace, discardEdits bool
	var parallel int
	var budget string
	command := &cobra.Command{
		Use:   "run [DATASET]",
		Short: "Put each raw record in its table exactly once",
		Long: `Compacts a day, a range of days, or every day that has objects. With no DATASET, all datasets.

It is safe to kill, to repeat, and to start twice. A day with nothing new is only listed, not read.

With a Temporal address set (TEMPORAL_ADDRESS, or the temporal CLI's profile), daybook-worker
does the work. Otherwise this process does, on the embedded server.`,
		Example: `  daybook run
  daybook run access --day yesterday --json
  daybook run access --from 2024-01-01 --to 2024-03-31 --parallel 8 --budget 20
  daybook run access --day 2024-01-31 --replace`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			days, err := readSpan(command)
			if err != nil {
				return err
			}
			if first, today := cmp.Or(days.day, days.from), calendar.Of(time.Now()); first > today {
				return fault.New(fault.Usage, "%s has not begun: days are in UTC, where today is %s", first, today)
			}
			if parallel < 1 || parallel > maxParallel {
				return fault.New(fault.Usage, "--parallel %d is out of range: use 1 to %d", parallel, maxParallel)
			}
			if discardEdits && !replace {
				return fault.New(fault.Usage, "--discard-edits is for a rebuild: add --replace")
			}
			request := temporal.Request{
				Day: days.day, From: days.from, To: days.to,
				Parallel: parallel, Replace: replace, DiscardEdits: discardEdits,
			}
			if command.Flags().Changed("budget") {
				if request.Budget, err = cost.ParseBudget(budget); err != nil {
					return fault.New(fault.Usage, "--budget: %w", err)
				}
			}
			return a.run(command.Context(), args, request, asJSON)
		},
	}
	addSpanFlags(command)
	command.Flags().IntVar(&parallel, "parallel", 2, "work on up to `N` days at once")
	command.Flags().StringVar(&budget, "budget", "",
		"stop before spending more than `AMOUNT`: dollars, as in 5, or bytes to scan, as in 2TB")
	command.Flags().BoolVar(&replace, "replace", false, "rebuild each day from its raw objects and swap it in")
	command.Flags().BoolVar(&discardEdits, "discard-edits", false,
		"with --replace, undo DELETE, UPDATE and CLEAR COLUMN wherever the raw objects still exist")
	addJSONFlag(command, &asJSON)
	return command
}

func (a *app) run(ctx context.Context, args []string, request temporal.Request, asJSON bool) (err error) {
	began := time.Now()
	session, names, err := a.connect(ctx, args)
	if err != nil {
		return err
	}
	defer a.closeSession(session, &err)

	r := a.newDayTable(asJSON, names, objects, sourceRows, tableRows, unparsed, inserted)
	budget := request.Budget
	for _, request.Dataset = range names {
		request.Budget = budget.Less(r.total.Cost)
		if err := r.compact(ctx, session, request); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			a.fail(err)
		}
	}
	if r.days == 0 {
		return nil
	}
	a.note("%s: %s inserted, %s, %s.",
		r.countsByState(), english.Plural(int(r.total.InsertedRows), "row", ""), overview.Spending(r.total.Cost),
		seconds(time.Since(began)))
	if len(r.troubled) > 0 && r.days > 1 {
		a.note("Not complete: %s.", strings.Join(r.troubled, ", "))
	}
	if len(r.refused) > 0 && r.days > 1 {
		a.note("Refused: %s.", strings.Join(r.refused, ", "))
	}
	if r.states[day.Pending] > 0 {
		a.note("Pending days have objects that came or changed during this run. The next run adds them.")
	}
	r.noteDifferences()
	r.noteOddRecords()
	r.noteNewKeys()
	if n := r.total.UnparsedRows; n > 0 {
		a.note("%s did not parse, and the table keeps the text in unparsed_line. To see it:", english.Plural(int(n), "line", ""))
		for _, name := range r.unparsedIn {
			a.note("  %s", a.command("sql "+shellWord(fmt.Sprintf(unparsedExample, sqlgen.Ident(name)))))
		}
	}
	return nil
}

// compact runs one request and prints its days.
func (t *dayTable) compact(ctx context.Context, session *temporal.Session, request temporal.Request) error {
	w := &watcher{dayTable: t, dataset: request.Dataset, delays: map[string]bool{}}
	before := t.days
	t.progress(request.Dataset, 0, 0)
	unmatched, err := session.Compact(ctx, request, w)
	t.stopLive()
	t.reportUnmatched(request.Dataset, unmatched)
	switch {
	case ctx.Err() != nil && session.Works():
		t.note("The work stops with this process, and nothing is lost. Run the same command to resume.")
		if w.workflowID != "" {
			t.note("To drop it instead, cancel %s in the Web UI of `%s`.", w.workflowID, t.command("serve"))
		}
	case ctx.Err() != nil && w.workflowID != "":
		t.note("The workflow goes on at %s. Run the same command to follow it, or cancel it with:", session.Address)
		t.note("  temporal workflow cancel --address %s --workflow-id %s", shellWord(session.Address), shellWord(w.workflowID))
	case err == nil && t.days == before && len(unmatched) == 0:
		t.note("%s: the source holds no logs yet.", request.Dataset)
	}
	return err
}
