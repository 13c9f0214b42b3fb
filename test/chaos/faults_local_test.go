//go:build rig

package chaos

import (
	"context"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// insist picks one matching call, and has answer deal with it and with its repeats, length in all.
// A burst would not do: among calls in parallel it is spread so thin that the SDK hides it.
func (tr *trial) insist(length int, matches func(*call) bool, answer func(*call), fired func()) {
	var mu sync.Mutex
	var victim *call
	tr.burst(0, length, func(c *call) bool {
		mu.Lock()
		defer mu.Unlock()
		if victim == nil && matches(c) {
			victim = c
		}
		return victim != nil && c.Operation == victim.Operation && c.Key == victim.Key
	}, answer, fired)
}

func slowDownOneKey(tr *trial, dice *rand.Rand, fired func()) {
	m := nth([]moment{readingRaw, uploadingDraft, copyingDraft, removingDraft}, dice.Uint64())
	const mostAttempts = 8 // daybook has the SDK try reads and uploads this often.
	tr.insist(nth([]int{outlasting(dice), mostAttempts + 1}, dice.Uint64()), m.matches, slowDown, fired)
}

// repeatedMoments leaves out the calls that a conversion makes only once, since the fault that holds a worker may take them.
func (tr *trial) repeatedMoments() []moment {
	if tr.task == converting {
		return []moment{storingIntent, startingWrite, committing}
	}
	return tr.moments()
}

// loseReply hits any call at which the plan could hold a worker.
func loseReply(tr *trial, dice *rand.Rand, fired func()) {
	tr.insist(lostReplies(dice), nth(tr.repeatedMoments(), dice.Uint64()).matches, (*call).loseReply, fired)
}

func failCall(tr *trial, dice *rand.Rand, fired func()) {
	tr.insist(outlasting(dice), nth(tr.repeatedMoments(), dice.Uint64()).matches, internalError, fired)
}

func losePublishReply(tr *trial, dice *rand.Rand, fired func()) {
	tr.insist(lostReplies(dice), tr.publishing().matches, (*call).loseReply, fired)
}

// publishLate kills the worker with its rows' publication on the wire.
// That arrives when the day has had a late object and all its runs have ended, so nothing is left to mend it.
func publishLate(tr *trial, _ *rand.Rand, fired func()) {
	tr.atCall(tr.publishing(), 0, false, fired, func(ctx context.Context) bool {
		tr.worker.Load().kill()
		tr.newObject()
		tr.runRival(tr.load())
		tr.replaceWorker(true)
		tr.await(ctx, func() bool { return !tr.isRunning() })
		return true
	})
}

// cutDownload drops the connection halfway through a raw object.
func cutDownload(tr *trial, dice *rand.Rand, fired func()) {
	tr.burst(dice.IntN(objectsAtOnce), 1+dice.IntN(2), (*call).readsRaw, func(c *call) {
		reply := c.perform()
		reply.Body.Truncate(reply.Body.Len() / 2)
		deliver(c.w, reply)
		_ = http.NewResponseController(c.w).Flush() // The caller may have been killed.
		panic(http.ErrAbortHandler)
	}, fired)
}

// killUploading leaves an unfinished upload, as a worker does that dies while it sends a file of several parts.
// The plans' files are too small for that, so the harness begins the upload in the worker's place.
func killUploading(tr *trial, _ *rand.Rand, fired func()) {
	var done atomic.Bool
	tr.onCall = append(tr.onCall, func(c *call) (killed bool) {
		if !c.uploadsDraft() {
			return false
		}
		tr.alone(func() {
			if killed = done.CompareAndSwap(false, true); killed {
				_, err := tr.rig.S3.CreateMultipartUpload(tr.ctx, &s3.CreateMultipartUploadInput{Bucket: &c.Bucket, Key: &c.Key})
				tr.ok(err)
				tr.replaceWorker(true)
				fired()
			}
		})
		if killed {
			panic(http.ErrAbortHandler)
		}
		return false
	})
}

// beforeFirst acts before the trial's first such call goes on, whichever other fault then answers it.
func (tr *trial) beforeFirst(m moment, fired func(), act func(*call)) {
	var once sync.Once
	tr.onCall = slices.Insert(tr.onCall, 0, func(c *call) bool {
		if m.matches(c) {
			once.Do(func() {
				act(c)
				fired()
			})
		}
		return false
	})
}

// growUnderCall appends to the very object that a call is about to read or expire.
func growUnderCall(m moment) func(*trial, *rand.Rand, func()) {
	return func(tr *trial, _ *rand.Rand, fired func()) {
		tr.beforeFirst(m, fired, func(c *call) { tr.appendTo(tr.objectAt(c.Key)) })
	}
}

// overwriteBriefly puts other records of the same length under a raw object's key for the time of one read.
// The listings before and after it agree, so only the read itself can tell.
func overwriteBriefly(tr *trial, _ *rand.Rand, fired func()) {
	tr.burst(0, 1, (*call).readsRaw, func(c *call) {
		n, m := tr.objectAt(c.Key), &tr.model
		m.mu.Lock()
		others := slices.Clone(m.objects[n])
		for i := range others {
			others[i].key = strings.ToUpper(others[i].key)
		}
		tr.ok(tr.files.put(tr.ctx, c.Key, tr.variant.tables.content(others)))
		reply := c.perform()
		tr.ok(tr.files.put(tr.ctx, c.Key, tr.variant.tables.content(m.objects[n])))
		m.mu.Unlock()
		deliver(c.w, reply)
	}, fired)
}

// addWorker has fired once the second worker has parsed a batch.
func addWorker(tr *trial, _ *rand.Rand, fired func()) {
	tr.second = tr.startWorker(tr.dataset, "AWS_SDK_UA_APP_ID=second")
	tr.onCall = slices.Insert(tr.onCall, 0, func(c *call) bool {
		if c.uploadsDraft() && strings.Contains(c.r.UserAgent(), "app/second") {
			fired()
		}
		return false
	})
}

func startTwo(tr *trial, _ *rand.Rand, fired func()) {
	tr.race(2, fired, func() {
		tr.beside(func() { tr.runRival(tr.load()) })
		tr.startRun()
	})
}

// switchEngine gives the config the other engine in the middle of the day. The worker reads it at its next step, or is replaced.
func switchEngine(kill bool) func(*trial, *rand.Rand, func()) {
	return func(tr *trial, dice *rand.Rand, fired func()) {
		late := dice.IntN(2) == 0
		tr.midway(dice, fired, func(ctx context.Context) bool {
			if late {
				tr.newObject()
			}
			tr.configure(tr.dataset, tr.kind.engine.other())
			return !kill || tr.interrupt(ctx, func() bool { return tr.replaceWorker(true) })
		})
	}
}

// switchAndBack leaves a finished draft, has Athena write some of the same rows, and gives the day back to the local engine.
func switchAndBack(tr *trial, _ *rand.Rand, fired func()) {
	tr.burst(0, 1, (*call).putsIntent, func(*call) {
		tr.configure(tr.dataset, onAthena)
		tr.replaceWorker(true)
		panic(http.ErrAbortHandler)
	}, func() {})
	tr.evict("", 1, 10, false, func() {
		tr.configure(tr.dataset, onWorkers)
		fired()
	})
}

// stallForOtherEngine has the other engine complete the day while the worker is frozen.
func stallForOtherEngine(tr *trial, dice *rand.Rand, fired func()) {
	tr.whileHeld(dice, fired, func(context.Context) bool {
		tr.configure(tr.rivalQueue(), tr.kind.engine.other())
		return tr.freezeFor(tr.load())
	})
}
