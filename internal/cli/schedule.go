package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/project"
	"github.com/daybook/daybook/internal/retention"
	"github.com/daybook/daybook/internal/temporal"
	"github.com/daybook/daybook/internal/temporal/fleet"
)

func (a *app) scheduleCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "schedule",
		Short: "Compact every day unattended",
		Long: `Manages the Temporal Schedule of each dataset that has a schedule: key in the config.

Each run compacts the day before its scheduled time, and looks back for late objects.
With every: in the schedule, ticks load today as well. apply also confirms a dataset's keep:.
Schedules live on your Temporal server, or else on the embedded one, which needs daybook serve.
With no DATASET, a command takes every schedule of the config's task queue.`,
		Example: "  daybook schedule apply\n  daybook schedule list --json\n  daybook schedule trigger access",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	var asJSON bool
	list := a.scheduleVerb("list", "Show each schedule, its next run and how its last one ended",
		func(s *scheduler, ctx context.Context) error { return s.list(ctx, asJSON) })
	list.Flags().BoolVar(&asJSON, "json", false, "print one JSON object per schedule, one per line")
	command.AddCommand(
		a.scheduleVerb("apply", "Create or update schedules to match the config", (*scheduler).apply),
		list,
		a.scheduleVerb("pause", "Start no more runs until resumed", (*scheduler).pause),
		a.scheduleVerb("resume", "Start runs again", (*scheduler).resume),
		a.scheduleVerb("trigger", "Start a daily run now, without waiting for it", (*scheduler).trigger),
		a.scheduleVerb("delete", "Remove schedules; tables and receipts stay", (*scheduler).delete),
	)
	return command
}

// scheduler carries out one schedule command.
type scheduler struct {
	*app
	project  *project.Project
	config   *config.Config
	session  *temporal.Session
	embedded bool
	only     string // The dataset that was named, if one was. It need not be in the config any more.
}

func (a *app) scheduleVerb(verb, short string, do func(*scheduler, context.Context) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " [DATASET]", Short: short, Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			s := &scheduler{app: a}
			if len(args) > 0 {
				// An unset shell variable must not mean every schedule.
				if s.only = strings.ToLower(strings.TrimSpace(args[0])); s.only == "" {
					return fault.New(fault.Usage, "DATASET is empty: name one, or leave it out for all")
				}
			}
			if err := s.open(command.Context()); err != nil {
				return err
			}
			defer a.closeSession(s.session, &err)
			return do(s, command.Context())
		},
	}
}

func (s *scheduler) open(ctx context.Context) (err error) {
	if s.project, err = s.openProject(); err != nil {
		return err
	}
	s.config = s.project.Config
	remote, err := fleet.ClientOptions()
	if err != nil {
		return err
	}
	if s.embedded = remote.HostPort == ""; !s.embedded {
		s.session, err = temporal.Remote(ctx, remote, s.config.TaskQueue)
		return err
	}
	if s.session, err = temporal.JoinServe(ctx, s.config); errors.Is(err, temporal.ErrNotServing) {
		return fault.New(fault.Usage, "schedules need a Temporal server that stays up: "+
			"start `%s` and leave it running, or set TEMPORAL_ADDRESS",
			s.command("serve"))
	}
	return err
}

func (s *scheduler) apply(ctx context.Context) error {
	names := s.config.Names()
	if s.only != "" {
		if _, err := s.config.Dataset(s.only); err != nil {
			return err
		}
		names = []string{s.only}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !s.configured(name) })
	for _, name := range names {
		if err := s.applyOne(ctx, name); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			s.fail(err)
		}
	}
	stored, err := s.session.Schedules(ctx, s.config.Names())
	if err != nil {
		return err
	}
	s.noteOrphans(stored)
	switch {
	case len(names) == 0 && s.only != "":
		return fault.New(fault.Usage, "%s has no schedule in %s: add `schedule: {at: \"03:00\"}` to it", s.only, s.config.Path)
	case len(names) == 0:
		s.note("No dataset has a schedule: add `schedule: {at: \"03:00\"}` to one in %s.", s.config.Path)
	case s.embedded:
		s.note("Schedules fire while `%s` runs, and catch up when it starts again.", s.command("serve"))
	default:
		s.noteNoWorker(ctx)
	}
	return nil
}

func (s *scheduler) applyOne(ctx context.Context, name string) error {
	change, err := s.session.ApplySchedule(ctx, s.config.Datasets[name])
	if err != nil {
		return err
	}
	stored, err := s.session.Schedule(ctx, name)
	switch {
	case err != nil:
		return err
	case stored == nil:
		return fault.New(fault.Failed, "the schedule of %s was deleted as it was applied: apply it again", name)
	case stored.Paused:
		s.say("%s: %s, %s, still paused", name, change, stored.When)
	default:
		s.say("%s: %s, %s, next run %s", name, change, stored.When, minuteOf(stored.NextRun))
	}
	if settings := s.config.Datasets[name]; settings.Keep == "" && settings.Schedule.Every == 0 {
		return nil // Nothing else needs the rights to the warehouse.
	}
	d, err := s.project.Dataset(ctx, name)
	if err != nil {
		return err
	}
	return cmp.Or(s.sayCostOfTicks(ctx, d), s.confirmKeep(ctx, d))
}

