//go:build rig

package chaos

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"github.com/daybook/daybook/test/rig/athenaserver"
)

// hooks are where faults attach. They are all in place before the first call.
type hooks struct {
	// onCall reports whether it has answered the call.
	onCall []func(*call) bool
	// midWrite runs while a write is held as RUNNING.
	midWrite []func(context.Context, query)
	// instead may end a query with a failure, in place of running it.
	instead []func(context.Context, query) *athenaserver.Failure

	// onChange runs when a file comes into a warehouse folder or leaves it.
	onChange []func()

	// beforeRequest runs before a request to erase is made, and holdCall sees every call, armed or not. Both may be nil.
	beforeRequest func()
	holdCall      func(*call)

	armed    atomic.Bool // While it is false, no other hook runs.
	mayQuery atomic.Bool // While it is false, a call to Athena fails the plan.

	writes, stateReads, polls atomic.Int32
}

// A query knows which of the trial's writes it is, from 1. A read has 0.
type query struct {
	athenaserver.Query
	write int
}

func (tr *trial) serveCall(described athenaserver.Call, w http.ResponseWriter, r *http.Request, next http.Handler) {
	body, _ := io.ReadAll(r.Body) // The server has buffered it.
	// A request that has been sent arrives, whatever becomes of its sender.
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	defer cancel()
	r = r.WithContext(ctx)
	r.Body = io.NopCloser(bytes.NewReader(body))
	c := &call{described, body, w, r, next}
	if c.Service == "athena" && !tr.mayQuery.Load() {
		tr.complain("work that needs no Athena called %s", c.Operation)
	}
	if !c.changesNothing() {
		c.next = tr.observed(c, next)
	}
	switch {
	case c.Operation == "GetObject" && c.isState():
		defer tr.stateReads.Add(1)
	case c.Operation == "GetQueryExecution":
		defer tr.polls.Add(1)
	}
	defer tr.noteClosing(c)
	if tr.holdCall != nil {
		tr.holdCall(c)
	}
	for _, hook := range tr.onCall {
		if tr.armed.Load() && hook(c) {
			return
		}
	}
	c.next.ServeHTTP(w, r)
}

// observed notes a call that changes something. If readers may see that, it looks at the table before the caller can go on.
func (tr *trial) observed(c *call, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		tr.note(fmt.Sprint(c.Operation, " ", strings.ReplaceAll(c.Key, tr.dataset, "T"), " ", reply.Code))
		inGlue := c.Service == "glue" && !c.startsWith("CreateDatabase", "Delete", "BatchDelete") && !bytes.Contains(c.body, []byte("__raw"))
		inPlainTable := !tr.variant.sets(transactional) && strings.HasPrefix(c.Key, tr.tableFolder())
		if tr.armed.Load() && reply.Code == http.StatusOK && (inGlue || inPlainTable) {
			tr.glimpse()
		}
		deliver(w, reply)
	})
}

func (tr *trial) serveQuery(ctx context.Context, submitted athenaserver.Query, run func(context.Context) error) error {
	q := query{Query: submitted}
	tr.rig.Athena.Show(q.ID, athenaserver.Running)
	if !tr.armed.Load() {
		return run(ctx)
	}
	if isWrite(q.SQL) {
		defer tr.glimpse()
		q.write = int(tr.writes.Add(1))
		for _, hook := range tr.midWrite {
			hook(ctx, q)
		}
		if ctx.Err() != nil {
			// A stopped write leaves its files too.
			tr.writeSome(q, 5, false)
			return ctx.Err()
		}
	}
	for _, hook := range tr.instead {
		if failure := hook(ctx, q); failure != nil {
			return failure
		}
	}
	return run(ctx)
}

// duringWrite acts once, during one of the writes that the plan is sure to have.
func (tr *trial) duringWrite(dice *rand.Rand, act func(context.Context, query)) {
	writes := 1
	if tr.has(eviction) {
		writes++
	}
	if tr.variant.swapsByQuery() {
		writes++
	}
	tr.duringWriteFrom(1+dice.IntN(writes), act)
}

func (tr *trial) duringWriteFrom(first int, act func(context.Context, query)) {
	var done atomic.Bool
	tr.midWrite = append(tr.midWrite, func(ctx context.Context, q query) {
		// During a stall, the writes are the rival's.
		if q.write >= first && ctx.Err() == nil && !tr.stalled.Load() && done.CompareAndSwap(false, true) {
			act(ctx, q)
		}
	})
}

// linger gives a writer that ignores the lock the time to start its own write.
func (tr *trial) linger(ctx context.Context) {
	tr.awaitAtMost(ctx, 2*time.Second, func() bool { return tr.activeQueries() > 1 })
}

// burst lets skip matching calls pass, and has answer deal with the next length of them.
func (tr *trial) burst(skip, length int, matches func(*call) bool, answer func(*call), fired func()) {
	var seen atomic.Int32
	tr.onCall = append(tr.onCall, func(c *call) bool {
		if !matches(c) {
			return false
		}
		if n := int(seen.Add(1)); n <= skip || n > skip+length {
			return false
		}
		fired()
		answer(c)
		return true
	})
}
