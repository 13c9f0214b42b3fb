package day_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/source/format"
	. "github.com/daybook/daybook/test/testbed"
)

const (
	visitsObject = string(Day) + "/visits.csv"
	otherObject  = string(Day) + "/other.csv"
	visitColumns = "{who: string, client: string, n: int, size: int}"
	visits       = "who,client,n,size,note\nann,192.0.2.1:80,1,10,x\nben,192.0.2.2:81,2,20,y\n"
)

func visitsWith(columns string, more ...string) []string {
	return append([]string{"format: csv", "columns: " + columns}, more...)
}

// visitsBed has two rows of visitsObject and one of otherObject.
func visitsBed(t *testing.T, newBed Maker, settings ...string) *Bed {
	b := newBed(t, visitsWith(visitColumns, settings...)...)
	b.Put(visitsObject, []byte(visits))
	b.Put(otherObject, []byte("who,client,n,size,note\ncat,192.0.2.3:82,3,30,z\n"))
	wantComplete(t, b.Run(), 3, 3)
	return b
}

func swap(a, b *format.Value) { *a, *b = *b, *a }

func TestChangedValuesAreCaughtAndKeepTheRawLogs(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		b := visitsBed(t, newBed, kind)
		original := b.Stored()
		ann, ben := original.Find("who", "ann"), original.Find("who", "ben")
		for columns, change := range map[string]func(Stored){
			"client":  func(s Stored) { s.At(ann, "client").Text = []byte("192.0.2.9:80") },
			"n":       func(s Stored) { s.At(ann, "n").Null = true },
			"size":    func(s Stored) { swap(s.At(ann, "size"), s.At(ben, "size")) },
			"n, size": func(s Stored) { swap(s.At(ann, "n"), s.At(ann, "size")); swap(s.At(ben, "n"), s.At(ben, "size")) },
		} {
			changed := original.Clone()
			change(changed)
			b.Rewrite(changed)
			got := audit(b)
			wantState(t, got, day.Mismatch, "in 1 object: "+visitsObject+" has all its rows in the table, but with other values in "+columns+";")
			wantExpired(t, expireOld(b), 0, keptFor{day.SkipTable: 2})
		}
		wantRawKeys(b, visitsObject, otherObject)
		wantState(t, b.Run(), day.Mismatch, visitsObject, "other values")

		// The ledger is enough once the raw logs have gone.
		b.Remove(visitsObject)
		b.Remove(otherObject)
		wantState(t, audit(b), day.Mismatch, visitsObject+" (no longer in the source)", "other values")
		b.Rewrite(original)
		wantComplete(t, b.Run(), 0, 3)
	})
}

func TestValuesThatChangeBeforeTheFirstReceiptAreNeverComplete(t *testing.T) {
	b := newBed(t, visitsWith(visitColumns)...)
	b.Put(visitsObject, []byte(visits))
	p := plan(b)
	insert(b, p)
	stored := b.Stored()
	stored.At(0, "size").Int++
	b.Rewrite(stored)
	wantState(t, verify(b, p), day.Mismatch, "other values in size")
	wantState(t, b.Run(), day.Mismatch, "other values in size") // The object is now known to the table, and not to the ledger.
}

// plantFault makes the bed's own engine cut each client at its colon. A bed that is configured again is sound.
func plantFault(b *Bed) { b.Dataset.Lines.Format.Fields[1].Part = format.Host }

func TestAFaultyParserIsCaughtByASoundOne(t *testing.T) {
	b := newBed(t, visitsWith(visitColumns)...)
	b.Put(visitsObject, []byte(visits))
	plantFault(b)
	p := plan(b)
	insert(b, p)
	wantState(t, verify(b, p), day.Complete)
	wantState(t, audit(b), day.Complete) // It agrees with itself.

	switch {
	case b.Rig == nil:
		b.Configure(visitsWith(visitColumns)...)
	case b.Dataset.Drafter == nil:
		b.SwitchTo("local", visitsWith(visitColumns)...)
	default:
		b.SwitchTo("athena", visitsWith(visitColumns)...)
	}
	wantState(t, audit(b), day.Mismatch, visitsObject+" now parses to other values in client")
}

func TestAnObjectThatGrowsAfterANewColumnKeepsItsProof(t *testing.T) {
	b := visitsBed(t, newBed)
	b.Configure(visitsWith("{who: string, client: string, n: int, size: int, note: string}")...)
	b.Put(visitsObject, []byte(visits+"dan,192.0.2.4:83,4,40,w\n"))
	wantComplete(t, b.Run(), 1, 4)
	got := audit(b)
	wantState(t, got, day.Complete)
	require.Zero(t, got.LinesOnlyObjects)

	stored := b.Stored()
	stored.At(stored.Find("who", "dan"), "note").Null = true
	b.Rewrite(stored)
	wantState(t, audit(b), day.Mismatch, visitsObject)
}

func TestTheFilesOfALateObjectAreProvenWithoutTheOthers(t *testing.T) {
	b := newBed(t)
	b.Put(Key(1), Lines(1, 2000))
	first := b.Run()
	wantComplete(t, first, 2000, 2000)
	b.Put(Key(2), Lines(2, 1))
	late := b.Run()
	wantComplete(t, late, 1, 2001)
	require.Less(t, late.BytesScanned, first.TableBytes/2)
	require.Equal(t, late.ValueSum, audit(b).ValueSum)
}
