package archive

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/klauspost/compress/zstd"

	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/store"
)

const (
	bytesPerRequest = 8 << 20
	cachedFrames    = 8
)

// Read streams an object that Find knows. The last of its bytes come only if all have the SHA-256 that was taken
// when it was packed. Objects that are read in the order of their keys share their requests.
func (d *Day) Read(ctx context.Context, o store.Object) (io.ReadCloser, error) {
	m := d.Find(o)
	switch {
	case m == nil:
		return nil, fault.New(fault.Stale, "%s is no longer in the archive %s", o.Key, d.Folder())
	case m.File.Cold() || m.File.listed.Key == "":
		return nil, m.File.Trouble
	case m.Offset < 0 || m.Size < 0:
		return nil, d.damage(m.File, errMisplaced)
	case m.Size >= frameBytes:
		return d.stream(ctx, m)
	}
	frame, err := d.frames.get(frameID{m.File, m.Frame}, func() ([]byte, error) { return d.readFrame(ctx, m) })
	if m.Offset > int64(len(frame))-m.Size { // What comes before a frame's damage may still be whole.
		return nil, cmp.Or(err, d.damage(m.File, errMisplaced))
	}
	content := frame[m.Offset:][:m.Size]
	if sum := sha256.Sum256(content); hex.EncodeToString(sum[:]) != m.SHA256 {
		return nil, d.damage(m.File, otherContent(m))
	}
	return io.NopCloser(bytes.NewReader(content)), nil
}

var errMisplaced = errors.New("its objects are not where its index says")

func otherContent(m *Member) error { return fmt.Errorf("%q has another SHA-256", m.Key) }

func (d *Day) readFrame(ctx context.Context, m *Member) ([]byte, error) {
	from := d.section(ctx, m.File, m.Frame, m.FrameSize)
	decoder, err := newDecoder(from)
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	frame, err := io.ReadAll(io.LimitReader(decoder, 3*frameBytes)) // A frame of small objects has less.
	return frame, from.explain(err)
}

// stream reads an object that has a frame to itself.
func (d *Day) stream(ctx context.Context, m *Member) (io.ReadCloser, error) {
	from := d.section(ctx, m.File, m.Frame, m.FrameSize)
	decoder, err := newDecoder(from)
	if err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, decoder, m.Offset); err != nil {
		decoder.Close()
		return nil, from.explain(err)
	}
	return &checkedReader{ReadCloser: decoder.IOReadCloser(), from: from, member: m, left: m.Size, hash: sha256.New()}, nil
}

func newDecoder(from io.Reader) (*zstd.Decoder, error) {
	return zstd.NewReader(from, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(windowBytes))
}

// A checkedReader ends with its member, and fails instead if that has other content than was packed.
type checkedReader struct {
	io.ReadCloser
	from   *section
	member *Member
	left   int64
	hash   hash.Hash
	err    error
}

func (r *checkedReader) Read(p []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	n, err := r.ReadCloser.Read(p[:min(int64(len(p)), r.left)])
	r.hash.Write(p[:n])
	r.left -= int64(n)
	switch {
	case r.left > 0:
		r.err = r.from.explain(err)
	case hex.EncodeToString(r.hash.Sum(nil)) == r.member.SHA256:
		r.err = io.EOF
	default:
		n, r.err = 0, r.from.explain(otherContent(r.member))
	}
	return n, r.err
}

// Check reads a whole file once, as tar would, and compares it with its index. What is wrong with the file
// becomes its Trouble. The error is for what says nothing of the file, such as a lost connection.
func (d *Day) Check(ctx context.Context, f *File) error {
	if f.checked || f.Trouble != nil {
		return nil //nolint:nilerr // The caller reads the trouble from the file.
	}
	err := d.compare(ctx, f)
	if err != nil && !errors.Is(err, store.ErrCold) && fault.Classify(err) != fault.Mismatch {
		return err
	}
	f.checked, f.Trouble = true, err
	return nil
}

