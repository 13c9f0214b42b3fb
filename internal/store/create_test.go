package store

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func writes(text string) func(io.Writer) error {
	return func(to io.Writer) error {
		_, err := io.WriteString(to, text)
		return err
	}
}

func TestCreateStaysInItsFolderAndReplacesNothing(t *testing.T) {
	outside, ctx := t.TempDir(), t.Context()
	f := NewFolder(filepath.Join(outside, "target"))
	modified := time.Date(2024, 1, 1, 10, 0, 0, 123456000, time.UTC)
	require.NoError(t, f.Create(ctx, Object{Key: "a/b", Modified: modified}, writes("first")))
	require.NoError(t, os.Symlink(outside, f.URL("out")))
	require.NoError(t, os.Symlink("a", f.URL("in")))
	require.NoError(t, os.Symlink(filepath.Join(outside, "nothing"), f.URL("dangling")))
	for key, want := range map[string]error{
		"a/b": ErrExists, "a": ErrExists, "a/b/c": ErrExists, "out/x": ErrLinked, "in/x": ErrLinked, "dangling": ErrLinked,
		"../x": ErrUnfitKey, "a/../../x": ErrUnfitKey, "a//x": ErrUnfitKey, outside + "/x": ErrUnfitKey, strings.Repeat("x", 300): ErrUnfitKey,
	} {
		require.ErrorIs(t, f.CheckFree(ctx, key), want, key)
		require.ErrorIs(t, f.Create(ctx, Object{Key: key}, writes("second")), want, key)
	}

	racing := func(io.Writer) error { return f.Put(ctx, "a/raced", []byte("theirs")) }
	require.ErrorIs(t, f.Create(ctx, Object{Key: "a/raced"}, racing), ErrExists)
	failing := func(to io.Writer) error { return errors.Join(writes("half")(to), io.ErrUnexpectedEOF) }
	require.ErrorIs(t, f.Create(ctx, Object{Key: "a/failed"}, failing), io.ErrUnexpectedEOF)

	for dir, want := range map[string]int{outside: 1, f.URL("a"): 2} {
		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		require.Len(t, entries, want)
	}
	for key, want := range map[string]string{"a/b": "first", "a/raced": "theirs"} {
		data, _, err := f.Get(ctx, key)
		require.NoError(t, err)
		require.Equal(t, want, string(data))
	}
	info, err := os.Stat(f.URL("a/b"))
	require.NoError(t, err)
	require.True(t, info.ModTime().Equal(modified))
}

func TestAFileThatChangesWhileItIsReadIsNotAsListed(t *testing.T) {
	f := NewFolder(t.TempDir())
	require.NoError(t, f.Put(t.Context(), "a", []byte("one")))
	for o, err := range f.List(t.Context(), "", nil) {
		require.NoError(t, err)
		body, err := f.OpenListed(t.Context(), o)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(f.URL("a"), []byte("other"), 0o644))
		_, err = io.ReadAll(body)
		require.ErrorIs(t, err, ErrChanged)
		require.NoError(t, body.Close())
	}
}
