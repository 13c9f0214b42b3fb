package archive

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/store"
)

const testDay = "2024-01-01"

// warehouse counts ranged reads, and can spoil a byte of each upload.
type warehouse struct {
	store.Store
	ranges atomic.Int64
	spoils bool
}

func (w *warehouse) Range(ctx context.Context, key string, offset, n int64) ([]byte, error) {
	w.ranges.Add(1)
	return w.Store.Range(ctx, key, offset, n)
}

func (w *warehouse) Upload(ctx context.Context, key string, fill func(io.Writer) error) error {
	var file bytes.Buffer
	if err := fill(&file); err != nil {
		return err
	}
	if w.spoils {
		file.Bytes()[file.Len()/2]++
	}
	return w.Put(ctx, key, file.Bytes())
}

type bed struct {
	*testing.T
	raw       *store.Folder
	warehouse *warehouse
	content   map[string][]byte
}

func newBed(t *testing.T, sizes map[string]int) *bed {
	b := &bed{t, store.NewFolder(t.TempDir()), &warehouse{Store: store.NewFolder(t.TempDir())}, map[string][]byte{}}
	for key, size := range sizes {
		b.put(key, size)
	}
	return b
}

func (b *bed) put(key string, size int) {
	b.content[key] = make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(len(b.content))}).Read(b.content[key]) // It never fails.
	require.NoError(b, b.raw.Put(b.Context(), key, b.content[key]))
}

func (b *bed) list(in store.Store) (objects []store.Object) {
	for o, err := range in.List(b.Context(), "", nil) {
		require.NoError(b, err)
		objects = append(objects, o)
	}
	slices.SortFunc(objects, func(a, b store.Object) int { return strings.Compare(a.Key, b.Key) })
	return objects
}

func (b *bed) open() *Day {
	d, err := NewStore(b.warehouse, "access").Open(b.Context(), testDay)
	require.NoError(b, err)
	return d
}

func (b *bed) pack() *Day {
	leftOut, err := b.open().Pack(b.Context(), b.raw, b.list(b.raw), "")
	require.NoError(b, err)
	require.Empty(b, leftOut)
	return b.open()
}

func (b *bed) read(d *Day, o store.Object) ([]byte, error) {
	body, err := d.Read(b.Context(), o)
	if err != nil {
		return nil, err
	}
	defer func() { require.NoError(b, body.Close()) }()
	return io.ReadAll(body)
}

func TestObjectsOfAnySizeComeBackAndTarOpensThem(t *testing.T) {
	sizes := map[string]int{"a/empty": 0, "b/large": 2*bytesPerRequest + 1, "c/just small": frameBytes - 1, "é/" + strings.Repeat("x", 200): 511}
	for n := range 60 {
		sizes[fmt.Sprintf("d/%02d", n)] = 100_000
	}
	b := newBed(t, sizes)
	d := b.pack()
	require.Len(t, b.list(b.warehouse), 2)

	b.warehouse.ranges.Store(0)
	for _, o := range b.list(b.raw) {
		got, err := b.read(d, o)
		require.NoError(t, err)
		require.True(t, bytes.Equal(b.content[o.Key], got), o.Key)
	}
	require.LessOrEqual(t, b.warehouse.ranges.Load(), int64(7), "small objects share requests")

	if _, err := exec.LookPath("zstd"); err != nil {
		t.Skip("tar needs zstd")
	}
	dir := t.TempDir()
	said, err := exec.Command("tar", "--zstd", "-xf", d.URL(d.Files[0]), "-C", dir).CombinedOutput()
	require.NoError(t, err)
	require.NotContains(t, string(said), "Ignoring")
	for key, want := range b.content {
		got, err := os.ReadFile(filepath.Join(dir, key))
		require.NoError(t, err)
		require.True(t, bytes.Equal(want, got), key)
	}
}

func TestOnlyLateObjectsGetAFurtherFile(t *testing.T) {
	b := newBed(t, map[string]int{"a": 10, "c": 10})
	b.pack()
	require.Len(t, b.pack().Files, 1)
	b.put("b", 10)
	b.put("c", 11)
	d := b.pack()
	require.Len(t, d.Files, 2)
	require.Equal(t, 4, len(d.Files[0].Members)+len(d.Files[1].Members))
	require.Equal(t, int64(11), d.Latest()[2].Size)
}

