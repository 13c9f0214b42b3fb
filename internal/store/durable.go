package store

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// SyncDir makes the creations, renames and removals in a folder survive a power cut.
func SyncDir(path string) error {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	err = dir.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // Some network and FUSE file systems have no way to sync a folder.
	}
	return errors.Join(err, dir.Close())
}

// MkdirAll creates a folder and its missing parents so that they survive a power cut.
func MkdirAll(path string) error {
	path = filepath.Clean(path)
	if isDir(path) {
		return nil
	}
	parent := filepath.Dir(path)
	if parent != path {
		if err := MkdirAll(parent); err != nil {
			return err
		}
	}
	if err := os.Mkdir(path, 0o777); err != nil && !isDir(path) {
		if errors.Is(err, fs.ErrExist) {
			return &fs.PathError{Op: "mkdir", Path: path, Err: syscall.ENOTDIR}
		}
		return err
	}
	return SyncDir(parent)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// replaceFile writes beside path and renames, so that a crash leaves the old content or the new.
func replaceFile(path string, fill func(io.Writer) error) error {
	dir := filepath.Dir(path)
	temp := filepath.Join(dir, tempPrefix+rand.Text())
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	ahead := &syncingAhead{file: file}
	ahead.syncs.SetLimit(1)
	err = fill(ahead)
	if err = errors.Join(err, ahead.syncs.Wait()); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp) // Listings pass over it if it stays.
		if rename, ok := errors.AsType[*os.LinkError](err); ok {
			return &fs.PathError{Op: rename.Op, Path: path, Err: rename.Err} // The temporary name would only confuse.
		}
		return err
	}
	return SyncDir(dir)
}

// syncingAhead lets the disk work while a large file is being written, so that its last sync has little left to wait for.
type syncingAhead struct {
	file     *os.File
	unsynced int
	syncs    errgroup.Group
}

func (s *syncingAhead) Write(data []byte) (int, error) {
	const bytesPerSync = 8 << 20
	n, err := s.file.Write(data)
	if s.unsynced += n; s.unsynced >= bytesPerSync && s.syncs.TryGo(s.file.Sync) {
		s.unsynced = 0
	}
	return n, err
}
