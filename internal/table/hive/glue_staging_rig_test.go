//go:build rig

package hive_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/glue"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/gluedb"
	"github.com/daybook/daybook/internal/table/hive"
	"github.com/daybook/daybook/test/rig"
)

func TestAStagedPartitionThatAQueryRegisteredAnewIsMovedBack(t *testing.T) {
	const day = "2024-01-01"
	ctx, r, id := t.Context(), rig.Start(t), table.NewStagingID()
	warehouse, err := store.NewS3(r.Config, r.URL("w"), "")
	require.NoError(t, err)
	db := gluedb.New(r.Config, "", r.Database, warehouse)
	definition := schema.Table{
		Database: r.Database, Name: "t", Folder: "t", Dataset: true,
		Columns: []schema.Column{{Name: "n", Type: "int"}}, Keys: []schema.Column{{Name: schema.DayColumn, Type: schema.String}},
	}
	dataset := hive.DatasetInGlue(db, table.Spec{Table: definition})
	staged, err := dataset.Staging(id)
	require.NoError(t, err)
	require.NoError(t, staged.Ensure(ctx, day))

	entry, err := db.Require(ctx, definition.Staging().Name)
	require.NoError(t, err)
	partition := []glue.Partition{{Values: []string{day, id}}}
	require.NoError(t, db.Glue.Drop(ctx, entry, partition))
	r.Query(t, "INSERT INTO "+definition.Staging().Name+" VALUES (1, '"+day+"', '"+id+"')")
	require.Len(t, r.Keys(t, "w/t/"), 1)

	require.NoError(t, staged.Ensure(ctx, day))
	folder, err := staged.DataFolder(ctx, day)
	require.NoError(t, err)
	locations, err := db.Glue.Locations(ctx, entry, partition)
	require.NoError(t, err)
	require.Equal(t, warehouse.URL(folder), locations[partition[0].Key()])

	require.NoError(t, dataset.Discard(ctx, day, id))
	require.Empty(t, r.Keys(t, "w/t/"))
}
