//go:build rig

package iam_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/internal/retention"
	"github.com/daybook/daybook/test/testbed"
)

// tickAndPrune takes a day through its whole life.
func tickAndPrune(t *testing.T, u usage) {
	for _, c := range []struct {
		policy, kind string
		bed          testbed.Maker
	}{
		{"compact", "transactional: true", testbed.Athena},
		{"local", "transactional: false", testbed.LocalOnS3},
	} {
		b := c.bed(t, c.kind, "schedule: {every: 5m}", "keep: 30d")
		for n := range 2 {
			b.Put(testbed.Key(n), testbed.Lines(uint64(n), 5))
			u.record(b, c.policy, func() {
				_, err := b.Tick(testbed.Day.Start().Add(12 * time.Hour))
				testbed.Must(t, err)
			})
		}
		require.Len(t, b.Files(), 2)
		u.record(b, c.policy+"+edit", func() {
			_, err := b.RunScheduled(testbed.Day.Add(1), 0)
			testbed.Must(t, err)
			if b.Dataset.Config.Transactional { // As the daily run will, once the replaced files are old enough.
				testbed.Must(t, handleOf(b).RemoveReplaced(t.Context(), time.Now()))
			}
		})
		require.Len(t, b.Files(), 1)
		if c.policy == "local" {
			archive(b)()
		}
		u.record(b, c.policy+"+prune", prune(b))
		u.record(b, c.policy+"+prune", drop(b))
	}
}

func handleOf(b *testbed.Bed) *edit.Handle {
	handle, err := edit.Open(b.T.Context(), b.Project, testbed.Name, "")
	testbed.Must(b.T, err)
	return handle
}

func prune(b *testbed.Bed) func() {
	return func() {
		testbed.Must(b.T, retention.ConfirmKeep(b.T.Context(), b.Dataset))
		_, err := b.Dataset.Holding(b.T.Context(), testbed.Day)
		testbed.Must(b.T, err)
		testbed.Must(b.T, retention.Prune(b.T.Context(), b.Dataset, []calendar.Day{testbed.Day}, func(int) {}))
	}
}

func drop(b *testbed.Bed) func() {
	return func() { testbed.Must(b.T, handleOf(b).DropDataset(b.T.Context())) }
}
