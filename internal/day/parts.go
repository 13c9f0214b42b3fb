package day

import (
	"cmp"
	"context"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
)

// Part is the work of one insert.
type Part struct {
	state.Span
	// Known means that the table already had rows of these objects.
	Known bool `json:"known,omitempty"`
	// Carried means that a rebuild copies these objects' rows from the day.
	Carried bool `json:"carried,omitempty"`
	// FromArchive means that a rebuild reads these objects from the day's archive.
	FromArchive bool `json:"from_archive,omitempty"`
	// Shards means that the engine can divide the part even when it is one object.
	Shards bool `json:"shards,omitempty"`
	// InProcess means that daybook's own engine inserts the part, whichever engine the config names.
	InProcess bool `json:"in_process,omitempty"`
	// Spread means that the part is one of several that can be parsed at once, and then be inserted together.
	Spread bool `json:"spread,omitempty"`
}

// maxShardDepth allows 256 shards.
const maxShardDepth = 8

// Halves divides the part by objects or, for an insert of one object, by shards. It returns nil if it cannot.
func (p Part) Halves(forInsert bool) []Part {
	first, second := p, p
	switch {
	case p.To-p.From > 1:
		first.To = (p.From + p.To) / 2
		second.From = first.To
	case forInsert && p.Shards && len(p.Path) < maxShardDepth:
		first.Shard, second.Shard = p.Shard.Halves()
	default:
		return nil
	}
	return []Part{first, second}
}

func spansOf(parts []Part) []state.Span {
	spans := make([]state.Span, len(parts))
	for i, part := range parts {
		spans[i] = part.Span
	}
	return spans
}

func digestOf(parts []Part) string {
	batches := make([]store.Object, len(parts))
	for i, part := range parts {
		batches[i].Key = part.Batch
	}
	return store.Digest(batches)
}

// addParts adds a part like the one given for each batch of the objects.
func (t *transaction) addParts(ctx context.Context, plan *Plan, objects []source.Object, part Part) (err error) {
	part.Shards = t.Engine.Limits().Shards
	user, onAthena := t.Engine.(engine.WorkspaceUser)
	if onAthena && len(objects) > 0 {
		if err := user.CheckWorkgroup(ctx); err != nil {
			return err
		}
	}
	if onAthena && !part.Carried {
		return t.addQueryParts(ctx, plan, objects, part)
	}
	batches := t.cut(objects)
	part.Spread = t.Drafter != nil && len(batches) > 1 && !part.Known && !part.Carried
	for _, batch := range batches {
		batch.Carried = part.Carried
		if part.Span, err = t.States.PutBatch(ctx, batch); err != nil {
			return err
		}
		if err := t.stageShared(ctx, &batch); err != nil {
			return t.blame(ctx, batch, err)
		}
		plan.Parts = append(plan.Parts, part)
		plan.Bytes += sizeOf(batch.Objects)
	}
	return nil
}

// cut divides objects, in order, into batches within the engine's limits.
func (t *transaction) cut(objects []source.Object) []engine.Batch {
	limits := t.Engine.Limits()
	even := limits.Weight != nil && t.Config.BatchSize == 0
	if !even {
		limits.Bytes, limits.Weight = cmp.Or(int64(t.Config.BatchSize), limits.Bytes), func(o source.Object) int64 { return o.Size }
	}
	left := weigh(objects, limits)
	if limits.Batches > 0 {
		limits.Bytes = max(limits.Bytes, divideUp(left, int64(limits.Batches)))
	}
	most := limits.Bytes
	var batches []engine.Batch
	for len(objects) > 0 {
		if even && left > 0 { // So that the last batch is no small remainder.
			limits.Bytes = divideUp(left, divideUp(left, most))
		}
		n := fitting(objects, limits)
		batches = append(batches, engine.NewBatch(t.Day, objects[:n]))
		objects, left = objects[n:], left-weigh(objects[:n], limits)
	}
	return batches
}

func divideUp(n, by int64) int64 { return (n + by - 1) / by }

func weigh(objects []source.Object, limits engine.Limits) (weight int64) {
	for _, o := range objects {
		weight += limits.Weight(o)
	}
	return weight
}

// fitting returns how many of the first objects make one batch, which is at least one.
func fitting(objects []source.Object, limits engine.Limits) int {
	var size int64
	partitions := map[string]bool{}
	for n, o := range objects {
		size += limits.Weight(o)
		if limits.Partitions > 0 {
			partitions[limits.PartitionOf(o.Name)] = true
		}
		if n > 0 && (n >= limits.Objects || size > limits.Bytes || len(partitions) > limits.Partitions) {
			return n
		}
	}
	return len(objects)
}

func sizeOf(objects []source.Object) int64 {
	var size int64
	for _, o := range objects {
		size += o.Size
	}
	return size
}
