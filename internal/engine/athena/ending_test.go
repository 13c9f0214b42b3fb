//go:build rig

package athena_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/test/rig/athenaserver"
	. "github.com/daybook/daybook/test/testbed"
)

// endQueries ends with err the first n inserts, or else the first n reads.
func endQueries(b *Bed, inserts bool, n int, err error) {
	b.Rig.Athena.SetQueryHook(func(ctx context.Context, q athenaserver.Query, run func(context.Context) error) error {
		if strings.HasPrefix(q.SQL, "INSERT") != inserts || n == 0 {
			return run(ctx)
		}
		n--
		return err
	})
}

func succeeded(b *Bed, inserts bool) (n int) {
	for _, q := range b.Rig.Athena.Queries() {
		if q.State == athenaserver.Succeeded && strings.HasPrefix(q.SQL, "INSERT") == inserts {
			n++
		}
	}
	return n
}

func TestLastingSlowDownSplitsWhatCanBeSplit(t *testing.T) {
	slowDown := &athenaserver.Failure{Category: 2, Type: 1403, Retryable: true, Message: "HIVE_S3_THROTTLING: Please reduce your request rate."}
	for name, c := range map[string]struct {
		inserts                 bool
		objects, slowed, passes int
	}{
		"an insert":     {true, 2, 3, 2},
		"a short spell": {true, 2, 2, 1},
		"one object":    {true, 1, 5, 1},
		"a count":       {false, 2, 3, 3}, // Two halves, and the table.
	} {
		t.Run(name, func(t *testing.T) {
			b := Athena(t)
			for i := range c.objects {
				b.Put(Key(i+1), Lines(1, 20))
			}
			endQueries(b, c.inserts, c.slowed, slowDown)
			require.EqualValues(t, 20*c.objects, complete(b).TargetRows)
			require.Equal(t, c.passes, succeeded(b, c.inserts))
		})
	}
}

func TestCancelledQueryIsNotStartedAgain(t *testing.T) {
	b := Athena(t)
	b.Put(Key(1), Lines(1, 20))
	for _, inserts := range []bool{false, true} {
		endQueries(b, inserts, 1, athenaserver.ByUser)
		fails(b, "Query cancelled by user", "StopQueryExecution")
	}
	complete(b)
	b.RequireExact()
}

func TestCancellationHaltsOnlyTheRunThatOwnsTheQuery(t *testing.T) {
	b := Athena(t)
	b.Put(Key(1), Lines(1, 20))
	plan, err := b.Dataset.EnsurePartitions(t.Context(), Day, day.Options{})
	Must(t, err)
	insert := func(ctx context.Context, owner string) error {
		return b.Dataset.Insert(ctx, Day, plan.Fingerprint, plan.Parts[0], owner)
	}
	// The worker goes away, so it is the next attempt that finds the query cancelled.
	attempt, leave := context.WithCancel(t.Context())
	defer leave()
	b.Rig.Athena.SetQueryHook(func(context.Context, athenaserver.Query, func(context.Context) error) error {
		leave()
		return athenaserver.ByUser
	})
	require.ErrorIs(t, insert(attempt, "first"), context.Canceled)
	b.Rig.Athena.SetQueryHook(nil)
	// Its last save may arrive only now, and Temporal repeats an attempt that has lost to one.
	require.ErrorContains(t, table.UntilUncontended(func() error { return insert(t.Context(), "first") }), "was cancelled")
	require.NoError(t, insert(t.Context(), "second"))
	require.Equal(t, 1, succeeded(b, true))
}
