package edit

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/state/versioned"
	"github.com/daybook/daybook/internal/store"
)

// An erasure searches every day once, without a lock, and stores what it found with the request. Its workflow then
// visits each day, rewrites the files that had a match, and searches only the files that are new since.

// Reach returns the names of the datasets that the request reaches, and of the others.
func (e *Erasure) Reach(ctx context.Context) (reached, others []string, _ error) {
	for _, name := range e.project.Config.Names() {
		applies := false
		if !e.project.Config.Datasets[name].OwnTables() {
			d, err := e.project.Dataset(ctx, name)
			if err != nil {
				return nil, nil, err
			}
			_, applies = e.ColumnsOf(d.Target())
		}
		if applies {
			reached = append(reached, name)
		} else {
			others = append(others, name)
		}
	}
	return reached, others, nil
}

// open returns a dataset that the request reaches.
func (e *Erasure) open(ctx context.Context, dataset string) (*Handle, error) {
	h, err := Open(ctx, e.project, dataset, "")
	if err != nil {
		return nil, err
	}
	if h.IsDataset() {
		if _, applies := e.ColumnsOf(h.dataset.Target()); applies {
			return h, nil
		}
	}
	return nil, fault.New(fault.Usage, "the config has changed, and request %s no longer reaches %s: erase again", e.ID, dataset)
}

// matcherFor returns the matcher of this request alone, for a dataset that open has returned.
func (e *Erasure) matcherFor(h *Handle) *privacy.Matcher {
	return privacy.NewMatcher(e.salt, []privacy.Request{e.Request}, h.dataset.Target())
}

// Days returns a dataset's days. Once the request stands, no other day can get its rows.
func (e *Erasure) Days(ctx context.Context, dataset string) ([]calendar.Day, error) {
	h, err := e.open(ctx, dataset)
	if err != nil {
		return nil, err
	}
	return h.daysToSearch(ctx)
}

func (h *Handle) daysToSearch(ctx context.Context) ([]calendar.Day, error) {
	if _, err := h.dataset.Inspect(ctx); err != nil { // A config that does not fit the table would search the wrong files.
		return nil, err
	}
	return h.allDays(ctx)
}

// SearchedDay is what a day held of the request's values.
type SearchedDay struct {
	Dataset string
	Day     calendar.Day
	engine.Search
	Err error // Why it could not be searched.
}

// Search reads every day that the request reaches, and changes nothing. A day that fails does not stop the rest.
func (e *Erasure) Search(ctx context.Context, progress func(dataset string, done, total int)) (all []SearchedDay, _ error) {
	datasets, _, err := e.Reach(ctx)
	if err != nil {
		return nil, err
	}
	for _, dataset := range datasets {
		h, err := e.open(ctx, dataset)
		if err != nil {
			return nil, err
		}
		days, err := h.daysToSearch(ctx)
		if err != nil {
			return nil, err
		}
		matcher, searched := e.matcherFor(h), make([]SearchedDay, len(days))
		var group errgroup.Group
		group.SetLimit(2 * runtime.GOMAXPROCS(0))
		for i, date := range days {
			progress(dataset, i, len(days))
			group.Go(func() error {
				found, err := h.dataset.Search(ctx, date, matcher)
				searched[i] = SearchedDay{Dataset: dataset, Day: date, Search: found, Err: err}
				return ctx.Err()
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		all = append(all, searched...)
	}
	return all, nil
}

type storedSearch struct {
	versioned.Header
	Files engine.Search `json:"files"`
}

func (e *Erasure) searchFolder() string { return e.erasures.Folder(e.ID) + "searched/" }

func (e *Erasure) searchKey(dataset string, date calendar.Day) string {
	return e.searchFolder() + dataset + "/" + string(date) + ".json"
}

// storesAtOnce is how many small records are read or written together.
const storesAtOnce = 16

// Submit makes the request stand, and stores what Search has found, so that the workflow need not read it again.
func (e *Erasure) Submit(ctx context.Context, searched []SearchedDay) error {
	if err := e.store(ctx); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(storesAtOnce)
	for _, s := range searched {
		if s.Err == nil && len(s.Search) > 0 {
			group.Go(func() error {
				return versioned.Put(ctx, e.erasures.Store, e.searchKey(s.Dataset, s.Day), &storedSearch{Files: s.Search})
			})
		}
	}
	return group.Wait()
}

func (e *Erasure) loadSearch(ctx context.Context, dataset string, date calendar.Day) (engine.Search, error) {
	var stored storedSearch
	_, err := versioned.Load(ctx, e.erasures.Store, e.searchKey(dataset, date), &stored)
	return stored.Files, versioned.WithFix(err, "delete it, and erase again")
}

// EraseDay takes the request's rows out of one day, and checks that its files are without them.
func (e *Erasure) EraseDay(ctx context.Context, dataset string, date calendar.Day) error {
	h, err := e.open(ctx, dataset)
	if err != nil {
		return err
	}
	earlier, err := e.loadSearch(ctx, dataset, date)
	if err != nil {
		return err
	}
	found, err := h.dataset.Erase(ctx, date, e.ID, e.matcherFor(h), earlier)
	if err != nil || slices.Equal(slices.Sorted(maps.Keys(found)), slices.Sorted(maps.Keys(earlier))) {
		return err
	}
	return versioned.Put(ctx, e.erasures.Store, e.searchKey(dataset, date), &storedSearch{Files: found})
}

// Vacuum removes a dataset's old snapshots and files, which may hold the values even if no row did.
func (e *Erasure) Vacuum(ctx context.Context, dataset string) (Vacuumed, error) {
	h, err := e.open(ctx, dataset)
	if err != nil {
		return Vacuumed{}, err
	}
	if err := h.dataset.UnquoteUnmatched(ctx); err != nil {
		return Vacuumed{}, err
	}
	if found, err := h.dataset.Inspect(ctx); err != nil || !found.Exists {
		return Vacuumed{}, err
	}
	if err := h.begin(ctx, e.ID, Erase); err != nil {
		return Vacuumed{}, err
	}
	return h.Vacuum(ctx, e.ID, 0)
}

// Finish follows the report. It ends the entries in the tables' histories, and marks the request as finished if it is.
func (e *Erasure) Finish(ctx context.Context) error {
	report, err := e.LoadReport(ctx)
	if err != nil {
		return err
	}
	failure := ""
	if !report.Complete {
		failure = "some rows may remain: see its report"
	}
	for _, dataset := range report.Datasets {
		h, err := e.open(ctx, dataset.Name)
		if err == nil {
			err = h.Finish(ctx, e.ID, Result{Rows: dataset.Rows}, failure)
		}
		if err != nil {
			return err
		}
	}
	if err := store.RemoveFolder(ctx, e.erasures.Store, e.searchFolder()); err != nil || !report.Complete {
		return err
	}
	return e.change(ctx, func(r *privacy.Request) { r.Finished = time.Now().UTC() })
}
