// Package cost counts what a piece of work spends, and notes what it is doing.
package cost

import (
	"context"
	"sync"
)

// Cost is what Athena's queries, and the local engine's reads and writes, have spent.
type Cost struct {
	Queries      int64   `json:"queries"`
	BytesScanned int64   `json:"bytes_scanned"`
	Requests     int64   `json:"requests,omitempty"` // The local engine's to S3, for raw objects and table files.
	Dollars      Dollars `json:"dollars,omitempty"`
}

// Plus returns the sum of both.
func (c Cost) Plus(other Cost) Cost {
	return Cost{Queries: c.Queries + other.Queries, BytesScanned: c.BytesScanned + other.BytesScanned,
		Requests: c.Requests + other.Requests, Dollars: c.Dollars + other.Dollars}
}

// Minus returns what c holds beyond other.
func (c Cost) Minus(other Cost) Cost {
	return Cost{Queries: c.Queries - other.Queries, BytesScanned: c.BytesScanned - other.BytesScanned,
		Requests: c.Requests - other.Requests, Dollars: c.Dollars - other.Dollars}
}

// Reading is a meter at one moment.
type Reading struct {
	Cost
	QueryID   string `json:"query_id,omitempty"`  // The Athena query started last.
	Throttled int    `json:"throttled,omitempty"` // How many attempts were throttled.
}

// Meter is safe for concurrent use.
type Meter struct {
	mu      sync.Mutex
	reading Reading
}

type contextKey struct{}

// Attach returns a context that carries a new meter.
func Attach(ctx context.Context) (context.Context, *Meter) {
	m := new(Meter)
	return context.WithValue(ctx, contextKey{}, m), m
}

// From returns the context's meter, or one that nobody reads.
func From(ctx context.Context) *Meter {
	if m, ok := ctx.Value(contextKey{}).(*Meter); ok {
		return m
	}
	return new(Meter)
}

// Spend adds to the cost.
func (m *Meter) Spend(cost Cost) {
	m.update(func(r *Reading) { r.Cost = r.Plus(cost) })
}

// Started notes the query being waited for.
func (m *Meter) Started(queryID string) {
	m.update(func(r *Reading) { r.QueryID = queryID })
}

// Throttle notes an attempt that was throttled.
func (m *Meter) Throttle() {
	m.update(func(r *Reading) { r.Throttled++ })
}

// Resume carries on from an earlier attempt's reading.
func (m *Meter) Resume(earlier Reading) {
	m.update(func(r *Reading) { *r = earlier })
}

// Read returns the meter as it stands.
func (m *Meter) Read() Reading {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.reading
}

func (m *Meter) update(change func(*Reading)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.reading)
}
