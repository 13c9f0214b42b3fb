package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cli/overview"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/project"
	"github.com/daybook/daybook/internal/source/loggen"
	"github.com/daybook/daybook/internal/temporal"
)

const (
	demoDataset  = "access"
	demoFirstDay = calendar.Day("2024-01-01")
	demoQuery    = "s3-errors"
	// demoConfig also marks a folder as a demo's, whose table may be made again.
	demoConfig = `# Written by daybook demo. Paths are relative to this file.
engine: local
warehouse: ./warehouse
database: daybook
datasets:
  access:
    source: ./raw
    format: s3access
`
)

var demoLinesPerDay = []int{48_210, 52_764, 49_026}

func (a *app) demoCommand() *cobra.Command {
	var dir string
	command := &cobra.Command{
		Use:   "demo",
		Short: "Generate logs, compact them, and show the proof",
		Long: `Generates three days of S3 access logs, compacts them, runs again, verifies and queries them.

It needs no AWS account and no Temporal server, and writes only in its own folder.
Running it again makes that folder's table afresh.`,
		Example: "  daybook demo\n  daybook demo --dir ~/try-daybook",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return a.demo(command.Context(), dir) },
	}
	command.Flags().StringVar(&dir, "dir", "./daybook-demo", "the `folder` to work in: a new or empty one, or an earlier demo's")
	return command
}

// demo is one run of the command. Every figure that it prints comes from the real run.
type demo struct {
	*app
	project *project.Project
	session *temporal.Session
	steps   int
}

func (a *app) demo(ctx context.Context, dir string) (err error) {
	d := &demo{app: a}
	configPath := filepath.Join(dir, config.FileName)
	if err := claimDemoFolder(dir, configPath); err != nil {
		return err
	}
	if d.project, err = project.Open(configPath); err != nil {
		return err
	}
	if d.session, err = a.embed(ctx, d.project.Config, temporal.Options{}); err != nil {
		return err
	}
	defer a.closeSession(d.session, &err)
	for _, step := range []func(context.Context) error{d.generate, d.compactTwice, d.prove, d.query} {
		if err := step(ctx); err != nil || a.status != exitDone {
			return err
		}
	}
	d.suggest(configPath)
	return nil
}

func claimDemoFolder(dir, configPath string) error {
	entries, err := os.ReadDir(dir)
	switch {
	case dir == "":
		return fault.New(fault.Usage, "--dir is empty: name a folder")
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return fault.New(fault.Usage, "%w: give --dir a new or empty folder", err)
	case len(entries) == 0:
		return writeConfig(configPath, []byte(demoConfig), false)
	}
	if text, err := os.ReadFile(configPath); err != nil || string(text) != demoConfig {
		return fault.New(fault.Usage, "%s is not empty, and is not a demo with its config unchanged: give --dir a new or empty folder",
			dir)
	}
	return nil
}

func (d *demo) heading(title string) {
	d.steps++
	if d.steps > 1 {
		d.result("")
	}
	d.result(d.out.code.Render(fmt.Sprint(d.steps)) + " " + d.out.bold.Render(title))
}

func (d *demo) generate(context.Context) error {
	d.heading("Generate S3 access logs")
	settings := d.project.Config.Datasets[demoDataset]
	for _, earlier := range []string{demoDataset, filepath.Join("_daybook", "receipts", demoDataset)} {
		if err := os.RemoveAll(filepath.Join(settings.Warehouse, earlier)); err != nil {
			return err
		}
	}
	var total loggen.Stats
	for i, lines := range demoLinesPerDay {
		stats, err := loggen.WriteDay(settings.Source, loggen.Spec{
			Seed: uint64(i + 1), Day: demoFirstDay.Add(i), Lines: lines, Objects: 24, UnparsedEvery: 17_000,
		})
		if err != nil {
			return err
		}
		total.Lines += stats.Lines
		total.Objects += stats.Objects
		total.Unparsed += stats.Unparsed
	}
	d.say("%s in %s, %d of the lines cut short on purpose",
		english.Plural(total.Lines, "line", ""), english.Plural(total.Objects, "file", ""), total.Unparsed)
	return nil
}

func (d *demo) compactTwice(ctx context.Context) error {
	request := temporal.Request{Dataset: demoDataset}
	d.heading("Compact each day into Parquet")
	began := time.Now()
	first := d.newDayTable(false, nil, objects, inserted, unparsed, rawSize, tableSize)
	if err := first.compact(ctx, d.session, request); err != nil || d.status != exitDone {
		return err
	}
	d.say("%s inserted in %s, %.1f times smaller",
		english.Plural(int(first.total.InsertedRows), "row", ""), seconds(time.Since(began)),
		float64(first.total.RawBytes)/float64(first.total.TableBytes))

	d.heading("Run again: nothing is added")
	quiet := *d.app
	quiet.console = &console{out: newStream(io.Discard), err: d.err}
	again := quiet.newDayTable(false, nil)
	err := again.compact(ctx, d.session, request)
	d.raise(quiet.status)
	if err == nil {
		d.say("%s: %s inserted, %s",
			again.countsByState(), english.Plural(int(again.total.InsertedRows), "row", ""), overview.Spending(again.total.Cost))
	}
	return err
}

func (d *demo) prove(ctx context.Context) error {
	d.heading("Verify: read both sides again and compare every object")
	dataset, err := d.project.Dataset(ctx, demoDataset)
	if err != nil {
		return err
	}
	r := d.newDayTable(false, nil, sourceRows, tableRows, checksum)
	if err := r.audit(ctx, dataset, nil); err != nil {
		return err
	}
	if r.states[day.Complete] == r.days {
		d.result(d.out.good.Render(fmt.Sprintf("✓ Each of the %s is in the table exactly once, with its values",
			english.Plural(int(r.total.TargetRows), "line", ""))))
	}
	return nil
}

func (d *demo) query(ctx context.Context) error {
	d.heading("Ask: which requests fail, and why?")
	d.result(d.out.faint.Render("daybook query " + demoQuery))
	return d.readyQuery(ctx, d.project, []string{demoQuery}, queryFlags{outputFlags: outputFlags{output: "table"}})
}

func (d *demo) suggest(configPath string) {
	program := os.Args[0]
	if _, err := exec.LookPath(program); err != nil {
		program = "daybook"
	}
	program = shellWord(program)
	prefix := program + " -c " + shellWord(configPath) + " "
	d.result("\n" + d.out.bold.Render("Try next"))
	columns := grid{{width: len(prefix) + len("sql 'DESCRIBE access'")}, {}}
	for _, next := range [][2]string{
		{prefix + "query", "more ready queries"},
		{prefix + "status", "each day's receipt"},
		{prefix + "serve", "these runs in the Temporal Web UI"},
		{prefix + "sql 'DESCRIBE access'", "the columns"},
		{program + " init --source FOLDER_OR_S3_URL", "your own logs"},
	} {
		d.result(columns.line(d.out.code.Render(printable(next[0])), d.out.faint.Render("# "+next[1])))
	}
}
