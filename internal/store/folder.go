package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/daybook/daybook/internal/fault"
)

// A Folder's own files, which are not objects.
const (
	tempPrefix = ".daybook-tmp-"
	lockName   = ".daybook-lock"
)

const lockPoll = 2 * time.Millisecond

// Folder is a Store in the local file system.
type Folder struct {
	root string
}

var _ Store = (*Folder)(nil)

// NewFolder returns the store at root, which the first write creates.
func NewFolder(root string) *Folder {
	if abs, err := filepath.Abs(root); err == nil {
		root = abs
	}
	return &Folder{root: root}
}

// URL implements Store.
func (f *Folder) URL(key string) string {
	return filepath.Join(f.root, key)
}

// path returns where a key lies, or an error if that is not below the root.
func (f *Folder) path(ctx context.Context, key string) (string, error) {
	for segment := range strings.SplitSeq(key, "/") {
		if segment == "" || segment == "." || segment == ".." {
			return "", fault.New(fault.Usage, "%q is not a key under %s: give a relative path without empty, . or .. parts", key, f.root)
		}
	}
	return f.URL(key), ctx.Err()
}

// Open implements Store.
func (f *Folder) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	path, err := f.path(ctx, key)
	if err != nil {
		return nil, err
	}
	// Without O_NONBLOCK, opening a FIFO waits for a writer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if isAbsent(err) {
		return nil, fmt.Errorf("%s: %w", path, ErrNotFound)
	}
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file: %w", path, ErrNotFound)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Get implements Store. The version is a hash of the content, since two writes can share a modification time.
func (f *Folder) Get(ctx context.Context, key string) ([]byte, string, error) {
	file, err := f.Open(ctx, key)
	if err != nil {
		return nil, "", err
	}
	data, err := io.ReadAll(file)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, "", err
	}
	return data, contentVersion(data), nil
}

// Put implements Store.
func (f *Folder) Put(ctx context.Context, key string, data []byte) error {
	return f.Upload(ctx, key, func(to io.Writer) error {
		_, err := to.Write(data)
		return err
	})
}

// Upload implements Store.
func (f *Folder) Upload(ctx context.Context, key string, fill func(io.Writer) error) error {
	path, err := f.path(ctx, key)
	if err != nil {
		return err
	}
	if err = MkdirAll(filepath.Dir(path)); err == nil {
		err = replaceFile(path, fill)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// Swap implements Store. It excludes other Swaps only, so a key that is swapped must never be Put.
func (f *Folder) Swap(ctx context.Context, key string, data []byte, version string) (string, error) {
	path, err := f.path(ctx, key)
	if err != nil {
		return "", err
	}
	if err := MkdirAll(filepath.Dir(path)); err != nil {
		return "", fmt.Errorf("write %s: %w", path, err)
	}
	// The object cannot be its own lock, because each write replaces its inode.
	// NFS grants an exclusive lock only on a file that is open for writing.
	lock := flock.New(filepath.Join(filepath.Dir(path), lockName), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return "", fmt.Errorf("lock %s: %w", path, err)
	}
	defer func() { _ = lock.Close() }()

	_, current, err := f.Get(ctx, key)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return "", err
	}
	if current != version {
		return "", fmt.Errorf("%s: %w", path, ErrChanged)
	}
	if err := f.Put(ctx, key, data); err != nil {
		return "", err
	}
	return contentVersion(data), nil
}

// Delete implements Store. Emptied folders stay, since a writer may be about to use them.
func (f *Folder) Delete(ctx context.Context, keys ...string) error {
	var dirs []string
	for _, key := range keys {
		path, err := f.path(ctx, key)
		if err != nil {
			return err
		}
		if err := os.Remove(path); err == nil {
			dirs = append(dirs, filepath.Dir(path))
		} else if !isAbsent(err) {
			return err
		}
	}
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		if err := SyncDir(dir); err != nil && !isAbsent(err) {
			return err
		}
	}
	return nil
}

func contentVersion(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Move implements Store with a rename.
func (f *Folder) Move(_ context.Context, from, to string) error {
	source, target := filepath.FromSlash(f.URL(from)), filepath.FromSlash(f.URL(to))
	if err := MkdirAll(filepath.Dir(target)); err != nil {
		return err
	}
	switch err := os.Rename(source, target); {
	case errors.Is(err, fs.ErrNotExist):
		if _, err := os.Stat(target); err != nil {
			return fmt.Errorf("%s: %w", source, ErrNotFound)
		}
	case err != nil:
		return &fs.PathError{Op: "rename", Path: target, Err: errors.Unwrap(err)}
	}
	return SyncDir(filepath.Dir(target))
}

// Tail implements Store.
func (f *Folder) Tail(ctx context.Context, key string, n int64) (data []byte, err error) {
	body, err := f.Open(ctx, key)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, body.Close()) }()
	file := body.(io.ReadSeeker) // Open gives the file itself.
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = file.Seek(max(0, size-n), io.SeekStart)
	}
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(file, n))
}

// Range implements Store.
func (f *Folder) Range(ctx context.Context, key string, offset, n int64) (data []byte, err error) {
	body, err := f.Open(ctx, key)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, body.Close()) }()
	data = make([]byte, n)
	if _, err = body.(io.ReaderAt).ReadAt(data, offset); errors.Is(err, io.EOF) { // Open gives the file itself.
		return nil, fmt.Errorf("%s: %w", f.URL(key), ErrShort)
	}
	return data, err
}
