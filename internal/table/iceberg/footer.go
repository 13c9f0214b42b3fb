package iceberg

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"

	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

// footerOf returns the end of a Parquet file, from the start of its metadata. Only an unusually long one takes a second read.
func (l layout) footerOf(ctx context.Context, object store.Object) ([]byte, error) {
	const trailer = 8 // The metadata's length, and PAR1.
	end, err := l.warehouse.Tail(ctx, object.Key, max(64<<10, object.Size>>10))
	if err != nil || len(end) < trailer {
		return end, err
	}
	switch length := trailer + int64(binary.LittleEndian.Uint32(end[len(end)-trailer:])); {
	case length <= int64(len(end)):
		return end[int64(len(end))-length:], nil
	case length <= object.Size:
		return l.warehouse.Tail(ctx, object.Key, length)
	}
	return end, nil // It is not Parquet, as describeFile will say.
}

// sameFile tells a copy from another file by size and footer, which holds the length and bounds of each column chunk.
// ETags cannot: a copy has a new one if it is encrypted with KMS, or if its original was uploaded in parts.
func (l layout) sameFile(ctx context.Context, a, b store.Object) (bool, error) {
	if a.Size != b.Size {
		return false, nil
	}
	first, err := l.footerOf(ctx, a)
	if err != nil {
		return false, err
	}
	second, err := l.footerOf(ctx, b)
	return err == nil && bytes.Equal(first, second), err
}

// describeFile returns the manifest record of a file that will be at the URL.
func (s *Snapshot) describeFile(move table.Move, url string, size int64, footer []byte) (iceberg.DataFile, error) {
	reader, err := file.NewParquetReader(bytes.NewReader(footer))
	if err != nil {
		return nil, err
	}
	reader.MetaData().SetSourceFileSize(size)
	args := icetable.DataFileArgs{
		Schema: s.metadata.CurrentSchema(), Spec: s.metadata.PartitionSpec(), FormatVersion: formatVersion,
		Format: iceberg.ParquetFile, Metadata: reader.MetaData(), FilePath: s.recorded(url), FileSize: size,
		PartitionValues: map[int]any{}, Properties: iceberg.Properties{},
	}
	oldest := s.metadata.Schemas()[0]
	if len(move.DeletesFrom) > 0 {
		oldest = iceberg.PositionalDeleteSchema
		args.Content, args.Schema = iceberg.EntryContentPosDeletes, iceberg.PositionalDeleteSchema
		args.Properties[icetable.DefaultWriteMetricsModeKey] = "full" // Whole paths tell which data files it names.
	}
	if err := checkFieldIDs(reader.MetaData(), args.Schema, oldest); err != nil {
		return nil, err
	}
	identities := s.identities[int32(args.Spec.ID())]
	if len(identities) != args.Spec.NumFields() || len(identities) != len(move.Partition) {
		return nil, fmt.Errorf("the partition %q does not fit the table's, %s", move.Partition, args.Spec)
	}
	values := make([]iceberg.Literal, len(identities))
	for i, field := range identities {
		text, given := move.Partition[field.column]
		var ok bool
		if values[i], ok = field.parse(text); !given || !ok {
			return nil, fmt.Errorf("the partition %q has no %s for %s", move.Partition, field.kind, field.column)
		}
		args.PartitionValues[field.fieldID] = values[i].Any()
		args.Properties[icetable.MetricsModeColumnConfPrefix+"."+field.column] = "full"
	}
	record, err := icetable.DataFileFromMetadata(args)
	if err != nil {
		return nil, err
	}
	for i, field := range identities {
		if !holdsOnly(record, field.columnID, values[i]) {
			return nil, fmt.Errorf("it has rows whose %s is not %q", field.column, move.Partition[field.column])
		}
	}
	return record, nil
}

// checkFieldIDs refuses a file whose columns other readers would take for others, or for NULL.
// It may lack those that the oldest schema lacks, since it may have been written before they were added.
func checkFieldIDs(footer *metadata.FileMetaData, schema, oldest *iceberg.Schema) error {
	root := footer.Schema.Root()
	for _, field := range schema.Fields() {
		at := root.FieldIndexByName(field.Name)
		_, required := oldest.FindFieldByID(field.ID)
		if at < 0 && required || at >= 0 && int(root.Field(at).FieldID()) != field.ID {
			return fmt.Errorf("it has no column %s with the field id %d", field.Name, field.ID)
		}
	}
	return nil
}

// holdsOnly reports whether a file's statistics allow that every row has the value.
func holdsOnly(record iceberg.DataFile, columnID int, value iceberg.Literal) bool {
	const neverCut = 64 // Writers may shorten longer bounds.
	want, err := value.MarshalBinary()
	if err != nil || record.NullValueCounts()[columnID] > 0 {
		return false
	}
	for _, bounds := range []map[int][]byte{record.LowerBoundValues(), record.UpperBoundValues()} {
		bound, ok := bounds[columnID]
		if ok && !bytes.Equal(bound[:min(len(bound), neverCut)], want[:min(len(want), neverCut)]) {
			return false
		}
	}
	return true
}
