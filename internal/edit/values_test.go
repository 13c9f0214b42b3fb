package edit_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/state"
	. "github.com/daybook/daybook/test/testbed"
)

func visitsBed(t *testing.T, newBed Maker, kind string) *Bed {
	b := newBed(t, "format: csv", "columns: {who: string, n: int, at: timestamp, x: double}", kind)
	b.Put(string(Day)+"/a.csv", []byte("who,n,at,x\nann,1,1969-12-31T23:59:59.5Z,-0.0\nben,2,,\n"))
	b.Run()
	b.Put(string(Day)+"/b.csv", []byte("who,n,at,x\ncat,3,,1.5\n"))
	complete(b, b.Run(), 1, 3, 3)
	return b
}

func changeValue(b *Bed, who string) (original Stored) {
	original = b.Stored()
	changed := original.Clone()
	changed.At(changed.Find("who", who), "n").Int += 100
	b.Rewrite(changed)
	return original
}

func TestNoEditLaundersAChangedValue(t *testing.T) {
	b := visitsBed(t, newBed, "transactional: false")
	original := changeValue(b, "ann")
	files := b.Files()
	b.Refused("ALTER TABLE access CLEAR COLUMN n", "was not changed, since the table differs")
	_, err := b.Convert()
	require.ErrorContains(t, err, "other values in n")
	require.Equal(t, files, b.Files())
	b.Rewrite(original)
	complete(b, b.Run(), 0, 3, 3)

	b = visitsBed(t, newBed, "transactional: true")
	changeValue(b, "ann")
	b.Put(string(Day)+"/c.csv", []byte("who,n,at,x\ndan,4,,\n"))
	require.Equal(t, day.Mismatch, b.Run().State)
	files = b.Files()
	for _, statement := range []string{"DELETE FROM access WHERE who = 'ann'", "UPDATE access SET n = n", "ALTER TABLE access COMPACT MAJOR"} {
		b.Refused(statement, "other values in n")
	}
	require.Equal(t, files, b.Files())
}

func TestEditsCarryTheValuesAlong(t *testing.T) {
	b := visitsBed(t, newBed, "transactional: false")
	b.Edit("ALTER TABLE access CLEAR COLUMN x")
	_, err := b.Convert()
	require.NoError(t, err)
	b.Configure("format: csv", "columns: {who: string, n: int, at: timestamp, x: double}", "transactional: true")
	b.Edit(`UPDATE access SET x = CAST('NaN' AS double), "at" = TIMESTAMP '1969-12-31 23:59:59.000001' WHERE n <> 2;
		DELETE FROM access WHERE who = 'ben'`)
	b.Put(string(Day)+"/a.csv", []byte("who,n,at,x\nann,1,1969-12-31T23:59:59.5Z,-0.0\nben,2,,\neve,5,,2\n"))
	complete(b, b.Run(), 1, 4, 3)
	got := audit(b)
	complete(b, got, 0, 4, 3)
	require.Zero(t, got.LinesOnlyObjects)

	// The other engine hashes the values that only an UPDATE can write in the same way.
	held, err := b.Dataset.Local.CountTable(t.Context(), Day, engine.Selection{})
	require.NoError(t, err)
	require.Equal(t, got.ValueSum, held.Total().Values)

	b.Edit("ALTER TABLE access COMPACT MAJOR")
	changeValue(b, "cat")
	require.Equal(t, day.Mismatch, audit(b).State)
}

// A rewrite stands in for the UPDATE, and changes a column that it does not set.
func TestAnEditThatDamagesOtherValuesIsAMismatch(t *testing.T) {
	b := visitsBed(t, Local, "transactional: true")
	tx, err := b.Dataset.Begin(t.Context(), Day, false)
	require.NoError(t, err)
	proof, err := b.Dataset.Edit(t.Context(), tx)
	require.NoError(t, err)
	next, err := proof.BeforeUpdate(t.Context(), []string{"x"})
	require.NoError(t, err)
	changeValue(b, "ann")
	require.NoError(t, tx.WriteStatement(t.Context(), state.Statement{ID: "a"}, nil, state.Next{Receipt: next, Edits: &state.Edits{Updated: true}}))
	mismatch, err := proof.Reverify(t.Context())
	require.NoError(t, err)
	require.Contains(t, mismatch, "a.csv has all its rows in the table, but with other values")
}

func TestARunFinishesTheProofOfAnUpdateThatDied(t *testing.T) {
	b := visitsBed(t, Local, "transactional: true")
	tx, err := b.Dataset.Begin(t.Context(), Day, false)
	require.NoError(t, err)
	proof, err := b.Dataset.Edit(t.Context(), tx)
	require.NoError(t, err)
	next, err := proof.BeforeUpdate(t.Context(), []string{"n"})
	require.NoError(t, err)
	changeValue(b, "ann")
	require.NoError(t, tx.WriteStatement(t.Context(), state.Statement{ID: "a"}, nil, state.Next{Receipt: next, Edits: &state.Edits{Updated: true}}))

	require.Equal(t, day.Pending, audit(b).State)
	b.Put(string(Day)+"/c.csv", []byte("who,n,at,x\ndan,4,,\n"))
	complete(b, b.Run(), 1, 4, 4)
	complete(b, audit(b), 0, 4, 4)
	changeValue(b, "ann")
	require.Equal(t, day.Mismatch, audit(b).State)
}
