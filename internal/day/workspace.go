package day

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/store"
)

const (
	// privateLifetime is longer than the queries of one batch can wait and run.
	privateLifetime = 6 * time.Hour
	// sharedLifetime is when a run is taken to have been terminated. If it is still alive, it only has to stage again.
	sharedLifetime = 48 * time.Hour
)

// workspace returns the one that the state names, and first saves a new one if it names none. It is "" if the engine needs none.
func (t *transaction) workspace(ctx context.Context) (engine.Workspace, error) {
	if len(t.Workspaces) == 0 || t.State.Workspace != "" {
		return t.State.Workspace, nil
	}
	t.State.Workspace = engine.NewWorkspace(t.Day)
	return t.State.Workspace, t.Save(ctx)
}

// stageShared makes the batch readable by queries in the day's workspace, which outlives the step.
func (t *transaction) stageShared(ctx context.Context, batch *engine.Batch) (err error) {
	if batch.Workspace, err = t.workspace(ctx); err != nil {
		return err
	}
	return t.Engine.Stage(ctx, *batch)
}

// withStaged stages the batch and calls read with it.
// A transaction that may not save the state uses a workspace of its own, and removes it afterwards.
func (t *transaction) withStaged(ctx context.Context, batch engine.Batch, read func(engine.Batch) error) (err error) {
	switch user, needed := t.Engine.(engine.WorkspaceUser); {
	case needed && t.limited:
		err = t.stageShared(ctx, &batch)
	case needed:
		batch.Workspace = engine.NewPrivateWorkspace(t.Day)
		defer func() {
			err = cmp.Or(err, t.cleanupError(user.RemoveWorkspace(context.WithoutCancel(ctx), batch.Workspace)))
		}()
		err = t.Engine.Stage(ctx, batch)
	default:
		err = t.Engine.Stage(ctx, batch)
	}
	if err != nil {
		return err
	}
	return read(batch)
}

// releaseWorkspace ends the day's workspace, unless a stored write may still read it, and removes all that have ended.
func (t *transaction) releaseWorkspace(ctx context.Context) error {
	if t.State.Workspace != "" && t.State.Intent == nil {
		t.State.Workspace = ""
		if err := t.Save(ctx); err != nil {
			return err
		}
	}
	failures, err := t.removeEndedWorkspaces(ctx)
	return cmp.Or(err, failures[t.Day])
}

// RemoveEndedWorkspaces removes what dead runs have left of any day, and fails if some of it stays.
func (d *Dataset) RemoveEndedWorkspaces(ctx context.Context) error {
	failures, err := d.removeEndedWorkspaces(ctx)
	return cmp.Or(err, cmp.Or(slices.Collect(maps.Values(failures))...))
}

// removeEndedWorkspaces covers every day of the dataset, so that any run cleans up after any crash.
// It returns what it failed to remove by day, since that is for the day's own run to report. A later call tries again.
func (d *Dataset) removeEndedWorkspaces(ctx context.Context) (failures map[calendar.Day]error, _ error) {
	failures = map[calendar.Day]error{}
	for _, keeper := range d.Workspaces {
		// Listed before any state is read: a workspace is in its state file before anything of it exists.
		workspaces, err := keeper.Workspaces(ctx)
		if err != nil {
			return nil, d.cleanupError(err)
		}
		for _, workspace := range workspaces {
			if info, _ := workspace.Info(); d.hasEnded(ctx, workspace) {
				failures[info.Day] = cmp.Or(failures[info.Day], d.cleanupError(keeper.RemoveWorkspace(ctx, workspace)))
			}
		}
	}
	return failures, ctx.Err()
}

// removeLostDrafts is for a step that may have written on after its workspace was removed, as one that was
// frozen does. What it fails to remove, the dataset's next run will.
func (t *transaction) removeLostDrafts(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second) // A stopping worker waits little longer.
	defer cancel()
	if t.Drafter != nil && t.State.Workspace != "" && t.hasEnded(ctx, t.State.Workspace) {
		_, _ = t.removeEndedWorkspaces(ctx)
	}
}

func (d *Dataset) cleanupError(err error) error {
	switch {
	case err == nil:
		return nil
	case !store.IsS3(d.Config.Warehouse):
		return fmt.Errorf("removing the drafts of table files: %w", err)
	case d.Drafter != nil:
		return fault.New(fault.Classify(err), "removing the drafts of table files: %w; "+
			"give the role all of deploy/iam/local.json, in a warehouse bucket without Object Lock or MFA delete, and run again", err)
	}
	return fault.New(fault.Classify(err), "removing the temporary tables and copies through which Athena read raw logs: %w; "+
		"give the role all of deploy/iam/compact.json, and run again", err)
}

// hasEnded is false if a state file cannot be read. That day's own run reports why.
func (d *Dataset) hasEnded(ctx context.Context, workspace engine.Workspace) bool {
	info, valid := workspace.Info()
	switch {
	case !valid:
		return !d.mayReadManifests(ctx)
	case info.Private:
		return time.Since(info.Made) > privateLifetime
	}
	stored, err := d.States.Load(ctx, info.Day)
	switch {
	case err != nil:
		return false
	case stored.Workspace != workspace:
		return true
	case stored.Intent.NeedsWorkspace() || time.Since(info.Made) < sharedLifetime:
		return false
	}
	stored.Workspace = ""
	return d.States.Save(ctx, stored, cost.Cost{}) == nil
}

// mayReadManifests reports whether some day has an unfinished query with no workspace, as the first release's are.
func (d *Dataset) mayReadManifests(ctx context.Context) bool {
	days, err := d.States.Days(ctx)
	return err != nil || slices.ContainsFunc(days, func(day calendar.Day) bool {
		stored, err := d.States.Load(ctx, day)
		return err != nil || stored.Intent.MayRun() && stored.Workspace == ""
	})
}
