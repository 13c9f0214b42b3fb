package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/test/testbed"
)

func TestWidenChangesNothingWithoutConsent(t *testing.T) {
	b := lateEvents(t, testbed.Local)
	b.Configure("format: jsonl", "columns: {n: string, ts: timestamp}")
	widen := func(flags ...string) (string, int) {
		var out strings.Builder
		status := Main(append([]string{"-c", b.ConfigPath, "widen", testbed.Name}, flags...), nil, &out, &out)
		return strings.Join(strings.Fields(out.String()), " "), status
	}
	const kind = "SELECT DISTINCT typeof(n) FROM access"
	said, status := widen("--dry-run")
	require.Equal(t, exitDone, status, said)
	require.Contains(t, said, "would widen n from int to string")
	_, status = widen()
	require.NotEqual(t, exitDone, status)
	b.want("", kind, "INTEGER")

	said, status = widen("--yes")
	require.Equal(t, exitDone, status, said)
	b.want("", kind, "VARCHAR")
	b.want(newYear, allEvents, "1 2 3")
	said, _ = widen("--yes")
	require.Contains(t, said, "no column to widen")
}
