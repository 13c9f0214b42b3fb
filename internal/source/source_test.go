package source

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/loggen"
	"github.com/daybook/daybook/internal/store"
)

const (
	day      calendar.Day = "2024-01-02"
	junkLine              = "lorem ipsum dolor\n"
	jsonLine              = `{"level":"info","message":"hello"}` + "\n"
)

type files map[string]string

// testStore is a folder that counts opens and can play S3's faults.
type testStore struct {
	store.Store
	opens    atomic.Int32
	archived string // A key.
	readErr  error  // What every object ends in, if set.
}

func (s *testStore) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	s.opens.Add(1)
	if s.readErr == nil {
		return s.Store.Open(ctx, key)
	}
	return io.NopCloser(iotest.ErrReader(s.readErr)), nil //nolint:nilerr // The error is the reader's.
}

func (s *testStore) List(ctx context.Context, prefix string, skip store.Skip) iter.Seq2[store.Object, error] {
	return func(yield func(store.Object, error) bool) {
		for o, err := range s.Store.List(ctx, prefix, skip) {
			if o.Archived = o.Key == s.archived; !yield(o, err) {
				return
			}
		}
	}
}

func open(t testing.TB, ds config.Dataset, content files) (*Source, *testStore) {
	t.Helper()
	st := &testStore{Store: store.NewFolder(t.TempDir())}
	for key, text := range content {
		write(t, st, key, text)
	}
	return openOn(t, st, ds), st
}

func openOn(t testing.TB, st store.Store, ds config.Dataset) *Source {
	t.Helper()
	ds.Format = "s3access"
	s, err := New(st, &ds)
	must(t, err)
	return s
}

