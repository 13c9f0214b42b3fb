package e2e

import "testing"

func TestARefusedPruneOrDropChangesNothing(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, 1, 8)
	s.daybook(0, "run")
	before := s.contents("")
	s.write("daybook.yaml", plainConfig+"    keep: 30d\n")
	s.answered("no\n", "prune").exits(1).remarks("Drop 1 day", "their raw logs remain", "nothing of access was dropped")
	s.answered("no\n", "drop", "access").exits(1).remarks("nothing was removed")
	s.write("daybook.yaml", plainConfig+"    keep: 36500d\n")
	s.answered("no\n", "prune").exits(1).remarks("no day before", "Let scheduled runs drop")
	equal(t, "nothing changed", s.contents("") == before, true)
}
