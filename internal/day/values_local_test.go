//go:build !rig

package day_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/state"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

// The tests in this file are of code that is the same on every engine.

// everyType has two columns of each type, so that columns can be swapped.
const everyType = "{s: string, s2: string, i: int, i2: int, b: bigint, b2: bigint, x: double, x2: double, " +
	"f: boolean, f2: boolean, d: date, d2: date, t: timestamp, t2: timestamp}"

// recordOfEveryType draws from few values, so that changes often leave a column's values as a set the same.
func recordOfEveryType(random *rand.Rand, n int) string {
	members := []string{fmt.Sprintf(`"row":%d`, n)}
	for i, choices := range [][]string{
		{`""`, `"a"`, `"b"`, `"ab"`, `"é"`, `"null"`}, {"0", "1", "-1"}, {"0", "1", "4294967296"}, {"0", "1", "0.5"}, {"true", "false"},
		{`"1970-01-01"`, `"1969-12-31"`, `"2024-01-01"`}, {`"1970-01-01T00:00:00Z"`, `"2024-01-01T00:00:00.001001Z"`},
	} {
		for _, suffix := range []string{"", "2"} {
			if pick := random.IntN(len(choices) + 1); pick < len(choices) {
				members = append(members, fmt.Sprintf(`"%c%s":%s`, "sibxfdt"[i], suffix, choices[pick]))
			}
		}
	}
	return "{" + strings.Join(members, ",") + "}\n"
}

// leastChange returns the value's nearest neighbour, and for NULL the type's zero.
func leastChange(v format.Value, t schema.Type) format.Value {
	switch {
	case v.Null:
		return format.Value{}
	case t == schema.String:
		return format.Value{Text: append(slices.Clone(v.Text), 0)}
	case t == schema.Boolean:
		return format.Value{Int: 1 - v.Int}
	case t == schema.Double:
		return format.Value{Int: int64(math.Float64bits(math.Nextafter(math.Float64frombits(uint64(v.Int)), 2)))}
	}
	return format.Value{Int: v.Int + 1}
}

func sameValue(a, b format.Value) bool {
	return a.Null == b.Null && (a.Null || a.Int == b.Int && string(a.Text) == string(b.Text))
}

func TestEveryChangeToAnyTypeIsCaught(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	b := Local(t, withColumns(everyType)...)
	var text string
	for n := range 8 {
		text += recordOfEveryType(random, n)
	}
	b.Put(oldObject, []byte(text))
	wantComplete(t, b.Run(), 8, 8)
	original := b.Stored()
	tx, err := b.Dataset.Open(t.Context(), Day)
	Must(t, err)
	ledger, err := tx.Ledger(t.Context())
	Must(t, err)

	caught := map[string]int{}
	for try := range 2000 {
		s := original.Clone()
		column, row := random.IntN(len(s.Columns)), s.Rows[random.IntN(len(s.Rows))]
		kind := s.Columns[column].Type
		switch try % 4 {
		case 0:
			row[column] = leastChange(row[column], kind)
		case 1:
			row[column] = format.Value{Null: true}
		case 2:
			swap(&row[column], &s.Rows[random.IntN(len(s.Rows))][column])
		default:
			other := slices.IndexFunc(s.Columns, func(c schema.Column) bool { return c.Type == kind && c != s.Columns[column] })
			for _, row := range s.Rows {
				swap(&row[column], &row[other])
			}
		}
		b.Rewrite(s)
		held, err := b.Dataset.Engine.CountTable(t.Context(), Day, engine.Selection{})
		Must(t, err)
		unchanged := slices.EqualFunc(s.Rows, original.Rows, func(a, b []format.Value) bool { return slices.EqualFunc(a, b, sameValue) })
		require.Equal(t, unchanged, ledger.Matches(held), "try %d, in column %s", try, s.Columns[column].Name)
		if !unchanged {
			caught[fmt.Sprint(kind, try%4)]++
		}
	}
	require.Len(t, caught, 7*4, "each kind of change to each type")
}

