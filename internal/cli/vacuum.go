package cli

import (
	"context"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/workflows"
)

const remainingCopies = `Copies of a deleted value that this does not remove:
  - the raw logs, until they expire, and unparsed_line, record__base64 and extra_fields in rows that the statement did not match
  - archives made by expire --archive, in _daybook/archives/
  - replicas and backups, including tables made by --backup
  - query results, which on Athena are files under result_location
  - the statement's own text in Athena's query history and your shell's, and in Temporal's if a workflow was given it or an error quoted it`

func (a *app) vacuumCommand() *cobra.Command {
	var age, dataset string
	var asJSON bool
	command := &cobra.Command{
		Use:   "vacuum TABLE",
		Short: "Remove a table's old snapshots and files for good",
		Long: `Removes old snapshots, the files that only they need, and what failed writes left, and checks that they are gone.
In a versioned bucket it removes their old versions too, and those of the files that earlier statements deleted.
It also takes the values out of the statements in the table's history. To erase a person, use daybook erase.

` + remainingCopies,
		Example: "  daybook vacuum access\n  daybook vacuum access --older-than 7d",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			olderThan, err := parseSnapshotAge(age)
			if err != nil {
				return err
			}
			in := workflows.VacuumInput{Table: strings.ToLower(args[0]), OlderThanSeconds: int64(olderThan.Seconds()), Dataset: dataset}
			return a.vacuum(command.Context(), in, asJSON)
		},
	}
	command.Flags().StringVar(&age, "older-than", "0", "keep the snapshots that were current within this `age`, as in 7d or 12h")
	command.Flags().BoolVar(&asJSON, "json", false, "print the result as one JSON object")
	addDatasetFlag(command, &dataset)
	addUnusedYes(command)
	return command
}

// noteOldVersions follows a command that has deleted files of a table: a delete in S3 may only hide them.
func (a *app) noteOldVersions(handle *edit.Handle, table string) {
	if store.IsS3(handle.Store.URL("")) {
		a.note("If the bucket keeps versions, the old files stay in it until `%s`.", a.command("vacuum "+table))
	}
}

func parseSnapshotAge(text string) (time.Duration, error) {
	if age, err := time.ParseDuration(strings.ToLower(text)); err == nil && age >= 0 {
		return age, nil
	}
	if strings.EqualFold(text, "0d") {
		return 0, nil
	}
	days, err := config.ParseAge(text)
	if err != nil {
		return 0, fault.New(fault.Usage, "--older-than %q is not an age: write it as 7d, 2w, 12h or 0", text)
	}
	return time.Duration(days) * 24 * time.Hour, nil
}

func (a *app) vacuum(ctx context.Context, in workflows.VacuumInput, asJSON bool) (err error) {
	p, err := a.openProject()
	if err != nil {
		return err
	}
	if _, err := edit.Open(ctx, p, in.Table, in.Dataset); err != nil {
		return err
	}
	session, err := a.sessionFor(ctx, p.Config)
	if err != nil {
		return err
	}
	defer a.closeSession(session, &err)
	a.progress("Vacuuming "+in.Table, 0, 0)
	v, err := session.Vacuum(ctx, in, a.watch(in.Table))
	a.stopLive()
	if err != nil {
		return err
	}
	if asJSON {
		err = a.resultJSON(v)
	} else {
		a.say("Removed %s and %s (%s) of %s, and checked that they are gone.",
			english.Plural(v.Snapshots, "snapshot", ""), english.Plural(v.Removed.Files, "file", ""),
			cost.FormatBytes(v.Removed.Bytes), in.Table)
		if old := v.RemovedVersions; old.Files > 0 {
			a.say("Removed %s (%s) that the bucket had kept.",
				english.Plural(old.Files, "old version", ""), cost.FormatBytes(old.Bytes))
		}
	}
	if v.KeptVersions > 0 {
		a.note("Kept %s of files that %s may need, which daybook did not delete: run `daybook verify`, then restore or delete them.",
			english.Plural(v.KeptVersions, "old version", ""), in.Table)
	}
	if v.Uncompacted > 0 {
		a.note("Deleted rows are still in %s: run ALTER TABLE %s COMPACT MINOR, then vacuum again.",
			english.Plural(v.Uncompacted, "base file", ""), in.Table)
	}
	if v.KeptSnapshots+v.KeptStatements > 0 {
		a.note("Kept, as too young or unfinished: %s and the text of %s.",
			english.Plural(v.KeptSnapshots, "older snapshot", ""), english.Plural(v.KeptStatements, "statement", ""))
	}
	a.toStderr(remainingCopies)
	return err
}
