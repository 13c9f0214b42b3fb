package iceberg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	icetable "github.com/apache/iceberg-go/table"
	"golang.org/x/sync/errgroup"

	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

const childVariable = "ICETABLE_TEST_CHILD"

// TestMain doubles as a process that commits: its arguments are the warehouse, the step to die at, and files to add.
func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		os.Exit(m.Run())
	}
	steps, _ := strconv.Atoi(os.Args[2])
	f := InFolder(&dyingStore{store.NewFolder(os.Args[1]), steps}, testTable)
	for _, name := range os.Args[3:] {
		if err := f.commit(context.Background(), adding(name, day1)); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}

func child(root string, dieAt int, files ...string) error {
	cmd := exec.Command(os.Args[0], append([]string{root, strconv.Itoa(dieAt)}, files...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), childVariable+"=1"), os.Stderr
	return cmd.Run()
}

// dyingStore kills its process just before or after a write.
type dyingStore struct {
	store.Store
	steps int
}

func (d *dyingStore) step() {
	if d.steps--; d.steps == 0 {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}

func (d *dyingStore) Put(ctx context.Context, key string, data []byte) error {
	d.step()
	defer d.step()
	return d.Store.Put(ctx, key, data)
}

func (d *dyingStore) Delete(ctx context.Context, keys ...string) error {
	d.step()
	defer d.step()
	return d.Store.Delete(ctx, keys...)
}

func wantAbandoned(t *testing.T, f *Table, change table.Commit) {
	t.Helper()
	if err := f.commit(t.Context(), change); !errors.Is(err, errAbandoned) {
		t.Fatalf("got %v, want errAbandoned", err)
	}
}

func TestRacingProcessesCommitEachChangeOnce(t *testing.T) {
	root := t.TempDir()
	f := newTable(t, root)
	all := []string{"a", "b", "c", "d", "e", "f", "g", "h"}
	for _, name := range all {
		stage(t, f, name, day1, 1)
	}
	var group errgroup.Group
	for i := range 4 {
		group.Go(func() error { return child(root, 0, append(all[2*i:len(all):len(all)], all...)...) })
	}
	must(t, group.Wait())
	wantFiles(t, f, all...)
	if n := current(t, f).current.SequenceNumber; n != int64(len(all)) {
		t.Errorf("%d snapshots for %d changes", n, len(all))
	}
}

func TestKillAtEveryStep(t *testing.T) {
	for sequel, check := range map[string]func(t *testing.T, f *Table, committed bool){
		"then a retry, in a copy": func(t *testing.T, f *Table, _ bool) {
			root := t.TempDir()
			must(t, os.CopyFS(root, os.DirFS(f.warehouse.URL(""))))
			f = newTable(t, root)
			commit(t, f, adding("a", day1))
			wantFiles(t, f, "a")
			if hint, err := os.ReadFile(f.warehouse.URL(f.metadataKey(hintName))); string(hint) != "2" {
				t.Errorf("the hint is %q, %v", hint, err)
			}
			if _, err := os.Stat(f.warehouse.URL("staging/a")); err == nil {
				t.Error("the staged file stayed")
			}
		},
		"then another commit, and its owner gives up": func(t *testing.T, f *Table, committed bool) {
			commit(t, f, stage(t, f, "b", day2, 1))
			must(t, f.warehouse.Delete(t.Context(), "staging/a"))
			if committed {
				commit(t, f, adding("a", day1))
				wantFiles(t, f, "a", "b")
				return
			}
			wantAbandoned(t, f, adding("a", day1))
			wantFiles(t, f, "b")
			if _, err := os.Stat(f.dataURL("a")); err == nil {
				t.Error("the abandoned file stayed")
			}
		},
	} {
		t.Run(sequel, func(t *testing.T) {
			outcomes := map[bool]int{}
			for step := 1; ; step++ {
				root := t.TempDir()
				f := newTable(t, root)
				stage(t, f, "a", day1, 1)
				err := child(root, step, "a")
				if err == nil {
					break
				}
				if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.Exited() {
					t.Fatalf("step %d: %v", step, err)
				}
				committed := len(filesOf(t, current(t, f), nil)) > 0
				outcomes[committed]++
				check(t, f, committed)
			}
			if len(outcomes) != 2 {
				t.Errorf("the kills did not fall on both sides of the commit: %v", outcomes)
			}
		})
	}
}

func TestAnAbandonedChangeStaysSoWhenItsObstacleGoes(t *testing.T) {
	f := newTable(t, t.TempDir())
	removal := table.Commit{ID: "removal", Remove: []string{f.dataURL("b")}}
	wantAbandoned(t, f, adding("a", day1))
	wantAbandoned(t, f, removal)
	commit(t, f, stage(t, f, "b", day1, 1))
	wantAbandoned(t, f, stage(t, f, "a", day1, 1))
	wantAbandoned(t, f, removal)
	wantFiles(t, f, "b")
}

// unlockedCatalog relies on its conditional swap alone, as Glue does.
type unlockedCatalog struct{ catalog }

func (u unlockedCatalog) acquire(ctx context.Context) (*Snapshot, func(), error) {
	base, err := u.Load(ctx)
	return base, func() {}, err
}

// overtakenStore lets a rival run just before the first read of a file's footer.
type overtakenStore struct {
	store.Store
	rival func()
}

func (o overtakenStore) Tail(ctx context.Context, key string, n int64) ([]byte, error) {
	o.rival()
	return o.Store.Tail(ctx, key, n)
}

func TestAnOvertakenAttemptLearnsTheOutcome(t *testing.T) {
	for name, rivals := range map[string][]string{"by the same change": {"a"}, "by another": {"b"}, "by both": {"a", "b"}} {
		t.Run(name, func(t *testing.T) {
			f := newTable(t, t.TempDir())
			slow := InFolder(overtakenStore{f.warehouse, sync.OnceFunc(func() {
				for _, file := range rivals {
					commit(t, f, adding(file, day1))
				}
			})}, testTable)
			slow.catalog = unlockedCatalog{slow.catalog}
			stage(t, f, "b", day1, 2)
			commit(t, slow, stage(t, f, "a", day1, 1))
			commit(t, f, adding("b", day1))
			wantFiles(t, f, "a", "b")
			if n := current(t, f).current.SequenceNumber; n != 2 {
				t.Errorf("%d snapshots for 2 changes", n)
			}
		})
	}
}

func dayNumber(n int) string {
	return time.Date(2021, 1, 1+n, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

func TestALongHistory(t *testing.T) {
	f := newTable(t, t.TempDir())
	commit(t, f, stage(t, f, "a", day1, 1))
	commit(t, f, table.Commit{ID: "drop a", Remove: []string{f.dataURL("a")}})
	var days []string
	for n := range 2*keptSnapshots + 15 {
		days = append(days, dayNumber(n))
		commit(t, f, stage(t, f, days[n], days[n], 1))
	}
	t.Run("a late call changes nothing", func(t *testing.T) {
		commit(t, f, adding("a", day1))
		commit(t, f, stage(t, f, "a", day1, 1))
		wantFiles(t, f, days...)
	})
	t.Run("merged manifests still select a day", func(t *testing.T) {
		wantDays(t, current(t, f), days...)
		wantList(t, names(filesOf(t, current(t, f), map[string]string{"day": days[42]})), days[42])
	})
	t.Run("exactly the files of the kept snapshots stay", func(t *testing.T) {
		s, used := current(t, f), map[string]bool{}
		for _, snapshot := range s.metadata.Snapshots() {
			manifests, err := s.readManifestList(t.Context(), snapshot.ManifestList)
			must(t, err)
			used[snapshot.ManifestList] = true
			for _, manifest := range manifests {
				used[manifest.FilePath()] = true
				_, err := os.Stat(s.files.url(manifest.FilePath()))
				must(t, err)
			}
		}
		entries, err := os.ReadDir(f.warehouse.URL(f.metadataKey("")))
		must(t, err)
		const others = 4 // The current version, the hint, the lock and the tokens.
		if len(s.metadata.Snapshots()) != keptSnapshots || len(s.manifests) > 2*mergeFanIn || len(entries) != len(used)+keptVersions+others {
			t.Errorf("%d snapshots, %d manifests, %d files of which %d are in use", len(s.metadata.Snapshots()), len(s.manifests), len(entries), len(used))
		}
	})
}

// BenchmarkCommit grows a table by one day a commit. Run it with -benchtime 1000x.
func BenchmarkCommit(b *testing.B) {
	f := newTable(b, b.TempDir())
	for n := 0; b.Loop(); n++ {
		commit(b, f, stage(b, f, dayNumber(n), dayNumber(n), 1))
	}
	forgetManifests()
	start := time.Now()
	wantList(b, names(filesOf(b, current(b, f), map[string]string{"day": dayNumber(0)})), dayNumber(0))
	b.ReportMetric(float64(time.Since(start).Milliseconds()), "ms/cold-read")
}

func TestACommitThatCanNeverSucceedEnds(t *testing.T) {
	f := newTable(t, t.TempDir())
	commit(t, f, stage(t, f, "live", day1, 1))
	stageWithoutIDs(t, f, "no-ids")
	must(t, f.warehouse.Put(t.Context(), "logs/data/taken", []byte("someone's")))
	stage(t, f, "taken", day1, 1)
	stage(t, f, "live", day1, 1)
	for _, name := range []string{"no-ids", "taken", "live", "../outside"} {
		change := table.Commit{ID: "add " + path.Base(name), Moves: adding(name, day1).Moves}
		for range 2 {
			if outcome, err := f.Apply(t.Context(), change); err != nil || outcome.Failure == nil {
				t.Errorf("%s: got %+v and %v, want a failure that ends the write", name, outcome, err)
			}
		}
	}
	must(t, f.warehouse.Delete(t.Context(), "staging/no-ids"))
	wantAbandoned(t, f, table.Commit{ID: "add no-ids", Moves: stage(t, f, "no-ids", day1, 1).Moves})
	wantFiles(t, f, "live")
	_, err := os.Stat(f.dataURL("taken"))
	must(t, err)
}

func TestARepeatedCommitSparesAnotherFileAtItsFrom(t *testing.T) {
	f := newTable(t, t.TempDir())
	commit(t, f, stage(t, f, "a", day1, 1))
	commit(t, f, stage(t, f, "a", day1, 3))
	_, err := os.Stat(f.warehouse.URL("staging/a"))
	must(t, err)
}

func TestACommitToANewerFormatEnds(t *testing.T) {
	f := newTable(t, t.TempDir())
	must(t, f.amend(t.Context(), current(t, f), icetable.NewUpgradeFormatVersionUpdate(formatVersion+1)))
	outcome, err := f.Apply(t.Context(), stage(t, f, "a", day1, 1))
	must(t, err)
	wantRefusal(t, outcome.Failure, "format 3")
}
