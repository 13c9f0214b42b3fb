package day_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

func TestCostIsEstimatedRecordedAndCapped(t *testing.T) {
	b := newBed(t)
	raw := Lines(1, 200)
	b.Put(Key(1), raw)
	estimate, err := b.Dataset.Explain(t.Context(), Day)
	Must(t, err)

	short := estimate.Least.BytesScanned - 1
	got := b.RunDay(workflows.DayInput{Dataset: Name, Day: string(Day), Budget: workflows.Budget{Bytes: &short}})
	wantState(t, got, day.Refused, "--budget")
	b.Configure(fmt.Sprintf("max_scan: %d", short))
	capped := b.Run()
	wantState(t, capped, day.Failed, "max_scan")
	if got.Plus(capped.Cost) != (cost.Cost{}) || len(b.Files()) > 0 {
		t.Fatalf("spent %+v and %+v before stopping", got.Cost, capped.Cost)
	}

	b.Configure(fmt.Sprintf("max_scan: %d", estimate.Least.BytesScanned+int64(len(raw))))
	got = b.Run()
	wantComplete(t, got, 200, 200)
	if got.BytesScanned < estimate.Least.BytesScanned || got.BytesScanned > estimate.Most.BytesScanned || status(b).TotalCost != got.Cost {
		t.Fatalf("spent %+v; estimated %+v to %+v; recorded %+v", got.Cost, estimate.Least, estimate.Most, status(b).TotalCost)
	}
	var want cost.Dollars
	switch {
	case b.Dataset.Drafter == nil:
		want = 3 * 47_684 // Three queries of Athena's least, 10 MB, at $5 a terabyte.
	case b.Rig != nil:
		want = 2*400 + 2*5000 // The object and the file are read, and the file is uploaded and copied.
	}
	if got.Dollars != want || estimate.OnAthena.Dollars != 2*47_684 {
		t.Fatalf("cost %d billionths of a dollar", got.Dollars)
	}

	wantState(t, replace(b), day.Refused, "max_scan")
	wantState(t, status(b), day.Complete)

	b.Put(Key(2), raw)
	wantState(t, b.Run(), day.Failed, "max_scan") // The earlier run counts.
}

func TestRetriesCountTowardMaxScan(t *testing.T) {
	raw := Lines(1, 200)
	b := newBed(t)
	b.Put(Key(1), raw)
	estimate, err := b.Dataset.Explain(t.Context(), Day)
	Must(t, err)
	b.Configure(fmt.Sprintf("max_scan: %d", estimate.Least.BytesScanned+int64(len(raw))/2))
	ctx, _ := cost.Attach(t.Context())
	p, err := b.Dataset.EnsurePartitions(ctx, Day, day.Options{})
	Must(t, err)
	Must(t, b.Dataset.Insert(ctx, Day, p.Fingerprint, p.Parts[0], "test"))
	if _, err := meddle(b, meddler{failTableCount: true}).Verify(ctx, Day, p.Fingerprint, p.Parts); err == nil {
		t.Fatal("the first attempt did not fail")
	}
	Must(t, b.Dataset.GiveUp(t.Context(), Day, "test", "", nil)) // The source's counts are kept until then.
	if _, err := b.Dataset.Verify(t.Context(), Day, p.Fingerprint, p.Parts); err == nil || !strings.Contains(err.Error(), "max_scan") {
		t.Fatalf("got %v, want the second read of the source refused", err)
	}
}
