package loggen

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/fault"
)

// Format is a kind of log.
type Format int

// The formats.
const (
	S3Access Format = iota
	ALB
	CloudTrail
)

// Spec describes a day of logs. Another Seed gives other keys, and so late objects for the same day.
type Spec struct {
	Format        Format
	Seed          uint64
	Day           calendar.Day
	Lines         int // In all, shared evenly among the objects.
	Objects       int
	GzipEvery     int // One object in so many is gzipped; 0 for none.
	UnparsedEvery int // One S3Access line in so many is cut short, so that it does not parse; 0 for none.
}

// Stats says what WriteDay wrote.
type Stats struct {
	Objects  int
	Lines    int // The unparsed ones included.
	Unparsed int
	Bytes    int64 // As stored.
}

// Objects yields each object's key, as AWS names it below the log's prefix, and its content, which the caller may keep.
func Objects(spec Spec) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		g := New(spec.Seed, spec.Day, spec.Lines)
		var text []byte
		var compressor *gzip.Writer
		for n := 1; n <= spec.Objects; n++ {
			var key string
			text, key = g.appendObject(text[:0], spec, n*spec.Lines/spec.Objects)
			var content bytes.Buffer
			if isEvery(n, spec.GzipEvery) {
				if compressor == nil {
					compressor = gzip.NewWriter(nil)
				}
				key += ".gz"
				compressor.Reset(&content)
				_, _ = compressor.Write(text) // Writing to memory cannot fail.
				_ = compressor.Close()
			} else {
				content.Write(text)
			}
			if !yield(key, content.Bytes()) {
				return
			}
		}
	}
}

// appendObject appends an object that holds the day's records up to the last, and returns its key too.
func (g *Generator) appendObject(text []byte, spec Spec, last int) (_ []byte, key string) {
	switch spec.Format {
	case ALB:
		for ; g.written < last; g.written++ {
			text = g.appendALB(text)
		}
		return text, g.albKey()
	case CloudTrail:
		text = append(text, `{"Records":[`...)
		for ; g.written < last; g.written++ {
			text = append(g.appendEvent(text), ',')
		}
		return append(bytes.TrimSuffix(text, []byte(",")), "]}"...), g.cloudTrailKey()
	default:
		for g.written < last {
			start := len(text)
			text = g.AppendLine(text)
			if isEvery(g.written, spec.UnparsedEvery) {
				text = append(text[:start+unparsedLength(text[start:])], '\n')
			}
		}
		return text, fmt.Sprintf("%s-%016X", g.now().Format("2006-01-02-15-04-05"), g.rand.Uint64())
	}
}

// WriteDay writes the objects of spec into dir, which it creates if need be.
func WriteDay(dir string, spec Spec) (Stats, error) {
	if spec.Lines < 0 || spec.Objects < 1 {
		return Stats{}, fault.New(fault.Usage,
			"cannot generate %d lines in %d objects: ask for 0 or more lines in 1 or more objects", spec.Lines, spec.Objects)
	}
	stats := Stats{Lines: spec.Lines}
	if spec.UnparsedEvery > 0 && spec.Format == S3Access {
		stats.Unparsed = spec.Lines / spec.UnparsedEvery
	}
	for key, content := range Objects(spec) {
		path := filepath.Join(dir, key)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)); err != nil {
			return Stats{}, fmt.Errorf("generate logs: %w", err)
		}
		stats.Objects++
		stats.Bytes += int64(len(content))
	}
	return stats, nil
}

func isEvery(n, every int) bool { return every > 0 && n%every == 0 }

// unparsedLength cuts a line a little after its time, well before the fields that every line needs.
func unparsedLength(line []byte) int { return bytes.IndexByte(line, ']') + 30 }
