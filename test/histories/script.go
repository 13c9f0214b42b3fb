// Package histories drives the workflows down each of their paths with scripted activities.
// Tests assert on the outcomes, and the recorder stores the histories that later versions must replay.
package histories

import (
	"context"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"

	"github.com/daybook/daybook/activities"
	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/retention"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/workflows"
)

// The datasets, each of which behaves as its name says.
const (
	Smooth       = "smooth"
	Proven       = "proven"
	TooBig       = "too_big" // Only single objects fit.
	NeverFits    = "never_fits"
	StaleOnce    = "stale_once"
	MissingOnce  = "missing_once"
	Missing      = "missing"
	Doubled      = "doubled"
	Denied       = "denied"
	Hangs        = "hangs" // Until it is cancelled.
	OneProven    = "one_proven"
	Costly       = "costly"    // See CostOf.
	Throttled    = "throttled" // In January.
	OneBadDay    = "one_bad_day"
	StaleRebuild = "stale_rebuild"
	Ticked       = "ticked"       // Its first pass leaves small files.
	Spread       = "spread"       // Each object is a batch, and they are parsed at once.
	SpreadFails  = "spread_fails" // One cannot be parsed, while the others hang.
)

// Objects is how many objects each scripted day has, with one row in each.
const Objects = 4

// Script stands in for the activities.
type Script struct {
	mu    sync.Mutex
	calls map[string]int
}

// Register adds the real workflows and a new script to a worker.
func Register(registry worker.Registry) *Script {
	s := &Script{calls: map[string]int{}}
	RegisterWorkflows(registry)
	registry.RegisterActivityWithOptions(s, activity.RegisterOptions{SkipInvalidStructFunctions: true})
	return s
}

// RegisterWorkflows adds every workflow to a worker or a replayer.
func RegisterWorkflows(registry interface{ RegisterWorkflow(any) }) {
	registry.RegisterWorkflow(workflows.CompactDay)
	registry.RegisterWorkflow(workflows.CompactDays)
	registry.RegisterWorkflow(workflows.CompactScheduled)
	registry.RegisterWorkflow(workflows.CompactTick)
	registry.RegisterWorkflow(workflows.ExpireRaw)
	registry.RegisterWorkflow(workflows.EditTable)
	registry.RegisterWorkflow(workflows.ConvertDataset)
	registry.RegisterWorkflow(workflows.VacuumTable)
	registry.RegisterWorkflow(workflows.EraseRows)
}

// Calls returns how often an activity has run for a dataset.
func (s *Script) Calls(activity, dataset string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[activity+dataset]
}

func (s *Script) count(activity, dataset string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[activity+dataset]++
	return s.calls[activity+dataset]
}

func fail(kind fault.Kind) error {
	return temporal.NewNonRetryableApplicationError("scripted "+string(kind), string(kind), nil, cost.Cost{Queries: 1})
}

func complete(in activities.DayRef) day.Result {
	return day.Result{Dataset: in.Dataset, Day: in.Day, State: day.Complete, Objects: Objects, SourceRows: Objects, TargetRows: Objects}
}

// ListDays gives three days.
func (s *Script) ListDays(context.Context, string) (activities.DaysOutput, error) {
	return activities.DaysOutput{Days: calendar.Range("2024-01-01", "2024-01-03")}, nil
}

// FindProven finds the second day proven, for the dataset that has one.
func (s *Script) FindProven(_ context.Context, in activities.ProvenInput) ([]day.Result, error) {
	if in.Dataset != OneProven {
		return nil, nil
	}
	return []day.Result{complete(activities.DayRef{Dataset: in.Dataset, Day: in.Days[1]})}, nil
}

// EnsurePartitions plans one batch, unless the dataset is spread.
func (s *Script) EnsurePartitions(_ context.Context, in activities.PlanInput) (out activities.PlanOutput, err error) {
	s.count("EnsurePartitions", in.Dataset)
	switch in.Dataset {
	case Proven:
		out.Proven = new(complete(in.DayRef))
	case StaleRebuild:
		out.Parts, out.Fingerprint.Staging = []day.Part{{Span: state.Span{Batch: "batch", To: Objects}}}, "staging"
	case Spread, SpreadFails:
		for i := range Objects {
			out.Parts = append(out.Parts, day.Part{Span: state.Span{Batch: "batch", From: i, To: i + 1}, Spread: true})
		}
	default:
		out.Parts = []day.Part{{Span: state.Span{Batch: "batch", To: Objects}}}
	}
	return out, nil
}

