// Package lines cuts a log object into records exactly as Trino's text reader and RegexSerDe do.
//
// A line's checksum is part of its row's identity on every engine, so these rules can never change.
package lines

import (
	"bytes"
	"io"
	"io/fs"
	"runtime"
	"sync"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/text/transform"

	"github.com/daybook/daybook/internal/fault"
)

// MaxBytes is the length of the longest line that is read, without its line end, unless SetLimit says otherwise.
const MaxBytes = 16 << 20

const (
	windowBytes = 256 << 10
	// keptBytes is how far a window may have grown and still be handed on. A CloudTrail file is one long line.
	keptBytes = 4 << 20
)

// Checksum returns the line_checksum of a line that Next returned.
func Checksum(line []byte) int64 {
	return int64(xxhash.Sum64(line))
}

// buffers is what one Reader hands to the next, so that a tiny object costs no large allocation.
type buffers struct {
	content content
	window  []byte
}

var pool = sync.Pool{New: func() any { return &buffers{window: make([]byte, windowBytes)} }}

// Reader reads the lines of one object. It is not safe for concurrent use.
type Reader struct {
	pooled           *buffers
	text             *content
	compression      string
	decoder          transform.Transformer
	lfBytes, crBytes string // In the encoding.
	limit            int
	reserved         bool   // It holds longText.
	afterCR          bool   // The last line ended in a CR, to which an LF may belong.
	buf              []byte // Text read so far; buf[start:] has not been returned yet.
	start            int
	lf, cr           int    // No LF, or CR, lies between start and here. This keeps the search linear.
	seam             []byte // Unless it is nil, a line also ends after its first byte.
	seamless         int    // So many bytes from start on begin no seam.
	line             Line   // The last that was returned.
	decoded          []byte
	err              error // What follows buf: nil for more text, io.EOF or a failure.
}

// NewReader reads r, which is plain, or in gzip, zstd or bzip2 up to MaxLayers deep.
// A byte order mark of UTF-8 or UTF-16 overrides the encoding.
//
// Damaged or unsupported content is a fault.Failed error, from here or from Next, to which the
// caller adds the object's name. Errors of r itself are returned unchanged.
func NewReader(r io.Reader, encoding Encoding) (*Reader, error) {
	pooled := pool.Get().(*buffers)
	reader := &Reader{pooled: pooled, buf: pooled.window[:0], limit: MaxBytes}
	if err := reader.begin(r, encoding); err != nil {
		reader.Close()
		return nil, err
	}
	return reader, nil
}

func (r *Reader) begin(src io.Reader, encoding Encoding) (err error) {
	if r.text, err = r.pooled.content.unwrap(src); err != nil {
		return err
	}
	r.compression = r.pooled.content.compression
	if err := r.fillStart(); err != nil {
		return err
	}
	start := r.buf[:min(len(r.buf), magicBytes)]
	encoding, r.start = encoding.cutMark(start)
	r.line.encoding, r.decoder = &encoding, encoding.decoder()
	r.lfBytes, r.crBytes = encoding.lineEnds()
	return refuseUnsupported(start, r.IsUTF16())
}

// fillStart reads enough to tell what the content is.
func (r *Reader) fillStart() error {
	for len(r.buf) < magicBytes && r.err == nil {
		r.fill()
	}
	if len(r.buf) < magicBytes && !IsEnd(r.err) {
		return r.err
	}
	return nil
}

// Compression returns Gzip, Zstd, Bzip2 or "", as the outermost layer shows.
func (r *Reader) Compression() string { return r.compression }

// IsUTF16 reports whether the object's text is UTF-16. Its lines are returned as UTF-8 all the same.
func (r *Reader) IsUTF16() bool { return len(r.lfBytes) > 1 }

// Line returns the line that Next or NextRaw last gave, with its bytes. It is valid as long as that.
func (r *Reader) Line() *Line { return &r.line }

// SetLimit sets the length of the longest line from here on, in place of MaxBytes.
func (r *Reader) SetLimit(maxBytes int) { r.limit = maxBytes }

// SetSeam makes a line also end after the first byte of that text, for records that are written with no line end between them.
func (r *Reader) SetSeam(seam string) { r.seam = []byte(seam) }

// toSeam returns the start of the unread line up to its first seam, or nil.
func (r *Reader) toSeam(line []byte) []byte {
	if r.seam == nil || r.IsUTF16() {
		return nil
	}
	if i := bytes.Index(line[r.seamless:], r.seam); i >= 0 {
		return line[: r.seamless+i+1 : r.seamless+i+1]
	}
	r.seamless = max(0, len(line)-len(r.seam))
	return nil
}

