// Package day is the procedure for one day: plan it, insert it, verify it. It also tells edits and expiry what a day holds.
// Each step can be killed, repeated or raced at any point. None of them knows Temporal or an engine's SQL.
package day

import (
	"context"
	"slices"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/source/keys"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store/archive"
	"github.com/daybook/daybook/internal/table"
)

// Source lists what a table is made from.
type Source interface {
	// List returns a day's objects, sorted by name.
	List(ctx context.Context, day calendar.Day) (source.Listing, error)
	// Days returns the days that have objects, and a message for each file that fits none.
	Days(ctx context.Context) (days []calendar.Day, unmatched []string, err error)
	URL(key string) string
}

// Dataset joins a source, the engine that loads it, its table and their records.
type Dataset struct {
	Config    *config.Dataset
	Source    Source
	Lines     *source.Source   // The same source, if its objects are log files that Go can read; otherwise nil.
	EventTime schema.EventTime // Blank if the rows do not say when they happened.
	// Archives has the raw objects that were packed before they expired. It is nil for a user's own tables.
	Archives *archive.Store
	Engine   engine.Engine
	// Drafter is the same engine, if it reads the objects itself; otherwise nil.
	Drafter engine.Drafter
	// Local is the engine in this process, whichever one loads. It is nil for a user's own tables.
	Local engine.InProcess
	// Editor lets the statements that edit the table name its deleted rows. It is nil for a user's own tables.
	Editor engine.TombstoneStager
	// Workspaces has each engine that may have left some in the warehouse, since a config can change its engine.
	Workspaces []engine.WorkspaceKeeper
	// Erasures has the requests that stand, and MaskKey fetches the key. Both are nil for a user's own tables.
	Erasures *state.Erasures
	MaskKey  func(context.Context) (privacy.Key, error)
	// Scopes say where each dataset of the config has its logs, since a request reaches all that read the same.
	Scopes map[string]keys.Scope
	state.Lock
}

// Days returns, in order, every day that has raw objects or once had, and a message for each file that fits no day.
func (d *Dataset) Days(ctx context.Context) (days []calendar.Day, unmatched []string, err error) {
	if _, err := d.standing(ctx); err != nil {
		return nil, nil, err
	}
	days, unmatched, err = d.Source.Days(ctx)
	if err != nil {
		return nil, nil, err
	}
	stored, err := d.Table.Days(ctx)
	if err != nil {
		return nil, nil, err
	}
	days = calendar.SortedSet(append(days, stored...))

	// A day whose objects and files have both gone must not drop out of sight.
	recorded, err := d.States.Days(ctx)
	if err != nil {
		return nil, nil, err
	}
	var lost []calendar.Day
	for _, day := range recorded {
		if _, found := slices.BinarySearch(days, day); found {
			continue
		}
		state, err := d.States.Load(ctx, day)
		if err != nil || state.Problem != nil || state.Receipt != nil && state.Receipt.Objects > 0 {
			lost = append(lost, day) // The day's own run reports a state that does not load.
		}
	}
	return calendar.SortedSet(append(days, lost...)), unmatched, nil
}

// CheckFormat fails if the source as a whole is not of the dataset's format.
func (d *Dataset) CheckFormat(ctx context.Context) error {
	if d.Lines == nil {
		return nil
	}
	return d.Lines.CheckAll(ctx)
}

// Inspect compares the tables that daybook made for the dataset with its config, and changes nothing.
func (d *Dataset) Inspect(ctx context.Context) (table.Inspection, error) {
	return d.Table.(table.Dataset).Inspect(ctx)
}
