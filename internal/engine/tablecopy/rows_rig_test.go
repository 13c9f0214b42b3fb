//go:build rig

package tablecopy_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/daybook/daybook/test/rig/athenaserver"
)

const (
	pair  = "id string; v string"
	today = "src/dt=2024-01-01/"
	pairs = "SELECT id, v FROM dst"
)

func plainBed(t *testing.T, settings ...string) *bed {
	b := newBed(t)
	b.table("src", pair, "dt string")
	b.table("dst", pair, "dt string")
	b.configure(settings...)
	return b
}

// beforeFirstWrite does something between daybook's last look and its next write.
func (b *bed) beforeFirstWrite(do func()) {
	var once sync.Once
	b.Athena.SetQueryHook(func(ctx context.Context, q athenaserver.Query, run func(context.Context) error) error {
		if isWrite(q) {
			once.Do(do)
		}
		return run(ctx)
	})
}

// failWrites fails the first n writes for a reason, and runs them first if that is asked.
func (b *bed) failWrites(n int, failure athenaserver.Failure, runFirst bool) {
	b.Athena.SetQueryHook(func(ctx context.Context, q athenaserver.Query, run func(context.Context) error) error {
		if !isWrite(q) || n == 0 {
			return run(ctx)
		}
		if n--; runFirst {
			if err := run(ctx); err != nil {
				return err
			}
		}
		return &failure
	})
}

func TestWithoutAKeyCopiesAreCounted(t *testing.T) {
	b := plainBed(t)
	first := []string{"a,1", `a,\N`, "ab,c"}
	late := []string{"a,1", "a,1", "a,", "a,bc", "a,null"}
	b.put(today+"a", first...)
	b.completes(3)
	b.put(today+"b", late...)
	b.failWrites(1, athenaserver.Failure{Category: 1, Type: 100, Retryable: true, Message: "INTERNAL_ERROR_QUERY_ENGINE"}, true)
	b.completes(5)
	b.holds(pairs, append(first, late...)...)

	t.Log("a row that the source lacks stops the next insert")
	b.Query(t, "INSERT INTO dst VALUES ('z', 'z', '2024-01-01')")
	b.put(today+"c", "c,1")
	b.stops("1 row")
}

func TestABadKeyStopsTheRunBeforeAnyWrite(t *testing.T) {
	b := plainBed(t, "key: [id]")
	b.put(today+"a", "a,1", `\N,2`)
	b.stops("is NULL", "remove key")
	b.put(today+"a", "a,1", "a,2")
	b.stops("repeats", `["a"]`, "remove key")
}

func TestMistakesFailAtOnce(t *testing.T) {
	b := newBed(t)
	b.configure()
	b.stops("Glue has no table", "source_table")
	b.table("src", pair, "dt string")
	b.table("dst", "id string; v bigint; extra string", "dt string")
	b.put(today+"a", "a,x")
	b.stops("column v is of type string", "under select")
	b.configure("select: {v: v}")
	b.stops("has a column extra", "under select")
	b.configure("select: {v: v, extra: id}", "filters: {typo: x}")
	b.stops("has a column typo")
	b.configure("select: {v: v, extra: id}", "strategy: merge")
	b.stops("only an Iceberg table")
	b.configure("select: {v: v, extra: 1 +}")
	b.stops("refused by Athena")
	for expression, fix := range map[string]string{"nope": "correct the SQL", "v": "column types"} {
		b.configure("select: {extra: id, v: " + expression + "}")
		before := len(b.Athena.Queries())
		result := b.run()
		if tried := b.Athena.Queries()[before:]; len(tried) != 1 || !strings.Contains(result.Error, tried[0].ID) || !strings.Contains(result.Error, fix) {
			t.Errorf("got %q after %d queries, want the id of one and %q", result.Error, len(tried), fix)
		}
	}
}

func TestAnyTypeIsMatchedByItsStoredChecksum(t *testing.T) {
	for _, kind := range []string{"bigint", "string"} {
		t.Run(kind, func(t *testing.T) {
			b := newBed(t)
			b.table("src", pair, "dt int")
			b.table("dst", "note string; n decimal(9,2); at timestamp; f double; nest array<struct<b:binary,m:map<string,int>>>; sum "+kind, "day date; site string")
			b.configure("day_format: yyyyMMdd", "target_day_column: day", "checksum_column: sum", `filters: {site: a/B, note: "It's é"}`, "select:",
				"  n: id", "  at: from_unixtime(1.0015)", "  f: nan()", "  nest: ARRAY[ROW(to_utf8(v), MAP(ARRAY['b', 'a'], ARRAY[1, NULL])), NULL]")
			b.put("src/dt=20240101/a", "1.5,x")
			b.completes(1)
			b.put("src/dt=20240101/b", "1.5,x", "1.5,y")
			b.completes(2)
			b.holds("SELECT n, from_utf8(nest[1].b), day, site, note, count(*), count(DISTINCT sum) FROM dst GROUP BY 1, 2, 3, 4, 5",
				"1.50,x,2024-01-01,a/B,It's é,2,1", "1.50,y,2024-01-01,a/B,It's é,1,1")

			b.Query(t, "INSERT INTO dst SELECT note, n, \"at\", f, nest, NULL, day, site FROM dst LIMIT 1")
			b.put("src/dt=20240101/c", "1.5,x", "1.5,y")
			b.stops("sum is not the checksum")
		})
	}
}

