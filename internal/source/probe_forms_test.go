package source

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/source/format"
)

func TestProbeFindsConnectionLogsThatStandAlone(t *testing.T) {
	const key = "2024/05/02/conn_log_111122223333_elasticloadbalancing_eu-west-1_app.shop.1_20240502T1005Z_192.0.2.9_c.log"
	found := probed(t, format.Spec{}, files{key: "2024-05-02T10:00:00Z 192.0.2.1 5 80 - - - - - - - TID_1\n"})
	require.Equal(t, "alb_connection", found.Format)
	require.Len(t, found.Rows, 1)
}