func TestAFileTakesABoundedShare(t *testing.T) {
	require.Equal(t, 2, fitting([]store.Object{{Size: fileBytes - 1}, {Size: 1}, {Size: 1}}))
	require.Equal(t, 1, fitting([]store.Object{{Size: 2 * fileBytes}, {}}))
	require.Equal(t, fileObjects, fitting(make([]store.Object, fileObjects+1)))
}

func TestWhatChangedSinceItWasListedIsLeftOut(t *testing.T) {
	b := newBed(t, map[string]int{"gone": 10, "large": smallBytes + 1, "same": 10, "small": 10})
	listed := b.list(b.raw)
	require.NoError(t, b.raw.Delete(t.Context(), "gone"))
	b.put("large", smallBytes+2)
	b.put("small", 10)
	require.NoError(t, os.Chtimes(b.raw.URL("small"), listed[3].Modified, listed[3].Modified.Add(-1e9)))

	leftOut, err := b.open().Pack(t.Context(), b.raw, listed, "")
	require.NoError(t, err)
	require.ErrorIs(t, leftOut["gone"], store.ErrNotFound)
	require.ErrorIs(t, leftOut["large"], store.ErrChanged)
	require.ErrorIs(t, leftOut["small"], store.ErrChanged)
	require.Len(t, b.open().Latest(), 1)
}

func TestAFileThatDoesNotReadBackIsNotPublished(t *testing.T) {
	b := newBed(t, map[string]int{"a": 1000})
	b.warehouse.spoils = true
	_, err := b.open().Pack(t.Context(), b.raw, b.list(b.raw), "")
	require.ErrorContains(t, err, "did not read back")
	require.Empty(t, b.list(b.warehouse))
}

func TestDamageIsFoundAndMendedFromTheSource(t *testing.T) {
	change := func(edit func([]byte) []byte) func(string) error {
		return func(path string) error {
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			return os.WriteFile(path, edit(data), 0o644)
		}
	}
	flip := change(func(data []byte) []byte { data[len(data)/2]++; return data })
	cut := change(func(data []byte) []byte { return data[:len(data)/2] })
	for _, size := range []int{1000, frameBytes} {
		for _, suffix := range []string{fileSuffix, indexSuffix} {
			for name, damage := range map[string]func(string) error{"flipped": flip, "cut": cut, "removed": os.Remove} {
				t.Run(fmt.Sprint(size, suffix, " ", name), func(t *testing.T) {
					b := newBed(t, map[string]int{"a": size})
					require.NoError(t, damage(b.warehouse.URL(b.pack().Files[0].key+suffix)))
					d := b.open()
					got, err := b.read(d, b.list(b.raw)[0])
					require.Error(t, err)
					require.Less(t, len(got), size)
					require.NoError(t, d.Check(t.Context(), d.Files[0]))
					require.Equal(t, fault.Mismatch, fault.Classify(d.Files[0].Trouble))

					d = b.pack()
					require.Len(t, d.Files, 1)
					require.NoError(t, d.Check(t.Context(), d.Files[0]))
					require.NoError(t, d.Files[0].Trouble)
				})
			}
		}
	}
}

// zstd's own checksum passes here, as it would for a file that was packed again with other content.
func TestContentIsComparedWithItsSHA256(t *testing.T) {
	for _, size := range []int{10, frameBytes} {
		b := newBed(t, map[string]int{"a": size})
		d := b.pack()
		d.Files[0].Members[0].SHA256 = strings.Repeat("0", 64)
		_, err := b.read(d, b.list(b.raw)[0])
		require.ErrorContains(t, err, "another SHA-256")
		require.NoError(t, d.Check(t.Context(), d.Files[0]))
		require.ErrorContains(t, d.Files[0].Trouble, "another SHA-256")
	}
}

func TestAFileWhoseIndexIsLostIsNeverRemoved(t *testing.T) {
	b := newBed(t, map[string]int{"a": 10})
	old := b.pack().Files[0].key
	require.NoError(t, b.warehouse.Delete(t.Context(), old+indexSuffix))
	require.NoError(t, b.raw.Delete(t.Context(), "a"))
	b.put("b", 10)
	b.pack()
	require.FileExists(t, b.warehouse.URL(old+fileSuffix))
}
