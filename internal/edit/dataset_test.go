package edit_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/glue"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"
	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/source"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

const countRows = "SELECT count(*) FROM " + Name

func complete(b *Bed, got day.Result, inserted, source, target int64) {
	b.T.Helper()
	require.Equal(b.T, fmt.Sprint(day.Complete, inserted, source, target, source-target),
		fmt.Sprint(got.State, got.InsertedRows, got.SourceRows, got.TargetRows, got.DeletedRows), got.Error)
}

func audit(b *Bed) day.Result { return b.Dataset.Audit(b.T.Context(), Day) }

func replace(b *Bed, discard bool) day.Result {
	return b.RunDay(workflows.DayInput{Dataset: Name, Day: string(Day), Replace: true, DiscardEdits: discard})
}

func ofObject(n int) string { return fmt.Sprintf(" WHERE source_object = '%s'", Key(n)) }

func TestNoRunBringsBackADeletedRow(t *testing.T) {
	b := newBed(t, "transactional: true")
	twins := append(Lines(1, 1), Lines(1, 1)...)
	b.Put(Key(1), twins)
	b.Put(Key(2), append(Lines(2, 5), "not a log line\n"...))
	complete(b, b.Run(), 8, 8, 8)
	result, err := b.TryEdit(workflows.EditInput{Statement: "DELETE FROM " + Name + ofObject(1) + " OR unparsed_line IS NOT NULL", Backup: "erased"})
	require.NoError(t, err)
	require.EqualValues(t, 3, result.Rows)
	b.RequireSelect("SELECT count(*), count(unparsed_line), min(day) FROM erased", "3,1,"+string(Day))

	again := b.Run()
	complete(b, again, 0, 8, 5)
	require.Zero(t, again.Queries+again.BytesScanned+again.UnparsedRows)
	complete(b, audit(b), 0, 8, 5)

	// The object has no row left, and grows by a third copy of its line. The state file is lost too.
	b.Put(Key(1), append(twins, Lines(1, 1)...))
	b.RemoveFile(StateKey)
	complete(b, b.Run(), 1, 9, 6)
	b.RequireSelect(countRows+ofObject(1), "1")

	require.Contains(t, replace(b, false).Error, "--discard-edits")
	b.Remove(Key(2))
	complete(b, replace(b, true), 2, 9, 8)
	b.RequireSelect("SELECT count(*), count(unparsed_line) FROM "+Name, "8,0")
}

func TestAnEmptiedDayStaysEmptyUnderAnEarlierPlan(t *testing.T) {
	b := newBed(t, "transactional: true")
	b.Put(Key(1), Lines(1, 4))
	stale, err := b.Dataset.EnsurePartitions(t.Context(), Day, day.Options{})
	require.NoError(t, err)
	complete(b, b.Run(), 4, 4, 4)
	b.Edit("DELETE FROM " + Name + "; ALTER TABLE " + Name + " COMPACT MINOR")
	require.Empty(t, b.Files())
	b.Put(Key(2), Lines(2, 1))
	_, err = b.Dataset.Verify(t.Context(), Day, day.Fingerprint{}, nil) // So that the receipt no longer proves the plan's listing.
	require.NoError(t, err)
	stale.Parts[0].Span, err = b.Dataset.States.PutBatch(t.Context(), engine.NewBatch(Day, listed(b)[:1]))
	require.NoError(t, err)
	require.NoError(t, b.Dataset.Insert(t.Context(), Day, stale.Fingerprint, stale.Parts[0], "late"))
	b.RequireSelect(countRows, "0")
}

func listed(b *Bed) []source.Object {
	listing, err := b.Dataset.Source.List(b.T.Context(), Day)
	Must(b.T, err)
	return listing.Objects
}

// damage takes an object's rows out of the table behind daybook's back.
func damage(b *Bed, object int) {
	if b.Rig != nil {
		b.Rig.Query(b.T, "DELETE FROM "+Name+ofObject(object))
		return
	}
	write, err := edit.Parse("DELETE FROM " + Name + ofObject(object))
	Must(b.T, err)
	tables, err := b.Project.Warehouse(b.T.Context(), Name)
	Must(b.T, err)
	prepared, release, err := tables.PrepareChange(b.T.Context(), sqlgen.Change{Write: write, Target: *b.Dataset.Definition})
	Must(b.T, err)
	defer release()
	Must(b.T, b.CarryOut(b.T.Context(), prepared).Failure)
}

