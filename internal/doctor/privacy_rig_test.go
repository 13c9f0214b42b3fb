//go:build rig

package doctor_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/doctor"
	"github.com/daybook/daybook/test/testbed"
)

func TestPrivateLogsReachNoTable(t *testing.T) {
	for name, makePrivate := range map[string]func(*testbed.Bed){
		"mask":      func(b *testbed.Bed) { b.Configure("mask: {remoteip: truncate_ip}") },
		"skip_rows": func(b *testbed.Bed) { b.Configure("skip_rows: [{remoteip: 192.0.2.7}]") },
		"request":   func(b *testbed.Bed) { b.Request("remoteip", "192.0.2.7") },
	} {
		t.Run(name, func(t *testing.T) {
			b := athenaBed(t)
			makePrivate(b)
			found := examine(t, b.ConfigPath)
			found.are(t, doctor.OK, "requests", "source", "drafts", "insert", "iceberg", "cleanup")
			require.NotContains(t, found, "read")
			require.Zero(t, queries(b))
		})
	}
}

func TestAthenaReadsNoLogsWhileTheRequestsCannotBeRead(t *testing.T) {
	b := athenaBed(t)
	testbed.Must(t, b.Warehouse.Put(t.Context(), requestsKey, []byte("{")))
	found := examine(t, b.ConfigPath)
	found.failsOnly(t, "requests", "_daybook/erasures/")
	found.are(t, doctor.Skipped, "format", "read")
	require.Zero(t, queries(b))
}
