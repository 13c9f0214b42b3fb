package cli

import (
	"context"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/retention"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/temporal"
	"github.com/daybook/daybook/workflows"
)

// expiry is one call of the command.
type expiry struct {
	*app
	age, class     string
	archive        bool
	remove, asJSON bool
	consent
	linesOnly bool

	days int
}

func (a *app) expireCommand() *cobra.Command {
	e := &expiry{app: a}
	command := &cobra.Command{
		Use:   "expire [DATASET] --older-than AGE",
		Short: "Tag or delete old raw objects that are proven",
		Long: `Tags raw objects ` + retention.TagName + `=` + retention.TagValue + ` for an S3 lifecycle rule, or with --delete removes them.

An object goes only if every dataset that could read it has it, unchanged, in a receipt, and
their tables still hold its rows and their values. It shows the plan and asks first, and never does more than that.

With --archive it first packs them into .tar.zst files in the warehouse and reads those back.
` + "`daybook restore`" + ` gives them back.`,
		Example: `  daybook expire --older-than 30d --dry-run
  daybook expire access --older-than 4w --delete
  daybook expire --older-than 30d --archive --storage-class GLACIER_IR --delete`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return e.run(command.Context(), args) },
	}
	command.Flags().StringVar(&e.age, "older-than", "", "only days that ended at least this `age` ago, as in 30d or 4w")
	command.Flags().BoolVar(&e.remove, "delete", false, "delete the objects instead of tagging them")
	command.Flags().BoolVar(&e.linesOnly, "lines-only", false, "also take objects whose lines are proven and whose values are not")
	command.Flags().BoolVar(&e.archive, "archive", false, "first pack the objects into .tar.zst files in the warehouse")
	command.Flags().StringVar(&e.class, "storage-class", "", "the S3 storage `class` of those files, such as GLACIER_IR or DEEP_ARCHIVE")
	e.addFlags(command)
	addJSONFlag(command, &e.asJSON)
	return command
}

func (e *expiry) check() (err error) {
	if e.age == "" {
		return fault.New(fault.Usage, "say how old a day must be, as in --older-than 30d")
	}
	if e.days, err = config.ParseAge(e.age); err != nil {
		return err
	}
	if e.class != "" && !e.archive {
		return fault.New(fault.Usage, "--storage-class is for an archive: add --archive, or leave it out")
	}
	return e.checkCanAsk(e.consent)
}

func (e *expiry) run(ctx context.Context, args []string) error {
	if err := e.check(); err != nil {
		return err
	}
	days, err := e.plan(ctx, args)
	if err != nil {
		return err
	}
	err = e.decide(ctx, args, days)
	e.conclude(days)
	return err
}

// plan uses a preview session, because an ordinary one would resume a killed expiry before the user has agreed.
func (e *expiry) plan(ctx context.Context, args []string) (days []retention.Result, err error) {
	session, names, err := e.connectWith(ctx, args, temporal.Options{Preview: true})
	if err != nil {
		return nil, err
	}
	defer e.closeSession(session, &err)
	for _, name := range names {
		plan, err := e.call(ctx, session, "Checking", workflows.ExpireInput{Dataset: name, DryRun: true, StorePlan: !e.dryRun})
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			e.fail(err)
		case plan.Refusal != "" && len(args) > 0:
			return nil, fault.New(fault.Usage, "%s", plan.Refusal)
		case plan.Refusal != "":
			e.note("%s.", plan.Refusal)
		case e.archive && !plan.Archive:
			return nil, fault.New(fault.Failed, "the worker is too old to archive, and would only %s: upgrade every worker",
				e.pick("delete", "tag"))
		default:
			e.showPlan(name, plan)
			days = append(days, plan.Days...)
		}
	}
	return days, nil
}

func (e *expiry) call(ctx context.Context, session *temporal.Session, doing string, in workflows.ExpireInput) (workflows.ExpireResult, error) {
	in.OlderThanDays, in.Delete, in.LinesOnly = e.days, e.remove, e.linesOnly
	in.Archive, in.StorageClass = e.archive, e.class
	e.progress(doing+" "+in.Dataset, 0, 0)
	defer e.stopLive()
	return session.Expire(ctx, in, e.watch(in.Dataset))
}

// decide carries out the plan if it may, and puts what was done in days.
func (e *expiry) decide(ctx context.Context, args []string, days []retention.Result) (err error) {
	planned := sumExpired(days)
	what := english.Plural(planned.Objects, "object", "") + " (" + cost.FormatBytes(planned.Bytes) + ")"
	switch {
	case planned.Objects == 0 && e.status != exitDone:
		return nil
	case planned.Objects == 0:
		e.note("Nothing to expire.")
		return nil
	case e.dryRun:
		e.note("Dry run: it would %s %s.", e.action(), what)
		return nil
	case !e.yes && !e.agrees(ctx, e.question(what)):
		return fault.New(fault.Failed, "stopped: nothing was %s", e.pick("deleted", "tagged"))
	}
	session, names, err := e.connect(ctx, args)
	if err != nil {
		return err
	}
	defer e.closeSession(session, &err)
	for _, name := range names {
		if err := e.carryOut(ctx, session, name, days); ctx.Err() != nil {
			e.note("Some of the plan may have been carried out. Run the same command to see what is left.")
			return ctx.Err()
		} else if err != nil {
			e.fail(err)
		}
	}
	done := sumExpired(days)
	if done.ArchivedObjects > 0 {
		e.note("Archived %s. The archives of those days take %s.",
			english.Plural(done.ArchivedObjects, "object", ""), cost.FormatBytes(done.ArchiveBytes))
	}
	e.note("%s %s (%s).",
		e.pick("Deleted", "Tagged"), english.Plural(done.ExpiredObjects, "object", ""), cost.FormatBytes(done.ExpiredBytes))
	if !e.remove {
		e.note("They stay until a lifecycle rule for the tag %s=%s removes them.", retention.TagName, retention.TagValue)
	}
	if e.expiredInS3(days) {
		e.note("If the bucket keeps versions, only a rule with NoncurrentVersionExpiration frees their bytes.")
	}
	return nil
}