func TestDamageIsStillCaughtAfterEdits(t *testing.T) {
	b := newBed(t, "transactional: true")
	b.Put(Key(1), Lines(1, 3))
	b.Put(Key(2), Lines(2, 2))
	b.Put(Key(3), Lines(3, 1))
	b.Run()
	b.Edit("DELETE FROM " + Name + ofObject(3))
	damage(b, 2)
	require.Equal(t, day.Mismatch, audit(b).State)
	complete(b, b.Run(), 2, 6, 5)

	for statement, message := range map[string]string{
		"UPDATE access SET line_checksum = 0":   "identity column",
		"UPDATE access SET day = '2020-01-01'":  "partition column",
		"INSERT INTO access (key) VALUES ('x')": "only `daybook run`",
		"ALTER TABLE access CLEAR COLUMN key":   "is transactional",
	} {
		b.Refused(statement, message)
	}
	b.Edit("UPDATE access SET remoteip = 'hidden'")
	complete(b, b.Run(), 0, 6, 5)
	damage(b, 2)
	repaired := b.Run()
	require.Equal(t, day.Mismatch, repaired.State)
	require.Contains(t, repaired.Error, "was updated")
	b.RequireSelect("SELECT remoteip, count(*) FROM access GROUP BY 1", "hidden,3")

	_, err := b.TryEdit(workflows.EditInput{Statement: "UPDATE access SET remoteip = NULL"})
	edited, ok := workflows.MismatchedEdit(err)
	require.True(t, ok, err)
	require.EqualValues(t, 3, edited.Rows)
	require.Contains(t, edited.Mismatch, Key(2))
}

func TestAPlainDatasetIsClearedCompactedAndConverted(t *testing.T) {
	const editsKey = Name + "/_edits/" + string(Day) + ".json"
	b := newBed(t)
	b.Put(Key(1), Lines(1, 3))
	b.Run()
	b.Refused("DELETE FROM access", "`daybook convert access`")
	b.Refused("ALTER TABLE access CLEAR COLUMN source_object", "identity column")
	touched := modified(b)
	b.Edit("ALTER TABLE access PARTITION (day = '2024/1/1') CLEAR COLUMN remoteip, requestdatetime")
	require.Equal(t, touched, modified(b))
	require.ElementsMatch(t, []string{b.Files()[0].Key, editsKey}, keysUnder(b, Name+"/"))

	b.Put(Key(2), Lines(2, 2))
	complete(b, b.Run(), 2, 5, 5)
	const cleared = "SELECT count(*), count(remoteip), count(requestdatetime), count(requestid) FROM access"
	b.RequireSelect(cleared, "5,0,0,5")
	require.Contains(t, replace(b, false).Error, "was edited")
	require.Equal(t, 1, b.Edit("ALTER TABLE access COMPACT MAJOR").After.Files)
	require.Zero(t, b.Run().Cost)

	want := b.RawRows()
	b.Remove(Key(1))
	b.Remove(Key(2))
	converted, err := b.Convert()
	require.NoError(t, err)
	require.EqualValues(t, 5, converted.Rows)
	require.Empty(t, converted.Mismatch)
	require.Contains(t, b.Run().Error, "was made transactional")
	b.Configure("transactional: true")
	b.RequireRows(want)
	b.Vacuum(Name)
	for _, key := range keysUnder(b, Name+"/") {
		require.True(t, strings.HasPrefix(key, "access/data/") || strings.HasPrefix(key, "access/metadata/") || key == editsKey, key)
	}
	b.Put(Key(3), Lines(3, 1))
	complete(b, b.Run(), 1, 6, 6)
	b.Edit("DELETE FROM access" + ofObject(2))
	b.RequireSelect(cleared, "4,0,0,4")
	again, err := b.Convert()
	require.NoError(t, err)
	require.Zero(t, again)
}

// modified returns the time of the day's partition. On Athena it first gives the partition one, as Hive does.
func modified(b *Bed) string {
	if b.Rig == nil {
		info, err := os.Stat(b.Warehouse.URL(Name + "/day=" + string(Day)))
		Must(b.T, err)
		return fmt.Sprint(info.ModTime(), b.Files()[0].Modified)
	}
	const parameter = "transient_lastDdlTime"
	values := []string{string(Day)}
	got, err := b.Rig.Glue.GetPartition(b.T.Context(), &glue.GetPartitionInput{DatabaseName: &b.Rig.Database, TableName: new(Name), PartitionValues: values})
	Must(b.T, err)
	if time := got.Partition.Parameters[parameter]; time != "" {
		return time
	}
	now := fmt.Sprint(time.Now().UnixNano())
	_, err = b.Rig.Glue.UpdatePartition(b.T.Context(), &glue.UpdatePartitionInput{
		DatabaseName: &b.Rig.Database, TableName: new(Name), PartitionValueList: values,
		PartitionInput: &types.PartitionInput{Values: values, StorageDescriptor: got.Partition.StorageDescriptor, Parameters: map[string]string{parameter: now}},
	})
	Must(b.T, err)
	return now
}

func TestADeleteThatWouldNotDoWhatWasCountedIsRefused(t *testing.T) {
	b := newBed(t, "transactional: true")
	b.Put(Key(1), Lines(1, 1))
	b.Put("2024-01-02.log", Lines(2, 1))
	b.Run()
	b.RunDay(workflows.DayInput{Dataset: Name, Day: "2024-01-02"})
	b.Refused("DELETE FROM access WHERE day IN (SELECT a.day FROM access a)", "a table of its own")

	b.Edit("UPDATE access SET key = 'first' WHERE day = '2024-01-01'")
	b.Put(Key(1), append(Lines(1, 1), Lines(1, 1)...))
	b.Run()
	b.Refused("DELETE FROM access WHERE key = 'first'", "only some copies")
	b.RequireExact()
}
