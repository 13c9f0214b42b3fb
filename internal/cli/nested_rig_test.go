//go:build rig

package cli

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/glue"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"
	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/test/testbed"
)

func (b eventBed) dropAndListGlue() []types.Table {
	handle, err := edit.Open(b.T.Context(), b.Project, testbed.Name, "")
	require.NoError(b.T, err)
	require.NoError(b.T, handle.DropDataset(b.T.Context()))
	left, err := b.Rig.Glue.GetTables(b.T.Context(), &glue.GetTablesInput{DatabaseName: &b.Rig.Database})
	require.NoError(b.T, err)
	return left.TableList
}

func TestNestedViewsInGlue(t *testing.T) {
	b := nestedTrail(t, testbed.LocalOnS3)
	b.checkNestedTrail()
	require.Empty(t, b.dropAndListGlue())
	checkNestedWAF(t, testbed.LocalOnS3)
}

func TestNestedViewOfSomebodyElseIsLeftAlone(t *testing.T) {
	b := nestedTrail(t, testbed.LocalOnS3)
	theirs := &types.TableInput{Name: new("access__nested"), TableType: new("VIRTUAL_VIEW"), ViewOriginalText: new("theirs")}
	_, err := b.Rig.Glue.UpdateTable(t.Context(), &glue.UpdateTableInput{DatabaseName: &b.Rig.Database, TableInput: theirs})
	require.NoError(t, err)
	b.load(testbed.Name, testbed.Day)
	left := b.dropAndListGlue()
	require.Len(t, left, 1)
	require.Equal(t, "theirs", *left[0].ViewOriginalText)
}
