package day

import (
	"context"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/store"
)

// Explanation is what a run of a day would do.
type Explanation struct {
	Objects     int // In the source.
	Outstanding int // Of those, not covered by the receipt.
	Bytes       int64
	Batches     int
	// Least is the cost of reading the objects. Most adds the table, and one retry of each insert.
	Least, Most cost.Cost
	// OnAthena is the least that Athena would bill for the same objects.
	OnAthena cost.Cost
	// Copies is how many objects would be copied within S3, for Athena to read.
	Copies int
	// Fresh means that the table has none of the first batch's rows, so its join would be left out.
	Fresh bool
	// Statements insert and verify the first batch, in the form that is safe to repeat.
	// With nothing outstanding, they are for the objects that are there.
	Statements []string
}

// Explain returns what a run would do. It runs no query and writes nothing.
func (d *Dataset) Explain(ctx context.Context, day calendar.Day) (Explanation, error) {
	t, err := d.open(ctx, day)
	if err != nil {
		return Explanation{}, err
	}
	if err := t.loadErasures(ctx); err != nil {
		return Explanation{}, err
	}
	seen, err := t.list(ctx)
	if err != nil {
		return Explanation{}, err
	}
	ledger, err := t.Ledger(ctx)
	if err != nil {
		return Explanation{}, err
	}
	held := engine.ObjectCounts{}
	if len(seen.files) > 0 {
		held = ledger.ObjectCounts()
	}
	fresh, known := outstanding(seen.Objects, ledger, held)
	batches := append(t.cut(known), t.cut(fresh)...)
	explanation := Explanation{
		Objects: len(seen.Objects), Outstanding: len(fresh) + len(known), Bytes: sizeOf(fresh) + sizeOf(known),
		Batches: len(batches), Fresh: t.accountsFor(seen.files) && len(known) == 0,
	}
	explanation.Least = t.priceOfReading(t.cut(fresh), t.freshPasses()).Plus(t.priceOfReading(t.cut(known), t.knownPasses()))
	explanation.OnAthena = t.PriceOnAthena(explanation.Bytes)
	explanation.Most = explanation.Least.Plus(t.priceOfReading(batches, 1))
	if len(batches) > 0 || !t.accountsFor(seen.files) {
		// New rows take no more room in the table than they do raw.
		explanation.Most = explanation.Most.Plus(t.price(store.SizeOf(seen.files) + explanation.Bytes))
	}
	if user, ok := t.Engine.(engine.WorkspaceUser); ok {
		for _, batch := range batches {
			copies, err := user.Copies(ctx, batch)
			if err != nil {
				return Explanation{}, err
			}
			explanation.Copies += copies
		}
	}
	batches = append(append(batches, t.cut(seen.Objects)...), engine.Batch{Day: day})
	explanation.Statements, err = t.Engine.Explain(ctx, engine.Insert{Batch: batches[0], HasFiles: len(seen.files) > 0})
	return explanation, err
}
