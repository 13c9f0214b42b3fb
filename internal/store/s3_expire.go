package store

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

const (
	maxTags     = 10 // S3's limit for an object.
	undoTimeout = time.Minute
)

// ErrTagsFull means that an object has no room for another tag.
var ErrTagsFull = errors.New("it has as many tags as S3 allows")

// DeleteUnchanged implements Expirer. It names no version, so a versioned bucket gets a delete marker:
// deleting the version itself would bring an older one back as the object.
func (s *S3) DeleteUnchanged(ctx context.Context, o Object) error {
	// Not every server that speaks S3 honours If-Match on a delete.
	if _, err := s.versionIfUnchanged(ctx, o); err != nil {
		return err
	}
	_, err := s.client.DeleteObject(ctx, &s3.DeleteObjectInput{
		Bucket: &s.bucket, Key: aws.String(s.root + o.Key), IfMatch: aws.String(`"` + o.etag() + `"`),
	})
	return s.explainCondition("delete", o.Key, err)
}

// TagUnchanged adds a tag to the object's own if it is still as it was listed. Otherwise it returns
// ErrChanged or ErrNotFound. Tagging takes no condition, so it names the version that it checked.
// Where there are no versions, it checks again afterwards and takes the tag off an object that came between.
func (s *S3) TagUnchanged(ctx context.Context, o Object, name, value string) error {
	version, err := s.versionIfUnchanged(ctx, o)
	if err != nil {
		return err
	}
	tags, _, err := s.otherTags(ctx, o.Key, version, name)
	if err != nil {
		return err
	}
	if len(tags) >= maxTags {
		return fmt.Errorf("%s: %w", s.URL(o.Key), ErrTagsFull)
	}
	err = s.putTags(ctx, o.Key, version, append(tags, types.Tag{Key: &name, Value: &value}))
	if version != nil {
		return err
	}
	// Even a call that failed or was cancelled may have set the tag.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
	defer cancel()
	if _, changed := s.versionIfUnchanged(ctx, o); changed != nil {
		if err := s.Untag(ctx, o.Key, name); err != nil {
			return fmt.Errorf("the tag %s may be on an object that is not proven: %w", name, err)
		}
		return changed
	}
	return err
}

// Untag takes one tag off an object, if it is there and has it.
func (s *S3) Untag(ctx context.Context, key, name string) error {
	tags, had, err := s.otherTags(ctx, key, nil, name)
	switch {
	case err != nil || !had:
	case len(tags) > 0:
		err = s.putTags(ctx, key, nil, tags)
	default:
		_, err = s.client.DeleteObjectTagging(ctx, &s3.DeleteObjectTaggingInput{Bucket: &s.bucket, Key: aws.String(s.root + key)})
		err = s.explainCondition("untag", key, err)
	}
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// versionIfUnchanged returns the object's version id, or nil if it has none that an overwrite would leave alone.
func (s *S3) versionIfUnchanged(ctx context.Context, o Object) (*string, error) {
	head, err := s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &s.bucket, Key: aws.String(s.root + o.Key)})
	if err != nil {
		return nil, s.explainCondition("check", o.Key, err)
	}
	if etagVersion(head.ETag) != o.etag() || aws.ToInt64(head.ContentLength) != o.Size {
		return nil, fmt.Errorf("%s: %w", s.URL(o.Key), ErrChanged)
	}
	if id := aws.ToString(head.VersionId); id == "" || id == "null" {
		return nil, nil
	}
	return head.VersionId, nil
}

func (s *S3) otherTags(ctx context.Context, key string, version *string, name string) (others []types.Tag, had bool, err error) {
	out, err := s.client.GetObjectTagging(ctx, &s3.GetObjectTaggingInput{Bucket: &s.bucket, Key: aws.String(s.root + key), VersionId: version})
	if err != nil {
		return nil, false, s.explainCondition("read the tags of", key, err)
	}
	others = slices.DeleteFunc(slices.Clone(out.TagSet), func(tag types.Tag) bool { return aws.ToString(tag.Key) == name })
	return others, len(others) < len(out.TagSet), nil
}

func (s *S3) putTags(ctx context.Context, key string, version *string, tags []types.Tag) error {
	_, err := s.client.PutObjectTagging(ctx, &s3.PutObjectTaggingInput{
		Bucket: &s.bucket, Key: aws.String(s.root + key), VersionId: version, Tagging: &types.Tagging{TagSet: tags},
	})
	return s.explainCondition("tag", key, err)
}

func (s *S3) explainCondition(verb, key string, err error) error {
	switch status := httpStatus(err); {
	case err == nil:
		return nil
	case status == http.StatusPreconditionFailed, status == http.StatusConflict:
		return fmt.Errorf("%s: %w", s.URL(key), ErrChanged)
	case isMissingKey(err):
		return fmt.Errorf("%s: %w", s.URL(key), ErrNotFound)
	}
	return s.explain(verb, key, err)
}
