package athena

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/gluedb"
	"github.com/daybook/daybook/internal/table/warehouse"
)

// Engine loads a dataset with Athena, which reads the source through temporary tables in Glue.
type Engine struct {
	*Client
	dataset *config.Dataset
	source  *source.Source
	keys    engine.Keys
	spec    table.Spec
	sql     sqlgen.Athena
	db      gluedb.Database
	tables  *warehouse.Glue

	removable *atomic.Bool // checkRemovable has passed.

	own    table.Dataset
	target table.Target // Where rows go: own, or staging during a rebuild.
}

var (
	_ engine.Engine          = (*Engine)(nil)
	_ engine.Rebuilder       = (*Engine)(nil)
	_ engine.TombstoneStager = (*Engine)(nil)
	_ engine.WorkspaceUser   = (*Engine)(nil)
)

// New returns the dataset's engine. It creates nothing.
func New(d engine.Dataset, db gluedb.Database, own table.Dataset) *Engine {
	return &Engine{
		Client:  NewClient(db.Session, db.Name, d.Config.AWS),
		dataset: d.Config, source: d.Source, keys: d.Keys, spec: d.Spec,
		sql: sqlgen.Athena{Database: db.Name, Table: d.Spec.Name, SourceRoot: d.Source.URL(""), Format: d.Source.Format, Keys: d.Keys.SQL},
		db:  db, tables: warehouse.InGlue(db, d.Spec), removable: new(atomic.Bool), own: own, target: own,
	}
}

// Into implements engine.Rebuilder.
func (e *Engine) Into(id string, staging table.Target) engine.Engine {
	into := *e
	into.target, into.sql.Staging = staging, id
	return &into
}

// PrepareSwap returns a MERGE for an Iceberg table. A plain one swaps the day by itself.
func (e *Engine) PrepareSwap(ctx context.Context, day calendar.Day, id string, rows int64) (table.Write, error) {
	if e.dataset.Transactional {
		return e.NewQuery(ctx, e.sql.ReplaceDay(day, id, rows))
	}
	return e.own.PrepareSwap(ctx, day, id)
}

// Limits keeps a query well inside Athena's 30 minutes.
func (e *Engine) Limits() engine.Limits {
	return engine.Limits{Bytes: 20 << 30, Objects: 50_000, Partitions: engine.MaxPartitions, PartitionOf: e.keys.PartitionOf}
}

// CountSource reads the staged batch. It fails, naming the object, at content that Athena would misread.
func (e *Engine) CountSource(ctx context.Context, batch engine.Batch) (engine.ObjectCounts, error) {
	e = e.reading(batch)
	raw, err := e.describe(ctx, batch)
	if err != nil {
		return nil, err
	}
	statement := e.sql.CountSource(raw.RawBatch)
	if err := checkSize(raw.RawBatch, statement); err != nil {
		return nil, err
	}
	byObject, err := e.Counts(ctx, statement)
	for _, s := range raw.shapes {
		for _, o := range s.objects {
			if counts, ok := byObject[o.Name]; ok && s.header != nil { // A query cannot tell an object's own header from a repeat.
				counts.Skipped = max(0, counts.Skipped-int64(s.header.Lines))
				byObject[o.Name] = counts
			}
		}
	}
	return byObject, e.explainLongLine(ctx, batch, e.namingOriginals(err))
}

// CountTable reads the day's partitions.
func (e *Engine) CountTable(ctx context.Context, day calendar.Day, selection engine.Selection) (engine.ObjectCounts, error) {
	lacks, err := e.tables.Adds(ctx, e.spec) // verify and expire add no columns, so the config may be ahead of the table.
	if err != nil {
		return nil, err
	}
	return e.Counts(ctx, e.sql.CountTable(day, sqlgen.TableCount{
		Lacks: schema.NamesOf(lacks), LinesOnly: selection.LinesOnly, Time: e.dataset.EventTime(),
		Changing: selection.Changing, Deleting: selection.DeletingLines,
	}))
}

// reading returns the engine that reads the batch's objects as the batch says.
func (e *Engine) reading(batch engine.Batch) *Engine {
	other := *e
	other.source = cmp.Or(batch.Source, e.source)
	other.sql.Format = other.source.Format
	return &other
}

// CountOrphans joins the day's partitions with the batch.
func (e *Engine) CountOrphans(ctx context.Context, batch engine.Batch) (engine.ObjectCounts, error) {
	raw, err := e.describe(ctx, batch)
	if err != nil {
		return nil, err
	}
	byObject, err := e.Counts(ctx, e.sql.CountOrphans(raw.RawBatch))
	return batch.Own(byObject), err
}

// PrepareInsert returns the statement under a new token.
func (e *Engine) PrepareInsert(ctx context.Context, insert engine.Insert) (engine.Prepared, error) {
	if err := e.CheckWorkgroup(ctx); err != nil {
		return engine.Prepared{}, err
	}
	raw, err := e.describe(ctx, insert.Batch)
	if err != nil {
		return engine.Prepared{}, err
	}
	partitions := make([][]string, len(raw.Partitions))
	for i, values := range raw.Partitions {
		partitions[i] = append([]string{string(raw.Day)}, values...)
	}
	if err := e.target.AddPartitions(ctx, partitions); err != nil {
		return engine.Prepared{}, err
	}
	statement := e.insertSQL(insert, raw.RawBatch)
	if err := checkSize(raw.RawBatch, statement); err != nil {
		return engine.Prepared{}, err
	}
	query, err := e.NewQuery(ctx, statement)
	return engine.Prepared{Write: query}, err
}

func (e *Engine) insertSQL(insert engine.Insert, batch sqlgen.RawBatch) string {
	switch {
	case e.dataset.Strategy == config.Merge && e.sql.Staging == "":
		return e.sql.Merge(batch)
	case insert.Fresh:
		return e.sql.PlainInsert(batch)
	}
	inGlue := !e.dataset.Transactional || e.sql.Staging != "" // An Iceberg table has no partitions in Glue to lose.
	return e.sql.Insert(batch, inGlue && insert.HasFiles)
}

// Explain returns the insert and the two sides of the proof.
func (e *Engine) Explain(ctx context.Context, insert engine.Insert) ([]string, error) {
	raw, err := e.describe(ctx, insert.Batch)
	if err != nil {
		return nil, err
	}
	return []string{
		e.insertSQL(insert, raw.RawBatch),
		e.sql.CountSource(raw.RawBatch),
		e.sql.CountTable(insert.Day, sqlgen.TableCount{Time: e.dataset.EventTime()}),
	}, nil
}
