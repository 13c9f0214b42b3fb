package retention_test

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/retention"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/store/archive"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

const archiveFolder = "_daybook/archives/" + Name + "/" + string(Day) + "/"

var archiveAndDelete = retention.Request{Dataset: Name, Day: Day, Before: Day.Add(1), Delete: true, Archive: true}

// contents returns what lies under a prefix, by key.
func contents(b *Bed, in store.Store, prefix string) map[string]string {
	b.T.Helper()
	found := map[string]string{}
	for o, err := range in.List(b.T.Context(), prefix, nil) {
		Must(b.T, err)
		data, _, err := in.Get(b.T.Context(), o.Key)
		Must(b.T, err)
		found[o.Key] = string(data)
	}
	return found
}

func wantState(b *Bed, got day.Result, state day.State, inError string) {
	b.T.Helper()
	require.Equal(b.T, state, got.State, got.Error)
	require.Contains(b.T, got.Error, inError)
}

// load gives the bed two objects, and returns them.
func load(b *Bed) map[string]string {
	b.T.Helper()
	b.Put("a/"+Key(1), Lines(1, 5))
	b.Put(Key(2)+".gz", Gzip(Lines(2, 3)))
	wantState(b, b.Run(), day.Complete, "")
	return contents(b, b.Raw, "")
}

func expire(b *Bed, request retention.Request) retention.Result {
	b.T.Helper()
	result, err := retention.Day(b.T.Context(), b.Project, request)
	Must(b.T, err)
	return result
}

func restore(b *Bed, to string, objects ...string) (retention.Restored, error) {
	return retention.Restore(b.T.Context(), b.Project, retention.RestoreRequest{Dataset: Name, Day: Day, To: to, Objects: objects})
}

// restored returns all that the archive gives back.
func restored(b *Bed) map[string]string {
	b.T.Helper()
	dir := b.T.TempDir()
	result, err := restore(b, dir)
	Must(b.T, err)
	require.Empty(b.T, result.Errors)
	return contents(b, store.NewFolder(dir), "")
}

func archiveFiles(b *Bed, suffix string) []string {
	keys := slices.Sorted(maps.Keys(contents(b, b.Warehouse, archiveFolder)))
	return slices.DeleteFunc(keys, func(key string) bool { return !strings.HasSuffix(key, suffix) })
}

func audit(b *Bed) day.Result { return b.Dataset.Audit(b.T.Context(), Day) }

func replace(b *Bed) day.Result {
	return b.RunDay(workflows.DayInput{Dataset: Name, Day: string(Day), Replace: true})
}

func TestRealSamplesComeBack(t *testing.T) {
	for _, format := range []string{"s3access", "alb", "nlb", "elb", "cloudfront", "vpcflow", "cloudtrail", "waf"} {
		t.Run(format, func(t *testing.T) {
			paths, _ := filepath.Glob(filepath.Join("..", "..", "..", "shared", "samples", format, "*"))
			if len(paths) == 0 {
				t.Skip("no samples beside the repository")
			}
			b := Local(t, "format: "+format)
			for _, path := range paths {
				data, err := os.ReadFile(path)
				Must(t, err)
				b.Put("2024/01/01/"+filepath.Base(path), data)
			}
			want := contents(b, b.Raw, "")
			wantState(b, b.Run(), day.Complete, "")
			require.Equal(t, len(paths), expire(b, archiveAndDelete).ExpiredObjects)
			require.Empty(t, contents(b, b.Raw, ""))
			require.Equal(t, want, restored(b))
			wantState(b, audit(b), day.Complete, "")

			if _, err := exec.LookPath("zstd"); err != nil {
				t.Skip("tar needs zstd")
			}
			dir := t.TempDir()
			Must(t, exec.Command("tar", "--zstd", "-xf", b.Warehouse.URL(archiveFiles(b, ".tar.zst")[0]), "-C", dir).Run())
			require.Equal(t, want, contents(b, store.NewFolder(dir), ""))
		})
	}
}

var errDead = errors.New("the process is dead")

// A dying context fails the nth operation on a folder and every later one, since each asks for Err first.
type dying struct {
	context.Context
	left *atomic.Int64
}

func (d dying) Err() error {
	if d.left.Add(-1) < 0 {
		return errDead
	}
	return nil
}

// mortal adds what a folder does without asking: a move, and the end of an upload.
type mortal struct{ store.Store }

func (m mortal) Move(ctx context.Context, from, to string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return m.Store.Move(ctx, from, to)
}

func (m mortal) Upload(ctx context.Context, key string, fill func(io.Writer) error) error {
	return m.Store.Upload(ctx, key, func(to io.Writer) error { return errors.Join(fill(to), ctx.Err()) })
}

