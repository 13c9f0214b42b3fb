//go:build rig

package retention_test

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/config/awsconfig"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/glue"
	"github.com/daybook/daybook/internal/table/gluedb"
	"github.com/daybook/daybook/test/rig/athenaserver"
	"github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

// killAfterEachDelete repeats do until it ends, and kills it each time that it has deleted something new or changed Glue.
func (a aging) killAfterEachDelete(do func(context.Context) error) {
	defer a.Rig.Athena.SetCallHook(nil)
	for allowed := int64(1); ; allowed++ { // A repeat may delete again what is gone, so each gets further.
		ctx, kill := context.WithCancel(a.T.Context())
		var made atomic.Int64
		a.Rig.Athena.SetCallHook(func(call athenaserver.Call, w http.ResponseWriter, r *http.Request, next http.Handler) {
			next.ServeHTTP(w, r)
			if (strings.Contains(call.Operation, "Delete") || call.Operation == "UpdateTable") && made.Add(1) >= (allowed+1)/2 {
				kill()
			}
		})
		err := do(ctx)
		killed := ctx.Err() != nil
		if kill(); !killed {
			require.NoError(a.T, err)
			require.Greater(a.T, allowed, int64(2))
			return
		}
	}
}

func TestPruneAndDropInGlue(t *testing.T) {
	for name, settings := range tableKinds {
		t.Run(name, func(t *testing.T) {
			a, ctx := newAging(testbed.LocalOnS3(t), settings...), t.Context()
			if name != "plain, by region" { // Glue cannot swap such a day.
				a.runs(oldDay, workflows.DayInput{Replace: true}, day.Complete)
			}
			require.Equal(t, 2, a.expire(true).ArchivedObjects)
			a.killAfterEachDelete(a.prune)
			a.requireOnlyItsReceiptIsLeft()
			a.Put("eu/"+string(oldDay)+"-late", testbed.Lines(7, 5))
			a.runs(oldDay, workflows.DayInput{Replace: true, DiscardEdits: true}, day.Dropped)
			a.requireOnlyKeptDayIsRead()

			catalog, names := a.catalog(), []string{testbed.Name, a.Dataset.Definition.Staging().Name}
			for _, name := range names {
				if entry, err := catalog.Table(ctx, a.Rig.Database, name); entry == nil || gluedb.IsIceberg(entry) {
					require.NoError(t, err)
				} else {
					partitions, err := catalog.FindPartitions(ctx, entry, "", 0)
					require.NoError(t, err)
					for _, partition := range partitions {
						require.EqualValues(t, keptDay, partition.Values[0])
					}
				}
			}

			a.killAfterEachDelete(a.dropDataset)
			require.Empty(t, a.Snapshot())
			for _, name := range names {
				entry, err := catalog.Table(ctx, a.Rig.Database, name)
				require.NoError(t, err)
				require.Nil(t, entry)
			}
		})
	}
}

func (a aging) catalog() *glue.Catalog {
	session, err := awsconfig.Load(a.T.Context(), a.Dataset.Config.AWS)
	require.NoError(a.T, err)
	return glue.New(session, "")
}
