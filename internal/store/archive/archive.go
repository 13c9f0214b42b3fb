// Package archive keeps a day's raw objects, byte for byte and under their keys, in .tar.zst files in the warehouse.
//
// A file is named by a digest of its content, and has an index beside it. The two need no other record, and only
// a prune removes them. A file is a series of zstd frames that each hold whole tar members, so that one object
// can be read without the rest.
package archive

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/state/versioned"
	"github.com/daybook/daybook/internal/store"
)

const (
	fileSuffix  = ".tar.zst"
	indexSuffix = ".index.jsonl.gz"
	// draftFolder, in a day's folder, holds what is not published yet.
	draftFolder = "drafts/"
)

// Store holds the archives of one dataset.
type Store struct {
	store  store.Store
	folder string
}

// NewStore returns the dataset's archives in a warehouse.
func NewStore(warehouse store.Store, dataset string) *Store {
	return &Store{store: warehouse, folder: "_daybook/archives/" + dataset + "/"}
}

// Remove deletes a day's archive.
func (s *Store) Remove(ctx context.Context, day calendar.Day) error {
	return store.RemoveFolder(ctx, s.store, s.folder+string(day)+"/")
}

// Member is an object in a file: a line of the index.
type Member struct {
	Key      string    `json:"key"`
	Size     int64     `json:"size"`
	Version  string    `json:"version"`
	Modified time.Time `json:"modified"`
	SHA256   string    `json:"sha256"`
	// Its bytes start at Offset in what the FrameSize bytes at Frame in the file decompress to.
	Frame     int64 `json:"frame"`
	FrameSize int64 `json:"frame_size"`
	Offset    int64 `json:"offset"`

	File *File `json:"-"`
}

// Object returns the member as it was listed in the source.
func (m *Member) Object() store.Object {
	return store.Object{Key: m.Key, Size: m.Size, Version: m.Version, Modified: m.Modified}
}

// File is one .tar.zst file.
type File struct {
	// Trouble is why it cannot be read, as far as is known: a Mismatch, or an error that wraps store.ErrCold.
	Trouble error
	Members []*Member // In the file's order. None if its index is lost or damaged.

	key     string // Without the suffix.
	listed  store.Object
	checked bool
}

// Cold reports whether the file must be thawed before it can be read.
func (f *File) Cold() bool { return errors.Is(f.Trouble, store.ErrCold) }

// Damaged reports whether the file or its index is lost, or is not as it was written.
func (f *File) Damaged() bool { return f.Trouble != nil && !f.Cold() }

// Day is the archive of one day, as it was when it was opened. Its objects can be read concurrently.
type Day struct {
	Files []*File // Oldest first.

	store   store.Store
	folder  string
	members map[string][]*Member // By key, oldest first.
	// unindexed are the files whose index is still a draft.
	unindexed []string
	frames    *frameCache
}