func TestADeathAtAnyOperationLosesNothing(t *testing.T) {
	for n, finished := int64(0), false; !finished; n++ {
		b := Local(t)
		want := load(b)
		b.Dataset.Archives = archive.NewStore(mortal{b.Warehouse}, Name)
		ctx := dying{t.Context(), new(atomic.Int64)}
		ctx.left.Store(n)
		_, _ = retention.Day(ctx, b.Project, archiveAndDelete)
		if finished = ctx.left.Load() >= 0; finished {
			require.Greater(t, n, int64(20), "the operations were not counted")
			t.Log(n, "points")
		}
		if left := contents(b, b.Raw, ""); len(left) < len(want) {
			require.Equal(t, want, restored(b), "death at %d", n)
		}
		wantState(b, audit(b), day.Complete, "")

		// With a late object, the repeat cannot simply write the same file again.
		b.Put(Key(3), Lines(3, 1))
		want[Key(3)] = string(Lines(3, 1))
		wantState(b, b.Run(), day.Complete, "")
		expire(b, archiveAndDelete)
		require.Empty(t, contents(b, b.Raw, ""), "death at %d", n)
		require.Equal(t, want, restored(b), "death at %d", n)
		require.NoDirExists(t, b.Warehouse.URL(archiveFolder+"drafts"))
		held, err := b.Dataset.Archives.Open(t.Context(), Day)
		Must(t, err)
		members := 0
		for _, f := range held.Files {
			members += len(f.Members)
		}
		require.Equal(t, len(want), members, "death at %d", n)
		require.Len(t, archiveFiles(b, ""), 2*len(held.Files), "death at %d", n)
	}
}

func TestRestoreOverwritesNothingAndDoublesNoRows(t *testing.T) {
	b := Local(t)
	want := load(b)
	rows := b.RawRows()
	_, err := restore(b, t.TempDir())
	require.ErrorContains(t, err, "has no archive")
	expire(b, archiveAndDelete)

	target := store.NewFolder(t.TempDir())
	result, err := restore(b, target.URL(""), Key(2))
	Must(t, err)
	require.Equal(t, 1, result.RestoredObjects)
	Must(t, target.Put(t.Context(), "a/"+Key(1), []byte("theirs")))
	result, err = restore(b, target.URL(""))
	Must(t, err)
	require.Equal(t, []int{0, 1, 1}, []int{result.RestoredObjects, result.PresentObjects, len(result.Errors)})
	require.Equal(t, "theirs", contents(b, target, "")["a/"+Key(1)])

	link := filepath.Join(t.TempDir(), "link")
	Must(t, os.Symlink(b.Raw.URL(""), link))
	for to, cause := range map[string]string{
		b.Raw.URL("again"): "would double", filepath.Join(link, "again"): "would double",
		b.Warehouse.URL(Name): "warehouse's own", "gs://bucket": "not a place",
	} {
		_, err = restore(b, to)
		require.ErrorContains(t, err, cause)
	}
	_, err = restore(b, t.TempDir(), "other")
	require.ErrorContains(t, err, "has no object")

	_, err = restore(b, b.Raw.URL(""))
	Must(t, err)
	require.Equal(t, want, contents(b, b.Raw, ""))
	wantState(b, b.Run(), day.Complete, "")
	b.RequireRows(rows)
	require.Equal(t, 2, expire(b, archiveAndDelete).ExpiredObjects)
	require.Len(t, archiveFiles(b, ".tar.zst"), 1)
}

func TestRestoreDoublesNoRowsOfADatasetAboveTheSource(t *testing.T) {
	b := Local(t)
	load(b)
	expire(b, archiveAndDelete)
	b.Configure("# Another dataset follows.\n  above: {source: ., format: s3access}")
	_, err := restore(b, b.Raw.URL("../again"))
	require.ErrorContains(t, err, "a new object of above")
}

func TestAnObjectWhoseLinesAloneAreProvenGoesOnlyIntoAnArchive(t *testing.T) {
	b := Local(t, "transactional: true")
	want := load(b)
	b.Edit("UPDATE access SET remoteip = 'hidden' WHERE day = '2024-01-01'")
	stored, err := b.Dataset.States.Load(t.Context(), Day)
	Must(t, err)
	ledger, err := b.Dataset.States.Ledger(t.Context(), stored)
	Must(t, err)
	for name, entry := range ledger {
		entry.ForgetValues()
		ledger[name] = entry
	}
	Must(t, b.Dataset.States.PutLedger(t.Context(), Day, ledger, stored.Receipt))
	Must(t, b.Dataset.States.Save(t.Context(), stored, cost.Cost{}))

	plain := archiveAndDelete
	plain.Archive = false
	require.Equal(t, day.SkipLinesOnly, expire(b, plain).Kept[0].Reason)
	require.Equal(t, 2, expire(b, archiveAndDelete).ExpiredObjects)
	require.Equal(t, want, restored(b))
	wantState(b, audit(b), day.Complete, "")
}

