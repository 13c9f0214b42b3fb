package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// PageSize is the most entries in a Page, as in S3.
const PageSize = 1000

// Page is some of what lies directly in a folder, in the order of keys.
type Page struct {
	Objects []Object
	Folders []string // Their keys, each with its trailing slash.
	Next    string   // Where the next page starts, or "" if this is the last.
}

// Past returns the point in a listing that follows every key with the prefix.
func Past(prefix string) string { return prefix + string(utf8.MaxRune) }

func nextAfter(key string) string {
	if strings.HasSuffix(key, "/") {
		return Past(key)
	}
	return key
}

// Page implements Store.
func (s *S3) Page(ctx context.Context, folder, after string) (Page, error) {
	in := s.listInput(folder)
	in.Delimiter = aws.String("/")
	if after != "" {
		in.StartAfter = aws.String(s.root + after)
	}
	countListing(ctx)
	out, err := s.client.ListObjectsV2(ctx, in)
	if err != nil {
		return Page{}, s.explain("list", folder, err)
	}
	var page Page
	var last string
	for _, item := range out.Contents {
		if last, err = s.listedKey(out.EncodingType, item.Key); err != nil {
			return Page{}, s.explain("list", folder, err)
		}
		if last != folder { // The folder's marker.
			page.Objects = append(page.Objects, listedObject(last, item))
		}
	}
	for _, common := range out.CommonPrefixes {
		key, err := s.listedKey(out.EncodingType, common.Prefix)
		if err != nil {
			return Page{}, s.explain("list", folder, err)
		}
		page.Folders, last = append(page.Folders, key), max(last, key)
	}
	if aws.ToBool(out.IsTruncated) {
		page.Next = nextAfter(last)
	}
	return page, nil
}

// Page implements Store. It passes over links that lead nowhere.
func (f *Folder) Page(ctx context.Context, folder, after string) (Page, error) {
	var entries []Object
	skip := func(key string) string {
		switch {
		case len(key) <= len(folder): // On the way there.
			return ""
		case strings.HasSuffix(key, "/"):
			entries = append(entries, Object{Key: key})
			return key
		}
		return ""
	}
	for o, err := range f.List(ctx, folder, skip) {
		if entry, ok := errors.AsType[*EntryError](err); ok && len(entry.Key) > len(folder) {
			continue
		}
		if err != nil {
			return Page{}, err
		}
		entries = append(entries, o)
	}
	return PageOf(entries, after), nil
}

// PageOf cuts a page from all the entries of a folder, in which a key that ends in a slash is a folder's.
func PageOf(entries []Object, after string) (page Page) {
	entries = slices.DeleteFunc(entries, func(o Object) bool { return o.Key <= after })
	slices.SortFunc(entries, func(a, b Object) int { return strings.Compare(a.Key, b.Key) })
	if len(entries) > PageSize {
		entries = entries[:PageSize]
		page.Next = nextAfter(entries[PageSize-1].Key)
	}
	for _, o := range entries {
		if strings.HasSuffix(o.Key, "/") {
			page.Folders = append(page.Folders, o.Key)
		} else {
			page.Objects = append(page.Objects, o)
		}
	}
	return page
}
