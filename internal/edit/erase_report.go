package edit

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/state/versioned"
)

// ErasureReport says what a request took from where and when, and which copies remain. It holds none of the values.
type ErasureReport struct {
	versioned.Header
	ID        string    `json:"id"`
	Requested time.Time `json:"requested"`
	Checked   time.Time `json:"checked"`
	Columns   []string  `json:"columns"`
	Values    int       `json:"values"`
	// Complete means that each day of the datasets was searched, and that its files are without the rows.
	Complete  bool            `json:"complete"`
	Rows      int64           `json:"rows"`
	Datasets  []ErasedDataset `json:"datasets"`
	Erased    []day.Erased    `json:"erased"`
	Problems  []string        `json:"problems,omitempty"`
	Remaining []Copy          `json:"remaining"`
}

// ErasedDataset is one that the request reaches.
type ErasedDataset struct {
	Name     string   `json:"name"`
	Columns  []string `json:"columns"` // That were compared.
	Days     int      `json:"days"`
	Rows     int64    `json:"rows"`
	Vacuumed Vacuumed `json:"vacuumed"`
}

// ErasureProgress is what a workflow has done for a request.
type ErasureProgress struct {
	Datasets []ErasedDataset `json:"datasets,omitempty"`
	Problems []string        `json:"problems,omitempty"`
}

func (e *Erasure) reportKey() string { return e.erasures.Folder(e.ID) + "report.json" }

// ReportURL returns where the report is stored.
func (e *Erasure) ReportURL() string { return e.erasures.Store.URL(e.reportKey()) }

// LoadReport returns the latest report, which is blank if there is none.
func (e *Erasure) LoadReport(ctx context.Context) (report ErasureReport, err error) {
	_, err = versioned.Load(ctx, e.erasures.Store, e.reportKey(), &report)
	return report, err
}

// Report stores the report, with the writes of any earlier one, which a day's state forgets after a month.
func (e *Erasure) Report(ctx context.Context, done ErasureProgress) (rows int64, _ error) {
	earlier, err := e.LoadReport(ctx)
	if err != nil {
		return 0, err
	}
	report := ErasureReport{
		ID: e.ID, Requested: e.At, Checked: time.Now().UTC(), Columns: e.Columns, Values: e.Values,
		Complete: len(done.Problems) == 0, Problems: done.Problems, Datasets: done.Datasets, Erased: earlier.Erased,
	}
	copies := newCopyFinder(e)
	for i, dataset := range report.Datasets {
		h, err := e.open(ctx, dataset.Name)
		if err != nil {
			return 0, err
		}
		matcher := e.matcherFor(h)
		days, err := e.review(ctx, h, matcher)
		if err != nil {
			return 0, err
		}
		for _, d := range days {
			report.Erased = append(report.Erased, day.ErasedBy(d.State, e.ID)...)
		}
		compared, _ := e.ColumnsOf(h.dataset.Target())
		report.Datasets[i].Columns = append([]string{}, compared...) // A list in JSON, also when it is empty.
		if err := copies.inDataset(ctx, h, matcher, report.Datasets[i], days); err != nil {
			return 0, err
		}
	}
	if report.Remaining, err = copies.all(ctx); err != nil {
		return 0, err
	}
	report.sum()
	return report.Rows, versioned.Put(ctx, e.erasures.Store, e.reportKey(), &report)
}

func (r *ErasureReport) sum() {
	compare := func(a, b day.Erased) int {
		return cmp.Or(cmp.Compare(a.Dataset, b.Dataset), cmp.Compare(a.Day, b.Day), a.At.Compare(b.At))
	}
	slices.SortFunc(r.Erased, compare)
	r.Erased = append([]day.Erased{}, slices.CompactFunc(r.Erased, func(a, b day.Erased) bool { return compare(a, b) == 0 })...)
	for _, write := range r.Erased {
		r.Rows += write.Rows
		if i := slices.IndexFunc(r.Datasets, func(d ErasedDataset) bool { return d.Name == write.Dataset }); i >= 0 {
			r.Datasets[i].Rows += write.Rows
		}
	}
}

// A reviewedDay is a day's state, and what its files still hold of the values.
type reviewedDay struct {
	*state.State
	left     engine.Found
	inLedger bool // The name of one of its objects has a value, or the ledger cannot be read to rule that out.
}

// possibleRules returns those that its rows were loaded under. For rows that no receipt proves, that may be the config's.
func (d reviewedDay) possibleRules(configured privacy.Rules) (all []privacy.Rules) {
	if d.Edits.Dropped {
		return nil
	} else if d.Receipt == nil {
		return []privacy.Rules{configured}
	}
	for _, reading := range d.Receipt.Readings {
		all = append(all, reading.Rules)
	}
	if _, known := d.Receipt.Readings[d.InsertRules]; d.Receipt.Unproven > 0 || d.InsertRules != "" && !known {
		all = append(all, configured)
	}
	return all
}

func (e *Erasure) review(ctx context.Context, h *Handle, matcher *privacy.Matcher) ([]reviewedDay, error) {
	dates, err := h.lock.States.Days(ctx)
	if err != nil {
		return nil, err
	}
	days := make([]reviewedDay, len(dates))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(storesAtOnce)
	for i, date := range dates {
		group.Go(func() error {
			stored, err := h.lock.States.Load(ctx, date)
			if err != nil && fault.Classify(err) == fault.Failed { // It is among the problems.
				stored, err = &state.State{Day: date}, nil
			}
			if err != nil {
				return err
			}
			ledger, err := h.lock.States.Ledger(ctx, stored)
			if err != nil && fault.Classify(err) != fault.Failed {
				return err
			}
			isDamaged := err != nil
			found, err := e.loadSearch(ctx, h.name, date)
			days[i] = reviewedDay{State: stored, left: found.Total(), inLedger: isDamaged}
			for object := range ledger {
				days[i].inLedger = days[i].inLedger || matcher.Mentions([]byte(object))
			}
			return err
		})
	}
	return days, group.Wait()
}
