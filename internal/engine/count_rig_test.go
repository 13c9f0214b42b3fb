//go:build rig

package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/engine"
	. "github.com/daybook/daybook/test/testbed"
)

// The table is wide enough for its hash to be split among lambdas.
func TestAthenaSumsTheValuesOfAWideTable(t *testing.T) {
	var columns, names []string
	for i := range 80 {
		names = append(names, fmt.Sprint("c", i))
		columns = append(columns, names[i]+": "+[]string{"string", "bigint"}[i%2])
	}
	settings := []string{"format: csv", "columns: {" + strings.Join(columns, ", ") + "}"}
	b := LocalOnS3(t, settings...)
	first, second := string(Day)+"/first", string(Day)+"/second"
	b.Put(first, []byte(strings.Join(names, ",")+"\n"+strings.Repeat("1,", 79)+"\n"))
	b.Put(second, []byte(strings.Join(names, ",")+"\n"+strings.Repeat(",2", 79)+"\n"))
	require.Equal(t, day.Complete, b.Run().State)
	want, err := b.Dataset.Engine.CountTable(t.Context(), Day, engine.Selection{})
	Must(t, err)

	b.SwitchTo(config.Athena, settings...)
	require.Equal(t, day.Complete, b.Dataset.Audit(t.Context(), Day).State)
	got, err := b.Dataset.Engine.CountTable(t.Context(), Day, engine.Selection{})
	Must(t, err)
	require.Equal(t, want, got)
}
