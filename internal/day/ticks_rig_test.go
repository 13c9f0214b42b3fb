//go:build rig

package day_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/cost"
	. "github.com/daybook/daybook/test/testbed"
)

func TestThePriceOfTicksIsThatOfTheirRequests(t *testing.T) {
	b := newBed(t, ticking, "layout: '{account}/{yyyy}-{MM}-{dd}-'", "transactional: true")
	priceOfTick := func() (spent cost.Cost) {
		before := len(b.Rig.Athena.Calls())
		queries := tick(b, hour(10)).Queries
		for _, call := range b.Rig.Athena.Calls()[before:] {
			switch {
			case call.Service != "s3" || strings.HasPrefix(call.Operation, "Delete"):
			case call.Operation == "GetObject" || call.Operation == "HeadObject":
				spent = spent.Plus(cost.Gets(1))
			default:
				spent = spent.Plus(cost.Puts(1))
			}
		}
		for range queries {
			spent = spent.Plus(b.Dataset.Config.AWS.PricePerTB.Query(0))
		}
		return spent
	}
	for account := range 5 {
		b.Put(fmt.Sprint(account, "/", Key(1)), Lines(1, 5))
	}
	tick(b, hour(9))
	b.Put("0/"+Key(2), Lines(2, 5))
	busy, idle := priceOfTick(), priceOfTick()
	wantIdle, wantBusy, err := b.Dataset.PriceOfTicks(t.Context(), 1, Day)
	Must(t, err)
	require.Equal(t, wantBusy.Queries, busy.Queries)
	require.InEpsilon(t, float64(wantIdle.Dollars), float64(idle.Dollars), 0.1)
	require.InEpsilon(t, float64(wantBusy.Dollars), float64(busy.Dollars), 0.1)
}

func TestADayThatCannotBeSwappedClosesUnmerged(t *testing.T) {
	b := LocalOnS3(t, "layout: '{region}/{yyyy}-{MM}-{dd}-'", "partition_by: [region]")
	for i := range 2 {
		b.Put("north/"+Key(i), Lines(uint64(i), 5))
		tick(b, hour(10))
	}
	wantComplete(t, closeDay(b), 0, 10)
	require.Len(t, b.Files(), 2)
}
