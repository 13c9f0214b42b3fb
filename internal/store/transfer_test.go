package store_test

import (
	"errors"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/store"
)

func readsRanges(t *testing.T, st store.Store) {
	put(t, st, "0123456789")
	data, err := st.Range(t.Context(), "0123456789", 7, 3)
	require.NoError(t, err)
	require.Equal(t, "789", string(data))
	for _, offset := range []int64{8, 20} {
		_, err = st.Range(t.Context(), "0123456789", offset, 3)
		require.ErrorIs(t, err, store.ErrShort)
	}
	_, err = st.Range(t.Context(), "absent", 0, 1)
	require.ErrorIs(t, err, store.ErrNotFound)
}

func uploadsWhole(t *testing.T, st store.Store) {
	for _, size := range []int{10, 9 << 20} { // S3 takes the second in parts.
		upload := func(end error) error {
			return st.Upload(t.Context(), "file", func(to io.Writer) error {
				_, err := to.Write(make([]byte, size))
				return errors.Join(err, end)
			})
		}
		broken := errors.New("the rest could not be read")
		require.ErrorIs(t, upload(broken), broken)
		wantKeys(t, st, "", nil)
		if bucket, ok := st.(*store.S3); ok {
			unfinished, err := bucket.Hidden(t.Context(), "")
			require.NoError(t, err)
			require.Empty(t, unfinished)
		}

		require.NoError(t, upload(nil))
		data, _, err := st.Get(t.Context(), "file")
		require.NoError(t, err)
		require.Len(t, data, size)
		require.NoError(t, st.Delete(t.Context(), "file"))
	}
}
