//go:build rig

package chaos

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
)

// A plan with ticks loads the day in several of them, and then has the closing run merge their files.

const (
	leastTicks  = 3
	mergeSuffix = " in the merge"
)

// tickPhase is how far such a plan has come.
type tickPhase struct {
	ticking atomic.Bool // The trial's loads are ticks.
	closed  atomic.Bool // A run that is no tick has been started.
	merging atomic.Bool // The closing run has closed the day, so the merge is all that it has left to do.
}

var (
	closedBeside = fault{"stalled during the closing run", stallForClosingRun}
	tickBeside   = fault{"stalled during a tick", stallForTick}

	localTickProcesses  = []fault{killed, stall, closedBeside, publishedLate, terminated, twoStarters, killed, cancelled, reset}
	athenaTickProcesses = []fault{killed, stall, terminated, closedBeside, cancelled, reset}
	athenaTickServices  = []fault{startLost, stateLost, athenaBusy, s3Busy, glueBusy, listingFails, stateLost}
	mergeProcesses      = []fault{killed, tickBeside, stall, cancelled, publishedLate, terminated, reset}
	mergeServices       = []fault{publishLost, replyLost, callFails}
)

func (p *plan) loadInTicks(n uint64, dice *rand.Rand) {
	if p.kind.engine == onAthena {
		p.variant, p.batches = nth(athenaTickVariants, n), false // Each batch costs queries.
		p.add(nth(athenaTickProcesses, n), nth(athenaTickServices, n), nth([]fault{eviction, eviction, objectArrives, objectGrows}, dice.Uint64()))
	} else {
		p.variant = nth(localTickVariants, n)
		p.add(nth(localTickProcesses, n), nth(localServices, dice.Uint64()))
		p.sometimes(dice, 2, localData...)
		p.sometimes(dice, 3, killed)
	}
	p.add(inMerge(nth(mergeProcesses, n)), inMerge(nth(mergeServices, dice.Uint64())))
}

// inMerge returns a fault that aims at the calls of the merge, and lets all earlier ones pass.
func inMerge(f fault) fault {
	return fault{f.name + mergeSuffix, func(tr *trial, dice *rand.Rand, fired func()) {
		others := tr.onCall
		tr.onCall, tr.aimsAtMerge = nil, true
		f.arm(tr, dice, fired)
		own := tr.onCall
		tr.aimsAtMerge = false
		tr.onCall = append(others, func(c *call) bool {
			return tr.merging.Load() && slices.ContainsFunc(own, func(hook func(*call) bool) bool { return hook(c) })
		})
	}}
}

// noteClosing sees the merge begin, after any objects that the closing run had to load first.
func (tr *trial) noteClosing(c *call) {
	if tr.kind.ticks && !tr.ticking.Load() && c.putsState() && !bytes.Contains(c.body, []byte(`"open": true`)) {
		tr.merging.Store(true)
	}
}

func (tr *trial) loadAs(isTick bool) job {
	return job{"CompactDay", input{Dataset: tr.dataset, Day: day, Tick: isTick}}
}

// tickAndClose goes on with ticks until their faults have fired, and returns the closing run's report.
func (tr *trial) tickAndClose() report {
	dice := diceFor(tr.seed, "ticks")
	tr.ticking.Store(true)
	tr.merging.Store(false)
	calmFirst := tr.round == 0 && dice.IntN(4) > 0 // So that the faults meet a day that has a receipt.
	ofTicks := func(name string) bool { return !strings.HasSuffix(name, mergeSuffix) }
	for n := 0; n < leastTicks || n < maxRuns && slices.ContainsFunc(tr.unfired(), ofTicks); n++ {
		if n > 0 {
			tr.newObjects()
		}
		start := tr.start
		if n == 0 && calmFirst {
			tr.start = tr.startRun
			tr.armed.Store(false)
		}
		tr.checkTick(tr.settle(tr.load()))
		if !tr.armed.Swap(true) {
			tr.start = start
		}
	}
	if unfired := tr.unfired(); slices.ContainsFunc(unfired, ofTicks) {
		tr.t.Fatalf("after %d ticks, these have not fired: %q", maxRuns, unfired)
	}

	tr.ticking.Store(false)
	if !tr.closed.Swap(true) && dice.IntN(3) == 0 {
		tr.newObject()
	}
	last := tr.settle(tr.load())
	if last.State == "complete" && tr.has(inMerge(tickBeside)) && !tr.isMerged() { // Its file may have come after the merge.
		last = tr.settle(tr.load())
	}
	if last.State == "complete" && !tr.isMerged() {
		v := tr.look()
		tr.complain("the closed day has not one file for each partition: %q", append(v.data, v.deletes...))
	}
	return last
}

func (tr *trial) checkTick(last report) {
	if last.State != "open" && (last.State != "complete" || !tr.closed.Load()) {
		tr.t.Fatalf("a tick ended with %+v", last)
	}
	if d := tr.compare(tr.look().rows); !d.exact() || last.TargetRows != d.rows {
		tr.complain("after a tick that reported %+v, of %d rows, %d are lost and %d doubled", last, d.rows, d.lost, d.doubled)
	}
}

func (tr *trial) isMerged() bool {
	partitions := 1
	if tr.variant.sets(byRegion) {
		partitions = 2
	}
	v := tr.look()
	return len(v.data) == partitions && len(v.deletes) == 0
}

// stallForClosingRun freezes the worker in the middle of a tick, until another has closed and merged the day.
func stallForClosingRun(tr *trial, dice *rand.Rand, fired func()) {
	tr.whileHeld(dice, fired, func(context.Context) bool {
		tr.closed.Store(true)
		return tr.freezeFor(tr.loadAs(false))
	})
}

// stallForTick freezes the worker until another's tick has loaded a late object.
func stallForTick(tr *trial, dice *rand.Rand, fired func()) {
	tr.whileHeld(dice, fired, func(context.Context) bool {
		tr.newObject()
		return tr.freezeFor(tr.loadAs(true))
	})
}
