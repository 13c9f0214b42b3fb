package local

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/rowhash"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/parquet"
)

// CountTable reads the day's files back from the warehouse.
func (e *Engine) CountTable(ctx context.Context, day calendar.Day, selection engine.Selection) (engine.ObjectCounts, error) {
	files, lost, err := e.target.DataFiles(ctx, day)
	if err != nil {
		return nil, err
	}
	return e.countFiles(ctx, day, files, lost, selection)
}

// CountFiles implements engine.InProcess.
func (e *Engine) CountFiles(ctx context.Context, day calendar.Day, keys []string) (engine.ObjectCounts, error) {
	files, lost, err := e.target.DataFiles(ctx, day)
	if err != nil {
		return nil, err
	}
	keys = slices.Sorted(slices.Values(keys))
	files = slices.DeleteFunc(files, func(file table.File) bool {
		_, wanted := slices.BinarySearch(keys, file.Recorded)
		return !wanted
	})
	return e.countFiles(ctx, day, files, lost, engine.Selection{})
}

func (e *Engine) countFiles(
	ctx context.Context, day calendar.Day, files []table.File, lost []string, selection engine.Selection,
) (_ engine.ObjectCounts, err error) {
	c := &tableCount{Engine: e, Selection: selection, reader: e.newTableReader(), day: day, byObject: engine.ObjectCounts{}}
	c.clock = newEventClock(e.dataset.EventTime(), e.spec.Columns)
	c.deleting = make(map[string][]int64, len(selection.Deleting))
	for object, rows := range selection.Deleting {
		c.deleting[object] = slices.Sorted(slices.Values(rows.Checksums))
	}
	readers := min(max(runtime.GOMAXPROCS(0), 2), 8)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for _, file := range files {
		shares := 1
		if len(files) < readers && file.Size >= sharedFileBytes {
			shares = readers
		}
		for share := range shares {
			group.Go(func() error { return c.countFile(ctx, file, share, shares) })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return c.byObject, checkNoneLost(lost)
}

func checkNoneLost(lost []string) error {
	if len(lost) == 0 {
		return nil
	}
	return fault.New(fault.Mismatch, "%w: restore %s, or rebuild the day with `daybook run --replace`", engine.ErrFileLost, lost[0])
}

// sharedFileBytes is the size from which several readers share a file's row groups. A day is often one file.
const sharedFileBytes = 16 << 20

// A tableCount is one call of CountTable.
type tableCount struct {
	*Engine
	engine.Selection
	reader   *tableReader
	day      calendar.Day
	clock    eventClock
	deleting map[string][]int64 // Sorted checksums.

	mu       sync.Mutex
	byObject engine.ObjectCounts
}

// countFile counts one of so many shares of the file's row groups.
func (c *tableCount) countFile(ctx context.Context, file table.File, share, shares int) error {
	group := -1
	selection := parquet.Selection{Columns: lineColumns(), Wants: func(parquet.Bounds) bool {
		group++
		return group%shares == share
	}}
	var sums *valueSums
	if !c.LinesOnly {
		selection.Columns, sums = c.storedColumns(), c.newValueSums(file)
	}
	found, err := c.count(ctx, file, selection, sums)
	c.mu.Lock()
	defer c.mu.Unlock()
	for object, counts := range found {
		c.byObject[object] = c.byObject[object].Plus(*counts)
	}
	return err
}

// storedColumns leaves out the keys of staged files, which Athena writes without them.
func (c *tableCount) storedColumns() []schema.Column {
	if c.staging != "" {
		return c.spec.Columns
	}
	return c.spec.Stored()
}

// count sums the values too, unless sums is nil.
func (c *tableCount) count(ctx context.Context, file table.File, selection parquet.Selection, sums *valueSums) (map[string]*engine.Counts, error) {
	byObject, at := map[string]*engine.Counts{}, ownColumnsOf(selection.Columns)
	var object string
	var counts *engine.Counts
	return byObject, c.reader.read(ctx, file, selection, func(row []format.Value) error {
		if counts == nil || string(row[at.object].Text) != object { // An object's rows mostly come together.
			object = string(row[at.object].Text)
			if counts = byObject[object]; counts == nil {
				counts = new(engine.Counts)
				byObject[object] = counts
			}
			if sums != nil {
				sums.begin(object)
			}
		}
		counts.AddLine(row[at.checksum].Int)
		if !row[at.unparsed].Null {
			counts.Unparsed++
		}
		if sums != nil {
			sums.add(row, row[at.checksum].Int, counts)
		}
		return nil
	})
}

// valueSums hashes the rows of one file.
type valueSums struct {
	*tableCount
	file        table.File
	whole, rest *rowhash.Hasher

	// These are of the current object.
	partition []string // The values of its keys, the day first.
	placed    bool     // The file is in that partition.
	going     []int64
}

func (c *tableCount) newValueSums(file table.File) *valueSums {
	return &valueSums{
		tableCount: c, file: file,
		whole: rowhash.New(c.spec.Columns, nil, rowhash.Stored), rest: rowhash.New(c.spec.Columns, c.Changing, rowhash.Stored),
	}
}

func (s *valueSums) begin(object string) {
	values := s.keys.Values(object)
	s.partition, s.going = append([]string{string(s.day)}, values...), s.deleting[object]
	s.placed = s.staging != "" || s.spec.Transactional || strings.Contains(s.file.URL, "/"+s.keys.Folder(values))
	if s.staging == "" && s.spec.Transactional {
		for i, key := range s.spec.Keys {
			s.placed = s.placed && s.file.Partition[key.Name] == s.partition[i]
		}
	}
}

func (s *valueSums) add(row []format.Value, checksum int64, counts *engine.Counts) {
	hash := s.whole.Of(row)
	counts.Values, counts.Times = counts.Values+hash, counts.Times.Plus(s.clock.of(row))
	placed := s.placed
	for i, key := range row[len(s.spec.Columns):] {
		placed = placed && string(key.Text) == s.partition[i]
	}
	if !placed { // The keys follow from the object's name, so they are checked and not hashed.
		counts.Values++
	}
	if _, goes := slices.BinarySearch(s.going, checksum); goes {
		counts.Changing += hash
	} else if len(s.Changing) > 0 {
		counts.Changing += hash - s.rest.Of(row)
	}
}
