package day

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

var errDropped = errors.New("was dropped from the table")

func droppedResult(result Result, dropped *state.Dropped) Result {
	if result.State = Dropped; dropped != nil && dropped.Receipt != nil {
		r := dropped.Receipt
		result.Objects, result.SourceRows, result.RawBytes = r.Objects, r.Records(), r.RawBytes
	}
	return result
}

// Holding is what would go with a day, and whether anything else has its rows.
type Holding struct {
	Dataset    string       `json:"dataset"`
	Day        calendar.Day `json:"day"`
	Rows       int64        `json:"rows"`
	TableBytes int64        `json:"table_bytes"`
	// ArchiveBytes is the size of the day's archive.
	ArchiveBytes int64 `json:"archive_bytes,omitempty"`
	// OnlyCopy means that some of its raw objects are gone, changed or tagged to expire, or that there is no telling.
	OnlyCopy bool `json:"only_copy"`
	// Archived means that the archive has all of those.
	Archived bool `json:"archived,omitempty"`
}

// Undropped returns, in order, the days before a given one of which the warehouse holds anything but a dropped receipt.
// With "" it returns all such days.
func (d *Dataset) Undropped(ctx context.Context, before calendar.Day) ([]calendar.Day, error) {
	isYoung := func(day calendar.Day) bool { return before != "" && day >= before }
	days, err := d.Table.Days(ctx)
	if err != nil {
		return nil, err
	}
	recorded, err := d.States.Days(ctx)
	if err != nil {
		return nil, err
	}
	recorded = slices.DeleteFunc(recorded, isYoung)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for i, day := range recorded {
		group.Go(func() error {
			stored, err := d.States.Load(ctx, day)
			if err == nil && stored.Dropped != nil && !stored.Dropped.Finished.IsZero() {
				recorded[i] = ""
			}
			return err
		})
	}
	err = group.Wait()
	days = slices.DeleteFunc(append(days, recorded...), func(day calendar.Day) bool { return day == "" || isYoung(day) })
	return calendar.SortedSet(days), err
}

// Holding lists the day, and changes nothing.
func (d *Dataset) Holding(ctx context.Context, day calendar.Day) (Holding, error) {
	h := Holding{Dataset: d.Config.Name, Day: day}
	t, err := d.open(ctx, day)
	if err != nil {
		return h, err
	}
	files, err := t.Table.Files(ctx, day)
	if err != nil {
		return h, err
	}
	if err := t.openArchive(ctx); err != nil {
		return h, err
	}
	h.Rows, h.TableBytes, h.ArchiveBytes = t.ResultOf(t.State).TargetRows, store.SizeOf(files), t.archive.Usage().ArchiveBytes
	elsewhere, err := t.rawCopies(ctx)
	if err != nil {
		return h, err
	}
	ledger, err := t.Ledger(ctx)
	// Without a ledger of these very files there is no telling where their rows came from.
	h.OnlyCopy = len(files) > 0 && (err != nil || !t.accountsFor(files))
	h.Archived = !h.OnlyCopy
	for _, entry := range ledger {
		if entry.Rows > 0 && !elsewhere[entry.Identity] {
			m := t.archive.Find(entry.Object().Object)
			h.OnlyCopy, h.Archived = true, h.Archived && m != nil && !m.File.Damaged()
		}
	}
	h.Archived = h.Archived && h.OnlyCopy
	return h, ctx.Err()
}

// rawCopies returns the day's raw objects that are not about to go. A source that cannot be listed shows none.
func (t *transaction) rawCopies(ctx context.Context) (map[state.Identity]bool, error) {
	copies := map[state.Identity]bool{}
	raw, _ := t.Source.List(ctx, t.Day)
	for _, o := range raw.Objects {
		copies[state.Identify(o)] = true
	}
	for _, expiry := range t.State.Expiries {
		expired, err := t.States.ExpiryList(ctx, t.Day, expiry.List)
		if err != nil {
			return nil, err
		}
		maps.DeleteFunc(copies, func(object state.Identity, _ bool) bool { return expired[object] })
	}
	return copies, ctx.Err()
}

// Drop takes a day out of the table for good, and with archives removes its archive too.
// It first marks the state, which bars every other write, so it can be killed, repeated or raced at any point.
func (d *Dataset) Drop(ctx context.Context, day calendar.Day, archives bool) error {
	if _, err := d.Inspect(ctx); err != nil { // A config that does not fit the table must not mark a day that it cannot remove.
		return err
	}
	tx, err := d.Begin(ctx, day, true)
	if err != nil {
		return err
	}
	defer tx.End(ctx)
	if s := tx.State; s.Dropped == nil {
		if s.Receipt != nil {
			s.Receipt.Ledger, s.Receipt.Additions, s.Receipt.Readings = "", nil, nil
		}
		s.Dropped = &state.Dropped{At: time.Now().UTC(), Receipt: s.Receipt}
		s.Receipt, s.Progress, s.LastSwap, s.Problem, s.HalfRows, s.Expiries, s.Workspace = nil, nil, nil, nil, nil, nil, ""
		tx.SetEdits(state.Edits{Dropped: true})
		if err := tx.Save(ctx); err != nil {
			return err
		}
	}
	if err := d.States.KeepEdits(ctx, tx.State, state.Edits{}); err != nil {
		return err
	}
	if err := d.Table.(table.Dataset).DropDay(ctx, day); err != nil {
		return err
	}
	if archives {
		if err := d.Archives.Remove(ctx, day); err != nil {
			return err
		}
	}
	if err := d.States.RemoveRecords(ctx, day); err != nil {
		return err
	}
	tx.State.Dropped.Finished = time.Now().UTC()
	return tx.Save(ctx)
}

// RemoveWorkspaces also removes those that have not ended. It is for a dataset whose days have all been dropped.
func (d *Dataset) RemoveWorkspaces(ctx context.Context) error {
	for _, keeper := range d.Workspaces {
		workspaces, err := keeper.Workspaces(ctx)
		for _, workspace := range workspaces {
			err = errors.Join(err, keeper.RemoveWorkspace(ctx, workspace))
		}
		if err != nil {
			return d.cleanupError(err)
		}
	}
	return nil
}
