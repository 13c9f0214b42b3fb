package project

import (
	"context"
	"slices"

	"github.com/daybook/daybook/internal/day"
)

// DatasetToWiden returns a dataset that a widening does not bar, with these types for some of the config's columns.
func (p *Project) DatasetToWiden(ctx context.Context, name string, types map[string]string) (*day.Dataset, error) {
	settings, err := p.Config.Dataset(name)
	if err != nil {
		return nil, err
	}
	changed := *settings
	changed.Columns = slices.Clone(settings.Columns)
	for i, column := range changed.Columns {
		if kind, ok := types[column.ColumnName()]; ok {
			changed.Columns[i].Type = kind
		}
	}
	return p.wireFor(ctx, &changed, true)
}
