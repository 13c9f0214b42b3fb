package store_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/store"
)

func listsPages(t *testing.T, st store.Store) {
	put(t, st, "top", "in/a b+c", "in/b/x", "in/b/deep/y", "in/c", "in/d%/x")
	for after, want := range map[string][2][]string{
		"":                  {{"in/a b+c", "in/c"}, {"in/b/", "in/d%/"}},
		store.Past("in/b/"): {{"in/c"}, {"in/d%/"}},
	} {
		page, err := st.Page(t.Context(), "in/", after)
		require.NoError(t, err)
		require.Equal(t, want, [2][]string{store.KeysOf(page.Objects), page.Folders})
		require.Empty(t, page.Next)
	}
}

func TestAFullPageSaysWhereTheNextStarts(t *testing.T) {
	entries := func() (all []store.Object) {
		for i := range store.PageSize + 1 {
			all = append(all, store.Object{Key: fmt.Sprintf("%04d/", i)})
		}
		return all
	}
	first := store.PageOf(entries(), "")
	require.Len(t, first.Folders, store.PageSize)
	require.Equal(t, store.Page{Folders: []string{"1000/"}}, store.PageOf(entries(), first.Next))
}
