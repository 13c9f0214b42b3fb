package doctor

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/source/lines"
	"github.com/daybook/daybook/internal/source/loggen"
)

const (
	listFolder  = "2024/01/01/"
	rangeFolder = "many/2024/01/01/"
	// unlistedBytes is the size of an object beside those of a batch. It is far more than they have, so a scan of it shows.
	unlistedBytes = 1 << 20
	// The URLs of so many objects of that length are too much for a list in a statement, so the engine takes a range.
	rangeObjects, rangeURLBytes = 80, 900

	putsAtOnce = 16
)

// generated is a batch of objects that the trial wrote, and the counts of what it wrote.
type generated struct {
	engine.Batch
	want engine.ObjectCounts
}

// first returns the batch's first n objects.
func (g generated) first(n int) generated {
	part := engine.NewBatch(g.Day, g.Objects[:n])
	return generated{Batch: part, want: part.Own(g.want)}
}

// overlapping returns the batch without its last object, and then whole.
func (g generated) overlapping() []generated { return []generated{g.first(len(g.Objects) - 1), g} }

// putLines stores objects in a day folder and under keys that must be copied.
// Each has a line twice, and one that is not ASCII and does not parse.
func (t *trial) putLines(ctx context.Context) (generated, error) {
	contents := map[string][]byte{}
	for i, key := range []string{
		listFolder + "a-plain", listFolder + "b-gzip.gz",
		"2024-01-01-00-00-00-FLAT", "2024-01-01 a+b%20c=ü", "2024-01-01 d+e/%2F 日本語.gz",
	} {
		generator := loggen.New(uint64(i), anyDay, 2)
		twice := generator.AppendLine(nil)
		contents[key] = append(generator.AppendLine(bytes.Repeat(twice, 2)), "naïve 日本語 \x01 "+key+"\n"...)
	}
	return t.put(ctx, contents, listFolder)
}

// putRange stores objects that are too many to list.
func (t *trial) putRange(ctx context.Context) (generated, error) {
	contents := map[string][]byte{}
	for i := range rangeObjects {
		key := fmt.Sprintf("%sm%02d", rangeFolder, i)
		contents[key+strings.Repeat("x", max(0, rangeURLBytes-len(t.raw.URL(key))))] = []byte(key + "\n")
	}
	return t.put(ctx, contents, rangeFolder)
}

// put stores the contents by key, and in the folder a large object that sorts last and is no part of the batch.
func (t *trial) put(ctx context.Context, contents map[string][]byte, folder string) (generated, error) {
	group, putting := errgroup.WithContext(ctx)
	group.SetLimit(putsAtOnce)
	group.Go(func() error {
		const line = "not in the batch"
		return t.raw.Put(putting, folder+"z-unlisted", bytes.Repeat([]byte(line+"\n"), unlistedBytes/len(line)))
	})
	for key, text := range contents {
		group.Go(func() error { return t.putText(putting, key, text) })
	}
	if err := group.Wait(); err != nil {
		return generated{}, err
	}
	want := engine.ObjectCounts{}
	var objects []source.Object
	for o, err := range t.raw.List(ctx, "", nil) { // A copy needs the ETag.
		if err != nil {
			return generated{}, err
		}
		if text, ours := contents[o.Key]; ours {
			name := strings.TrimSuffix(o.Key, ".gz")
			objects, want[name] = append(objects, source.Object{Object: o, Name: name}), countsOf(text)
		}
	}
	if len(objects) != len(contents) {
		return generated{}, fixBy("use a store that lists each key as it was written",
			"%s lists %d of the %d objects that were just written", t.raw.URL(""), len(objects), len(contents))
	}
	slices.SortFunc(objects, func(a, b source.Object) int { return strings.Compare(a.Name, b.Name) })
	return generated{Batch: engine.NewBatch(anyDay, objects), want: want}, nil
}

func (t *trial) putText(ctx context.Context, key string, text []byte) error {
	if !strings.HasSuffix(key, ".gz") {
		return t.raw.Put(ctx, key, text)
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write(text)
	if err := errors.Join(err, packer.Close()); err != nil {
		return err
	}
	return t.raw.Put(ctx, key, packed.Bytes())
}

func countsOf(text []byte) (counts engine.Counts) {
	for line := range bytes.Lines(text) {
		counts.AddLine(lines.Checksum(bytes.TrimSuffix(line, []byte("\n"))))
	}
	return counts
}
