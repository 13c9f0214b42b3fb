package iceberg

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

// Snapshot is a table at one moment. It is safe for concurrent use.
type Snapshot struct {
	files       *locator
	metadataURL string
	metadata    icetable.Metadata
	current     *icetable.Snapshot // nil until the first commit.
	manifests   []iceberg.ManifestFile
	identities  map[int32][]identity // By partition spec.
	glueEntry   *types.Table         // That it was loaded from, if any.
}

// Load reads the table whose metadata file is at metadataURL. open returns the store at a folder's URL.
func Load(ctx context.Context, open func(url string) (store.Store, error), metadataURL string) (*Snapshot, error) {
	s, err := load(ctx, &locator{open: open}, plainURL(metadataURL))
	if errors.Is(err, store.ErrNotFound) && fault.Classify(err) != fault.Failed {
		return nil, fault.New(fault.Failed, "the table's metadata is missing (%w): check its metadata_location in Glue", err)
	}
	return s, err
}

func load(ctx context.Context, files *locator, url string) (*Snapshot, error) {
	data, err := files.read(ctx, url)
	if err != nil {
		return nil, err
	}
	metadata, err := parseMetadata(data)
	if err != nil {
		return nil, damaged(url, err)
	}
	files.createdAt = plainURL(metadata.Location())
	s := &Snapshot{files: files, metadataURL: url, metadata: metadata, current: metadata.CurrentSnapshot()}
	s.identities = map[int32][]identity{}
	schema := metadata.CurrentSchema()
	for _, spec := range metadata.PartitionSpecs() {
		s.identities[int32(spec.ID())] = identitiesOf(spec, schema)
	}
	if s.current == nil {
		return s, nil
	}
	manifests, err := s.readManifestList(ctx, s.current.ManifestList)
	if err != nil {
		return nil, err
	}
	s.manifests = slices.DeleteFunc(manifests, func(m iceberg.ManifestFile) bool { return !m.HasAddedFiles() && !m.HasExistingFiles() })
	return s, nil
}

// parsedMetadata is by the digest of a file's content. A run loads its table a dozen times, and few of those find it changed.
var parsedMetadata, _ = lru.New[[sha256.Size]byte, icetable.Metadata](8) // It fails only for a size below 1.

func parseMetadata(data []byte) (icetable.Metadata, error) {
	digest := sha256.Sum256(data)
	if metadata, known := parsedMetadata.Get(digest); known {
		return metadata, nil
	}
	metadata, err := icetable.ParseMetadataBytesDeferredSnapshots(data)
	if err == nil {
		parsedMetadata.Add(digest, metadata)
	}
	return metadata, err
}

// recorded returns how the metadata spells the URL of a file in the table's folder.
func (s *Snapshot) recorded(url string) string {
	if s.files.nowAt == "" {
		return url
	}
	return strings.TrimRight(s.metadata.Location(), "/") + strings.TrimPrefix(url, s.files.nowAt)
}

// Files returns the live data files whose partition has the given values, sorted by URL. A column that
// is not an identity partition of text, integers or dates selects nothing away, so the result is then a superset.
//
// iceberg-go's scan keeps no decoded manifest from one call to the next, and a run asks several times for each day.
func (s *Snapshot) Files(ctx context.Context, equals map[string]string) ([]table.File, error) {
	type condition struct {
		identity
		value iceberg.Literal
	}
	conditions := map[int32][]condition{}
	for spec, identities := range s.identities {
		for column, text := range equals {
			if field, ok := findIdentity(identities, column); ok {
				if value, ok := field.parse(text); ok {
					conditions[spec] = append(conditions[spec], condition{field, value})
				}
			}
		}
	}
	entries, err := s.entries(ctx, slices.DeleteFunc(slices.Clone(s.manifests), func(m iceberg.ManifestFile) bool {
		return slices.ContainsFunc(conditions[m.PartitionSpecID()], func(c condition) bool { return !c.mayHold(m, c.value) })
	}))
	if err != nil {
		return nil, err
	}
	selected := slices.DeleteFunc(slices.Concat(entries...), func(e entry) bool {
		return slices.ContainsFunc(conditions[e.spec], func(c condition) bool {
			value := e.partition[c.fieldID]
			return value == nil || c.text(value) != c.text(c.value.Any())
		})
	})
	deletes := indexDeletes(selected)
	var files []table.File
	for _, e := range selected {
		if e.content != iceberg.EntryContentData {
			continue
		}
		file := s.file(e)
		for _, applied := range deletes.of(e) {
			file.Deletes = append(file.Deletes, s.file(applied))
		}
		slices.SortFunc(file.Deletes, byURL)
		files = append(files, file)
	}
	slices.SortFunc(files, byURL)
	return files, nil
}

func byURL(a, b table.File) int { return cmp.Compare(a.URL, b.URL) }

func (s *Snapshot) file(e entry) table.File {
	file := table.File{URL: s.files.url(e.recorded), Recorded: e.recorded, Size: e.size, Rows: e.rows, Partition: map[string]string{}}
	for _, field := range s.identities[e.spec] {
		if value := e.partition[field.fieldID]; value != nil {
			file.Partition[field.column] = field.text(value)
		}
	}
	return file
}

// Values returns the sorted, distinct values but NULL of an identity partition column among live data files.
// If some of them are not partitioned by it, only a query can tell, and the error is ErrNotPartitioned.
func (s *Snapshot) Values(ctx context.Context, column string) ([]string, error) {
	values := map[string]bool{}
	var mixed []iceberg.ManifestFile
	for _, manifest := range s.manifests {
		if manifest.ManifestContent() != iceberg.ManifestContentData {
			continue
		}
		field, ok := findIdentity(s.identities[manifest.PartitionSpecID()], column)
		if !ok {
			return nil, fault.New(fault.Usage, "%s: %w: %q", s.files.url(s.metadata.Location()), ErrNotPartitioned, column)
		}
		// Bounds cover removed files too, so they settle the matter only when there are none.
		if lower, upper, ok := field.bounds(manifest); ok && lower.Equals(upper) && manifest.DeletedDataFiles() == 0 {
			values[field.text(lower.Any())] = true
		} else {
			mixed = append(mixed, manifest)
		}
	}
	entries, err := s.entries(ctx, mixed)
	if err != nil {
		return nil, err
	}
	for _, e := range slices.Concat(entries...) {
		if field, _ := findIdentity(s.identities[e.spec], column); e.partition[field.fieldID] != nil {
			values[field.text(e.partition[field.fieldID])] = true
		}
	}
	return slices.Sorted(maps.Keys(values)), nil
}

// ErrNotPartitioned means that the metadata does not hold a column's values.
var ErrNotPartitioned = errors.New("the table is not partitioned by the column")
