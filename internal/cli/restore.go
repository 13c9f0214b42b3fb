package cli

import (
	"context"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/retention"
)

func (a *app) restoreCommand() *cobra.Command {
	var request retention.RestoreRequest
	var date string
	var asJSON bool
	command := &cobra.Command{
		Use:   "restore DATASET --day DAY --to FOLDER_OR_S3",
		Short: "Give back the raw objects of an archived day",
		Long: `Writes the objects that ` + "`expire --archive`" + ` packed, under their keys, each checked against its SHA-256.

It overwrites nothing and leaves the archive as it is. An object that is already there with the same
content counts as done, so the command can be repeated. It exits 3 if the archive is damaged.`,
		Example: `  daybook restore access --day 2024-01-31 --to ./restored
  daybook restore access --day 2024-01-31 --object 2024/01/31/a.log.gz --to s3://evidence/case-7`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if len(args) == 0 || date == "" || request.To == "" {
				return fault.New(fault.Usage, "say what to restore and where, as in `%s`",
					a.command("restore access --day 2024-01-31 --to ./restored"))
			}
			if request.Day, err = calendar.ParseRelative(date, time.Now()); err != nil {
				return fault.New(fault.Usage, "--day: %w", err)
			}
			request.Dataset = args[0]
			return a.restore(command.Context(), request, asJSON)
		},
	}
	command.Flags().StringVar(&date, "day", "", "the `day`, in UTC: 2024-01-31")
	command.Flags().StringArrayVar(&request.Objects, "object", nil, "only the object with this `key` or source_object; may be repeated")
	command.Flags().StringVar(&request.To, "to", "", "the `place` to write to: a folder, or s3://bucket/prefix")
	addJSONFlag(command, &asJSON)
	return command
}

func (a *app) restore(ctx context.Context, request retention.RestoreRequest, asJSON bool) error {
	p, err := a.openProject()
	if err != nil {
		return err
	}
	subject := request.Dataset + " " + string(request.Day)
	request.Progress = func(done, total int) { a.progress("Restoring "+subject, done, total) }
	request.Progress(0, 0)
	result, err := retention.Restore(ctx, p, request)
	a.stopLive()
	if err != nil {
		return err
	}
	for _, message := range result.Errors {
		a.problem(subject, message)
		a.raise(exitFailed)
	}
	if result.Damaged {
		a.raise(exitMismatch)
	}
	if asJSON {
		return a.resultJSON(result)
	}
	line := "restored " + english.Plural(result.RestoredObjects, "object", "") + " (" + cost.FormatBytes(result.RestoredBytes) + ") to " + result.To
	if result.PresentObjects > 0 {
		line += ", " + humanize.Comma(int64(result.PresentObjects)) + " already there"
	}
	if left := result.Objects - result.RestoredObjects - result.PresentObjects; left > 0 {
		line += ", " + humanize.Comma(int64(left)) + " not restored"
	}
	a.say("%s: %s", subject, line)
	return nil
}
