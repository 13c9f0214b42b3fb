package retention

import (
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
)

const (
	// objectsPerRound is how many objects go before the states and the tables' files are confirmed again.
	objectsPerRound = 1000
	objectsAtOnce   = 16
)

// A share is the objects of one day of one dataset, under the names that it has for them.
type share struct {
	check   *day.RetentionCheck
	objects []source.Object
	list    string
}

func (j *job) apply(ctx context.Context, eligible []source.Object) (err error) {
	if j.Archive {
		if eligible, err = j.pack(ctx, eligible); err != nil || len(eligible) == 0 {
			return err
		}
	}
	shares := append(j.readers.shares(eligible), &share{check: j.own, objects: eligible})
	for _, s := range shares {
		if s.list, err = s.check.Begin(ctx, s.objects, j.Delete, j.Archive && s.check == j.own); err != nil {
			return err
		}
	}
	for round := range slices.Chunk(eligible, objectsPerRound) {
		for _, s := range shares {
			if err := s.check.Confirm(ctx); err != nil {
				return err
			}
		}
		if err := j.expireAll(ctx, round); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(j.result.Kept, func(k Kept) bool { return k.Reason == TagsFull }) {
		return nil // Unfinished, so that the next run tries those again.
	}
	for _, s := range shares {
		if err := s.check.Finish(ctx, s.list, j.Delete); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) expireAll(ctx context.Context, objects []source.Object) (failure error) {
	outcomes := make([]error, len(objects))
	var group errgroup.Group
	group.SetLimit(objectsAtOnce)
	for i, o := range objects {
		group.Go(func() error {
			outcomes[i] = j.expire(ctx, o.Object)
			return nil
		})
	}
	_ = group.Wait() // Each error is in outcomes.
	for i, o := range objects {
		switch err := outcomes[i]; {
		case err == nil:
			j.result.ExpiredObjects++
			j.result.ExpiredBytes += o.Size
		case errors.Is(err, store.ErrNotFound):
		case errors.Is(err, store.ErrChanged):
			j.result.keep(o, objection{reason: day.SkipChanged})
		case errors.Is(err, store.ErrLinked):
			j.result.keep(o, objection{reason: Linked})
		case errors.Is(err, store.ErrTagsFull):
			j.result.keep(o, objection{reason: TagsFull})
		case failure == nil:
			failure = err
		}
	}
	return failure
}

func (j *job) expire(ctx context.Context, o store.Object) error {
	if j.Delete {
		return j.raw.(store.Expirer).DeleteUnchanged(ctx, o)
	}
	return j.raw.(*store.S3).TagUnchanged(ctx, o, TagName, TagValue)
}

// loadTags learns which objects are tagged already. Where tagging was cut short, it takes
// the tag off objects that have changed, since it may have landed on one just after an overwrite.
func (j *job) loadTags(ctx context.Context) error {
	bucket, ok := j.raw.(*store.S3)
	if !ok {
		return nil
	}
	j.tagged = map[state.Identity]bool{}
	attempted := map[string]bool{}
	for _, expiry := range j.own.Expiries() {
		if expiry.Delete {
			continue
		}
		named, err := j.dataset.States.ExpiryList(ctx, j.Day, expiry.List)
		if err != nil {
			return err
		}
		if !expiry.Finished.IsZero() {
			maps.Copy(j.tagged, named)
			continue
		}
		for identity := range named {
			attempted[identity.Name] = true
		}
	}
	for _, o := range j.own.Objects() {
		if !j.DryRun && attempted[o.Name] && j.own.SkipReason(o) != "" {
			if err := bucket.Untag(ctx, o.Key, TagName); err != nil {
				return err
			}
		}
	}
	return nil
}
