package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/source/loggen"
)

func TestTwoYearBackfillSurvivesAKill(t *testing.T) {
	const days, linesPerDay = 730, 5
	s := emptySandbox(t)
	s.write("daybook.yaml", plainConfig)
	for _, day := range calendar.Range("2023-01-01", "2024-12-30") {
		s.generate(loggen.Spec{Seed: 1, Day: day, Lines: linesPerDay, Objects: 1})
	}
	run := []string{"run", "--from", "2023-01-01", "--to", "2024-12-30", "--parallel", "4", "--json"}
	// Past the first continue-as-new.
	midway := filepath.Join(s.dir, "warehouse", "access", "day=2023-10-01")
	killed := s.start(run...)
	killed.await("half of the days", func() bool { _, err := os.Stat(midway); return err == nil })
	killed.signal(syscall.SIGKILL)
	<-killed.ended
	if written := len(s.tableFiles()); written >= days {
		t.Fatalf("the kill came after all %d days", written)
	}

	s.daybook(2, append(run, "--budget", "1")...).remarks("already under way", "no limit")
	all := slices.Repeat([]string{complete}, days)
	s.daybook(0, run...).remarks("Joining").reports(all...)
	s.holdsExactlyTheSource()
	again := s.daybook(0, run...).reports(all...)
	equal(t, "bytes read by a second run", again.BytesScanned, 0)
	s.daybook(0, "status", "--json").reports(all...)
}

func TestBudgetStopsABackfillBeforeItSpends(t *testing.T) {
	s := newSandbox(t, 4, 200)
	s.daybook(0, "plan", "--from", "2024-01-01", "--to", "2024-01-04").prints("Estimate:")
	s.daybook(2, "run", "--budget", "1,5").remarks("not a budget")
	// A day scans about 131 kB.
	stopped := s.daybook(1, "run", "--budget", "300kB", "--parallel", "1", "--json").remarks("larger --budget", "did not start 1", "Refused: access 2024-01-03")
	equal(t, "rows within the budget", stopped.reports(complete, complete, "refused").InsertedRows, 400)
	s.daybook(0, "run", "--budget", "$0.01")
	s.holdsExactlyTheSource()
}
