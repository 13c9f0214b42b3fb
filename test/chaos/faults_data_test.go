//go:build rig

package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/glue"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"

	"github.com/daybook/daybook/test/rig/athenaserver"
)

var writtenTable = regexp.MustCompile(`^(?:INSERT INTO|MERGE INTO|DELETE FROM|UPDATE) (?:"\w+"\.)*"(\w+)"`)

// tableOf returns nil, and ends the trial, if it cannot tell which table a write changes.
func (tr *trial) tableOf(q query) *types.Table {
	match := writtenTable.FindStringSubmatch(q.SQL)
	if match == nil {
		tr.abort(fmt.Errorf("the harness does not know this write: %.80s", q.SQL))
		return nil
	}
	out, err := tr.rig.Glue.GetTable(tr.ctx, &glue.GetTableInput{DatabaseName: &tr.rig.Database, Name: &match[1]})
	if !tr.ok(err) {
		return nil
	}
	return out.Table
}

func (tr *trial) partitionsOf(table string) (values [][]string) {
	out, err := tr.rig.Glue.GetPartitions(tr.ctx, &glue.GetPartitionsInput{DatabaseName: &tr.rig.Database, TableName: &table})
	if !tr.ok(err) {
		return nil
	}
	for _, partition := range out.Partitions {
		values = append(values, partition.Values)
	}
	return values
}

// dropPartitions removes a table's partitions from Glue, but for those to keep. Their files stay.
func (tr *trial) dropPartitions(table string, keep [][]string) (dropped bool) {
	for _, values := range tr.partitionsOf(table) {
		if !slices.ContainsFunc(keep, func(kept []string) bool { return slices.Equal(kept, values) }) {
			_, err := tr.rig.Glue.DeletePartition(tr.ctx, &glue.DeletePartitionInput{DatabaseName: &tr.rig.Database, TableName: &table, PartitionValues: values})
			dropped = tr.ok(err)
		}
	}
	return dropped
}

// writeSome does what a write does before it dies. On a Hive table, it leaves files with some of its rows and
// registers no partition. On Iceberg it commits everything or nothing. It reports whether that was all possible.
func (tr *trial) writeSome(q query, rows int, commit bool) bool {
	if strings.HasPrefix(q.SQL, "OPTIMIZE") || strings.HasPrefix(q.SQL, "ALTER") {
		return true
	}
	table := tr.tableOf(q)
	if table == nil {
		return false
	}
	if strings.EqualFold(table.Parameters["table_type"], "iceberg") {
		if !commit {
			return true
		}
		_, err := tr.rig.Trino.Run(tr.ctx, q.SQL)
		return tr.ok(err)
	}
	before := tr.partitionsOf(*table.Name)
	result, err := tr.rig.Trino.Run(tr.ctx, fmt.Sprintf("%s\nLIMIT %d", q.SQL, rows))
	if !stagedInsert.MatchString(q.SQL) { // Its own partition was registered first, and any new one is another attempt's.
		tr.dropPartitions(*table.Name, before)
	}
	return tr.ok(err) && result.UpdateCount > 0
}

// evict kills the first write, and sometimes the second, and the first try at a swap.
func evict(tr *trial, dice *rand.Rand, fired func()) {
	tr.evict("", 1+dice.Int32N(4)/3, 4+dice.IntN(12), dice.IntN(2) == 0, fired)
	if tr.variant.swapsByQuery() {
		tr.evict("MERGE", 1, 0, dice.IntN(2) == 0, fired)
	}
}

// evictEdit commits no UPDATE, since daybook cannot tell such a commit from another program's, and says so.
func evictEdit(tr *trial, dice *rand.Rand, fired func()) {
	tr.evict("", 1, 4+dice.IntN(12), tr.task != updating && dice.IntN(2) == 0, fired)
}

