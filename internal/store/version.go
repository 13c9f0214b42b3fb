package store

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

const timePrefix = "time:"

func timeVersion(modified time.Time) string {
	return timePrefix + strconv.FormatInt(modified.Unix(), 10)
}

// VersionedByTime returns an object in S3 with a Version that says nothing of its content. An ETag is mostly
// the content's MD5, with which a reader of the receipts could confirm a guess at a masked value.
func (o Object) VersionedByTime() Object {
	o.Version, o.ETag = timeVersion(o.Modified), o.Version
	return o
}

// HasVersion reports whether a version of either kind is the object's.
func (o Object) HasVersion(version string) bool {
	return version == o.Version || version == o.etag() || !o.Modified.IsZero() && version == timeVersion(o.Modified)
}

// etag returns the Version of an object that was stored with only its time, which hasETag tells.
func (o Object) etag() string { return cmp.Or(o.ETag, o.Version) }

func (o Object) hasETag() bool { return !strings.HasPrefix(o.etag(), timePrefix) }
