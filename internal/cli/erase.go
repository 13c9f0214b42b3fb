package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/project"
)

// eraser is one call of `daybook erase`.
type eraser struct {
	*app
	consent
	columns, datasets []string
	valuesFrom        string
	resume, cancel    string
	list, asJSON      bool
}

func (a *app) eraseCommand() *cobra.Command {
	e := &eraser{app: a}
	command := &cobra.Command{
		Use:   "erase --column NAME [VALUE...]",
		Short: "Erase a person's rows from every table, and keep them out",
		Long: `Finds the rows in which a column has one of the values, or unparsed_line or extra_fields has one as a whole word.
It shows them by dataset and day, and asks. Then it rewrites the files that held them, removes old snapshots, checks
that the bytes are gone, and reports each copy that remains. The request stands: rows that arrive later are left out too.`,
		Example: `  daybook erase --column client_ip --column remoteip 192.0.2.7
  daybook erase --column user --values-from people.txt --yes --json
  daybook erase --list`,
		RunE: func(command *cobra.Command, values []string) error { return e.run(command.Context(), values) },
	}
	flags := command.Flags()
	flags.StringSliceVar(&e.columns, "column", nil, "compare the column of this `name`, in each dataset that has it; may be repeated")
	flags.StringVar(&e.valuesFrom, "values-from", "", "read values from this `file`, one in a line, or from stdin with -")
	flags.StringSliceVar(&e.datasets, "dataset", nil, "erase only from the dataset of this `name`; may be repeated")
	flags.BoolVar(&e.list, "list", false, "show the requests")
	flags.StringVar(&e.resume, "resume", "", "carry out the request with this `id` again, and renew its report")
	flags.StringVar(&e.cancel, "cancel", "", "end the request with this `id`, so that its rows can arrive again")
	flags.BoolVar(&e.asJSON, "json", false, "print the report, or each match of a dry run or request of a list, as JSON")
	e.addFlags(command)
	return command
}

func (e *eraser) checkFlags(values []string) error {
	tasks := slices.DeleteFunc([]bool{len(e.columns) > 0, e.list, e.resume != "", e.cancel != ""}, func(given bool) bool { return !given })
	switch {
	case len(tasks) == 0:
		return fault.New(fault.Usage, "name the column that has the values, as in `daybook erase --column client_ip 192.0.2.7`, or give --list")
	case len(tasks) > 1:
		return fault.New(fault.Usage, "--column, --list, --resume and --cancel do different things: give one of them")
	case len(e.columns) == 0 && (len(values) > 0 || e.valuesFrom != "" || len(e.datasets) > 0):
		return fault.New(fault.Usage, "values, --values-from and --dataset go with --column: leave them out of --list, --resume and --cancel")
	case e.cancel != "" && e.dryRun:
		return fault.New(fault.Usage, "--cancel has no dry run: see the request with --list")
	}
	return nil
}

func (e *eraser) run(ctx context.Context, values []string) error {
	if err := e.checkFlags(values); err != nil {
		return err
	}
	p, err := e.openProject()
	switch {
	case err != nil:
		return err
	case e.list:
		return e.listRequests(ctx, p)
	case e.cancel != "":
		return e.cancelRequest(ctx, p)
	}
	request, err := e.request(ctx, p, values)
	if err != nil {
		return err
	}
	if err := e.checkCanAsk(e.consent); err != nil {
		return err
	}
	searched, err := request.Search(ctx, func(dataset string, done, total int) { e.progress("Searching "+dataset, done, total) })
	if e.stopLive(); err != nil {
		return err
	}
	if err := e.showMatches(ctx, p, request, searched); err != nil {
		return err
	}
	if e.dryRun {
		e.note("This was a dry run: nothing was changed.")
		return nil
	}
	if !e.yes && !e.agrees(ctx, "Erase them, and keep them out from now on? This cannot be undone.") {
		return fault.New(fault.Failed, "stopped: nothing was erased")
	}
	return e.carryOut(ctx, p, request, searched)
}

func (e *eraser) request(ctx context.Context, p *project.Project, values []string) (*edit.Erasure, error) {
	if e.resume != "" {
		return edit.OpenErasure(ctx, p, e.resume)
	}
	values, err := e.allValues(values)
	if err != nil {
		return nil, err
	}
	request, err := edit.NewErasure(ctx, p, e.columns, values, e.datasets)
	if err != nil {
		return nil, err
	}
	return request, e.checkOwnValues(ctx, p.Config, request, values)
}

func (e *eraser) carryOut(ctx context.Context, p *project.Project, request *edit.Erasure, searched []edit.SearchedDay) (err error) {
	earlier, err := request.LoadReport(ctx)
	if err != nil {
		return err
	}
	if err := request.Submit(ctx, searched); err != nil {
		return err
	}
	unfinished := "The request stands, but its rows may not all be gone. To go on, give the same command, or `" +
		e.command("erase --resume "+request.ID) + "`."
	session, err := e.sessionFor(ctx, p.Config)
	if err != nil {
		e.note("%s", unfinished)
		return err
	}
	defer e.closeSession(session, &err)
	e.progress("Erasing", 0, 0)
	_, failure := session.Erase(ctx, request.ID, e.watch("erase"))
	e.stopLive()
	report, err := request.LoadReport(ctx)
	if err == nil && report.Checked.After(earlier.Checked) {
		err = e.showReport(report, request.ReportURL())
	}
	if failure != nil {
		e.note("%s", unfinished)
		return failure
	}
	return err
}
