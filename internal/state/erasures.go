package state

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"

	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/state/versioned"
	"github.com/daybook/daybook/internal/store"
)

const (
	erasureFolder = "_daybook/erasures/"
	requestsKey   = erasureFolder + "requests.json"
)

// Erasures holds the requests to erase, which are the whole warehouse's. It is safe for concurrent use.
type Erasures struct {
	Store store.Store

	mu       sync.Mutex
	seen     versioned.Header
	matchers map[string]*privacy.Matcher // By dataset, for the file as it was seen.
}

// Requests are all that were ever made, oldest first.
type Requests struct {
	versioned.Header
	Salt privacy.Salt      `json:"salt"`
	All  []privacy.Request `json:"requests"`
}

// Load returns the requests. If there never was one, they have a new salt.
func (e *Erasures) Load(ctx context.Context) (*Requests, error) {
	var requests Requests
	found, err := versioned.Load(ctx, e.Store, requestsKey, &requests)
	if err != nil {
		return nil, versioned.WithFix(err, "restore it, since runs would otherwise bring back rows that were erased")
	}
	if !found {
		requests.Salt = privacy.Salt(rand.Text()[:16])
	}
	for _, r := range requests.All {
		if err := r.Check(); err != nil {
			return nil, versioned.Damaged(e.Store.URL(requestsKey), err)
		}
	}
	return &requests, nil
}

// Change stores what change makes of the requests. It may call it again if another process came between.
func (e *Erasures) Change(ctx context.Context, change func(*Requests) error) error {
	for {
		requests, err := e.Load(ctx)
		if err == nil {
			err = change(requests)
		}
		if err == nil {
			err = versioned.Save(ctx, e.Store, requestsKey, requests)
		}
		if !errors.Is(err, store.ErrChanged) {
			return err
		}
	}
}

// Standing returns the matcher of the requests that stand for a dataset now, or nil.
// It keeps the matcher, so a dataset that is wired again with other columns needs an Erasures of its own.
func (e *Erasures) Standing(ctx context.Context, target privacy.Target) (*privacy.Matcher, error) {
	requests, err := e.Load(ctx)
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.matchers == nil || !e.seen.SameFile(requests.Header) {
		e.seen, e.matchers = requests.Header, map[string]*privacy.Matcher{}
	}
	if _, made := e.matchers[target.Name]; !made {
		e.matchers[target.Name] = privacy.NewMatcher(requests.Salt, requests.All, target)
	}
	return e.matchers[target.Name], nil
}

// Folder returns the key of the folder for one request's other records. It ends in a slash.
func (*Erasures) Folder(id string) string { return erasureFolder + id + "/" }

// URL returns where the requests are.
func (e *Erasures) URL() string { return e.Store.URL(requestsKey) }