func (e *expiry) expiredInS3(days []retention.Result) bool {
	p, err := e.openProject()
	return err != nil || slices.ContainsFunc(days, func(day retention.Result) bool { // In doubt, the note does no harm.
		settings, known := p.Config.Datasets[day.Dataset]
		return day.ExpiredObjects > 0 && (!known || store.IsS3(settings.Source))
	})
}

func (e *expiry) carryOut(ctx context.Context, session *temporal.Session, name string, days []retention.Result) error {
	plans := map[calendar.Day]string{}
	for _, day := range days {
		if day.Dataset == name && day.Plan != "" {
			plans[day.Day] = day.Plan
		}
	}
	if len(plans) == 0 {
		return nil
	}
	result, err := e.call(ctx, session, e.pick("Deleting from", "Tagging in"), workflows.ExpireInput{Dataset: name, Plans: plans})
	for _, done := range result.Days {
		planned := &days[slices.IndexFunc(days, func(d retention.Result) bool { return d.Dataset == name && d.Day == done.Day })]
		if done.Error == "" && done.ExpiredObjects < planned.Objects {
			e.note("%s %s: %s of the %s planned",
				name, done.Day, humanize.Comma(int64(done.ExpiredObjects)), humanize.Comma(int64(planned.Objects)))
			for _, kept := range done.Kept {
				e.note("%s", describeKept(kept))
			}
		}
		done.Objects, done.Bytes, done.Plan, done.Cost = planned.Objects, planned.Bytes, planned.Plan, done.Plus(planned.Cost)
		*planned = done
	}
	return err
}

func (e *expiry) action() string {
	if e.archive {
		return "archive and " + e.pick("delete", "tag")
	}
	return e.pick("delete", "tag")
}

func (e *expiry) question(what string) string {
	if e.archive {
		return "Archive " + what + e.pick(", then delete them?", ", then tag them for the lifecycle rule?")
	}
	return e.pick("Delete "+what+"? This cannot be undone.", "Tag "+what+" for the lifecycle rule?")
}

func (e *expiry) pick(deleting, tagging string) string {
	if e.remove {
		return deleting
	}
	return tagging
}

func (e *expiry) showPlan(name string, plan workflows.ExpireResult) {
	show := e.planPrinter(e.consent, e.asJSON)
	for _, day := range plan.Days {
		if day.Error != "" {
			show("%s %s: could not be checked, so all is kept", name, day.Day)
			continue
		}
		show("%s %s: %s %s (%s)",
			name, day.Day, e.action(), english.Plural(day.Objects, "object", ""), cost.FormatBytes(day.Bytes))
		if lost := describeLost(day); lost != "" && !e.archive {
			show("  gone for good, since the table does not have them: %s", lost)
		}
		for _, kept := range day.Kept {
			show("%s", describeKept(kept))
		}
	}
	if plan.YoungDays > 0 {
		show("%s: keep %s from %s on: not older than %s",
			name, english.Plural(plan.YoungDays, "day", ""), plan.Before, english.Plural(e.days, "day", ""))
	}
}

// describeLost says what a day's rules have kept out of the table, or returns "".
func describeLost(day retention.Result) string {
	var lost []string
	if day.SkippedRows > 0 {
		lost = append(lost, english.Plural(int(day.SkippedRows), "skipped row", ""))
	}
	if day.WithheldRows > 0 {
		lost = append(lost, english.Plural(int(day.WithheldRows), "withheld record", ""))
	}
	if day.MaskedObjects > 0 {
		lost = append(lost, "the originals of the masked values")
	}
	return english.WordSeries(lost, "and")
}

func describeKept(kept retention.Kept) string {
	text := "  keep " + english.Plural(kept.Objects, "object", "") + " (" + cost.FormatBytes(kept.Bytes) + "): " + kept.Why()
	if kept.Example != "" {
		text += " (such as " + kept.Example + ")"
	}
	return text
}

// conclude prints the days' errors and their JSON, and raises the exit status.
func (e *expiry) conclude(days []retention.Result) {
	for _, result := range days {
		if result.Error != "" {
			e.raise(exitFailed)
			e.problem(result.Dataset+" "+string(result.Day), result.Error)
		}
		if slices.ContainsFunc(result.Kept, func(k retention.Kept) bool { return k.Reason == day.SkipTable }) {
			e.raise(exitMismatch)
		}
		if !e.asJSON {
			continue
		}
		if err := e.resultJSON(result); err != nil {
			e.fail(err)
		}
	}
}

func sumExpired(days []retention.Result) (total retention.Result) {
	for _, day := range days {
		total.Objects += day.Objects
		total.Bytes += day.Bytes
		total.ExpiredObjects += day.ExpiredObjects
		total.ExpiredBytes += day.ExpiredBytes
		total.ArchivedObjects += day.ArchivedObjects
		total.ArchiveBytes += day.ArchiveBytes
	}
	return total
}
