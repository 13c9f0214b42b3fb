package local

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/state/versioned"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

// A draft is the files that hold a batch's missing rows, before they are in the table.
type draft struct {
	versioned.Header
	Files  []draftFile       `json:"files"`
	Erased engine.Tombstones `json:"erased,omitempty"`
}

type draftFile struct {
	Key    string   `json:"key"`
	Rows   int64    `json:"rows"`
	Values []string `json:"partition,omitempty"` // Of the keys after the day.
}

// A job is an insert, with all that its files depend on.
type job struct {
	engine.Insert
	table schema.Table // With its field ids.
	held  heldRows     // The batch's rows that the target has, or that were deleted.
	carry []table.File // The day's own files, if the batch is carried.
	// folder is named by a digest of all that. So a draft is found only while it is what the job would write.
	folder string
	// oneFile is for the copy of a file, which takes that file's place.
	oneFile bool
}

func (e *Engine) newJob(ctx context.Context, insert engine.Insert) (j job, err error) {
	j.Insert = insert
	if j.table, err = e.own.Describe(ctx); err != nil {
		return j, err
	}
	if !insert.Fresh {
		if j.held, err = e.heldOf(ctx, insert.Batch); err != nil {
			return j, err
		}
	}
	if insert.Carried {
		if j.carry, _, err = e.own.DataFiles(ctx, insert.Day); err != nil {
			return j, err
		}
	}
	basis, err := json.Marshal(struct {
		Batch, Staging, Carried string
		Cleared                 []string
		Held                    engine.ObjectCounts
		Spec                    table.Spec
		Keys                    []sqlgen.PartitionKey
		FieldIDs                map[string]int
		Rules                   privacy.Rules
		Erasures                string
	}{
		insert.ID, e.staging, store.Digest(table.Objects(j.carry)), insert.Cleared, j.held.untaken(),
		e.spec, e.keys.SQL, j.table.FieldIDs, e.dataset.Rules, insert.Erasures.ID(),
	})
	digest := sha256.Sum256(basis)
	j.folder = e.folderOf(insert.Workspace) + hex.EncodeToString(digest[:16]) + "/"
	return j, err
}

func (j job) draftKey() string { return j.folder + "draft.json" }

// PrepareInsert reads each object once, to count it and to write its missing rows. The write only publishes the files.
func (e *Engine) PrepareInsert(ctx context.Context, insert engine.Insert) (engine.Prepared, error) {
	j, err := e.newJob(ctx, insert)
	if err != nil {
		return engine.Prepared{}, err
	}
	var d draft
	var source engine.ObjectCounts
	if !insert.Carried {
		source = make(engine.ObjectCounts, len(insert.Objects))
	}
	for _, group := range e.keys.Split(insert.Batch) {
		files, err := e.writeFiles(ctx, j, group, func(ctx context.Context, to *queue) error {
			if insert.Carried {
				return e.carry(ctx, j, group, to)
			}
			return e.parse(ctx, j, group, to, source)
		})
		if err != nil {
			return engine.Prepared{}, err
		}
		d.Files = append(d.Files, files...)
	}
	d.Erased = source.Erased()
	if err := versioned.Put(ctx, e.warehouse, j.draftKey(), &d); err != nil {
		return engine.Prepared{}, err
	}
	commit, err := e.commitOf(ctx, j, d)
	return engine.Prepared{Write: commit, Source: source, Erased: d.Erased}, err
}

// FindDraft implements engine.Drafter.
func (e *Engine) FindDraft(ctx context.Context, insert engine.Insert) (*engine.Prepared, error) {
	j, err := e.newJob(ctx, insert)
	if err != nil {
		return nil, err
	}
	var d draft
	if found, err := versioned.Load(ctx, e.warehouse, j.draftKey(), &d); !found || err != nil {
		return nil, versioned.WithFix(err, "delete it, and run again")
	}
	exists := map[string]bool{}
	for file, err := range e.warehouse.List(ctx, j.folder, nil) {
		if err != nil {
			return nil, err
		}
		exists[file.Key] = true
	}
	if slices.ContainsFunc(d.Files, func(file draftFile) bool { return !exists[file.Key] }) {
		return nil, nil // It was published, and the table has lost its rows since.
	}
	commit, err := e.commitOf(ctx, j, d)
	return &engine.Prepared{Write: commit, Erased: d.Erased}, err
}

// commitOf registers the draft's partitions, and names its files anew: a process that is late
// in giving up an earlier commit of them removes the files with that commit's names.
func (e *Engine) commitOf(ctx context.Context, j job, d draft) (table.Commit, error) {
	folder, err := e.target.DataFolder(ctx, j.Day)
	if err != nil {
		return table.Commit{}, err
	}
	commit := table.Commit{ID: newID()}
	var partitions [][]string
	for i, file := range d.Files {
		values := append([]string{string(j.Day)}, file.Values...)
		name := fmt.Sprintf("%s-%d.parquet", commit.ID, i)
		move := table.Move{From: file.Key, To: folder + e.keys.Folder(file.Values) + name, Rows: file.Rows}
		if e.dataset.Transactional {
			move.Partition = j.table.ScopeOf(values)
		}
		commit.Moves, partitions = append(commit.Moves, move), append(partitions, values)
	}
	if len(partitions) == 0 && e.staging != "" { // A rebuilt day with no rows must still have a folder to swap in.
		partitions = [][]string{{string(j.Day)}}
	}
	return commit, e.target.AddPartitions(ctx, slices.CompactFunc(partitions, slices.Equal))
}

// newID starts with the time, so that a day's files are listed, and merged, in the order in which they came.
func newID() string {
	return strconv.FormatInt(time.Now().UnixMicro(), 36) + strings.ToLower(rand.Text()[:16])
}
