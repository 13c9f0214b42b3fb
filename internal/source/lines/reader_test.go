package lines_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source/lines"
	"github.com/daybook/daybook/internal/source/loggen"
)

func readAll(src io.Reader) (got []string, err error) {
	r, err := lines.NewReader(src, lines.Encoding{})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	for {
		line, err := r.Next()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a failure.
			return got, nil
		} else if err != nil {
			return got, err
		}
		got = append(got, string(line))
	}
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	w.Name, w.Comment = "name", "comment"
	_, _ = io.WriteString(w, text) // Writing to memory cannot fail.
	_ = w.Close()
	return out.String()
}

func wantFailed(t *testing.T, content, cause string) {
	t.Helper()
	_, err := readAll(strings.NewReader(content))
	if e, ok := errors.AsType[*fault.Error](err); !ok || e.Kind != fault.Failed || !strings.Contains(err.Error(), cause) {
		t.Errorf("%d bytes: got %v, want a Failed error about %q", len(content), err, cause)
	}
}

func TestReaderCutsAndCleans(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"nothing":               {"", nil},
		"text like magic":       {"PAR1,BZh9", []string{"PAR1,BZh9"}},
		"one byte":              {"a", []string{"a"}},
		"every line end":        {"a\nb\r\nc\rd\n\re", []string{"a", "b", "c", "d", "e"}},
		"blank lines":           {"\n \t \n a \n\x0c\n\t", []string{" a ", "\x0c"}},
		"BOM only at the start": {"\ufeff\ufeffa\n\ufeffb", []string{"\ufeffa", "\ufeffb"}},
		"BOM alone":             {"\ufeff", nil},
		"control characters":    {"a\x00\x01\u2028\u0085b", []string{"a\x00\x01\u2028\u0085b"}},
		"stray bytes":           {"a\x80\xff\xc3é", []string{"a���é"}},
		"cut sequences":         {"\xe2\x82a\xf0\x9f\x98\n\xf0\x9f", []string{"�a�", "�"}},
		"surrogates":            {"\xed\xa0\x80\x80|\xed\xb0", []string{"��|�"}},
		"overlong or too high":  {"\xc0\x80|\xe0\x80\x80|\xf0\x8f|\xf4\x90", []string{"��|���|��|��"}},
	} {
		t.Run(name, func(t *testing.T) {
			half := len(c.text) / 2
			for _, content := range []string{c.text, gzipped(c.text), gzipped(c.text[:half]) + gzipped("") + gzipped(c.text[half:]),
				zstded(c.text), skippable + zstded(c.text[:half]) + skippable + zstded("") + zstded(c.text[half:]) + skippable} {
				for _, wrap := range []func(io.Reader) io.Reader{iotest.HalfReader, iotest.OneByteReader, iotest.DataErrReader} {
					if got, err := readAll(wrap(strings.NewReader(content))); err != nil || !slices.Equal(got, c.want) {
						t.Errorf("%q: got %q, %v; want %q", content, got, err, c.want)
					}
				}
			}
		})
	}
}

func TestLinesOfAnyLengthSurviveTheBuffersEdges(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	var want []string
	for i := range 400 {
		line := fmt.Sprint(i, strings.Repeat("x", random.IntN(1<<random.IntN(20))))
		want = append(want, line)
		text.WriteString(line + []string{"\n", "\r", "\r\n"}[random.IntN(3)])
	}
	for _, content := range []string{text.String(), gzipped(text.String()), zstded(text.String())} {
		if got, err := readAll(strings.NewReader(content)); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %d lines and %v, want the %d written", len(got), err, len(want))
		}
	}
}

func TestLineLengthIsLimited(t *testing.T) {
	longest := strings.Repeat("x", lines.MaxBytes)
	if got, err := readAll(strings.NewReader("a\n" + longest + "\r\nb")); err != nil || !slices.Equal(got, []string{"a", longest, "b"}) {
		t.Errorf("a line at the limit: got %d lines, %v", len(got), err)
	}
	wantFailed(t, longest+"x\n", "16 MiB")
}

