//go:build rig

package chaos

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

// A strike acts while the worker is held, and waits no longer than ctx. It reports whether it found something to hit.
type strike func(ctx context.Context) bool

// A moment is a kind of call at which a worker can be held.
type moment struct {
	name    string
	matches func(*call) bool
	// calls is how many such calls there are at least.
	calls int
}

var (
	readingRaw     = moment{"reading a raw object", (*call).readsRaw, objectsAtOnce}
	readingTable   = moment{"reading a table's file", (*call).readsTable, leastTicks}
	uploadingDraft = moment{"uploading a draft", (*call).uploadsDraft, 1}
	storingIntent  = moment{"storing the intent", (*call).putsIntent, 1}
	copyingDraft   = moment{"copying a draft into the table", (*call).copies, 1}
	committing     = moment{"committing to Iceberg", operation("UpdateTable"), 1}
	movingPointer  = moment{"swapping a partition", (*call).movesPointer, 1}
	removingDraft  = moment{"removing a draft", (*call).removesDraft, 2}
	savingState    = moment{"saving the state", (*call).putsState, 2}
	startingWrite  = moment{"starting a query that writes", (*call).startsWrite, 1}
	savingHistory  = moment{"saving the history", (*call).putsHistory, 2}
	removingFiles  = moment{"removing a table's files", (*call).removesFiles, 1}
	droppingTable  = moment{"dropping a table in Glue", operation("DeleteTable"), 1}
	creatingTable  = moment{"creating a table in Glue", operation("CreateTable"), 1}
	expiringRaw    = moment{"expiring a raw object", (*call).expiresRaw, 2}

	// ofArchiving are the calls that an expiry adds when it archives. It copies the file into place, and then its index.
	ofArchiving = []moment{
		{"uploading an archive", (*call).putsArchive, 2}, {"publishing an archive", operation("CopyObject"), 2},
		{"removing an archive's drafts", (*call).removesArchiveDraft, 2},
	}

	// beforeVerifying are the local engine's moments that come before its last look at the source.
	beforeVerifying = []moment{readingRaw, uploadingDraft, storingIntent, copyingDraft}
)

func (m moment) times(calls int) moment {
	m.calls = calls
	return m
}

// moments returns the calls that the plan's work is sure to make.
func (p *plan) moments() []moment {
	switch {
	case p.aimsAtMerge: // It stores one write for the copy and one for the swap, and saves the state after each.
		return []moment{
			readingTable, uploadingDraft, storingIntent.times(2), copyingDraft, p.publishing(), p.publishing(), savingState.times(5), removingDraft,
		}
	case p.kind.erases:
		return p.momentsOfErasure()
	case p.archives:
		return slices.Concat(ofArchiving, ofArchiving, p.task.moments)
	case p.task != nil:
		return p.task.moments
	case p.kind.engine == onAthena:
		return []moment{storingIntent, startingWrite}
	case p.kind.switches:
		return beforeVerifying
	}
	return append([]moment{p.publishing(), p.publishing(), removingDraft, savingState}, beforeVerifying...)
}

// publishing is the local engine's call that shows rows to readers.
func (p *plan) publishing() moment {
	switch {
	case p.variant.sets(transactional):
		return committing
	case p.variant.sets(replacing), p.aimsAtMerge:
		return movingPointer
	}
	return copyingDraft
}

// midway strikes once: while Athena runs a write, or else with the worker held.
func (tr *trial) midway(dice *rand.Rand, fired func(), act strike) {
	if tr.kind.engine == onAthena && !tr.aimsAtMerge || tr.editsOnAthena() && dice.IntN(2) == 0 {
		tr.duringWrite(dice, func(ctx context.Context, _ query) {
			if act(ctx) {
				tr.count(byMoment, "while Athena runs a write")
				fired()
			}
		})
		return
	}
	tr.whileHeld(dice, fired, act)
}

// whileHeld strikes once, with the worker between two of its steps.
func (tr *trial) whileHeld(dice *rand.Rand, fired func(), act strike) {
	if tr.kind.inFolder {
		tr.atChange(dice, fired, act)
		return
	}
	m := nth(tr.moments(), dice.Uint64())
	tr.atCall(m, dice.IntN(m.calls), dice.IntN(3) == 0, fired, act)
}

