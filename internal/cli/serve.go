package cli

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/temporal"
	"github.com/daybook/daybook/internal/temporal/fleet"
)

func (a *app) serveCommand() *cobra.Command {
	options := temporal.Options{Serve: true}
	command := &cobra.Command{
		Use:   "serve",
		Short: "Keep the embedded Temporal server, its Web UI and a worker up",
		Long: `Runs the embedded Temporal server, its Web UI and a worker until Ctrl-C or SIGTERM.

The Web UI shows the history of every run on this warehouse. While it is up, daybook run and the
temporal CLI hand their work to it. It listens on loopback only, and asks for no password.`,
		Example: "  daybook serve\n  daybook serve --port 17233 --ui-port 18233",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return a.serve(command.Context(), options) },
	}
	command.Flags().IntVar(&options.Port, "port", 7233, "listen for Temporal clients on port `N`; 0 picks a free one")
	command.Flags().IntVar(&options.UIPort, "ui-port", 8233, "serve the Web UI on port `N`; 0 picks a free one")
	return command
}

func (a *app) serve(ctx context.Context, options temporal.Options) (err error) {
	p, err := a.openProject()
	if err != nil {
		return err
	}
	options.Logger = slog.New(slog.NewTextHandler(a.err, &slog.HandlerOptions{Level: slog.LevelWarn}))
	session, err := a.embed(ctx, p.Config, options)
	if err != nil {
		return err
	}
	defer a.closeSession(session, &err)
	if remote, err := fleet.ClientOptions(); err == nil && remote.HostPort != "" && remote.HostPort != session.Address {
		a.note("Your Temporal settings name %s, so `daybook run` will go there and not here.", remote.HostPort)
	}

	input := fmt.Sprintf(`{"dataset":%q,"day":%q}`, p.Config.Names()[0], calendar.Of(time.Now()).Add(-1))
	a.result(a.out.bold.Render("Temporal") + "  " + session.Address)
	a.result(a.out.bold.Render("Web UI") + "    " + session.UIURL)
	a.say("")
	a.say("Compact a day with `%s`, or with the temporal CLI:", a.command("run"))
	a.say("  temporal workflow execute --address %s --task-queue %s --type CompactDay --input %s",
		session.Address, shellWord(session.TaskQueue), shellWord(input))
	if slices.ContainsFunc(p.Config.Names(), func(name string) bool { return p.Config.Datasets[name].Schedule != nil }) {
		a.note("Schedules run here once `%s` has created them.", a.command("schedule apply"))
	}
	a.note("Ready. Ctrl-C stops it.")

	serving, cancel := session.Watch(ctx)
	defer cancel()
	<-serving.Done()
	if ctx.Err() == nil {
		return context.Cause(serving)
	}
	a.note("Stopping. Unfinished work resumes with the next `daybook serve` or `daybook run`.")
	return nil
}
