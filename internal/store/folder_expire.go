package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// DeleteUnchanged implements Expirer. It returns ErrLinked for a key that is, or passes through, a symbolic link.
func (f *Folder) DeleteUnchanged(ctx context.Context, o Object) error {
	path, err := f.path(ctx, o.Key)
	if err != nil {
		return err
	}
	// A Root cannot be left, even by a link that appears after the check.
	root, err := os.OpenRoot(f.root)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	info, err := statUnlinked(root, o.Key)
	switch {
	case err != nil:
	case !isAsListed(info, o):
		err = ErrChanged
	default:
		err = root.Remove(o.Key)
	}
	if isAbsent(err) {
		err = ErrNotFound
	}
	if err != nil {
		return fmt.Errorf("delete %s: %w", path, err)
	}
	return nil
}

func isAsListed(info fs.FileInfo, o Object) bool {
	return info.Mode().IsRegular() && info.Size() == o.Size && strconv.FormatInt(info.ModTime().UnixNano(), 10) == o.Version
}

// OpenListed implements Expirer. A file can change while it is open, so each read checks it again.
func (f *Folder) OpenListed(ctx context.Context, o Object) (io.ReadCloser, error) {
	body, err := f.Open(ctx, o.Key)
	if err != nil {
		return nil, err
	}
	file := listedFile{body.(*os.File), o} // Open gives the file itself.
	if err := file.check(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

type listedFile struct {
	file   *os.File
	listed Object
}

func (l listedFile) Read(p []byte) (int, error) {
	n, err := l.file.Read(p)
	if changed := l.check(); changed != nil {
		return 0, changed
	}
	return n, err
}

func (l listedFile) Close() error { return l.file.Close() }

func (l listedFile) check() error {
	info, err := l.file.Stat()
	if err == nil && !isAsListed(info, l.listed) {
		return changedSinceListed(l.file.Name())
	}
	return err
}

func statUnlinked(root *os.Root, key string) (info fs.FileInfo, err error) {
	end := -1
	for name := range strings.SplitSeq(key, "/") {
		end += len(name) + 1
		if info, err = root.Lstat(key[:end]); err != nil {
			return nil, err
		}
		if info.Mode().Type() == fs.ModeSymlink {
			return nil, ErrLinked
		}
	}
	return info, nil
}

// ErrLinked means that a key reaches its file through a symbolic link.
var ErrLinked = errors.New("it is reached through a symbolic link")

// Expirer is a Store that can read and remove an object on a condition.
type Expirer interface {
	Store
	// OpenListed is Open for an object that must still be as it was listed. If it is not, the error is Stale and wraps ErrChanged.
	OpenListed(ctx context.Context, o Object) (io.ReadCloser, error)
	// DeleteUnchanged removes the object if it is still as it was listed. Otherwise it returns ErrChanged or ErrNotFound.
	DeleteUnchanged(ctx context.Context, o Object) error
}
