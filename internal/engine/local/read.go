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
	"github.com/daybook/daybook/internal/source/lines"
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
	// add must not keep the record's text. If it parses the record, it adds what it finds to the object's counts.
	add(ctx context.Context, record format.Record, checksum int64, counts *engine.Counts) error
	// end follows the reader's last object.
	end(ctx context.Context) error
}

// readAll reads each object once, several at a time, and counts it. The counts are taken before a sink
// sees the record, so a row that is lost or doubled anywhere after that shows in the proof.
func (e *Engine) readAll(ctx context.Context, objects []source.Object, into engine.ObjectCounts, newSink func() recordSink) error {
	group, ctx := errgroup.WithContext(ctx)
	found := make([]engine.Counts, len(objects))
	var taken atomic.Int64
	open := semaphore.NewWeighted(openBytes)
	for range min(e.readers(), len(objects)) {
		group.Go(func() (err error) {
			sink := newSink()
			for i := taken.Add(1) - 1; i < int64(len(objects)); i = taken.Add(1) - 1 {
				share := min(objects[i].Size, openBytes/largeObjectsOpen)
				if err := open.Acquire(ctx, share); err != nil {
					return err
				}
				found[i], err = e.read(ctx, objects[i], sink)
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

func (e *Engine) read(ctx context.Context, o source.Object, sink recordSink) (engine.Counts, error) {
	spent := cost.Cost{BytesScanned: o.Size}
	if o.Archive == nil { // An archive counts its own requests, which are fewer.
		spent = spent.Plus(e.Price(1, 0))
	}
	cost.From(ctx).Spend(spent)
	sink.begin(o.Name)
	var counts engine.Counts
	skipped, err := e.source.Scan(ctx, o, func(record format.Record) error {
		checksum := lines.Checksum(record.Text)
		counts.AddLine(checksum)
		return sink.add(ctx, record, checksum, &counts)
	})
	counts.Skipped = skipped
	return counts, err
}

// CountSource implements engine.Counter.
func (e *Engine) CountSource(ctx context.Context, batch engine.Batch) (engine.ObjectCounts, error) {
	byObject := make(engine.ObjectCounts, len(batch.Objects))
	e = e.reading(batch)
	return byObject, e.readAll(ctx, batch.Objects, byObject, func() recordSink { return e.newCounter(batch, math.MaxInt64) })
}

// CountStart implements engine.InProcess.
func (e *Engine) CountStart(ctx context.Context, batch engine.Batch, records int64) (engine.Counts, error) {
	if records == 0 {
		return engine.Counts{}, nil
	}
	e = e.reading(batch)
	counts, err := e.read(ctx, batch.Objects[0], e.newCounter(batch, records))
	if errors.Is(err, errEnough) {
		err = nil
	}
	return counts, err
}

var errEnough = errors.New("enough records")

// A counter parses records only to count their values.
type counter struct {
	maker *rowMaker
	row   []format.Value
	most  int64 // Records of an object.
}

func (e *Engine) newCounter(batch engine.Batch, most int64) *counter {
	maker := newRowMaker(e.source.Format, batch.Cleared)
	return &counter{maker: maker, row: maker.newRow(), most: most}
}

func (*counter) begin(string) {}

func (c *counter) add(_ context.Context, record format.Record, checksum int64, counts *engine.Counts) error {
	if c.maker.fillAndCount(c.row, record, checksum, counts); counts.Rows == c.most {
		return errEnough
	}
	return nil
}

func (*counter) end(context.Context) error { return nil }

// CountOrphans returns the target's rows that no record of their object accounts for.
func (e *Engine) CountOrphans(ctx context.Context, batch engine.Batch) (engine.ObjectCounts, error) {
	held, err := e.heldOf(ctx, batch)
	if err != nil {
		return nil, err
	}
	objects := slices.DeleteFunc(slices.Clone(batch.Objects), func(o source.Object) bool { return held[o.Name] == nil })
	err = e.readAll(ctx, objects, engine.ObjectCounts{}, func() recordSink { return &matcher{held: held} })
	return held.untaken(), err
}

// A matcher takes each record's row from those that are held.
type matcher struct {
	held    heldRows
	present *checksums
}

func (m *matcher) begin(object string) { m.present = m.held[object] }

func (m *matcher) add(_ context.Context, _ format.Record, checksum int64, _ *engine.Counts) error {
	m.present.take(checksum)
	return nil
}

func (*matcher) end(context.Context) error { return nil }
