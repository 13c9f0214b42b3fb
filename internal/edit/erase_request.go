package edit

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/project"
	"github.com/daybook/daybook/internal/state"
)

// Erasure is a request to erase, in the project whose datasets it reaches.
type Erasure struct {
	privacy.Request
	// IsStored is false for a new request until it is submitted.
	IsStored bool

	project   *project.Project
	erasures  *state.Erasures
	salt      privacy.Salt
	spellings []string // Only a new request knows them.
}

// NewErasure checks a request, and stores nothing. If the same one stands already, it returns that.
// datasets, unless it is empty, limits it to those.
func NewErasure(ctx context.Context, p *project.Project, columns, values, datasets []string) (*Erasure, error) {
	values = sortedSet(values)
	e := &Erasure{project: p, Request: privacy.Request{
		ID: NewID(time.Now(), rand.Text()), Columns: foldedSet(columns), Datasets: foldedSet(datasets), Values: len(values),
		AnyAddress: slices.ContainsFunc(values, privacy.IsAddress),
	}}
	for _, value := range values {
		if err := privacy.CheckValue(value); err != nil {
			return nil, fault.New(fault.Usage, "a value %w", err)
		}
	}
	keys, err := e.findColumns(ctx)
	if err != nil {
		return nil, err
	}
	if e.erasures, err = p.Erasures(ctx); err != nil {
		return nil, err
	}
	e.spellings, e.OnlyAddresses = privacy.Spellings(values, keys)
	requests, err := e.erasures.Load(ctx)
	if err != nil {
		return nil, err
	}
	return e, e.placeAmong(requests)
}

func sortedSet(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

func foldedSet(names []string) []string {
	return sortedSet(strings.Fields(strings.ToLower(strings.ReplaceAll(strings.Join(names, " "), ",", " "))))
}

// findColumns notes where the request's columns come from, and returns the keys of the datasets that it reaches.
func (e *Erasure) findColumns(ctx context.Context) (keys []privacy.Key, _ error) {
	names, missing := e.Datasets, slices.Clone(e.Columns)
	if len(names) == 0 {
		names = slices.DeleteFunc(e.project.Config.Names(), func(name string) bool { return e.project.Config.Datasets[name].OwnTables() })
	}
	var known []string
	for _, name := range names {
		d, err := e.project.Dataset(ctx, name)
		if err != nil {
			return nil, err
		}
		if d.Lines == nil {
			return nil, fault.New(fault.Usage, "%s copies between tables of your own, which daybook does not change: "+
				"delete the rows from both tables yourself", name)
		}
		for _, field := range d.Lines.Format.Fields {
			if !privacy.CanErase(field.Column) {
				continue
			}
			if known = append(known, field.Name); slices.Contains(e.Columns, field.Name) {
				missing = slices.DeleteFunc(missing, func(column string) bool { return column == field.Name })
				e.Origins = append(e.Origins, d.Target().OriginOf(field))
			}
		}
	}
	if len(missing) > 0 {
		return nil, fault.New(fault.Usage, "%s is no column of text or whole numbers in %s: use %s", missing[0], listed(names), listed(sortedSet(known)))
	}
	for _, name := range names {
		d, _ := e.project.Dataset(ctx, name)                                           // It was wired above.
		if _, applies := e.ColumnsOf(d.Target()); applies && d.Config.Rules.Hashes() { // A copy of a hashed value is hashed too.
			key, err := d.Key(ctx)
			if err != nil {
				return nil, err
			}
			keys = append(keys, key)
		}
	}
	return keys, nil
}

// placeAmong gives a new request the digests of the warehouse's salt, or makes it the equal one that stands.
func (e *Erasure) placeAmong(requests *state.Requests) error {
	e.salt, e.Digests = requests.Salt, requests.Salt.Digests(e.spellings)
	standing := e.Size()
	for _, r := range requests.All {
		sameScope := slices.Equal(r.Columns, e.Columns) && slices.Equal(r.Datasets, e.Datasets) && slices.EqualFunc(r.Origins, e.Origins, sameOrigin)
		if r.Stands() && sameScope && bytes.Equal(r.Digests, e.Digests) {
			e.Request, e.IsStored = r, true
			return nil
		}
		standing += r.Size()
	}
	if standing > privacy.MaxValues {
		return fault.New(fault.Usage, "%s values would stand, and the limit is %s: cancel requests whose raw logs have expired",
			humanize.Comma(int64(standing)), humanize.Comma(privacy.MaxValues))
	}
	return nil
}

func sameOrigin(a, b privacy.Origin) bool { return fmt.Sprint(a) == fmt.Sprint(b) } // An empty list is stored as none.

// OpenErasure returns a request that stands.
func OpenErasure(ctx context.Context, p *project.Project, id string) (e *Erasure, err error) {
	e = &Erasure{project: p, IsStored: true}
	if e.erasures, err = p.Erasures(ctx); err != nil {
		return nil, err
	}
	requests, err := e.erasures.Load(ctx)
	if err != nil {
		return nil, err
	}
	found, err := e.find(requests, id)
	if err != nil {
		return nil, err
	}
	if !found.Stands() {
		return nil, fault.New(fault.Usage, "request %s was cancelled, and its values are forgotten: make a new one", id)
	}
	e.Request, e.salt = *found, requests.Salt
	return e, nil
}

func (e *Erasure) find(requests *state.Requests, id string) (*privacy.Request, error) {
	i := slices.IndexFunc(requests.All, func(r privacy.Request) bool { return r.ID == id })
	if i < 0 || !validID.MatchString(id) {
		return nil, fault.New(fault.Usage, "%s has no request of that id: `daybook erase --list` shows them, "+
			"and a worker needs the same warehouse as the command", e.erasures.URL())
	}
	return &requests.All[i], nil
}

// store makes the request stand, and marks it as unfinished.
func (e *Erasure) store(ctx context.Context) error {
	if e.IsStored {
		return e.change(ctx, func(r *privacy.Request) { r.Finished = time.Time{} })
	}
	e.At = time.Now().UTC()
	return e.erasures.Change(ctx, func(requests *state.Requests) error {
		err := e.placeAmong(requests)
		if !e.IsStored {
			requests.All = append(requests.All, e.Request)
		}
		return err
	})
}

func (e *Erasure) change(ctx context.Context, change func(*privacy.Request)) error {
	return e.erasures.Change(ctx, func(requests *state.Requests) error {
		found, err := e.find(requests, e.ID)
		if err == nil {
			change(found)
		}
		return err
	})
}

// Cancel ends the request and forgets its digests. The rows that it took stay out until their days are rebuilt.
func (e *Erasure) Cancel(ctx context.Context) error {
	return e.change(ctx, func(r *privacy.Request) { r.Cancelled, r.Digests = time.Now().UTC(), nil })
}
