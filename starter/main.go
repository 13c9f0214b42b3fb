// Command daybook turns raw logs into Parquet tables one day at a time, exactly once, and proves it.
package main

import (
	"os"
	"runtime/debug"

	"github.com/daybook/daybook/internal/cli"
)

func main() {
	// The live heap is a few batches, so Go's default collects too often.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(250)
	}
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
