// Package local is the engine in daybook's own process. It loads and counts in pure Go, in a folder or in S3.
// Its Editor, which runs users' statements in a folder, is DuckDB.
package local

import (
	"context"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/parquet"
)

// Engine loads a dataset into a table in a warehouse.
type Engine struct {
	dataset   *config.Dataset
	source    *source.Source
	keys      engine.Keys
	spec      table.Spec
	warehouse store.Store
	bounds    *boundsCache

	own     table.Dataset
	target  table.Target // Where rows go: own, or staging during a rebuild.
	staging string       // The id of the latter.
}

var (
	_ engine.InProcess       = (*Engine)(nil)
	_ engine.Rebuilder       = (*Engine)(nil)
	_ engine.WorkspaceKeeper = (*Engine)(nil)
)

// New returns the dataset's engine. It creates nothing.
func New(d engine.Dataset, warehouse store.Store, own table.Dataset) *Engine {
	bounds, _ := lru.New[fileID, []parquet.Bounds](cachedFiles) // It fails only for a size below 1.
	return &Engine{
		dataset: d.Config, source: d.Source, keys: d.Keys, spec: d.Spec, warehouse: warehouse, bounds: bounds, own: own, target: own,
	}
}

// Limits makes a batch about one file of 128 to 256 MB, which is seconds of work.
// The number of batches bounds the workflow's history.
func (e *Engine) Limits() engine.Limits {
	return engine.Limits{Bytes: 256 << 20, Weight: e.weight, Batches: 500, Objects: 200_000}
}

// weight guesses an object's size in the table: that of its text, compressed.
func (e *Engine) weight(o source.Object) int64 {
	if o.Key != o.Name || e.source.Format.Parquet {
		return o.Size
	}
	return o.Size / 8
}

// Stage has nothing to do: Go opens the objects by name.
func (*Engine) Stage(context.Context, engine.Batch) error { return nil }

// Explain returns nothing, since loading takes no SQL.
func (*Engine) Explain(context.Context, engine.Insert) ([]string, error) { return nil, nil }

// Into implements engine.Rebuilder. The staged files are as the table's own would be.
func (e *Engine) Into(id string, staging table.Target) engine.Engine {
	into := *e
	into.target, into.staging = staging, id
	return &into
}

// PrepareSwap implements engine.Rebuilder. The files are finished, so the table can do it alone.
func (e *Engine) PrepareSwap(ctx context.Context, day calendar.Day, id string, _ int64) (table.Write, error) {
	return e.own.PrepareSwap(ctx, day, id)
}

// Price implements engine.Drafter.
func (e *Engine) Price(objects int, tableBytes int64) (price cost.Cost) {
	const bytesPerRowGroup = 4 << 20 // They are seldom smaller.
	if inS3(e.source.Store()) {
		price = cost.Gets(objects)
	}
	if inS3(e.warehouse) && tableBytes > 0 {
		price = price.Plus(e.priceOfFile(tableBytes)).Plus(cost.Gets(2 + int(tableBytes/bytesPerRowGroup)))
	}
	return price
}

// priceOfFile is for its upload, and its copy into the table.
func (e *Engine) priceOfFile(size int64) cost.Cost {
	if !inS3(e.warehouse) {
		return cost.Cost{}
	}
	return cost.Puts(store.UploadRequests(size) + 1)
}

func inS3(s store.Store) bool { return store.IsS3(s.URL("")) }
