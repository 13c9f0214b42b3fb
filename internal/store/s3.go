package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/daybook/daybook/internal/fault"
)

const (
	s3Scheme      = "s3://"
	keysPerDelete = 1000
)

// Buckets made before 2018 may have capitals and underscores.
var bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// S3 is a Store under a folder of a bucket.
type S3 struct {
	client *s3.Client
	bucket string
	root   string // "" or ends in a slash.
	kmsKey string
}

var _ Store = (*S3)(nil)

// IsS3 reports whether url starts with s3://, in any letter case.
func IsS3(url string) bool {
	return len(url) >= len(s3Scheme) && strings.EqualFold(url[:len(s3Scheme)], s3Scheme)
}

// SplitS3 returns the bucket and the key of an s3:// URL. The key is text: %, ? and # mean nothing in it.
func SplitS3(url string) (bucket, key string, err error) {
	if IsS3(url) {
		bucket, key, _ = strings.Cut(url[len(s3Scheme):], "/")
		if bucketName.MatchString(bucket) {
			return bucket, key, nil
		}
	}
	return "", "", fault.New(fault.Usage, "%q names no S3 bucket: write s3://bucket/prefix", url)
}

// NewS3 returns the store at s3://bucket/prefix, taking the prefix as a folder.
// Writes use SSE-KMS with kmsKey, or the bucket's default when that is "".
func NewS3(cfg aws.Config, url, kmsKey string) (*S3, error) {
	bucket, root, err := SplitS3(url)
	if err != nil {
		return nil, err
	}
	if root != "" {
		root = withSlash(root)
	}
	client := s3.NewFromConfig(cfg, func(o *s3.Options) {
		o.UsePathStyle = o.BaseEndpoint != nil // A custom endpoint seldom has a host name per bucket.
		o.Logger = logging.Nop{}
	})
	return &S3{client: client, bucket: bucket, root: root, kmsKey: kmsKey}, nil
}

// URL implements Store.
func (s *S3) URL(key string) string {
	return s3Scheme + s.bucket + "/" + s.root + key
}

// Open implements Store.
func (s *S3) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	out, err := s.get(ctx, key, s3.GetObjectInput{})
	if err != nil {
		return nil, err
	}
	return out.Body, nil
}

// Get implements Store.
func (s *S3) Get(ctx context.Context, key string) ([]byte, string, error) {
	out, err := s.get(ctx, key, s3.GetObjectInput{})
	if err != nil {
		return nil, "", err
	}
	data, err := io.ReadAll(out.Body)
	if err := errors.Join(err, out.Body.Close()); err != nil {
		return nil, "", s.explain("read", key, err)
	}
	return data, etagVersion(out.ETag), nil
}

func (s *S3) get(ctx context.Context, key string, in s3.GetObjectInput, options ...func(*s3.Options)) (*s3.GetObjectOutput, error) {
	in.Bucket, in.Key = &s.bucket, aws.String(s.root+key)
	out, err := s.client.GetObject(ctx, &in, options...)
	switch {
	case err == nil:
		return out, nil
	case isMissingKey(err):
		return nil, fmt.Errorf("%s: %w", s.URL(key), ErrNotFound)
	}
	return nil, s.explain("read", key, err)
}

// Put implements Store.
func (s *S3) Put(ctx context.Context, key string, data []byte) error {
	if _, err := s.client.PutObject(ctx, s.putInput(key, data)); err != nil {
		return s.explain("write", key, err)
	}
	return nil
}

// Swap implements Store. If a reply is lost, the SDK's retry meets the caller's own write and
// gives ErrChanged, so that error does not prove that nothing was written.
func (s *S3) Swap(ctx context.Context, key string, data []byte, version string) (string, error) {
	in := s.putInput(key, data)
	if version == "" {
		in.IfNoneMatch = aws.String("*")
	} else {
		in.IfMatch = aws.String(`"` + version + `"`)
	}
	out, err := s.client.PutObject(ctx, in)
	switch status := httpStatus(err); {
	case err == nil:
		return etagVersion(out.ETag), nil
	case status == http.StatusPreconditionFailed, status == http.StatusConflict, isMissingKey(err):
		return "", fmt.Errorf("%s: %w", s.URL(key), ErrChanged)
	}
	return "", s.explain("write", key, err)
}

