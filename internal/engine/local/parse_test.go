package local

import (
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/store"
)

func TestLongRecordsDoNotQueueUp(t *testing.T) {
	const objects = 3
	long := strings.Repeat("x", format.MaxParsedJSONBytes+1)
	raw := store.NewFolder(t.TempDir())
	logs, err := source.New(raw, &config.Dataset{Format: "jsonl", Columns: config.Columns{{Name: "a"}}})
	require.NoError(t, err)
	var batch engine.Batch
	for i := range objects {
		key := strconv.Itoa(i)
		require.NoError(t, raw.Put(t.Context(), key, []byte("{}\n"+long+"\n")))
		batch.Objects = append(batch.Objects, source.Object{Object: store.Object{Key: key}, Name: key})
	}
	e, j := &Engine{source: logs, warehouse: raw}, job{table: schema.Table{Columns: logs.Format.TableColumns()}}

	synctest.Test(t, func(t *testing.T) {
		group := engine.Group{Batch: batch}
		q := newQueue(j.table, group)
		go func() {
			defer close(q.filled)
			assert.NoError(t, e.parse(t.Context(), j, group, q, engine.ObjectCounts{}))
		}()
		synctest.Wait() // The readers have gone as far as they can with no writer.
		var queued, rows int
		for range len(q.filled) {
			c := <-q.filled
			queued, rows = queued+len(c.text), rows+c.rows.Len()
		}
		assert.Less(t, queued, chunkBytes)
		for c, _ := q.next(t.Context()); c != nil; c, _ = q.next(t.Context()) {
			assert.Less(t, len(c.text), chunkBytes)
			rows += c.rows.Len()
			c.rows.Reset()
			q.release(c)
		}
		assert.Equal(t, 2*objects, rows)
	})
}
