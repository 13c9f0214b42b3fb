package source

import (
	"context"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/store"
)

const headersAtOnce = 32

// Headers reads the start of each object, or a Parquet file's footer, unless it has lately. An object with no lines has a nil header.
func (s *Source) Headers(ctx context.Context, objects []Object) ([]*format.Header, error) {
	headers := make([]*format.Header, len(objects))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(headersAtOnce)
	for i, o := range objects {
		id := peekKey{o.Key, o.Version, o.Size}
		var known bool
		headers[i], known = s.headers.Get(id)
		if known || o.Size == 0 {
			continue
		}
		group.Go(func() (err error) {
			if headers[i], err = s.header(ctx, o); err == nil {
				s.headers.Add(id, headers[i])
			}
			return err
		})
	}
	return headers, group.Wait()
}

// BeyondQueries divides the objects into those of which Athena would misread something, as far as their headers tell, and the rest.
func (s *Source) BeyondQueries(ctx context.Context, objects []Object) (beyond, rest []Object, _ error) {
	if s.Format.Encoding.Name() != "" || s.Format.HasEnvelope() || s.Format.HasRivalKeys() || !s.Format.Style().IsPlain() {
		return objects, nil, nil
	}
	headers := make([]*format.Header, len(objects))
	if s.Format.Parquet || s.Format.HasForms() {
		var err error
		if headers, err = s.Headers(ctx, objects); err != nil {
			return nil, nil, err
		}
	}
	for i, h := range headers {
		_, isPacked := objects[i].Unpacked()
		if isPacked || s.Format.IsOtherForm(h) || h != nil && slices.ContainsFunc(h.Parquet, format.ParquetField.BeyondQueries) {
			beyond = append(beyond, objects[i])
		} else {
			rest = append(rest, objects[i])
		}
	}
	return beyond, rest, nil
}

func (s *Source) header(ctx context.Context, o Object) (h *format.Header, err error) {
	if s.Format.Parquet {
		return s.parquetHeader(ctx, o)
	}
	err = s.open(ctx, o, s.asItIs, func(body io.Reader) (err error) {
		h, err = s.Format.ReadHeader(body)
		return err
	})
	return h, err
}

func (s *Source) parquetHeader(ctx context.Context, o Object) (*format.Header, error) {
	if o.Archived {
		return nil, store.Archived(s.shown(o.Key))
	}
	var fromStore error
	h, err := format.ParquetHeader(func(n int64) (end []byte, _ error) {
		end, fromStore = s.store.Tail(ctx, o.Key, n)
		return end, fromStore
	})
	switch {
	case fromStore != nil:
		return nil, s.unreadable(o.Key, fromStore)
	case err != nil:
		return nil, s.badContent(o.Key, err)
	}
	return h, nil
}
