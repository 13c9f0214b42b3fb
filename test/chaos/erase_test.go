//go:build rig

package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
)

// A plan that erases gives the day a person's rows, stores the request with `daybook erase`, and strikes its workflow.

const erasuresFolder = warehouseFolder + "_daybook/erasures/"

var (
	erasing      = &task{name: "erase", begin: erase, writes: true, changes: 16}
	overtakesRun = fault{"run held from before the request", holdEarlierRun}

	eraseVariants    = []variant{plain, iceberg, partitioned, icebergPartitioned}
	s3EraseProcesses = []fault{publishedLate, runBeside, stall, overtakesRun, killed, terminated, cancelled, unnoticed, reset}

	savingErasure = moment{"saving a record of the erasure", func(c *call) bool { return c.puts(erasuresFolder) }, 3}
)

func (p *plan) strikeErasure(n uint64, dice *rand.Rand) {
	p.task = erasing
	if p.kind.inFolder {
		p.variant = nth(eraseVariants, n)
		p.add(nth(taskProcesses, n))
	} else {
		p.variant = nth(eraseVariants, n+1) // So that twenty seeds mostly have both kinds of table.
		p.add(nth(s3EraseProcesses, n), nth([]fault{publishLost, replyLost, callFails, replyLost, stateLost}, n))
	}
	p.sometimes(dice, 3, killed)
}

func (p *plan) momentsOfErasure() []moment {
	moments := []moment{
		readingTable.times(1), uploadingDraft, storingIntent, p.publishing(), p.publishing(), removingDraft.times(1),
		savingState.times(4), savingHistory, savingErasure,
	}
	if p.versioned || p.variant.sets(transactional) {
		moments = append(moments, removingFiles)
	}
	return moments
}

func erase(tr *trial) (job, func()) {
	dice := diceFor(tr.seed, fmt.Sprint("erase ", tr.round))
	theirs := tr.look().data
	person := tr.model.addPerson()
	tr.newObjects()
	tr.calmly(tr.load())
	if dice.IntN(2) == 0 { // Its file has nothing to keep.
		tr.putRecords(-1, func() []record { return tr.model.recordsOf(person) })
		tr.calmly(tr.load())
	}
	if len(tr.filesWith(person)) == 0 {
		tr.t.Fatal("the search of the warehouse misses the person before the erasure")
	}
	loaded := tr.model.recordsWith(person)
	if tr.beforeRequest != nil {
		tr.beforeRequest()
	}
	id := tr.request(person)
	tr.model.erase(person)
	if !tr.kind.inFolder && dice.IntN(2) == 0 { // While a request stands, it must make no difference.
		tr.count(byTrait, "engine: athena after the request")
		tr.configure(tr.dataset, onAthena)
		tr.configure(tr.rivalQueue(), onAthena)
	}
	return job{"EraseRows", input{ID: id}}, func() {
		tr.checkRows()
		tr.checkErased()
		tr.checkReport(id, loaded)
		if kept := among(theirs, tr.look().data); len(kept) < len(theirs) {
			tr.complain("erase has rewritten some of %q, which had no match", theirs)
		}
	}
}

// request kills `daybook erase` once it has stored the request and its search, and returns the id.
// The command's task queue has no worker, so that only the trial's workflow erases.
func (tr *trial) request(person string) (id string) {
	queue, earlier := tr.dataset+"_idle", len(tr.requests())
	tr.configure(queue, onWorkers)
	command := tr.launch("erase", tr.remote(), program("daybook"),
		"erase", "--config", queue+".yaml", "--yes", "--column", tr.variant.tables.columns().key, person)
	must(tr.t, context.Cause(tr.ctx))
	defer command.kill()
	tr.await(tr.ctx, func() bool {
		ended := command.hasEnded()
		if ids := tr.requests(); len(ids) > earlier {
			id = ids[earlier]
			return ended || slices.Contains(tr.kept(erasuresFolder), erasuresFolder+id+"/searched/"+tr.dataset+"/"+day+".json")
		}
		return ended
	})
	if id == "" {
		tr.t.Fatalf("erase stored no request:\n%s", tr.logOf("erase"))
	}
	tr.note("stored request " + id)
	return id
}

func (tr *trial) requests() (ids []string) {
	var stored struct{ Requests []struct{ ID string } }
	if text, err := tr.files.get(tr.ctx, erasuresFolder+"requests.json"); err == nil { // There is none at first.
		must(tr.t, json.Unmarshal(text, &stored))
	}
	for _, r := range stored.Requests {
		ids = append(ids, r.ID)
	}
	return ids
}

func (tr *trial) checkErased() {
	for _, person := range tr.model.erasedPeople() {
		if keys := tr.filesWith(person); len(keys) > 0 {
			tr.complain("%s was erased, and is still in %q", person, keys)
		}
		if spelling(person).MatchString(tr.logOf("worker") + tr.logOf("erase")) {
			tr.complain("%s was erased, and is in a log", person)
		}
	}
}

func (tr *trial) checkReport(id string, loaded int) {
	var report struct {
		Complete bool
		Rows     int
	}
	text, err := tr.files.get(tr.ctx, erasuresFolder+id+"/report.json")
	must(tr.t, err)
	must(tr.t, json.Unmarshal(text, &report))
	// A run that had stored its write before the request adds rows for the erasure to take.
	if !report.Complete || report.Rows < loaded || report.Rows > loaded && !tr.has(overtakesRun) {
		tr.complain("the person had %d rows, and the report says %+v", loaded, report)
	}
}

// holdEarlierRun starts a run of a late object of the person's before the request is made.
// One of its calls stays on the wire until the erasure has ended.
func holdEarlierRun(tr *trial, dice *rand.Rand, fired func()) {
	m := nth([]moment{uploadingDraft, storingIntent, tr.publishing()}, dice.Uint64())
	var waiting, held atomic.Bool
	tr.holdCall = func(c *call) {
		if !m.matches(c) || !waiting.CompareAndSwap(true, false) {
			return
		}
		lastLoad, _ := tr.latestRun()
		held.Store(true)
		tr.await(tr.ctx, func() bool {
			runID, closed := tr.latestRun()
			return closed && runID != lastLoad
		})
		tr.count(byMoment, m.name+", before a request")
		fired()
	}
	tr.beforeRequest = func() {
		held.Store(false)
		waiting.Store(true)
		tr.newObject()
		tr.beside(func() { tr.runRival(tr.load()) })
		tr.await(tr.ctx, held.Load)
	}
}