// Next returns the next line that is not blank, as valid UTF-8 without its line end, or io.EOF.
// The slice is valid until the next call of Next or Close.
//
// The checksum of compressed data comes last, so the lines can be trusted only once io.EOF has been returned.
func (r *Reader) Next() ([]byte, error) {
	for {
		if line, err := r.NextRaw(); err != nil || !IsBlank(line) {
			return line, err
		}
	}
}

// NextRaw is like Next, but returns blank lines too. CRLF is one line end.
func (r *Reader) NextRaw() ([]byte, error) {
	unit := len(r.lfBytes)
	for r.pooled != nil {
		if r.afterCR && r.start+unit <= len(r.buf) {
			r.afterCR = false
			if string(r.buf[r.start:r.start+unit]) == r.lfBytes {
				r.start += unit
			}
		}
		r.lf, r.cr = r.find(r.lfBytes, r.lf), r.find(r.crBytes, r.cr)
		end := min(r.lf, r.cr)
		line := r.buf[r.start:end:end]
		piece := r.toSeam(line)
		if piece != nil {
			line = piece
		}
		switch {
		case len(line)/unit > r.limit:
			return nil, fault.New(fault.Failed,
				"a line is longer than the limit of %d MiB: check that this is a log with one record per line", r.limit>>20)
		case piece != nil:
			r.start += len(piece)
		case end < len(r.buf):
			r.start, r.afterCR = end+unit, end == r.cr
		case r.err == nil:
			r.fill()
			continue
		case len(line) > 0 && IsEnd(r.err):
			r.start = end
		default:
			return nil, r.err
		}
		r.seamless = 0
		return r.decode(line)
	}
	return nil, fs.ErrClosed
}

// decode goes line by line, not over the stream, so that each line's own bytes are at hand.
func (r *Reader) decode(raw []byte) (_ []byte, err error) {
	l := &r.line
	if l.encoding.codec == nil && utf8.Valid(raw) {
		l.Text, l.raw, l.invalid = raw, nil, false
		return raw, nil
	}
	if r.decoded, _, err = transform.Append(r.decoder, r.decoded[:0], raw); err != nil {
		return nil, fault.New(fault.Failed, "a line cannot be read as %s (%s): correct encoding", l.encoding.name, err.Error())
	}
	l.Text, l.raw, l.invalid = r.decoded, raw, l.encoding.lost(raw, r.decoded)
	return l.Text, nil
}

// Close gives the Reader's buffers to the next one. It leaves the underlying reader open.
func (r *Reader) Close() {
	if r.pooled != nil {
		r.pooled.content.release()
		pool.Put(r.pooled)
	}
	reserved := r.reserved
	*r = Reader{}
	if reserved {
		runtime.GC() // Or the collector would let the heap grow to several times this one's text.
		longText.Release(1)
	}
}

// find returns the index of the first unread line end of that kind at or after from, or len(r.buf).
func (r *Reader) find(end string, from int) int {
	from = max(from, r.start)
	if len(end) > 1 {
		for i := from - (from-r.start)%2; i+1 < len(r.buf); i += 2 {
			if r.buf[i] == end[0] && r.buf[i+1] == end[1] {
				return i
			}
		}
	} else if i := bytes.IndexByte(r.buf[from:], end[0]); i >= 0 {
		return from + i
	}
	return len(r.buf)
}

// fill reads more text behind the unfinished line, making room first if need be.
func (r *Reader) fill() {
	if len(r.buf) == cap(r.buf) {
		room := r.buf[:0]
		if r.start == 0 {
			most := (r.limit + 1) * max(1, len(r.lfBytes))
			size := min(2*cap(r.buf), most)
			r.Reserve(size)
			if r.reserved {
				size = most // Each further doubling would leave a long copy behind.
			}
			room = make([]byte, 0, size)
			if size <= keptBytes {
				r.pooled.window = room
			}
		}
		r.buf = append(room, r.buf[r.start:]...)
		r.start, r.lf, r.cr = 0, r.lf-r.start, r.cr-r.start
	}
	var n int
	n, r.err = r.text.Read(r.buf[len(r.buf):cap(r.buf)])
	r.buf = r.buf[:len(r.buf)+n]
}

// IsBlank reports whether a line has only spaces and tabs.
func IsBlank(line []byte) bool {
	for _, c := range line {
		if c != ' ' && c != '\t' {
			return false
		}
	}
	return true
}

// IsEnd tells a clean end from a failure that wraps io.EOF, as a dropped connection's does.
func IsEnd(err error) bool {
	return err == io.EOF //nolint:errorlint // Only the bare value means a clean end.
}
