package lines_test

import (
	"encoding/base64"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/source/lines"
)

// Go cannot write bzip2. These are what the bzip2 command makes of two lines, and of none.
var (
	bzipped, _      = base64.StdEncoding.DecodeString("QlpoOTFBWSZTWWdi1I0AAALBgAAQDyGcACAAIgBpkIBppolWFgPG1vi7kinChIM7FqRo")
	bzippedEmpty, _ = base64.StdEncoding.DecodeString("QlpoORdyRThQkAAAAAA=")
)

func TestEachLayerOfCompressionIsRead(t *testing.T) {
	const text = "first\nsecond\n"
	for i, content := range []string{
		gzipped(gzipped(text)), gzipped(gzipped("first\nse") + gzipped("cond\n")), gzipped(zstded(gzipped(text))),
		string(bzipped), string(bzippedEmpty) + string(bzipped), gzipped(string(bzipped)),
	} {
		got, err := readAll(iotest.OneByteReader(strings.NewReader(content)))
		require.NoError(t, err, i)
		require.Equal(t, []string{"first", "second"}, got, i)
	}
	wantFailed(t, gzipped(gzipped(gzipped(gzipped(text)))), "more than 3 times")
}

func TestACutInAnyLayerIsNoCleanEnd(t *testing.T) {
	inner := gzipped("first\nsecond\n")
	for cut := 2; cut < len(inner); cut++ {
		wantFailed(t, gzipped(inner[:cut]), "gzip")
	}
	for outer, cut := gzipped(inner), 2; cut < len(outer); cut++ {
		wantFailed(t, outer[:cut], "gzip")
	}
	for cut := 10; cut < len(bzipped); cut++ {
		wantFailed(t, string(bzipped[:cut]), "bzip2")
	}
	wantFailed(t, string(bzipped)+"B", "bzip2")
}

func TestASeamEndsALineWhereverAReadEnds(t *testing.T) {
	r, err := lines.NewReader(iotest.OneByteReader(strings.NewReader(strings.Repeat("{ab}", 9)+"{x}\r\n{ab}")), lines.Encoding{})
	require.NoError(t, err)
	defer r.Close()
	r.SetSeam("}{ab")
	r.SetLimit(12)
	var got string
	for line, err := r.Next(); !lines.IsEnd(err); line, err = r.Next() {
		require.NoError(t, err)
		got += string(line) + " "
	}
	require.Equal(t, strings.Repeat("{ab} ", 8)+"{ab}{x} {ab} ", got)
}
