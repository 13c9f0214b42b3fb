package tablecopy

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/athena"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

// Table is the dataset's share of the target table. It is its own engine too, since every query depends on both tables' columns.
type Table struct {
	*athena.Client
	settings  *config.Dataset
	from, to  *side
	warehouse store.Store

	keyChecked     memo[struct{}]
	orphansCounted memo[engine.Counts]
	surveyed       memo[[][]sqlgen.Pin]
}

var (
	_ engine.Engine = (*Table)(nil)
	_ table.Daily   = (*Table)(nil)
)

// New returns both ends of a dataset. It reads and creates nothing.
func New(session aws.Config, settings *config.Dataset, warehouse store.Store) (*Source, *Table) {
	tables := settings.Tables
	// Statements name their tables in full, but a query's own database must still be one of its catalog.
	account := settings.AWS
	account.Catalog = tables.To.Catalog
	t := &Table{
		Client: athena.NewClient(session, tables.To.Database, account), settings: settings, warehouse: warehouse,
		from: newSide(session, "source", tables.From, tables.Filters), to: newSide(session, "target", tables.To, tables.Filters),
	}
	return &Source{side: t.from, selected: tables.Select}, t
}

func (t *Table) mapping(ctx context.Context, day calendar.Day) (*mapping, error) {
	from, err := t.from.describe(ctx)
	if err != nil {
		return nil, err
	}
	to, err := t.to.describe(ctx)
	if err != nil {
		return nil, err
	}
	for _, r := range []*relation{from, to} {
		if !r.injectsDay() {
			continue
		}
		if err := r.findPadding(ctx, day); err != nil {
			return nil, err
		}
	}
	return newMapping(t.settings, from, to, day)
}

// mappingToWrite also finds how the target spells the day, which no count depends on.
func (t *Table) mappingToWrite(ctx context.Context, day calendar.Day) (*mapping, error) {
	m, err := t.mapping(ctx, day)
	if err != nil {
		return nil, err
	}
	if err := m.to.findPadding(ctx, day); err != nil {
		return nil, err
	}
	return newMapping(t.settings, m.from, m.to, day)
}

// Limits lets a day's one object be divided by its rows.
func (*Table) Limits() engine.Limits { return engine.Limits{Bytes: 20 << 30, Objects: 1, Shards: true} }

// Days returns none: a day that only the target has is not the dataset's.
func (*Table) Days(context.Context) ([]calendar.Day, error) { return nil, nil }

// Files returns the files of the day's partitions, whether Glue has them or not.
func (t *Table) Files(ctx context.Context, day calendar.Day) ([]store.Object, error) {
	to, err := t.to.describe(ctx)
	if err != nil {
		return nil, err
	}
	h, err := to.list(ctx, day)
	return h.files, err
}

// Ensure registers the target's partitions that have files. PrepareInsert registers those about to get some.
func (t *Table) Ensure(ctx context.Context, day calendar.Day) error {
	m, err := t.mapping(ctx, day)
	if err != nil {
		return err
	}
	if err := t.claim(ctx, m.to); err != nil || m.to.iceberg {
		return err
	}
	_, err = m.to.expose(ctx, day)
	return err
}

// Stage registers the source's partitions that have files.
func (t *Table) Stage(ctx context.Context, batch engine.Batch) error {
	from, err := t.from.describe(ctx)
	if err != nil || from.iceberg {
		return err
	}
	_, err = from.expose(ctx, batch.Day)
	return err
}

