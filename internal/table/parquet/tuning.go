package parquet

import (
	"regexp"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"

	"github.com/daybook/daybook/internal/schema"
)

// lookedUp matches the columns in which people search for one value. Their bounds say nothing, so they get a Bloom filter.
var lookedUp = regexp.MustCompile(`(request_?id|trace_id|eventid)$`)

// A row group gets the smallest Bloom filter that holds its values, of sizes that halve from one for groupRows down to 2 KiB.
const (
	maxBloomBytes = 256 << 10
	bloomSizes    = 8
)

// tuned chooses each column's encoding from the file's first rows.
func tuned(first *Rows) *parquet.WriterProperties {
	options := []parquet.WriterProperty{
		parquet.WithCompression(compress.Codecs.Zstd),
		parquet.WithCompressionLevel(1), // The next level takes twice the time.
		parquet.WithBatchSize(8192),
		parquet.WithMaxBloomFilterBytes(maxBloomBytes),
		parquet.WithBloomFilterCandidates(bloomSizes),
	}
	least := sampled
	if first.textBytes >= wideSampleBytes {
		least = sampledIfWide
	}
	for i := range first.columns {
		c := &first.columns[i]
		distinct, values := c.sample()
		if values < least {
			continue
		}
		isText, isVaried := c.Type == schema.String, 3*distinct >= values
		// A dictionary pays for numbers only if they are few, but for text unless it hardly ever repeats.
		if isVaried && !isText || 10*distinct >= 9*values {
			options = append(options, parquet.WithDictionaryFor(c.Name, false))
		}
		// The bounds of text in no order let no reader skip anything.
		if isVaried && isText && c.Name != schema.SourceObject {
			options = append(options, parquet.WithStatsFor(c.Name, false))
		}
		if isText && lookedUp.MatchString(c.Name) {
			options = append(options, parquet.WithBloomFilterEnabledFor(c.Name, true), parquet.WithAdaptiveBloomFilterEnabledFor(c.Name, true))
		}
	}
	return parquet.NewWriterProperties(options...)
}

const (
	// sampled is how many values show whether a column is varied. A file with fewer is too small for it to matter,
	// unless its rows are so wide that few come at a time.
	sampled         = 500
	sampledIfWide   = 20
	wideSampleBytes = 256 << 10
)

// sample counts the first values, and the different ones among them.
func (c *columnBuffer) sample() (distinct, values int) {
	texts, numbers := map[string]bool{}, map[int64]bool{}
	for _, text := range c.texts[:min(len(c.texts), sampled)] {
		texts[string(text)] = true
	}
	for _, n := range c.longs[:min(len(c.longs), sampled)] {
		numbers[n] = true
	}
	for _, n := range c.ints[:min(len(c.ints), sampled)] {
		numbers[int64(n)] = true
	}
	return len(texts) + len(numbers), min(len(c.texts)+len(c.longs)+len(c.ints), sampled)
}