// Open reads the indexes of a day, which may have none.
func (s *Store) Open(ctx context.Context, day calendar.Day) (*Day, error) {
	d := &Day{store: s.store, folder: s.folder + string(day) + "/", members: map[string][]*Member{}, frames: newFrameCache()}
	listed := map[string]store.Object{}
	published := map[string]bool{}
	for o, err := range s.store.List(ctx, d.folder, nil) {
		if err != nil {
			return nil, err
		}
		listed[o.Key] = o
		for _, suffix := range []string{fileSuffix, indexSuffix} {
			if key, ok := strings.CutSuffix(o.Key, suffix); ok && !strings.Contains(key[len(d.folder):], "/") {
				published[key] = true
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(published)) {
		_, indexed := listed[key+indexSuffix]
		if _, drafted := listed[d.draftOf(key)+indexSuffix]; drafted && !indexed {
			d.unindexed = append(d.unindexed, key)
			continue
		}
		f, err := d.load(ctx, key, listed[key+fileSuffix])
		if err != nil {
			return nil, err
		}
		d.Files = append(d.Files, f)
	}
	slices.SortStableFunc(d.Files, func(a, b *File) int { return a.listed.Modified.Compare(b.listed.Modified) })
	for _, f := range d.Files {
		d.enter(f)
	}
	return d, nil
}

func (d *Day) draftOf(key string) string { return d.folder + draftFolder + key[len(d.folder):] }

func (d *Day) enter(f *File) {
	for _, m := range f.Members {
		d.members[m.Key] = append(d.members[m.Key], m)
	}
}

// load reads a file's index. listed is the zero value if the file is not there.
func (d *Day) load(ctx context.Context, key string, listed store.Object) (*File, error) {
	f := &File{key: key, listed: listed}
	spend(ctx, d.store, cost.Gets(1))
	err := versioned.LoadRecords(ctx, d.store, key+indexSuffix, func(m *Member) {
		if m != nil {
			m.File, f.Members = f, append(f.Members, m)
		}
	})
	_, damaged := errors.AsType[*versioned.DamagedError](err)
	switch {
	case damaged || errors.Is(err, store.ErrNotFound) || err == nil && len(f.Members) == 0:
		f.Members = nil
		f.Trouble = fault.New(fault.Mismatch, "the archive's index %s is missing or damaged: "+
			"put it back, or unpack %s with `tar --zstd -xf`", d.store.URL(key+indexSuffix), d.URL(f))
	case err != nil:
		return nil, err
	case listed.Key == "":
		f.Trouble = fault.New(fault.Mismatch, "the archive %s is missing: put it back, or to give it up remove %s",
			d.URL(f), d.store.URL(key+indexSuffix))
	case listed.Size != f.size():
		f.Trouble = d.damage(f, errors.New("it has another size than its index says"))
	case listed.Archived:
		f.Trouble = d.cold(f)
	}
	return f, nil
}

// size is the file's, according to its index.
func (f *File) size() int64 {
	last := f.Members[len(f.Members)-1]
	return last.Frame + last.FrameSize
}

// Folder returns where the day's files are.
func (d *Day) Folder() string { return d.store.URL(d.folder) }

// URL returns where a file is.
func (d *Day) URL(f *File) string { return d.store.URL(f.key + fileSuffix) }

func (d *Day) damage(f *File, cause error) error {
	return fault.New(fault.Mismatch, "the archive %s is damaged (%v): put back a good copy, "+
		"or save what `daybook restore` still gives and remove the file and its index", d.URL(f), cause)
}

func (d *Day) cold(f *File) error {
	bucket, key, _ := store.SplitS3(d.URL(f)) // Only S3 has cold files.
	return fault.New(fault.Failed, "the archive %s %w: thaw it with `aws s3api restore-object --bucket %s --key '%s' "+
		"--restore-request Days=7` (in Intelligent-Tiering, '{}' for Days=7), and run again once that has finished, which takes hours",
		d.URL(f), store.ErrCold, bucket, strings.ReplaceAll(key, "'", `'\''`))
}

// Find returns the member that is the object as it was listed, or nil. Of several, it is the one that is best to read.
func (d *Day) Find(o store.Object) *Member {
	var best *Member
	for _, m := range d.members[o.Key] {
		if m.Size == o.Size && (o.HasVersion(m.Version) || m.Object().HasVersion(o.Version)) && (best == nil || m.File.rank() >= best.File.rank()) {
			best = m
		}
	}
	return best
}

func (f *File) rank() int {
	switch {
	case f.Trouble == nil:
		return 2
	case f.Cold():
		return 1
	}
	return 0
}

// Latest returns, for each key in order, the member that was modified last.
func (d *Day) Latest() []*Member {
	latest := make([]*Member, 0, len(d.members))
	for _, key := range slices.Sorted(maps.Keys(d.members)) {
		last := slices.MaxFunc(d.members[key], func(a, b *Member) int {
			return cmp.Or(a.Modified.Compare(b.Modified), a.File.listed.Modified.Compare(b.File.listed.Modified))
		})
		latest = append(latest, d.Find(last.Object()))
	}
	return latest
}

// Usage is what a day's files take up.
type Usage struct {
	ArchiveBytes int64 `json:"archive_bytes,omitempty"`
	// ArchiveCold means that some of them cannot be read until they are thawed.
	ArchiveCold bool `json:"archive_cold,omitempty"`
}

// Usage includes what reading the files has shown.
func (d *Day) Usage() (usage Usage) {
	for _, f := range d.Files {
		usage = Usage{usage.ArchiveBytes + f.listed.Size, usage.ArchiveCold || f.Cold()}
	}
	return usage
}

// Usage returns that of each day that has files, at the cost of one listing.
func (s *Store) Usage(ctx context.Context) (map[calendar.Day]Usage, error) {
	byDay := map[calendar.Day]Usage{}
	for o, err := range s.store.List(ctx, s.folder, nil) {
		if err != nil {
			return nil, err
		}
		day, name, _ := strings.Cut(o.Key[len(s.folder):], "/")
		if strings.HasSuffix(name, fileSuffix) && !strings.Contains(name, "/") {
			sum := byDay[calendar.Day(day)]
			byDay[calendar.Day(day)] = Usage{sum.ArchiveBytes + o.Size, sum.ArchiveCold || o.Archived}
		}
	}
	return byDay, nil
}

// spend counts requests, unless they go to a folder.
func spend(ctx context.Context, at store.Store, requests cost.Cost) {
	if store.IsS3(at.URL("")) {
		cost.From(ctx).Spend(requests)
	}
}
