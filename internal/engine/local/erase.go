package local

import (
	"context"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/rowhash"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/parquet"
)

// PrepareErase implements engine.InProcess.
func (e *Engine) PrepareErase(ctx context.Context, batch engine.Batch, found engine.Search) (engine.Prepared, error) {
	taken := engine.ObjectCounts{}
	commit, err := e.rewriteFiles(ctx, batch, func(j job, file table.File) ([]draftFile, bool, error) {
		if !found[contentID(file)].NeedsRewrite() {
			return nil, false, nil
		}
		copies, err := e.copyWithout(ctx, j, file, taken)
		return copies, true, err
	})
	return engine.Prepared{Write: commit, Source: taken, Erased: taken.Erased()}, err
}

// rewriteFiles returns the write that replaces some of the day's files with their copies. In a plain table each takes its file's name,
// so that readers see one or the other, however many partitions the day has.
func (e *Engine) rewriteFiles(
	ctx context.Context, batch engine.Batch, rewrite func(job, table.File) (copies []draftFile, replaces bool, err error),
) (table.Commit, error) {
	files, _, err := e.own.DataFiles(ctx, batch.Day)
	if err != nil {
		return table.Commit{}, err
	}
	j := job{Insert: engine.Insert{Batch: batch}, folder: e.folderOf(batch.Workspace) + newID() + "/", oneFile: true}
	if j.table, err = e.own.Describe(ctx); err != nil {
		return table.Commit{}, err
	}
	commit := table.Commit{ID: newID()}
	var d draft
	for _, file := range files {
		switch copies, replaces, err := rewrite(j, file); {
		case err != nil:
			return table.Commit{}, err
		case !replaces:
		case e.spec.Transactional || len(copies) == 0:
			d.Files, commit.Remove = append(d.Files, copies...), append(commit.Remove, file.URL)
		default:
			commit.Moves = append(commit.Moves, table.Move{From: copies[0].Key, To: file.Recorded, Rows: copies[0].Rows, Replaces: true})
		}
	}
	if len(d.Files) > 0 {
		added, err := e.commitOf(ctx, j, d)
		if err != nil {
			return table.Commit{}, err
		}
		commit.Moves = added.Moves
	}
	return commit, nil
}

// groupOf returns the partition that a copy of the file goes to.
func (e *Engine) groupOf(j job, file table.File) engine.Group {
	group := engine.Group{Batch: j.Batch}
	for _, key := range e.keys.Names()[1:] {
		group.Values = append(group.Values, file.Partition[key])
	}
	return group
}

// copyWithout writes the file's rows but for those to erase, which it adds to taken. With no rows left there is no copy.
func (e *Engine) copyWithout(ctx context.Context, j job, file table.File, taken engine.ObjectCounts) ([]draftFile, error) {
	columns := e.spec.Columns
	at, hasher := ownColumnsOf(columns), rowhash.New(columns, nil, rowhash.Stored)
	return e.writeFiles(ctx, j, e.groupOf(j, file), func(ctx context.Context, to *queue) error {
		out := to.newFiller()
		err := e.newTableReader().read(ctx, file, parquet.Selection{Columns: columns}, func(row []format.Value) error {
			if !j.Erasures.Matches(row) {
				return out.addStored(ctx, row)
			}
			object := string(row[at.object].Text)
			counts := taken[object]
			counts.Changing += hasher.Of(row)
			counts.Erased.Erase(row[at.checksum].Int, !row[at.unparsed].Null)
			taken[object] = counts
			return nil
		})
		if err != nil {
			return err
		}
		return out.send(ctx)
	})
}
