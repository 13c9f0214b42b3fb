// Package cli is the daybook command. The files of a subcommand start with its name.
package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/cli/configpath"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/version"
)

// The exit statuses. When several apply, the highest is given.
const (
	exitDone = iota
	exitFailed
	exitUsage
	exitMismatch
)

// app is what every command shares.
type app struct {
	*console
	stdin      io.Reader
	configFlag string
	status     int
	told       map[string]bool // The messages of failures that have been printed.
}

// Main runs one command and returns its exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.

	a := &app{console: newConsole(stdout, stderr), stdin: stdin, told: map[string]bool{}}
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	requireShell(root)
	requireTopic(root)
	called := false
	root.PersistentPreRun = func(*cobra.Command, []string) { called = true }

	command, err := root.ExecuteContextC(ctx)
	a.stopLive()
	switch {
	case err != nil && !called:
		a.fail(fault.New(fault.Usage, "%s", strings.ReplaceAll(err.Error(), "\n\t", "\n  "))) // Cobra indents its suggestions with tabs.
		a.note("See `%s --help`.", command.CommandPath())
	case err != nil && ctx.Err() != nil:
		a.fail(fault.New(fault.Failed, "interrupted"))
	case err != nil:
		a.fail(err)
	case a.writeErr != nil:
		a.fail(a.writeErr)
	}
	return a.status
}

func (a *app) rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "daybook",
		Short: "Turn raw logs into Parquet tables, exactly once, and prove it",
		Long: `daybook turns raw logs into Parquet tables one day at a time, exactly once, and proves it.

Results go to stdout and progress to stderr.
Exit status: 0 done, 1 failed, 2 wrong call or config, 3 mismatch.`,
		Example: `  daybook demo
  daybook init --source ./logs && daybook run
  daybook query
  daybook sql 'SELECT day, count(*) FROM access GROUP BY day'`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVarP(&a.configFlag, "config", "c", "", configpath.FlagHelp)
	root.AddCommand(a.demoCommand(), a.initCommand(), a.runCommand(), a.verifyCommand(),
		a.statusCommand(), a.reportCommand(), a.planCommand(), a.queryCommand(), a.sqlCommand(),
		a.eraseCommand(), a.convertCommand(), a.widenCommand(), a.vacuumCommand(), a.historyCommand(), a.expireCommand(), a.restoreCommand(),
		a.pruneCommand(), a.dropCommand(),
		a.scheduleCommand(), a.partitionsCommand(), a.serveCommand(), a.doctorCommand(), a.versionCommand())
	a.addCompletions(root)
	return root
}

// requireTopic makes `help` fail for a command that does not exist. Cobra would print other help, and succeed.
func requireTopic(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = func(_ *cobra.Command, topic []string) error {
			command, rest, err := root.Find(topic)
			if err != nil {
				return err
			}
			return cobra.NoArgs(command, rest)
		}
	}
}

func (a *app) raise(status int) { a.status = max(a.status, status) }

// fail prints an error, unless it was printed as a day's, and raises the exit status.
func (a *app) fail(err error) {
	switch fault.Classify(err) {
	case fault.Usage:
		a.raise(exitUsage)
	case fault.Mismatch:
		a.raise(exitMismatch)
	default:
		a.raise(exitFailed)
	}
	if message := fault.Explain(err); !a.told[message] {
		a.problem("daybook", message)
	}
}

// command spells a daybook command for the user to run next, with the same config.
func (a *app) command(rest string) string { return a.program() + " " + rest }

func (a *app) program() string {
	if a.configFlag == "" {
		return "daybook"
	}
	return "daybook -c " + shellWord(a.configFlag)
}
