package lines_test

import (
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/source/lines"
)

const skippable = "\x53\x2a\x4d\x18\x02\x00\x00\x00hi"

var zstdEncoder, _ = zstd.NewWriter(nil, zstd.WithZeroFrames(true), zstd.WithEncoderConcurrency(1))

func zstded(text string) string { return string(zstdEncoder.EncodeAll([]byte(text), nil)) }

func wide(text string, order binary.AppendByteOrder) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func TestDamagedZstdFails(t *testing.T) {
	frame := zstded("first\nsecond\n")
	whole := frame + skippable + frame
	for n := 4; n < len(whole); n++ {
		if n != len(frame) && n != len(frame+skippable) {
			wantFailed(t, whole[:n], "truncated")
		}
	}
	wantFailed(t, frame+"\n", "stray bytes")
	wantFailed(t, frame+"a line of plain text\n", "stray bytes")
	wantFailed(t, strings.Replace(frame, "first", "First", 1), "corrupt")
	wantFailed(t, "\x28\xb5\x2f\xfd\x00\x90\x09\x00\x00a", "128 MiB") // A window of 256 MiB.
}

func TestUTF16ReadsLikeUTF8(t *testing.T) {
	text := strings.Repeat("plain start, é 日本 😀 \u0a0d\r\n\r\n", 12_000) + "last"
	want, err := readAll(strings.NewReader(text))
	require.NoError(t, err)
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		marked := wide("\ufeff"+text, order)
		for _, content := range []string{marked, gzipped(marked), zstded(marked)} {
			if got, err := readAll(iotest.HalfReader(strings.NewReader(content))); err != nil || !slices.Equal(got, want) {
				t.Errorf("%q: got %d lines and %v", content[:20], len(got), err)
			}
		}
		wantFailed(t, wide(text, order), "no byte order mark")
		wantFailed(t, zstded(wide(text, order)), "no byte order mark")
		got, err := readAll(iotest.OneByteReader(strings.NewReader(wide("\ufeff日", order))))
		require.NoError(t, err)
		require.Equal(t, []string{"日"}, got)
	}
}

func TestNextRawKeepsBlankLines(t *testing.T) {
	for compression, pack := range map[string]func(string) string{"": strings.Clone, lines.Gzip: gzipped, lines.Zstd: zstded} {
		r, err := lines.NewReader(iotest.OneByteReader(strings.NewReader(pack("past the magic bytes\r\n\r\n \nb\r\rc\n\r\n"))), lines.Encoding{})
		require.NoError(t, err)
		require.Equal(t, compression, r.Compression())
		for _, want := range []string{"past the magic bytes", "", " ", "b", "", "c", ""} {
			line, err := r.NextRaw()
			require.NoError(t, err)
			require.Equal(t, want, string(line))
		}
		_, err = r.NextRaw()
		require.Equal(t, io.EOF, err)
		r.Close()
	}
}

func TestSetLimit(t *testing.T) {
	const limit = lines.MaxBytes + 1<<20
	long := strings.Repeat("x", limit)
	r, err := lines.NewReader(strings.NewReader(long+"\n"+long+"x"), lines.Encoding{})
	require.NoError(t, err)
	defer r.Close()
	r.SetLimit(limit)
	line, err := r.Next()
	require.NoError(t, err)
	require.Equal(t, limit, len(line))
	_, err = r.Next()
	require.ErrorContains(t, err, "17 MiB")
}

func TestIsUTF16(t *testing.T) {
	for content, want := range map[string]bool{
		"":                                 false,
		"plain":                            false,
		"\ufeffmarked":                     false,
		"\xffnot UTF-8":                    false,
		wide("\ufeffab", binary.BigEndian): true,
		wide("\ufeff日本", binary.LittleEndian): true,
	} {
		r, err := lines.NewReader(strings.NewReader(content), lines.Encoding{})
		require.NoError(t, err)
		require.Equal(t, want, r.IsUTF16(), "%q", content)
		r.Close()
	}
}
