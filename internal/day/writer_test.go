package day_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/table"
	. "github.com/daybook/daybook/test/testbed"
)

// meddler is the real engine, with something happening at one point of a write.
type meddler struct {
	engine.Engine
	beforePrepare                             func() error
	afterPrepare, beforeBegin, beforeAwait    func() error
	afterWrite                                func()
	forgetCounts, forgetTable, failTableCount bool
}

func call(hook func() error) error {
	if hook == nil {
		return nil
	}
	return hook()
}

func (m meddler) PrepareInsert(ctx context.Context, insert engine.Insert) (engine.Prepared, error) {
	if err := call(m.beforePrepare); err != nil {
		return engine.Prepared{}, err
	}
	prepared, err := m.Engine.PrepareInsert(ctx, insert)
	return prepared, errors.Join(err, call(m.afterPrepare))
}

func (m meddler) CountSource(ctx context.Context, batch engine.Batch) (engine.ObjectCounts, error) {
	if m.forgetCounts {
		return engine.ObjectCounts{}, nil
	}
	return m.Engine.CountSource(ctx, batch)
}

func (m meddler) wrote() {
	if m.afterWrite != nil {
		m.afterWrite()
	}
}

type meddledRunner struct {
	engine.Runner
	hooks meddler
}

func (m meddledRunner) Begin(ctx context.Context, query engine.Query) (engine.Query, error) {
	if err := call(m.hooks.beforeBegin); err != nil {
		return query, err
	}
	return m.Runner.Begin(ctx, query)
}

func (m meddledRunner) Await(ctx context.Context, query engine.Query) (table.Outcome, error) {
	if err := call(m.hooks.beforeAwait); err != nil {
		return table.Outcome{}, err
	}
	defer m.hooks.wrote()
	return m.Runner.Await(ctx, query)
}

// meddledTable is where a write that is no query both begins and ends.
type meddledTable struct {
	table.Dataset
	hooks meddler
}

func (m meddledTable) Apply(ctx context.Context, write table.Write) (table.Outcome, error) {
	if err := errors.Join(call(m.hooks.beforeBegin), call(m.hooks.beforeAwait)); err != nil {
		return table.Outcome{}, err
	}
	defer m.hooks.wrote()
	return m.Dataset.Apply(ctx, write)
}

func meddle(b *Bed, m meddler) *day.Dataset {
	d := *b.Dataset
	m.Engine = d.Engine
	d.Engine, d.Runner, d.Table = m, meddledRunner{d.Runner, m}, meddledTable{d.Table.(table.Dataset), m}
	if user, ok := m.Engine.(engine.WorkspaceUser); ok {
		d.Engine = struct {
			meddler
			engine.WorkspaceUser
		}{m, user}
	}
	return &d
}

func TestWriterThatStallsWhileAnotherCompletesAddsNothing(t *testing.T) {
	for name, at := range map[string]func(func() error) meddler{
		"between looking and storing its intent": func(f func() error) meddler { return meddler{afterPrepare: f} },
		"between storing its intent and writing": func(f func() error) meddler { return meddler{beforeBegin: f} },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t)
			b.Put(Key(1), Lines(1, 40))
			p := plan(b)
			stalled := meddle(b, at(func() error {
				wantState(t, b.Run(), day.Complete)
				return nil
			}))
			if err := stalled.Insert(t.Context(), Day, p.Fingerprint, p.Parts[0], "stalled"); err == nil || fault.Classify(err) != fault.Contended {
				t.Errorf("the stalled writer got %v, want to lose the swap", err)
			}
			b.RequireExact()
		})
	}
}

func TestDeadWritersIntentIsFinishedByTheNextRun(t *testing.T) {
	die := func() error { return errors.New("killed") }
	for name, m := range map[string]meddler{"before it began": {beforeBegin: die}, "while it waited": {beforeAwait: die}} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t)
			b.Put(Key(1), Lines(1, 40))
			p := plan(b)
			if meddle(b, m).Insert(t.Context(), Day, p.Fingerprint, p.Parts[0], "dead") == nil {
				t.Fatal("the writer survived")
			}
			wantState(t, status(b), day.Pending)
			wantState(t, audit(b), day.Pending, "under way")
			wantState(t, b.Run(), day.Complete)
			b.RequireExact()
		})
	}
}

