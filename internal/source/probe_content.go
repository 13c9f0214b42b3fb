package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/lines"
)

const (
	shownRows      = 3
	triedRecords   = 1000 // Of each object.
	parquetSampled = 3
)

// Content is what the start of some objects shows.
type Content struct {
	Spec         format.Spec // The format as asked for or detected, with its columns. It has no name if none fits.
	Compressions []string    // Sorted: bzip2, gzip, none, zstd.
	Columns      []schema.Column
	Rows         [][]format.Value  // The first few that parse.
	Warnings     []string          // Sentences about what the user should check.
	Questions    []format.Question // Spec is not to be used until they are answered.
}

func (c *Content) warn(text string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(text, args...))
}

// probeContent sets s.Format if it finds one, and returns what most objects look like.
func (s *Source) probeContent(ctx context.Context, objects []Object, wanted format.Spec) (likely string, c Content, err error) {
	encoding, err := lines.LookupEncoding(wanted.Encoding)
	if err != nil {
		return "", c, fault.New(fault.Usage, "%w", err)
	}
	heads, err := s.readHeads(ctx, objects, encoding, &c)
	if err != nil {
		return "", c, err
	}
	likely = s.vote(heads, &c)
	c.Spec = wanted
	if wanted.Name == "" {
		c.Spec = format.SpecOf(likely)
	}
	c.Spec.Encoding, c.Spec.Style = wanted.Encoding, wanted.Style
	looksRight := func(h head) bool { return format.SpecOf(h.likely).Name == c.Spec.Name }
	if wanted.Pattern == "" && slices.ContainsFunc(heads, looksRight) { // A README must not add columns.
		heads = slices.DeleteFunc(heads, func(h head) bool { return !looksRight(h) })
	}
	heads = c.noteEnvelope(heads)
	c.noteEncodings(heads)
	if i := slices.IndexFunc(heads, func(h head) bool { return h.invalid }); i >= 0 {
		c.warn("%s has bytes that are not valid %s. If its encoding is another, such as windows-1252, "+
			"remove the dataset and run init again with --encoding NAME.", s.shown(heads[i].Key), cmp.Or(encoding.Name(), "UTF-8"))
	}
	if err := s.inferColumns(ctx, heads, &c); err != nil {
		return "", c, err
	}
	if _, isPreset := format.Lookup(c.Spec.Name); !isPreset && len(c.Spec.Columns) == 0 {
		return likely, c, nil
	}
	f, err := format.New(c.Spec.WithExactKeys())
	if err != nil {
		return "", c, fault.New(fault.Usage, "%w", err)
	}
	s.Format, c.Columns = f, f.Columns
	err = s.tryFormat(ctx, heads, &c)
	return likely, c, err
}

// readHeads reads objects from all over the sample, until enough of them look like something.
func (s *Source) readHeads(ctx context.Context, objects []Object, encoding lines.Encoding, c *Content) ([]head, error) {
	var heads []head
	var opens, known, unknown, unreadable int
	var example error
	for o := range spread(objects) {
		opens++
		if opens > maxProbePeeks || known == guessObjects {
			break
		}
		h, err := s.readHead(ctx, o, encoding)
		switch {
		case err != nil && !isLasting(ctx, err):
			return nil, err
		case err != nil:
			unreadable, example = unreadable+1, err
		case h.likely != "":
			known++
			heads = append(heads, h)
		case len(h.text) > 0 && unknown < guessObjects:
			unknown++
			heads = append(heads, h)
		}
	}
	if unreadable > 0 {
		c.warn("%d of the sampled files cannot be read, such as %v.", unreadable, example)
	}
	slices.SortFunc(heads, func(a, b head) int { return cmp.Compare(a.Key, b.Key) })
	return heads, nil
}

// vote gives each object one voice, so that a long README cannot outweigh short logs.
func (s *Source) vote(heads []head, c *Content) (best string) {
	votes := map[string]int{}
	for _, h := range heads {
		if h.likely != "" {
			if votes[h.likely]++; votes[h.likely] > votes[best] {
				best = h.likely
			}
		}
	}
	if i := slices.IndexFunc(heads, func(h head) bool { return h.likely != best }); i >= 0 {
		c.warn("The formats are mixed: %d of %d sampled files look like %s, but %s looks like %s. "+
			"Narrow the source, or add the others to exclude.",
			votes[best], len(heads), best, s.shown(heads[i].Key), cmp.Or(heads[i].likely, "no known format"))
	}
	return best
}

func (c *Content) noteEncodings(heads []head) {
	for _, h := range heads {
		c.Compressions = append(c.Compressions, cmp.Or(h.compression, "none"))
	}
	slices.Sort(c.Compressions)
	c.Compressions = slices.Compact(c.Compressions)
	if slices.ContainsFunc(heads, func(h head) bool { return h.utf16 }) {
		c.warn("Some files are UTF-16, which only the local engine reads.")
	}
}

func (s *Source) inferColumns(ctx context.Context, heads []head, c *Content) error {
	if c.Spec.Name == "parquet" {
		return s.inferParquet(ctx, heads[max(0, len(heads)-parquetSampled):], c)
	}
	samples := make([][]byte, len(heads))
	for i, h := range heads {
		samples[i] = h.text
	}
	infer := format.Infer
	if c.Spec.Envelope != "" {
		infer = format.InferMessages
	}
	inferred := infer(c.Spec, samples)
	c.Spec, c.Warnings, c.Questions = inferred.Spec, append(c.Warnings, inferred.Warnings...), inferred.Questions
	return nil
}

// inferParquet takes the columns of every file, each with its type in the last file that has it.
func (s *Source) inferParquet(ctx context.Context, heads []head, c *Content) error {
	for _, h := range slices.Backward(heads) {
		header, err := s.parquetHeader(ctx, h.Object)
		if err != nil {
			return err
		}
		if header == nil {
			continue
		}
		for _, column := range format.ParquetColumns(header) {
			if !slices.ContainsFunc(c.Spec.Columns, func(known format.ColumnSpec) bool { return known.Name == column.Name }) {
				c.Spec.Columns = append(c.Spec.Columns, column)
			}
		}
	}
	return nil
}

// tryFormat parses the first records of the objects as a run will.
func (s *Source) tryFormat(ctx context.Context, heads []head, c *Content) error {
	var records, parsed int
	var example string
	row := make([]format.Value, len(s.Format.Columns)+1)
	for _, h := range heads {
		var count, size int
		err := s.recordsWhile(ctx, h.Object, func(record format.Record) bool {
			if !s.Format.ParseRecord(record, row) {
				example = cmp.Or(example, h.Key)
			} else if parsed++; len(c.Rows) < shownRows {
				kept := slices.Clone(row[:len(c.Columns)])
				for i := range kept {
					kept[i].Text = slices.Clone(kept[i].Text)
				}
				c.Rows = append(c.Rows, kept)
			}
			count, size = count+1, size+len(record.Text)
			return count < triedRecords && size <= headBytes
		})
		records += count
		if err != nil {
			if !isLasting(ctx, err) {
				return err
			}
			c.warn("%v.", err)
		}
	}
	if parsed < records {
		c.warn("Only %d of %d sampled records parse as %s (see %s). The others would be kept in %s.",
			parsed, records, s.Format.Name, s.shown(example), schema.UnparsedLine)
	}
	return nil
}
