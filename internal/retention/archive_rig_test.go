//go:build rig

package retention_test

import (
	"io"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/project"
	"github.com/daybook/daybook/internal/store"
	. "github.com/daybook/daybook/test/testbed"
)

func TestAColdArchiveInS3(t *testing.T) {
	b := LocalOnS3(t, "strategy: replace")
	ctx := t.Context()
	b.KeepVersions()
	want := load(b)

	request := archiveAndDelete
	request.Delete, request.Archive = false, false
	require.Equal(t, 2, expire(b, request).ExpiredObjects)
	request.Archive, request.StorageClass = true, "deep-archive"
	require.Equal(t, 2, expire(b, request).ArchivedObjects, "tagged objects are archived too")
	require.Zero(t, expire(b, request).Objects)
	request.Delete = true
	require.Equal(t, 2, expire(b, request).ExpiredObjects)

	versions, err := b.Rig.S3.ListObjectVersions(ctx, &s3.ListObjectVersionsInput{Bucket: &b.Rig.Bucket, Prefix: new("warehouse/" + archiveFolder)})
	Must(t, err)
	require.Len(t, versions.Versions, 2, "no draft stays")
	file := versions.Versions[1]
	require.EqualValues(t, "DEEP_ARCHIVE", file.StorageClass)

	checked := audit(b)
	wantState(b, checked, day.Complete, "")
	require.True(t, checked.ArchiveCold)
	wantState(b, replace(b), day.Refused, "aws s3api restore-object")
	b.Put(Key(3), Lines(3, 2))
	require.EqualValues(t, 10, b.Run().TargetRows, "an ordinary run needs no thaw")
	result, err := restore(b, b.Rig.URL("out"))
	Must(t, err)
	require.Len(t, result.Errors, 1)
	require.Contains(t, result.Errors[0], "--key '"+*file.Key+"'")

	// The rig's listing does not show a thaw, so the file is also copied to a warm class.
	_, err = b.Rig.S3.RestoreObject(ctx, &s3.RestoreObjectInput{
		Bucket: &b.Rig.Bucket, Key: file.Key, RestoreRequest: &types.RestoreRequest{Days: new(int32(7))},
	})
	Must(t, err)
	key := (*file.Key)[len("warehouse/"):]
	Must(t, b.Warehouse.(*store.S3).CopyAs(ctx, key, key, "STANDARD"))
	for _, present := range []int{0, 2} {
		result, err = restore(b, b.Rig.URL("out"))
		Must(t, err)
		require.Equal(t, []int{2 - present, present}, []int{result.RestoredObjects, result.PresentObjects}, result.Errors)
	}
	out, err := project.OpenStore(ctx, b.Rig.URL("out"), config.AWS{})
	Must(t, err)
	nothing := func(io.Writer) error { return nil }
	require.ErrorIs(t, out.(store.Creator).Create(ctx, store.Object{Key: "a/" + Key(1)}, nothing), store.ErrExists)
	require.ErrorIs(t, out.(store.Creator).Create(ctx, store.Object{Key: "../x"}, nothing), store.ErrUnfitKey)
	require.Equal(t, want, contents(b, out, ""))

	_, err = restore(b, b.Raw.URL(""))
	Must(t, err)
	wantState(b, b.Run(), day.Complete, "")
	b.RequireExact()
}
