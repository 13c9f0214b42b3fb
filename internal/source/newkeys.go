package source

import (
	"context"

	"github.com/daybook/daybook/internal/source/format"
)

var keySample = sampleSize{objects: 3, linesEach: 200, bytesEach: 1 << 20}

// NewKeys returns the JSON keys that are common in extra_fields in the first records of a few of the objects.
// It is only advice, so it passes over an object that cannot be read.
func (s *Source) NewKeys(ctx context.Context, objects []Object) []format.NewKey {
	if s.Format.JSON == nil || s.Format.Parquet { // Parquet would be fetched whole.
		return nil
	}
	tally, opened := s.Format.NewKeyTally(), 0
	for o := range spread(objects) {
		var count, size int
		_ = s.recordsWhile(ctx, o, func(record format.Record) bool {
			tally.Add(record)
			count, size = count+1, size+len(record.Text)
			return count < keySample.linesEach && size < keySample.bytesEach
		})
		if opened++; opened == keySample.objects {
			break
		}
	}
	return tally.Common()
}
