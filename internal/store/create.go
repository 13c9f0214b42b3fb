package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/daybook/daybook/internal/fault"
)

var (
	// ErrExists means that something has the key already.
	ErrExists = errors.New("it exists already")
	// ErrUnfitKey means that a key could lead out of the root, or that the root's kind of store cannot have it.
	ErrUnfitKey = errors.New("cannot be a name")
)

// Creator is a Store that can add an object without ever replacing one.
type Creator interface {
	Store
	// CheckFree returns ErrExists, ErrUnfitKey or ErrLinked if Create would, before any content is fetched for it.
	CheckFree(ctx context.Context, key string) error
	// Create is Upload if nothing has the object's key.
	Create(ctx context.Context, o Object, fill func(io.Writer) error) error
}

// checkKey refuses "..". S3 takes it for text, but some proxies and other servers resolve it.
func (s *S3) checkKey(key string) error {
	if slices.Contains(strings.Split(key, "/"), "..") {
		return fmt.Errorf("%q %w under %s", key, ErrUnfitKey, s.URL(""))
	}
	return nil
}

// CheckFree implements Creator.
func (s *S3) CheckFree(ctx context.Context, key string) error {
	if err := s.checkKey(key); err != nil {
		return err
	}
	switch _, err := s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &s.bucket, Key: new(s.root + key)}); {
	case err == nil:
		return fmt.Errorf("%s: %w", s.URL(key), ErrExists)
	case isMissingKey(err):
		return nil
	default:
		return s.explain("check", key, err)
	}
}

// Create implements Creator. S3 sets the modification time itself.
func (s *S3) Create(ctx context.Context, o Object, fill func(io.Writer) error) error {
	if err := s.checkKey(o.Key); err != nil {
		return err
	}
	err := s.upload(ctx, o.Key, new("*"), fill)
	switch httpStatus(err) {
	case http.StatusPreconditionFailed:
		return fmt.Errorf("%s: %w", s.URL(o.Key), ErrExists)
	case http.StatusConflict:
		return fault.New(fault.Contended, "something else is writing %s: run again", s.URL(o.Key))
	}
	return err
}

// CheckFree implements Creator. It returns ErrLinked for a key that is, or passes through, a symbolic link.
func (f *Folder) CheckFree(ctx context.Context, key string) error {
	return f.ifFree(ctx, key, func(*os.Root) error { return nil })
}

func (f *Folder) ifFree(ctx context.Context, key string, do func(*os.Root) error) error {
	if _, err := f.path(ctx, key); err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("%q %w under %s", key, ErrUnfitKey, f.root))
	}
	if err := MkdirAll(f.root); err != nil {
		return err
	}
	// A Root cannot be left, even by a link that appears after the check.
	root, err := os.OpenRoot(f.root)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	switch _, err = statUnlinked(root, key); {
	case err == nil, errors.Is(err, syscall.ENOTDIR):
		err = ErrExists
	case errors.Is(err, fs.ErrNotExist):
		err = do(root)
	}
	switch {
	case errors.Is(err, syscall.ENAMETOOLONG):
		return fmt.Errorf("%q %w under %s", key, ErrUnfitKey, f.root)
	case err != nil:
		return fmt.Errorf("create %s: %w", f.URL(key), err)
	}
	return nil
}

// Create implements Creator, and gives the file the object's modification time.
func (f *Folder) Create(ctx context.Context, o Object, fill func(io.Writer) error) error {
	if err := f.ifFree(ctx, o.Key, func(root *os.Root) error { return createIn(root, o, fill) }); err != nil {
		return err
	}
	for dir := path.Dir(o.Key); ; dir = path.Dir(dir) { // Any of them may be new.
		if err := SyncDir(f.URL(dir)); err != nil || dir == "." {
			return err
		}
	}
}

// createIn publishes a finished file with a hard link, which unlike a rename fails if the name is taken.
func createIn(root *os.Root, o Object, fill func(io.Writer) error) error {
	dir := path.Dir(o.Key)
	if err := root.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	temp := path.Join(dir, tempPrefix+rand.Text())
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer func() { _ = root.Remove(temp) }() // Listings pass over it if it stays.
	if err = fill(file); err == nil {
		err = errors.Join(root.Chtimes(temp, o.Modified, o.Modified), file.Sync())
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	switch err := root.Link(temp, o.Key); {
	case errors.Is(err, fs.ErrExist):
		return ErrExists
	case errors.Is(err, fs.ErrPermission), errors.Is(err, errors.ErrUnsupported):
		return fault.New(fault.Failed, "%w: choose a folder on a file system that has hard links", err)
	default:
		return err
	}
}
