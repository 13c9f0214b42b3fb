// Package testbed gives tests a dataset on either engine, runs the real workflow on it, and checks
// the table against the raw objects with code that shares nothing with daybook's own proof.
package testbed

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"

	"github.com/daybook/daybook/activities"
	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/project"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/test/rig"
	"github.com/daybook/daybook/workflows"
)

// Day is the day that most tests use.
const Day calendar.Day = "2024-01-01"

// Name is the bed's dataset.
const Name = "access"

// Bed is one dataset with its own source and warehouse.
type Bed struct {
	T          testing.TB
	ConfigPath string
	Project    *project.Project
	Dataset    *day.Dataset
	Raw        store.Store
	Warehouse  store.Store
	Rig        *rig.Rig // Nil for a warehouse folder.

	head string // The config up to the dataset's optional settings.
}

// Maker makes a bed. Each setting is a line of the dataset's config, such as "transactional: true".
type Maker func(t testing.TB, settings ...string) *Bed

// Local makes a bed on the local engine, in a folder whose name must be treated as text.
func Local(t testing.TB, settings ...string) *Bed {
	t.Helper()
	dir := filepath.Join(t.TempDir(), `it's "a" [1] *?`)
	Must(t, os.MkdirAll(filepath.Join(dir, "raw"), 0o755))
	b := &Bed{T: t, ConfigPath: filepath.Join(dir, "daybook.yaml"), head: head("local", "warehouse", "daybook", "raw")}
	b.Configure(settings...)
	return b
}

// Athena makes a bed on the rig, and points this process's AWS settings at it.
func Athena(t testing.TB, settings ...string) *Bed {
	t.Helper()
	return onRig(t, config.Athena, settings)
}

// LocalOnS3 is Athena with the local engine, so only statements and the test's own queries reach Trino.
func LocalOnS3(t testing.TB, settings ...string) *Bed {
	t.Helper()
	return onRig(t, config.Local, settings)
}

// OnRig is Athena, or LocalOnS3 if RIG_ENGINE is local. It lets one suite run on both.
func OnRig(t testing.TB, settings ...string) *Bed {
	t.Helper()
	return onRig(t, cmp.Or(os.Getenv("RIG_ENGINE"), config.Athena), settings)
}

// SwitchTo writes the config again with another engine.
func (b *Bed) SwitchTo(engine string, settings ...string) {
	b.T.Helper()
	_, rest, _ := strings.Cut(b.head, "\n")
	b.head = fmt.Sprintf("engine: %s\n%s", engine, rest)
	b.Configure(settings...)
}

func onRig(t testing.TB, engine string, settings []string) *Bed {
	t.Helper()
	r := rig.Start(t)
	r.Setenv(t)
	b := &Bed{T: t, Rig: r, ConfigPath: filepath.Join(t.TempDir(), "daybook.yaml")}
	b.head = head(engine, r.URL("warehouse"), r.Database, r.URL("raw"))
	b.Configure(settings...)
	return b
}

func head(engine, warehouse, database, source string) string {
	return fmt.Sprintf("engine: %s\nwarehouse: %s\ndatabase: %s\nretry: {delay: 20ms, throttle_delay: 100ms}\ndatasets:\n  %s:\n    source: %s\n",
		engine, strconv.Quote(warehouse), database, Name, strconv.Quote(source))
}

// Configure writes the config again with other settings.
func (b *Bed) Configure(settings ...string) {
	b.T.Helper()
	text := b.head
	if !slices.ContainsFunc(settings, func(s string) bool { return strings.HasPrefix(s, "format:") }) {
		text += "    format: s3access\n"
	}
	for _, setting := range settings {
		text += "    " + setting + "\n"
	}
	Must(b.T, os.WriteFile(b.ConfigPath, []byte(text), 0o644))
	var err error
	b.Project, err = project.Open(b.ConfigPath)
	Must(b.T, err)
	b.Dataset, err = b.Project.Dataset(b.T.Context(), Name)
	Must(b.T, err)
	b.Raw, err = project.OpenStore(b.T.Context(), b.Dataset.Config.Source, config.AWS{})
	Must(b.T, err)
	b.Warehouse, err = project.OpenStore(b.T.Context(), b.Dataset.Config.Warehouse, config.AWS{})
	Must(b.T, err)
}

// Workflows returns Temporal's test environment with daybook's real workflows and activities.
func (b *Bed) Workflows() *testsuite.TestWorkflowEnvironment {
	steps, err := activities.New(b.ConfigPath)
	Must(b.T, err)
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment()
	env.SetTestTimeout(5 * time.Minute)
	env.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute}) // A busy machine is no deadlock.
	workflows.Register(env, steps)
	return env
}

// Run runs CompactDay for Day, and returns its result whether it failed or not.
func (b *Bed) Run() day.Result {
	return b.RunDay(workflows.DayInput{Dataset: Name, Day: string(Day)})
}

// RunDay is Run with the input given.
func (b *Bed) RunDay(in workflows.DayInput) day.Result {
	env := b.Workflows()
	env.ExecuteWorkflow(workflows.CompactDay, in)
	var result day.Result
	if err := env.GetWorkflowResult(&result); err != nil {
		return workflows.FailedDay(in.Dataset, in.Day, err)
	}
	return result
}

// Must stops the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
