package format

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/schema"
)

const controlMessage = `{"messageType":"CONTROL_MESSAGE","owner":"CloudwatchLogs","logEvents":[{"id":"","timestamp":1,"message":"CWL CONTROL MESSAGE"}]}`

func wrap(messages ...string) string {
	for i, message := range messages {
		messages[i] = fmt.Sprintf(`{"id":"e%d","timestamp":1704067200123,"message":%q}`, i, message)
	}
	return `{"messageType":"DATA_MESSAGE","owner":"1","logGroup":"g","logStream":"s","logEvents":[` + strings.Join(messages, ",") + `]}`
}

// tableRows spells the values of each row that are not NULL, but for its object and checksum.
func tableRows(t *testing.T, spec Spec, text string) (rows []string, skipped int64) {
	f, err := New(spec)
	require.NoError(t, err)
	columns := f.TableColumns()
	skipped, err = f.Scan(strings.NewReader(text), func(record Record) error {
		row := make([]Value, len(columns))
		f.TableRow(record, nil, 0, row)
		var cells []string
		for i, column := range columns {
			switch {
			case row[i].Null, column.Name == schema.SourceObject, column.Name == schema.LineChecksum:
			case column.Type == schema.String:
				cells = append(cells, column.Name+"="+string(row[i].Text))
			default:
				cells = append(cells, column.Name+"="+strconv.FormatInt(row[i].Int, 10))
			}
		}
		rows = append(rows, strings.Join(cells, " "))
		return nil
	})
	require.NoError(t, err)
	return rows, skipped
}

func TestEachLogEventIsARow(t *testing.T) {
	const around = "log_time=1704067200123 log_group=g log_stream=s log_event_id=e%d log_owner=1"
	n := []ColumnSpec{{Name: "n", Type: "int"}}
	for _, c := range []struct {
		spec           Spec
		message, extra string
	}{
		{Spec{Name: "jsonl", Columns: n}, "{\n \"n\": 5, \"x\":1}\n", `{"x":1}`},
		{Spec{Name: "regex", Columns: n, Pattern: `(?P<n>\d+)`}, "5 trace\n at main\n", "trace\n at main"},
		{Spec{Name: "csv", Columns: n, NoHeader: true}, "5,x\r\n", "x"},
	} {
		c.spec.Envelope = CloudWatchLogs
		rows, skipped := tableRows(t, c.spec, controlMessage+wrap(c.message, "\"START\n")+wrap()+"\n{\"n\":1}")
		require.Equal(t, []string{
			"n=5 " + fmt.Sprintf(around, 0) + " extra_fields=" + c.extra,
			fmt.Sprintf(around, 1) + " unparsed_line=\"START\n",
			`unparsed_line={"n":1}`,
		}, rows)
		require.EqualValues(t, 2, skipped)
	}
	rows, _ := tableRows(t, Spec{Name: "vpcflow", Envelope: CloudWatchLogs}, wrap("2 1 eni-1 - - - - - - - 1704067200 1704067260 - NODATA"))
	require.Contains(t, rows[0], "interface_id=eni-1")
	require.NotContains(t, rows[0], "unparsed_line")
}

func TestNothingOfAnEnvelopeIsLost(t *testing.T) {
	spec := Spec{Name: "regex", Pattern: anyMessage, Envelope: CloudWatchLogs}
	rows, _ := tableRows(t, spec, `{"subscriptionFilters":["f"],"messageType":"DATA_MESSAGE","logEvents":[ `+
		`{"timestamp":1704067200001,"message":"a","extractedFields":{"id":"x"},"new":2} , `+
		`{"timestamp":1704067200002,"message":"`+"\xe9"+`"} ],"policyLevel":"P"}`)
	require.Equal(t,
		`message=a log_time=1704067200001 log_extracted_fields={"id":"x"} log_envelope={"subscriptionFilters":["f"],"new":2,"policyLevel":"P"}`, rows[0])
	require.Contains(t, rows[1], "record__base64=")

	for _, events := range []string{`[1]`, `{}`, `[{"message":"a"},1]`, `[{"timestamp":"x","message":"a"}]`,
		`[{"timestamp":1704067200001,"message":{}}]`,
		`[{"timestamp":1704067200001,"message":"a","message":"b"}]`, `[],"logEvents":[]`, `[],"messageType":"CONTROL_MESSAGE"`,
		`[{"timestamp":1704067200,"message":"in seconds"}]`, `[{"timestamp":1704067200000000,"message":"in microseconds"}]`,
		`[{"timestamp":1704067200001,"mess`} {
		odd := `{"messageType":"DATA_MESSAGE","logEvents":` + events + `}`
		rows, _ = tableRows(t, spec, odd)
		require.Equal(t, []string{"unparsed_line=" + odd}, rows)
	}
}

