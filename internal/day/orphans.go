package day

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
)

// checkNotRewritten lets an object grow, but not lose or change a line that the table holds.
func (t *transaction) checkNotRewritten(ctx context.Context, batch engine.Batch) error {
	orphans, err := t.Engine.CountOrphans(ctx, batch)
	if err != nil || len(orphans) == 0 {
		return err
	}
	if err := t.Confirm(ctx); err != nil {
		return err
	}
	ledger, err := t.Ledger(ctx)
	if err != nil {
		return err
	}
	halves, err := t.takeHalfRows(ctx, batch, orphans, ledger)
	switch {
	case err != nil:
		return err
	case len(orphans) > 0:
		return fault.New(fault.Mismatch, "%s", t.describeOrphans(orphans))
	}
	if err := t.recordHalfRows(ctx, halves, ledger); err != nil {
		return err
	}
	return fault.New(fault.Stale, "%s was read in the middle of a line that has since been finished: run again", halves[0].object)
}

func (d *Dataset) describeOrphans(orphans engine.ObjectCounts) string {
	var objects []string
	for _, name := range slices.Sorted(maps.Keys(orphans)) {
		objects = append(objects, fmt.Sprintf("%s (%s)", name, english.Plural(int(orphans[name].Rows), "row", "")))
	}
	cause := "the object was rewritten, or was read in the middle of a line"
	if d.Lines == nil {
		cause = "some of the source's files were removed or rewritten"
	}
	return fmt.Sprintf("the table holds rows that the source does not, so %s, or the rows were doubled: %s; %s",
		cause, fault.List(objects), d.repairAdvice())
}
