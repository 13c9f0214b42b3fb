package local

import (
	"context"
	"errors"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/parquet"
)

// identityColumns are source_object and line_checksum.
func identityColumns() []schema.Column { return schema.OwnColumns()[2:4] }

// lineColumns are those and unparsed_line.
func lineColumns() []schema.Column { return schema.OwnColumns()[1:4] }

// A tableReader reads a table's data files, without the rows that were deleted by position. It is safe for concurrent use.
type tableReader struct {
	warehouse store.Store
	bounds    *boundsCache

	mu      sync.Mutex
	deletes map[string]map[string][]int64 // By delete file, the positions in each data file that it names.
}

func (e *Engine) newTableReader() *tableReader {
	return &tableReader{warehouse: e.warehouse, bounds: e.bounds, deletes: map[string]map[string][]int64{}}
}

// boundsCache has the bounds of each row group of the files that were read lately. Without it,
// each batch of a day would open each of the day's files. daybook never uses a file's name twice.
type boundsCache = lru.Cache[fileID, []parquet.Bounds]

type fileID struct {
	url  string
	size int64
}

const cachedFiles = 4096

// readOf is read for the row groups that may hold rows of the batch's objects.
func (r *tableReader) readOf(
	ctx context.Context, batch engine.Batch, file table.File, columns []schema.Column, each func([]format.Value) error,
) error {
	id, wanted := fileID{file.URL, file.Size}, parquet.Bounds(batch.Names())
	if known, ok := r.bounds.Get(id); ok && !slices.ContainsFunc(known, wanted.Overlaps) {
		return nil
	}
	var seen []parquet.Bounds
	err := r.read(ctx, file, parquet.Selection{Columns: columns, Wants: func(group parquet.Bounds) bool {
		seen = append(seen, group)
		return wanted.Overlaps(group)
	}}, each)
	if err == nil {
		r.bounds.Add(id, seen)
	}
	return err
}

func (r *tableReader) read(ctx context.Context, file table.File, selection parquet.Selection, each func([]format.Value) error) error {
	deleted, err := r.deletedFrom(ctx, file)
	if err != nil {
		return err
	}
	return r.decode(ctx, file, selection, func(position int64, row []format.Value) error {
		if _, isDeleted := slices.BinarySearch(deleted, position); isDeleted {
			return nil
		}
		return each(row)
	})
}

// deletedFrom returns the sorted positions of a data file's deleted rows.
func (r *tableReader) deletedFrom(ctx context.Context, file table.File) (deleted []int64, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	columns := []schema.Column{{Name: "file_path", Type: schema.String}, {Name: "pos", Type: schema.BigInt}}
	for _, deletes := range file.Deletes {
		if r.deletes[deletes.URL] == nil {
			positions := map[string][]int64{}
			err := r.decode(ctx, deletes, parquet.Selection{Columns: columns}, func(_ int64, row []format.Value) error {
				if row[0].Null || row[1].Null {
					return fault.New(fault.Mismatch, "%s deletes rows by their values, so another program wrote it: "+
						"rebuild the day with `daybook run --replace`", deletes.URL)
				}
				path := string(row[0].Text)
				positions[path] = append(positions[path], row[1].Int)
				return nil
			})
			if err != nil {
				return nil, err
			}
			r.deletes[deletes.URL] = positions
		}
		deleted = append(deleted, r.deletes[deletes.URL][file.Recorded]...)
	}
	slices.Sort(deleted)
	return deleted, nil
}

func (r *tableReader) decode(ctx context.Context, file table.File, selection parquet.Selection, each func(int64, []format.Value) error) error {
	key, inside := store.Within(r.warehouse.URL(""), file.URL)
	if !inside {
		return fault.New(fault.Mismatch, "the table has a file outside the warehouse, so another program wrote it: "+
			"remove %s from the table, or use engine: athena", file.URL)
	}
	err := parquet.File{Size: file.Size, Range: func(offset, n int64) ([]byte, error) {
		cost.From(ctx).Spend(cost.Cost{BytesScanned: n})
		if inS3(r.warehouse) {
			cost.From(ctx).Spend(cost.Gets(1))
		}
		return r.warehouse.Range(ctx, key, offset, n)
	}}.Read(selection, each)
	if errors.Is(err, parquet.ErrDamaged) || errors.Is(err, store.ErrShort) {
		return fault.New(fault.Mismatch, "%s is damaged or is not of this table: %w; %s", file.URL, err, fault.DamagedFileAdvice)
	}
	return err
}
