//go:build rig

package chaos

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/glue"

	"github.com/daybook/daybook/test/rig/athenaserver"
)

// A row holds the values that the checker compares. NULL is "".
type row struct{ object, id, key, note, unparsed string }

// columns names a row's values in a table. One that the table lacks is "".
type columns row

// damage is what the checker finds. A row with a wrong value counts as one lost and one doubled.
type damage struct {
	rows, lost, doubled, overlaps int
	glimpsed                      int // The most rows that a reader could see twice at some moment.
}

func (d damage) exact() bool { return d.rows > 0 && d == damage{rows: d.rows} }

func (tr *trial) rowsOf(n int, records []record) (rows []row) {
	for _, r := range records {
		if !r.deleted {
			rows = append(rows, tr.variant.tables.rowOf(n, r))
		}
	}
	return rows
}

// compare goes by the records' own values, so it relies on neither daybook's checksums nor its receipts.
func (tr *trial) compare(rows []row) damage {
	var wanted []row
	for n, records := range tr.model.snapshot() {
		wanted = append(wanted, tr.rowsOf(n, records)...)
	}
	want, have := tally(wanted), tally(rows)
	return damage{rows: len(wanted), lost: lacking(want, have), doubled: lacking(have, want)}
}

func tally(rows []row) map[row]int {
	counts := map[row]int{}
	for _, r := range rows {
		counts[r]++
	}
	return counts
}

// lacking counts the wanted rows that are not among those had.
func lacking(want, have map[row]int) (n int) {
	for r, copies := range want {
		n += max(0, copies-have[r])
	}
	return n
}

func (tr *trial) look() view {
	v, err := tr.reader.look(tr.ctx)
	must(tr.t, cmp.Or(context.Cause(tr.ctx), err))
	return v
}

// glimpse looks at the table in the middle of the work. Whatever its note, no row may be there more often than its record,
// and none at all that came after its person's request.
func (tr *trial) glimpse() {
	v, err := tr.reader.look(tr.ctx)
	if !tr.ok(err) {
		return
	}
	for i := range v.rows {
		v.rows[i].note = ""
	}
	written := map[row]int{}
	for n, records := range tr.model.snapshot() {
		for _, r := range records {
			if r.note = ""; !r.keptOut {
				written[tr.variant.tables.rowOf(n, r)]++
			}
		}
	}
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.glimpsed = max(tr.glimpsed, lacking(tally(v.rows), written))
}

// query reads the table with Trino.
func (tr *trial) query() (rows []row) {
	tables, names := tr.variant.tables, tr.variant.tables.columns()
	var selected []string
	for _, name := range []string{names.object, names.id, names.key, names.note, names.unparsed} {
		if name == "" {
			selected = append(selected, "''")
		} else {
			selected = append(selected, `"`+name+`"`)
		}
	}
	statement := fmt.Sprintf("SELECT %s FROM %s WHERE %s", strings.Join(selected, ", "), tables.name(tr), tables.inPlace(tr))
	for _, v := range tr.rig.Query(tr.t, statement) {
		rows = append(rows, row{v[0].String, v[1].String, v[2].String, v[3].String, v[4].String})
	}
	return rows
}

func (tr *trial) kept(folder string) []string {
	keys, err := tr.files.kept(tr.ctx, folder)
	must(tr.t, err)
	return keys
}

// leftovers returns the drafts and the copies of raw objects, with their old versions and unfinished uploads, and the raw tables.
func (tr *trial) leftovers() []string {
	left := slices.DeleteFunc(tr.kept(warehouseFolder), func(key string) bool {
		return !strings.HasPrefix(key, draftsFolder) && !strings.HasPrefix(key, tr.workspaces())
	})
	if tr.kind.inFolder {
		return left
	}
	out, err := tr.rig.Glue.GetTables(tr.ctx, &glue.GetTablesInput{DatabaseName: &tr.rig.Database})
	must(tr.t, err)
	for _, table := range out.TableList {
		if strings.Contains(*table.Name, "__raw") {
			left = append(left, *table.Name)
		}
	}
	return left
}

var readStatement = regexp.MustCompile(`(?i)^[\s(]*(SELECT|WITH|SHOW|DESCRIBE)\b`)

// isWrite takes any statement that it does not know for a write.
func isWrite(statement string) bool { return !readStatement.MatchString(statement) }

var (
	setsProperties = regexp.MustCompile(`^ALTER TABLE \S+ SET TBLPROPERTIES`)
	stagedInsert   = regexp.MustCompile(`(?s)^INSERT INTO \S+__aside" .*'(\d{8}t\d{6}-\w+)'`)
)

// overlapsInEdit is overlaps for each place that an edit's queries write rows to. Before it takes the day's lock,
// an edit may set the table's properties, or write to a staged partition of its own, which no reader sees.
func overlapsInEdit(log []athenaserver.Query) (pairs int) {
	byStaging := map[string][]athenaserver.Query{}
	for _, q := range log {
		id := ""
		if match := stagedInsert.FindStringSubmatch(q.SQL); match != nil {
			id = match[1]
		}
		if !setsProperties.MatchString(q.SQL) {
			byStaging[id] = append(byStaging[id], q)
		}
	}
	for _, queries := range byStaging {
		pairs += overlaps(queries)
	}
	return pairs
}

// overlaps counts the pairs of writes that were active at once, queued or running. A trial has one day.
func overlaps(log []athenaserver.Query) int {
	writes := slices.DeleteFunc(slices.Clone(log), func(q athenaserver.Query) bool { return !isWrite(q.SQL) })
	pairs := 0
	for i, later := range writes {
		for _, earlier := range writes[:i] {
			if earlier.Ended.IsZero() || earlier.Ended.After(later.Submitted) {
				pairs++
			}
		}
	}
	return pairs
}

func TestOverlapsCountsOnlyWritesActiveAtOnce(t *testing.T) {
	query := func(statement string, from, to int64) athenaserver.Query {
		return athenaserver.Query{SQL: statement, Submitted: time.Unix(from, 0), Ended: time.Unix(to, 0)}
	}
	log := []athenaserver.Query{
		query("INSERT", 1, 3), query("SELECT", 2, 9), query("MERGE", 3, 6), query("INSERT", 5, 7),
		{SQL: "DELETE", Submitted: time.Unix(8, 0)}, query("INSERT", 20, 21),
	}
	if got := overlaps(log); got != 2 {
		t.Errorf("got %d overlaps, want 2", got)
	}
	staged := func(id string) string {
		return `INSERT INTO "d"."t__aside" ("n") SELECT 1, '20240101t000000-` + id + "'"
	}
	log = []athenaserver.Query{
		query(staged("a"), 1, 9), query(staged("b"), 1, 9), query(staged("b"), 2, 9),
		query("ALTER TABLE t SET TBLPROPERTIES", 1, 9), query("DELETE", 1, 9), query("OPTIMIZE", 2, 9),
	}
	if got := overlapsInEdit(log); got != 2 {
		t.Errorf("got %d overlaps in an edit, want 2", got)
	}
}