// CostOf returns what a day of the costly dataset scans.
func CostOf(day calendar.Day) cost.Cost {
	if day == "2024-01-01" {
		return cost.Cost{BytesScanned: 500}
	}
	return cost.Cost{BytesScanned: 100}
}

// Parse returns only once all of the day's have begun.
func (s *Script) Parse(ctx context.Context, in activities.InsertInput) (cost.Reading, error) {
	s.count("Parse", in.Dataset)
	for s.Calls("Parse", in.Dataset) < Objects && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	switch {
	case in.Dataset == Spread:
		return cost.Reading{Cost: cost.Gets(1)}, ctx.Err()
	case in.Part.From == 1:
		return cost.Reading{}, fail(fault.Failed)
	}
	return cost.Reading{}, hang(ctx)
}

// Insert fails as the dataset's name says.
func (s *Script) Insert(ctx context.Context, in activities.InsertInput) (cost.Reading, error) {
	switch n := s.count("Insert", in.Dataset); {
	case in.Dataset == NeverFits, in.Dataset == TooBig && in.Part.To-in.Part.From > 1:
		return cost.Reading{}, fail(fault.TooBig)
	case in.Dataset == Spread && len(in.With) != Objects-1:
		return cost.Reading{}, fail(fault.Failed)
	case (in.Dataset == StaleOnce || in.Dataset == StaleRebuild) && n == 1:
		return cost.Reading{}, fail(fault.Stale)
	case in.Dataset == Denied, in.Dataset == OneBadDay && in.Day == "2024-01-02":
		return cost.Reading{}, fail(fault.Failed)
	case in.Dataset == Throttled && in.Day < "2024-02":
		return cost.Reading{Throttled: 1}, nil
	case in.Dataset == Costly:
		spent := CostOf(in.Day)
		if !in.Budget.Covers(spent) {
			return cost.Reading{}, fail(fault.OverBudget)
		}
		return cost.Reading{Cost: spent}, nil
	case in.Dataset == Hangs:
		return cost.Reading{}, hang(ctx)
	}
	return cost.Reading{Cost: cost.Cost{Queries: 1}}, nil
}

func hang(ctx context.Context) error {
	for ctx.Err() == nil {
		activity.RecordHeartbeat(ctx)
		time.Sleep(10 * time.Millisecond)
	}
	return ctx.Err()
}

// Verify counts the objects of the parts that it is given.
func (s *Script) Verify(_ context.Context, in activities.VerifyInput) (verdict activities.VerifyOutput, err error) {
	verdict.Result = complete(in.DayRef)
	verdict.TargetRows = 0
	for _, part := range in.Parts {
		verdict.TargetRows += int64(part.To - part.From)
	}
	if n := s.count("Verify", in.Dataset); in.Dataset == Missing || in.Dataset == Doubled || in.Dataset == MissingOnce && n == 1 {
		verdict.State, verdict.Error, verdict.Curable = day.Mismatch, "scripted mismatch", in.Dataset != Doubled
	}
	verdict.Unmerged = in.Dataset == Ticked && s.Calls("Verify", in.Dataset) == 1
	return verdict, nil
}

// ListRawDays gives more days than expire at once.
func (s *Script) ListRawDays(context.Context, activities.RawDaysInput) (activities.RawDaysOutput, error) {
	return activities.RawDaysOutput{Days: calendar.Range("2024-01-01", "2024-01-06")}, nil
}

// ExpireDay fails for the bad day.
func (s *Script) ExpireDay(_ context.Context, in retention.Request) (retention.Result, error) {
	if in.Dataset == OneBadDay && in.Day == "2024-01-02" {
		return retention.Result{}, fail(fault.Failed)
	}
	return retention.Result{Dataset: in.Dataset, Day: in.Day}, nil
}

// FindOlderDays gives the day before the look-back.
func (s *Script) FindOlderDays(_ context.Context, in activities.RotationInput) ([]calendar.Day, error) {
	return []calendar.Day{in.First.Add(-1)}, nil
}

// Upkeep only counts.
func (s *Script) Upkeep(_ context.Context, in activities.UpkeepInput) ([]calendar.Day, error) {
	s.count("Upkeep", in.Dataset)
	return nil, nil
}

// GiveUp only counts.
func (s *Script) GiveUp(_ context.Context, in activities.GiveUpInput) error {
	s.count("GiveUp", in.Dataset)
	return nil
}
