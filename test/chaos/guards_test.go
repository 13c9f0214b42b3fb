//go:build rig

package chaos

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var withoutGuards = flag.Bool("guards", false, "run the builds that each lack a guard")

// A removal takes one guard out, and has a plan with the faults that the guard is there for.
type removal struct {
	name  string
	edits []edit
	plan  plan
	// harm returns the count that must not be zero without the guard.
	harm func(outcome) int
}

// evictOnce leaves ten rows; Trino picks which.
var evictOnce = fault{"eviction", func(tr *trial, _ *rand.Rand, fired func()) { tr.evict("", 1, 10, false, fired) }}

var twoAtOnce = fault{"two starters", func(tr *trial, _ *rand.Rand, fired func()) {
	tr.race(2, fired, func() {
		tr.beside(func() { _ = tr.execute(tr.rivalQueue(), tr.dataset, tr.load()).Get(tr.ctx, nil) })
		tr.startRun()
	})
}}

// lostCommitReply outlasts the SDK's own repeats, so that the step is tried again.
var lostCommitReply = fault{publishLost.name, func(tr *trial, _ *rand.Rand, fired func()) {
	tr.insist(sdkAttempts, committing.matches, (*call).loseReply, fired)
}}

// stallUploading wakes a worker that has found the day unwritten, and still has all its own files to publish.
var stallUploading = fault{stall.name, func(tr *trial, _ *rand.Rand, fired func()) {
	tr.atCall(uploadingDraft, 0, false, fired, func(context.Context) bool { return tr.freezeFor(tr.load()) })
}}

func withFault(k kind, v variant, f fault) plan {
	return plan{seed: 1, kind: k, variant: v.in(s3access), faults: []fault{f}}
}

func lost(o outcome) int    { return o.lost }
func doubled(o outcome) int { return o.doubled }
func left(o outcome) int    { return len(o.left) }

var removals = []removal{
	{"Plain INSERT retried", plainInsert, withFault(athenaLoad, plain, evictOnce), doubled},
	{"Join on `requestid`", joinOnRequestID, withFault(athenaLoad, plain, evictOnce), lost},
	{"Target partition not registered", noTargetPartition, withFault(athenaLoad, plain, evictOnce), doubled},
	{"No lock, on Athena", noLock, withFault(athenaLoad, plain, twoAtOnce), func(o outcome) int { return min(o.doubled, o.overlaps) }},
	{"No lock, on the local engine", noLock, withFault(localLoad, plain, stallUploading), doubled},
	{"No join on the local engine", noLocalJoin, withFault(localToAthena, plain, thereAndBack), doubled},
	{"Draft used whatever the table holds by then", anyDraft, withFault(localToAthena, plain, thereAndBack), doubled},
	{"Raw object read without `If-Match`", plainRead, withFault(localLoad, plain, overwritten), lost},
	{"Iceberg commit with no check for its token or its files", commitRepeated, withFault(localLoad, iceberg, lostCommitReply), doubled},
	{"Iceberg commit without Glue's `VersionId`", noTableVersion, withFault(localLoad, iceberg, publishedLate), lost},
	{"Drafts not removed", draftsKept, withFault(localLoad, plain, stall), left},
	{"Unfinished uploads not aborted", uploadsKept, withFault(localLoad, plain, killUpload), left},
	{
		"Raw object expired without `If-Match`", plainExpiry,
		plan{seed: 1, kind: s3Task, variant: plain.in(s3access), task: expiring, faults: []fault{growsExpiring}}, lost,
	},
}

func buildWorker(t *testing.T, edits []edit) string {
	path := filepath.Join(t.TempDir(), "daybook-worker")
	overlay, err := writeOverlay(t.TempDir(), edits)
	must(t, err)
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-overlay", overlay, "-o", path, "./worker")
	build.Dir = moduleRoot
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the worker: %v\n%s", err, output)
	}
	return path
}

func TestGuards(t *testing.T) {
	if !*withoutGuards {
		t.Skip("`make chaos-guards` runs this")
	}
	chosen := slices.DeleteFunc(slices.Clone(removals), func(r removal) bool { return !regexp.MustCompile(*only).MatchString(r.name) })
	// One at a time and before any plan, since a link takes all of a small machine.
	whole, builds := buildWorker(t, nil), map[*edit]string{}
	for _, r := range chosen {
		if builds[&r.edits[0]] == "" {
			builds[&r.edits[0]] = buildWorker(t, r.edits)
		}
	}
	shared, rows := startServer(t), make([]string, len(chosen))
	inParallel(len(chosen), func(i int) {
		r := chosen[i]
		t.Run(r.name, func(t *testing.T) {
			guarded := try(t, r.plan, shared, whole)
			requireExact(t, guarded)
			bare := try(t, r.plan, shared, builds[&r.edits[0]])
			if r.harm(bare) == 0 {
				t.Errorf("the expected harm did not come: %+v", bare)
			}
			rows[i] = tableRow(r.name, r, bare) + tableRow("With the guard", r, guarded)
		})
	})
	fmt.Println("| Build | Fault | Raw rows | Lost | Doubled | Overlapping writes | Files left | daybook reported |")
	fmt.Print("|---|---|--:|--:|--:|--:|--:|---|\n", strings.Join(rows, ""))
}

func tableRow(build string, r removal, o outcome) string {
	return fmt.Sprintf("| %s | %s | %d | %d | %d | %d | %d | `%s` |\n",
		build, r.plan.faults[0].name, o.rows, o.lost, o.doubled, o.overlaps, len(o.left), o.report.State)
}