func TestARowInAnotherPartitionIsCaught(t *testing.T) {
	b := Local(t, visitsWith(visitColumns, "layout: '{region}/{yyyy}-{MM}-{dd}/'", "partition_by: [region]")...)
	b.Put("north/"+visitsObject, []byte(visits))
	wantComplete(t, b.Run(), 2, 2)
	folder := path.Dir(b.Warehouse.URL(b.Files()[0].Key))
	Must(t, os.Rename(folder, strings.TrimSuffix(folder, "north")+"south"))
	wantState(t, audit(b), day.Mismatch, "other values")
}

func TestAnEarlierReadingIsStillDerivedAgain(t *testing.T) {
	b := Local(t, visitsWith(visitColumns)...)
	b.Put(visitsObject, []byte(visits))
	plantFault(b)
	p := plan(b)
	insert(b, p)
	wantState(t, verify(b, p), day.Complete)
	b.Configure(visitsWith("{who: string, client: string, n: int, size: int, note: string}")...)
	wantState(t, audit(b), day.Mismatch, "now parses to other values in client")
}

func TestARebuildThatDiesAfterItsSwapLeavesTheNewValuesProven(t *testing.T) {
	b := visitsBed(t, Local)
	b.Configure(visitsWith("{who: string, client: string, n: int, size: int, note: string}")...)
	p, err := b.Dataset.EnsurePartitions(t.Context(), Day, day.Options{Replace: true})
	Must(t, err)
	insert(b, p)
	sound := b.Dataset.Engine
	b.Dataset.Engine = diesAtTheDay{sound, sound.(engine.Rebuilder)}
	_, err = b.Dataset.Verify(t.Context(), Day, p.Fingerprint, p.Parts)
	require.ErrorIs(t, err, os.ErrClosed)
	b.RequireSelect("SELECT note FROM access", "x", "y", "z")
	wantComplete(t, b.Run(), 0, 3)
}

// diesAtTheDay counts staged files, and fails to count the day's own.
type diesAtTheDay struct {
	engine.Engine
	engine.Rebuilder
}

func (diesAtTheDay) CountTable(context.Context, calendar.Day, engine.Selection) (engine.ObjectCounts, error) {
	return nil, os.ErrClosed
}

func receiptOf(b *Bed) *state.Receipt {
	stored, err := b.Dataset.States.Load(b.T.Context(), Day)
	Must(b.T, err)
	return stored.Receipt
}

func TestADayOfVersion1GainsValuesWhereItCan(t *testing.T) {
	b := visitsBed(t, Local)
	want := receiptOf(b).Values
	b.AsVersion1()
	require.Equal(t, 2, status(b).LinesOnlyObjects)
	wantState(t, audit(b), day.Complete)
	require.Zero(t, status(b).LinesOnlyObjects)
	require.Equal(t, want, receiptOf(b).Values)

	b.AsVersion1()
	b.Remove(otherObject)
	wantExpired(t, expireOld(b), 1, nil)
	require.Equal(t, 1, receiptOf(b).LinesOnly)
	require.Equal(t, 1, status(b).LinesOnlyObjects)
	stored := b.Stored()
	stored.At(stored.Find("who", "ann"), "n").Int++
	b.Rewrite(stored)
	wantState(t, audit(b), day.Mismatch, visitsObject)
}

func TestADamagedDayOfVersion1GainsNothing(t *testing.T) {
	for name, change := range map[string]func(s Stored, ann int){
		"a value": func(s Stored, ann int) { s.At(ann, "client").Text = []byte("192.0.2.9") },
		"a column": func(s Stored, _ int) {
			s.At(0, "size").Null, s.At(1, "size").Null, s.At(2, "size").Null = true, true, true
		},
		"a row put back as text": func(s Stored, ann int) {
			for _, column := range []string{"who", "client", "n", "size", "extra_fields"} {
				s.At(ann, column).Null = true
			}
			*s.At(ann, "unparsed_line") = format.Value{Text: []byte(strings.Split(visits, "\n")[1])}
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := visitsBed(t, Local)
			b.AsVersion1()
			stored := b.Stored()
			change(stored, stored.Find("who", "ann"))
			b.Rewrite(stored)
			wantState(t, audit(b), day.Mismatch, visitsObject)
			wantExpired(t, expireOld(b), 0, keptFor{day.SkipTable: 2})
			require.False(t, receiptOf(b).ByValues)
		})
	}
}

