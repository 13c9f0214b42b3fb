package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/cli/configpath"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/project"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/store"
)

func (a *app) initCommand() *cobra.Command {
	var f initFlags
	command := &cobra.Command{
		Use:   "init",
		Short: "Write daybook.yaml for a source of logs, or add to it",
		Long: `Samples a source, detects its format, compression and layout, shows a few rows, and writes the config file.
For jsonl, csv, tsv, regex and parquet it also infers the columns. If the file exists, the dataset is added to it.

Given a bucket's root, AWSLogs/ or a folder like them, it finds each kind of log there and writes a dataset for each.

An s3:// warehouse gets the athena engine, unless you add --engine local. The local engine is daybook's own:
it reads from a folder or S3, and writes to a folder, or to S3 and Glue.`,
		Example: `  daybook init --source ./logs
  daybook init --source ./logs --pattern '^(?P<time>\S+) (?P<level>\w+) (?P<message>.*)$'
  daybook init --source s3://my-logs
  daybook init --source s3://my-logs/access/ --region eu-west-1
  daybook init --source s3://my-logs/access/ --warehouse s3://my-tables/daybook
  daybook init --source s3://my-logs/access/ --warehouse s3://my-tables/daybook --engine local`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.initialise(command.Context(), f) },
	}
	flags := command.Flags()
	flags.StringVar(&f.dataset.Source, "source", "", "the `path` of the raw logs: a folder or s3://bucket/prefix (default ./raw)")
	flags.StringVar(&f.dataset.SourceProfile, "source-profile", "", "the AWS `profile` that reaches the source, on the local engine")
	flags.StringVar(&f.dataset.Format, "format", "", "their `format`: "+strings.Join(format.Names(), ", ")+" (default: detected)")
	flags.StringVar(&f.dataset.Pattern, "pattern", "", "a `regexp` with a named group for each column; implies --format regex")
	flags.StringVar(&f.dataset.Encoding, "encoding", "", "the `name` of their encoding, such as windows-1252 or shift_jis (default utf-8)")
	f.addStyleFlags(flags)
	flags.StringVar(&f.dataset.Name, "name", "", "the `name` of the dataset and its table (default: an AWS format's name, access for s3access, or logs)")
	flags.BoolVar(&f.dataset.Transactional, "transactional", false, "make an Iceberg table")
	flags.StringVar(&f.warehouse, "warehouse", "", "the `path` for the tables: a folder or s3://bucket/prefix (default ./warehouse)")
	flags.StringVar(&f.engine, "engine", "", "the `engine`: local or athena (default: athena for an s3:// warehouse)")
	flags.StringVar(&f.dataset.AWS.Region, "region", "", "the AWS `region` (default: from the AWS configuration)")
	flags.BoolVar(&f.force, "force", false, "overwrite the config file if there is one, instead of adding to it")
	return command
}

func (a *app) initialise(ctx context.Context, f initFlags) error {
	path, _ := configpath.Find(a.configFlag)
	target, err := openTarget(path, &f)
	if err != nil {
		return err
	}
	wanted, err := f.wantedFormat()
	if err != nil {
		return err
	}
	wanted.Encoding = f.dataset.Encoding
	// A draft with any preset shows up wrong flags before the source is read.
	draft := f
	draft.adopt(format.Spec{Name: "s3access"})
	_, settings, err := draft.render(path)
	if err != nil {
		return err
	}
	added, survey, err := a.look(ctx, f, target, settings, wanted)
	if err != nil {
		return err
	}
	if err := target.save(f, added); err != nil {
		return err
	}
	if survey.Mixed {
		a.describeSurvey(added, survey, settings.Source)
	} else {
		found := added[0].found
		a.describeFound(found, added[0].settings)
		if wanted.Name != "" && wanted.Pattern == "" && found.Objects > 0 && format.SpecOf(found.Format).Name != wanted.Name {
			a.note("These files look like %s, not %s. A run refuses them if almost no line parses.",
				cmp.Or(found.Format, "no known format"), wanted.Name)
		}
	}
	a.describeSaved(target, added, f.engine)
	return nil
}

