package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/cli/configpath"
	"github.com/daybook/daybook/internal/doctor"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/temporal"
	"github.com/daybook/daybook/internal/temporal/fleet"
)

func (a *app) doctorCommand() *cobra.Command {
	var asJSON bool
	var timeout time.Duration
	command := &cobra.Command{
		Use:   "doctor [DATASET]",
		Short: "Check the set-up, and say how to fix it",
		Long: `Checks the config, Temporal, a worker, credentials, the workgroup, the buckets and the tables.
On Athena it also tries what daybook relies on, in 12 queries on scratch tables that it then removes.
Two of them read logs of the source, at most 100 MB each.
On the local engine with a warehouse in S3, it tries uploads, copies and scratch tables, and needs no Athena.
It exits 1 if a check failed.`,
		Example: `  daybook doctor
  daybook doctor access --json | jq 'select(.status == "failed")'`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.runDoctor(command.Context(), strings.Join(args, ""), timeout, asJSON)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object per check, one per line")
	command.Flags().DurationVar(&timeout, "timeout", 30*time.Second,
		"how long a check may take; one that runs queries gets six times that")
	return command
}

func (a *app) runDoctor(ctx context.Context, dataset string, timeout time.Duration, asJSON bool) error {
	if timeout <= 0 || timeout > time.Hour {
		return fault.New(fault.Usage, "--timeout is %s: give more than 0 and at most 1h", timeout)
	}
	counts := map[doctor.Status]int{}
	var heading string
	var encodeErr error
	d := doctor.Doctor{
		Temporal: temporalToCheck(), Timeout: timeout,
		Starting: func(_, check string) { a.progress("Checking "+check, 0, 0) },
		Report: func(f doctor.Finding) {
			counts[f.Status]++
			if asJSON {
				encodeErr = cmp.Or(encodeErr, a.resultJSON(f))
				return
			}
			if f.Dataset != heading {
				heading = f.Dataset
				a.result("\n" + a.out.bold.Render(printable(heading)))
			}
			a.showFinding(f)
		},
	}
	path, _ := configpath.Find(a.configFlag)
	err := d.Run(ctx, path, dataset)
	a.stopLive()
	if err != nil {
		return err
	}
	if counts[doctor.Failed] > 0 {
		a.raise(exitFailed)
	}
	a.note("%d ok, %d failed, %d skipped.", counts[doctor.OK], counts[doctor.Failed], counts[doctor.Skipped])
	return encodeErr
}

func (a *app) showFinding(f doctor.Finding) {
	const statusWidth, checkWidth = 9, 13
	columns := grid{{width: statusWidth}, {width: checkWidth, tight: true}, {tight: true}}
	style := a.out.faint
	switch f.Status {
	case doctor.OK:
		style = a.out.good
	case doctor.Failed:
		style = a.out.bad
	case doctor.Skipped:
	}
	indent := strings.Repeat(" ", statusWidth+checkWidth)
	a.result(columns.line(style.Render(string(f.Status)), f.Check, printableLines(f.Detail, indent)))
	if f.Fix != "" {
		a.result(columns.line("", "", a.out.warn.Render("fix:")+" "+printable(f.Fix)))
	}
}

func temporalToCheck() doctor.Temporal {
	options, err := fleet.ClientOptions()
	return doctor.Temporal{Address: options.HostPort, Reach: func(ctx context.Context, taskQueue string) (int, error) {
		switch {
		case err != nil:
			return 0, err
		case options.HostPort == "":
			return 0, temporal.TryEmbedded(ctx)
		}
		return temporal.CountWorkers(ctx, options, taskQueue)
	}}
}
