package doctor_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/doctor"
	"github.com/daybook/daybook/test/testbed"
)

const requestsKey = "_daybook/erasures/requests.json"

func TestMaskKeyMustBeTheOneThatTheTableIsHashedWith(t *testing.T) {
	right, other := strings.Repeat("right", 8), strings.Repeat("other", 8)
	b := localBed(t)
	b.Configure("mask: {requester: hash}", "mask_key: env:DOCTOR_KEY")
	t.Setenv("DOCTOR_KEY", other)
	examine(t, b.ConfigPath).are(t, doctor.OK, "mask_key") // It must not adopt that one.
	t.Setenv("DOCTOR_KEY", right)
	b.Run()
	examine(t, b.ConfigPath).are(t, doctor.OK, "mask_key")
	for key, cause := range map[string]string{"": "set DOCTOR_KEY", "short": "could be guessed", other: "is not the one"} {
		t.Setenv("DOCTOR_KEY", key)
		found := examine(t, b.ConfigPath)
		found.failsOnly(t, "mask_key", "each worker")
		require.Contains(t, found["mask_key"].Detail, cause)
		require.NotContains(t, fmt.Sprint(found), other)
	}
}

func TestRequestsMustBeReadable(t *testing.T) {
	b := localBed(t)
	require.Contains(t, examine(t, b.ConfigPath)["requests"].Detail, "no request")
	b.Request("remoteip", "192.0.2.7")
	require.Contains(t, examine(t, b.ConfigPath)["requests"].Detail, "a request to erase stands")
	testbed.Must(t, b.Warehouse.Put(t.Context(), requestsKey, []byte("{")))
	examine(t, b.ConfigPath).failsOnly(t, "requests", "_daybook/erasures/")
}

func TestBadLogsAreNotQuoted(t *testing.T) {
	b := testbed.Local(t, "format: csv", "columns: {who: string, n: int}", "mask: {who: remove}")
	b.Put(testbed.Key(1), []byte("amy_lee,amy_lee\n1,2\n"))
	b.Put(testbed.Key(2), []byte("who,n\n"+strings.Repeat("amy_lee\n", 200)))
	found := examine(t, b.ConfigPath)
	found.are(t, doctor.Failed, "source")
	require.NotContains(t, fmt.Sprint(found), "amy_lee")
}
