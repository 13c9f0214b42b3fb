// Package fault says what kind of trouble an error is, and so whether and when to try again.
package fault

import (
	"fmt"
	"regexp"
	"strings"
)

// Kind is stored in workflow histories as the error's type, so its values never change.
type Kind string

// Kinds that another attempt can cure.
const (
	Throttled Kind = "Throttled" // A quota or a rate limit: wait long.
	SlowDown  Kind = "SlowDown"  // S3 throttled a query, which may be its own doing. Histories show it as Throttled.
	Evicted   Kind = "Evicted"   // The engine ended the query for reasons of its own.
	Contended Kind = "Contended" // Another writer moved first: read the state again.
	Transient Kind = "Transient" // The network, a server error, expired credentials, or an unknown cause.
)

// Kinds that the same attempt would meet again.
const (
	Usage      Kind = "Usage"      // A wrong call or config.
	Refused    Kind = "Refused"    // A call that is wrong for one day, and may be right for the others.
	Failed     Kind = "Failed"     // Bad input, a missing permission, a full disk: a person must act.
	Mismatch   Kind = "Mismatch"   // The table and its source disagree.
	TooBig     Kind = "TooBig"     // The work does not fit one query.
	OverBudget Kind = "OverBudget" // The next query would pass the run's budget.
	Stale      Kind = "Stale"      // The source moved on since the plan was made: plan again.
)

// Retryable reports whether repeating the same attempt can succeed.
func (k Kind) Retryable() bool {
	return k.IsThrottling() || k == Evicted || k == Contended || k == Transient
}

// IsThrottling reports whether a limit on rates or on concurrency was met.
func (k Kind) IsThrottling() bool { return k == Throttled || k == SlowDown }

// Error is an error whose kind is known.
type Error struct {
	Kind Kind
	Err  error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// New returns an error of the given kind, formatted as by fmt.Errorf.
// The message names the cause and, after a colon or semicolon, the fix.
func New(kind Kind, format string, args ...any) error {
	return &Error{Kind: kind, Err: fmt.Errorf(format, args...)}
}

// List joins the first 20 items and counts the rest, since a message must fit in a workflow's payload.
func List(items []string) string {
	const most = 20
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}

var quoted = regexp.MustCompile(`'"'|"(?:[^"\\]|\\.)*"`)

// WithoutQuotes returns a message without the text that it quotes as %q does.
func WithoutQuotes(message string) string {
	return quoted.ReplaceAllStringFunc(message, func(text string) string {
		if len(text) <= len(`";"`) { // A quote or a separator that the advice names.
			return text
		}
		return "(not shown)"
	})
}
