//go:build rig

package chaos

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
)

// These hold the fields of Iceberg's specification that say which files are the table.
type (
	icebergMetadata struct {
		Current   int64 `json:"current-snapshot-id"`
		Snapshots []struct {
			ID           int64  `json:"snapshot-id"`
			ManifestList string `json:"manifest-list"`
		}
	}
	manifestFile struct {
		Path string `avro:"manifest_path"`
	}
	manifestEntry struct {
		Status int32 `avro:"status"`
		File   struct {
			Content int32  `avro:"content"`
			Path    string `avro:"file_path"`
		} `avro:"data_file"`
	}
)

var (
	manifestFileSchema  = avro.MustParse(`{"type": "record", "name": "manifest_file", "fields": [{"name": "manifest_path", "type": "string"}]}`)
	manifestEntrySchema = avro.MustParse(`{"type": "record", "name": "manifest_entry", "fields": [
		{"name": "status", "type": "int"},
		{"name": "data_file", "type": {"type": "record", "name": "r2", "fields": [
			{"name": "content", "type": "int"}, {"name": "file_path", "type": "string"}]}}]}`)
)

const (
	statusDeleted = 2
	contentData   = 0
)

// latestIcebergFiles reads a table whose catalog is its folder of metadata.
func (r *reader) latestIcebergFiles(ctx context.Context, folder string) (view, error) {
	keys, err := r.tr.files.list(ctx, folder)
	if err != nil {
		return view{}, err
	}
	latest := 0
	for _, key := range keys {
		var version int
		if _, err := fmt.Sscanf(path.Base(key), "v%d.metadata.json", &version); err == nil {
			latest = max(latest, version)
		}
	}
	return r.icebergFiles(ctx, fmt.Sprintf("%sv%d.metadata.json", folder, latest))
}

func (r *reader) icebergFiles(ctx context.Context, metadataKey string) (view, error) {
	text, err := r.fetch(ctx, metadataKey)
	if err != nil {
		return view{}, err
	}
	var metadata icebergMetadata
	if err := json.Unmarshal(text, &metadata); err != nil {
		return view{}, fmt.Errorf("%s: %w", metadataKey, err)
	}
	for _, snapshot := range metadata.Snapshots {
		if snapshot.ID == metadata.Current {
			return r.snapshotFiles(ctx, snapshot.ManifestList)
		}
	}
	return view{iceberg: true}, nil
}

func (r *reader) snapshotFiles(ctx context.Context, manifestList string) (view, error) {
	v := view{iceberg: true}
	manifests, err := avroRecords[manifestFile](ctx, r, manifestList, manifestFileSchema)
	if err != nil {
		return v, err
	}
	for _, manifest := range manifests {
		entries, err := avroRecords[manifestEntry](ctx, r, manifest.Path, manifestEntrySchema)
		if err != nil {
			return v, err
		}
		for _, entry := range entries {
			switch key := keyOf(r.tr.files, entry.File.Path); {
			case entry.Status == statusDeleted:
			case entry.File.Content == contentData:
				v.data = append(v.data, key)
			default:
				v.deletes = append(v.deletes, key)
			}
		}
	}
	return v, nil
}

func avroRecords[T any](ctx context.Context, r *reader, url string, schema *avro.Schema) (records []T, _ error) {
	data, err := r.fetch(ctx, keyOf(r.tr.files, url))
	if err != nil {
		return nil, err
	}
	file, err := ocf.NewReader(bytes.NewReader(data), ocf.WithReaderSchema(schema))
	for err == nil {
		var record T
		if err = file.Decode(&record); err == nil {
			records = append(records, record)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", url, err)
	}
	return records, file.Close()
}
