package store

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

const (
	maxSingleCopy = 5 << 30
	copyPartSize  = 1 << 30
	maxParts      = 10_000
	abortTimeout  = 30 * time.Second
)

// Copy copies an object inside S3, replacing any at to. It returns ErrNotFound if from is absent.
func (s *S3) Copy(ctx context.Context, from, to string) error {
	return s.CopyAs(ctx, from, to, "")
}

// CopyAs is Copy into a storage class. With "", that is S3's default.
func (s *S3) CopyAs(ctx context.Context, from, to, class string) error {
	put := s.putInput(to, nil)
	put.StorageClass = types.StorageClass(class)
	return s.copyObject(ctx, from, put, maxSingleCopy, copyPartSize)
}

func (s *S3) copyObject(ctx context.Context, from string, put *s3.PutObjectInput, maxSingle, partSize int64) error {
	head, err := s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &s.bucket, Key: aws.String(s.root + from)})
	if err == nil {
		err = s.copyVersion(ctx, s.copySource(from), head, put, maxSingle, partSize)
	}
	return s.explainCopy(from, err)
}

// CopyFrom copies an object of any bucket inside S3, if it is still as it was listed. The copy has none of its tags.
func (s *S3) CopyFrom(ctx context.Context, from *S3, o Object, to string) error {
	listed := &s3.HeadObjectOutput{ContentLength: &o.Size, ETag: aws.String(`"` + o.etag() + `"`)}
	return from.explainCopy(o.Key, s.copyVersion(ctx, from.copySource(o.Key), listed, s.putInput(to, nil), maxSingleCopy, copyPartSize))
}

func (s *S3) copyVersion(ctx context.Context, source *string, head *s3.HeadObjectOutput, put *s3.PutObjectInput, maxSingle, partSize int64) error {
	if aws.ToInt64(head.ContentLength) > maxSingle {
		return s.copyParts(ctx, source, head, put, partSize)
	}
	_, err := s.client.CopyObject(ctx, &s3.CopyObjectInput{
		Bucket: put.Bucket, Key: put.Key, CopySource: source, CopySourceIfMatch: head.ETag,
		ServerSideEncryption: put.ServerSideEncryption, SSEKMSKeyId: put.SSEKMSKeyId, StorageClass: put.StorageClass,
		TaggingDirective: types.TaggingDirectiveReplace, // A tag could set off a lifecycle rule, and needs more permissions.
	})
	return err
}

func (s *S3) explainCopy(from string, err error) error {
	switch {
	case err == nil:
		return nil
	case isMissingKey(err) && errorCode(err) != "NoSuchUpload":
		return fmt.Errorf("%s: %w", s.URL(from), ErrNotFound)
	}
	return s.explain("copy", from, err)
}

// copySource encodes a key for the header, which the SDK sends as it is. S3 would read a bare + as a space.
func (s *S3) copySource(key string) *string {
	return aws.String(s.bucket + "/" + strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(s.root+key)))
}

func (s *S3) copyParts(ctx context.Context, source *string, head *s3.HeadObjectOutput, put *s3.PutObjectInput, partSize int64) (err error) {
	upload, err := s.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{
		Bucket: put.Bucket, Key: put.Key, ContentType: head.ContentType, Metadata: head.Metadata,
		ServerSideEncryption: put.ServerSideEncryption, SSEKMSKeyId: put.SSEKMSKeyId, StorageClass: put.StorageClass,
	})
	if err != nil {
		return err
	}
	defer func() {
		if err != nil { // Parts that stay are billed, and no listing shows them.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
			defer cancel()
			abort := &s3.AbortMultipartUploadInput{Bucket: put.Bucket, Key: put.Key, UploadId: upload.UploadId}
			_, abortErr := s.client.AbortMultipartUpload(ctx, abort)
			err = errors.Join(err, abortErr)
		}
	}()
	size := aws.ToInt64(head.ContentLength)
	partSize = max(partSize, size/maxParts+1)
	var parts []types.CompletedPart
	for start := int64(0); start < size; start += partSize {
		number := aws.Int32(int32(len(parts) + 1))
		out, err := s.client.UploadPartCopy(ctx, &s3.UploadPartCopyInput{
			Bucket: put.Bucket, Key: put.Key, UploadId: upload.UploadId, PartNumber: number,
			CopySource:        source,
			CopySourceIfMatch: head.ETag, // Parts of two versions must not mix.
			CopySourceRange:   aws.String(fmt.Sprintf("bytes=%d-%d", start, min(start+partSize, size)-1)),
		})
		if err != nil {
			return err
		}
		if out.CopyPartResult == nil {
			return errors.New("S3 did not confirm a part")
		}
		parts = append(parts, types.CompletedPart{PartNumber: number, ETag: out.CopyPartResult.ETag})
	}
	_, err = s.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: put.Bucket, Key: put.Key, UploadId: upload.UploadId, MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
	})
	return err
}
