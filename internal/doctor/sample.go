package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/lines"
)

// The checks in this file read the user's own logs, and report only their names and counts.

const (
	maxReadBytes   = 100_000_000
	maxReadObjects = 1000
	// A sample has the day's smallest object, and the next ones while it stays this small.
	maxSampleBytes   = 5_000_000
	maxSampleObjects = 3
)

// newestDay returns those objects of the source's newest day that a check may read.
func (t *trial) newestDay(ctx context.Context) (engine.Batch, error) {
	if t.newest == nil {
		d, err := t.project.Dataset(ctx, t.settings.Name)
		if err != nil {
			return engine.Batch{}, err
		}
		day, listing, err := d.Lines.ListNewest(ctx, calendar.Of(time.Now()))
		if err != nil {
			return engine.Batch{}, err
		}
		unfit := func(o source.Object) bool { return o.Archived || o.Size == 0 || o.Size > maxReadBytes }
		t.source, t.newest = d.Lines, new(engine.NewBatch(day, slices.DeleteFunc(listing.Objects, unfit)))
	}
	switch {
	case t.newest.Day == "":
		return engine.Batch{}, inapplicable("no object of the source was found to belong to a day")
	case len(t.newest.Objects) == 0:
		return engine.Batch{}, inapplicable(fmt.Sprintf("each object of %s is archived, empty or over %s",
			t.newest.Day, cost.FormatBytes(maxReadBytes)))
	}
	return *t.newest, nil
}

// leading returns the first object, and those after it that keep within the limits.
func leading(objects []source.Object, maxObjects int, maxBytes int64) []source.Object {
	size, n := objects[0].Size, 1
	for ; n < min(len(objects), maxObjects) && size+objects[n].Size <= maxBytes; n++ {
		size += objects[n].Size
	}
	return objects[:n]
}

// wireReal is wire for a plain table of the subject's own source and format.
func (t *trial) wireReal(suffix string, copyRaw bool) (*scratch, error) {
	settings := *t.settings
	settings.Name, settings.CopyRaw, settings.Transactional, settings.Strategy = suffix, copyRaw, false, config.Insert
	return t.wire(settings, t.source)
}

// countInGo counts as the local engine does. An object with no rows is absent, as it is from a query's result.
func (t *trial) countInGo(ctx context.Context, objects []source.Object) (engine.ObjectCounts, error) {
	byObject := engine.ObjectCounts{}
	row := make([]format.Value, len(t.source.Format.Columns)+1)
	for _, o := range objects {
		var counts engine.Counts
		err := t.source.Records(ctx, o, func(record format.Record) error {
			counts.AddLine(lines.Checksum(record.Text))
			if !t.source.Format.ParseRecord(record, row) {
				counts.Unparsed++
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if counts.Rows > 0 {
			byObject[o.Name] = counts
		}
	}
	return byObject, nil
}

// checkFormat inserts, since only an insert runs the SQL that parses.
func (t *trial) checkFormat(ctx context.Context) (string, error) {
	day, err := t.newestDay(ctx)
	if err != nil {
		return "", err
	}
	bySize := slices.SortedStableFunc(slices.Values(day.Objects), func(a, b source.Object) int { return cmp.Compare(a.Size, b.Size) })
	objects := leading(bySize, maxSampleObjects, maxSampleBytes)
	slices.SortFunc(objects, func(a, b source.Object) int { return strings.Compare(a.Name, b.Name) })
	want, err := t.countInGo(ctx, objects)
	if err != nil {
		return "", err
	}
	if len(want) == 0 {
		return "", inapplicable(fmt.Sprintf("the smallest objects of %s hold no records", day.Day))
	}
	sample, err := t.wireReal("_format", true)
	if err != nil {
		return "", err
	}
	if err := sample.table.Ensure(ctx, day.Day); err != nil {
		return "", err
	}
	if err := t.insert(ctx, sample.engine, engine.NewBatch(day.Day, objects)); err != nil {
		return "", err
	}
	stored, err := sample.engine.CountTable(ctx, day.Day, engine.Selection{})
	if err != nil {
		return "", err
	}
	if !maps.EqualFunc(stored, want, func(a, b engine.Counts) bool { return a.Matches(b) && a.Unparsed == b.Unparsed }) {
		return "", fixBy("do not load this dataset on Athena: use the local engine, and report this output as a bug",
			"Athena read a sample as %s, and daybook as %s", describe(stored), describe(want))
	}
	return fmt.Sprintf("Athena and daybook agree on a sample of %s as %s: %d rows, %d unparsed, and their checksums",
		day.Day, t.source.Format.Name, want.Total().Rows, want.Total().Unparsed), nil
}

func describe(byObject engine.ObjectCounts) string {
	var each []string
	for _, name := range slices.Sorted(maps.Keys(byObject)) {
		counts := byObject[name]
		each = append(each, fmt.Sprintf("%q: %d rows, %d unparsed, checksum %s", name, counts.Rows, counts.Unparsed, counts.Sum))
	}
	return "[" + strings.Join(each, "; ") + "]"
}

// checkRead counts one batch as a run does first.
func (t *trial) checkRead(ctx context.Context) (string, error) {
	day, err := t.newestDay(ctx)
	if err != nil {
		return "", err
	}
	// Where "$path" may not skip files, only copies bound what is scanned.
	reader, err := t.wireReal("_read", !t.prunes)
	if err != nil {
		return "", err
	}
	batch := engine.NewBatch(day.Day, leading(day.Objects, maxReadObjects, maxReadBytes))
	copies, err := reader.engine.Copies(ctx, batch)
	if err != nil {
		return "", err
	}
	start := time.Now()
	if batch, err = reader.stage(ctx, batch); err != nil {
		return "", err
	}
	read, spent, err := reader.count(ctx, batch)
	if err != nil {
		return "", err
	}
	took := time.Since(start).Round(100 * time.Millisecond)
	if err := t.checkNoneSkipped(ctx, batch, read); err != nil {
		return "", err
	}
	return fmt.Sprintf("read %d rows of %s in %s (objects: %d in place, %d copied); it scanned %s and cost %s",
		read.Total().Rows, day.Day, took, len(batch.Objects)-copies, copies,
		cost.FormatBytes(spent.BytesScanned), spent.Dollars+cost.Puts(copies).Dollars), nil
}

// checkNoneSkipped opens the objects in which Athena saw no row.
func (t *trial) checkNoneSkipped(ctx context.Context, batch engine.Batch, read engine.ObjectCounts) error {
	for _, o := range batch.Objects {
		if _, seen := read[o.Name]; seen {
			continue
		}
		held, err := t.countInGo(ctx, []source.Object{o})
		if err != nil {
			return err
		}
		if len(held) > 0 {
			return fixBy("check its storage class and that Athena may read it, or set copy_raw: true",
				"Athena saw no rows in %s, which has %d", t.source.URL(o.Key), held.Total().Rows)
		}
	}
	return nil
}
