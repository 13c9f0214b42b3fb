// Package source finds and reads the raw objects of a dataset.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"unicode"
	"unicode/utf8"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/keys"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/store/archive"
)

const linesPerCancelCheck = 1024

// Source is the raw objects of one dataset. It is safe for concurrent use, and worth keeping:
// it remembers the day of each file that it had to open to place.
type Source struct {
	Format *format.Format

	store   store.Store
	dataset *config.Dataset
	layout  *keys.Layout
	filter  filter
	peeks   *lru.Cache[peekKey, peek]
	headers *lru.Cache[peekKey, *format.Header]
	samples *lru.Cache[peekKey, []byte] // Nil unless KeepSamples was called.
	private *atomic.Bool
}

// Object is a raw log.
type Object struct {
	store.Object
	Name    string // The table's source_object: the key without a compression suffix.
	Undated bool   // Its key names no day, so the first time in it did.
	// Archive, if it is not nil, is where to read the object, which the source no longer has.
	Archive *archive.Day
}

// New returns the dataset's source, whose root is st. It reads no object.
func New(st store.Store, ds *config.Dataset) (*Source, error) {
	f, err := ds.LogFormat()
	if err != nil {
		return nil, fault.New(fault.Usage, "%w", err)
	}
	s, err := withoutFormat(st, ds)
	if err != nil {
		return nil, err
	}
	s.Format = f
	return s, nil
}

func withoutFormat(st store.Store, ds *config.Dataset) (s *Source, err error) {
	s = &Source{store: st, dataset: ds, private: new(atomic.Bool)}
	s.private.Store(ds.Rules.Masks())
	if s.layout, err = keys.Parse(ds.Layout); err != nil {
		return nil, err
	}
	if s.filter, err = newFilter(st.URL(""), ds); err != nil {
		return nil, err
	}
	if s.peeks, err = lru.New[peekKey, peek](rememberedPeeks); err != nil {
		return nil, err
	}
	if s.headers, err = lru.New[peekKey, *format.Header](rememberedPeeks); err != nil {
		return nil, err
	}
	return s, nil
}

// As returns the same objects, read in another format.
func (s *Source) As(spec format.Spec) (_ *Source, err error) {
	other := *s
	if other.Format, err = format.New(spec); err != nil {
		return nil, fault.New(fault.Failed, "%w", err)
	}
	other.headers, err = lru.New[peekKey, *format.Header](rememberedPeeks)
	return &other, err
}

// URL returns a key's full name.
func (s *Source) URL(key string) string { return s.store.URL(key) }

// Read is Records for a caller that needs only their text.
func (s *Source) Read(ctx context.Context, o Object, each func(text []byte) error) error {
	return s.Records(ctx, o, func(record format.Record) error { return each(record.Text) })
}

// anyLines frames an object whose format is not known yet.
var anyLines = &format.Format{}

// Records gives each of the object's records to each, which must not keep its text. An error from each
// is returned as it is. If the object has gone, the error wraps store.ErrNotFound.
func (s *Source) Records(ctx context.Context, o Object, each func(format.Record) error) error {
	_, err := s.Scan(ctx, o, each)
	return err
}

// Scan is Records, and also returns how many lines format.Format.Scan skipped.
// An object in S3 that is no longer as it was listed is Stale.
func (s *Source) Scan(ctx context.Context, o Object, each func(format.Record) error) (skipped int64, _ error) {
	return s.scan(ctx, o, s.asListed, each)
}

func (s *Source) scan(ctx context.Context, o Object, get opener, each func(format.Record) error) (skipped int64, _ error) {
	var own error
	err := s.open(ctx, o, get, func(body io.Reader) (err error) {
		n := 0
		skipped, err = cmp.Or(s.Format, anyLines).Scan(body, func(record format.Record) error {
			if n%linesPerCancelCheck == 0 {
				own = ctx.Err()
			}
			n++
			if own == nil {
				own = each(record)
			}
			return own
		})
		return err
	})
	return skipped, cmp.Or(own, err)
}

