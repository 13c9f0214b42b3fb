package iceberg

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/daybook/daybook/internal/store"
)

func TestFooterOfReturnsExactlyTheFooter(t *testing.T) {
	files := layout{warehouse: store.NewFolder(t.TempDir())}
	for _, length := range []int{10, 64<<10 - 8, 64<<10 - 7, 200_000} {
		footer := binary.LittleEndian.AppendUint32(bytes.Repeat([]byte("m"), length), uint32(length))
		footer = append(footer, "PAR1"...)
		data := append([]byte("PAR1 and rows"), footer...)
		must(t, files.warehouse.Put(t.Context(), "file", data))
		got, err := files.footerOf(t.Context(), store.Object{Key: "file", Size: int64(len(data))})
		if err != nil || !bytes.Equal(got, footer) {
			t.Errorf("got %d bytes, want %d (%v)", len(got), len(footer), err)
		}
	}
}