func (tr *trial) evict(verb string, victims int32, rows int, commit bool, fired func()) {
	var evicted atomic.Int32
	tr.instead = append(tr.instead, func(_ context.Context, q query) *athenaserver.Failure {
		// A write with nothing to add is spared.
		if q.write == 0 || !strings.HasPrefix(q.SQL, verb) || evicted.Load() >= victims || !tr.writeSome(q, rows, commit) {
			return nil
		}
		evicted.Add(1)
		fired()
		if verb == "MERGE" { // With its commit made or not.
			return &athenaserver.Failure{Category: 1, Type: 233, Retryable: true, Message: "ICEBERG_COMMIT_ERROR: Failed to commit Iceberg update"}
		}
		return &athenaserver.Failure{Category: 1, Type: 100, Retryable: true, Message: "INTERNAL_ERROR_QUERY_ENGINE: the query's cluster was taken away"}
	})
}

// exhaust fails every query, however often it is sent, that reads three objects or more.
func exhaust(tr *trial, dice *rand.Rand, fired func()) {
	leavesFiles := dice.IntN(3) == 0
	tr.instead = append(tr.instead, func(_ context.Context, q query) *athenaserver.Failure {
		if !tr.variant.tables.tooBig(tr, q) {
			return nil
		}
		if leavesFiles && q.write > 0 {
			tr.writeSome(q, 5, false)
		}
		fired()
		return &athenaserver.Failure{Category: 1, Type: 0, Message: "Query exhausted resources at this scale factor"}
	})
}

var (
	rawTable   = regexp.MustCompile(`"(\w+__raw_\w+)"`)
	listedPath = regexp.MustCompile(`'s3://[^']+\.log(\.gz)?'`)
)

// objectsRead counts the objects that a query lists, and the copies in the tables that it names.
func (tr *trial) objectsRead(q query) int {
	objects := map[string]bool{}
	for _, url := range listedPath.FindAllString(q.SQL, -1) {
		objects[url] = true
	}
	copies, err := tr.files.list(tr.ctx, tr.workspaces())
	if !tr.ok(err) {
		return 0
	}
	for _, key := range copies {
		table := strings.ReplaceAll(strings.TrimPrefix(path.Dir(key), warehouseFolder), "/", "_")
		if slices.Contains([]string{".raw", ".gz"}, path.Ext(key)) && strings.Contains(q.SQL, `"`+table+`"`) {
			objects[key] = true
		}
	}
	return len(objects)
}

func addObject(tr *trial, dice *rand.Rand, fired func()) { tr.changeSource(dice, tr.newObject, fired) }

func growObject(tr *trial, dice *rand.Rand, fired func()) {
	n := dice.IntN(objectsAtOnce)
	tr.changeSource(dice, func() { tr.appendTo(n) }, fired)
}

// changeSource acts during a write or, so that the write cannot have seen it, during the read that follows.
func (tr *trial) changeSource(dice *rand.Rand, change, fired func()) {
	if tr.kind.engine == onWorkers {
		tr.beforeFirst(nth(beforeVerifying, dice.Uint64()), fired, func(*call) { change() })
		return
	}
	if dice.IntN(3) > 0 {
		tr.duringWrite(dice, func(context.Context, query) {
			change()
			fired()
		})
		return
	}
	var done atomic.Bool
	tr.instead = append(tr.instead, func(_ context.Context, q query) *athenaserver.Failure {
		// With rivals about, the trial's own run may rightly have reported the day complete already.
		if q.write == 0 && tr.writes.Load() > 0 && tr.rivals.Load() == 0 && done.CompareAndSwap(false, true) {
			change()
			fired()
		}
		return nil
	})
}

// dropPartition strikes the write after an eviction, whose join must see the files that were left.
// An Iceberg table has no partitions in Glue, so there it takes those of the source.
func dropPartition(tr *trial, _ *rand.Rand, fired func()) {
	tr.duringWriteFrom(2, func(_ context.Context, q query) {
		table := tr.tableOf(q)
		if table != nil && (tr.dropPartitions(*table.Name, nil) || tr.dropPartitions(tr.variant.tables.sourceTable(tr, q), nil)) {
			fired()
		}
	})
}
