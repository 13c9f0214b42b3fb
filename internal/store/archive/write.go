package archive

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/daybook/daybook/internal/store"
)

const (
	// frameBytes is how much of the tar a frame takes before the next member starts another.
	// An object of that size or more has a frame to itself.
	frameBytes  = 4 << 20
	windowBytes = 4 << 20
)

// A writer makes one file. The same objects always give the same bytes.
type writer struct {
	file    *counter
	digest  hash.Hash // Of the file.
	encoder *zstd.Encoder
	frame   *counter // What the open frame holds of the tar.
	tar     *tar.Writer

	members []*Member
	open    int   // The first of them in the open frame.
	frameAt int64 // Where that starts in the file.
}

func newWriter(to io.Writer) (w *writer, err error) {
	w = &writer{digest: sha256.New()}
	w.file = &counter{Writer: io.MultiWriter(to, w.digest)}
	w.encoder, err = zstd.NewWriter(w.file,
		zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(windowBytes))
	w.frame = &counter{Writer: w.encoder}
	w.tar = tar.NewWriter(w.frame)
	return w, err
}

func (w *writer) add(o store.Object, content io.Reader) error {
	if w.frame.bytes >= frameBytes || w.frame.bytes > 0 && o.Size >= frameBytes {
		if err := w.endFrame(); err != nil {
			return err
		}
		w.encoder.Reset(w.file)
	}
	header := &tar.Header{Typeflag: tar.TypeReg, Name: o.Key, Size: o.Size, Mode: 0o644, ModTime: o.Modified.Truncate(time.Second)}
	if err := w.tar.WriteHeader(header); err != nil {
		return err
	}
	m := &Member{Key: o.Key, Size: o.Size, Version: o.Version, Modified: o.Modified.UTC(), Offset: w.frame.bytes}
	hash := sha256.New()
	if _, err := io.Copy(w.tar, io.TeeReader(content, hash)); err != nil {
		return err
	}
	m.SHA256, w.members = hex.EncodeToString(hash.Sum(nil)), append(w.members, m)
	return w.tar.Flush() // It fails for an object that ended early.
}

func (w *writer) endFrame() error {
	if err := w.encoder.Close(); err != nil {
		return err
	}
	for _, m := range w.members[w.open:] {
		m.Frame, m.FrameSize = w.frameAt, w.file.bytes-w.frameAt
	}
	w.open, w.frameAt, w.frame.bytes = len(w.members), w.file.bytes, 0
	return nil
}

// finish ends the file, and returns the name that its content gives it.
func (w *writer) finish() (name string, err error) {
	err = errors.Join(w.tar.Close(), w.endFrame())
	return hex.EncodeToString(w.digest.Sum(nil)[:16]), err
}

// A counter counts what is written through it.
type counter struct {
	io.Writer
	bytes int64
}

func (c *counter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	c.bytes += int64(n)
	return n, err
}
