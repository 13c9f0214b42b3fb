//go:build rig

package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A fault is one kind of trouble. arm sets it up in a trial, where it calls fired each time that it strikes.
type fault struct {
	name string
	arm  func(tr *trial, dice *rand.Rand, fired func())
}

var (
	eviction      = fault{"eviction", evict}
	exhaustion    = fault{"resources exhausted", exhaust}
	droppedInGlue = fault{"partition dropped", dropPartition}
	objectArrives = fault{"object arrives", addObject}
	objectGrows   = fault{"object grows", growObject}
	expiry        = fault{"credentials expire", expireCredentials}
	athenaBusy    = fault{"TooManyRequests", throttleAthena}
	s3Busy        = fault{"SlowDown", throttleS3}
	glueBusy      = fault{"Glue throttled", throttleGlue}
	glueItemError = fault{"Glue item error", failGlueItems}
	listingFails  = fault{"listing fails", failing("ListObjectsV2")}
	startLost     = fault{"start reply lost", loseStartReply}
	stateLost     = fault{"state reply lost", loseStateReply}
	requeued      = fault{"requeued", requeue}
	killed        = fault{"worker killed", killWorker(true)}
	unnoticed     = fault{"worker killed unnoticed", killWorker(false)}
	stall         = fault{"worker stalled", stallWorker}
	cancelled     = fault{"cancelled", cancelRun}
	terminated    = fault{"terminated", terminateRun}
	reset         = fault{"reset", resetRun}
	serverRestart = fault{"Temporal restarted", restartServer}
	threeAtOnce   = fault{"three starters", startThree}

	// Any of these can follow another.
	interruptions = []fault{killed, cancelled, terminated, reset}
)

// The faults of a load on Athena.
var (
	serviceFaults = []fault{
		athenaBusy, {"query quota", limitQueries}, s3Busy, glueBusy, glueItemError, listingFails, startLost, stateLost,
		requeued, {"results fail", failing("GetQueryResults")}, expiry,
	}
	dataFaults    = []fault{eviction, exhaustion, objectArrives, objectGrows, droppedInGlue}
	stagingFaults = []fault{
		{"copy fails", failing("CopyObject")}, {"staging reply lost", loseStagingReply},
		{"killed while copying", killAt((*call).copies)}, {"killed while cleaning", killAt((*call).cleans)},
	}
	processFaults = append([]fault{unnoticed, serverRestart, stall, threeAtOnce}, interruptions...)
)

// The faults of a load on the local engine. The worst come more than once.
var (
	replyLost     = fault{"reply lost", loseReply}
	callFails     = fault{"call fails", failCall}
	publishLost   = fault{"publishing reply lost", losePublishReply}
	publishedLate = fault{"worker killed, publishing late", publishLate}
	thereAndBack  = fault{"engine changed and back", switchAndBack}
	twoStarters   = fault{"two starters", startTwo}
	twoWorkers    = fault{"two workers", addWorker}
	killUpload    = fault{"killed while uploading", killUploading}
	overwritten   = fault{"object overwritten briefly", overwriteBriefly}
	localServices = []fault{
		s3Busy, publishLost, {"SlowDown on one key", slowDownOneKey}, replyLost, glueBusy, {"download cut", cutDownload},
		stateLost, callFails, listingFails,
	}
	localData      = []fault{objectArrives, objectGrows, overwritten, {"object grows as it is read", growUnderCall(readingRaw)}}
	localProcesses = []fault{
		stall, killed, twoWorkers, terminated, stall, killUpload, twoStarters, cancelled, stall, unnoticed, reset,
		publishedLate, killed,
	}

	engineChanges = []fault{
		{"engine changed, worker killed", switchEngine(true)}, {"engine changed, worker stalled", stallForOtherEngine},
		{"engine changed, worker kept", switchEngine(false)},
	}
)

