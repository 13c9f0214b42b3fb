//go:build !rig

package day_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"
	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/retention"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

const (
	hashWho  = "mask: {who: hash}\n    mask_key: env:TEST_MASK_KEY"
	firstKey = "the first key of these tests"
	otherKey = "another key of these tests"
	broken   = `{"ip":"` + annIP + `" oops` + "\n"
)

func TestEveryRecordIsLoadedSkippedOrWithheld(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		b := Local(t, hitsWith(kind, skipProbe, maskIP)...)
		copied := `{"n":3,"ip":"` + annIP + `","via":"` + annIP + `"}` + "\n"
		putHits(b, 1, ann(1), ann(1), probe(2), copied, broken)
		putHits(b, 2, probe(4))
		putHits(b, 3, broken)
		want := tally{rows: 3, skipped: 2, withheld: 2}
		wantProven(b, b.Run(), want)
		wantTally(b, status(b), want)
		b.RequireSelect("SELECT n, ip FROM access", "1,192.0.2.0", "1,192.0.2.0", "3,192.0.2.0")
		require.NotEmpty(t, b.Holding("192.0.2.0"))
		b.RequireNowhere(annIP)
		for _, line := range []string{ann(1), copied, broken} {
			sum := xxhash.Sum64String(strings.TrimSpace(line))
			b.RequireNowhere(strconv.FormatInt(int64(sum), 10), strconv.FormatUint(sum, 10), strconv.FormatUint(sum, 16))
		}
	})
}

func TestADayWithNoRowLeftIsComplete(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		b := Local(t, hitsWith(kind, skipProbe)...)
		putHits(b, 1, probe(1))
		wantProven(b, b.Run(), tally{skipped: 1})
		wantProven(b, replace(b), tally{skipped: 1})
		putHits(b, 1, probe(1), bob(2))
		wantProven(b, b.Run(), tally{rows: 1, skipped: 1})
	})
}

// changesOfRules are each tried on ann, a probe and bob.
var changesOfRules = map[string]struct {
	before, after string
	was, is       tally
}{
	"mask added":   {"", maskIP, tally{rows: 3}, tally{rows: 3}},
	"mask removed": {maskIP, "", tally{rows: 3}, tally{rows: 3}},
	"mask changed": {maskIP, "mask: {ip: remove}", tally{rows: 3}, tally{rows: 3}},
	"skip added":   {"", skipProbe, tally{rows: 3}, tally{rows: 2, skipped: 1}},
	"skip removed": {skipProbe, "", tally{rows: 2, skipped: 1}, tally{rows: 3}},
}

func TestADaySaysThatItHasOtherRulesUntilItIsReplaced(t *testing.T) {
	for name, c := range changesOfRules {
		t.Run(name, func(t *testing.T) {
			b := Local(t, hitsWith(c.before)...)
			putHits(b, 1, ann(1), probe(2), bob(3))
			wantProven(b, b.Run(), c.was)
			b.Configure(hitsWith(c.after)...)
			c.was.otherRules = true
			wantProven(b, b.Run(), c.was)
			putHits(b, 2, bob(4))
			c.was.rows, c.is.rows = c.was.rows+1, c.is.rows+1
			wantProven(b, b.Run(), c.was)
			wantProven(b, replace(b), c.is)
			b.Vacuum(Name)
			require.Equal(t, strings.HasPrefix(c.after, "mask"), len(b.Holding(annIP)) == 0)
		})
	}
}

func TestAChangeOfRulesDoublesNothingOfAPartlyLoadedObject(t *testing.T) {
	for name, c := range changesOfRules {
		t.Run(name+" after an append", func(t *testing.T) {
			b := Local(t, hitsWith(c.before)...)
			putHits(b, 1, ann(1), probe(2))
			wantState(t, b.Run(), day.Complete)
			putHits(b, 1, ann(1), probe(2), bob(3))
			b.Configure(hitsWith(c.after)...)
			wantState(t, audit(b), day.Pending)
			wantProven(b, b.Run(), c.is)
		})
		t.Run(name+" after a kill", func(t *testing.T) {
			b := Local(t, hitsWith(c.before, iceberg)...)
			putHits(b, 1, ann(1), probe(2), bob(3))
			killed := plan(b)
			insert(b, killed)
			b.Configure(hitsWith(c.after, iceberg)...)
			_, err := b.Dataset.Verify(t.Context(), Day, killed.Fingerprint, killed.Parts)
			require.ErrorContains(t, err, "have changed since")
			wantProven(b, b.Run(), c.is)
		})
	}
}

