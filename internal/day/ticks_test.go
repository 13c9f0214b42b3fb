package day_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/day"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

const ticking = "schedule: {every: 5m}"

// hour is a time of Day, or past 24 of the next.
func hour(h float64) time.Time { return Day.Start().Add(time.Duration(h * float64(time.Hour))) }

// tick returns Day's result in a tick, which is blank if the tick did not take it.
func tick(b *Bed, at time.Time) day.Result {
	b.T.Helper()
	result, err := b.Tick(at)
	Must(b.T, err)
	return resultOn(result, Day)
}

func resultOn(result workflows.DaysResult, date calendar.Day) day.Result {
	if i := slices.IndexFunc(result.Days, func(r day.Result) bool { return r.Day == date }); i >= 0 {
		return result.Days[i]
	}
	return day.Result{}
}

func closeDay(b *Bed) day.Result {
	b.T.Helper()
	result, err := b.RunScheduled(Day.Add(1), 0)
	Must(b.T, err)
	return resultOn(result, Day)
}

func TestTicksLoadAnOpenDayAndTheDailyRunMergesIt(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		b := newBed(t, kind, ticking)
		wantState(t, tick(b, hour(1+3)), day.Open)
		require.Empty(t, b.Snapshot(), "a day with no logs yet needs no receipt")

		b.Put(Key(1), Lines(1, 5))
		wantState(t, tick(b, hour(10)), day.Open)
		before := b.Snapshot()
		idle := tick(b, hour(11))
		wantState(t, idle, day.Open)
		require.Zero(t, idle.Cost)
		require.Equal(t, before, b.Snapshot())

		b.Put(Key(2), Lines(2, 5))
		late := tick(b, hour(24+2.9))
		wantState(t, late, day.Open)
		require.EqualValues(t, 5, late.InsertedRows)
		require.Equal(t, queriesOn(b, 2), late.Queries)
		require.Zero(t, tick(b, hour(24+3)), "it has settled")
		wantState(t, status(b), day.Open)
		wantExpired(t, expireOld(b), 0, keptFor{day.SkipOpen: 2})
		require.Len(t, b.Files(), 2)

		closed := closeDay(b)
		wantComplete(t, closed, 0, 10)
		require.Zero(t, closed.Queries)
		require.Len(t, b.Files(), 1)
		require.Equal(t, closed.ValueSum, audit(b).ValueSum)
		b.RequireExact()
		require.Zero(t, closeDay(b).Cost)
	})
}