// look returns the datasets to add, of which there is at least one.
func (a *app) look(
	ctx context.Context, f initFlags, target *initTarget, draft *config.Dataset, wanted format.Spec,
) (added []*newDataset, survey source.Survey, _ error) {
	if err := source.CheckRoot(draft.Source); err != nil {
		return nil, survey, err
	}
	a.progress("Sampling "+draft.Source, 0, 0)
	defer a.stopLive()
	raw, err := project.OpenStore(ctx, draft.Source, target.sourceAWS(draft))
	if err != nil {
		return nil, survey, err
	}
	if wanted.Pattern == "" {
		survey, err = source.TakeSurvey(ctx, raw, source.SurveyRequest{Wanted: wanted, Draft: draft, Existing: target.datasets})
		if err != nil {
			return nil, survey, err
		}
	}
	// A format that the survey did not see may still be one that reads these files, as jsonl reads WAF's.
	if len(survey.Proposals) > 0 || (survey.Mixed && wanted.Name == "") {
		added, err = fromSurvey(f, survey, draft.Source)
		return added, survey, err
	}
	found, err := a.probeAsking(ctx, raw, wanted)
	if err != nil {
		return nil, survey, err
	}
	if err := target.checkNew(draft.Source, found); err != nil {
		return nil, survey, err
	}
	if err := checkFound(found, draft.Source); err != nil {
		return nil, survey, err
	}
	f.adopt(found.Spec)
	// A layout saves listing requests. A folder is cheap to list, and without one any name works.
	if store.IsS3(draft.Source) || found.NeedsLayout {
		f.dataset.Layout = found.Layout
	}
	return []*newDataset{{Dataset: f.dataset, found: found}}, source.Survey{}, nil
}

func fromSurvey(f initFlags, survey source.Survey, root string) (added []*newDataset, _ error) {
	for _, p := range survey.Proposals {
		one := f
		one.adopt(p.Spec)
		ds := one.dataset
		ds.Layout, ds.Include, ds.Exclude = p.Layout, p.Include, p.Exclude
		if p.Folder != "" {
			ds.Source = strings.TrimRight(ds.Source, "/") + "/" + p.Folder
		}
		added = append(added, &newDataset{Dataset: ds, found: p.Found, folder: p.Folder})
	}
	switch {
	case len(added) == 0:
		return nil, fault.New(fault.Usage, "%s holds no logs to add: name a folder in it with --source, or add --force to write the config anew\n%s",
			root, strings.Join(unplacedLines(survey), "\n"))
	case len(added) > 1 && f.dataset.Name != "":
		return nil, fault.New(fault.Usage, "%s holds logs for %d datasets, and --name names one: leave it out, or narrow --source or add --format",
			root, len(added))
	}
	return added, nil
}

// checkNoRules keeps --force from dropping rules, after which the next run would load what they keep out.
func checkNoRules(path string) error {
	if config.HasRules(path) {
		return fault.New(fault.Usage, "%s has skip_rows or mask, and a new file would load what they keep out: edit it, or move it away first", path)
	}
	return nil
}

// checkFound fails if the sample leaves the format or its columns unknown.
func checkFound(found source.Found, where string) error {
	known := strings.Join(format.Names(), ", ")
	doubts := strings.Join(slices.Concat([]string{""}, found.Warnings), "\n")
	switch {
	case len(found.Columns) > 0:
		return nil
	case found.Spec.Name != "":
		return fault.New(fault.Usage, "%s holds no %s records to infer the columns from: "+
			"check the path and the format, or put a sample there first%s",
			where, found.Spec.Name, doubts)
	case found.Objects == 0:
		return fault.New(fault.Usage, "%s holds no logs to detect a format from: check the path, or add --format with one of %s",
			where, known)
	}
	return fault.New(fault.Usage, "the files in %s fit no known format: "+
		"check the path, describe a line with --pattern, or add --format with one of %s%s",
		where, known, doubts)
}

func writeConfig(path string, text []byte, overwrite bool) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if overwrite {
		return config.Overwrite(path, text)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path) // Half a file would block the next try.
	}
	return err
}
