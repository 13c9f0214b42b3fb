package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func (s *sandbox) asked(statement, answer string) *process {
	s.t.Helper()
	return s.answered(answer, "sql", statement)
}

// answered runs a command with a pseudo-terminal as its stdin, and types the answer once the question is there.
func (s *sandbox) answered(answer string, args ...string) *process {
	s.t.Helper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(s.t, err)
	s.t.Cleanup(func() { must(s.t, keyboard.Close()) })
	must(s.t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	must(s.t, err)
	shell := []string{"-c", fmt.Sprintf(`exec "$0" "$@" </dev/pts/%d`, number), filepath.Join(binDir, "daybook")}
	p := s.launch("", "sh", append(shell, args...)...)
	p.awaitText("Type yes or no")
	_, err = keyboard.WriteString(answer)
	must(s.t, err)
	return p
}

func TestOnlyYesGoesAhead(t *testing.T) {
	t.Parallel()
	const erase, endOfFile = "DELETE FROM t WHERE n = 1", "\x04"
	s := newSandbox(t, 0, 0)
	s.daybook(0, "sql", `CREATE TABLE t (n int) TBLPROPERTIES ("transactional"="true"); INSERT INTO t VALUES (1), (2)`)
	for _, answer := range []string{"no\n", "\n", endOfFile} {
		s.asked(erase, answer).exits(1).remarks("affects 1 row", "changed nothing")
	}
	s.selects("SELECT sum(n) FROM t", "3")
	s.asked(erase, "Yes\n").exits(0).prints("Deleted 1 row")
	s.selects("SELECT sum(n) FROM t", "2")
}
