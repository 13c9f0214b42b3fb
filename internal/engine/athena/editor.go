package athena

import (
	"context"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/gluedb"
	"github.com/daybook/daybook/internal/table/hive"
)

// bytesPerRewrite keeps a query well inside Athena's 30 minutes.
const bytesPerRewrite = 20 << 30

// Editor runs users' statements over the tables of one database and warehouse.
type Editor struct {
	*Client
	db      gluedb.Database
	dataset table.Rebuilder // Of the one dataset whose table it can edit, or nil.
}

var _ engine.Editor = (*Editor)(nil)

// NewEditor returns an editor of the tables that CREATE TABLE made, and of the dataset's if that is not nil.
func NewEditor(db gluedb.Database, settings config.AWS, dataset table.Rebuilder) *Editor {
	return &Editor{Client: NewClient(db.Session, db.Name, settings), db: db, dataset: dataset}
}

// Dialect implements engine.Editor.
func (*Editor) Dialect() sqlgen.Dialect { return sqlgen.OnAthena }

// Within changes nothing: Athena finds the partitions from a query's condition.
func (e *Editor) Within(schema.Scope, ...string) engine.Editor { return e }

// OnDays changes nothing either.
func (e *Editor) OnDays(string, []calendar.Day) engine.Editor { return e }

// PrepareLoad returns one statement for an Iceberg table. A plain table's rows are staged first,
// because a query that dies leaves some of its files behind.
func (e *Editor) PrepareLoad(ctx context.Context, target schema.Table, load engine.Load) (table.Write, func(), error) {
	sql := sqlgen.AthenaEdit{Table: target}
	switch {
	case len(load.Partitions) > engine.MaxPartitions:
		return nil, nil, fault.New(fault.Failed, "the rows fall in %d partitions, and Athena writes to at most %d at once: "+
			"insert them in parts",
			len(load.Partitions), engine.MaxPartitions)
	case !target.Transactional:
		write, err := e.stageLoad(ctx, target, load)
		return write, func() {}, err
	case len(load.Replace) > 0:
		return e.statement(ctx, sql.Overwrite(load.Query, load.Replace))
	}
	return e.statement(ctx, sql.Insert(load.Query))
}

// PrepareChange implements engine.Editor.
func (e *Editor) PrepareChange(ctx context.Context, change sqlgen.Change) (table.Write, func(), error) {
	return e.statement(ctx, sqlgen.AthenaEdit{Table: change.Target}.Change(change))
}

// PrepareRewrite returns an OPTIMIZE for an Iceberg table, which chooses the files by itself.
func (e *Editor) PrepareRewrite(ctx context.Context, target schema.Table, rewrite engine.Rewrite) (table.Write, func(), error) {
	if !target.Transactional {
		write, err := e.stageRewrite(ctx, target, rewrite)
		return write, func() {}, err
	}
	sql := sqlgen.AthenaEdit{Table: target}
	if err := e.run(ctx, sql.LowerThresholds()); err != nil {
		return nil, nil, e.explainRefusedDDL(ctx, target, err)
	}
	return e.statement(ctx, sql.Optimize(rewrite.Scopes))
}

// explainRefusedDDL names Lake Formation if it may be the cause. AWS does not say which error Athena gives for that.
func (e *Editor) explainRefusedDDL(ctx context.Context, target schema.Table, cause error) error {
	if fault.Classify(cause).Retryable() {
		return cause
	}
	if entry, err := e.db.Require(ctx, target.Name); err != nil || !entry.IsRegisteredWithLakeFormation {
		return cause
	}
	return fault.New(fault.Failed, "%s is registered with Lake Formation, where Athena refuses the ALTER TABLE that makes OPTIMIZE "+
		"rewrite every file with deleted rows: deregister the location that holds %s, and run again (%w)",
		target.Name, e.db.Warehouse.URL(target.Folder+"/"), cause)
}

func (e *Editor) statement(ctx context.Context, sql string) (table.Write, func(), error) {
	query, err := e.NewQuery(ctx, sql)
	return query, func() {}, err
}

func (e *Editor) stageLoad(ctx context.Context, target schema.Table, load engine.Load) (table.Write, error) {
	edit := hive.NewGlueEdit(e.db, target)
	if len(load.Partitions) > 0 {
		err := e.stage(ctx, target, edit, load.Query, load.Partitions, func([]schema.Scope) error {
			return edit.CheckStagedOnly(ctx, len(load.Partitions))
		})
		if err != nil {
			return nil, err
		}
	}
	return edit.PrepareLoad(ctx, load.Partitions, load.Replace)
}

// stageRewrite rewrites whole partitions, since a query cannot keep some of a folder's files.
func (e *Editor) stageRewrite(ctx context.Context, target schema.Table, rewrite engine.Rewrite) (write table.Write, err error) {
	edit := hive.NewGlueEdit(e.db, target)
	var all []table.Partition
	for _, merge := range rewrite.Merges {
		all = append(all, merge.Partition)
	}
	write = edit.Replacing(all)
	if target.Dataset {
		if write, err = e.dataset.PrepareSwap(ctx, calendar.Day(all[0].Values[0]), edit.ID); err != nil {
			return nil, err
		}
	}
	for len(all) > 0 {
		n := fittingRewrite(all)
		var partitions [][]string
		var scopes []schema.Scope
		for _, p := range all[:n] {
			partitions = append(partitions, p.Values)
			scopes = append(scopes, target.ScopeOf(p.Values))
		}
		rows := sqlgen.OnAthena.Cleared(target, target.Fields(), sqlgen.Select(target, scopes...), rewrite.Cleared)
		err := e.stage(ctx, target, edit, rows, partitions, func(staged []schema.Scope) error {
			same := sqlgen.OnAthena.Same(target, target.Fields(), rows, sqlgen.Select(target.Staging(), staged...))
			return engine.CheckSame(ctx, e, same, target.Name)
		})
		if err != nil {
			return nil, err
		}
		if err := edit.CheckFilled(ctx, partitions); err != nil {
			return nil, err
		}
		all = all[n:]
	}
	return write, nil
}

// fittingRewrite returns how many of the first partitions one query rewrites, which is at least one.
func fittingRewrite(partitions []table.Partition) (n int) {
	for size := int64(0); n < min(len(partitions), engine.MaxPartitions) && size < bytesPerRewrite; n++ {
		for _, file := range partitions[n].Files {
			size += file.Size
		}
	}
	return n
}

// stage inserts a query's rows into staged partitions, and checks them while they are registered.
func (e *Editor) stage(ctx context.Context, target schema.Table, edit hive.GlueEdit, query string, partitions [][]string,
	check func(staged []schema.Scope) error,
) error {
	if err := e.CheckWorkgroup(ctx); err != nil {
		return err
	}
	return edit.Stage(ctx, partitions, func(staged []schema.Scope) error {
		if err := e.run(ctx, sqlgen.AthenaEdit{Table: target}.InsertStaging(query, edit.ID)); err != nil {
			return err
		}
		return check(staged)
	})
}