// open calls read with the object's bytes, and says of an error whether it is the store's or the file's.
func (s *Source) open(ctx context.Context, o Object, get opener, read func(io.Reader) error) error {
	if o.Archived {
		return store.Archived(s.shown(o.Key))
	}
	if o.Archive != nil {
		get = fromArchive
	}
	body, err := get(ctx, o)
	if err != nil {
		return s.unreadable(o.Key, err)
	}
	defer func() { _ = body.Close() }()
	watched := &watchedReader{Reader: body}
	switch err := read(watched); {
	case err == nil:
		return nil
	case watched.err != nil: // A broken connection is not a broken file.
		return s.unreadable(o.Key, watched.err)
	default:
		return s.badContent(o.Key, err)
	}
}

// QuoteNothing keeps the objects' text out of errors from now on, which end up in receipts, logs and Temporal's history.
func (s *Source) QuoteNothing() { s.private.Store(true) }

func (s *Source) badContent(key string, err error) error {
	if s.private.Load() {
		err = errors.New(fault.WithoutQuotes(err.Error()))
	}
	return fault.New(fault.Failed, "%s: %w (to leave the file out, add it to exclude)", s.shown(key), err)
}

var errEnough = errors.New("enough records")

// recordsWhile gives records to more until it returns false.
func (s *Source) recordsWhile(ctx context.Context, o Object, more func(format.Record) bool) error {
	_, err := s.scan(ctx, o, s.asSample, func(record format.Record) error {
		if !more(record) {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// unreadable adds the fix to an error from the store.
func (s *Source) unreadable(key string, err error) error {
	switch {
	case errors.Is(err, store.ErrNotFound):
		return fmt.Errorf("%w; it went after it was listed, so run again", err)
	case errors.Is(err, fs.ErrPermission):
		return fault.New(fault.Failed, "%s cannot be read (%w): give this user the right to read it, or add it to exclude",
			s.shown(key), fs.ErrPermission)
	case strings.Contains(err.Error(), s.URL(key)):
		return err
	}
	return fmt.Errorf("read %s: %w", s.shown(key), err)
}

// isLasting reports whether err is a fact about one object, and not about the moment.
func isLasting(ctx context.Context, err error) bool {
	return ctx.Err() == nil && (errors.Is(err, store.ErrNotFound) || fault.Classify(err) == fault.Failed)
}

// CheckRoot refuses a folder that is not there, which a listing would show as empty.
// S3 reports a missing bucket itself, and a dataset of a user's own tables has the root "".
func CheckRoot(root string) error {
	if root == "" || store.IsS3(root) {
		return nil
	}
	info, err := os.Stat(root)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return fault.New(fault.Usage, "the source %s does not exist: set source to the folder that holds the logs", quotedIfOdd(root))
	case err == nil && !info.IsDir():
		return fault.New(fault.Usage, "the source %s is a file: set source to the folder that holds it", quotedIfOdd(root))
	}
	return err
}

func (s *Source) checkRoot() error {
	err := CheckRoot(s.URL(""))
	if _, fromDisk := errors.AsType[*fs.PathError](err); fromDisk {
		return s.unreadable("", err)
	}
	return err
}

// shown returns a key's URL for a message.
func (s *Source) shown(key string) string { return quotedIfOdd(s.URL(key)) }

// quotedIfOdd quotes a URL that a terminal would act on or garble.
func quotedIfOdd(url string) string {
	if !utf8.ValidString(url) || strings.ContainsFunc(url, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return strconv.Quote(url)
	}
	return url
}

// NewObject gives a stored object its name.
func NewObject(o store.Object) Object {
	name := o.Key
	for _, suffix := range []string{".gz", ".gzip", ".zst"} {
		if cut := len(name) - len(suffix); cut > 0 && strings.EqualFold(name[cut:], suffix) {
			return Object{Object: o, Name: name[:cut]}
		}
	}
	return Object{Object: o, Name: name}
}

// watchedReader keeps the store's own error apart from what a decompressor makes of it.
type watchedReader struct {
	io.Reader
	err error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // A dropped connection's error wraps io.EOF, and is no clean end.
		w.err = err
	}
	return n, err
}

// Store returns the store that holds the objects.
func (s *Source) Store() store.Store { return s.store }
