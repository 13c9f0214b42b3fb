package day_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/project"
	"github.com/daybook/daybook/internal/retention"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

// expireOn runs ExpireRaw with --delete and an age of 30 days, some days after Day began.
func expireOn(b *Bed, daysLater int, in workflows.ExpireInput) workflows.ExpireResult {
	b.T.Helper()
	in.Dataset, in.OlderThanDays, in.Delete = Name, 30, true
	env := b.Workflows()
	env.SetStartTime(Day.Add(daysLater).Start().Add(time.Hour))
	env.ExecuteWorkflow(workflows.ExpireRaw, in)
	var result workflows.ExpireResult
	Must(b.T, env.GetWorkflowResult(&result))
	return result
}

func expireOld(b *Bed) retention.Result {
	b.T.Helper()
	return expireOn(b, 31, workflows.ExpireInput{}).Days[0]
}

type keptFor map[day.SkipReason]int

func wantExpired(t *testing.T, got retention.Result, expired int, kept keptFor) {
	t.Helper()
	reasons := keptFor{}
	for _, k := range got.Kept {
		reasons[k.Reason] += k.Objects
	}
	if got.Error != "" || got.ExpiredObjects != expired || !maps.Equal(reasons, kept) {
		t.Fatalf("want %d expired and %v kept: %+v", expired, kept, got)
	}
}

func wantRawKeys(b *Bed, want ...string) {
	b.T.Helper()
	var keys []string
	for o, err := range b.Raw.List(b.T.Context(), "", nil) {
		Must(b.T, err)
		keys = append(keys, o.Key)
	}
	slices.Sort(keys)
	if slices.Sort(want); !slices.Equal(keys, want) {
		b.T.Fatalf("the source holds %q, want %q", keys, want)
	}
}

func TestAnExpiredDayStaysComplete(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), Lines(1, 5))
	b.Put(Key(2)+".gz", Gzip(Lines(2, 3)))
	wantComplete(t, b.Run(), 8, 8)
	rows := b.RawRows()

	if got := expireOn(b, 30, workflows.ExpireInput{}); got.YoungDays != 1 || len(got.Days) != 0 {
		t.Fatalf("a day that ended 29 days ago: %+v", got)
	}
	young, err := retention.Day(t.Context(), b.Project, retention.Request{Dataset: Name, Day: Day, Before: Day, Delete: true})
	Must(t, err)
	wantExpired(t, young, 0, keptFor{retention.Young: 2})
	wantRawKeys(b, Key(1), Key(2)+".gz")

	got := expireOld(b)
	wantExpired(t, got, 2, nil)
	wantRawKeys(b)
	state, err := b.Dataset.States.Load(t.Context(), Day)
	Must(t, err)
	if got.Queries != queriesOn(b, 1) || got.BytesScanned == 0 || len(state.Expiries) != 1 || state.Expiries[0].Objects != 2 || state.Expiries[0].Finished.IsZero() {
		t.Fatalf("want one count of the table and one finished record: %+v, %+v", got, state.Expiries)
	}
	wantComplete(t, status(b), 0, 8)
	again := b.Run()
	if wantComplete(t, again, 0, 8); again.Cost != (cost.Cost{}) {
		t.Fatalf("the next run: %+v", again)
	}
	wantComplete(t, audit(b), 0, 8)
	wantComplete(t, replace(b), 0, 8)
	b.RequireRows(rows)

	b.Put(Key(1), Lines(9, 2))
	wantState(t, replace(b), day.Failed, "the expired object of that name")
	b.RequireRows(rows)
}

func TestExpireLeavesWhatIsLateChangedUndatedOrUnplanned(t *testing.T) {
	b := newBed(t)
	for n := 1; n <= 3; n++ {
		b.Put(Key(n), Lines(uint64(n), 2))
	}
	b.Put("access.log", Lines(4, 2))
	wantComplete(t, b.Run(), 8, 8)
	b.Put(Key(2), slices.Concat(Lines(2, 2), Lines(5, 1)))
	b.Put(Key(6), Lines(6, 2))

	planned := expireOn(b, 31, workflows.ExpireInput{DryRun: true, StorePlan: true}).Days[0]
	wantExpired(t, planned, 0, keptFor{day.SkipChanged: 1, day.SkipUnread: 1, day.SkipUndated: 1})
	wantRawKeys(b, Key(1), Key(2), Key(3), Key(6), "access.log")

	// The run proves two objects that the plan did not show.
	wantComplete(t, b.Run(), 3, 11)
	b.Put(Key(3), Lines(7, 3))
	got := expireOn(b, 31, workflows.ExpireInput{Plans: map[calendar.Day]string{Day: planned.Plan}}).Days[0]
	wantExpired(t, got, 1, keptFor{day.SkipChanged: 1, retention.Unplanned: 2, day.SkipUndated: 1})
	wantRawKeys(b, Key(2), Key(3), Key(6), "access.log")
}

