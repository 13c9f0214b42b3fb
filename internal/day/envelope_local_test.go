//go:build !rig

package day_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/day"
	. "github.com/daybook/daybook/test/testbed"
)

func TestMasksAndErasureReachIntoAnEnvelope(t *testing.T) {
	b := newBed(t, "format: jsonl", "columns: {who: string, mail: string}", inEnvelope, "mask: {mail: remove}")
	b.Put(Key(1), subscribed("DATA", `{"who":"ann","mail":"a-rather-long-name@annsplace"}`, `{"who":"bobby","mail":"b@x","Mail":"twinsplace"}`, "text of strayplace"))
	wantProven(b, b.Run(), tally{rows: 2, withheld: 1})
	b.RequireNowhere("annsplace", "twinsplace", "rayplace")
	b.Erase("who", "bobby")
	b.Put(Key(2), subscribed("DATA", `{"who":"bobby"}`))
	wantProven(b, b.Run(), tally{rows: 1, withheld: 1, erased: 2})
	b.RequireNowhere("bobby")
}

func TestAnEnvelopeIsAChangeOfMeaning(t *testing.T) {
	b := loadedBed(t, "format: elb")
	b.Configure("format: elb", inEnvelope)
	wantState(t, b.Run(), day.Refused, `envelope from unset to "cloudwatch_logs"`)
}

func TestACompressedCopyDoublesNothing(t *testing.T) {
	b := newBed(t, "format: jsonl", "columns: {n: int}")
	b.Put(Key(1), []byte("{\"n\":7}\n{\"n\":8}\n"))
	wantComplete(t, b.Run(), 2, 2)
	b.Put(Key(1)+".gz.gz", Gzip(Gzip([]byte("{\"n\":7}\n{\"n\":8}\n"))))
	wantState(t, b.Run(), day.Failed, "compressed copy")
	b.Remove(Key(1) + ".gz.gz")
	b.Put(Key(1)+".bz2", bzippedRecords)
	wantState(t, b.Run(), day.Failed, "compressed copy")
	b.Remove(Key(1))
	wantState(t, b.Run(), day.Failed, Key(1))
	b.RequireSelect("SELECT n FROM "+b.Table(), "7", "8")
}

func TestARunNamesCommonKeysAndTheirLinesWork(t *testing.T) {
	const columns = "columns:\n      who: string\n      id: {from: user.id}"
	records := []byte(strings.Repeat(`{"who":"a","user":{"id":1},"traceId":"t","day":1,"took":1.5,"none":null,"ann@example.com":1}`+"\n", 60) + `{"rare":1}`)
	b := newBed(t, "format: jsonl", columns)
	b.Put(Key(1), records)
	var lines []string
	for _, key := range b.Run().NewKeys.Named {
		lines = append(lines, "  "+config.ColumnLine(key.ColumnSpec))
	}
	require.Equal(t, []string{"  log_day: {type: bigint, from: day}", "  took: double", "  traceid: {type: string, from: traceId}"}, lines)

	b.Configure(append([]string{"format: jsonl", columns}, lines...)...)
	b.Put(Key(2), records)
	result := b.Run()
	wantComplete(t, result, 61, 122)
	require.Zero(t, result.NewKeys)

	b = newBed(t, "format: jsonl", columns, "mask: {who: remove}")
	b.Put(Key(1), records)
	require.Equal(t, day.NewKeys{Count: 3}, b.Run().NewKeys)

	b = newBed(t, "format: jsonl", columns)
	b.Put(Key(1), records)
	wantState(t, b.Run(), day.Complete)
	b.Erase("who", "nobody")
	b.Put(Key(2), records)
	require.Equal(t, day.NewKeys{Count: 3}, b.Run().NewKeys)
}
