package e2e

import (
	"strings"
	"testing"
)

func TestInitInfersAConfigThatRuns(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, 0, 0)
	s.write("apache/access.log", strings.Repeat(apacheLine, 5))
	s.daybook(0, "init", "-c", "apache.yaml", "--source", "apache").prints("format  regex", "2024-01-01 10:00:00.000")

	s.write("export/2024-01-01.csv", "\ufeffSales\r\nDay;Zip Code;Amount;Note\r\nMon;01234;1.5;\x1b[2J\r\nTue;99999;2;x\r\n")
	s.daybook(0, "init", "--force", "--source", "export").prints("format  csv", `\x1b[2J`).remarks("log_day")
	s.daybook(0, "run", "--json").reports(complete)
	equal(t, "the table", s.daybook(0, "sql", "SELECT min(log_day) AS d, min(zip_code) AS z, sum(amount) AS a FROM logs", "--output", "csv").stdout.String(),
		"d,z,a\nMon,01234,3.5\n")
}

func TestMisfitsAndInvalidBytesAreAnnounced(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, 0, 0)
	s.write("export/2024-01-01.csv", "name,amount\ncaf\xe9,1\ntea,2\n")
	s.daybook(0, "init", "--force", "--source", "export").remarks("not valid UTF-8", "--encoding")
	s.write("export/2024-01-02.csv", "name,amount\nmilk,free\n")
	s.daybook(0, "run").remarks("are NULL: 1 in amount.", "U+FFFD in 1 record,", "set `encoding:`")
	s.daybook(0, "verify", "--json").prints(`"misfits":{"amount":1}`, `"invalid_records":1`).remarks("1 in amount")

	s.daybook(2, "init", "--force", "--source", "export", "--encoding", "ansi").remarks("windows-1252")
	s.daybook(0, "init", "--force", "--source", "export", "--encoding", "Windows 1252", "--name", "menu").prints("café")
	s.daybook(0, "run", "--json").reports(complete, complete)
	s.daybook(0, "sql", "SELECT name FROM menu").prints("café")
}