// The faults of a task.
var (
	runBeside     = fault{"stalled during a run", stallForRun}
	editEvicted   = fault{"edit evicted", evictEdit}
	growsExpiring = fault{"object grows as it expires", growUnderCall(expiringRaw)}
	taskProcesses = []fault{killed, stall, terminated, runBeside, cancelled, unnoticed, reset}
)

type engine string

const (
	onAthena  engine = "athena"
	onWorkers engine = "local"
)

func (e engine) other() engine {
	if e == onAthena {
		return onWorkers
	}
	return onAthena
}

// A kind is what a plan strikes.
type kind struct {
	name     string
	engine   engine // That the config names at first.
	switches bool
	inFolder bool
	ticks    bool
	erases   bool
}

var (
	athenaLoad    = kind{name: "load on Athena", engine: onAthena}
	localLoad     = kind{name: "local load into S3", engine: onWorkers}
	athenaToLocal = kind{name: "Athena to local", engine: onAthena, switches: true}
	localToAthena = kind{name: "local to Athena", engine: onWorkers, switches: true}
	athenaTicks   = kind{name: "ticks on Athena", engine: onAthena, ticks: true}
	localTicks    = kind{name: "local ticks into S3", engine: onWorkers, ticks: true}
	folderTask    = kind{name: "task in a folder", engine: onWorkers, inFolder: true}
	s3Task        = kind{name: "task in S3", engine: onWorkers}
	folderErasure = kind{name: "erasure in a folder", engine: onWorkers, inFolder: true, erases: true}
	s3Erasure     = kind{name: "erasure in S3", engine: onWorkers, erases: true}

	// Seeds take these in turn. Queries cost the most, so the kinds without them come most often.
	kinds = []kind{
		localLoad, athenaLoad, folderTask, localTicks, s3Task, localLoad, athenaToLocal, folderErasure, localLoad, athenaLoad,
		localLoad, s3Task, folderTask, localTicks, athenaTicks, localLoad, localToAthena, folderTask, s3Erasure, s3Task,
	}
)

// A plan is all that a seed decides. It does not decide how the processes are scheduled.
type plan struct {
	seed      uint64
	kind      kind
	variant   variant
	task      *task // Nil if the faults strike the load.
	batches   bool  // Each object is a batch of its own.
	versioned bool  // The bucket keeps old versions.
	archives  bool  // Its expiry packs the objects first.
	faults    []fault

	aimsAtMerge bool // Set while a fault of the merge is being armed.
}

// newPlan numbers the plans of each kind, and rotates them through lists whose lengths share no factor, so that
// those in a row differ in every list and go on to meet each combination. The dice add more on top.
func newPlan(seed uint64) plan {
	dice := diceFor(seed, "plan")
	p := plan{seed: seed, kind: nth(kinds, seed), batches: dice.IntN(2) == 0}
	logs := nth(formats, dice.Uint64())
	p.versioned = !p.kind.inFolder && dice.IntN(3) == 0
	switch n := ordinal(seed); p.kind {
	case athenaLoad:
		p.loadOnAthena(n, dice)
	case localLoad:
		p.loadLocally(n, dice)
	case athenaToLocal, localToAthena:
		p.changeEngine(n, dice)
	case athenaTicks, localTicks:
		p.loadInTicks(n, dice)
	case folderTask:
		p.strikeTask(nth(folderTasks, n), n, dice)
	case s3Task:
		p.strikeTask(nth(s3Tasks, n), n, dice)
	case folderErasure, s3Erasure:
		p.strikeErasure(n, dice)
	}
	p.archives = (p.task == expiring || p.task == tagging) && diceFor(seed, "archive").IntN(3) > 0
	p.variant = p.variant.in(logs)
	return p
}

// ordinal returns how many earlier seeds are of the same kind.
func ordinal(seed uint64) (n uint64) {
	turns, rest := seed/uint64(len(kinds)), seed%uint64(len(kinds))
	for i, k := range kinds {
		if k == nth(kinds, seed) {
			n += turns
			if uint64(i) < rest {
				n++
			}
		}
	}
	return n
}

