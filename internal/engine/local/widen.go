package local

import (
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/rowhash"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/table"
)

// PrepareWiden implements engine.InProcess.
func (e *Engine) PrepareWiden(ctx context.Context, batch engine.Batch, stored []schema.Column) (engine.Prepared, error) {
	columns, taken := e.spec.Columns, engine.ObjectCounts{}
	before, after := rowhash.New(stored, nil, rowhash.Stored), rowhash.New(columns, nil, rowhash.Stored)
	at, widen := ownColumnsOf(columns), rowWidener(stored, columns)
	commit, err := e.rewriteFiles(ctx, batch, func(j job, file table.File) ([]draftFile, bool, error) {
		copies, err := e.copyFile(ctx, j, file, stored, func(old []format.Value) []format.Value {
			row := widen(old)
			object := string(row[at.object].Text)
			counts := taken[object]
			counts.Changing += before.Of(old) - after.Of(row)
			taken[object] = counts
			return row
		})
		return copies, true, err
	})
	return engine.Prepared{Write: commit, Source: taken}, err
}

// rowWidener returns what gives a stored row other columns. Each result is good until the next.
func rowWidener(from, to []schema.Column) func([]format.Value) []format.Value {
	names, row := schema.NamesOf(from), make([]format.Value, len(to))
	places, nanos := make([]int, len(to)), make([]int, len(to))
	for i, column := range to {
		places[i], nanos[i] = slices.Index(names, column.Name), slices.Index(names, column.Name+schema.NanosSuffix)
	}
	return func(old []format.Value) []format.Value {
		for i, at := range places {
			switch value := old[at]; {
			case value.Null, to[i].Type == from[at].Type, to[i].Type == schema.BigInt:
				row[i] = value
			case to[i].Type == schema.Double:
				row[i] = format.Value{Int: int64(math.Float64bits(float64(value.Int)))}
			case nanos[i] >= 0 && !old[nanos[i]].Null:
				row[i] = format.Value{Text: storedText(from[at].Type, value.Int, old[nanos[i]].Int)}
			default:
				row[i] = format.Value{Text: storedText(from[at].Type, value.Int, 0)}
			}
		}
		return row
	}
}

// storedText spells a value so that its old type would read it back exactly.
func storedText(kind schema.Type, n, nanos int64) []byte {
	switch kind {
	case schema.Boolean:
		return strconv.AppendBool(nil, n != 0)
	case schema.Double:
		x, style := math.Float64frombits(uint64(n)), byte('f')
		if size := math.Abs(x); size != 0 && (size < 1e-6 || size >= 1e21) { // As JSON's writers choose.
			style = 'e'
		}
		return strconv.AppendFloat(nil, x, style, -1, 64)
	case schema.Date:
		return time.Unix(0, 0).UTC().AddDate(0, 0, int(n)).AppendFormat(nil, time.DateOnly)
	case schema.Timestamp:
		return time.UnixMicro(n).Add(time.Duration(nanos)).UTC().AppendFormat(nil, time.RFC3339Nano)
	default:
		return strconv.AppendInt(nil, n, 10)
	}
}
