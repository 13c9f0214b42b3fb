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
		Short: "Write daybook.yaml for a source of logs",
		Long: `Samples a source, detects its format, compression and layout, shows a few rows, and writes the config file.
For jsonl, csv, tsv, regex and parquet it also infers the columns.

An s3:// warehouse gets the athena engine, unless you add --engine local. The local engine is daybook's own:
it reads from a folder or S3, and writes to a folder, or to S3 and Glue.`,
		Example: `  daybook init --source ./logs
  daybook init --source ./logs --pattern '^(?P<time>\S+) (?P<level>\w+) (?P<message>.*)$'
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
	flags.StringVar(&f.dataset.Name, "name", "", "the `name` of the dataset and its table (default: an AWS format's name, access for s3access, or logs)")
	flags.BoolVar(&f.dataset.Transactional, "transactional", false, "make an Iceberg table")
	flags.StringVar(&f.warehouse, "warehouse", "", "the `path` for the tables: a folder or s3://bucket/prefix (default ./warehouse)")
	flags.StringVar(&f.engine, "engine", "", "the `engine`: local or athena (default: athena for an s3:// warehouse)")
	flags.StringVar(&f.dataset.AWS.Region, "region", "", "the AWS `region` (default: from the AWS configuration)")
	flags.BoolVar(&f.force, "force", false, "overwrite the config file if there is one")
	return command
}

func (a *app) initialise(ctx context.Context, f initFlags) error {
	path, _ := configpath.Find(a.configFlag)
	if configpath.Exists(path) && !f.force {
		return fault.New(fault.Usage, "%s already exists: edit it, or add --force to overwrite it", path)
	}
	if err := f.locate(path); err != nil {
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
	found, err := a.probe(ctx, settings, wanted)
	if err != nil {
		return err
	}
	if err := checkFound(found, settings.Source); err != nil {
		return err
	}
	f.adopt(found.Spec)
	// A layout saves listing requests. A folder is cheap to list, and without one any name works.
	if store.IsS3(settings.Source) || found.NeedsLayout {
		f.dataset.Layout = found.Layout
	}
	text, settings, err := f.render(path)
	if err != nil {
		return err
	}
	if err := writeConfig(path, text, f.force); err != nil {
		return err
	}
	a.describeFound(found, settings)
	if wanted.Name != "" && wanted.Pattern == "" && found.Objects > 0 && format.SpecOf(found.Format).Name != wanted.Name {
		a.note("These files look like %s, not %s. A run refuses them if almost no line parses.",
			cmp.Or(found.Format, "no known format"), wanted.Name)
	}
	a.say("Wrote %s: the table %s, on the %s engine, in %s.", path, settings.Name, f.engine, settings.Warehouse)
	a.say("Next: %s", a.command("run"))
	return nil
}

func (a *app) probe(ctx context.Context, settings *config.Dataset, wanted format.Spec) (source.Found, error) {
	if err := source.CheckRoot(settings.Source); err != nil {
		return source.Found{}, err
	}
	a.progress("Sampling "+settings.Source, 0, 0)
	defer a.stopLive()
	raw, err := project.OpenStore(ctx, settings.Source, settings.SourceAWS())
	if err != nil {
		return source.Found{}, err
	}
	return source.Probe(ctx, raw, wanted)
}

// checkFound fails if the sample leaves the format or its columns unknown.
func checkFound(found source.Found, where string) error {
	known := strings.Join(format.Names(), ", ")
	doubts := strings.Join(slices.Insert(found.Warnings, 0, ""), "\n")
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
		return os.WriteFile(path, text, 0o644)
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
