package day

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/store"
)

// price returns the cost of one query that scans so many bytes, or of the local engine's work on so much of the table.
func (d *Dataset) price(bytes int64) cost.Cost {
	if d.Drafter != nil {
		return d.Drafter.Price(0, bytes).Plus(cost.Cost{BytesScanned: bytes})
	}
	return d.Config.AWS.PricePerTB.Query(bytes)
}

// priceOfPass returns the cost of reading some objects once.
func (d *Dataset) priceOfPass(objects int, bytes int64) cost.Cost {
	if d.Drafter != nil {
		return d.Drafter.Price(objects, 0).Plus(cost.Cost{BytesScanned: bytes})
	}
	return d.price(bytes)
}

// PriceOnAthena returns the least that Athena would bill to load and verify so many bytes of a day's raw objects.
func (d *Dataset) PriceOnAthena(rawBytes int64) (total cost.Cost) {
	if rawBytes == 0 {
		return total
	}
	for range athenaPasses {
		total = total.Plus(d.Config.AWS.PricePerTB.Query(rawBytes))
	}
	return total
}

// priceOfReading returns the cost of so many passes over each batch.
func (d *Dataset) priceOfReading(batches []engine.Batch, passes int) cost.Cost {
	var cost cost.Cost
	for _, batch := range batches {
		for range passes {
			cost = cost.Plus(d.priceOfPass(len(batch.Objects), sizeOf(batch.Objects)))
		}
	}
	return cost
}

// priceLeft is priceOfReading without the counts that an earlier attempt has made and stored.
func (t *transaction) priceLeft(ctx context.Context, objects []source.Object, passes int) (total cost.Cost) {
	for _, batch := range t.cut(objects) {
		left := passes
		if counted, _ := t.States.Counted(ctx, t.State, batch.ID); counted != nil { // countFirst reports an error.
			left--
		}
		total = total.Plus(t.priceOfReading([]engine.Batch{batch}, left))
	}
	return total
}

// athenaPasses is one to insert and one to verify.
const athenaPasses = 2

// freshPasses returns how often a new object is read. The local engine counts it as it inserts.
func (d *Dataset) freshPasses() int {
	if d.Drafter != nil {
		return 1
	}
	return athenaPasses
}

// knownPasses is for an object that the table knows, which is first checked for a rewrite.
func (d *Dataset) knownPasses() int { return d.freshPasses() + 1 }

var errMaxScan = errors.New("raise max_scan")

// afford stops a run before work that could take the day past max_scan, or the run past its budget.
func (t *transaction) afford(ctx context.Context, estimate cost.Cost) error {
	if !t.limited || estimate == (cost.Cost{}) {
		return nil
	}
	now, spent := cost.From(ctx).Read().Cost, t.Spent().BytesScanned
	if most := int64(t.Config.MaxScan); most > 0 && spent+estimate.BytesScanned > most {
		return fault.New(fault.Failed, "runs of %s have scanned %s, and going on could scan %s more, past max_scan of %s: %w",
			t.Day, cost.FormatBytes(spent), cost.FormatBytes(estimate.BytesScanned), cost.FormatBytes(most), errMaxScan)
	}
	if budget := cost.BudgetOf(ctx); !budget.Covers(now.Plus(estimate)) {
		return fault.New(fault.OverBudget, "going on with %s could scan %s for %s, and %s of the budget is left: "+
			"run again with a larger --budget",
			t.Day, cost.FormatBytes(estimate.BytesScanned), estimate.Dollars, budget.Less(now))
	}
	return nil
}

// affordRead is afford for a query that leaves no intent behind. Under max_scan, its estimate is booked
// first and corrected after, so that workers which die while they wait cannot scan without limit.
func (t *transaction) affordRead(ctx context.Context, bytes int64) error {
	estimate := t.price(bytes)
	if err := t.afford(ctx, estimate); err != nil || !t.limited || t.Config.MaxScan == 0 {
		return err
	}
	return t.Prepay(ctx, estimate)
}

// About what a tick asks of a warehouse in S3 for an Iceberg table. A listing costs as much as a write.
const (
	idleTickReads, idleTickWrites = 7, 5
	busyTickReads, busyTickWrites = 54, 30
	busyTickListings              = 3 // Of the source. An idle tick makes one.
)

// PriceOfTicks returns about what so many ticks cost if none finds new objects, and if each does. That is on top of
// reading the logs, which a daily run pays for too. It lists a whole day to see how many requests that takes.
func (d *Dataset) PriceOfTicks(ctx context.Context, ticks int, like calendar.Day) (idle, busy cost.Cost, err error) {
	var listing atomic.Int64
	if store.IsS3(d.Config.Source) {
		if _, err := d.Source.List(store.CountListings(ctx, &listing), like); err != nil {
			return idle, busy, err
		}
	}
	idle, busy = cost.Puts(ticks*int(listing.Load())), cost.Puts(ticks*int(listing.Load())*busyTickListings)
	if store.IsS3(d.Config.Warehouse) {
		idle = idle.Plus(cost.Gets(ticks * idleTickReads)).Plus(cost.Puts(ticks * idleTickWrites))
		busy = busy.Plus(cost.Gets(ticks * busyTickReads)).Plus(cost.Puts(ticks * busyTickWrites))
	}
	if d.Drafter == nil { // Athena bills a minimum for each query.
		queries := int64(ticks * athenaPasses)
		busy = busy.Plus(cost.Cost{Queries: queries, Dollars: d.price(0).Dollars * cost.Dollars(queries)})
	}
	return idle, busy, nil
}