func (p *plan) loadOnAthena(n uint64, dice *rand.Rand) {
	p.variant = nth(athenaVariants, n)
	p.add(nth(processFaults, n), nth(dataFaults, n), nth(serviceFaults, 2*n), nth(serviceFaults, 2*n+1))
	// Half-written days are where the others do harm.
	if dice.IntN(2) == 0 || p.has(droppedInGlue) {
		p.add(eviction)
	}
	p.sometimes(dice, 4, interruptions...)
	p.sometimes(dice, 2, serviceFaults...)
	_, stages := p.variant.tables.(logTable)
	if stages {
		p.add(nth(stagingFaults, n))
	}
	// Each batch costs three queries, and a batch of one object is never too big.
	p.batches = p.batches && stages && !p.has(exhaustion) && dice.IntN(3) == 0
}

func (p *plan) loadLocally(n uint64, dice *rand.Rand) {
	p.variant = nth(localVariants, n)
	// These two start a Temporal server each, which costs as much as the rest of the plan.
	switch n % 25 {
	case 8:
		p.add(serverRestart)
	case 20:
		p.add(threeAtOnce)
	default:
		p.add(nth(localProcesses, n))
	}
	p.add(nth(localServices, 2*n), nth(localServices, 2*n+1))
	p.sometimes(dice, 2, localData...)
	p.sometimes(dice, 2, killed, killed, terminated, cancelled)
	p.sometimes(dice, 8, expiry)
	if !p.variant.sets(transactional) {
		p.sometimes(dice, 6, glueItemError)
	}
	p.batches = p.batches || p.has(twoWorkers)
}

// changeEngine adds only faults that are sure to fire, however much of the day each engine does.
func (p *plan) changeEngine(n uint64, dice *rand.Rand) {
	p.variant = nth(switchVariants, n)
	change := nth(engineChanges, n)
	if p.kind == localToAthena && n%4 == 1 {
		change = thereAndBack
	}
	p.add(change, nth([]fault{s3Busy, stateLost, listingFails, glueBusy}, n))
	if p.kind.engine == onAthena && !p.has(s3Busy) { // That can fail the only query that Athena gets.
		p.sometimes(dice, 2, eviction)
	}
	p.batches = p.batches && dice.IntN(2) == 0
}

func (p *plan) strikeTask(t *task, n uint64, dice *rand.Rand) {
	p.task, p.variant = t, t.variants[0]
	process := nth(taskProcesses, n)
	if process.name == runBeside.name && t == converting { // It bars runs.
		process = killed
	}
	p.add(process)
	if p.kind.inFolder {
		p.variant = nth(t.variants, dice.Uint64())
		p.sometimes(dice, 3, killed)
		return
	}
	p.add(nth([]fault{replyLost, callFails, replyLost}, n))
	p.sometimes(dice, 2, s3Busy)
	if t.writes {
		p.sometimes(dice, 2, editEvicted, editEvicted, startLost)
	}
	if t == expiring {
		p.sometimes(dice, 2, growsExpiring)
	}
}

func (p *plan) editsOnAthena() bool { return p.kind == s3Task && p.task.writes }

func nth[T any](list []T, n uint64) T { return list[n%uint64(len(list))] }

// diceFor gives each purpose its own numbers, so that changing one fault leaves the others of a seed as they were.
func diceFor(seed uint64, purpose string) *rand.Rand {
	var key [32]byte
	copy(key[:], fmt.Sprint(seed, " ", purpose))
	return rand.New(rand.NewChaCha8(key))
}

func (p *plan) add(faults ...fault) {
	for _, f := range faults {
		if !p.has(f) {
			p.faults = append(p.faults, f)
		}
	}
}

