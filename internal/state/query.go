package state

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/table"
)

const (
	// intentLifetime is longer than any query can wait and run. Athena states no lifetime for
	// a token, so an older intent is not sent again: the query might run a second time.
	intentLifetime = 6 * time.Hour
	// sendWindow is how long after Intent.LastSent a request may still go out.
	sendWindow = 20 * time.Minute
)

var errLapsed = fault.New(fault.Evicted, "an earlier query was never seen to start")

// runQuery starts the stored query unless it has begun, and waits for its end.
func (tx *Tx) runQuery(ctx context.Context) (table.Outcome, error) {
	intent := tx.State.Intent
	query, err := tx.send(ctx)
	refused, isRefused := errors.AsType[*engine.Refused](err)
	switch {
	case errors.Is(err, errLapsed), isRefused && (refused.Always || tx.sender):
		return table.Outcome{Failure: err}, nil // It never ran, and never will.
	case err != nil && !tx.sender && !fault.Classify(err).Retryable():
		return table.Outcome{}, fmt.Errorf("finishing the write stored in %s, which lapses at %s: %w",
			tx.lock.States.StateURL(tx.Day), intent.LastSent().Add(intentLifetime).Format(time.RFC3339), err)
	case err != nil:
		return table.Outcome{}, err
	}
	outcome, err := tx.lock.Runner.Await(ctx, query)
	if errors.Is(err, engine.ErrUnknownQuery) && time.Since(intent.LastSent()) > intentLifetime {
		return table.Outcome{Failure: errLapsed}, nil // Athena forgets a query 45 days after its end.
	}
	return outcome, err
}

// send returns the stored query with its id. Unless that is known, it sends the request and saves the id.
func (tx *Tx) send(ctx context.Context) (engine.Query, error) {
	intent := tx.State.Intent
	query := intent.Write.(engine.Query)
	switch {
	case tx.lock.Runner == nil:
		return query, tx.unsupported()
	case query.ID != "":
		return query, nil
	case time.Since(intent.LastSent()) > intentLifetime:
		return query, errLapsed
	case time.Since(intent.At) > intentLifetime:
		return query, fault.New(fault.Throttled, "a query of %s may have started at %s: waiting until it must have ended",
			tx.Day, intent.LastSent())
	case time.Since(intent.LastSent()) > sendWindow/2:
		// Recorded first, so that nobody takes the intent for lapsed while this query runs.
		intent.Resent = time.Now().UTC()
		if err := tx.Save(ctx); err != nil {
			return query, err
		}
	}
	sending, cancel := context.WithDeadline(ctx, intent.LastSent().Add(sendWindow))
	defer cancel()
	query, err := tx.lock.Runner.Begin(sending, query)
	if err != nil {
		return query, err
	}
	intent.Write = query
	return query, tx.Save(ctx)
}

// MayRun reports whether the intent is of a query that may be running, or may yet be sent. It is false for nil.
func (i *Intent) MayRun() bool {
	if i == nil {
		return false
	}
	_, isQuery := i.Write.(engine.Query)
	return isQuery && time.Since(i.LastSent()) <= intentLifetime+sendWindow
}

// NeedsWorkspace reports whether the intent's write may still read the day's workspace. It is false for nil.
func (i *Intent) NeedsWorkspace() bool {
	if i == nil {
		return false
	}
	_, movesFiles := i.Write.(table.Commit)
	return movesFiles || i.MayRun()
}
