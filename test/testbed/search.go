package testbed

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/klauspost/compress/zstd"
	"github.com/twmb/avro/ocf"
)

// Holding returns the key of each file in the warehouse that has one of the texts, in its name or once it is decoded.
// In a bucket it also reads the old versions.
func (b *Bed) Holding(texts ...string) (keys []string) {
	b.T.Helper()
	b.eachFile(func(key string, data []byte) {
		content, err := Decoded(data)
		if err != nil {
			b.T.Fatalf("decoding %s: %v", key, err)
		}
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(key, text) || bytes.Contains(content, []byte(text)) }) {
			keys = append(keys, key)
		}
	})
	return keys
}

// RequireNowhere fails the test if any file is Holding one of the texts.
func (b *Bed) RequireNowhere(texts ...string) {
	b.T.Helper()
	if keys := b.Holding(texts...); len(keys) > 0 {
		b.T.Fatalf("one of %q is in %q", texts, keys)
	}
}

func (b *Bed) eachFile(each func(key string, data []byte)) {
	ctx := b.T.Context()
	if b.Rig == nil {
		for key := range b.Snapshot() {
			data, _, err := b.Warehouse.Get(ctx, key)
			Must(b.T, err)
			each(key, data)
		}
		return
	}
	const folder = "warehouse/"
	pages := s3.NewListObjectVersionsPaginator(b.Rig.S3, &s3.ListObjectVersionsInput{Bucket: &b.Rig.Bucket, Prefix: new(folder)})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		Must(b.T, err)
		for _, version := range page.Versions {
			object, err := b.Rig.S3.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.Rig.Bucket, Key: version.Key, VersionId: version.VersionId})
			Must(b.T, err)
			data, err := io.ReadAll(object.Body)
			Must(b.T, errors.Join(err, object.Body.Close()))
			each(strings.TrimPrefix(*version.Key, folder), data)
		}
	}
}

// Decoded returns a file's bytes, and after them what it holds if it is gzip, zstd, Parquet or Avro.
// Parquet's statistics are among the first, since a footer is never compressed.
func Decoded(data []byte) ([]byte, error) {
	for magic, decode := range map[string]func([]byte) ([]byte, error){
		"\x1f\x8b": gunzip, "\x28\xb5\x2f\xfd": unzstd, "PAR1": parquetValues, "Obj\x01": avroRecords,
	} {
		if !bytes.HasPrefix(data, []byte(magic)) {
			continue
		}
		inner, err := decode(data)
		if err == nil {
			inner, err = Decoded(inner)
		}
		return slices.Concat(data, inner), err
	}
	return data, nil
}

func gunzip(data []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}

func unzstd(data []byte) ([]byte, error) {
	reader, err := zstd.NewReader(nil)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return reader.DecodeAll(data, nil)
}

// parquetValues spells the texts and whole numbers, and adds the pages, whose dictionaries may have values of no row.
func parquetValues(data []byte) (text []byte, _ error) {
	reader, err := file.NewParquetReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	for i := range reader.NumRowGroups() {
		group := reader.RowGroup(i)
		for at := range group.NumColumns() {
			column, err := group.Column(at)
			if err != nil {
				return nil, err
			}
			switch column := column.(type) {
			case *file.ByteArrayColumnChunkReader:
				text, err = appendValues(text, "\n%s", group.NumRows(), column.ReadBatch)
			case *file.Int64ColumnChunkReader:
				text, err = appendValues(text, "\n%d", group.NumRows(), column.ReadBatch)
			case *file.Int32ColumnChunkReader:
				text, err = appendValues(text, "\n%d", group.NumRows(), column.ReadBatch)
			}
			if err != nil {
				return nil, err
			}
			pages, err := group.GetColumnPageReader(at)
			if err != nil {
				return nil, err
			}
			for pages.Next() {
				text = append(append(text, '\n'), pages.Page().Data()...)
			}
		}
	}
	return text, nil
}

func appendValues[T any](text []byte, verb string, rows int64, read func(int64, []T, []int16, []int16) (int64, int, error)) ([]byte, error) {
	values := make([]T, rows)
	_, n, err := read(rows, values, make([]int16, rows), make([]int16, rows))
	for _, value := range values[:n] {
		text = fmt.Appendf(text, verb, value)
	}
	return text, err
}

// avroRecords spells the bounds in Iceberg's manifests as text.
func avroRecords(data []byte) (text []byte, _ error) {
	reader, err := ocf.NewReader(bytes.NewReader(data))
	for err == nil {
		var record any
		if err = reader.Decode(&record); err == nil {
			text = fmt.Appendf(text, "\n%s", record)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return text, err
}