func (d *Day) compare(ctx context.Context, f *File) error {
	from := d.section(ctx, f, 0, f.size())
	decoder, err := newDecoder(nil)
	if err != nil {
		return err
	}
	defer decoder.Close()
	var at int64
	for left := f.Members; len(left) > 0; {
		first, n := left[0], 0
		for n < len(left) && left[n].Frame == at && left[n].FrameSize == first.FrameSize {
			n++
		}
		if n == 0 {
			return from.explain(errMisplaced)
		}
		if err := decoder.Reset(io.LimitReader(from, first.FrameSize)); err != nil {
			return from.explain(err)
		}
		if err := compareFrame(decoder, left[:n]); err != nil {
			return from.explain(err)
		}
		at, left = at+first.FrameSize, left[n:]
	}
	return nil
}

func compareFrame(frame io.Reader, members []*Member) error {
	position := &counter{Writer: io.Discard}
	entries := tar.NewReader(io.TeeReader(frame, position))
	for _, m := range members {
		header, err := entries.Next()
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) { // Nothing is written under that name here.
			return err
		}
		if header.Name != m.Key || header.Size != m.Size || position.bytes != m.Offset {
			return errMisplaced
		}
		hash := sha256.New()
		if _, err := io.Copy(hash, entries); err != nil {
			return err
		}
		if hex.EncodeToString(hash.Sum(nil)) != m.SHA256 {
			return otherContent(m)
		}
	}
	if _, err := entries.Next(); !errors.Is(err, io.EOF) {
		return cmp.Or(err, errMisplaced)
	}
	_, err := io.Copy(io.Discard, frame) // The frame's checksum is at its end.
	return err
}

// A section reads a part of a file in ranged requests, so that no connection waits for a slow reader.
type section struct {
	fetch   func(at, n int64) ([]byte, error)
	day     *Day
	file    *File
	at, end int64
	fetched []byte
	err     error // The store's.
}

func (d *Day) section(ctx context.Context, f *File, at, size int64) *section {
	fetch := func(at, n int64) ([]byte, error) {
		spend(ctx, d.store, cost.Gets(1))
		return d.store.Range(ctx, f.key+fileSuffix, at, n)
	}
	return &section{fetch: fetch, day: d, file: f, at: at, end: min(at+size, f.listed.Size)}
}

func (s *section) Read(p []byte) (int, error) {
	if len(s.fetched) == 0 {
		if s.at >= s.end {
			return 0, io.EOF
		}
		if s.fetched, s.err = s.fetch(s.at, min(s.end-s.at, bytesPerRequest)); s.err != nil {
			return 0, s.err
		}
		s.at += int64(len(s.fetched))
	}
	n := copy(p, s.fetched)
	s.fetched = s.fetched[n:]
	return n, nil
}

// explain says of a failure to decode the section whether it is the store's or the file's.
func (s *section) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(s.err, store.ErrCold): // No listing shows Intelligent-Tiering's cold tiers.
		return s.day.cold(s.file)
	case errors.Is(s.err, store.ErrNotFound), errors.Is(s.err, store.ErrShort):
		return fault.New(fault.Contended, "%s changed while it was being read: run again", s.day.URL(s.file))
	case s.err != nil:
		return s.err
	}
	return s.day.damage(s.file, err)
}

type frameID struct {
	file *File
	at   int64
}

// frameCache keeps the last few frames of small objects, and lets their readers share one request.
type frameCache struct {
	frames *lru.Cache[frameID, func() ([]byte, error)]
}

func newFrameCache() *frameCache {
	frames, _ := lru.New[frameID, func() ([]byte, error)](cachedFrames) // It fails only for a size below 1.
	return &frameCache{frames}
}

func (c *frameCache) get(id frameID, read func() ([]byte, error)) ([]byte, error) {
	once := sync.OnceValues(read)
	if earlier, found, _ := c.frames.PeekOrAdd(id, once); found {
		once = earlier
	}
	frame, err := once()
	if err != nil && fault.Classify(err) != fault.Mismatch {
		c.frames.Remove(id)
	}
	return frame, err
}