func (s *scheduler) sayCostOfTicks(ctx context.Context, d *day.Dataset) error {
	const month = 30 * 24 * time.Hour
	every := d.Config.Schedule.Every
	if every == 0 {
		return nil
	}
	ticks := int(month / every)
	idle, busy, err := d.PriceOfTicks(ctx, ticks, calendar.Of(time.Now()).Add(-1))
	if err != nil {
		return fmt.Errorf("the schedule is applied, but its cost is not known: %w", err)
	}
	price := "cost nothing on AWS"
	if busy.Dollars > 0 {
		price = fmt.Sprintf("add about %s if none finds new logs, and %s if each does", idle.Dollars, busy.Dollars)
	}
	s.say("%s: a tick every %s. A month's %s %s.", d.Config.Name, shortDuration(every), english.Plural(ticks, "tick", ""), price)
	return nil
}

func (s *scheduler) confirmKeep(ctx context.Context, d *day.Dataset) error {
	keep := d.Config.KeepDays()
	if keep == 0 {
		return nil
	}
	first := retention.FirstKept(calendar.Of(time.Now()), keep)
	aged, err := d.Undropped(ctx, first)
	if err != nil {
		return err
	}
	if err := retention.ConfirmKeep(ctx, d); err != nil {
		return err
	}
	s.say("%s: keeps %s, so runs drop the days before %s, of which the table has %d.", d.Config.Name, english.Plural(keep, "day", ""), first, len(aged))
	if len(aged) > 0 {
		s.note("`%s` shows them. A longer keep in the config saves them until the next run.", s.command("prune --dry-run "+d.Config.Name))
	}
	return nil
}

func (s *scheduler) configured(dataset string) bool {
	ds := s.config.Datasets[dataset]
	return ds != nil && ds.Schedule != nil
}

func (s *scheduler) noteOrphans(stored []temporal.Schedule) {
	for _, schedule := range stored {
		if !s.configured(schedule.Dataset) {
			s.note("%s has no schedule in the config, but still has one on the server: `%s` removes it.",
				schedule.Dataset, s.command("schedule delete "+shellWord(schedule.Dataset)))
		}
	}
}

func (s *scheduler) noteNoWorker(ctx context.Context) {
	if s.embedded {
		return
	}
	// It is only advice, so an error is no reason to fail.
	if polled, err := s.session.HasWorker(ctx); err == nil && !polled {
		s.note("No worker is polling the task queue %s at %s. Runs wait until daybook-worker starts.",
			s.session.TaskQueue, s.session.Address)
	}
}

// chosen returns the named dataset's schedule, or else all of the task queue's.
func (s *scheduler) chosen(ctx context.Context) ([]temporal.Schedule, error) {
	if s.only == "" {
		return s.session.Schedules(ctx, s.config.Names())
	}
	schedule, err := s.session.Schedule(ctx, s.only)
	if err != nil {
		return nil, err
	}
	if schedule == nil {
		return nil, fault.New(fault.Usage, "%q has no schedule at %s: `%s` shows those there are, and `%s` creates them",
			s.only, s.session.Address, s.command("schedule list"), s.command("schedule apply"))
	}
	return []temporal.Schedule{*schedule}, nil
}

// eachOwn is each, unless the named schedule is another config's under the same id.
func (s *scheduler) eachOwn(ctx context.Context, done string, do func(context.Context, string) error) error {
	return s.each(ctx, done, func(ctx context.Context, schedule temporal.Schedule) error {
		if schedule.TaskQueue != s.session.TaskQueue {
			return fault.New(fault.Usage, "the schedule of %s runs on the task queue %q, so it may be another warehouse's: "+
				"use the config that has that task_queue",
				schedule.Dataset, schedule.TaskQueue)
		}
		return do(ctx, schedule.Dataset)
	})
}

func (s *scheduler) each(ctx context.Context, done string, do func(context.Context, temporal.Schedule) error) error {
	schedules, err := s.chosen(ctx)
	if err != nil {
		return err
	}
	if len(schedules) == 0 {
		return fault.New(fault.Usage, "there are no schedules at %s: `%s` creates them",
			s.session.Address, s.command("schedule apply"))
	}
	for _, schedule := range schedules {
		if err := do(ctx, schedule); err != nil {
			return err
		}
		s.say("%s: %s", schedule.Dataset, done)
	}
	return nil
}

func (s *scheduler) pause(ctx context.Context) error {
	return s.eachOwn(ctx, "paused", s.session.PauseSchedule)
}

func (s *scheduler) delete(ctx context.Context) error {
	// Any queue's, since that is how a schedule moves to a new one.
	return s.each(ctx, "deleted", func(ctx context.Context, schedule temporal.Schedule) error {
		return s.session.DeleteSchedule(ctx, schedule.Dataset)
	})
}

func (s *scheduler) resume(ctx context.Context) error {
	err := s.eachOwn(ctx, "resumed", s.session.ResumeSchedule)
	if err == nil {
		s.note("The next run takes the paused days within its look-back. For older ones, use `%s`.", s.command("run"))
	}
	return err
}

func (s *scheduler) trigger(ctx context.Context) error {
	err := s.eachOwn(ctx, "triggered", s.session.TriggerSchedule)
	if err == nil {
		s.note("`%s` shows how it ends.", s.command("schedule list"))
		s.noteNoWorker(ctx)
	}
	return err
}
