//go:build rig

package chaos

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// A task is work on a day that has been loaded. Faults strike its workflow, and not the loads before and after.
type task struct {
	name     string
	variants []variant // Only the first works on Athena.
	// begin prepares the table and the model. It returns the workflow, and the check of what that must have done.
	begin func(tr *trial) (job, func())
	// writes is set if it stores an intent. With a warehouse in S3, that is a query.
	writes bool
	// In S3 it makes the calls of moments. In a folder it adds or removes at least as many files as changes says.
	moments []moment
	changes int
}

var (
	plainTables   = []variant{plain, partitioned}
	icebergTables = []variant{iceberg, icebergPartitioned}
	ofAnEdit      = []moment{storingIntent, startingWrite, savingState, savingHistory}
	ofARewrite    = append([]moment{movingPointer, movingPointer}, ofAnEdit...)

	deleting   = &task{"DELETE", icebergTables, deleteRows, true, ofAnEdit, 14}
	updating   = &task{"UPDATE", icebergTables, updateRows, true, ofAnEdit, 14}
	clearing   = &task{"CLEAR COLUMN", plainTables, clearColumn, true, append([]moment{removingFiles}, ofARewrite...), 12}
	merging    = &task{"COMPACT of a plain table", plainTables, compact, true, ofARewrite, 10}
	optimizing = &task{"COMPACT of Iceberg", icebergTables, compact, true, ofAnEdit, 10}
	converting = &task{
		"convert", plainTables, convert, true, []moment{storingIntent, startingWrite, creatingTable, committing, droppingTable, removingFiles}, 20,
	}
	expiring = &task{"expire --delete", []variant{plain, iceberg}, expire(true), false, []moment{expiringRaw, expiringRaw, savingState}, 2}
	tagging  = &task{"expire by tag", icebergTables, expire(false), false, []moment{expiringRaw, expiringRaw, savingState}, 0}
	purging  = &task{"vacuum of Iceberg", icebergTables, vacuum, false, []moment{committing, removingFiles, savingHistory}, 8}
	sweeping = &task{"vacuum of a plain table", plainTables, vacuum, false, []moment{removingFiles, savingHistory}, 0}

	folderTasks = []*task{deleting, converting, updating, expiring, clearing, purging, merging, optimizing}
	s3Tasks     = []*task{deleting, expiring, updating, purging, converting, tagging, clearing, sweeping, merging, optimizing}
)

// carryOut runs the plan's task under its faults, on a day that is complete.
func (tr *trial) carryOut() {
	work, check := tr.task.begin(tr)
	tr.mayQuery.Store(tr.editsOnAthena())
	stop := func() {}
	if tr.kind.inFolder {
		stop = tr.watchFolder()
	}
	tr.armed.Store(true)
	last := tr.settle(work)
	tr.armed.Store(false)
	stop()
	if last.State != "complete" {
		tr.t.Fatalf("%s ended with %+v", tr.task.name, last)
	}
	check()
}

// calmly runs a workflow that prepares a task.
func (tr *trial) calmly(work job) {
	if last := tr.settle(work); last.State != "complete" {
		tr.t.Fatalf("before any fault, %v ended with %+v", work, last)
	}
}

// statement carries its own id, so that a second workflow goes on with the edit and does not repeat it.
func (tr *trial) statement(text string, args ...any) job {
	id := strings.Replace(time.Now().UTC().Format("20060102t150405.000000"), ".", "", 1) + "-0123456789ab"
	return job{"EditTable", input{Statement: fmt.Sprintf(text, args...), ID: id}}
}

// pick changes some records in the model, and returns the condition that takes their rows and none that come later.
func (tr *trial) pick(change func(*record)) string {
	id, objects := tr.model.edit(change)
	var names []string
	for n := range objects {
		names = append(names, tr.variant.tables.rowOf(n, record{}).object)
	}
	return fmt.Sprintf("%s = '%s' AND source_object IN ('%s')", tr.variant.tables.columns().id, id, strings.Join(names, "', '"))
}

func (tr *trial) checkRows() {
	if d := tr.compare(tr.look().rows); !d.exact() {
		tr.complain("after %s, of %d rows, %d are lost and %d doubled or wrong", tr.task.name, d.rows, d.lost, d.doubled)
	}
}

func deleteRows(tr *trial) (job, func()) {
	return tr.statement("DELETE FROM %s WHERE %s", tr.dataset, tr.pick(func(r *record) { r.deleted = true })), tr.checkRows
}

// updateRows gives another value if it is applied twice.
func updateRows(tr *trial) (job, func()) {
	picked, note := tr.pick(func(r *record) { r.note += "+" }), tr.variant.tables.columns().note
	return tr.statement("UPDATE %s SET %s = %[2]s || '+' WHERE %s", tr.dataset, note, picked), tr.checkRows
}

func clearColumn(tr *trial) (job, func()) {
	tr.model.clearNotes()
	return tr.statement("ALTER TABLE %s CLEAR COLUMN %s", tr.dataset, tr.variant.tables.columns().note), tr.checkRows
}

