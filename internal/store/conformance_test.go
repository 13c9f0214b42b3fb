package store_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/daybook/daybook/internal/store"
)

var oddKeys = []string{
	"a b+c", "100%", "%2F", "it's \"quoted\"", "[1]*?", "x#y?z=1&w", "día/日本.log", "day=2024-01-01/p", "tab\there", "bell\a", `back\slash`,
}

// conform is the contract of Store. fresh returns an empty one.
func conform(t *testing.T, fresh func(*testing.T) store.Store) {
	for name, test := range map[string]func(*testing.T, store.Store){
		"reads back what was put, under any name": readsBack,
		"names an object that is absent":          namesAbsent,
		"reads the end of an object":              readsTails,
		"reads a range of an object":              readsRanges,
		"uploads a whole object or none":          uploadsWhole,
		"lists by a prefix that ends anywhere":    listsByPrefix,
		"leaves out what skip does not want":      skipsUnwanted,
		"lists folders in order":                  listsFolders,
		"lists one level, from a key on":          listsPages,
		"swaps only from the named version":       swapsByVersion,
		"loses no update among racing swaps":      racesSwaps,
		"stops when its context ends":             honoursContext,
	} {
		t.Run(name, func(t *testing.T) { test(t, fresh(t)) })
	}
}

func readsBack(t *testing.T, st store.Store) {
	put(t, st, oddKeys...)
	wantKeys(t, st, "", nil, oddKeys...)
	for o, err := range st.List(t.Context(), "", nil) {
		must(t, err)
		if o.Size != int64(len(o.Key)) || o.Version == "" || o.Modified.IsZero() || o.Archived || o.AliasOf != "" {
			t.Errorf("listed %+v", o)
		}
		body, err := st.Open(t.Context(), o.Key)
		must(t, err)
		data, err := io.ReadAll(body)
		must(t, errors.Join(err, body.Close()))
		if string(data) != o.Key {
			t.Errorf("%q holds %q", o.Key, data)
		}
	}
	must(t, st.Delete(t.Context(), append([]string{"never-there"}, oddKeys[1:]...)...))
	must(t, st.Delete(t.Context()))
	wantKeys(t, st, "", nil, oddKeys[0])
}

func namesAbsent(t *testing.T, st store.Store) {
	wantKeys(t, st, "", nil)
	put(t, st, "dir/file")
	for _, key := range []string{"none", "dir", "dir/file/below"} {
		_, openErr := st.Open(t.Context(), key)
		_, _, getErr := st.Get(t.Context(), key)
		for _, err := range []error{openErr, getErr} {
			if !errors.Is(err, store.ErrNotFound) || !strings.Contains(err.Error(), st.URL(key)) {
				t.Errorf("%s: got %v", key, err)
			}
		}
	}
}

func listsByPrefix(t *testing.T, st store.Store) {
	put(t, st, "a/1", "a/12/x", "a/2", "ab", "b")
	wantKeys(t, st, "a", nil, "a/1", "a/12/x", "a/2", "ab")
	wantKeys(t, st, "a/", nil, "a/1", "a/12/x", "a/2")
	wantKeys(t, st, "a/1", nil, "a/1", "a/12/x")
	wantKeys(t, st, "a/12/x", nil, "a/12/x")
	wantKeys(t, st, "b/", nil)
	wantKeys(t, st, "none/at/all", nil)
	for range st.List(t.Context(), "", nil) {
		break // Yielding again would panic.
	}
}

func skipsUnwanted(t *testing.T, st store.Store) {
	put(t, st, "keep", "old-1", "old-2/x", "old.", "sub/keep", "sub/old/x")
	wantKeys(t, st, "", skipping("old-", "sub/old/"), "keep", "old.", "sub/keep")
}

func listsFolders(t *testing.T, st store.Store) {
	put(t, st, "a/x", "a-b/x", "a/c d+/e/x", "file")
	for folder, want := range map[string][]string{"": {"a", "a-b"}, "a/": {"c d+"}, "a/c d+/": {"e"}, "none/": nil, "file/": nil} {
		if got, err := st.Folders(t.Context(), folder); err != nil || !slices.Equal(got, want) {
			t.Errorf("Folders(%q) = %q, %v; want %q", folder, got, err, want)
		}
	}
}

func swapsByVersion(t *testing.T, st store.Store) {
	ctx := t.Context()
	refused := func(version string) {
		t.Helper()
		if _, err := st.Swap(ctx, "s/state", []byte("wrong"), version); !errors.Is(err, store.ErrChanged) {
			t.Fatalf("Swap from %q: got %v", version, err)
		}
	}
	first, err := st.Swap(ctx, "s/state", nil, "")
	must(t, err)
	refused("")
	second, err := st.Swap(ctx, "s/state", []byte("two"), first)
	must(t, err)
	refused(first)
	if data, version, err := st.Get(ctx, "s/state"); string(data) != "two" || version != second || err != nil {
		t.Fatalf("Get = %q, %q, %v", data, version, err)
	}
	must(t, st.Delete(ctx, "s/state"))
	refused(second)
	wantKeys(t, st, "", nil)
}

func racesSwaps(t *testing.T, st store.Store) {
	const writers, each = 6, 5
	var wg sync.WaitGroup
	for writer := range writers {
		wg.Go(func() {
			if err := appendLines(t.Context(), st, strconv.Itoa(writer), each); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	wantLines(t, st, writers*each)
}

// appendLines adds n lines of its own to one object, by compare-and-swap.
func appendLines(ctx context.Context, st store.Store, writer string, n int) error {
	for done := 0; done < n; {
		data, version, err := st.Get(ctx, "shared")
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		if _, err = st.Swap(ctx, "shared", fmt.Appendf(data, "%s-%d\n", writer, done), version); err == nil {
			done++
		} else if !errors.Is(err, store.ErrChanged) {
			return err
		}
	}
	return nil
}

func wantLines(t *testing.T, st store.Store, want int) {
	t.Helper()
	data, _, err := st.Get(t.Context(), "shared")
	must(t, err)
	lines := strings.Fields(string(data))
	if distinct := slices.Compact(slices.Sorted(slices.Values(lines))); len(lines) != want || len(distinct) != want {
		t.Errorf("%d swaps succeeded, and the object holds %q", want, lines)
	}
}

func honoursContext(t *testing.T, st store.Store) {
	put(t, st, "a")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var listErr error
	for _, listErr = range st.List(ctx, "", nil) {
		break
	}
	for _, err := range []error{listErr, st.Put(ctx, "b", nil), st.Delete(ctx, "a")} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
	wantKeys(t, st, "", nil, "a")
}

func skipping(prefixes ...string) store.Skip {
	return func(key string) string {
		for _, prefix := range prefixes {
			if strings.HasPrefix(key, prefix) {
				return prefix
			}
		}
		return ""
	}
}

// put stores each key as its own content.
func put(t *testing.T, st store.Store, keys ...string) {
	t.Helper()
	for _, key := range keys {
		must(t, st.Put(t.Context(), key, []byte(key)))
	}
}

func wantKeys(t *testing.T, st store.Store, prefix string, skip store.Skip, want ...string) {
	t.Helper()
	var got []string
	for o, err := range st.List(t.Context(), prefix, skip) {
		must(t, err)
		got = append(got, o.Key)
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("List(%q) = %q, want %q", prefix, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
