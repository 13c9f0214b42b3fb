package source_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/store"
)

func TestProbeFindsTheFormatInsideAnEnvelope(t *testing.T) {
	for _, c := range []struct{ message, format, column string }{
		{"{\n\"level\": \"info\", \"log_group\": %d}\n", "jsonl", "own_log_group"},
		{"2 123456789012 eni-%d - - - - - - - 1704067200 1704067260 - NODATA", "vpcflow", "interface_id"},
		{"%d,ann,1.5", "csv", "column_3"},
		{"cart %d opened\n at main", "regex", "message"},
	} {
		text := `{"messageType":"CONTROL_MESSAGE","logEvents":[{"timestamp":1,"message":"check"}]}`
		for n := range 5 {
			text += fmt.Sprintf(`{"messageType":"DATA_MESSAGE","logEvents":[{"timestamp":1704067200000,"message":%q}]}`, fmt.Sprintf(c.message, n))
		}
		folder := store.NewFolder(t.TempDir())
		require.NoError(t, folder.Put(t.Context(), "stream-1", []byte(text)))
		found, err := source.Probe(t.Context(), folder, format.Spec{})
		require.NoError(t, err)
		require.Equal(t, []string{c.format, format.CloudWatchLogs, "2024-01-01"}, []string{found.Spec.Name, found.Spec.Envelope, string(found.First)})
		require.Contains(t, schema.NamesOf(found.Columns), c.column)
		require.Len(t, found.Rows, 3)
	}
}
