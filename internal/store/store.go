// Package store reads and writes objects under one root: a folder, or a prefix in S3.
package store

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

var (
	// ErrNotFound means that no object has the key.
	ErrNotFound = errors.New("no such object")
	// ErrChanged means that the object is not at the version that the caller named.
	ErrChanged = errors.New("the object has changed")
	// ErrShort means that the object ends before the bytes that were asked for.
	ErrShort = errors.New("the object is shorter than was recorded")
	// ErrCold means that the object is in a storage class from which it must be thawed first.
	ErrCold = errors.New("is archived in Glacier and cannot be read")
)

// Object describes one stored object.
type Object struct {
	Key      string // Relative to the root, with forward slashes.
	Size     int64
	Version  string // Changes when the content does: the ETag in S3, the modification time in a folder.
	ETag     string // Set only if Version has been replaced by the time.
	Modified time.Time
	Archived bool   // In a Glacier class and not restored, so it cannot be read.
	AliasOf  string // The file's own key, when Key reaches it through a symbolic link and both lie under the root.
}

// EntryError is a listing's failure at one link or folder. The listing goes on if the caller does.
type EntryError struct {
	Key string // A folder's key ends in a slash.
	Err error
}

func (e *EntryError) Error() string { return e.Err.Error() }
func (e *EntryError) Unwrap() error { return e.Err }

// Skip lets a listing pass over keys cheaply. Given a key, or a folder with its trailing slash,
// it returns a prefix of it under which nothing is wanted, or "" to keep it.
type Skip func(key string) (unwanted string)

// Store is a root of objects. Errors name the object by its URL.
type Store interface {
	// URL returns the key's full name: s3://bucket/prefix/key, or an absolute path.
	URL(key string) string

	// List yields the objects whose key starts with prefix, which need not end at a slash, in no
	// set order. Folder markers are not objects. A prefix that holds nothing is no error. skip may be nil.
	List(ctx context.Context, prefix string, skip Skip) iter.Seq2[Object, error]

	// Folders returns the sorted names, without slashes, of the folders directly in folder,
	// which is "" or ends in a slash.
	Folders(ctx context.Context, folder string) ([]string, error)

	// Page returns the first entries directly in folder that come after a key, or after "", in one request.
	Page(ctx context.Context, folder, after string) (Page, error)

	// Open streams an object as it is now, or returns ErrNotFound.
	Open(ctx context.Context, key string) (io.ReadCloser, error)

	// Tail returns the last n bytes of an object, or all of a shorter one, or ErrNotFound.
	Tail(ctx context.Context, key string, n int64) ([]byte, error)

	// Range returns exactly n bytes of an object, of which there must be some, or ErrNotFound or ErrShort.
	Range(ctx context.Context, key string, offset, n int64) ([]byte, error)

	// Get returns a small object and the version to give to Swap, or ErrNotFound.
	Get(ctx context.Context, key string) (data []byte, version string, err error)

	// Put stores an object durably. Readers see all of it or none.
	Put(ctx context.Context, key string, data []byte) error

	// Upload is Put for an object of any size, which fill writes. If fill fails, nothing is stored and its error is returned.
	Upload(ctx context.Context, key string, fill func(io.Writer) error) error

	// Swap is Put if the object is still at the version that Get or Swap returned, or is absent
	// when version is "". Otherwise it returns ErrChanged. It is atomic across processes.
	Swap(ctx context.Context, key string, data []byte, version string) (newVersion string, err error)

	// Move gives an object another key. It succeeds if another caller has already moved it,
	// and is ErrNotFound if neither key exists.
	Move(ctx context.Context, from, to string) error

	// Delete removes objects. One that is already gone is no error.
	Delete(ctx context.Context, keys ...string) error
}

// New returns the store at a folder or an S3 prefix. A folder has no use for the session or the key.
func New(session aws.Config, url, kmsKey string) (Store, error) {
	if IsS3(url) {
		return NewS3(session, url, kmsKey)
	}
	return NewFolder(url), nil
}

// SizeOf returns the bytes that the objects hold together.
func SizeOf(objects []Object) (bytes int64) {
	for _, o := range objects {
		bytes += o.Size
	}
	return bytes
}

// KeysOf returns the objects' keys.
func KeysOf(objects []Object) []string {
	keys := make([]string, len(objects))
	for i, o := range objects {
		keys[i] = o.Key
	}
	return keys
}

// Split parts objects, in order, into those that have none of the keys and those that have one.
func Split(objects []Object, keys []string) (others, named []Object) {
	keys = slices.Sorted(slices.Values(keys))
	for _, o := range objects {
		if _, found := slices.BinarySearch(keys, o.Key); found {
			named = append(named, o)
		} else {
			others = append(others, o)
		}
	}
	return others, named
}