func TestOldIntentIsNotSentAgain(t *testing.T) {
	b := newBed(t)
	if b.Dataset.Drafter != nil {
		t.Skip("only Athena's writes rest on a token")
	}
	b.Put(Key(1), Lines(1, 40))
	wantComplete(t, b.Run(), 40, 40)
	// What a crash leaves once Athena has forgotten the token of a query that did run.
	prepared, err := b.Dataset.Engine.PrepareInsert(t.Context(), engine.Insert{Batch: b.Staged(), Fresh: true})
	Must(t, err)
	write := prepared.Write
	stored, err := b.Dataset.States.Load(t.Context(), Day)
	Must(t, err)
	stored.Intent = &state.Intent{At: time.Now().AddDate(0, 0, -1), Write: write}
	Must(t, b.Dataset.States.Save(t.Context(), stored, cost.Cost{}))
	wantComplete(t, b.Run(), 0, 40)
}

func TestOldPlanJoinsOnceTheTableHasChanged(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), Lines(1, 40))
	old := plan(b)
	b.Put(Key(2), Lines(2, 10))
	wantComplete(t, b.Run(), 50, 50)
	insert(b, old)
	b.RequireExact()
	wantState(t, verify(b, old), day.Complete)
}

func TestRepeatedInsertAddsNothing(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), Lines(1, 40))
	b.Put(Key(2), Lines(2, 10))
	p := plan(b)
	half := p.Parts[0]
	half.To = 1
	p.Parts = []day.Part{half, p.Parts[0], p.Parts[0]}
	insert(b, p)
	b.RequireExact()
}

func TestRunsAtOnceEndExact(t *testing.T) {
	b := newBed(t)
	for i := range 5 {
		b.Put(Key(i), Lines(uint64(i), 200))
	}
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			if got := b.Run(); got.State != day.Complete {
				t.Errorf("got %+v", got)
			}
		})
	}
	runs.Wait()
	b.RequireExact()
}

func TestZeroAgainstZeroProvesNothing(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), Lines(1, 40))
	blind := meddle(b, meddler{forgetCounts: true})
	p, err := blind.EnsurePartitions(t.Context(), Day, day.Options{})
	if err == nil { // Only Athena counts the source before the insert.
		_, err = blind.Verify(t.Context(), Day, p.Fingerprint, p.Parts)
	}
	if err == nil || !strings.Contains(err.Error(), "skipped") {
		t.Fatalf("got %v, want the skipped object named", err)
	}
}

// A partition that is dropped under the planning query makes the table look empty.
func TestQueryThatSawNoRowsDoesNotDropTheJoin(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), Lines(1, 40))
	wantComplete(t, b.Run(), 40, 40)
	b.RemoveFile(StateKey)
	p, err := meddle(b, meddler{forgetTable: true}).EnsurePartitions(t.Context(), Day, day.Options{})
	Must(t, err)
	insert(b, p)
	b.RequireExact()
}

func (m meddler) CountTable(ctx context.Context, day calendar.Day, selection engine.Selection) (engine.ObjectCounts, error) {
	if m.failTableCount {
		return nil, errors.New("evicted")
	}
	if m.forgetCounts || m.forgetTable {
		return engine.ObjectCounts{}, nil
	}
	return m.Engine.CountTable(ctx, day, selection)
}

func TestPlansThatCutADayDifferentlyDoubleNothing(t *testing.T) {
	b := newBed(t, "batch_size: 1")
	b.Put(Key(1), Lines(1, 10))
	b.Put(Key(2), Lines(2, 10))
	small := plan(b)
	b.Configure()
	large := plan(b)
	insert(b, small)
	insert(b, large)
	b.RequireExact()
}
