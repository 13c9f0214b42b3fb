package day

import (
	"context"
	"math"

	"github.com/daybook/daybook/internal/fault"
)

// reread returns the names of the CSV and TSV objects that do not read as the ledger says. Where their records end
// depends on quote and header, and an earlier daybook joined rows at any open quote. Athena never joins lines.
func (c *RetentionCheck) reread(ctx context.Context) (map[string]bool, error) {
	t := c.tx
	if t.Lines == nil || !t.Lines.Format.IsCSV() || t.Drafter == nil {
		return nil, nil
	}
	names := map[string]bool{}
	for _, o := range c.seen.Objects {
		entry := c.ledger[o.Name]
		if !entry.Covers(o) {
			continue
		}
		read, err := t.countLines(ctx, o, t.State.Receipt.Readings[entry.Rules], math.MaxInt64)
		if err != nil && fault.Classify(err) != fault.Failed {
			return nil, err
		}
		names[o.Name] = err != nil || !read.Matches(entry.Counts)
	}
	return names, nil
}
