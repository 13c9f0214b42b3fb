package local

import (
	"context"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/rowhash"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/table"
)

// PrepareErase implements engine.InProcess.
func (e *Engine) PrepareErase(ctx context.Context, batch engine.Batch, found engine.Search) (engine.Prepared, error) {
	columns, taken := e.spec.Columns, engine.ObjectCounts{}
	at, hasher := ownColumnsOf(columns), rowhash.New(columns, nil, rowhash.Stored)
	unlessErased := func(row []format.Value) []format.Value {
		if !batch.Erasures.Matches(row) {
			return row
		}
		object := string(row[at.object].Text)
		counts := taken[object]
		counts.Changing += hasher.Of(row)
		counts.Erased.Erase(row[at.checksum].Int, !row[at.unparsed].Null)
		taken[object] = counts
		return nil
	}
	commit, err := e.rewriteFiles(ctx, batch, func(j job, file table.File) ([]draftFile, bool, error) {
		if !found[contentID(file)].NeedsRewrite() {
			return nil, false, nil
		}
		copies, err := e.copyFile(ctx, j, file, columns, unlessErased)
		return copies, true, err
	})
	return engine.Prepared{Write: commit, Source: taken, Erased: taken.Erased()}, err
}