func TestRowsOfExpiredLogsKeepTheirRules(t *testing.T) {
	b := Local(t, hitsWith()...)
	putHits(b, 1, ann(1))
	wantState(t, b.Run(), day.Complete)
	wantExpired(t, expireOld(b), 1, nil)
	b.Configure(hitsWith(maskIP)...)
	putHits(b, 2, bob(2))
	wantProven(b, replace(b), tally{rows: 2, otherRules: true})

	b.RemoveFile(StateKey) // Nothing then says how the first row was loaded.
	b.Remove(hitKey(2))
	putHits(b, 4, bob(3), bob(4))
	wantTally(b, b.Run(), tally{rows: 4, otherRules: true})
}

func TestHalfRowsUnderRules(t *testing.T) {
	words := []string{"format: regex", `pattern: '(?P<ip>\S+) (?P<who>\S+)'`}
	for rules, want := range map[string]tally{maskIP: {rows: 3}, skipProbe: {rows: 2, skipped: 1}} {
		for _, cut := range []int{len(bobIP), len(bobIP + " pro")} { // The first does not parse.
			b := Local(t, append(words, rules)...)
			first, rest := annIP+" ann\n", bobIP+" probe\n"+cyIP+" cy\n"
			b.Put(Key(1), []byte(first+rest[:cut]))
			wantState(t, b.Run(), day.Complete)
			b.Put(Key(1), []byte(first+rest))
			wantState(t, audit(b), day.Pending)
			wantProven(b, b.Run(), want)
			b.RequireSelect("SELECT who FROM access WHERE who IS DISTINCT FROM 'probe'", "ann", "cy")
		}
	}
}

func TestAMovedObjectIsNoticedUnderAnyRules(t *testing.T) {
	for name, c := range changesOfRules {
		t.Run(name, func(t *testing.T) {
			b := Local(t, hitsWith(c.before)...)
			putHits(b, 1, ann(1), probe(2), bob(3))
			wantState(t, b.Run(), day.Complete)
			b.Remove(hitKey(1))
			putHits(b, 2, ann(1), probe(2), bob(3))
			wantState(t, b.Run(), day.Failed, "moved or renamed")
			b.Configure(hitsWith(c.after)...)
			wantState(t, b.Run(), day.Failed, "moved or renamed")
		})
	}
}

func TestStatementsOnAMaskedDataset(t *testing.T) {
	for _, c := range []struct {
		kind, script string
		deleted      int64
		rows         []string
	}{
		{iceberg, "DELETE FROM access WHERE n = 3; UPDATE access SET who = 'x' WHERE n = 1", 1, []string{"1,x", "4,cyril"}},
		{plain, "ALTER TABLE access CLEAR COLUMN who", 0, []string{"1,NULL", "3,NULL", "4,NULL"}},
	} {
		b := Local(t, hitsWith(c.kind, maskIP, skipProbe)...)
		loadHits(b, 1, ann(1), probe(2), bob(3))
		b.Edit(c.script)
		wantProven(b, b.Run(), tally{rows: 2 - c.deleted, skipped: 1, deleted: c.deleted})
		putHits(b, 1, ann(1), probe(2), bob(3), cy(4))
		wantProven(b, b.Run(), tally{rows: 3 - c.deleted, skipped: 1, deleted: c.deleted})

		b.Configure(hitsWith(c.kind)...)
		putHits(b, 1, ann(1), probe(2), bob(3), cy(4), cy(5))
		wantState(t, b.Run(), day.Failed, "other rules", "--discard-edits")
		b.RequireSelect("SELECT n, who FROM access", c.rows...)
		b.RequireNowhere(annIP)
	}
}

