//go:build rig

package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/daybook/daybook/test/rig/athenaserver"
)

// sdkAttempts is how often the AWS SDK sends a call before daybook hears of an error.
const sdkAttempts = 3

// outlasting is a number of failures that the SDK cannot hide.
func outlasting(dice *rand.Rand) int { return sdkAttempts + dice.IntN(3) }

func operation(name string) func(*call) bool {
	return func(c *call) bool { return c.Operation == name }
}

func service(name string) func(*call) bool { return func(c *call) bool { return c.Service == name } }

func tooManyRequests(c *call) {
	c.refuse(http.StatusBadRequest, "TooManyRequestsException", "You have exceeded the limit for the number of queries you can run concurrently")
}

func throttleAthena(tr *trial, dice *rand.Rand, fired func()) {
	operations := []string{"StartQueryExecution", "GetQueryExecution", "GetQueryResults", "GetWorkGroup"}
	name, length := nth(operations, dice.Uint64()), outlasting(dice)
	if name == "GetQueryExecution" {
		length = 5 * sdkAttempts // daybook itself sits out four missed polls.
	}
	tr.burst(0, length, operation(name), tooManyRequests, fired)
	tr.burst(dice.IntN(20), outlasting(dice), service("athena"), tooManyRequests, fired)
}

// limitQueries allows one active query, and for a while somebody else has it.
func limitQueries(tr *trial, dice *rand.Rand, fired func()) {
	tr.burst(dice.IntN(2), outlasting(dice), operation("StartQueryExecution"), tooManyRequests, fired)
	// Only reads take the slot here, or the quota would do the lock's work and hide its absence.
	reading := func(q athenaserver.Query) bool { return q.Ended.IsZero() && !isWrite(q.SQL) }
	full := func(c *call) bool {
		return c.Operation == "StartQueryExecution" && slices.ContainsFunc(tr.rig.Athena.Queries(), reading)
	}
	tr.burst(0, 1<<30, full, tooManyRequests, fired)
}

const slowDownMessage = "Please reduce your request rate."

func slowDown(c *call) { c.refuse(http.StatusServiceUnavailable, "SlowDown", slowDownMessage) }

func throttleS3(tr *trial, dice *rand.Rand, fired func()) {
	tr.burst(dice.IntN(25), outlasting(dice), service("s3"), slowDown, fired)
	// S3 throttles Athena too.
	victim, seen := 1+dice.Int32N(4), new(atomic.Int32)
	tr.instead = append(tr.instead, func(context.Context, query) *athenaserver.Failure {
		if seen.Add(1) != victim {
			return nil
		}
		fired()
		const message = "HIVE_CANNOT_OPEN_SPLIT: " + slowDownMessage + " (Error Code: SlowDown)"
		return &athenaserver.Failure{Category: 2, Type: 1403, Retryable: true, Message: message}
	})
}

func throttleGlue(tr *trial, dice *rand.Rand, fired func()) {
	tr.burst(dice.IntN(12), outlasting(dice), service("glue"), func(c *call) { c.refuse(http.StatusBadRequest, "ThrottlingException", "Rate exceeded") }, fired)
}

func failGlueItems(tr *trial, dice *rand.Rand, fired func()) {
	code := nth([]string{"InternalServiceException", "ThrottlingException", "OperationTimeoutException"}, dice.Uint64())
	tr.burst(0, 1+dice.IntN(2), operation("BatchCreatePartition"), func(c *call) {
		var in struct {
			PartitionInputList []struct{ Values json.RawMessage }
		}
		if !tr.ok(json.Unmarshal(c.body, &in)) {
			return
		}
		var items []json.RawMessage
		for _, partition := range in.PartitionInputList {
			items = append(items, fmt.Appendf(nil, `{"PartitionValues": %s, "ErrorDetail": {"ErrorCode": %q}}`, partition.Values, code))
		}
		_ = json.NewEncoder(c.w).Encode(struct{ Errors []json.RawMessage }{items}) // The caller may have been killed.
	}, fired)
}

// lostReplies is 1 when the SDK's own repeat should be answered, and otherwise more than it can hide.
func lostReplies(dice *rand.Rand) int {
	return nth([]int{1, sdkAttempts, sdkAttempts + 1}, dice.Uint64())
}

func loseStartReply(tr *trial, dice *rand.Rand, fired func()) {
	tr.burst(0, lostReplies(dice), (*call).startsWrite, (*call).loseReply, fired)
}

// loseStateReply hits the intent, the query id, the end of the write or the receipt.
func loseStateReply(tr *trial, dice *rand.Rand, fired func()) {
	tr.burst(dice.IntN(4), lostReplies(dice), (*call).putsState, (*call).loseReply, fired)
}

func requeue(tr *trial, dice *rand.Rand, fired func()) {
	tr.duringWrite(dice, func(ctx context.Context, q query) {
		for _, state := range []athenaserver.State{athenaserver.Running, athenaserver.Queued} {
			tr.rig.Athena.Show(q.ID, state)
			before := tr.polls.Load()
			tr.await(ctx, func() bool { return tr.polls.Load() >= before+2 })
		}
		fired()
	})
}

// expireCredentials plays STS. At some call, every key given out so far expires, and only a new one works.
func expireCredentials(tr *trial, dice *rand.Rand, fired func()) {
	const keyFormat = "SESSION%08d"
	// daybook renews five minutes early, so it keeps these keys for half a second.
	const lifetime = 5*time.Minute + 500*time.Millisecond
	var issued, expired, calls atomic.Int32
	victim := 1 + dice.Int32N(40)
	// First in line, so that no other fault answers a call that AWS would have turned away.
	tr.onCall = slices.Insert(tr.onCall, 0, func(c *call) bool {
		if c.Operation == "AssumeRole" {
			fmt.Fprintf(c.w, "<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>"+keyFormat+"</AccessKeyId><SecretAccessKey>test</SecretAccessKey>"+
				"<SessionToken>test</SessionToken><Expiration>%s</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>",
				issued.Add(1), time.Now().Add(lifetime).UTC().Format(time.RFC3339Nano))
			return true
		}
		if calls.Add(1) == victim {
			expired.Store(issued.Load())
		}
		if c.AccessKeyID > fmt.Sprintf(keyFormat, expired.Load()) {
			return false
		}
		fired()
		code := "ExpiredTokenException"
		if c.Service == "s3" {
			code = "ExpiredToken"
		}
		c.refuse(http.StatusBadRequest, code, "The security token included in the request is expired")
		return true
	})
}

func failing(name string) func(*trial, *rand.Rand, func()) {
	return func(tr *trial, dice *rand.Rand, fired func()) {
		tr.burst(dice.IntN(2), outlasting(dice), operation(name), internalError, fired)
	}
}

func internalError(c *call) {
	c.refuse(http.StatusInternalServerError, "InternalError", "We encountered an internal error.")
}
