package day

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source"
)

// FindUnmatched looks for unmatched files near the days from and to, or everywhere if they are blank. It writes nothing.
func (d *Dataset) FindUnmatched(ctx context.Context, from, to calendar.Day) (source.Unmatched, error) {
	return d.findUnmatched(ctx, from, to, nil)
}

func (d *Dataset) findUnmatched(ctx context.Context, from, to calendar.Day, suspects []source.UnmatchedFile) (found source.Unmatched, err error) {
	if _, err := d.standing(ctx); err != nil {
		return found, err
	}
	switch {
	case d.Lines != nil && from != "":
		return d.Lines.UnmatchedNear(ctx, from, to, suspects)
	case d.Lines != nil:
		return d.Lines.AllUnmatched(ctx)
	case from != "":
		return found, nil // A table's partitions can only be walked whole.
	}
	_, messages, err := d.Source.Days(ctx)
	for _, message := range messages {
		found.Add("", message)
	}
	return found, err
}

// RecordUnmatched is FindUnmatched for a run that has just done those days, and keeps the result for `daybook status`.
// The record is cleared only once the whole source shows that each file was read, excluded or removed.
func (d *Dataset) RecordUnmatched(ctx context.Context, from, to calendar.Day) (source.Unmatched, error) {
	before, err := d.States.Unmatched(ctx)
	if err != nil {
		return source.Unmatched{}, err
	}
	found, err := d.findUnmatched(ctx, from, to, before.Files)
	switch {
	case err != nil || from == "" || before.Count == 0:
	case found.Count > 0:
		found.Count = max(found.Count, len(found.Files)+before.Unnamed())
	default:
		if found, err = d.FindUnmatched(ctx, "", ""); err == nil && found.Count == 0 {
			found, err = d.findUnread(ctx, from, to, before.Files)
		}
	}
	if err != nil {
		if ctx.Err() != nil || fault.Classify(err) != fault.Failed {
			return source.Unmatched{}, err
		}
		// What cannot be listed may hide logs.
		found = filterUnmatched(before.Unmatched, func(key string) bool { return key != "" })
		found.Add("", "the search for unmatched files failed: "+fault.Explain(err))
	}
	return found, d.States.SaveUnmatched(ctx, before, found)
}

// findUnread returns the files that have a day outside the run, and are not in its ledger. Once a file is renamed
// or the layout is corrected, its day still reads as complete, and may lie beyond every schedule's look-back.
func (d *Dataset) findUnread(ctx context.Context, from, to calendar.Day, former []source.UnmatchedFile) (found source.Unmatched, err error) {
	if d.Lines == nil {
		return found, nil
	}
	days, err := d.States.Days(ctx)
	if err != nil {
		return found, err
	}
	for _, file := range former {
		if day, claimed := d.Lines.Claims(file.Key); claimed && day != "" {
			days = append(days, day)
		}
	}
	for _, day := range calendar.SortedSet(days) {
		if (from <= day && day <= to) || day >= calendar.Of(time.Now()) {
			continue
		}
		objects, err := d.unread(ctx, day)
		if err != nil {
			return found, err
		}
		for _, o := range objects {
			found.Add(o.Key, fmt.Sprintf("%q belongs to %s, and has not been read: run `daybook run %s`",
				d.Source.URL(o.Key), day, d.Config.Name))
		}
	}
	return found, nil
}

func (d *Dataset) unread(ctx context.Context, day calendar.Day) ([]source.Object, error) {
	stored, err := d.States.Load(ctx, day)
	if err != nil || stored.Edits.Dropped {
		return nil, err
	}
	listing, err := d.Source.List(ctx, day)
	if r := stored.Receipt; err != nil || r != nil && r.SourceListing == source.Digest(listing.Objects) {
		return nil, err
	}
	ledger, err := d.States.Ledger(ctx, stored)
	return slices.DeleteFunc(listing.Objects, func(o source.Object) bool { _, read := ledger[o.Name]; return read }), err
}

// KnownUnmatched returns what the last run recorded, but for the files that were excluded since. It lists nothing.
func (d *Dataset) KnownUnmatched(ctx context.Context) (source.Unmatched, error) {
	record, err := d.States.Unmatched(ctx)
	return filterUnmatched(record.Unmatched, func(key string) bool {
		if key == "" || d.Lines == nil {
			return true
		}
		_, claimed := d.Lines.Claims(key)
		return claimed
	}), err
}

// UnquoteUnmatched takes out of the record whatever its messages quote of the files, which may be a value to erase.
func (d *Dataset) UnquoteUnmatched(ctx context.Context) error {
	record, err := d.States.Unmatched(ctx)
	if err != nil {
		return err
	}
	files := slices.Clone(record.Files)
	for i, file := range files {
		files[i].Message = fault.WithoutQuotes(file.Message)
	}
	return d.States.SaveUnmatched(ctx, record, source.Unmatched{Count: record.Count, Files: files})
}

func filterUnmatched(u source.Unmatched, keep func(key string) bool) source.Unmatched {
	files := slices.DeleteFunc(slices.Clone(u.Files), func(file source.UnmatchedFile) bool { return !keep(file.Key) })
	return source.Unmatched{Count: len(files) + u.Unnamed(), Files: files}
}
