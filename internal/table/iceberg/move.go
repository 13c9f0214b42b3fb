package iceberg

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/apache/iceberg-go"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

// arrival is a file on its way into the table. It outlasts an attempt, so that one that lost a race reads no file again.
type arrival struct {
	table.Move
	described description
	record    iceberg.DataFile
	placed    bool // To is known to be a copy of the file that was described.
}

// description is what a record was made from.
type description struct {
	from         store.Object
	schema, spec int
}

func arrivalsOf(moves []table.Move) []*arrival {
	arrivals := make([]*arrival, len(moves))
	for i, move := range moves {
		arrivals[i] = &arrival{Move: move}
	}
	return arrivals
}

// add checks all the files against the table, and then puts them in their places.
func (r *revision) add(ctx context.Context, arrivals []*arrival) error {
	var keys []string
	for _, a := range arrivals {
		keys = append(keys, a.From, a.To)
	}
	found, err := r.lookUp(ctx, keys)
	if err != nil {
		return err
	}
	err = inParallel(ctx, arrivals, func(ctx context.Context, _ int, a *arrival) error { return r.check(ctx, a, found) })
	if err == nil {
		err = inParallel(ctx, arrivals, func(ctx context.Context, _ int, a *arrival) error { return r.place(ctx, a) })
	}
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return obstruct(fault.Transient, "a file went while it was being added (%v)", err)
	}
	if err != nil {
		return err
	}
	for _, a := range arrivals {
		r.added = append(r.added, a.record)
	}
	return nil
}

// check gives an arrival its record, and finds out whether it is in its place already.
func (r *revision) check(ctx context.Context, a *arrival, found map[string]store.Object) error {
	fromURL, toURL := r.warehouse.URL(a.From), r.warehouse.URL(a.To)
	from, ok := found[a.From]
	if !ok {
		return obstruct(fault.Transient, "%s is gone", a.From)
	}
	if _, ok := r.live[toURL]; ok {
		return obstruct(fault.Usage, "%s is in the table already: give each added file a new name", toURL)
	}
	for _, url := range a.DeletesFrom { // Readers would ignore a delete file in another partition.
		if !maps.Equal(r.base.file(r.live[url]).Partition, a.Partition) {
			return obstruct(fault.Usage, "%s deletes from %s, which is in another partition: write one delete file for each", fromURL, url)
		}
	}
	now := description{from, r.base.metadata.CurrentSchema().ID, r.base.metadata.DefaultPartitionSpec()}
	if a.described != now {
		record, err := r.recordOf(ctx, r.base, a.Move, from)
		if err != nil {
			return err
		}
		a.described, a.record, a.placed = now, record, false
	}
	to, exists := found[a.To]
	if exists && !a.placed {
		if same, err := r.sameFile(ctx, from, to); err != nil {
			return err
		} else if !same {
			return obstruct(fault.Usage, "%s exists, with other content than %s: give each added file a new name", toURL, fromURL)
		}
	}
	a.placed = exists
	return nil
}

// recordOf returns the manifest record of a file once it has moved, or an obstacle if it does not fit the table.
func (l layout) recordOf(ctx context.Context, base *Snapshot, move table.Move, from store.Object) (iceberg.DataFile, error) {
	footer, err := l.footerOf(ctx, from)
	if err != nil {
		return nil, err
	}
	record, err := base.describeFile(move, l.warehouse.URL(move.To), from.Size, footer)
	if err != nil {
		return nil, obstruct(fault.Failed, "cannot add %s to the table %s: %w", l.warehouse.URL(move.From), l.definition.Folder, err)
	}
	return record, nil
}

// place gives a file its second name. Its first stays until the commit, so that another attempt can start over.
func (l layout) place(ctx context.Context, a *arrival) (err error) {
	switch bucket, inS3 := l.warehouse.(*store.S3); {
	case !inS3: // Even if it is placed, since whoever linked it may have died before the sync.
		err = link(l.warehouse.URL(a.From), l.warehouse.URL(a.To))
	case !a.placed: // Only the version that was described is copied, so a late copy can bring no other bytes.
		err = bucket.CopyFrom(ctx, bucket, a.described.from, a.To)
	}
	if fault.HasCode(err, "PreconditionFailed") {
		return fault.New(fault.Contended, "%s changed while it was being added: try again", l.warehouse.URL(a.From))
	}
	a.placed = err == nil
	return err
}

func link(from, to string) error {
	if err := store.MkdirAll(filepath.Dir(to)); err != nil {
		return err
	}
	if err := os.Link(from, to); err != nil && !errors.Is(err, fs.ErrExist) {
		return cannotLink(err)
	}
	return store.SyncDir(filepath.Dir(to))
}

func cannotLink(err error) error {
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EPERM) || errors.Is(err, syscall.EXDEV) {
		return fault.New(fault.Failed, "%w: a transactional table needs a warehouse on one file system that has hard links", err)
	}
	return err
}

// removeOriginals ends a change that took effect. It spares a From that is by now another file, or whose To is gone.
func (l layout) removeOriginals(ctx context.Context, moves []table.Move) error {
	pairs, err := l.pairsOf(ctx, moves)
	if err != nil {
		return err
	}
	var keys []string
	for _, p := range pairs {
		if p.same {
			keys = append(keys, p.From)
		}
	}
	return l.warehouse.Delete(ctx, keys...)
}

// removeCopies ends a change that was abandoned. It spares a To that is in the table, or is not a copy of its From.
// Every From stays, since a later change may offer it again.
// What it may not remove is in no snapshot, so a vacuum will.
func (r *revision) removeCopies(ctx context.Context, moves []table.Move) {
	pairs, err := r.pairsOf(ctx, slices.DeleteFunc(slices.Clone(moves), func(move table.Move) bool {
		_, live := r.live[r.warehouse.URL(move.To)]
		return live
	}))
	if err != nil {
		return
	}
	var keys []string
	for _, p := range pairs {
		if p.same || p.onlyTo {
			keys = append(keys, p.To)
		}
	}
	_ = r.warehouse.Delete(ctx, keys...)
}

// pair is what the two names of a move hold.
type pair struct {
	table.Move
	same, onlyTo bool
}

func (l layout) pairsOf(ctx context.Context, moves []table.Move) ([]pair, error) {
	var keys []string
	for _, move := range moves {
		keys = append(keys, move.From, move.To)
	}
	found, err := l.lookUp(ctx, keys)
	if err != nil {
		return nil, err
	}
	pairs := make([]pair, len(moves))
	err = inParallel(ctx, moves, func(ctx context.Context, i int, move table.Move) (err error) {
		from, hasFrom := found[move.From]
		to, hasTo := found[move.To]
		pairs[i] = pair{Move: move, onlyTo: hasTo && !hasFrom}
		if hasFrom && hasTo {
			pairs[i].same, err = l.sameFile(ctx, from, to)
		}
		if errors.Is(err, store.ErrNotFound) { // Another caller is clearing up too.
			return nil
		}
		return err
	})
	return pairs, err
}
