package source

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/store"
)

const (
	peeksPerRound = 256
	peeksAtOnce   = 8
)

// Listing is what a source holds for one day.
type Listing struct {
	Objects []Object // Sorted by Name.
}

// List returns a day's objects.
func (s *Source) List(ctx context.Context, day calendar.Day) (Listing, error) {
	var objects []Object
	err := s.place(ctx, s.layout.List(ctx, s.store, day, s.filter.skip), new(Unmatched), func(o Object, its calendar.Day) error {
		if its == day {
			objects = append(objects, o)
		}
		return Admit(ctx, len(objects))
	})
	if err != nil {
		return Listing{}, err
	}
	slices.SortFunc(objects, func(a, b Object) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Key, b.Key))
	})
	for i := 1; i < len(objects); i++ {
		if a, b := objects[i-1], objects[i]; a.Name == b.Name {
			return Listing{}, fault.New(fault.Failed,
				"%s and %s have one name but for compression, so their rows could not be told apart: "+
					"remove or exclude one if it is a copy, or else rename it",
				s.shown(a.Key), s.shown(b.Key))
		}
	}
	return Listing{Objects: objects}, nil
}

// Days returns every day that has objects, in order, and a message for each unmatched file of the whole source.
func (s *Source) Days(ctx context.Context) (days []calendar.Day, messages []string, err error) {
	seen := map[calendar.Day]bool{}
	var unmatched Unmatched
	err = s.place(ctx, s.store.List(ctx, "", s.filter.skip), &unmatched, func(_ Object, day calendar.Day) error {
		seen[day] = true
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return slices.Sorted(maps.Keys(seen)), unmatched.Messages(), nil
}

// place gives each listed log to found with its day, or else adds it to unmatched. An error from found ends it.
func (s *Source) place(
	ctx context.Context, listed iter.Seq2[store.Object, error], unmatched *Unmatched, found func(Object, calendar.Day) error,
) error {
	var waiting []Object // Those that their key alone does not settle.
	settle := func() error {
		placements, err := s.placeAll(ctx, waiting)
		if err != nil {
			return err
		}
		for i, p := range placements {
			if p.day != "" {
				waiting[i].Undated = true
				if err := found(waiting[i], p.day); err != nil {
					return err
				}
			} else if p.unmatched != "" {
				unmatched.Add(waiting[i].Key, p.unmatched)
			}
		}
		waiting = waiting[:0]
		return nil
	}
	for o, err := range s.candidates(listed) {
		if err != nil {
			return err
		}
		if day, ok := s.layout.Day(o.Key); ok && hiddenPart(o.Key) == "" {
			err = found(o, day)
		} else {
			waiting = append(waiting, o)
		}
		if len(waiting) == peeksPerRound {
			err = settle()
		}
		if err != nil {
			return err
		}
	}
	return settle()
}

func (s *Source) placeAll(ctx context.Context, objects []Object) ([]placement, error) {
	placements := make([]placement, len(objects))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(peeksAtOnce)
	for i, o := range objects {
		group.Go(func() (err error) {
			placements[i], err = s.placeByContent(ctx, o)
			return err
		})
	}
	return placements, group.Wait()
}

// candidates yields the listed objects that are not ignored, hidden ones included. It ends at the first error.
func (s *Source) candidates(listed iter.Seq2[store.Object, error]) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		if err := s.checkRoot(); err != nil {
			yield(Object{}, err)
			return
		}
		for o, err := range listed {
			if entry, ok := errors.AsType[*store.EntryError](err); ok {
				if entry.Key != "" && !s.isLog(entry.Key) {
					continue
				}
				err = s.unreadable(entry.Key, err)
			}
			if err != nil {
				yield(Object{}, err)
				return
			}
			if s.filter.ignores(o.Key) || s.repeatsALog(o) {
				continue
			}
			if !utf8.ValidString(o.Key) && hiddenPart(o.Key) == "" {
				yield(Object{}, fault.New(fault.Failed,
					"the name of %s is not valid UTF-8, so a table cannot hold it: rename it, or add it to exclude", s.shown(o.Key)))
				return
			}
			if s.dataset.Rules.Masks() && store.IsS3(s.URL("")) {
				o = o.VersionedByTime()
			}
			if !yield(NewObject(o), nil) {
				return
			}
		}
	}
}

// repeatsALog reports whether o is a link, such as latest.log, that would store another log's lines a second time.
func (s *Source) repeatsALog(o store.Object) bool {
	if o.AliasOf == "" || !s.isLog(o.AliasOf) {
		return false
	}
	_, fits := s.layout.Day(o.AliasOf)
	return fits || s.layout.Automatic()
}

func (s *Source) isLog(key string) bool {
	return hiddenPart(key) == "" && !s.filter.ignores(key)
}

// Digest is store.Digest for raw objects.
func Digest(objects []Object) string {
	return store.DigestSeq(func(yield func(store.Object) bool) {
		for _, o := range objects {
			if !yield(o.Object) {
				return
			}
		}
	})
}
