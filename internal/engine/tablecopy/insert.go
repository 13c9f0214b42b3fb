package tablecopy

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/glue"
	"github.com/daybook/daybook/internal/schema"
)

const maxPartitionsPerDay = 10_000

// PrepareInsert checks the key, registers the partitions that the shard will write, and returns the statement under a new token.
func (t *Table) PrepareInsert(ctx context.Context, insert engine.Insert) (engine.Prepared, error) {
	statement, err := t.prepare(ctx, insert)
	if err != nil {
		return engine.Prepared{}, err
	}
	query, err := t.NewQuery(ctx, statement)
	return engine.Prepared{Write: query}, err
}

func (t *Table) prepare(ctx context.Context, insert engine.Insert) (string, error) {
	if err := t.CheckWorkgroup(ctx); err != nil {
		return "", err
	}
	m, err := t.mappingToWrite(ctx, insert.Day)
	if err != nil {
		return "", err
	}
	if err := t.checkKey(ctx, m, insert.Batch); err != nil {
		return "", err
	}
	share, err := t.share(ctx, m, insert.Batch)
	if err != nil {
		return "", err
	}
	if len(share.Partitions) > engine.MaxPartitions {
		return "", fault.New(fault.TooBig, "one query would write %d partitions of %s, and Athena allows %d",
			len(share.Partitions), m.to, engine.MaxPartitions)
	}
	if m.needsGlue() && !share.Nothing {
		var partitions []glue.Partition
		for _, pins := range share.Partitions {
			partitions = append(partitions, m.to.partitionOf(slices.Concat(m.sql.PartitionPins, pins)))
		}
		if len(partitions) == 0 {
			partitions = append(partitions, m.to.partitionOf(m.sql.PartitionPins))
		}
		if err := m.to.register(ctx, partitions); err != nil {
			return "", err
		}
	}
	return m.insert(insert, share), nil
}

// needsGlue reports whether a query sees only those partitions of the target that Glue has.
func (m *mapping) needsGlue() bool { return !m.to.iceberg && !m.to.projected() }

func (m *mapping) insert(insert engine.Insert, share sqlgen.Share) string {
	switch {
	case m.settings.Strategy == config.Merge:
		return m.sql.Merge(share)
	case insert.Fresh && !insert.HasFiles:
		// With files, Fresh rests on a count, which a dropped partition would have made zero.
		return m.sql.PlainInsert(share)
	}
	return m.sql.Insert(share, m.needsGlue())
}

// checkKey covers the whole day even for a shard, so that it stops the run before the first write.
func (t *Table) checkKey(ctx context.Context, m *mapping, batch engine.Batch) error {
	if len(m.sql.Key) == 0 {
		return nil
	}
	const fix = "nothing was written: remove key to match whole rows and keep every copy, or name columns that are unique and never NULL"
	key := strings.Join(m.sql.Key, ", ")
	judge := func(row engine.Row) error {
		switch nulls, repeated, example := row[0].String, row[1].String, row[2].String; {
		case nulls != "0":
			return fault.New(fault.Failed, "the key (%s) is NULL in rows of %s for %s (%s found), "+
				"which every run would insert again; %s", key, m.from, m.day, nulls, fix)
		case repeated != "0":
			return fault.New(fault.Failed, "the key (%s) repeats in %s for %s (%s found, such as %.200s), "+
				"so a retry would lose rows; %s", key, m.from, m.day, repeated, example, fix)
		}
		return nil
	}
	_, err := t.keyChecked.of(batch, func() (struct{}, error) {
		for _, share := range hashShares(len(batch.Shard.Path)) {
			if err := t.Query(ctx, m.sql.CheckKey(share), engine.RowFunc(judge)); err != nil {
				return struct{}{}, err
			}
		}
		return struct{}{}, nil
	})
	return err
}

func (t *Table) share(ctx context.Context, m *mapping, batch engine.Batch) (share sqlgen.Share, err error) {
	keys := m.to.keys
	if m.to.iceberg {
		snapshot, err := m.to.snapshot(ctx)
		if err != nil {
			return share, err
		}
		keys = m.to.identityKeys(snapshot)
	}
	var partitions [][]sqlgen.Pin
	if free := m.to.free(keys); len(free) > 0 {
		partitions, err = t.surveyed.of(batch, func() ([][]sqlgen.Pin, error) { return t.survey(ctx, m, free) })
		if err != nil || len(partitions) == 0 {
			return sqlgen.Share{Nothing: true}, err
		}
	}
	var source listing
	if len(m.sql.Key) > 0 && !m.from.iceberg && batch.Shard.Path != "" {
		if source, err = m.from.list(ctx, m.day); err != nil {
			return share, err
		}
	}
	return shareOf(batch.Shard, partitions, source.files), nil
}

// survey returns, sorted, the target partitions that the day's rows belong in. An insert writes
// no others, so rows that arrive meanwhile cannot land in one that is not registered.
func (t *Table) survey(ctx context.Context, m *mapping, keys []schema.ParsedColumn) (partitions [][]sqlgen.Pin, err error) {
	err = t.Query(ctx, m.sql.Partitions(keys, maxPartitionsPerDay+1), engine.RowFunc(func(row engine.Row) error {
		pins := make([]sqlgen.Pin, len(keys))
		for i, key := range keys {
			pins[i] = sqlgen.Pin{ParsedColumn: key, Value: row[i].String, Null: !row[i].Valid}
		}
		partitions = append(partitions, pins)
		if m.to.iceberg {
			return nil
		}
		return m.to.checkWritable(pins)
	}))
	if err == nil && len(partitions) > maxPartitionsPerDay {
		err = fault.New(fault.Failed, "%s would fill more than %d partitions of %s: "+
			"divide the dataset with filters, or use a target with coarser keys", m.day, maxPartitionsPerDay, m.to)
	}
	slices.SortFunc(partitions, func(a, b []sqlgen.Pin) int {
		return slices.CompareFunc(a, b, func(a, b sqlgen.Pin) int { return cmp.Compare(a.Literal(), b.Literal()) })
	})
	return partitions, err
}

// Explain returns the key's check, the insert and the two sides of the proof.
func (t *Table) Explain(ctx context.Context, insert engine.Insert) (statements []string, err error) {
	m, err := t.mappingToWrite(ctx, insert.Day)
	if err != nil {
		return nil, err
	}
	if len(m.sql.Key) > 0 {
		statements = append(statements, m.sql.CheckKey(sqlgen.Share{}))
	}
	name := label(insert.Day)
	return append(statements, m.insert(insert, sqlgen.Share{}), m.sql.CountSource(name, sqlgen.PathRange{}), m.sql.CountTarget(name)), nil
}
