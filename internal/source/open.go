package source

import (
	"bytes"
	"context"
	"errors"
	"io"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/daybook/daybook/internal/store"
)

// An opener gets an object's bytes.
type opener func(context.Context, Object) (io.ReadCloser, error)

const (
	keptSamples    = 32
	maxSampleBytes = 1 << 20
)

// KeepSamples keeps the last few small objects in S3 that were opened to check their format or find their day,
// until each is read whole. That read then makes no request of its own. It must be called before any read.
func (s *Source) KeepSamples() (err error) {
	if store.IsS3(s.URL("")) {
		s.samples, err = lru.New[peekKey, []byte](keptSamples)
	}
	return err
}

func (s *Source) asItIs(ctx context.Context, o Object) (io.ReadCloser, error) {
	return s.store.Open(ctx, o.Key)
}

func fromArchive(ctx context.Context, o Object) (io.ReadCloser, error) {
	return o.Archive.Read(ctx, o.Object)
}

// asListed reads a file in a folder as it is, since one that is being appended to would never be as it was listed.
func (s *Source) asListed(ctx context.Context, o Object) (io.ReadCloser, error) {
	bucket, inS3 := s.store.(*store.S3)
	if !inS3 || o.Version == "" {
		return s.asItIs(ctx, o)
	}
	if s.samples != nil {
		id := peekKey{o.Key, o.Version, o.Size}
		if data, kept := s.samples.Peek(id); kept {
			s.samples.Remove(id)
			return io.NopCloser(bytes.NewReader(data)), nil
		}
	}
	return bucket.OpenListed(ctx, o.Object)
}

func (s *Source) asSample(ctx context.Context, o Object) (io.ReadCloser, error) {
	if s.samples == nil || o.Size > maxSampleBytes {
		return s.asItIs(ctx, o)
	}
	body, err := s.asListed(ctx, o)
	if errors.Is(err, store.ErrChanged) { // Any version will do for a sample, but it must not be kept as the listed one.
		return s.asItIs(ctx, o)
	}
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(body)
	if err := errors.Join(err, body.Close()); err != nil {
		return nil, err
	}
	s.samples.Add(peekKey{o.Key, o.Version, o.Size}, data)
	return io.NopCloser(bytes.NewReader(data)), nil
}
