package lines

import (
	"bytes"
	"errors"
	"regexp"

	"github.com/daybook/daybook/internal/fault"
)

// The values of Reader.Compression, besides "" for none.
const (
	Gzip  = "gzip"
	Zstd  = "zstd"
	Bzip2 = "bzip2"
)

const magicBytes = 16 // Enough to tell every kind of content below.

// ErrParquet is in the error for a Parquet file, which has no lines.
var ErrParquet = errors.New("the data is Parquet, not text")

// unsupported is content that would otherwise be stored as rows of garbage.
var unsupported = []struct{ magic, what, fix string }{
	{"\xff\xfe\x00\x00", "UTF-32 text", "save it as UTF-8"},
	{"\x00\x00\xfe\xff", "UTF-32 text", "save it as UTF-8"},
	{"PK\x03\x04", "a zip archive or an Excel workbook", "unpack it, or save it as CSV"},
	{"\xfd7zXZ\x00", "compressed with xz", recompress},
	{"\x04\x22\x4d\x18", "compressed with lz4", recompress},
	{"\x02\x21\x4c\x18", "compressed with lz4", recompress},
	{"\xff\x06\x00\x00sNaPpY", "compressed with snappy", recompress},
	{"\x82SNAPPY\x00", "compressed with snappy", recompress},
}

var alternatingZeros = regexp.MustCompile(`^\x00?(?:[\t-~]\x00){4}`)

const recompress = "decompress it, or use gzip, zstd or bzip2"

func compressionOf(start []byte) string {
	switch {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return Gzip
	case bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd")),
		len(start) >= 4 && start[0]&0xf0 == 0x50 && string(start[1:4]) == "\x2a\x4d\x18": // A skippable frame.
		return Zstd
	case len(start) >= 10 && string(start[:3]) == "BZh" && (string(start[4:10]) == "1AY&SY" || string(start[4:10]) == "\x17rE8P\x90"):
		return Bzip2 // With the start of a block or of the end, since text may start with BZh too.
	}
	return ""
}

// refuseUnsupported looks at the start of content that has been decompressed.
func refuseUnsupported(start []byte, isUTF16 bool) error {
	refuse := func(what, fix string) error {
		return fault.New(fault.Failed, "the data is %s, which is not supported: %s", what, fix)
	}
	for _, kind := range unsupported {
		if bytes.HasPrefix(start, []byte(kind.magic)) {
			return refuse(kind.what, kind.fix)
		}
	}
	switch {
	case compressionOf(start) != "": // It was not seen behind a long run of empty gzip members.
		return refuse("compressed again behind empty data", "decompress it once")
	case !isUTF16 && alternatingZeros.Match(start):
		return refuse("UTF-16 with no byte order mark", "save it as UTF-8, or set encoding to utf-16le or utf-16be")
	case bytes.HasPrefix(start, []byte("PAR1\x15")): // With the first byte of Thrift, since text may start with PAR1 too.
		return fault.New(fault.Failed, "%w: set format: parquet", ErrParquet)
	}
	return nil
}