func compact(tr *trial) (job, func()) {
	tr.newObjects()
	tr.calmly(tr.load())
	before := tr.look().data
	return tr.statement("ALTER TABLE %s COMPACT MAJOR", tr.dataset), func() {
		tr.checkRows()
		if kept := among(before, tr.look().data); len(kept) > 0 {
			tr.complain("COMPACT did not merge %q", kept)
		}
	}
}

func convert(tr *trial) (job, func()) {
	return job{"ConvertDataset", input{Dataset: tr.dataset}}, func() {
		tr.converted = true
		tr.configure(tr.dataset, onWorkers)
		tr.configure(tr.rivalQueue(), onWorkers)
		tr.checkRows()
		left, err := tr.files.list(tr.ctx, tr.tableFolder()+"day="+day+"/")
		must(tr.t, err)
		if !tr.look().iceberg || len(left) > 0 {
			tr.complain("convert has left a plain table, or its files: %q", left)
		}
	}
}

// expire finds one object grown and one new. Those must stay, and the others go.
func expire(remove bool) func(*trial) (job, func()) {
	return func(tr *trial) (job, func()) {
		proven := tr.model.snapshot()
		tr.appendTo(len(proven) - 1)
		tr.newObject()
		return job{"ExpireRaw", input{Dataset: tr.dataset, OlderThanDays: 1, Delete: remove, Archive: tr.archives}}, func() {
			if tr.archives {
				tr.checkArchive(remove)
			}
			held := tally(tr.look().rows)
			for n, records := range tr.model.snapshot() {
				unchanged := n < len(proven) && len(proven[n]) == len(records)
				switch gone := tr.isExpired(n, remove); {
				case gone && lacking(tally(tr.rowsOf(n, records)), held) > 0:
					tr.complain("%s was expired, and the table lacks some of its rows", tr.rawKey(n))
				case !gone && unchanged && !tr.has(runBeside): // A run that is under way makes the day busy.
					tr.complain("%s was proven, and is not expired", tr.rawKey(n))
				}
			}
		}
	}
}

// checkArchive restores the day, and compares each expired object with what it was given.
func (tr *trial) checkArchive(removed bool) {
	objects := tr.model.snapshot()
	var expired []int
	for n := range objects {
		if tr.isExpired(n, removed) {
			expired = append(expired, n)
		}
	}
	if len(expired) == 0 { // A run beside it has kept the day busy.
		return
	}
	tr.command("restore", nil, program("daybook"), "restore", tr.dataset, "--config", tr.dataset+".yaml", "--day", day, "--to", "restored")
	for _, n := range expired {
		got, err := directory(tr.dir).get(tr.ctx, "restored/"+tr.variant.tables.objectKey(n))
		if err != nil || !bytes.Equal(got, tr.variant.tables.content(objects[n])) {
			tr.complain("%s was expired, and the archive does not give it back: %v", tr.rawKey(n), err)
		}
	}
	for _, key := range tr.kept(archivesFolder) {
		if strings.Contains(key, "/drafts/") {
			tr.complain("the archive's draft %s was left", key)
		}
	}
}

func (tr *trial) isExpired(n int, removed bool) bool {
	if removed {
		keys, err := tr.files.list(tr.ctx, rawFolder)
		must(tr.t, err)
		return !slices.Contains(keys, tr.rawKey(n))
	}
	out, err := tr.rig.S3.GetObjectTagging(tr.ctx, &s3.GetObjectTaggingInput{Bucket: &tr.rig.Bucket, Key: new(tr.rawKey(n))})
	must(tr.t, err)
	return len(out.TagSet) > 0
}

// vacuum follows an erasure in a folder. In S3 it follows a rebuild, which leaves old files without a query.
func vacuum(tr *trial) (job, func()) {
	before := tr.look().data
	if tr.kind.inFolder {
		erase, _ := deleteRows(tr)
		tr.calmly(erase)
		tr.calmly(tr.statement("ALTER TABLE %s COMPACT MINOR", tr.dataset))
	} else {
		tr.calmly(job{"CompactDay", input{Dataset: tr.dataset, Day: day, Replace: true}})
	}
	needed := tr.look().data
	unneeded := slices.DeleteFunc(before, func(key string) bool { return slices.Contains(needed, key) })
	if len(among(unneeded, tr.kept(tr.tableFolder()))) == 0 {
		tr.t.Fatal("there is nothing to vacuum")
	}
	return job{"VacuumTable", input{Table: tr.dataset}}, func() {
		tr.checkRows()
		kept, v := tr.kept(tr.tableFolder()), tr.look()
		if left := among(unneeded, kept); len(left) > 0 {
			tr.complain("vacuum has left %q", left)
		}
		if files := append(v.data, v.deletes...); len(among(files, kept)) < len(files) {
			tr.complain("vacuum has removed some of %q", files)
		}
	}
}

// among returns the keys that are also in the other list.
func among(keys, others []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !slices.Contains(others, key) })
}
