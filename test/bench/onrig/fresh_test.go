//go:build unix && rig

package onrig

import (
	"bufio"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/test/testbed"
)

// BenchmarkFresh times, under `daybook serve` with every: 10s, from an object's arrival to the answer of a query that has its rows.
func BenchmarkFresh(b *testing.B) {
	const target = 20 * time.Second
	fmt.Println("\n| Warehouse and engine | From the object to its rows in a query |\n|---|---|")
	for _, c := range []struct {
		name string
		bed  testbed.Maker
	}{{"A folder", testbed.Local}, {"S3, local", testbed.LocalOnS3}, {"S3, Athena", testbed.Athena}} {
		b.Run(c.name, func(b *testing.B) {
			waits := waitsForRows(b, c.bed(b, "schedule: {every: 10s}"))
			fmt.Printf("\n| %s | %v |\n", c.name, waits)
			if slices.Max(waits) > target {
				b.Errorf("the target is %s", target)
			}
		})
	}
}

// waitsForRows puts each object just after a tick has listed the day, which is the worst moment.
func waitsForRows(b *testing.B, bed *testbed.Bed) (waits []time.Duration) {
	daybook := func(args ...string) *exec.Cmd {
		return exec.CommandContext(b.Context(), "../../../bin/daybook", append(args, "--config", bed.ConfigPath)...)
	}
	serve := daybook("serve", "--port", "0", "--ui-port", "0")
	said, err := serve.StderrPipe()
	testbed.Must(b, err)
	testbed.Must(b, serve.Start())
	b.Cleanup(func() { _ = serve.Wait() }) // It reports the kill.
	lines := bufio.NewScanner(said)
	for lines.Scan() && !strings.Contains(lines.Text(), "Ready") {
		b.Log(lines.Text())
	}
	testbed.Must(b, daybook("schedule", "apply").Run())

	for i := range 3 {
		time.Sleep(time.Until(time.Now().Truncate(10 * time.Second).Add(10*time.Second + 500*time.Millisecond)))
		today, rows := calendar.Of(time.Now()), int64(100*(i+1))
		bed.Put(fmt.Sprintf("%s-00-00-00-%016X", today, i), testbed.Lines(uint64(i), 100))
		arrived := time.Now()
		for proven := false; !proven && time.Since(arrived) < time.Minute; time.Sleep(250 * time.Millisecond) {
			stored, err := bed.Dataset.States.Load(b.Context(), today)
			testbed.Must(b, err)
			proven = stored.Receipt != nil && stored.Receipt.Rows == rows
		}
		bed.RequireSelect("SELECT count(*) FROM access", fmt.Sprint(rows))
		waits = append(waits, time.Since(arrived).Round(100*time.Millisecond))
	}
	return waits
}