// atCall lets skip calls pass, and holds the next while it strikes. What is held is the reply if the call
// has arrived, and otherwise the request, which takes effect afterwards even if its sender is dead by then.
func (tr *trial) atCall(m moment, skip int, arrived bool, fired func(), act strike) {
	var seen atomic.Int32
	var done atomic.Bool
	tr.onCall = append(tr.onCall, func(c *call) bool {
		if done.Load() || !m.matches(c) || int(seen.Add(1)) <= skip {
			return false
		}
		var reply *httptest.ResponseRecorder
		tr.alone(func() {
			if arrived {
				reply = c.perform()
			}
			if !done.Load() && tr.isRunning() && act(tr.ctx) {
				done.Store(true)
				tr.count(byMoment, m.name)
				fired()
			}
			if !arrived {
				reply = c.perform()
			}
		})
		if reply != nil {
			deliver(c.w, reply)
		}
		return reply != nil
	})
}

// alone does nothing during another strike or a race. Otherwise it acts, and the trial waits for it.
func (tr *trial) alone(act func()) {
	if tr.racing.Load() || tr.stalled.Load() || !tr.striking.TryLock() {
		return
	}
	defer tr.striking.Unlock()
	tr.rivals.Add(1)
	defer tr.rivals.Add(-1)
	act()
}

// atChange is atCall for a warehouse folder, where no server stands between the worker and its files.
// It stops the worker when it hears of a change, which can be some steps later.
func (tr *trial) atChange(dice *rand.Rand, fired func(), act strike) {
	changes := tr.task.changes
	if tr.archives {
		changes += 4 // The file and its index, each as a draft and in place.
	}
	skip, done := dice.IntN(changes), false
	// A write is stored for so short a time that a strike has to lie in wait for it. If it misses, the next round takes any change.
	waitsForWrite := tr.task.writes && dice.IntN(3) > 0
	if waitsForWrite {
		skip = 0
	}
	tr.onChange = append(tr.onChange, func() {
		if skip--; done || skip >= 0 {
			return
		}
		tr.alone(func() {
			held := tr.worker.Load().cmd.Process
			tr.ok(held.Signal(syscall.SIGSTOP))
			defer func() { _ = held.Signal(syscall.SIGCONT) }() // The strike may have killed it.
			where := "in a folder, with no write stored"
			if state, _ := tr.files.get(tr.ctx, tr.stateKey()); holdsIntent(state) {
				where = "in a folder, with a write stored"
			} else if waitsForWrite && tr.round == 0 {
				return
			}
			tr.glimpse()
			// A stopped worker answers nothing, so the strike cannot wait for it.
			ctx, cancel := context.WithTimeout(tr.ctx, time.Second)
			defer cancel()
			if done = tr.isRunning() && act(ctx); done {
				tr.count(byMoment, where)
				fired()
			}
		})
	})
}

// watchFolder runs the onChange hooks for each file that comes into the warehouse or leaves it, until stop is called.
func (tr *trial) watchFolder() (stop func()) {
	watcher, err := fsnotify.NewWatcher()
	must(tr.t, err)
	watchBelow := func(root string) {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = watcher.Add(path) // It may have gone already.
			}
			return nil
		})
	}
	watchBelow(tr.files.url(warehouseFolder))
	ended := make(chan struct{})
	go func() {
		for err := range watcher.Errors {
			if !errors.Is(err, os.ErrNotExist) {
				tr.abort(err)
			}
		}
	}()
	go func() {
		defer close(ended)
		for event := range watcher.Events {
			if !event.Has(fsnotify.Create|fsnotify.Remove) || strings.HasPrefix(filepath.Base(event.Name), ".") {
				continue
			}
			tr.note(event.String())
			for _, hook := range tr.onChange {
				hook()
			}
			watchBelow(event.Name)
			if strings.HasPrefix(event.Name, tr.files.url(tr.tableFolder())) {
				tr.glimpse()
			}
		}
	}()
	return func() {
		tr.ok(watcher.Close())
		<-ended
	}
}