func TestDamagedGzipFails(t *testing.T) {
	member := gzipped("first\nsecond\n")
	t.Run("cut anywhere", func(t *testing.T) {
		for n := 2; n < 2*len(member); n++ {
			if n != len(member) {
				wantFailed(t, (member + member)[:n], "truncated")
			}
		}
	})
	t.Run("wrong CRC", func(t *testing.T) {
		damaged := []byte(member)
		damaged[len(damaged)-8] ^= 1
		wantFailed(t, string(damaged), "corrupt")
	})
	t.Run("trailing bytes", func(t *testing.T) {
		for _, tail := range []string{"\n", "a line of plain text\n", strings.Repeat("\x00", 512)} {
			wantFailed(t, member+tail, "stray bytes")
		}
	})
}

func TestUnsupportedContentIsNamed(t *testing.T) {
	wantFailed(t, "\xff\xfe\x00\x00a\x00\x00\x00", "UTF-32")
	wantFailed(t, "BZh91AY&SY\x00", "bzip2")
	wantFailed(t, "\xfd7zXZ\x00\x00", "xz")
	wantFailed(t, "\x04\x22\x4d\x18\x64", "lz4")
	wantFailed(t, "\xff\x06\x00\x00sNaPpY\x01", "snappy")
	wantFailed(t, gzipped("PAR1\x15\x04"), "format: parquet")
	wantFailed(t, "PK\x03\x04\x00", "zip")
	wantFailed(t, gzipped(gzipped("PK\x03\x04\x00")), "zip")
}

func TestSourceErrorsPassThroughAndNoCutLineIsReturned(t *testing.T) {
	const text = "whole\nwhole\nwhole\nwhole\n"
	for _, cause := range []error{io.ErrUnexpectedEOF, fmt.Errorf("connection: %w", io.EOF)} {
		for _, content := range []string{text, gzipped(text), zstded(text), wide("\ufeff"+text, binary.LittleEndian)} {
			for n := range len(content) + 1 {
				got, err := readAll(io.MultiReader(strings.NewReader(content[:n]), iotest.ErrReader(cause)))
				if err != cause { //nolint:errorlint // It must be the very same error.
					t.Errorf("%q: got %v, want %v", content[:n], err, cause)
				}
				if slices.ContainsFunc(got, func(line string) bool { return line != "whole" }) {
					t.Errorf("%q: got %q", content[:n], got)
				}
			}
		}
	}
}

func TestAClosedReaderDoesNotTouchTheNextOne(t *testing.T) {
	closed, err := lines.NewReader(strings.NewReader("old\n"), lines.Encoding{})
	if err != nil {
		t.Fatal(err)
	}
	closed.Close()
	open, err := lines.NewReader(strings.NewReader("new\n"), lines.Encoding{})
	if err != nil {
		t.Fatal(err)
	}
	defer open.Close()
	closed.Close()
	if line, err := closed.Next(); err == nil {
		t.Errorf("a closed reader gave %q", line)
	}
	if line, err := open.Next(); err != nil || string(line) != "new" {
		t.Errorf("got %q, %v", line, err)
	}
}

func TestChecksumIsSignedXXHash64(t *testing.T) {
	if got := lines.Checksum([]byte("a")); uint64(got) != 0xd24ec4f1a98c6e5b || got >= 0 {
		t.Errorf("got %x", got)
	}
}

func BenchmarkReader(b *testing.B) {
	for _, size := range []int{10, 20_000} {
		for gzipEvery, kind := range []string{"plain", "gzip"} {
			for _, content := range loggen.Objects(loggen.Spec{Day: "2024-01-01", Lines: size, Objects: 1, GzipEvery: gzipEvery}) {
				b.Run(fmt.Sprintf("%s/%d lines", kind, size), func(b *testing.B) {
					for b.Loop() {
						r, err := lines.NewReader(bytes.NewReader(content), lines.Encoding{})
						if err != nil {
							b.Fatal(err)
						}
						var total int64
						for line, err := r.Next(); err == nil; line, err = r.Next() {
							total += int64(len(line))
						}
						r.Close()
						b.SetBytes(total)
					}
				})
			}
		}
	}
}
