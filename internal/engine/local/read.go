package local

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/source/format"
)

// readers returns how many objects to read at once: from S3, most of the time is waiting.
func (e *Engine) readers() int {
	if inS3(e.source.Store()) {
		return 32
	}
	return min(runtime.GOMAXPROCS(0), 8)
}

// Large objects keep the CPU busy when only a few are open. More would hold more memory, and leave connections idle until S3 ends them.
const (
	openBytes        = 64 << 20
	largeObjectsOpen = 4
)

// A recordSink takes what one reader reads. All of an object's records go to the same one, in order.
type recordSink interface {
	begin(object string)
	// hold returns the record, or a copy if the sink keeps its values.
	hold(record format.Record) format.Record
	// add gets the maker that has taken a record. If it fills the row, it adds what it finds to the object's counts.
	add(ctx context.Context, m *rowMaker, counts *engine.Counts) error
	// end follows the reader's last object.
	end(ctx context.Context) error
}

// keepsNothing completes a recordSink that only looks at each row.
type keepsNothing struct{}

func (keepsNothing) hold(record format.Record) format.Record { return record }

func (keepsNothing) end(context.Context) error { return nil }

// readAll reads each object once, several at a time, and counts it. The counts are taken before a sink
// sees the record, so a row that is lost or doubled anywhere after that shows in the proof.
func (e *Engine) readAll(
	ctx context.Context, objects []source.Object, into engine.ObjectCounts, newSink func() (*rowMaker, recordSink),
) error {
	group, ctx := errgroup.WithContext(ctx)
	found := make([]engine.Counts, len(objects))
	var taken atomic.Int64
	open := semaphore.NewWeighted(openBytes)
	for range min(e.readers(), len(objects)) {
		group.Go(func() (err error) {
			maker, sink := newSink()
			for i := taken.Add(1) - 1; i < int64(len(objects)); i = taken.Add(1) - 1 {
				share := min(objects[i].Size, openBytes/largeObjectsOpen)
				if err := open.Acquire(ctx, share); err != nil {
					return err
				}
				found[i], err = e.read(ctx, objects[i], maker, sink)
				if open.Release(share); err != nil {
					return err
				}
			}
			return sink.end(ctx)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, counts := range found {
		into[objects[i].Name] = counts
	}
	return nil
}

func (e *Engine) read(ctx context.Context, o source.Object, maker *rowMaker, sink recordSink) (engine.Counts, error) {
	spent := cost.Cost{BytesScanned: o.Size}
	if o.Archive == nil { // An archive counts its own requests, which are fewer.
		spent = spent.Plus(e.Price(1, 0))
	}
	cost.From(ctx).Spend(spent)
	maker.object = []byte(o.Name)
	sink.begin(o.Name)
	var counts engine.Counts
	skipped, err := e.source.Scan(ctx, o, func(record format.Record) error {
		if !maker.take(sink.hold(record), &counts) {
			return nil
		}
		return sink.add(ctx, maker, &counts)
	})
	counts.Skipped = skipped
	return counts, err
}

// CountSource implements engine.Counter.
func (e *Engine) CountSource(ctx context.Context, batch engine.Batch) (engine.ObjectCounts, error) {
	byObject := make(engine.ObjectCounts, len(batch.Objects))
	e = e.reading(batch)
	return byObject, e.readAll(ctx, batch.Objects, byObject, func() (*rowMaker, recordSink) {
		return newRowMaker(e.source.Format, batch, nil), counter{most: math.MaxInt64}
	})
}

// CountStart implements engine.InProcess.
func (e *Engine) CountStart(ctx context.Context, batch engine.Batch, records int64) (engine.Counts, error) {
	if records == 0 {
		return engine.Counts{}, nil
	}
	e = e.reading(batch)
	counts, err := e.read(ctx, batch.Objects[0], newRowMaker(e.source.Format, batch, nil), counter{most: records})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return counts, err
}

var errEnough = errors.New("enough records")

// A counter parses records only to count their values.
type counter struct {
	keepsNothing
	most int64 // Rows of an object.
}

func (counter) begin(string) {}

func (c counter) add(_ context.Context, m *rowMaker, counts *engine.Counts) error {
	if m.fillAndCount(counts, true); counts.Rows == c.most {
		return errEnough
	}
	return nil
}

// CountOrphans returns the target's rows that no record of their object accounts for.
func (e *Engine) CountOrphans(ctx context.Context, batch engine.Batch) (engine.ObjectCounts, error) {
	held, err := e.heldOf(ctx, batch)
	if err != nil {
		return nil, err
	}
	objects := slices.DeleteFunc(slices.Clone(batch.Objects), func(o source.Object) bool { return held[o.Name] == nil })
	err = e.readAll(ctx, objects, engine.ObjectCounts{}, func() (*rowMaker, recordSink) {
		return newRowMaker(e.source.Format, batch, nil), &matcher{held: held}
	})
	return held.untaken(), err
}

// A matcher takes each record's row from those that are held.
type matcher struct {
	keepsNothing
	held    heldRows
	present *checksums
}

func (m *matcher) begin(object string) { m.present = m.held[object] }

func (m *matcher) add(_ context.Context, maker *rowMaker, _ *engine.Counts) error {
	m.present.take(maker.checksum)
	return nil
}
