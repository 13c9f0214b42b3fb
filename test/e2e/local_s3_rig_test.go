//go:build rig

package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/daybook/daybook/test/rig"
	"github.com/daybook/daybook/test/rig/athenaserver"
)

// initLocalOnS3 puts the sandbox's logs in one rig, and writes a config whose tables are in another, or the same.
func (s *sandbox) initLocalOnS3(logs, tables *rig.Rig, flags ...string) {
	for _, path := range s.filesUnder(s.raw, "") {
		logs.Put(s.t, "logs/"+filepath.Base(path), []byte(s.read(path)))
	}
	args := []string{"init", "--force", "--source", logs.URL("logs"), "--warehouse", tables.URL("tables"), "--engine", "local"}
	s.daybook(0, append(args, flags...)...).prints("on the local engine, in s3://")
	s.write("daybook.yaml", strings.Replace(s.read("daybook.yaml"), "database: daybook", "database: "+tables.Database, 1))
}

func denyAthena(call athenaserver.Call, w http.ResponseWriter, r *http.Request, next http.Handler) {
	if call.Service == "athena" {
		http.Error(w, `{"__type":"AccessDeniedException"}`, http.StatusForbidden)
		return
	}
	next.ServeHTTP(w, r)
}

func TestTheLocalEngineNeedsAthenaOnlyForSQL(t *testing.T) {
	r, s := rig.Start(t), newSandbox(t, 2, 400)
	s.env = append(s.env, r.Env()...)
	r.Athena.SetCallHook(denyAthena)
	s.initLocalOnS3(r, r)
	s.daybook(0, "doctor").prints("`sql` and edits need Athena", "ok       drafts", "ok       iceberg").remarks("0 failed")

	plan := s.daybook(0, "plan", "--day", "2024-01-01").prints("4 to read", " requests, ", "Athena would scan")
	equal(t, "SQL in the plan", strings.Contains(plan.String(), "INSERT"), false)
	s.daybook(0, "plan", "--day", "2024-01-01", "--json").prints(`"pending_objects":4`, `"requests":`, `"on_athena":{"queries":2`)

	first := s.daybook(0, "run", "--day", "2024-01-01", "--json").remarks(" requests, ").reports(complete)
	equal(t, "inserted", first.InsertedRows, 400)
	equal(t, "queries", first.Queries, 0)

	s.write("daybook.yaml", s.read("daybook.yaml")+unhurriedSchedule("look_back: 1"))
	tt := s.serveSchedule()
	s.daybook(0, "schedule", "apply")
	tt.backfill("2024-01-03", "2024-01-03")
	_, days := tt.run(1)
	equal(t, "the scheduled run", work(days), "2024-01-01..2024-01-02 2024-01-02+400")

	status := s.daybook(0, "status", "--to", "2024-01-02").prints("every due day is complete", " requests, ", "Athena would scan")
	equal(t, "queries in the status", strings.Contains(status.String(), "quer"), false)
	s.daybook(0, "status", "--days").prints("REQUESTS", "ON ATHENA")
	s.daybook(0, "status", "--json").prints(`"requests":`, `"on_athena":{"queries":2`)
	s.daybook(0, "report", "-o", "-").prints("<dt>Requests</dt>", "<dt>On Athena</dt>")
	equal(t, "verified rows", s.daybook(0, "verify", "--json").reports(complete, complete).TargetRows, 800)
	s.daybook(0, "expire", "--older-than", "1d", "--delete", "--yes").remarks("Deleted 8 objects")

	s.daybook(1, "sql", "SELECT count(*) FROM access").remarks("AccessDenied")
	r.Athena.SetCallHook(nil)
	s.selects("SELECT count(*), count(unparsed_line) FROM access", "800,8")
}

func TestASourceProfileReachesOnlyTheSource(t *testing.T) {
	logs, tables, s := rig.Start(t), rig.Start(t), newSandbox(t, 1, 40)
	s.write("aws", fmt.Sprintf("[profile other]\nendpoint_url = %s\naws_access_key_id = test\naws_secret_access_key = test\n",
		*logs.Config.BaseEndpoint))
	s.env = slices.Concat(s.env, tables.Env(), []string{"AWS_CONFIG_FILE=" + filepath.Join(s.dir, "aws")})
	s.initLocalOnS3(logs, tables, "--source-profile", "other")
	s.daybook(0, "doctor")
	equal(t, "inserted", s.daybook(0, "run", "--json").reports(complete).InsertedRows, 40)
	s.daybook(0, "verify")
	s.daybook(0, "expire", "--older-than", "1d", "--delete", "--yes").remarks("Deleted 4 objects")

	// Both endpoints lead to one moto, so only their calls tell which was used.
	for _, call := range logs.Athena.Calls() {
		equal(t, "the bucket of "+call.Operation+" at the profile's endpoint", call.Bucket, logs.Bucket)
	}
	for _, call := range tables.Athena.Calls() {
		equal(t, call.Operation+" of the source at the usual endpoint", call.Bucket == logs.Bucket, false)
	}
}
