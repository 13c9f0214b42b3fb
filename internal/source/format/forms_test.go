package format_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

func guessOf(object string) string {
	return format.Guess(bytes.Split([]byte(strings.TrimSpace(object)), []byte("\n")))
}

func textParquet(t *testing.T, names, rows string) (content string, header *format.Header) {
	var fields []arrow.Field
	for name := range strings.FieldsSeq(names) {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true})
	}
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(rows))
	require.NoError(t, err)
	var written bytes.Buffer
	require.NoError(t, pqarrow.WriteTable(array.NewTableFromRecords(batch.Schema(), []arrow.RecordBatch{batch}), &written, 10, nil, pqarrow.DefaultWriterProps()))
	file := written.Bytes()
	header, err = format.ParquetHeader(func(n int64) ([]byte, error) { return file[max(0, len(file)-int(n)):], nil })
	require.NoError(t, err)
	return string(file), header
}

func TestEachFormOfCloudFrontGivesTheSameRow(t *testing.T) {
	const names = "timestamp(ms) DistributionId x-edge-location cs(Referer) cs(User-Agent) sc-status c-country"
	const values = "1714644000123 E1 DUB56 - curl/8 404 IE"
	f := mustFormat(t, format.Spec{Name: "cloudfront"})
	want := onlyRow(t, "cloudfront", "#Fields: "+names+"\n"+strings.ReplaceAll(values, " ", "\t"))
	require.Len(t, want, 6)
	require.Equal(t, "E1 curl/8 404 IE", want["distribution_id"]+" "+want["cs_user_agent"]+" "+want["sc_status"]+" "+want["c_country"])

	const json = `{"timestamp(ms)":1714644000123,"DistributionId":"E1","x-edge-location":"DUB56","cs(Referer)":"-",` +
		`"cs(User-Agent)":"curl\/8","sc-status":"404","c-country":"IE","cmcd-version":"-","asn":null}`
	objects := []string{json + "\n" + json, json + json}
	for _, separator := range []string{"\t", " ", ",", ";", "|"} {
		header, rows := strings.ReplaceAll(names, " ", separator), strings.Repeat("\n"+strings.ReplaceAll(values, " ", separator), 2)
		objects = append(objects, "#Version: 1.0\n#Fields: "+names+rows, "#Version: 1.0\r\n#Fields: "+header+rows, header+rows)
	}
	for _, object := range objects {
		expectRows(t, f, object, want, want)
		require.Equal(t, "cloudfront", guessOf(object), object)
	}

	file, header := textParquet(t, "timestamp_ms DistributionId x_edge_location cs_Referer cs_User_Agent sc_status c_country",
		`[{"timestamp_ms":"1714644000123","DistributionId":"E1","x_edge_location":"DUB56","cs_User_Agent":"curl/8","sc_status":"404","c_country":"IE"}]`)
	expectRows(t, f, file, want)
	require.Equal(t, "cloudfront", format.GuessParquet(header))

	bare := "2024-05-02 10:00:00 DUB56" + strings.Repeat(" 1", 30)
	want = onlyRow(t, "cloudfront", strings.ReplaceAll(bare, " ", "\t"))
	require.Len(t, want, 33)
	expectRows(t, f, bare, want)
	expectRows(t, f, strings.ReplaceAll(bare, " ", ","), want)
}

func TestASeparatorInAValueMovesNoField(t *testing.T) {
	expectRows(t, mustFormat(t, format.Spec{Name: "cloudfront"}), "cs(User-Agent),c-ip\n\"a,b\",192.0.2.1\na,b,192.0.2.1\n",
		record{"cs_user_agent": "a,b", "c_ip": "192.0.2.1"}, nil)
}

func TestJSONOfAnotherKindIsUnparsed(t *testing.T) {
	expectRows(t, mustFormat(t, format.Spec{Name: "cloudfront"}), strings.Join([]string{
		`{"c-ip":"192.0.2.1","sc-status":"soon","cmcd-version":"1"}`, `{"time":"10:00:00","level":"info","text":"hello"}`, `{}`,
		`{"c-ip":"192.0.2.1","c_ip":"192.0.2.2"}`, `{"c-ip":"192.0`, "2024-05-02\t10:00:00\tDUB56" + strings.Repeat("\t1", 30),
	}, "\n"), record{"c_ip": "192.0.2.1", schema.ExtraFields: `{"cmcd-version":"1"}`, schema.UnparsedLine: partly}, nil, nil, nil, nil, nil)

	// A query would not read JSON among lines of text, so neither does this.
	rows, err := rowsOf(t, mustFormat(t, format.Spec{Name: "alb"}), albLine+"\n"+`{"type":"h2","time":"2024-01-01T00:00:00Z"}`)
	require.NoError(t, err)
	require.NotNil(t, rows[0])
	require.Nil(t, rows[1])
}

func TestFlowLogsInEachForm(t *testing.T) {
	message := `{"message":"` + flowLine + `"}`
	require.Equal(t, onlyRow(t, "vpcflow", flowLine), onlyRow(t, "vpcflow", message))
	require.Equal(t, "vpcflow", guessOf(message))

	const newest = "version srcaddr instance-tag-2 next-hop-az-id\n11 192.0.2.1 web euw1-az1"
	require.Equal(t, record{"version": "11", "srcaddr": "192.0.2.1", "instance_tag_2": "web", "next_hop_az_id": "euw1-az1"}, onlyRow(t, "vpcflow", newest))
	require.Equal(t, "vpcflow", guessOf(newest))

	for names, want := range map[string]string{"srcaddr dstaddr instance_tag_2": "vpcflow", "start end action": "parquet", "srcaddr user note": "parquet"} {
		_, header := textParquet(t, names, "[{}]")
		require.Equal(t, want, format.GuessParquet(header), names)
	}
}

func TestAConfiguredColumnKeepsItsNameWhenAPresetGainsIt(t *testing.T) {
	spec := format.Spec{Name: "cloudfront", Columns: []format.ColumnSpec{{Name: "asn"}}}
	expectRows(t, mustFormat(t, spec), "#Fields: asn c-country\nAS1\tIE", record{"asn": "AS1", "c_country": "IE"})

	spec = format.Spec{Name: "alb", Columns: []format.ColumnSpec{{Name: "target_error_code"}, {Name: "mine", From: "elb_error_code"}}}
	now := mustFormat(t, spec).Meaning(spec)
	spec.FirstEdition = true
	require.Len(t, now.Columns, 2)
	require.Empty(t, mustFormat(t, spec).Meaning(spec).Changes(now))
}

func TestAnEnvelopeHoldsAnyFormOfLine(t *testing.T) {
	rows, err := rowsOf(t, mustFormat(t, format.Spec{Name: "cloudfront", Envelope: format.CloudWatchLogs}),
		`{"messageType":"DATA_MESSAGE","logGroup":"edge","logEvents":[{"id":"1","timestamp":1714644000123,"message":"{\"c-ip\":\"192.0.2.1\"}"}]}`)
	require.NoError(t, err)
	require.Len(t, rows, 1)
	require.Equal(t, "edge 192.0.2.1", rows[0]["log_group"]+" "+rows[0]["c_ip"])
}
