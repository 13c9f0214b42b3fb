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

// checkFormat compares what Athena inserts, and the sums that it reads back, with daybook's own.
func (t *trial) checkFormat(ctx context.Context) (string, error) {
	day, err := t.newestDay(ctx)
	if err != nil {
		return "", err
	}
	bySize := slices.SortedStableFunc(slices.Values(day.Objects), func(a, b source.Object) int { return cmp.Compare(a.Size, b.Size) })
	objects := leading(bySize, maxSampleObjects, maxSampleBytes)
	slices.SortFunc(objects, func(a, b source.Object) int { return strings.Compare(a.Name, b.Name) })
	sample, err := t.wireReal("_format", true)
	if err != nil {
		return "", err
	}
	if _, objects, err = t.source.BeyondQueries(ctx, objects); err != nil {
		return "", err
	}
	want, err := sample.local.CountSource(ctx, engine.NewBatch(day.Day, objects))
	if err != nil {
		return "", err
	}
	objects = slices.DeleteFunc(objects, func(o source.Object) bool { return want[o.Name].Rows == 0 || want[o.Name].Invalid > 0 })
	if len(objects) == 0 {
		return "", inapplicable(fmt.Sprintf("the smallest objects of %s hold no records that Athena would load", day.Day))
	}
	want = engine.NewBatch(day.Day, objects).Own(want)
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
	if err := t.countUnparsed(ctx, objects, want); err != nil {
		return "", err
	}
	if !maps.EqualFunc(stored, want, func(a, b engine.Counts) bool { return a.MatchesValues(b) && a.Unparsed == b.Unparsed }) {
		return "", fixBy("do not load this dataset on Athena: use the local engine, and report this output as a bug",
			"Athena read a sample as %s, and daybook as %s", describe(stored), describe(want))
	}
	return fmt.Sprintf("Athena and daybook agree on a sample of %s as %s: %d rows, %d unparsed, and their checksums and values",
		day.Day, t.source.Format.Name, want.Total().Rows, stored.Total().Unparsed), nil
}

// countUnparsed adds what an engine counts only in a table.
func (t *trial) countUnparsed(ctx context.Context, objects []source.Object, into engine.ObjectCounts) error {
	row := make([]format.Value, len(t.source.Format.Columns)+1)
	for _, o := range objects {
		counts := into[o.Name]
		err := t.source.Records(ctx, o, func(record format.Record) error {
			if !t.source.Format.ParseRecord(record, row) {
				counts.Unparsed++
			}
			return nil
		})
		if into[o.Name] = counts; err != nil {
			return err
		}
	}
	return nil
}

func describe(byObject engine.ObjectCounts) string {
	var each []string
	for _, name := range slices.Sorted(maps.Keys(byObject)) {
		counts := byObject[name]
		each = append(each, fmt.Sprintf("%q: %d rows, %d unparsed, checksum %s, values %x",
			name, counts.Rows, counts.Unparsed, counts.Sum, uint64(counts.Values)))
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
	if err := t.checkNoneSkipped(ctx, reader, batch, read); err != nil {
		return "", err
	}
	return fmt.Sprintf("read %d rows of %s in %s (objects: %d in place, %d copied); it scanned %s and cost %s",
		read.Total().Rows, day.Day, took, len(batch.Objects)-copies, copies,
		cost.FormatBytes(spent.BytesScanned), spent.Dollars+cost.Puts(copies).Dollars), nil
}

// checkNoneSkipped opens the objects in which Athena saw no row.
func (t *trial) checkNoneSkipped(ctx context.Context, reader *scratch, batch engine.Batch, read engine.ObjectCounts) error {
	for _, o := range batch.Objects {
		if _, seen := read[o.Name]; seen {
			continue
		}
		held, err := reader.local.CountSource(ctx, engine.NewBatch(batch.Day, []source.Object{o}))
		if err != nil {
			return err
		}
		if held.Total().Rows > 0 {
			return fixBy("check its storage class and that Athena may read it, or set copy_raw: true",
				"Athena saw no rows in %s, which has %d", t.source.URL(o.Key), held.Total().Rows)
		}
	}
	return nil
}
