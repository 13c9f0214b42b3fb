// Package workflows holds daybook's orchestration. It is deterministic, and knows no SQL and no AWS.
//
// To run it on a worker of your own, give [activities.New] a config file and pass the result to
// [Register]. Then start any of these, from a client or as a child:
//
//   - [CompactDay], [CompactDays], [CompactScheduled] and [CompactTick] fill a table and prove it.
//   - [EditTable], [ConvertDataset] and [VacuumTable] change a table.
//   - [EraseRows] carries out a request that `daybook erase` has stored.
//   - [ExpireRaw] tags or deletes raw objects that are proven.
//
// None of them asks before it acts. A day that fails or mismatches ends CompactDay with an
// error, which [FailedDay] turns into a [DayResult]. examples/embed is a whole program.
package workflows

import (
	"go.temporal.io/sdk/worker"

	"github.com/daybook/daybook/activities"
)

// Register adds daybook's workflows and activities to a worker.
func Register(registry worker.Registry, steps *activities.Activities) {
	registry.RegisterWorkflow(CompactDay)
	registry.RegisterWorkflow(CompactDays)
	registry.RegisterWorkflow(ExpireRaw)
	registry.RegisterWorkflow(CompactScheduled)
	registry.RegisterWorkflow(CompactTick)
	registry.RegisterWorkflow(EditTable)
	registry.RegisterWorkflow(ConvertDataset)
	registry.RegisterWorkflow(VacuumTable)
	registry.RegisterWorkflow(EraseRows)
	registry.RegisterActivity(steps)
}

// steps names activities by their methods. It is never called through.
var steps *activities.Activities