func TestAnArchiveNeedsNoReceiptsAndOutlivesAllUpkeep(t *testing.T) {
	b := Local(t)
	want := load(b)
	rows := b.RawRows()
	expire(b, archiveAndDelete)
	Must(t, os.RemoveAll(b.Warehouse.URL("_daybook/receipts")))
	require.Equal(t, want, restored(b))

	require.Equal(t, 2, b.Run().UnprovenObjects)
	require.Zero(t, audit(b).UnprovenObjects, "verify reads them from the archive")
	again := replace(b)
	wantState(b, again, day.Complete, "")
	require.Zero(t, again.UnprovenObjects)
	_, err := b.Convert()
	Must(t, err)
	b.Configure("transactional: true")
	b.Vacuum(Name)
	b.RequireRows(rows)
	require.Equal(t, want, restored(b))
}

func TestAnOlderVersionInTheArchiveReplacesNoRows(t *testing.T) {
	b := Local(t)
	load(b)
	expire(b, archiveAndDelete)
	b.Put("a/"+Key(1), slices.Concat(Lines(1, 5), Lines(3, 2)))
	wantState(b, b.Run(), day.Complete, "")
	rows := b.TableRows()
	b.Remove("a/" + Key(1))
	wantState(b, audit(b), day.Complete, "")
	wantState(b, replace(b), day.Complete, "")
	b.RequireRows(rows)
}

func TestARebuildFromTheArchiveMendsTheTableAndRespectsEdits(t *testing.T) {
	b := Local(t)
	load(b)
	rows := b.RawRows()
	expire(b, archiveAndDelete)
	b.RemoveFile(b.Files()[0].Key)
	wantState(b, audit(b), day.Mismatch, "from the archive")
	wantState(b, replace(b), day.Complete, "")
	b.RequireRows(rows)

	b.Edit("ALTER TABLE access CLEAR COLUMN remoteip")
	wantState(b, audit(b), day.Complete, "")
	wantState(b, replace(b), day.Refused, "was edited")
	b.RequireSelect("SELECT count(remoteip) FROM access", "0")
	wantState(b, b.RunDay(workflows.DayInput{Dataset: Name, Day: string(Day), Replace: true, DiscardEdits: true}), day.Complete, "")
	b.RequireSelect("SELECT count(remoteip) > 0 FROM access", "true")
}

func TestVerifyReportsADamagedOrMissingArchive(t *testing.T) {
	b := Local(t)
	load(b)
	expire(b, archiveAndDelete)
	key := archiveFiles(b, ".tar.zst")[0]
	data, _, err := b.Warehouse.Get(t.Context(), key)
	Must(t, err)
	data[len(data)/2]++
	Must(t, b.Warehouse.Put(t.Context(), key, data))
	wantState(b, audit(b), day.Mismatch, "is damaged")
	wantState(b, replace(b), day.Refused, "is damaged")
	result, err := restore(b, t.TempDir())
	Must(t, err)
	require.True(t, result.Damaged)

	b.RemoveFile(key)
	wantState(b, audit(b), day.Mismatch, "is missing")
	b.RemoveFile(archiveFiles(b, "")[0])
	lost := audit(b)
	wantState(b, lost, day.Mismatch, "to give it up remove ")
	wantState(b, replace(b), day.Refused, "is missing")
	_, list, _ := strings.Cut(lost.Error, "to give it up remove ")
	Must(t, os.Remove(list))
	wantState(b, audit(b), day.Complete, "")
	wantState(b, replace(b), day.Complete, "")
}

func TestAStorageClassIsCheckedFirst(t *testing.T) {
	b := Local(t)
	want := load(b)
	for cause, change := range map[string]func(*retention.Request){
		"is a folder":         func(r *retention.Request) { r.StorageClass = "glacier" },
		"not a storage class": func(r *retention.Request) { r.StorageClass = "icy" },
		"is for an archive":   func(r *retention.Request) { r.StorageClass, r.Archive = "GLACIER", false },
	} {
		request := archiveAndDelete
		change(&request)
		_, err := retention.Day(t.Context(), b.Project, request)
		require.ErrorContains(t, err, cause)
	}
	require.Equal(t, want, contents(b, b.Raw, ""))
}
