package table

import (
	"context"
	"reflect"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source/format"
)

// Reading is how a dataset's config turns records into rows.
type Reading struct {
	Revision int `json:"revision"`
	format.Meaning
}

// ReadingOf returns nil for a preset as it comes, of which the config decides nothing.
func ReadingOf(settings *config.Dataset, f *format.Format) *Reading {
	meaning := f.Meaning(settings.FormatSpec())
	if len(meaning.Columns) == 0 && meaning.Encoding == "" && meaning.Envelope == "" && settings.Revision <= 1 {
		return nil
	}
	return &Reading{Revision: max(1, settings.Revision), Meaning: meaning}
}

// AdoptReading makes the config's reading the definition's, and reports whether that needs saving. It refuses one
// that would give new rows another meaning than the table's, unless its revision is higher or the table has no days.
func (d *Definition) AdoptReading(ctx context.Context, spec Spec, own Daily) (bool, error) {
	have, want := d.Reading, spec.Reading
	switch {
	case want == nil && (have == nil || have.Encoding == "" && have.Envelope == ""):
		return false, nil
	case want == nil:
		want = &Reading{Revision: 1}
	case have == nil: // All that is known of its rows is that they were read as UTF-8, in no style or envelope.
		have = &Reading{Revision: 1, Meaning: want.Meaning}
		have.Encoding, have.Envelope, have.Style = "", "", format.Style{}
	}
	if changes := have.Changes(want.Meaning); len(changes) > 0 && want.Revision <= have.Revision {
		loaded, err := own.Days(ctx)
		if err != nil {
			return false, err
		}
		if len(loaded) > 0 {
			return false, fault.New(fault.Usage, "the config changes %s, so new rows of table %s would not mean what its old rows do: "+
				"put that back, or give the dataset another name; or set revision: %d in the dataset to accept the change, "+
				"and read the old days again with `daybook run --replace`", fault.List(changes), spec.Name, have.Revision+1)
		}
	}
	stored := d.Reading
	d.Reading = &Reading{Revision: max(have.Revision, want.Revision), Meaning: want.Meaning}
	return !reflect.DeepEqual(stored, d.Reading), nil
}