// sometimes adds one of the faults to one plan in so many.
func (p *plan) sometimes(dice *rand.Rand, oneIn int, faults ...fault) {
	if dice.IntN(oneIn) == 0 {
		p.add(nth(faults, dice.Uint64()))
	}
}

func (p *plan) has(f fault) bool {
	return slices.ContainsFunc(p.faults, func(other fault) bool { return other.name == f.name })
}

func (p *plan) hasAny(faults []fault) bool { return slices.ContainsFunc(faults, p.has) }

// traits names what the plan strikes, and how that is set up.
func (p *plan) traits() []string {
	traits := []string{p.kind.name, p.variant.name, p.variant.tables.formatName()}
	if p.task != nil {
		traits = slices.Insert(traits, 1, p.task.name)
	}
	if p.archives {
		traits = append(traits, "archive")
	}
	if p.batches {
		traits = append(traits, "several batches")
	}
	if p.versioned {
		traits = append(traits, "versioned bucket")
	}
	return traits
}

func (p *plan) faultNames() (names []string) {
	for _, f := range p.faults {
		names = append(names, f.name)
	}
	return names
}

func (p *plan) String() string {
	return fmt.Sprintf("seed %d, %s: %s", p.seed, strings.Join(p.traits(), ", "), strings.Join(p.faultNames(), ", "))
}

func TestSeedsInARowHaveEveryFaultAndVariant(t *testing.T) {
	const inARow = 200
	var wanted []string
	for _, f := range slices.Concat(serviceFaults, dataFaults, stagingFaults, processFaults) {
		wanted = append(wanted, athenaLoad.name+f.name)
	}
	for _, f := range slices.Concat(localServices, localData, localProcesses, []fault{serverRestart, threeAtOnce}) {
		wanted = append(wanted, localLoad.name+f.name)
	}
	for _, f := range engineChanges {
		wanted = append(wanted, athenaToLocal.name+f.name, localToAthena.name+f.name)
	}
	wanted = append(wanted, localToAthena.name+thereAndBack.name)
	for _, f := range taskProcesses {
		wanted = append(wanted, folderTask.name+f.name, s3Task.name+f.name, folderErasure.name+f.name)
	}
	for _, f := range append([]fault{publishLost, replyLost, callFails}, s3EraseProcesses...) {
		wanted = append(wanted, s3Erasure.name+f.name)
	}
	for k, faults := range map[kind][]fault{athenaTicks: slices.Concat(athenaTickProcesses, athenaTickServices), localTicks: localTickProcesses} {
		for _, f := range faults {
			wanted = append(wanted, k.name+f.name)
		}
		for _, f := range mergeProcesses {
			wanted = append(wanted, k.name+inMerge(f).name)
		}
	}
	for _, f := range formats {
		wanted = append(wanted, localLoad.name+f.name, folderTask.name+f.name)
	}
	for k, variants := range map[kind][]variant{
		athenaLoad: athenaVariants, localLoad: localVariants, athenaToLocal: switchVariants, localToAthena: switchVariants,
		athenaTicks: athenaTickVariants, localTicks: localTickVariants, folderErasure: eraseVariants, s3Erasure: eraseVariants,
	} {
		for _, v := range variants {
			wanted = append(wanted, k.name+v.name)
		}
	}
	for k, tasks := range map[kind][]*task{folderTask: folderTasks, s3Task: s3Tasks} {
		for _, task := range tasks {
			wanted = append(wanted, k.name+task.name)
		}
	}
	for first := uint64(1); first < 1000; first += 37 {
		var seen []string
		for seed := first; seed < first+inARow; seed++ {
			p := newPlan(seed)
			for _, name := range append(p.traits(), p.faultNames()...) {
				seen = append(seen, p.kind.name+name)
			}
		}
		for _, want := range wanted {
			if !slices.Contains(seen, want) {
				t.Errorf("the %d seeds from %d lack %q", inARow, first, want)
			}
		}
	}
}
