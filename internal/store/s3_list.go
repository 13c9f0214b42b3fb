package store

import (
	"context"
	"errors"
	"iter"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

var errNoToken = errors.New("the server cut the listing short and gave no way to continue it")

// List implements Store. When a page ends among unwanted keys, the next one starts after them all.
func (s *S3) List(ctx context.Context, prefix string, skip Skip) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		fail := func(err error) { yield(Object{}, s.explain("list", prefix, err)) }
		in := s.listInput(prefix)
		in.OptionalObjectAttributes = []types.OptionalObjectAttributes{types.OptionalObjectAttributesRestoreStatus}
		for {
			countListing(ctx)
			page, err := s.client.ListObjectsV2(ctx, in)
			if err != nil {
				fail(err)
				return
			}
			var key, unwanted string
			for _, item := range page.Contents {
				if key, err = s.listedKey(page.EncodingType, item.Key); err != nil {
					fail(err)
					return
				}
				if skip != nil {
					unwanted = skip(key)
				}
				isMarker := key == "" || strings.HasSuffix(key, "/")
				if unwanted == "" && !isMarker && !yield(listedObject(key, item), nil) {
					return
				}
			}
			switch {
			case !aws.ToBool(page.IsTruncated):
				return
			case unwanted != "" && utf8.ValidString(unwanted):
				// S3 sorts by UTF-8 bytes. The max keeps a key that holds the highest rune from coming round again.
				in.StartAfter = aws.String(s.root + max(key, unwanted+string(utf8.MaxRune)))
				in.ContinuationToken = nil
			case aws.ToString(page.NextContinuationToken) == "":
				fail(errNoToken)
				return
			default:
				in.StartAfter, in.ContinuationToken = nil, page.NextContinuationToken
			}
		}
	}
}

// Folders implements Store.
func (s *S3) Folders(ctx context.Context, folder string) ([]string, error) {
	in := s.listInput(folder)
	in.Delimiter = aws.String("/")
	var names []string
	for pages := s3.NewListObjectsV2Paginator(s.client, in); pages.HasMorePages(); {
		countListing(ctx)
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, s.explain("list", folder, err)
		}
		for _, common := range page.CommonPrefixes {
			key, err := s.listedKey(page.EncodingType, common.Prefix)
			if err != nil {
				return nil, s.explain("list", folder, err)
			}
			if name := strings.TrimSuffix(strings.TrimPrefix(key, folder), "/"); name != "" {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names) // S3 sorts with the slash, which puts a-b/ before a/.
	return slices.Compact(names), nil
}

// listInput asks for encoded keys, because XML cannot carry every character that a key can.
func (s *S3) listInput(prefix string) *s3.ListObjectsV2Input {
	return &s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: aws.String(s.root + prefix), EncodingType: types.EncodingTypeUrl}
}

func (s *S3) listedKey(encoding types.EncodingType, listed *string) (key string, err error) {
	key = aws.ToString(listed)
	if encoding == types.EncodingTypeUrl { // Not every server that speaks S3 honours the request.
		key, err = url.QueryUnescape(key)
	}
	return strings.TrimPrefix(key, s.root), err
}

func listedObject(key string, item types.Object) Object {
	cold := item.StorageClass == types.ObjectStorageClassGlacier || item.StorageClass == types.ObjectStorageClassDeepArchive
	restored := item.RestoreStatus != nil && item.RestoreStatus.RestoreExpiryDate != nil
	return Object{
		Key:      key,
		Size:     aws.ToInt64(item.Size),
		Version:  etagVersion(item.ETag),
		Modified: aws.ToTime(item.LastModified),
		Archived: cold && !restored,
	}
}

type listingsKey struct{}

// CountListings returns a context under which each request that lists S3 adds one to the count.
func CountListings(ctx context.Context, count *atomic.Int64) context.Context {
	return context.WithValue(ctx, listingsKey{}, count)
}

func countListing(ctx context.Context) {
	if count, ok := ctx.Value(listingsKey{}).(*atomic.Int64); ok {
		count.Add(1)
	}
}
