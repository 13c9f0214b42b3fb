package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/internal/edit/sqltext"
	"github.com/daybook/daybook/internal/fault"
)

type sqlFlags struct {
	outputFlags
	file, dataset, backup string
	yes, dryRun           bool
	skip                  uint
	span                  calendar.Span
}

func (a *app) sqlCommand() *cobra.Command {
	var flags sqlFlags
	command := &cobra.Command{
		Use:   "sql [STATEMENT | -f FILE]",
		Short: "Query and edit the tables",
		Long: `Runs queries, and CREATE TABLE, DROP TABLE, INSERT, DELETE, UPDATE, and ALTER TABLE with
ADD PARTITION, CHANGE COLUMN … NULL, COMPACT or CLEAR COLUMN. Each write is applied once, whatever is retried.

Each dataset is a table of the same name. Expressions are in DuckDB's dialect in a folder, and in Athena's in S3.
A script is parsed whole before its first statement runs. A statement that loses rows or values shows them and asks first.
A statement that failed or was interrupted goes on when it is given again. A script that fails lists its writes, and --skip goes on after them.

With --from or --to, each dataset in a query has only the events of that span, whichever day they were delivered on.`,
		Example: `  daybook sql 'SELECT httpstatus, count(*) FROM access GROUP BY 1 ORDER BY 2 DESC'
  daybook sql --from 2h 'SELECT count(*) FROM access'
  daybook sql -f report.sql --output csv > report.csv
  daybook sql "DELETE FROM access WHERE remoteip = '192.0.2.1'" --backup erased
  daybook sql "ALTER TABLE access PARTITION (day = '2024-01-31') COMPACT MAJOR"`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return errors.New("the statement must be one argument: put it in quotes")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) (err error) {
			if flags.span, err = readEventSpan(command, time.Now()); err != nil {
				return err
			}
			return a.sql(command.Context(), args, flags)
		},
	}
	command.Flags().StringVarP(&flags.file, "file", "f", "", "read the statements from a `file`, or from stdin with -")
	addOutputFlags(command, &flags.outputFlags)
	command.Flags().BoolVarP(&flags.yes, "yes", "y", false, "lose rows or values without asking")
	command.Flags().BoolVar(&flags.dryRun, "dry-run", false,
		"show what each write would do to the tables as they are now, and change nothing")
	command.Flags().StringVar(&flags.backup, "backup", "", "first copy the affected rows to this `table`, which is made if need be")
	command.Flags().UintVar(&flags.skip, "skip", 0, "pass over the script's first `N` statements, to go on after a failure")
	addEventSpanFlags(command)
	addDatasetFlag(command, &flags.dataset)
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		if strings.Contains(err.Error(), "\n") {
			err = errors.New("a statement that starts with a comment looks like a flag: put -- before it, after the flags, or use -f FILE")
		}
		return command.Parent().FlagErrorFunc()(command, err)
	})
	return command
}

type outputFlags struct {
	output string
	exact  bool
}

func addOutputFlags(command *cobra.Command, flags *outputFlags) {
	command.Flags().StringVarP(&flags.output, "output", "o", "table",
		"the output `format`: table, csv, or json with one object per row")
	command.Flags().BoolVar(&flags.exact, "exact", false, "in CSV, put no ' before text that a spreadsheet would run as a formula")
}

func addDatasetFlag(command *cobra.Command, dataset *string) {
	command.Flags().StringVar(dataset, "dataset", "", "in S3, use the warehouse, region, role and workgroup of this `dataset`")
}

func (a *app) sql(ctx context.Context, args []string, flags sqlFlags) error {
	output, err := newOutput(flags.output, flags.exact, a.out)
	if err != nil {
		return err
	}
	script, err := a.readStatements(args, flags.file)
	if err != nil {
		return err
	}
	if flags.skip >= uint(len(script)) {
		return fault.New(fault.Usage, "--skip %d leaves nothing of a script with %s: give a smaller number",
			flags.skip, english.Plural(len(script), "statement", ""))
	}
	whole := script
	script = script[flags.skip:]
	writes := slices.ContainsFunc(script, parsed.writes)
	if flags.backup != "" && !slices.ContainsFunc(whole, parsed.writes) {
		return fault.New(fault.Usage, "--backup copies the rows that a statement changes, and a query changes none: leave it out")
	}
	if writes && flags.span != (calendar.Span{}) {
		return fault.New(fault.Usage, "--from and --to are for queries, and would not limit a write: put the span in its WHERE")
	}
	// A script that is sure to be refused is not begun.
	alwaysAsks := func(s parsed) bool {
		return s.write != nil && edit.Destroys(s.write.Verb) && s.write.Verb != sqltext.Overwrite
	}
	if len(script) > 1 && !flags.yes && !flags.dryRun && !a.canAsk() && slices.ContainsFunc(script, alwaysAsks) {
		return errNobodyToAsk
	}
	p, err := a.openProject()
	if err != nil {
		return err
	}
	warehouse, err := p.Warehouse(ctx, flags.dataset)
	if err != nil {
		return err
	}
	writer := a.newScriptWriter(p, flags)
	defer writer.disconnect()
	if writes && !flags.dryRun {
		signal.Ignore(syscall.SIGPIPE) // A closed pipe would end the process after a commit, with the status of a failure.
	}
	if err := writer.findOpen(ctx, script); err != nil {
		return err
	}
	for i, s := range script {
		switch {
		case s.write != nil:
			err = writer.write(ctx, s)
		case len(writer.uncreated) > 0:
			a.note("The query at %s is passed over, since the writes before it were not made.", s.At)
		default:
			err = cmp.Or(a.query(ctx, p, warehouse, s.Statement, flags.span, output), output.end())
		}
		if err != nil && len(whole) > 1 {
			writer.explainStop(whole, int(flags.skip)+i)
			return &fault.Error{Kind: fault.Classify(err), Err: fmt.Errorf("the statement at %s: %s", s.At, fault.Explain(err))}
		}
		if err != nil {
			return err
		}
	}
	if flags.dryRun && writes {
		a.note("That was a dry run: nothing was changed.")
	}
	return nil
}