func TestCopiedValuesAreComparedWhateverTheStoredChecksumsSay(t *testing.T) {
	b := newBed(t)
	b.table("src", pair, "dt string")
	b.Query(t, fmt.Sprintf("CREATE TABLE iceberg.%s.dst (id varchar, v varchar, sum bigint, dt varchar) "+
		"WITH (location = '%s', partitioning = ARRAY['dt'])", b.Database, b.URL("dst")))
	b.configure("checksum_column: sum")
	b.put(today+"a", "a,1", "b,2")
	b.completes(2)
	b.Query(t, "UPDATE dst SET v = IF(v = '1', '2', '1')")
	b.stops("on both sides but other checksums")
}

func TestAnAddedColumnLeavesOlderChecksumsRight(t *testing.T) {
	b := newBed(t)
	b.table("src", pair, "dt string")
	b.table("dst", pair+"; sum bigint", "dt string")
	b.configure("checksum_column: sum")
	b.put(today+"a", "a,1")
	b.completes(1)
	b.Query(t, "ALTER TABLE dst ADD COLUMN more varchar")
	b.configure("checksum_column: sum", "select: {more: \"if(id = 'b', 'new')\"}")
	b.put(today+"b", "b,2")
	b.completes(1)
	b.holds("SELECT id, more FROM dst", `a,\N`, "b,new")
}

func TestATooBigDayIsSharded(t *testing.T) {
	for name, c := range map[string]struct{ setting, by string }{
		"by files with a key": {"key: [id]", `"$path" <`},
		"by hash without":     {"verify: checksums", "bitwise_and"},
	} {
		t.Run(name, func(t *testing.T) {
			b := plainBed(t, c.setting, "batch_size: 20B")
			var rows []string
			for i := range 8 {
				if rows = append(rows, fmt.Sprintf("%d,x", i)); c.by == "bitwise_and" {
					rows[i] = fmt.Sprintf("%d,x", i%4) // Each has a copy in the other file.
				}
			}
			b.put(today+"a", rows[:4]...)
			b.put(today+"b", rows[4:]...)
			b.failWrites(2, athenaserver.Failure{Category: 1, Type: 0, Message: "Query exhausted resources at this scale factor"}, false)
			b.completes(8)
			b.holds(pairs, rows...)
			if writes := b.writes(); len(writes) != 5 || !strings.Contains(writes[2].SQL, c.by) {
				t.Errorf("got %d writes, want 2 that fail and 3 shards by %s", len(writes), c.by)
			}
		})
	}
}

func TestIceberg(t *testing.T) {
	for name, settings := range map[string][]string{
		"insert": nil, "merge by key": {"strategy: merge", "key: [id]"}, "merge by checksum": {"strategy: merge"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t)
			for _, table := range []string{"src", "dst"} {
				b.Query(t, fmt.Sprintf("CREATE TABLE iceberg.%s.%s (id varchar, v varchar, t timestamp(6), dt date) WITH (location = '%s', partitioning = ARRAY['dt', 'v'])",
					b.Database, table, b.URL(table)))
			}
			b.configure(settings...)
			add := func(id, v, day string) {
				b.Query(t, fmt.Sprintf("INSERT INTO src VALUES ('%s', %s, TIMESTAMP '2024-01-01 00:00:00.000001', DATE '%s')", id, v, day))
			}
			add("a", "NULL", "2024-01-01")
			b.completes(1)
			add("z", "'9'", "2024-01-02")
			if result := b.completes(0); result.Queries != 0 {
				t.Errorf("%d queries after a change to another day", result.Queries)
			}
			add("b", "'2'", "2024-01-01")
			b.completes(1)
			b.holds("SELECT id, v, t FROM dst", `a,\N,2024-01-01 00:00:00.000001`, "b,2,2024-01-01 00:00:00.000001")
		})
	}
}

func TestTheLockFollowsTheRows(t *testing.T) {
	b := plainBed(t, "filters: {id: a}")
	b.put(today+"a", "a,1", "b,2")
	b.completes(1)

	b.dataset = "renamed"
	b.configure("filters: {id: a}")
	if result := b.completes(0); result.Queries != 0 {
		t.Errorf("%d queries, so the receipt was not found", result.Queries)
	}
	b.configure()
	b.stops("has its own lock", "_daybook/targets/")
	b.configure("filters: {id: b}")
	b.completes(1)
	b.holds(pairs, "a,1", "b,2")
}
