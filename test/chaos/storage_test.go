//go:build rig

package chaos

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/daybook/daybook/test/rig"
)

// storage is where a trial's raw objects and warehouse lie, as the harness reaches them: past all faults.
type storage interface {
	url(key string) string
	put(ctx context.Context, key string, data []byte) error
	// get gives fs.ErrNotExist for a key that has no object.
	get(ctx context.Context, key string) ([]byte, error)
	// list returns the keys below a folder.
	list(ctx context.Context, folder string) ([]string, error)
	// kept is list with the keys of old versions and of unfinished uploads.
	kept(ctx context.Context, folder string) ([]string, error)
	// contents returns the bytes of each file below a folder, and of each old version.
	contents(ctx context.Context, folder string) (map[string][]byte, error)
}

// keyOf also takes a URL with a scheme in front of a folder's path.
func keyOf(files storage, url string) string {
	_, key, _ := strings.Cut(url, files.url(""))
	return key
}

// A bucket never holds more than one page of keys.
type bucket struct{ *rig.Rig }

func (b bucket) url(key string) string { return b.URL(key) }

func (b bucket) put(ctx context.Context, key string, data []byte) error {
	_, err := b.S3.PutObject(ctx, &s3.PutObjectInput{Bucket: &b.Bucket, Key: &key, Body: bytes.NewReader(data)})
	return err
}

func (b bucket) get(ctx context.Context, key string) ([]byte, error) {
	return b.getVersion(ctx, key, nil)
}

func (b bucket) getVersion(ctx context.Context, key string, version *string) ([]byte, error) {
	out, err := b.S3.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.Bucket, Key: &key, VersionId: version})
	if _, absent := errors.AsType[*types.NoSuchKey](err); absent {
		return nil, fmt.Errorf("%s: %w", key, fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(out.Body)
	return data, errors.Join(err, out.Body.Close())
}

func (b bucket) list(ctx context.Context, folder string) (keys []string, _ error) {
	out, err := b.S3.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: &b.Bucket, Prefix: &folder})
	if err != nil {
		return nil, err
	}
	for _, object := range out.Contents {
		keys = append(keys, *object.Key)
	}
	return keys, nil
}

func (b bucket) kept(ctx context.Context, folder string) (keys []string, _ error) {
	versions, err := b.S3.ListObjectVersions(ctx, &s3.ListObjectVersionsInput{Bucket: &b.Bucket, Prefix: &folder})
	if err != nil {
		return nil, err
	}
	for _, version := range versions.Versions {
		keys = append(keys, *version.Key)
	}
	uploads, err := b.S3.ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{Bucket: &b.Bucket, Prefix: &folder})
	if err != nil {
		return nil, err
	}
	for _, upload := range uploads.Uploads {
		keys = append(keys, *upload.Key)
	}
	return keys, nil
}

func (b bucket) contents(ctx context.Context, folder string) (map[string][]byte, error) {
	out, err := b.S3.ListObjectVersions(ctx, &s3.ListObjectVersionsInput{Bucket: &b.Bucket, Prefix: &folder})
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, v := range out.Versions {
		name, version := *v.Key, v.VersionId
		if *v.IsLatest {
			version = nil
		} else {
			name += "?versionId=" + *version
		}
		if files[name], err = b.getVersion(ctx, *v.Key, version); unlessGone(err) != nil {
			return nil, err
		}
	}
	return files, nil
}

// unlessGone is for a file that an attempt which Temporal has given up removes after the listing.
func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (b bucket) keepVersions(ctx context.Context) error {
	_, err := b.S3.PutBucketVersioning(ctx, &s3.PutBucketVersioningInput{
		Bucket: &b.Bucket, VersioningConfiguration: &types.VersioningConfiguration{Status: types.BucketVersioningStatusEnabled},
	})
	return err
}

// A directory is the path of a local folder.
type directory string

func (d directory) url(key string) string { return string(d) + "/" + key }

func (d directory) put(_ context.Context, key string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(d.url(key)), 0o755); err != nil {
		return err
	}
	// A rename, so that nobody reads half of it.
	if err := os.WriteFile(d.url("next"), data, 0o644); err != nil {
		return err
	}
	return os.Rename(d.url("next"), d.url(key))
}

func (d directory) get(_ context.Context, key string) ([]byte, error) { return os.ReadFile(d.url(key)) }

func (d directory) list(_ context.Context, folder string) (keys []string, _ error) {
	err := filepath.WalkDir(d.url(folder), func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err == nil && !entry.IsDir() {
			keys = append(keys, keyOf(d, path))
		}
		return err
	})
	return keys, err
}

func (d directory) kept(ctx context.Context, folder string) ([]string, error) {
	return d.list(ctx, folder)
}

func (d directory) contents(ctx context.Context, folder string) (map[string][]byte, error) {
	keys, err := d.list(ctx, folder)
	files := map[string][]byte{}
	for _, key := range keys {
		data, getErr := d.get(ctx, key)
		files[key], err = data, errors.Join(err, unlessGone(getErr))
	}
	return files, err
}
