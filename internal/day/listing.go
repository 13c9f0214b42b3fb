package day

import (
	"context"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

// A listing is the raw objects and the table files of a day, and the digest of each. It takes no query.
type listing struct {
	source.Listing
	files         []store.Object
	sourceListing string
	tableFiles    string
}

func (t *transaction) list(ctx context.Context) (listing, error) {
	raw, err := t.Source.List(ctx, t.Day)
	if err != nil {
		return listing{}, err
	}
	files, err := t.Table.Files(ctx, t.Day)
	if err != nil {
		return listing{}, err
	}
	return listing{
		Listing: raw, files: files,
		sourceListing: source.Digest(raw.Objects), tableFiles: store.Digest(files),
	}, nil
}

// proves reports whether the receipt is of exactly these objects and these files.
func (t *transaction) proves(sourceListing, tableFiles string) bool {
	r := t.State.Receipt
	return r != nil && r.Pending == 0 && r.SourceListing == sourceListing && r.TableFiles == tableFiles && !r.ByCounts && !premature(t.State)
}

// reaffirm returns the result of a day that its receipt still proves, forgetting any trouble since. Unless open, it closes the day.
func (t *transaction) reaffirm(ctx context.Context, open bool) (Result, error) {
	if t.State.Problem == nil && t.State.Progress == nil && !t.needsRenewal(open) {
		return t.ResultOf(t.State), nil
	}
	r := t.State.Receipt
	if !t.countsStreams(r) {
		ledger, err := t.Ledger(ctx)
		if err != nil {
			return Result{}, err
		}
		r.Streams = t.streamsOf(ledger)
	}
	t.State.Problem, t.State.Progress, r.Open = nil, nil, r.Open && open
	err := t.Save(ctx)
	return t.ResultOf(t.State), err
}

// needsRenewal reports whether a receipt that proves the day is still to be closed, or to have its streams counted.
func (t *transaction) needsRenewal(open bool) bool {
	return t.State.Receipt.Open && !open || !t.countsStreams(t.State.Receipt)
}

// accountsFor reports whether it is known without a query what the files hold.
func (t *transaction) accountsFor(files []store.Object) bool {
	r := t.State.Receipt
	return len(files) == 0 || r != nil && !r.ByCounts && r.TableFiles == store.Digest(files)
}

// tableRows returns what the table holds, deleted rows included, with a query only if its files are not those that the ledger describes.
func (t *transaction) tableRows(ctx context.Context, files []store.Object, ledger state.Ledger, selection engine.Selection) (engine.ObjectCounts, error) {
	if len(files) > 0 && t.accountsFor(files) {
		return ledger.ObjectCounts(), nil
	}
	if len(files) > 0 {
		if err := t.affordRead(ctx, store.SizeOf(files)); err != nil {
			return nil, err
		}
	}
	return t.countTable(ctx, files, selection)
}

// countAsQueried reads every column, for a check that may not register what the catalog lacks. Athena's own count goes by the catalog.
func (t *transaction) countAsQueried(ctx context.Context, files []store.Object) (engine.ObjectCounts, error) {
	if t.Drafter != nil && len(files) > 0 {
		if err := t.Table.(table.Dataset).CheckVisible(ctx, t.Day); err != nil {
			return nil, err
		}
	}
	return t.countTable(ctx, files, engine.Selection{})
}

// visibleFiles returns the day's files, after making sure that queries see them.
func (t *transaction) visibleFiles(ctx context.Context) ([]store.Object, error) {
	files, err := t.Table.Files(ctx, t.Day)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	return files, t.Table.Ensure(ctx, t.Day)
}
