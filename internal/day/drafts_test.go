package day_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/engine"
	. "github.com/daybook/daybook/test/testbed"
)

const oneObjectABatch = "batch_size: 1"

// spreadBed has three objects of 10 rows, and a plan with a part for each.
func spreadBed(t *testing.T, settings ...string) (*Bed, day.Plan) {
	b := newBed(t, append(settings, oneObjectABatch)...)
	if b.Dataset.Drafter == nil {
		t.Skip("only the local engine writes drafts")
	}
	for i := range 3 {
		b.Put(Key(i), Lines(uint64(i), 10))
	}
	return b, plan(b)
}

func parse(b *Bed, p day.Plan) {
	b.T.Helper()
	for _, part := range p.Parts {
		require.True(b.T, part.Spread)
		Must(b.T, b.Dataset.Parse(b.T.Context(), Day, p.Fingerprint, part))
	}
}

func publish(b *Bed, p day.Plan) {
	b.T.Helper()
	Must(b.T, b.Dataset.InsertAll(b.T.Context(), Day, p.Fingerprint, p.Parts, "test"))
}

func drafts(b *Bed) (keys []string) {
	for file, err := range b.Warehouse.List(b.T.Context(), "_daybook/drafts/", nil) {
		Must(b.T, err)
		keys = append(keys, file.Key)
	}
	return keys
}

func TestParsedBatchesArePublishedWithoutAnotherRead(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		b, p := spreadBed(t, kind)
		parse(b, p)
		require.Empty(t, b.Files(), "no reader sees a draft")

		ctx, meter := cost.Attach(t.Context())
		writes := 0
		counting := meddle(b, meddler{afterWrite: func() { writes++ }})
		counting.Engine = b.Dataset.Engine
		Must(t, counting.InsertAll(ctx, Day, p.Fingerprint, p.Parts, "test"))
		require.Zero(t, meter.Read().BytesScanned)
		require.Equal(t, 1, writes)

		verdict, err := b.Dataset.Verify(ctx, Day, p.Fingerprint, p.Parts)
		Must(t, err)
		wantState(t, verdict.Result, day.Complete)
		require.Equal(t, verdict.TableBytes, meter.Read().BytesScanned, "only the table is read")
		require.Empty(t, drafts(b))
		b.RequireExact()
	})
}

func TestSpreadDayTakesLateGrownAndRebuiltObjects(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		b, _ := spreadBed(t, kind)
		wantComplete(t, b.Run(), 30, 30)
		b.Put(Key(1), append(Lines(1, 10), Lines(7, 2)...))
		b.Put(Key(3), Lines(3, 4))
		b.Put(Key(4), Lines(4, 4))
		wantComplete(t, b.Run(), 10, 40)
		b.RequireExact()
		rows := b.RawRows()
		b.Remove(Key(0))
		wantState(t, replace(b), day.Complete)
		b.RequireRows(rows)
		require.Empty(t, drafts(b))
	})
}

func TestDraftIsNotPublishedOnceTheTableHasItsRows(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		b, p := spreadBed(t, kind)
		parse(b, p)
		leaveRows(t.Context(), b)
		publish(b, p)
		b.RequireExact()
	})
}

func TestDraftFollowsAClearedColumn(t *testing.T) {
	b, _ := spreadBed(t)
	wantComplete(t, b.Run(), 30, 30)
	b.Put(Key(3), Lines(3, 4))
	b.Put(Key(4), Lines(4, 4))
	p := plan(b)
	parse(b, p)
	stored, err := b.Dataset.States.Load(t.Context(), Day)
	Must(t, err)
	stored.Edits.Cleared = []string{"requestid"} // As an edit leaves it that dies before it ends the workspace.
	Must(t, b.Dataset.States.Save(t.Context(), stored, cost.Cost{}))
	publish(b, p)
	b.RequireSelect("SELECT count(*), count(requestid) FROM "+b.Table(), "38,30")
}

func TestDraftOfAnOlderConfigIsNotPublished(t *testing.T) {
	b := newBed(t, withColumns(narrowColumns, oneObjectABatch)...)
	if b.Dataset.Drafter == nil {
		t.Skip("only the local engine writes drafts")
	}
	b.Put(oldObject, []byte(`{"id":1,"who":"a","size":10}`))
	b.Put(newObject, []byte(newLines))
	parse(b, plan(b))
	b.Configure(withColumns(wideColumns, oneObjectABatch)...)
	wantComplete(t, b.Run(), 2, 2)
	wantRows(b, "1,a,10,NULL", "3,c,30,z")
}

func TestDraftWhoseFilesWereLostIsWrittenAgain(t *testing.T) {
	b, p := spreadBed(t)
	publish(b, p)
	b.RemoveFile(b.Files()[0].Key)
	publish(b, p)
	b.RequireExact()
}

func TestNoDraftOutlivesItsRun(t *testing.T) {
	t.Run("that gave up", func(t *testing.T) {
		b, p := spreadBed(t)
		parse(b, p)
		require.NotEmpty(t, drafts(b))
		Must(t, b.Dataset.GiveUp(t.Context(), Day, "test", "", nil))
		require.Empty(t, drafts(b))
	})
	t.Run("that was frozen until another had finished", func(t *testing.T) {
		b, p := spreadBed(t)
		frozen := meddle(b, meddler{beforePrepare: func() error {
			wantComplete(t, b.Run(), 30, 30)
			return nil
		}})
		Must(t, frozen.Parse(t.Context(), Day, p.Fingerprint, p.Parts[0]))
		require.Empty(t, drafts(b))
		b.RequireExact()
	})
}

func TestOldWorkspaceStaysWhileAStoredWriteMovesItsFiles(t *testing.T) {
	b, p := spreadBed(t)
	stored, err := b.Dataset.States.Load(t.Context(), Day)
	Must(t, err)
	stored.Workspace = engine.Workspace("20240101_" + time.Now().AddDate(0, 0, -9).Format("20060102t150405") + "_saaaaaaaa")
	Must(t, b.Dataset.States.Save(t.Context(), stored, cost.Cost{}))
	dying := meddle(b, meddler{beforeBegin: func() error { return errors.New("killed") }})
	require.ErrorContains(t, dying.InsertAll(t.Context(), Day, p.Fingerprint, p.Parts, "dead"), "killed")
	_, err = b.Dataset.Proven(t.Context(), nil, day.Options{}) // It removes the workspaces that have ended.
	Must(t, err)
	plan(b) // It finishes the write.
	b.RequireExact()
}

func TestVacuumRemovesTheDraftsOfATerminatedRun(t *testing.T) {
	b, p := spreadBed(t)
	parse(b, p)
	Must(t, b.Dataset.Insert(t.Context(), Day, p.Fingerprint, p.Parts[0], "terminated"))
	ended := "_daybook/drafts/" + Name + "/" + string(engine.NewWorkspace(Day.Add(1))) + "/x/1.parquet"
	Must(t, b.Warehouse.Put(t.Context(), ended, nil))
	b.Vacuum(Name)
	require.Empty(t, drafts(b))
	wantComplete(t, b.Run(), 20, 30)
}
