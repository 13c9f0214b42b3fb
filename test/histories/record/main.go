// Command record runs each path of the workflows on the real server and stores its history in a folder.
// Record a new folder when a release changes the workflows, and keep the old ones.
package main

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/daybook/daybook/internal/temporal/embedded"
	"github.com/daybook/daybook/internal/temporal/fleet"
	"github.com/daybook/daybook/test/histories"
	"github.com/daybook/daybook/workflows"
)

const queue = "daybook"

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: record workflows/testdata/NEW_FOLDER")
		os.Exit(2)
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "record:", err)
		os.Exit(1)
	}
}

type recorder struct {
	client client.Client
	script *histories.Script
	folder string
}

func run(ctx context.Context, folder string) (err error) {
	if err := os.Mkdir(folder, 0o755); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "daybook-record-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	server, err := embedded.Open(ctx, embedded.Options{Dir: dir})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	c, err := fleet.Dial(ctx, client.Options{HostPort: server.Address, Identity: "recorder"}, nil)
	if err != nil {
		return err
	}
	defer c.Close()
	w := worker.New(c, queue, worker.Options{Identity: "recorder", MaxHeartbeatThrottleInterval: 100 * time.Millisecond})
	r := recorder{client: c, script: histories.Register(w), folder: folder}
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()
	return r.all(ctx)
}

func (r recorder) all(ctx context.Context) error {
	for _, dataset := range []string{
		histories.Smooth, histories.Proven, histories.TooBig, histories.NeverFits, histories.StaleOnce,
		histories.MissingOnce, histories.Missing, histories.Doubled, histories.Denied, histories.Hangs,
		histories.Spread, histories.SpreadFails, histories.Ticked, histories.StaleRebuild,
	} {
		if err := record(ctx, r, "day-"+dataset, dataset, workflows.CompactDay, workflows.DayInput{Dataset: dataset, Day: "2024-01-01"}); err != nil {
			return err
		}
	}
	for name, in := range map[string]workflows.DaysInput{
		"days-found":     {Dataset: histories.OneBadDay},
		"days-continued": {Dataset: histories.Proven, From: "2024-01-01", To: "2024-07-31"},
		"days-proven":    {Dataset: histories.OneProven},
		"days-throttled": {Dataset: histories.Throttled, From: "2024-01-27", To: "2024-02-04", Parallel: 4},
		"days-budget":    {Dataset: histories.Costly, From: "2024-01-01", To: "2024-01-08", Parallel: 3, Budget: workflows.Budget{Bytes: new(int64(950))}},
		"days-cancelled": {Dataset: histories.Hangs},
	} {
		if err := record(ctx, r, name, in.Dataset, workflows.CompactDays, in); err != nil {
			return err
		}
	}
	scheduled := workflows.ScheduledInput{Dataset: histories.Proven, LookBack: new(1), Expire: &workflows.ScheduledExpiry{OlderThanDays: 30}}
	if err := record(ctx, r, "scheduled", scheduled.Dataset, workflows.CompactScheduled, scheduled); err != nil {
		return err
	}
	if err := record(ctx, r, "tick", histories.Smooth, workflows.CompactTick, workflows.TickInput{Dataset: histories.Smooth}); err != nil {
		return err
	}
	if err := record(ctx, r, "expire", histories.OneBadDay, workflows.ExpireRaw, workflows.ExpireInput{Dataset: histories.OneBadDay, OlderThanDays: 30}); err != nil {
		return err
	}
	return r.edits(ctx)
}

func (r recorder) edits(ctx context.Context) error {
	for _, table := range []string{histories.Smooth, histories.Proven, histories.OneBadDay, histories.Denied, histories.Hangs, histories.Doubled, histories.ManyDays} {
		if err := record(ctx, r, "edit-"+table, table, workflows.EditTable, workflows.EditInput{Table: table}); err != nil {
			return err
		}
	}
	for _, dataset := range []string{histories.Smooth, histories.StaleOnce, histories.OneBadDay, histories.ManyDays} {
		if err := record(ctx, r, "convert-"+dataset, dataset, workflows.ConvertDataset, workflows.ConvertInput{Dataset: dataset}); err != nil {
			return err
		}
	}
	for _, table := range []string{histories.Smooth, histories.Denied} {
		if err := record(ctx, r, "vacuum-"+table, table, workflows.VacuumTable, workflows.VacuumInput{Table: table}); err != nil {
			return err
		}
	}
	for _, id := range []string{histories.Smooth, histories.OneBadDay, histories.Doubled, histories.Denied, histories.Hangs, histories.ManyDays} {
		if err := record(ctx, r, "erase-"+id, id, workflows.EraseRows, workflows.EraseInput{ID: id}); err != nil {
			return err
		}
	}
	return nil
}

func record[In, Out any](ctx context.Context, r recorder, name, dataset string, flow func(workflow.Context, In) (Out, error), in In) error {
	writes := func() int {
		return r.script.Calls("Insert", dataset) + r.script.Calls("ApplyEdit", dataset) + r.script.Calls("EraseDay", dataset)
	}
	before := writes()
	run, err := r.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: name, TaskQueue: queue}, flow, in)
	if err != nil {
		return err
	}
	runID := run.GetRunID()
	if dataset == histories.Hangs {
		for writes() == before {
			time.Sleep(10 * time.Millisecond)
		}
		if err := r.client.CancelWorkflow(ctx, name, runID); err != nil {
			return err
		}
	}
	_ = run.Get(ctx, nil) // Several paths end in an error.

	var recorded history.History
	for events := r.client.GetWorkflowHistory(ctx, name, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		if err != nil {
			return err
		}
		// A sticky queue is named after the machine.
		if queue := event.GetWorkflowTaskScheduledEventAttributes().GetTaskQueue(); queue.GetKind() == enums.TASK_QUEUE_KIND_STICKY {
			queue.Name = "sticky"
		}
		recorded.Events = append(recorded.Events, event)
	}
	return write(filepath.Join(r.folder, name+".json.gz"), &recorded)
}

func write(path string, recorded *history.History) error {
	data, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(recorded)
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	packer := gzip.NewWriter(file)
	_, err = packer.Write(data)
	return errors.Join(err, packer.Close(), file.Close())
}