func TestAnEnvelopeRefusesWhatItCannotHold(t *testing.T) {
	a := []ColumnSpec{{Name: "a"}}
	for cause, spec := range map[string]Spec{
		"header: false": {Name: "csv", Columns: a}, "Parquet": {Name: "parquet", Columns: a}, "UTF-8": {Name: "alb", Encoding: "gbk"},
		"own_log_group": {Name: "jsonl", Columns: []ColumnSpec{{Name: "log_group"}}},
	} {
		spec.Envelope = CloudWatchLogs
		_, err := New(spec)
		require.ErrorContains(t, err, cause)
	}
	_, err := New(Spec{Name: "alb", Envelope: "firehose"})
	require.ErrorContains(t, err, "write cloudwatch_logs")
}

func TestTheLogEventsTimeStandsInForNoneOrSeveral(t *testing.T) {
	times := []ColumnSpec{{Name: "a"}, {Name: "b", Type: "timestamp"}, {Name: "c", Type: "timestamp"}}
	for i, want := range []string{"log_time", "b", "log_time"} {
		f, err := New(Spec{Name: "jsonl", Columns: times[:i+1], Envelope: CloudWatchLogs})
		require.NoError(t, err)
		found, _ := f.EventTime("")
		require.Equal(t, want, found.Column)
		at, _ := f.FindTime(Record{Text: []byte(wrap("no JSON of 2020-01-01"))})
		require.EqualValues(t, 1704067200123, at.UnixMilli())
	}
}

func TestTheExactSpellingOfAKeyWins(t *testing.T) {
	spec := Spec{Name: "jsonl", Columns: []ColumnSpec{{Name: "userid", From: "userId"}, {Name: "deep", From: "a.B"}}}
	rivals := Spec{Name: "jsonl", Columns: []ColumnSpec{{Name: "x", From: "id"}, {Name: "y", From: "Id"}, {Name: "p", From: "a.b"}, {Name: "q", From: "a.B"}}}
	for _, c := range []struct {
		spec         Spec
		record, want string
	}{
		{spec.WithExactKeys(), `{"userid":1,"userId":2}`, `userid=2 extra_fields={"userid":1}`},
		{spec.WithExactKeys(), `{"USERID":1}`, `userid=1`},
		{spec.WithExactKeys(), `{"userId":1,"userId":2}`, `unparsed_line={"userId":1,"userId":2}`},
		{spec.WithExactKeys(), `{"USERID":1,"userid":2}`, `unparsed_line={"USERID":1,"userid":2}`},
		{spec.WithExactKeys(), `{"A":{"B":0},"a":{"b":1,"B":2}}`, `deep=2 extra_fields={"A":{"B":0},"a":{"b":1,"B":2}}`},
		{rivals.WithExactKeys(), `{"Id":1,"id":2,"a":{"B":3,"b":4}}`, `x=2 y=1 p=4 q=3 extra_fields={"a":{"B":3,"b":4}}`},
		{rivals.WithExactKeys(), `{"Id":1,"a":{"b":4}}`, `y=1 p=4 extra_fields={"a":{"b":4}}`},
		// As the receipts of earlier rows have it.
		{spec, `{"userid":1,"userId":2}`, `unparsed_line={"userid":1,"userId":2}`},
		{spec, `{"a":{"b":1,"B":2}}`, `deep=1 extra_fields={"a":{"b":1,"B":2}}`},
	} {
		rows, _ := tableRows(t, c.spec, c.record)
		require.Equal(t, []string{c.want}, rows)
	}
	require.Equal(t, []ColumnSpec{{Name: "id", Type: "bigint", From: "id"}, {Name: "id_2", Type: "string", From: "Id"}},
		Infer(Spec{Name: "jsonl"}, [][]byte{[]byte(`{"id":1,"Id":"a"}` + "\n")}).Columns)
}
