package day

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/rowhash"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store/archive"
)

// State is where a day stands.
type State string

// The states of a day.
const (
	Complete State = "complete" // Every raw record is in the table exactly once.
	Open     State = "open"     // More objects are expected: no run has listed the day since its end.
	Dropped  State = "dropped"  // The day has left the table for good.
	Empty    State = "empty"    // The day has no objects.
	Pending  State = "pending"  // Some objects are not proven yet; a run will add them.
	Mismatch State = "mismatch" // The table and its source disagree.
	Failed   State = "failed"
	Refused  State = "refused" // The call, the config or the budget did not allow the run. It is never stored.
)

// EndedBy returns the result of a run that an error has ended.
func EndedBy(dataset string, day calendar.Day, kind fault.Kind, message string) Result {
	result := Result{Dataset: dataset, Day: day, State: Failed, Error: message}
	switch kind {
	case fault.Mismatch:
		result.State = Mismatch
	case fault.Usage, fault.Refused, fault.OverBudget:
		result.State, result.Refusal = Refused, kind
	default:
	}
	return result
}

// Troubled reports whether a run that ends so has an error.
func (s State) Troubled() bool { return s == Failed || s == Mismatch || s == Refused }

// Result is a day as the command line prints it and as the workflow returns it.
type Result struct {
	Dataset      string       `json:"dataset"`
	Day          calendar.Day `json:"day"`
	State        State        `json:"state"`
	Objects      int          `json:"objects"`
	SourceRows   int64        `json:"source_rows"`
	TargetRows   int64        `json:"target_rows"`
	UnparsedRows int64        `json:"unparsed_rows"`
	InsertedRows int64        `json:"inserted_rows"` // By this run, like the cost.
	// DeletedRows are in the source, and were taken out of the table by DELETE.
	DeletedRows int64 `json:"deleted_rows,omitempty"`
	// SkippedRows are in the source, and skip_rows keeps them out. WithheldRows do not parse, so they cannot be masked.
	SkippedRows  int64 `json:"skipped_rows,omitempty"`
	WithheldRows int64 `json:"withheld_rows,omitempty"`
	// ErasedRows are in the source, and were taken out of the table, or kept out, on request.
	ErasedRows int64 `json:"erased_rows,omitempty"`
	// OtherRules means that some rows were loaded under another skip_rows, mask or mask key than the config's.
	OtherRules bool `json:"other_rules,omitempty"`
	// SkippedLines are in the source and are no records: titles, comments, repeated headers, rows of only separators and control messages.
	SkippedLines int64 `json:"skipped_lines,omitempty"`
	// Misfits are the source's values that do not fit their columns' types.
	Misfits engine.Misfits `json:"misfits,omitempty"`
	// InvalidRecords are in the source, and have bytes that are not valid in their encoding.
	InvalidRecords int64   `json:"invalid_records,omitempty"`
	NewKeys        NewKeys `json:"new_keys,omitzero"` // Only a run looks.
	cost.Cost
	// TotalCost is what all runs of the day have spent.
	TotalCost       cost.Cost `json:"total_cost,omitzero"`
	Throttled       int       `json:"throttled,omitempty"` // How many of this run's attempts were.
	PendingObjects  int       `json:"pending_objects,omitempty"`
	UnprovenObjects int       `json:"unproven_objects,omitempty"`
	// LinesOnlyObjects have all their records in the table, but the values of those rows are not proven.
	LinesOnlyObjects int         `json:"lines_only_objects,omitempty"`
	RawBytes         int64       `json:"raw_bytes,omitempty"`
	TableBytes       int64       `json:"table_bytes,omitempty"`
	ChecksumSum      string      `json:"checksum_sum,omitempty"`
	ValueSum         rowhash.Sum `json:"value_sum,omitempty"`
	Error            string      `json:"error,omitempty"`
	archive.Usage                // Only Status and Audit look.
	Activity                     // Only Status looks.
	// Refusal is the kind of error that refused the run.
	Refusal fault.Kind `json:"refusal,omitempty"`
	// Unmatched names the files that belong to no day. They leave the day's state alone but fail the command.
	Unmatched []string `json:"strays,omitempty"`
}

// ResultOf reads a day's result off its state file.
func (d *Dataset) ResultOf(state *state.State) Result {
	deleted := state.Edits.Deleted
	result := Result{Dataset: d.Config.Name, Day: state.Day, State: Pending, TotalCost: state.Spent}
	result.DeletedRows, result.ErasedRows = deleted.Rows-state.Edits.OnRequest, state.Edits.OnRequest
	if state.Edits.Dropped {
		return droppedResult(result, state.Dropped)
	}
	if r := state.Receipt; r != nil {
		result.Objects, result.PendingObjects, result.UnprovenObjects = r.Objects, r.Pending, r.Unproven
		result.SourceRows, result.TargetRows, result.UnparsedRows = r.Records(), max(0, r.Rows-deleted.Rows), max(0, r.Unparsed-deleted.Unparsed)
		result.RawBytes, result.TableBytes, result.SkippedLines = r.RawBytes, r.TableBytes, r.Skipped
		result.SkippedRows, result.WithheldRows, result.OtherRules = r.SkippedRows, r.Withheld, r.HasOtherRules(d.Config.Rules)
		result.Misfits, result.InvalidRecords = r.Misfits, r.Invalid
		if d.Lines != nil {
			result.LinesOnlyObjects = r.LinesOnlyObjects()
		}
		switch {
		case r.Open:
			result.State = Open
		case r.Pending > 0 || r.ByCounts || state.Intent != nil || state.Progress != nil || len(r.Updating) > 0:
		case r.Objects == 0:
			result.State = Empty
		default:
			result.State, result.ChecksumSum, result.ValueSum = Complete, r.Sum.String(), r.Values
		}
	}
	if p := state.Problem; p != nil {
		result.State, result.Error, result.ChecksumSum, result.ValueSum = Failed, p.Message, "", 0
		if p.Mismatch {
			result.State = Mismatch
		}
		if p.Objects > 0 {
			result.Objects, result.SourceRows, result.TargetRows = p.Objects, p.SourceRows, p.TargetRows
		}
	}
	return result
}

// Status returns each recorded day as its state file has it, in order. It looks at no data.
func (d *Dataset) Status(ctx context.Context) ([]Result, error) {
	days, err := d.States.Days(ctx)
	if err != nil {
		return nil, err
	}
	var archives map[calendar.Day]archive.Usage
	if d.Archives != nil {
		if archives, err = d.Archives.Usage(ctx); err != nil {
			return nil, err
		}
	}
	results := make([]Result, len(days))
	var group errgroup.Group
	group.SetLimit(32)
	for i, day := range days {
		group.Go(func() error {
			state, err := d.States.Load(ctx, day)
			if err != nil {
				results[i] = Result{Dataset: d.Config.Name, Day: day, State: Failed, Error: err.Error()}
				return ctx.Err()
			}
			if !premature(state) {
				results[i] = d.ResultOf(state)
				results[i].Usage, results[i].Activity = archives[day], d.activityOf(state)
			}
			return nil
		})
	}
	err = group.Wait()
	return slices.DeleteFunc(results, func(r Result) bool { return r.Day == "" }), err
}