func TestExpireLeavesADayWhoseTableLacksRows(t *testing.T) {
	b := newBed(t)
	b.RemoveFile(twoRuns(t, b))
	wantExpired(t, expireOld(b), 0, keptFor{day.SkipTable: 2})
	wantRawKeys(b, Key(1), Key(2))
}

func TestExpireAndOtherWorkOnTheDay(t *testing.T) {
	b := newBed(t)
	ctx := t.Context()
	b.Put(Key(1), Lines(1, 5))
	wantComplete(t, b.Run(), 5, 5)
	rows := b.RawRows()

	overtaken, err := b.Dataset.OpenRetentionCheck(ctx, Day)
	Must(t, err)
	Must(t, overtaken.CheckTable(ctx))
	rebuild, err := b.Dataset.EnsurePartitions(ctx, Day, day.Options{Replace: true})
	Must(t, err)
	insert(b, rebuild)
	if _, err := overtaken.Begin(ctx, overtaken.Objects(), true, false); err == nil || fault.Classify(err) != fault.Contended {
		t.Fatalf("beginning after another's write: %v", err)
	}
	wantExpired(t, expireOld(b), 0, keptFor{day.SkipBusy: 1})
	Must(t, b.Dataset.GiveUp(ctx, Day, "test", rebuild.Fingerprint.Staging, &fault.Error{Kind: fault.Failed, Err: os.ErrClosed}))
	wantExpired(t, expireOld(b), 0, keptFor{day.SkipProblem: 1})
	wantComplete(t, b.Run(), 0, 5)

	// A rebuild that has only been planned has left no mark, so the object goes from under it.
	rebuild, err = b.Dataset.EnsurePartitions(ctx, Day, day.Options{Replace: true})
	Must(t, err)
	wantExpired(t, expireOld(b), 1, nil)
	if err = b.Dataset.Insert(ctx, Day, rebuild.Fingerprint, rebuild.Parts[0], "test"); err == nil {
		_, err = b.Dataset.Verify(ctx, Day, rebuild.Fingerprint, rebuild.Parts)
	}
	if err == nil || fault.Classify(err) != fault.Stale {
		t.Fatalf("the rebuild went on without its object: %v", err)
	}
	b.RequireRows(rows)
}

func addDataset(b *Bed, name, source, settings string) {
	b.T.Helper()
	text, err := os.ReadFile(b.ConfigPath)
	Must(b.T, err)
	text = append(text, "  "+name+": {format: s3access, source: "+strconv.Quote(source)+settings+"}\n"...)
	Must(b.T, os.WriteFile(b.ConfigPath, text, 0o644))
	b.Project, err = project.Open(b.ConfigPath)
	Must(b.T, err)
}

func TestExpireWaitsForEveryDatasetThatReadsAnObject(t *testing.T) {
	b := newBed(t)
	shared, excluded, dated := "sub/"+Key(1), "sub/"+Key(2), string(Day)+"/log"
	for n, key := range []string{shared, excluded, dated, "subway/" + Key(3)} {
		b.Put(key, Lines(uint64(n), 2))
	}
	wantComplete(t, b.Run(), 8, 8)
	addDataset(b, "nested", b.Raw.URL("sub"), ", exclude: ["+Key(2)+"]")
	addDataset(b, "dateless", b.Raw.URL(string(Day)), "")
	wantExpired(t, expireOld(b), 2, keptFor{day.SkipUnread: 1, day.SkipUndated: 1})
	wantRawKeys(b, shared, dated)

	runNested := func() { wantComplete(t, b.RunDay(workflows.DayInput{Dataset: "nested", Day: string(Day)}), 2, 2) }
	runNested()
	nested, err := b.Project.Dataset(t.Context(), "nested")
	Must(t, err)
	files, err := nested.Table.Files(t.Context(), Day)
	Must(t, err)
	b.RemoveFile(files[0].Key)
	wantExpired(t, expireOld(b), 0, keptFor{day.SkipTable: 1, day.SkipUndated: 1})
	runNested()
	wantExpired(t, expireOld(b), 1, keptFor{day.SkipUndated: 1})
	wantRawKeys(b, dated)
}

func TestExpireLeavesWhatLinksLeadTo(t *testing.T) {
	b := Local(t)
	outside, other := t.TempDir(), t.TempDir()
	Must(t, os.WriteFile(filepath.Join(outside, Key(1)), Lines(1, 2), 0o644))
	Must(t, os.Symlink(outside, b.Raw.URL("mounted")))
	b.Put(Key(2), Lines(2, 2))
	Must(t, os.Symlink(Key(2), b.Raw.URL("latest.log")))
	b.Put("lent/"+Key(3), Lines(3, 2))
	Must(t, os.Symlink(b.Raw.URL("lent"), filepath.Join(other, "borrowed")))
	b.Put(Key(4), Lines(4, 2))
	wantComplete(t, b.Run(), 8, 8)
	addDataset(b, "other", other, "")
	wantExpired(t, expireOld(b), 1, keptFor{retention.Linked: 3})
	wantRawKeys(b, "mounted/"+Key(1), Key(2), "latest.log", "lent/"+Key(3))
}