// CountSource reads the day's rows as the target should hold them, in queries of at most batch_size.
func (t *Table) CountSource(ctx context.Context, batch engine.Batch) (engine.ObjectCounts, error) {
	m, err := t.mapping(ctx, batch.Day)
	if err != nil {
		return nil, err
	}
	ranges := []sqlgen.PathRange{{}}
	if most := cmp.Or(int64(t.settings.BatchSize), t.Limits().Bytes); !m.from.iceberg && batch.Objects[0].Size > most {
		h, err := m.from.list(ctx, batch.Day)
		if err != nil {
			return nil, err
		}
		ranges = cutPaths(h.files, most)
	}
	var total engine.Counts
	for _, paths := range ranges {
		byObject, err := t.Counts(ctx, m.sql.CountSource(label(batch.Day), paths))
		if err != nil {
			return nil, err
		}
		total = total.Plus(byObject.Total())
	}
	return countOf(batch.Day, total), t.checkAllSeen(ctx, m, total)
}

func cutPaths(files []store.Object, most int64) []sqlgen.PathRange {
	ranges, size := []sqlgen.PathRange{{}}, int64(0)
	for _, file := range files {
		if size > 0 && size+file.Size > most {
			ranges[len(ranges)-1].To = file.Key
			ranges, size = append(ranges, sqlgen.PathRange{From: file.Key}), 0
		}
		size += file.Size
	}
	return ranges
}

// checkAllSeen compares a count with the listing, since files that no query sees are missing from both sides of the proof.
func (t *Table) checkAllSeen(ctx context.Context, m *mapping, read engine.Counts) error {
	if m.from.iceberg {
		return nil
	}
	h, err := m.from.list(ctx, m.day)
	switch {
	case err != nil:
		return err
	case len(h.unregistered) > 0:
		return fault.New(fault.Transient, "partition %v of %s was not in Glue when the day was read: run again",
			h.unregistered[0].Values, m.from)
	case read.Rows > 0 || len(h.files) == 0:
		return nil
	}
	seen := false
	if pins := m.from.keyPins(m.day); len(pins) < len(m.sql.Source.Pins) {
		// The other filters may rightly have left no rows.
		err = t.Query(ctx, m.from.sqlSide(pins).AnyRow(), engine.RowFunc(func(engine.Row) error {
			seen = true
			return nil
		}))
	}
	if err != nil || seen {
		return err
	}
	return fault.New(fault.Failed, "%s has files for %s, such as %s, and Athena reads no row from them: "+
		"check the table's locations and format, or remove the files if they hold no rows", m.from, m.day, h.files[0].Key)
}

func countOf(day calendar.Day, counts engine.Counts) engine.ObjectCounts {
	if counts.Rows == 0 {
		return engine.ObjectCounts{}
	}
	return engine.ObjectCounts{label(day): counts}
}

// CountTable reads every column of the day's rows, whatever is selected.
func (t *Table) CountTable(ctx context.Context, day calendar.Day, _ engine.Selection) (engine.ObjectCounts, error) {
	m, err := t.mapping(ctx, day)
	if err != nil {
		return nil, err
	}
	byObject, err := t.Counts(ctx, m.sql.CountTarget(label(day)))
	return countOf(day, byObject.Total()), err
}

// CountOrphans counts the target's rows of the day that the source does not have.
func (t *Table) CountOrphans(ctx context.Context, batch engine.Batch) (engine.ObjectCounts, error) {
	m, err := t.mapping(ctx, batch.Day)
	if err != nil {
		return nil, err
	}
	orphans, err := t.orphansCounted.of(batch, func() (total engine.Counts, err error) {
		for _, share := range hashShares(len(batch.Shard.Path)) {
			byObject, err := t.Counts(ctx, m.sql.CountOrphans(label(batch.Day), share))
			if err != nil {
				return total, err
			}
			total = total.Plus(byObject.Total())
		}
		return total, nil
	})
	if err == nil && orphans.Rows > 0 {
		err = t.checkAllSeen(ctx, m, orphans)
	}
	if stale := orphans.Unparsed; err == nil && stale > 0 {
		err = fault.New(fault.Failed, "in %d rows of %s for %s, %s is not the checksum that daybook gives the row, "+
			"so the join would add them again: "+
			"remove checksum_column and add %[4]s under select, or remove those rows", stale, m.to, batch.Day, m.sql.Checksum.Name)
	}
	return countOf(batch.Day, orphans), err
}