func (s *S3) putInput(key string, data []byte) *s3.PutObjectInput {
	in := &s3.PutObjectInput{Bucket: &s.bucket, Key: aws.String(s.root + key), Body: bytes.NewReader(data)}
	if s.kmsKey != "" {
		in.ServerSideEncryption = types.ServerSideEncryptionAwsKms
		in.SSEKMSKeyId = &s.kmsKey
	}
	return in
}

// Delete implements Store.
func (s *S3) Delete(ctx context.Context, keys ...string) error {
	objects := make([]types.ObjectIdentifier, len(keys))
	for i, key := range keys {
		objects[i].Key = aws.String(s.root + key)
	}
	return s.deleteAll(ctx, objects)
}

func (s *S3) deleteAll(ctx context.Context, objects []types.ObjectIdentifier) error {
	var batched []types.ObjectIdentifier
	for _, object := range objects {
		if !strings.ContainsFunc(*object.Key, unicode.IsControl) {
			batched = append(batched, object)
			continue
		}
		// A batch travels as XML, which cannot carry most control characters.
		in := &s3.DeleteObjectInput{Bucket: &s.bucket, Key: object.Key, VersionId: object.VersionId}
		if _, err := s.client.DeleteObject(ctx, in); err != nil {
			return s.explain("delete", strings.TrimPrefix(*object.Key, s.root), err)
		}
	}
	for batch := range slices.Chunk(batched, keysPerDelete) {
		out, err := s.client.DeleteObjects(ctx, &s3.DeleteObjectsInput{
			Bucket: &s.bucket,
			Delete: &types.Delete{Objects: batch, Quiet: aws.Bool(true)},
		})
		if err != nil {
			return s.explain("delete under", "", err)
		}
		for _, failure := range out.Errors { // They come inside a successful reply.
			if code := aws.ToString(failure.Code); code != "NoSuchKey" && code != "NoSuchVersion" {
				cause := &smithy.GenericAPIError{Code: code, Message: aws.ToString(failure.Message)}
				return s.explain("delete", strings.TrimPrefix(aws.ToString(failure.Key), s.root), cause)
			}
		}
	}
	return nil
}

// explain names the object in err, and the fix where only the store knows it.
func (s *S3) explain(verb, key string, err error) error {
	switch errorCode(err) {
	case "NoSuchBucket":
		return fault.New(fault.Usage, "the bucket of %s does not exist: correct its name, or create it", s.URL(key))
	case "PermanentRedirect":
		return fault.New(fault.Usage, "the bucket of %s is not in the region %q: set region to the bucket's own",
			s.URL(key), s.client.Options().Region)
	case "InvalidObjectState":
		return Archived(s.URL(key))
	case "AccessDenied", "Forbidden": // The second is a HEAD's.
		return fmt.Errorf("%s %s: %w (a Requester Pays bucket answers so too, unless daybook.yaml has requester_pays: true)",
			verb, s.URL(key), err)
	}
	return fmt.Errorf("%s %s: %w", verb, s.URL(key), err)
}

// Archived returns the error for an object that must be restored before it can be read.
func Archived(url string) error {
	return fault.New(fault.Failed, "%s %w: restore it (aws s3api restore-object), then run again", url, ErrCold)
}

func isMissingKey(err error) bool {
	return httpStatus(err) == http.StatusNotFound && errorCode(err) != "NoSuchBucket"
}

func errorCode(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return api.ErrorCode()
	}
	return ""
}

func httpStatus(err error) int {
	if response, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		return response.HTTPStatusCode()
	}
	return 0
}

func etagVersion(etag *string) string {
	return strings.Trim(aws.ToString(etag), `"`)
}

// Move implements Store with a copy and a deletion.
func (s *S3) Move(ctx context.Context, from, to string) error {
	err := s.Copy(ctx, from, to)
	if errors.Is(err, ErrNotFound) {
		for _, listErr := range s.List(ctx, to, nil) {
			return listErr
		}
	}
	if err != nil {
		return err
	}
	return s.Delete(ctx, from)
}

// Tail implements Store.
func (s *S3) Tail(ctx context.Context, key string, n int64) ([]byte, error) {
	out, err := s.get(ctx, key, s3.GetObjectInput{Range: aws.String(fmt.Sprintf("bytes=-%d", n))})
	switch {
	case errorCode(err) == "InvalidRange": // An empty object has no last byte.
		return nil, nil
	case err != nil:
		return nil, err
	}
	data, err := io.ReadAll(out.Body)
	if err := errors.Join(err, out.Body.Close()); err != nil {
		return nil, s.explain("read", key, err)
	}
	return data, nil
}
