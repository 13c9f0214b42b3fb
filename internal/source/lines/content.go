package lines

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/daybook/daybook/internal/fault"
)

// content reads an object's text, decompressing it if need be. It can be opened again and again.
type content struct {
	source      source
	buffered    *bufio.Reader
	gzip        gzip.Reader
	zstd        *zstd.Decoder
	frames      zstdFrames
	bzip2       io.Reader
	compression string
	inner       *content // It reads what this one has decompressed, which may be compressed too.
}

// MaxLayers is how many times an object may have been compressed. CloudWatch Logs and Firehose each do it once.
const MaxLayers = 3

// unwrap opens each layer of compression, and returns the content that has none.
func (c *content) unwrap(r io.Reader) (*content, error) {
	for layers := 0; ; layers++ {
		if err := c.open(r); err != nil || c.compression == "" {
			return c, err
		}
		if layers == MaxLayers {
			return nil, fault.New(fault.Failed, "the data is compressed more than %d times over: decompress it", MaxLayers)
		}
		if c.inner == nil {
			c.inner = new(content)
		}
		r, c = c, c.inner
	}
}

func (c *content) open(r io.Reader) error {
	if c.buffered == nil {
		c.buffered = bufio.NewReaderSize(nil, 64<<10)
	}
	c.source = source{reader: r}
	c.buffered.Reset(&c.source)
	magic, _ := c.buffered.Peek(magicBytes) // The source repeats its error to the next read.
	switch c.compression = compressionOf(magic); c.compression {
	case Gzip:
		return c.nextMember()
	case Zstd:
		return c.openZstd()
	case Bzip2:
		c.bzip2 = bzip2.NewReader(c.buffered)
	}
	return nil
}

func (c *content) release() {
	for ; c != nil; c = c.inner {
		c.source, c.bzip2 = source{}, nil
	}
}

func (c *content) Read(p []byte) (int, error) {
	switch c.compression {
	case Gzip:
		return c.readGzip(p)
	case Zstd:
		return c.readZstd(p)
	case Bzip2:
		n, err := c.bzip2.Read(p)
		if err != nil && !IsEnd(err) {
			err = c.explain(err)
		}
		return n, err
	}
	return c.buffered.Read(p)
}

func (c *content) readGzip(p []byte) (int, error) {
	n, err := c.gzip.Read(p)
	if IsEnd(err) {
		return n, c.nextMember()
	}
	if err != nil {
		return n, c.explain(err)
	}
	return n, nil
}

// nextMember moves on to the next gzip member. Only the end of the source between two members is
// a clean end; the library's own multistream mode also takes a cut inside a header for one.
func (c *content) nextMember() error {
	if _, err := c.buffered.Peek(1); err != nil {
		return err
	}
	if err := c.gzip.Reset(c.buffered); err != nil {
		return c.explain(err)
	}
	c.gzip.Multistream(false)
	return nil
}

// explain says whose fault a decompression error is: the source's, or the data's.
// It does not wrap err, which would read as a network failure if it were an unexpected EOF.
func (c *content) explain(err error) error {
	const fix = "replace it with an intact copy"
	switch {
	case c.source.err != nil && !IsEnd(c.source.err):
		return c.source.err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return fault.New(fault.Failed, "the %s data is truncated, or ends in stray bytes: %s", c.compression, fix)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fault.New(fault.Failed, "the zstd data needs a window above the limit of %d MiB: compress it again without --long",
			maxZstdWindow>>20)
	case errors.Is(err, gzip.ErrHeader), errors.Is(err, zstd.ErrMagicMismatch):
		return fault.New(fault.Failed, "the %s data has a corrupt header, or ends in stray bytes: %s", c.compression, fix)
	default:
		return fault.New(fault.Failed, "the %s data is corrupt (%s): %s", c.compression, err.Error(), fix)
	}
}

// source remembers the first error of the underlying reader, and repeats it.
type source struct {
	reader io.Reader
	err    error
}

func (s *source) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.reader.Read(p)
	}
	return n, s.err
}