func logs(day calendar.Day, n int) string {
	generator := loggen.New(1, day, n)
	var text []byte
	for range n {
		text = generator.AppendLine(text)
	}
	return string(text)
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text)) // A buffer cannot fail.
	_ = w.Close()
	return out.String()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, kind fault.Kind, parts ...string) {
	t.Helper()
	if err == nil || fault.Classify(err) != kind {
		t.Fatalf("got %v, want an error of kind %s", err, kind)
	}
	wantText(t, err.Error(), parts...)
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

func TestRead(t *testing.T) {
	text := logs(day, 3000)
	packed := gzipped(text)
	s, st := open(t, config.Dataset{}, files{"whole.gz": packed, "cut.gz": packed[:len(packed)/2], "bad\x1b[2J.gz": packed[:20]})
	object := func(key string) Object { return NewObject(store.Object{Key: key}) }
	ignore := func([]byte) error { return nil }

	t.Run("gives every record", func(t *testing.T) {
		var got strings.Builder
		must(t, s.Read(t.Context(), object("whole.gz"), func(line []byte) error {
			got.WriteString(string(line) + "\n")
			return nil
		}))
		if got.String() != text {
			t.Error("the records differ")
		}
	})
	t.Run("names a truncated gzip", func(t *testing.T) {
		wantError(t, s.Read(t.Context(), object("cut.gz"), ignore), fault.Failed, s.URL("cut.gz"), "exclude")
	})
	t.Run("keeps a name from acting on the terminal", func(t *testing.T) {
		wantError(t, s.Read(t.Context(), object("bad\x1b[2J.gz"), ignore), fault.Failed, `bad\x1b[2J.gz`)
	})
	t.Run("names an archived object", func(t *testing.T) {
		o := object("whole.gz")
		o.Archived = true
		wantError(t, s.Read(t.Context(), o, ignore), fault.Failed, s.URL("whole.gz"), "restore")
	})
	t.Run("says that an object has gone", func(t *testing.T) {
		if err := s.Read(t.Context(), object("gone"), ignore); !errors.Is(err, store.ErrNotFound) || !strings.Contains(err.Error(), s.URL("gone")) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("returns the caller's error", func(t *testing.T) {
		if err := s.Read(t.Context(), object("whole.gz"), func([]byte) error { return io.ErrShortWrite }); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("stops when cancelled", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if err := s.Read(ctx, object("whole.gz"), func([]byte) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("takes a dropped connection for neither an end nor a bad file", func(t *testing.T) {
		st.readErr = fmt.Errorf("connection lost: %w", io.EOF)
		wantError(t, s.Read(t.Context(), object("whole.gz"), ignore), fault.Transient, s.URL("whole.gz"))
	})
}

func TestCheckFormat(t *testing.T) {
	many := func(n int, text string, more files) files {
		all := files{}
		for i := range n {
			all[fmt.Sprintf("%s-%03d", day, i)] = text
		}
		for name, text := range more {
			all[string(day)+name] = text
		}
		return all
	}
	for name, c := range map[string]struct {
		content files
		want    string // Part of the error, or "" for none.
	}{
		"no objects":                     {nil, ""},
		"99 lines are too few to judge":  {many(99, junkLine, nil), ""},
		"100 lines in 100 objects":       {many(100, junkLine, nil), "0 of 100"},
		"names the likely format":        {many(1, strings.Repeat(jsonLine, 100), nil), "jsonl"},
		"5% parse":                       {many(1, strings.Repeat(junkLine, 95)+logs(day, 5), nil), ""},
		"4% parse":                       {many(1, logs(day, 4)+strings.Repeat(junkLine, 96), nil), "4 of 100"},
		"a long preamble":                {many(1, strings.Repeat(junkLine, 500)+logs(day, 500), nil), ""},
		"one large junk file among logs": {many(3, logs(day, 2), files{"+junk": strings.Repeat(junkLine, 5000)}), ""},
		"one log among junk":             {many(60, strings.Repeat(junkLine, 100), files{"+good": logs(day, 100)}), "allow_unparsed"},
		"a damaged file is Read's":       {many(1, gzipped(logs(day, 5))[:30], nil), ""},
	} {
		t.Run(name, func(t *testing.T) {
			s, st := open(t, config.Dataset{}, c.content)
			objects := list(t, s, day).Objects
			for _, err := range []error{s.CheckFormat(t.Context(), objects), s.CheckAll(t.Context())} {
				if c.want == "" {
					must(t, err)
				} else {
					wantError(t, err, fault.Failed, c.want, "format", "exclude", s.URL(""))
				}
			}
			lenient := openOn(t, st, config.Dataset{AllowUnparsed: true})
			must(t, errors.Join(lenient.CheckFormat(t.Context(), objects), lenient.CheckAll(t.Context())))
		})
	}
	t.Run("opens few objects when all is well", func(t *testing.T) {
		s, st := open(t, config.Dataset{}, many(200, logs(day, 1), nil))
		must(t, s.CheckFormat(t.Context(), list(t, s, day).Objects))
		if n := st.opens.Load(); n > 5 {
			t.Errorf("%d opens", n)
		}
	})
	t.Run("CheckAll adds up small days and undated files", func(t *testing.T) {
		part := strings.Repeat(junkLine, 40)
		s, _ := open(t, config.Dataset{}, files{"2024-01-01": part, "2024-01-02": part, "undated": part})
		wantError(t, s.CheckAll(t.Context()), fault.Failed, "0 of 120")
	})
}

func TestProbe(t *testing.T) {
	type summary struct {
		Format, Layout   string
		Objects, Undated int
		First, Last      calendar.Day
	}
	dated := files{}
	for i := range 2 * sampledPerPrefix {
		dated[fmt.Sprintf("123456789012/us-east-1/b-2020-05-05/2024/01/02/%d", i)] = logs(day, 1)
	}
	for _, d := range []string{"01", "03"} {
		dated["123456789012/us-east-1/b-2020-05-05/2024/01/"+d+"/x"] = logs(day, 1)
	}
	for name, c := range map[string]struct {
		content files
		want    summary
	}{
		"empty": {nil, summary{}},
		"flat keys": {
			files{"a2024-01-01-00-00-00-X": logs(day, 1), "a2024-01-05-00-00-00-Y.gz": gzipped(logs(day, 1)), config.FileName: "x", ".hidden": "x"},
			summary{"s3access", "a{yyyy}-{MM}-{dd}-", 2, 0, "2024-01-01", "2024-01-05"},
		},
		"a date in the bucket's name": {
			dated, summary{"s3access", "{account}/{region}/{bucket}/{yyyy}/{MM}/{dd}/", sampledPerPrefix + 2, 0, "2024-01-01", "2024-01-03"},
		},
		"undated files and a README": {
			files{"a.log": logs("2020-01-01", 1), "b.log": logs(day, 1), "README": strings.Repeat(junkLine, 500)},
			summary{"s3access", "", 3, 3, "2020-01-01", day},
		},
		"no date and no time": {files{"a": jsonLine}, summary{Format: "jsonl", Objects: 1, Undated: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			_, st := open(t, config.Dataset{}, c.content)
			f, err := Probe(t.Context(), st, format.Spec{})
			if got := (summary{f.Format, f.Layout, f.Objects, f.Undated, f.First, f.Last}); err != nil || got != c.want {
				t.Errorf("got %+v, %v; want %+v", got, err, c.want)
			}
		})
	}
}
