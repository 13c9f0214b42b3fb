package day_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	. "github.com/daybook/daybook/test/testbed"
)

const inEnvelope = "envelope: cloudwatch_logs"

// bzippedRecords is what the bzip2 command makes of the lines {"n":7} and {"n":8}.
var bzippedRecords, _ = base64.StdEncoding.DecodeString("QlpoOTFBWSZTWU4ihesAAAZZgAAQEAAA0AABAAogADEMCBKAeonCJoaL4u5IpwoSCcRQvWA=")

// subscribed is a record of Firehose. Each event has a piece of its message as an extracted field.
func subscribed(kind string, messages ...string) []byte {
	for i, message := range messages {
		messages[i] = fmt.Sprintf(`{"id":"%d","timestamp":1704067200000,"message":%q,"extractedFields":{"f":%q}}`, i, message, message[len(message)/2:])
	}
	return Gzip(fmt.Appendf(nil, `{"messageType":"%s_MESSAGE","logGroup":"/shop","logEvents":[%s]}`, kind, strings.Join(messages, ",")))
}

func TestASubscriptionGivesARowForEachEvent(t *testing.T) {
	b := newBed(t, "format: jsonl", "columns: {n: int}", inEnvelope)
	b.Put(Key(1)+".gz", Gzip(append(subscribed("CONTROL", "check"), subscribed("DATA", `{"n":1}`, `{"n":1}`, "START")...)))
	b.Put(Key(2), subscribed("CONTROL", "check"))
	result := b.Run()
	wantComplete(t, result, 3, 3)
	require.EqualValues(t, 2, result.SkippedLines)
	wantState(t, audit(b), day.Complete)
	b.RequireSelect("SELECT coalesce(n, 0), log_group, log_event_id, coalesce(unparsed_line, '') FROM "+b.Table(),
		"1,/shop,0,", "1,/shop,1,", "0,/shop,2,START")
	if b.Rig != nil {
		require.Empty(t, b.Rig.Athena.Queries())
	}
	b.Configure("format: jsonl", "columns: {n: int}")
	b.Put(Key(3), []byte(`{"n":1}`))
	wantState(t, b.Run(), day.Refused)
}

func TestCaseOfKeysAndBzip2(t *testing.T) {
	b := newBed(t, "format: jsonl", "columns: {n: int, userid: {from: userId}, deep: {from: a.B}}")
	b.Put(Key(1), []byte(`{"N":0,"n":1,"userid":"no","userId":"yes"}`+"\n"+`{"N":2,"A":{"B":0},"a":{"b":1,"B":2}}`+"\n"+`{"n":3,"n":3}`+"\n"+`{"USERID":4,"userid":4}`))
	b.Put(Key(2)+".bz2", bzippedRecords)
	wantComplete(t, b.Run(), 6, 6)
	b.RequireSelect("SELECT coalesce(n, 0), coalesce(userid, deep, ''), coalesce(extra_fields, unparsed_line, source_object) FROM "+b.Table(),
		`1,yes,{"N":0,"userid":"no"}`, `2,2,{"A":{"B":0},"a":{"b":1,"B":2}}`, `0,,{"n":3,"n":3}`, `0,,{"USERID":4,"userid":4}`,
		"7,,"+Key(2)+".bz2", "8,,"+Key(2)+".bz2")
}

func TestCloudFrontRowsWithOnlyATimestampHaveATime(t *testing.T) {
	b := newBed(t, "format: cloudfront")
	b.Put(Key(1), []byte(`{"timestamp":"1704103200","x-edge-location":"LHR1","sc-status":"200"}`+"\n"+
		`{"timestamp(ms)":"1704106800500","x-edge-location":"LHR1","sc-status":"404"}`+"\n"))
	wantComplete(t, b.Run(), 2, 2)
	span := calendar.Span{From: time.Date(2024, 1, 1, 11, 0, 0, 0, time.UTC)}
	days, recorded, err := b.Dataset.DaysWithEvents(t.Context(), span)
	Must(t, err)
	require.Equal(t, [2]int64{1704103200000, 1704106800500}, [2]int64{recorded[0].FirstEvent.UnixMilli(), recorded[0].LastEvent.UnixMilli()})
	b.RequireSelect("SELECT sc_status FROM ("+sqlgen.Events(b.Project.Config.Database, Name, b.Dataset.EventTime, days, span)+") AS events", "404")
}
