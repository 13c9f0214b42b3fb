package local

import (
	"context"
	"slices"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/source/format"
)

// heldRows are the identities of some rows, by object. They are the table's side of the join.
type heldRows map[string]*checksums

// checksums has one for each row of an object. Only one reader uses it at a time.
type checksums struct {
	sorted []int64
	taken  []int32 // At the first of equal checksums, how many of them were taken.
}

// sort comes between the last row that is added and the first that is taken.
func (c *checksums) sort() {
	slices.Sort(c.sorted)
	c.taken = make([]int32, len(c.sorted))
}

// take reports whether a row with the checksum is left, and then counts it as taken. A nil set has none.
func (c *checksums) take(checksum int64) bool {
	if c == nil {
		return false
	}
	first, found := slices.BinarySearch(c.sorted, checksum)
	if !found {
		return false
	}
	if next := first + int(c.taken[first]); next == len(c.sorted) || c.sorted[next] != checksum {
		return false
	}
	c.taken[first]++
	return true
}

// untaken counts the rows that are left. An object with none is absent.
func (h heldRows) untaken() engine.ObjectCounts {
	left := engine.ObjectCounts{}
	for object, rows := range h {
		var counts engine.Counts
		var toSkip int32
		for i, checksum := range rows.sorted {
			if toSkip += rows.taken[i]; toSkip > 0 {
				toSkip--
				continue
			}
			counts.AddLine(checksum)
		}
		if counts.Rows > 0 {
			left[object] = counts
		}
	}
	return left
}

// heldOf returns the rows of the batch's objects that the target has, and those that were deleted.
func (e *Engine) heldOf(ctx context.Context, batch engine.Batch) (heldRows, error) {
	files, _, err := e.target.DataFiles(ctx, batch.Day)
	if err != nil {
		return nil, err
	}
	held := make(heldRows, len(batch.Objects))
	for _, o := range batch.Objects {
		held[o.Name] = &checksums{sorted: slices.Clone(batch.Deleted[o.Name].Checksums)}
	}
	reader := e.newTableReader()
	for _, file := range files {
		err := reader.readOf(ctx, batch, file, identityColumns(), func(row []format.Value) error {
			if rows := held[string(row[0].Text)]; rows != nil {
				rows.sorted = append(rows.sorted, row[1].Int)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	for object, rows := range held {
		if rows.sort(); len(rows.sorted) == 0 {
			delete(held, object)
		}
	}
	return held, nil
}
