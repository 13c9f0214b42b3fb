//go:build !rig

package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/cli/queries"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/test/testbed"
)

func TestReadyQueriesGiveTheKnownAnswers(t *testing.T) { checkKnownAnswers(t, testbed.Local) }

func TestEveryReadyQueryHasATitleAnAnswerAndALineInTheDocs(t *testing.T) {
	catalog, err := queries.Open(filepath.Join(t.TempDir(), config.FileName))
	require.NoError(t, err)
	page, err := os.ReadFile("../../docs/querying.md")
	require.NoError(t, err)
	require.NotEmpty(t, catalog.Names())
	for _, name := range catalog.Names() {
		q, err := catalog.Get(name)
		require.NoError(t, err)
		assert.NotEmpty(t, q.Title, name)
		assert.NotEmpty(t, q.Formats, name)
		assert.True(t, strings.Contains(string(page), "`"+name+"`"), "add %s to docs/querying.md", name)
		assert.True(t, slices.ContainsFunc(knownAnswers, func(a answer) bool { return a.args[0] == name && len(a.rows) > 0 }),
			"add %s to knownAnswers", name)
	}
	address, err := catalog.Get("address")
	require.NoError(t, err)
	for _, f := range format.Presets() {
		assert.Contains(t, address.Formats, f.Name, "add it to queries/sql/address")
		assert.Contains(t, queryLogs(), f.Name)
	}
}

