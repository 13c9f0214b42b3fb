// Package activities holds the steps that daybook's workflows run. Each is a thin wrapper:
// it heartbeats, calls inward, and tells Temporal whether and when to retry.
//
// Another program needs only [New], whose result goes to workflows.Register. The methods and their
// types are exported for Temporal and for daybook's workflows, which know the order that they need.
package activities

import (
	"context"
	"errors"

	"go.temporal.io/sdk/activity"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/project"
)

// Activities serves the datasets of one config file.
type Activities struct {
	projects *project.Watcher
}

// New checks the config file and returns its activities. They read the file again whenever it changes.
func New(configPath string) (*Activities, error) {
	projects := project.Watch(configPath)
	if _, err := projects.Current(); err != nil {
		return nil, err
	}
	return &Activities{projects: projects}, nil
}

// DayRef names a day of a dataset.
type DayRef struct {
	Dataset string       `json:"dataset"`
	Day     calendar.Day `json:"day"`
	Budget  cost.Budget  `json:"budget,omitzero"` // What the activity may spend, over all its attempts.
}

// PlanInput names the day to plan.
type PlanInput struct {
	DayRef
	day.Options
}

// PlanOutput is a plan and what making it spent.
type PlanOutput struct {
	day.Plan
	Spent cost.Reading `json:"spent"`
}

// EnsurePartitions lists the day, creates missing tables, and registers the source and target partitions.
func (a *Activities) EnsurePartitions(ctx context.Context, in PlanInput) (out PlanOutput, err error) {
	ctx = cost.WithBudget(ctx, in.Budget)
	out.Spent, err = attempt(ctx, a, dataset(in.Dataset), func(ctx context.Context, d *day.Dataset) (err error) {
		out.Plan, err = d.EnsurePartitions(ctx, in.Day, in.Options)
		return err
	})
	return out, err
}

// InsertInput names one part of a plan.
type InsertInput struct {
	DayRef
	Fingerprint day.Fingerprint `json:"basis"`
	Part        day.Part        `json:"part"`
	// With are the parts that are inserted together with it, once Parse has done the work of each.
	With []day.Part `json:"with,omitempty"`
}

// Parse writes the files of one part, where no reader sees them.
func (a *Activities) Parse(ctx context.Context, in InsertInput) (cost.Reading, error) {
	ctx = cost.WithBudget(ctx, in.Budget)
	return attempt(ctx, a, dataset(in.Dataset), func(ctx context.Context, d *day.Dataset) error {
		return d.Parse(ctx, in.Day, in.Fingerprint, in.Part)
	})
}

// Insert adds the part's rows that the table lacks.
func (a *Activities) Insert(ctx context.Context, in InsertInput) (cost.Reading, error) {
	ctx = cost.WithBudget(ctx, in.Budget)
	return attempt(ctx, a, dataset(in.Dataset), func(ctx context.Context, d *day.Dataset) error {
		return d.InsertAll(ctx, in.Day, in.Fingerprint, append([]day.Part{in.Part}, in.With...), owner(ctx))
	})
}

// VerifyInput names the parts that were inserted.
type VerifyInput struct {
	DayRef
	Fingerprint day.Fingerprint `json:"basis"`
	Parts       []day.Part      `json:"parts,omitempty"`
}

// VerifyOutput is a verdict, and the last query behind it.
type VerifyOutput struct {
	day.Verdict
	QueryID string `json:"query_id,omitempty"`
}

// Verify compares the source with the table and writes the receipt.
func (a *Activities) Verify(ctx context.Context, in VerifyInput) (out VerifyOutput, err error) {
	ctx = cost.WithBudget(ctx, in.Budget)
	spent, err := attempt(ctx, a, dataset(in.Dataset), func(ctx context.Context, d *day.Dataset) (err error) {
		out.Verdict, err = d.Verify(ctx, in.Day, in.Fingerprint, in.Parts)
		return err
	})
	out.Cost, out.Throttled, out.QueryID = spent.Cost, spent.Throttled, spent.QueryID
	return out, err
}

// GiveUpInput says why a run ended early. A cancelled run has no message.
type GiveUpInput struct {
	DayRef
	Kind    fault.Kind `json:"kind,omitempty"`
	Staging string     `json:"aside,omitempty"`
	Message string     `json:"message,omitempty"`
}

// GiveUp records the failure for `daybook status` and stops the run's query, if one is under way.
func (a *Activities) GiveUp(ctx context.Context, in GiveUpInput) error {
	var reason *fault.Error
	if in.Message != "" {
		reason = &fault.Error{Kind: in.Kind, Err: errors.New(in.Message)}
	}
	_, err := attempt(ctx, a, dataset(in.Dataset), func(ctx context.Context, d *day.Dataset) error {
		return d.GiveUp(ctx, in.Day, owner(ctx), in.Staging, reason)
	})
	return err
}

// DaysOutput is a dataset's days, and the files that fit none.
type DaysOutput struct {
	Days      []calendar.Day `json:"days"`
	Unmatched []string       `json:"strays,omitempty"`
}

// ListDays finds every day of a dataset.
func (a *Activities) ListDays(ctx context.Context, name string) (out DaysOutput, err error) {
	_, err = attempt(ctx, a, dataset(name), func(ctx context.Context, d *day.Dataset) (err error) {
		if err := d.CheckFormat(ctx); err != nil {
			return err
		}
		out.Days, out.Unmatched, err = d.Days(ctx)
		return err
	})
	return out, err
}

// UnmatchedInput names the days that a run has done. Without them it was a run of every day.
type UnmatchedInput struct {
	Dataset string       `json:"dataset"`
	From    calendar.Day `json:"from,omitempty"`
	To      calendar.Day `json:"to,omitempty"`
}

// FindUnmatched records the files that fit no day for `daybook status`, and returns a message for each.
func (a *Activities) FindUnmatched(ctx context.Context, in UnmatchedInput) (messages []string, err error) {
	_, err = attempt(ctx, a, dataset(in.Dataset), func(ctx context.Context, d *day.Dataset) error {
		found, err := d.RecordUnmatched(ctx, in.From, in.To)
		messages = found.Messages()
		return err
	})
	return messages, err
}

// ProvenInput names the days to check.
type ProvenInput struct {
	Dataset string         `json:"dataset"`
	Days    []calendar.Day `json:"days"`
	day.Options
}

// FindProven returns, in the order given, the results of the days that need no run.
func (a *Activities) FindProven(ctx context.Context, in ProvenInput) (proven []day.Result, err error) {
	_, err = attempt(ctx, a, dataset(in.Dataset), func(ctx context.Context, d *day.Dataset) (err error) {
		proven, err = d.Proven(ctx, in.Days, in.Options)
		return err
	})
	return proven, err
}

func owner(ctx context.Context) string {
	run := activity.GetInfo(ctx).WorkflowExecution
	return run.ID + "@" + run.RunID
}
