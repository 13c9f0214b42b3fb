//go:build rig

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/daybook/daybook/test/rig"
)

func TestFromInitToQueryInS3(t *testing.T) {
	for engine, historyDir := range map[string]string{"local": "warehouse/_daybook/temporal", "athena": ".daybook/temporal"} {
		t.Run(engine, func(t *testing.T) {
			r := rig.Start(t)
			s := newSandbox(t, 1, 400)
			s.env = append(s.env, r.Env()...)
			for _, path := range s.filesUnder(s.raw, "") {
				r.Put(t, "logs/"+filepath.Base(path), []byte(s.read(path)))
			}
			args := []string{"init", "--force", "--source", r.URL("logs/")}
			if engine == "athena" {
				args = append(args, "--warehouse", r.URL("tables"))
			}
			s.daybook(0, args...).prints("on the "+engine+" engine", "layout  {yyyy}-{MM}-{dd}-")
			config := strings.Replace(s.read("daybook.yaml"), "database: daybook", "database: "+r.Database, 1)
			s.write("daybook.yaml", config)

			equal(t, "inserted", s.daybook(0, "run", "--json").reports(complete).InsertedRows, 400)
			equal(t, "history is kept", len(s.filesUnder(filepath.Join(s.dir, historyDir), "")) > 0, true)
			equal(t, "bytes read by a second run", s.daybook(0, "run", "--json").reports(complete).BytesScanned, 0)
			s.daybook(0, "verify", "--json").reports(complete)
			plan := s.daybook(0, "plan", "--day", "2024-01-01").prints("nothing new")
			equal(t, "the plan has SQL", strings.Contains(plan.stdout.String(), "LEFT JOIN"), engine == "athena")
			equal(t, "it compares with Athena", strings.Contains(s.daybook(0, "status").String(), "Athena would"), engine == "local")
			s.daybook(0, "sql", "SELECT count(*) AS n, count(unparsed_line) AS u FROM access", "-o", "json").prints(`{"n":400,"u":4}`)

			s.write("daybook.yaml", strings.Replace(config, r.URL("logs"), "s3://"+r.Bucket+"-gone/logs", 1))
			s.daybook(2, "verify", "--day", "2024-01-01").remarks("-gone")
			s.daybook(2, "run", "--from", "2024-01-01", "--to", "2024-01-02").remarks("-gone")
		})
	}
}
