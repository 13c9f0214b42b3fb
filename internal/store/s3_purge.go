package store

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/daybook/daybook/internal/fault"
)

// Purge removes for good all that lies under a prefix: objects, their old versions, and the parts of unfinished uploads.
// It fails if an old version stays whose key mustGo picks. Those of other keys go if S3 allows it.
func (s *S3) Purge(ctx context.Context, prefix string, mustGo func(key string) bool) error {
	if err := s.abortUploads(ctx, prefix); err != nil {
		return err
	}
	if err := RemoveAll(ctx, s, prefix); err != nil {
		return err
	}
	if _, _, err := s.RemoveOldVersions(ctx, prefix, func(OldVersion) bool { return true }); err == nil || fault.Classify(err).Retryable() {
		return err
	}
	_, _, err := s.RemoveOldVersions(ctx, prefix, func(version OldVersion) bool { return mustGo(version.Key) })
	return err
}

// Hidden returns the keys under a prefix that have an old version or an unfinished upload. No listing of objects shows those.
func (s *S3) Hidden(ctx context.Context, prefix string) (keys []string, err error) {
	uploads, err := s.uploads(ctx, prefix)
	if err != nil {
		return nil, err
	}
	for _, upload := range uploads {
		keys = append(keys, strings.TrimPrefix(aws.ToString(upload.Key), s.root))
	}
	versions, err := s.listVersions(ctx, prefix)
	for _, version := range versions.old {
		keys = append(keys, version.Key)
	}
	return keys, err
}

// abortUploads ends the multipart uploads of dead processes. Their parts are billed, and no listing of objects shows them.
func (s *S3) abortUploads(ctx context.Context, prefix string) error {
	uploads, err := s.uploads(ctx, prefix)
	if err != nil {
		return err
	}
	for _, upload := range uploads {
		_, err := s.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &s.bucket, Key: upload.Key, UploadId: upload.UploadId})
		if err != nil && errorCode(err) != "NoSuchUpload" {
			return s.explain("abort an upload under", prefix, err)
		}
	}
	return nil
}

func (s *S3) uploads(ctx context.Context, prefix string) (uploads []types.MultipartUpload, _ error) {
	pages := s3.NewListMultipartUploadsPaginator(s.client, &s3.ListMultipartUploadsInput{Bucket: &s.bucket, Prefix: aws.String(s.root + prefix)})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, s.explain("list the uploads under", prefix, err)
		}
		uploads = append(uploads, page.Uploads...)
	}
	return uploads, nil
}
