package local

import (
	"context"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/parquet"
)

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

// copyFile writes what change makes of each of the file's rows, or nothing for nil. With no rows left there is no copy.
func (e *Engine) copyFile(
	ctx context.Context, j job, file table.File, stored []schema.Column, change func([]format.Value) []format.Value,
) ([]draftFile, error) {
	group := engine.Group{Batch: j.Batch}
	for _, key := range e.keys.Names()[1:] {
		group.Values = append(group.Values, file.Partition[key])
	}
	return e.writeFiles(ctx, j, group, func(ctx context.Context, to *queue) error {
		out := to.newFiller()
		err := e.newTableReader().read(ctx, file, parquet.Selection{Columns: stored}, func(row []format.Value) error {
			if row = change(row); row == nil {
				return nil
			}
			return out.addStored(ctx, row)
		})
		if err != nil {
			return err
		}
		return out.send(ctx)
	})
}
