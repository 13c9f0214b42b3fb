package testbed

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/source/loggen"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

// Lines returns n log lines of Day. The same seed gives the same lines.
func Lines(seed uint64, n int) []byte {
	generator := loggen.New(seed, Day, n)
	var data []byte
	for range n {
		data = generator.AppendLine(data)
	}
	return data
}

// Key returns the nth flat default key of Day.
func Key(n int) string { return fmt.Sprintf("%s-10-00-%02d-%016X", Day, n%60, n) }

// Gzip compresses data.
func Gzip(data []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(data) // A buffer does not fail.
	_ = writer.Close()
	return packed.Bytes()
}

// Put stores a raw object.
func (b *Bed) Put(key string, data []byte) {
	b.T.Helper()
	Must(b.T, b.Raw.Put(b.T.Context(), key, data))
}

// Remove deletes a raw object.
func (b *Bed) Remove(key string) {
	b.T.Helper()
	Must(b.T, b.Raw.Delete(b.T.Context(), key))
}

// Files returns the table's files for Day.
func (b *Bed) Files() []store.Object {
	b.T.Helper()
	files, err := b.Dataset.Table.Files(b.T.Context(), Day)
	Must(b.T, err)
	return files
}

// FirstFile returns the key in the warehouse of one of Day's files, which an Iceberg table names by its URL.
func (b *Bed) FirstFile() string {
	b.T.Helper()
	key, _ := store.Within(b.Warehouse.URL(""), b.dataFiles()[0].URL)
	return key
}

// RemoveFile deletes a file of the warehouse.
func (b *Bed) RemoveFile(key string) {
	b.T.Helper()
	Must(b.T, b.Warehouse.Delete(b.T.Context(), key))
}

// DoubleFile copies a table file beside itself and returns the copy's key.
func (b *Bed) DoubleFile(key string) string {
	b.T.Helper()
	data, _, err := b.Warehouse.Get(b.T.Context(), key)
	Must(b.T, err)
	Must(b.T, b.Warehouse.Put(b.T.Context(), key+"-copy", data))
	return key + "-copy"
}

// StateKey is the key of Day's state file in the warehouse.
const StateKey = "_daybook/receipts/" + Name + "/" + string(Day) + "/state.json"

// CarryOut makes a write to the dataset's table with no intent, as a process that has lost its lock would.
func (b *Bed) CarryOut(ctx context.Context, write table.Write) table.Outcome {
	b.T.Helper()
	query, isQuery := write.(engine.Query)
	if !isQuery {
		outcome, err := b.Dataset.Table.(table.Applier).Apply(ctx, write)
		Must(b.T, err)
		return outcome
	}
	query, err := b.Dataset.Runner.Begin(ctx, query)
	Must(b.T, err)
	outcome, err := b.Dataset.Runner.Await(ctx, query)
	Must(b.T, err)
	return outcome
}

// Staged returns all of Day's objects as a batch that queries can read.
func (b *Bed) Staged() engine.Batch {
	b.T.Helper()
	listing, err := b.Dataset.Source.List(b.T.Context(), Day)
	Must(b.T, err)
	batch := engine.NewBatch(Day, listing.Objects)
	batch.Workspace = engine.NewPrivateWorkspace(Day)
	Must(b.T, b.Dataset.Engine.Stage(b.T.Context(), batch))
	return batch
}
