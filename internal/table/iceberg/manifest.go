package iceberg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/apache/iceberg-go"
	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/errgroup"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/store"
)

const (
	cachedEntries    = 100_000 // About 60 MB.
	parallelRequests = 16
	filePathID       = 2147483546 // The reserved id of a position-delete file's file_path column.
)

// entry is a live file of a manifest, without the column statistics that make up most of its size.
type entry struct {
	recorded   string
	size, rows int64
	sequence   int64
	content    iceberg.ManifestEntryContent
	spec       int32
	partition  map[int]any
	// partitionKey is the same for the files of one partition.
	partitionKey string
	// A position-delete file names only data files between these. An empty lastPath is no limit.
	firstPath, lastPath string
}

func entryOf(from iceberg.ManifestEntry, spec int32) entry {
	file := from.DataFile()
	e := entry{
		recorded: file.FilePath(), size: file.FileSizeBytes(), rows: file.Count(), sequence: from.SequenceNum(),
		content: file.ContentType(), spec: spec, partition: file.Partition(),
	}
	e.partitionKey = fmt.Sprintf("%d %#v", spec, e.partition) // fmt sorts a map's keys.
	if only := file.ReferencedDataFile(); only != nil {
		e.firstPath, e.lastPath = *only, *only
	} else if e.content == iceberg.EntryContentPosDeletes {
		e.firstPath, e.lastPath = string(file.LowerBoundValues()[filePathID]), string(file.UpperBoundValues()[filePathID])
	}
	return e
}

// manifestCache holds decoded manifests, which never change and whose names are unique.
type manifestCache struct {
	mutex   sync.Mutex
	recent  *simplelru.LRU[string, []entry]
	entries int
}

var cache = sync.OnceValue(func() *manifestCache {
	c := &manifestCache{}
	c.recent, _ = simplelru.NewLRU(cachedEntries, func(_ string, evicted []entry) { c.entries -= len(evicted) }) // Fails only for a size below 1.
	return c
})

func (c *manifestCache) get(key string) ([]entry, bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.recent.Get(key)
}

func (c *manifestCache) add(key string, entries []entry) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.recent.Remove(key)
	c.recent.Add(key, entries)
	for c.entries += len(entries); c.entries > cachedEntries; {
		c.recent.RemoveOldest()
	}
}

// entries returns each manifest's live files. Callers must not change them.
func (s *Snapshot) entries(ctx context.Context, manifests []iceberg.ManifestFile) ([][]entry, error) {
	all := make([][]entry, len(manifests))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for i, manifest := range manifests {
		// Entries inherit the sequence number from the list that names their manifest.
		key := fmt.Sprint(manifest.SequenceNum(), " ", s.files.url(manifest.FilePath()))
		var ok bool
		if all[i], ok = cache().get(key); ok {
			continue
		}
		group.Go(func() error {
			decoded, err := s.readManifest(ctx, manifest)
			if err != nil {
				return err
			}
			for _, from := range decoded {
				all[i] = append(all[i], entryOf(from, manifest.PartitionSpecID()))
			}
			cache().add(key, all[i])
			return nil
		})
	}
	return all, group.Wait()
}

func (s *Snapshot) readManifest(ctx context.Context, manifest iceberg.ManifestFile) ([]iceberg.ManifestEntry, error) {
	url := s.files.url(manifest.FilePath())
	data, err := s.files.read(ctx, url)
	if errors.Is(err, store.ErrNotFound) && s.current != nil {
		if _, listErr := s.files.read(ctx, s.files.url(s.current.ManifestList)); errors.Is(listErr, store.ErrNotFound) {
			return nil, fault.New(fault.Contended, "a snapshot of %s expired while it was being read: try again",
				s.files.url(s.metadata.Location()))
		}
		return nil, damaged(url, err)
	}
	if err != nil {
		return nil, err
	}
	entries, err := iceberg.ReadManifest(manifest, bytes.NewReader(data), true)
	if err != nil {
		return nil, damaged(url, err)
	}
	// Avro cut at the end of a block reads without an error. Version 1 need not record counts.
	if want := liveFiles(manifest); manifest.Version() > 1 && len(entries) != want {
		return nil, damaged(url, fmt.Errorf("it lists %d files, not %d", len(entries), want))
	}
	return entries, nil
}

func (s *Snapshot) readManifestList(ctx context.Context, recorded string) ([]iceberg.ManifestFile, error) {
	url := s.files.url(recorded)
	data, err := s.files.read(ctx, url)
	if errors.Is(err, store.ErrNotFound) {
		return nil, damaged(url, err)
	}
	if err != nil {
		return nil, err
	}
	manifests, err := iceberg.ReadManifestList(bytes.NewReader(data))
	if err != nil {
		return nil, damaged(url, err)
	}
	return manifests, nil
}

func liveFiles(manifest iceberg.ManifestFile) int {
	return int(manifest.AddedDataFiles() + manifest.ExistingDataFiles())
}

func damaged(url string, cause error) error {
	return fault.New(fault.Failed, "cannot read the Iceberg metadata in %s (%w): restore the file from a backup", url, cause)
}
