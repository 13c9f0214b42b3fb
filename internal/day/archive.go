package day

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store/archive"
)

// This file lets an audit and a rebuild read, from the day's archive, the objects that the source can no longer give.

// archived is what a day's archive can stand in for.
type archived struct {
	objects []source.Object // Sorted by name, and ready to read.
	archive.Usage
	damage []error // Of the whole archive, whether or not it is needed.
	// unread is why some object that the source lacks cannot be read from the archive either, though it was put there.
	unread error
}

func (a archived) isNeeded() bool { return len(a.objects) > 0 || a.unread != nil }

// readArchive checks every file of the day's archive that is not cold, and finds the objects that only it has.
// It takes only those that the ledger or the table knows, since any other may have its rows under another name or day.
func (t *transaction) readArchive(ctx context.Context, seen listing, ledger state.Ledger, held engine.ObjectCounts) (a archived, _ error) {
	if t.Archives == nil {
		return a, nil
	}
	if err := t.openArchive(ctx); err != nil {
		return a, err
	}
	unindexed, err := t.checkArchive(ctx, &a)
	if err != nil || len(t.archive.Files) == 0 && unindexed == nil {
		return a, err
	}
	listed, latest := byName(seen.Objects), map[string]*archive.Member{}
	for _, m := range t.archive.Latest() {
		latest[source.NewObject(m.Object()).Name] = m
	}
	known := state.Ledger{}
	for name, counts := range held {
		known[name] = state.Entry{Counts: counts}
	}
	maps.Copy(known, ledger)
	for _, name := range slices.Sorted(maps.Keys(known)) {
		entry := known[name]
		raw, inSource := listed[name]
		if inSource && (!raw.Archived || !entry.Covers(raw)) {
			continue
		}
		m := t.archive.Find(entry.Object().Object)
		proven := m != nil
		if !proven && !inSource && entry.Rows > 0 {
			m = latest[name]
		}
		switch {
		case m == nil:
			a.unread = cmp.Or(a.unread, unindexed)
			continue
		case m.File.Trouble != nil:
			a.unread = m.File.Trouble
			continue
		}
		o := source.NewObject(m.Object())
		o.Archive = t.archive
		if !proven { // The receipts were lost, or the object came back and went again. Its lines must say that it is the same.
			if same, err := t.startsWith(ctx, o, entry.Counts); err != nil {
				return a, err
			} else if !same {
				continue
			}
		}
		a.objects, t.inArchive[name] = append(a.objects, o), true
	}
	return a, nil
}

func (t *transaction) openArchive(ctx context.Context) (err error) {
	if t.archive == nil {
		t.inArchive = map[string]bool{}
		t.archive, err = t.Archives.Open(ctx, t.Day)
	}
	return err
}

// checkArchive notes the archive's size and damage. It returns the damage, if any, that hides which objects it has.
func (t *transaction) checkArchive(ctx context.Context, a *archived) (unindexed, _ error) {
	for _, f := range t.archive.Files {
		if err := t.archive.Check(ctx, f); err != nil {
			return nil, err
		}
		if f.Damaged() {
			a.damage = append(a.damage, f.Trouble)
		}
		if f.Members == nil {
			unindexed = f.Trouble
		}
	}
	if a.Usage = t.archive.Usage(); unindexed != nil {
		return unindexed, nil
	}
	lost, err := t.lostArchives(ctx)
	a.damage = append(a.damage, lost...)
	return cmp.Or(lost...), err
}

// lostArchives returns an error for each expiry that archived objects of which no index knows.
func (t *transaction) lostArchives(ctx context.Context) (lost []error, _ error) {
	for _, expiry := range t.State.Expiries {
		if !expiry.Archived {
			continue
		}
		expired, err := t.States.ExpiryList(ctx, t.Day, expiry.List)
		if err != nil {
			return nil, err
		}
		maps.DeleteFunc(expired, func(was state.Identity, _ bool) bool { return t.archive.Find(was.Object().Object) != nil })
		if len(expired) > 0 {
			lost = append(lost, fault.New(fault.Mismatch, "the archive of %s is missing from %s: put it back, or to give it up remove %s",
				english.Plural(len(expired), "object", ""), t.archive.Folder(), t.States.ExpiryListURL(t.Day, expiry.List)))
		}
	}
	return lost, nil
}

// report adds the archive to an audit's result.
func (a archived) report(result *Result) {
	result.Usage = a.Usage
	var messages []string
	if result.Error != "" {
		messages = append(messages, result.Error)
	}
	for _, err := range a.damage {
		result.State, result.ChecksumSum, result.ValueSum = Mismatch, "", 0
		messages = append(messages, err.Error())
	}
	result.Error = strings.Join(messages, "; ")
}

// batchOf returns a part's objects, ready to read.
func (t *transaction) batchOf(ctx context.Context, part Part) (engine.Batch, error) {
	batch, err := t.States.Batch(ctx, t.Day, part.Span)
	if err != nil || !part.FromArchive {
		return batch, err
	}
	if err := t.openArchive(ctx); err != nil {
		return batch, err
	}
	for _, o := range batch.Objects {
		t.inArchive[o.Name] = true
	}
	batch.Objects = t.locate(batch.Objects...)
	return batch, nil
}

// locate points at the archive those of the objects that are read from it, which no stored record says.
func (t *transaction) locate(objects ...source.Object) []source.Object {
	if len(t.inArchive) == 0 {
		return objects
	}
	objects = slices.Clone(objects)
	for i, o := range objects {
		if t.inArchive[o.Name] {
			objects[i].Archive = t.archive
		}
	}
	return objects
}

// isFromArchive looks at one object, since a batch is all from the source or all from the archive.
func (t *transaction) isFromArchive(batch engine.Batch) bool {
	return len(batch.Objects) > 0 && t.inArchive[batch.Objects[0].Name]
}
