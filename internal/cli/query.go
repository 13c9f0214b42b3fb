package cli

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cli/queries"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/project"
)

type queryFlags struct {
	outputFlags
	set  []string
	show bool
	span calendar.Span
}

func (a *app) queryCommand() *cobra.Command {
	var flags queryFlags
	command := &cobra.Command{
		Use:   "query [NAME [DATASET]]",
		Short: "List the ready queries, or run one",
		Long: `With no name, lists the ready queries for the config's datasets. With a name, runs that query.

DATASET is needed only if several have the query's format. The query address reads them all.
Your own queries are the .sql files in the folder queries, beside the config. They can only read.`,
		Example: `  daybook query
  daybook query alb-errors --from 2h
  daybook query address --set ip=192.0.2.1 --from 7d --output csv
  daybook query s3-deletes --show`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if flags.span, err = readEventSpan(command, time.Now()); err != nil {
				return err
			}
			p, err := a.openProject()
			if err != nil {
				return err
			}
			return a.readyQuery(command.Context(), p, args, flags)
		},
	}
	command.Flags().StringArrayVar(&flags.set, "set", nil, "give a parameter its text, as `name=value`")
	command.Flags().BoolVar(&flags.show, "show", false, "print the SQL, and do not run it")
	addEventSpanFlags(command)
	addOutputFlags(command, &flags.outputFlags)
	return command
}

func (a *app) readyQuery(ctx context.Context, p *project.Project, args []string, flags queryFlags) error {
	output, err := newOutput(flags.output, flags.exact, a.out)
	if err != nil {
		return err
	}
	catalog, err := queries.Open(p.Config.Path)
	switch {
	case err != nil:
		return err
	case len(args) == 0 && (flags.show || len(flags.set) > 0 || flags.span != calendar.Span{}):
		return fault.New(fault.Usage, "--set, --show, --from and --to need a query's name: `%s` lists them", a.command("query"))
	case len(args) == 0:
		return cmp.Or(a.listQueries(p.Config, catalog, output), output.end())
	}
	q, err := catalog.Get(args[0])
	switch {
	case err != nil:
		return err
	case q == nil:
		return fault.New(fault.Usage, "there is no query %q: `%s` lists them", args[0], a.command("query"))
	}
	values, err := q.Values(flags.set)
	if err != nil {
		return err
	}
	datasets, err := a.datasetsFor(ctx, p, q, args[1:], flags.show)
	if err != nil {
		return err
	}
	var home string
	if len(datasets) > 0 {
		home = datasets[0].Name
	}
	warehouse, err := p.Warehouse(ctx, home)
	if err != nil {
		return err
	}
	statement, err := q.Statement(datasets, values, warehouse.Runner == nil)
	if err != nil {
		return err
	}
	if flags.show {
		warehouse.Editor = shownQuery{warehouse.Editor, a}
	}
	return cmp.Or(a.query(ctx, p, warehouse, statement, flags.span, output), output.end())
}

// shownQuery prints a query in place of running it, so --show gives the very text that the engine would get.
type shownQuery struct {
	engine.Editor
	app *app
}

func (s shownQuery) OnDays(string, []calendar.Day) engine.Editor { return s }

func (s shownQuery) Query(_ context.Context, statement string, _ engine.Sink) error {
	if s.app.out.terminal != nil {
		statement = printableLines(statement, "")
	}
	s.app.result(strings.TrimSpace(statement) + ";")
	return nil
}

// listQueries goes on after a faulty file, so that one cannot hide the others.
func (a *app) listQueries(c *config.Config, catalog queries.Catalog, sink engine.Sink) error {
	if err := sink.Columns([]engine.Column{{Name: "name"}, {Name: "datasets"}, {Name: "parameters"}, {Name: "title"}}); err != nil {
		return err
	}
	listed := 0
	for _, name := range catalog.Names() {
		q, err := catalog.Get(name)
		if err != nil {
			a.fail(err)
			continue
		}
		var names []string
		if q.NeedsDataset() {
			names = namesOf(fitting(c, q))
		}
		if len(names) == 0 && q.Path == "" {
			continue
		}
		var row engine.Row
		for _, text := range []string{name, strings.Join(names, " "), q.Usage(), q.Title} {
			row = append(row, sql.NullString{String: text, Valid: true})
		}
		if err := sink.Row(row); err != nil {
			return err
		}
		listed++
	}
	if listed == 0 {
		a.note("No built-in query reads these formats. Put your own in %s/NAME.sql, beside the config.", queries.Folder)
	}
	return nil
}

// completeQuery offers the queries that fit, and then the datasets.
func (a *app) completeQuery(command *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		return a.completeOperand(command, args[1:], typed)
	}
	if p, err := a.openProject(); err == nil {
		catalog, _ := queries.Open(p.Config.Path) // It has the built-in ones even then.
		names = slices.DeleteFunc(catalog.Names(), func(name string) bool {
			q, err := catalog.Get(name)
			return err != nil || q.NeedsDataset() && len(fitting(p.Config, q)) == 0
		})
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