func TestADayOfVersion1WithFewerColumnsGainsValues(t *testing.T) {
	b := widenedBed(t, "transactional: false")
	b.AsVersion1()
	wantState(t, audit(b), day.Complete)
	require.Zero(t, status(b).LinesOnlyObjects)
	wantState(t, audit(b), day.Complete)
}

func TestEditedDaysOfVersion1(t *testing.T) {
	b := visitsBed(t, Local, "transactional: true")
	b.Edit("DELETE FROM access WHERE who = 'ann'")
	b.AsVersion1()
	wantState(t, audit(b), day.Complete)
	require.Zero(t, status(b).LinesOnlyObjects, "the rows that are left can be compared")

	b.AsVersion1()
	b.Edit("UPDATE access SET n = 7 WHERE who = 'ben'")
	require.Zero(t, status(b).LinesOnlyObjects, "an UPDATE derives the values first")

	b.AsVersion1()
	got := audit(b)
	wantState(t, got, day.Complete)
	require.Equal(t, 1, got.LinesOnlyObjects)
	wantExpired(t, expireOld(b), 1, keptFor{day.SkipLinesOnly: 1})
	wantExpired(t, expireOn(b, 31, workflows.ExpireInput{LinesOnly: true}).Days[0], 1, nil)
}

func TestAMisplacedRowIsNotAdopted(t *testing.T) {
	b := Local(t, visitsWith(visitColumns, "layout: '{region}/{yyyy}-{MM}-{dd}/'", "partition_by: [region]")...)
	b.Put("north/"+visitsObject, []byte(visits))
	wantComplete(t, b.Run(), 2, 2)
	b.AsVersion1()
	folder := path.Dir(b.Warehouse.URL(b.Files()[0].Key))
	Must(t, os.Rename(folder, strings.TrimSuffix(folder, "north")+"south"))
	wantState(t, audit(b), day.Mismatch, "other values")
	wantExpired(t, expireOld(b), 0, keptFor{day.SkipTable: 1})
}

func TestAHalfRowHidesNoDamageToAnUpdatedDay(t *testing.T) {
	b := Local(t, append(people, "transactional: true")...)
	b.Put(Key(1), []byte(cutLog))
	wantComplete(t, b.Run(), 2, 2)
	b.Edit("UPDATE access SET n = 7 WHERE who = 'alice'; ALTER TABLE access COMPACT MAJOR")
	stored := b.Stored()
	stored.At(stored.Find("who", "alice"), "n").Int++
	b.Rewrite(stored)
	b.Put(Key(1), []byte(finishedLog))
	wantState(t, b.Run(), day.Mismatch, "other values")
}

func TestARunThatDiesBesideANewColumnLeavesNoMismatch(t *testing.T) {
	wider := visitsWith("{who: string, client: string, n: int, size: int, note: string}")
	for _, widenedFirst := range []bool{false, true} {
		b := visitsBed(t, Local)
		if widenedFirst {
			b.Configure(wider...)
		}
		b.Put(visitsObject, []byte(visits+"dan,192.0.2.4:83,4,40,w\n"))
		insert(b, plan(b))
		b.Configure(wider...)
		wantState(t, audit(b), day.Complete)
		wantComplete(t, b.Run(), 0, 4)
		wantState(t, audit(b), day.Complete)
	}
}

func TestAnUpdateBeforeAHalfRowGoesLeavesNoMismatch(t *testing.T) {
	b := Local(t, append(people, "transactional: true")...)
	b.Put(Key(1), []byte(cutLog))
	wantComplete(t, b.Run(), 2, 2)
	b.Put(Key(1), []byte(finishedLog))
	p := plan(b)
	require.ErrorContains(t, b.Dataset.Insert(t.Context(), Day, p.Fingerprint, p.Parts[0], "test"), "in the middle of a line")
	b.Edit("UPDATE access SET n = 7")
	wantState(t, b.Run(), day.Complete)
}
