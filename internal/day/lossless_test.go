package day_test

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/engine"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

const oddColumns = "format: csv\n    columns: {s: string, n: int, t: timestamp}"

var rebuildDay = workflows.DayInput{Dataset: Name, Day: string(Day), Replace: true}

// On Athena the day has objects of both engines, in the table and in a rebuild's staging.
func TestNothingOfARecordIsLost(t *testing.T) {
	const latin = "caf\xe9,x,2024-01-01T00:00:00.1234Z"
	for kind, setting := range map[string]string{"plain": "", "Iceberg": "transactional: true\n    partition_by: host"} {
		t.Run(kind, func(t *testing.T) {
			b := newBed(t, oddColumns, `layout: "{host}/{yyyy}-{MM}-{dd}-"`, setting)
			b.Put("a/"+Key(1), []byte("s,n,t\na,1,2024-01-01T00:00:00.000000001Z\nb,x,noon\nc,y,\nshort\n"))
			b.Put("a/"+Key(2), []byte("s,n,t\n"+latin+"\n"))
			b.Put("b/"+Key(3), []byte("s,n,t\n\uFFFD,2,\n"))
			check := func(result day.Result) {
				t.Helper()
				wantState(t, result, day.Complete)
				require.Equal(t, engine.Misfits{"n": 3, "t": 1}, result.Misfits)
				require.EqualValues(t, 1, result.InvalidRecords)
				require.EqualValues(t, 4, result.UnparsedRows)
			}
			check(b.Run())
			check(b.RunDay(rebuildDay))
			check(b.Dataset.Audit(t.Context(), Day))
			require.ElementsMatch(t, []string{
				"a,1,", "b,0,", "c,0,", ",0,", "\uFFFD,0,", "caf\uFFFD,400000," + base64.StdEncoding.EncodeToString([]byte(latin)),
			}, b.Select("SELECT coalesce(s, ''), coalesce(t__nanos, 0), coalesce(record__base64, '') FROM "+b.Table()))
		})
	}
}

func TestAChangeOfEncodingDoublesNothing(t *testing.T) {
	const grows = "s,n,t\ncaf\xe9,1,\n"
	b := newBed(t, oddColumns)
	b.Put(Key(1), []byte(grows))
	wantState(t, b.Run(), day.Complete)

	b.Configure(oddColumns, "encoding: Windows-1252", "revision: 2")
	b.Put(Key(2), []byte("s,n,t\n\x80,2,\n"))
	wantState(t, b.Run(), day.Complete)
	wantState(t, b.Dataset.Audit(t.Context(), Day), day.Complete)
	b.Put(Key(1), []byte(grows+"more,3,\n"))
	wantState(t, b.Run(), day.Mismatch, "--replace")
	require.ElementsMatch(t, []string{"caf\uFFFD", "€"}, b.Select("SELECT s FROM "+b.Table()))

	rebuilt := b.RunDay(rebuildDay)
	wantState(t, rebuilt, day.Complete)
	require.Zero(t, rebuilt.InvalidRecords)
	require.ElementsMatch(t, []string{"café", "€", "more"}, b.Select("SELECT s FROM "+b.Table()))

	b.Configure(oddColumns, "revision: 3")
	wantState(t, b.Dataset.Audit(t.Context(), Day), day.Complete)
}