func (b queryBed) save(name, text string) {
	folder := filepath.Join(filepath.Dir(b.ConfigPath), queries.Folder)
	require.NoError(b.T, os.MkdirAll(folder, 0o755))
	require.NoError(b.T, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
}

func (b queryBed) refuses(want string, args ...string) {
	b.T.Helper()
	out, notes, status := b.call(append([]string{"query"}, args...)...)
	assert.Equal(b.T, exitUsage, status, notes)
	assert.Contains(b.T, notes, want)
	assert.Empty(b.T, out)
}

func TestAWrongCallOfAReadyQuerySaysWhatToDo(t *testing.T) {
	b := newQueryBed(t, testbed.Local)
	b.add("front", "format: alb")
	b.add("more", "format: s3access")
	for call, want := range map[string]string{
		"nothing":                            `there is no query "nothing"`,
		"../daybook":                         "there is no query",
		"--show":                             "need a query's name",
		"address":                            "address needs the parameter ip: add --set ip=VALUE",
		"address --set ip":                   "write --set name=value",
		"address --set ip=1 --set IP=2":      "gives ip twice",
		"address --set ip=1 --set dataset=x": `no parameter "dataset": it takes ip`,
		"address --set ip=\xff":              "is not text",
		"alb-errors --set ip=1":              "has no parameters",
		"alb-errors":                         "front has no table yet",
		"alb-errors access":                  "is for datasets of the format alb, and access is none",
		"waf-blocked":                        "the config has none",
		"s3-errors":                          "fits access and more: name one",
		"s3-errors -o xml":                   "is not a format",
	} {
		b.refuses(want, strings.Fields(call)...)
	}
	b.check(t, answerTo("s3-anonymous access", "pics,REST.GET.OBJECT,2,2,@10:21"))
}

func TestAUsersOwnQueriesAreListedAndRun(t *testing.T) {
	b := newQueryBed(t, testbed.Local)
	b.save("mine.SQL", "\uFEFF-- By one user\r\n--Format: S3access\r\n-- default: who = bob\r\n"+
		"SELECT count(*) FROM {{ dataset }} /* {{not}} */ WHERE requester={{Who}};\r\n")
	b.save("s3-errors.sql", "SELECT count(*) FROM access")
	b.save("._mine.sql", "\x00")
	b.check(t, answerTo("mine", "1"))
	b.check(t, answerTo("mine --set who=ann --to 2024-01-01T10:26", "2"))
	b.check(t, answerTo("s3-errors", "8"))

	b.save("broken.sql", "SELECT 'a")
	out, notes, status := b.call("query", "-o", "csv")
	assert.Equal(t, exitUsage, status)
	assert.Contains(t, notes, "broken.sql: line 1, column 8")
	assert.Contains(t, out, "\nmine,access,[who=bob],By one user\n")
	assert.Contains(t, out, "\ns3-object,access,key,")
	assert.NotContains(t, out, "alb-errors")
	b.check(t, answerTo("mine", "1"))

	out, _, _ = b.call("__complete", "query", "")
	assert.Contains(t, out, "\nmine\n")
}

func TestAUsersQueryCanOnlyRead(t *testing.T) {
	b := newQueryBed(t, testbed.Local)
	copied := filepath.Join(t.TempDir(), "copy.csv")
	for text, want := range map[string]string{
		"COPY access TO '" + copied + "'":               "only statements that read",
		"DELETE FROM {{dataset}}":                       "only statements that read",
		"SELECT 1; COPY access TO '" + copied + "'":     "a second statement",
		"-- Only a title":                               "there is no statement",
		"SELECT 1 WHERE 'a' LIKE '%{{word}}%'":          "{{word}} is in quotes",
		"-- format: elbv2\nSELECT 1":                    `line 1: "elbv2" is no format`,
		"-- Title\n-- default: who=ann\nSELECT {{why}}": "line 2",
	} {
		b.save("mine.sql", text)
		b.refuses(want, "mine")
	}
	assert.NoFileExists(t, copied)
}

func TestParametersStayText(t *testing.T) {
	b := queryBed{eventBed{testbed.Local(t)}}
	b.save("echo.sql", "SELECT{{a}}AS a, {{b}} AS b")
	for _, value := range []string{oddText, "", `\`, "' || 'x", "{{b}}", "a,b=c", "two\nlines", "json_extract_scalar(", "/* $1 ?"} {
		out, notes, _ := b.call("query", "echo", "-o", "json", "--set", "a="+value, "--set", "b=007")
		want, err := json.Marshal(map[string]string{"a": value, "b": "007"})
		require.NoError(t, err)
		assert.JSONEq(t, string(want), out, notes)
	}
}

func TestTheShownSQLGivesTheSameAnswer(t *testing.T) {
	b := newQueryBed(t, testbed.Local)
	b.add("trail", "format: cloudtrail", queryLogs()["cloudtrail"]...)
	call := []string{"query", "address", "--set", "ip=" + third, "--from", "2024-01-01T10:26", "--to", "2024-01-01T10:29"}
	want, _, _ := b.call(call...)
	require.Len(t, strings.Split(strings.TrimSpace(want), "\n"), 4)
	shown, _, _ := b.call(append(call, "--show")...)
	got, notes, _ := b.call("sql", shown)
	assert.Equal(t, want, got, notes)
}

func TestAddressSaysWhatItCannotFind(t *testing.T) {
	b := newQueryBed(t, testbed.Local, "mask: {remoteip: truncate_ip}")
	b.add("front", "format: elb, mask: {user_agent: remove}", queryLogs()["elb"]...)
	b.add("app", "format: jsonl, "+eventColumns)
	notes := b.check(t, answerTo("address --set ip="+suspect, "@10:11,front,GET,http://h:80/,200,"))
	assert.Contains(t, notes, "access masks remoteip with truncate_ip, so an original value cannot match")
	assert.Contains(t, notes, "front masks user_agent, so the answer rests on masked values")
	assert.Contains(t, notes, "it leaves out app")

	b.Configure()
	assert.Contains(t, b.check(t, answerTo("address --set ip="+suspect)), "access has 1 day loaded under other rules")
}

func TestOneQueryReachesOneCatalog(t *testing.T) {
	home := config.AWS{Region: "eu-west-1", Workgroup: "primary"}
	assert.True(t, sameCatalog(home, config.AWS{Region: "eu-west-1", Workgroup: "other"}))
	assert.False(t, sameCatalog(home, config.AWS{Region: "us-east-1"}))
	assert.False(t, sameCatalog(home, config.AWS{Region: "eu-west-1", RoleARN: "arn:role"}))
}