func TestAWrongValueShowsInAMaskedDataset(t *testing.T) {
	b := Local(t, hitsWith(maskIP)...)
	putHits(b, 1, ann(1), bob(2))
	wantState(t, b.Run(), day.Complete)
	stored := b.Stored()
	swap(stored.At(0, "who"), stored.At(1, "who"))
	b.Rewrite(stored)
	wantState(t, audit(b), day.Mismatch, "who")
}

func TestTicksAndTheirMergeUnderRulesAndARequest(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		b := Local(t, hitsWith(kind, ticking, maskIP, skipProbe)...)
		for i := range 3 {
			putHits(b, i, ann(i), probe(i), bob(i), cy(i), broken)
			wantState(t, tick(b, hour(10)), day.Open)
			if i == 1 {
				b.Erase("who", "cyril")
			}
		}
		wantProven(b, closeDay(b), tally{rows: 6, skipped: 3, withheld: 3, erased: 3})
		require.Len(t, b.Files(), 1)
		b.RequireNowhere(annIP, "cyril")
	})
}

func TestExpireInAMaskedDataset(t *testing.T) {
	b := Local(t, hitsWith(maskIP, skipProbe)...)
	putHits(b, 1, ann(1), probe(2), probe(3), broken)
	want := tally{rows: 1, skipped: 2, withheld: 1}
	wantProven(b, b.Run(), want)

	_, err := retention.Day(t.Context(), b.Project, retention.Request{Dataset: Name, Day: Day, Before: Day.Add(1), Delete: true, Archive: true})
	require.ErrorContains(t, err, "archive_unmasked")
	wantRawKeys(b, hitKey(1))
	b.RequireNowhere(annIP)

	b.Configure(hitsWith(maskIP, skipProbe, "archive_unmasked: true")...)
	got := expireOn(b, 31, workflows.ExpireInput{Archive: true}).Days[0]
	wantExpired(t, got, 1, nil)
	require.Equal(t, []int64{2, 1, 1}, []int64{got.SkippedRows, got.WithheldRows, int64(got.MaskedObjects)})
	wantProven(b, b.Run(), want)
	wantProven(b, replace(b), want)
	holding := b.Holding(annIP)
	require.Len(t, holding, 1)
	require.Contains(t, holding[0], "_daybook/archives/")
}

func TestAWrongKeyLoadsNothingAndARevisionChangesIt(t *testing.T) {
	b := Local(t, hitsWith(hashWho)...)
	useKey := func(key string, more ...string) {
		t.Setenv("TEST_MASK_KEY", key)
		b.Configure(hitsWith(append(more, hashWho)...)...)
	}
	useKey(firstKey)
	putHits(b, 1, ann(1))
	wantProven(b, b.Run(), tally{rows: 1})
	putHits(b, 2, ann(2))
	before := b.Snapshot()
	for key, message := range map[string]string{"": "is missing", "short": "could be guessed", otherKey: "revision: 2"} {
		useKey(key)
		for _, got := range []day.Result{b.Run(), replace(b), audit(b)} {
			wantState(t, got, day.Refused, message)
		}
		require.Equal(t, before, b.Snapshot())
	}

	useKey(otherKey, "revision: 2")
	wantTally(b, b.Run(), tally{rows: 2, otherRules: true})
	wantState(t, audit(b), day.Failed, "earlier mask key")
	wantProven(b, replace(b), tally{rows: 2})
	b.RequireSelect("SELECT DISTINCT who FROM access", privacy.Key(otherKey).Hash("annabel"))
	b.RequireNowhere("annabel", firstKey, otherKey)
}

func TestAMovedObjectIsNoticedAfterItsKeyHasGone(t *testing.T) {
	t.Setenv("TEST_MASK_KEY", firstKey)
	b := Local(t, hitsWith(hashWho)...)
	loadHits(b, 1, ann(1))
	t.Setenv("TEST_MASK_KEY", otherKey)
	b.Configure(hitsWith(hashWho, "revision: 2")...)
	b.Remove(hitKey(1))
	putHits(b, 2, ann(2)) // It has only the size of the other.
	wantTally(b, b.Run(), tally{rows: 2, otherRules: true})
	b.Put("moved/"+Key(1), []byte(ann(1)))
	wantState(t, b.Run(), day.Failed, "would double rows")
}
