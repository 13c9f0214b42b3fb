package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	transfertypes "github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/daybook/daybook/internal/fault"
)

// An upload holds one part more than it sends at once in memory.
const (
	uploadPartSize = 8 << 20
	partsAtOnce    = 4
)

// UploadRequests returns how many requests Upload makes in S3 for so many bytes.
func UploadRequests(size int64) int {
	if size < uploadPartSize {
		return 1
	}
	return 2 + int((size+uploadPartSize-1)/uploadPartSize)
}

// patiently is for the calls of which a batch makes thousands. One that fails has the whole batch read again,
// so it waits out a SlowDown for longer than other calls do.
func patiently(o *s3.Options) {
	const attempts, longestWait = 8, 4 * time.Second
	o.Retryer = retry.AddWithMaxBackoffDelay(retry.AddWithMaxAttempts(o.Retryer, attempts), longestWait)
}

// OpenListed implements Expirer.
func (s *S3) OpenListed(ctx context.Context, o Object) (io.ReadCloser, error) {
	var in s3.GetObjectInput
	if o.hasETag() {
		in.IfMatch = aws.String(`"` + o.etag() + `"`)
	}
	out, err := s.get(ctx, o.Key, in, patiently)
	if httpStatus(err) == http.StatusPreconditionFailed {
		return nil, changedSinceListed(s.URL(o.Key))
	}
	if err != nil {
		return nil, err
	}
	if !o.hasETag() && (timeVersion(aws.ToTime(out.LastModified)) != o.Version || aws.ToInt64(out.ContentLength) != o.Size) {
		_ = out.Body.Close() // Nothing was read.
		return nil, changedSinceListed(s.URL(o.Key))
	}
	return out.Body, nil
}

func changedSinceListed(url string) error {
	return fault.New(fault.Stale, "%s: %w since it was listed, so run again", url, ErrChanged)
}

// Range implements Store.
func (s *S3) Range(ctx context.Context, key string, offset, n int64) ([]byte, error) {
	out, err := s.get(ctx, key, s3.GetObjectInput{Range: aws.String(fmt.Sprintf("bytes=%d-%d", offset, offset+n-1))}, patiently)
	if errorCode(err) == "InvalidRange" {
		return nil, fmt.Errorf("%s: %w", s.URL(key), ErrShort)
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = out.Body.Close() }()
	if out.ContentLength != nil && *out.ContentLength < n {
		return nil, fmt.Errorf("%s: %w", s.URL(key), ErrShort)
	}
	data := make([]byte, n)
	if _, err := io.ReadFull(out.Body, data); err != nil {
		return nil, s.explain("read", key, err)
	}
	return data, nil
}

// Upload implements Store. The parts of an upload that fails are removed, and Purge removes those of a dead process.
func (s *S3) Upload(ctx context.Context, key string, fill func(io.Writer) error) error {
	return s.upload(ctx, key, nil, fill)
}

func (s *S3) upload(ctx context.Context, key string, ifNoneMatch *string, fill func(io.Writer) error) error {
	settings := s.client.Options()
	manager := transfermanager.New(s3.New(settings, patiently), func(o *transfermanager.Options) {
		o.PartSizeBytes, o.MultipartUploadThreshold, o.Concurrency = uploadPartSize, uploadPartSize, partsAtOnce
		o.RequestChecksumCalculation = settings.RequestChecksumCalculation
		o.FailTimeout = abortTimeout
	})
	put := s.putInput(key, nil)
	body, pipe := io.Pipe()
	uploaded := make(chan error, 1)
	go func() {
		_, err := manager.UploadObject(ctx, &transfermanager.UploadObjectInput{
			Bucket: put.Bucket, Key: put.Key, Body: body, IfNoneMatch: ifNoneMatch,
			ServerSideEncryption: transfertypes.ServerSideEncryption(put.ServerSideEncryption), SSEKMSKeyID: put.SSEKMSKeyId,
		})
		if err != nil {
			err = s.explain("write", key, err)
		}
		body.CloseWithError(err)
		uploaded <- err
	}()
	// Until fill has succeeded, no end of the body may pass for the file's, not even after a panic.
	defer pipe.CloseWithError(errUnfinished)
	failure := fill(pipe)
	if failure != nil {
		pipe.CloseWithError(errUnfinished)
	}
	_ = pipe.Close() // It never fails, and keeps an earlier error.
	err := <-uploaded
	if errorCode(err) == "NoSuchUpload" {
		return fault.New(fault.Transient, "%w; it was aborted, or the reply to its last request was lost", err)
	}
	if errors.Is(err, errUnfinished) {
		return failure
	}
	return cmp.Or(err, failure)
}

var errUnfinished = errors.New("the file was not finished")
