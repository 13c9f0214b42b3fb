package day

import (
	"context"
	"slices"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/source/format"
)

const maxNamedKeys = 10

// NewKeys are the JSON keys that are common in the extra_fields of the objects that a run has read. No state file has them.
type NewKeys struct {
	Count int `json:"count"`
	// Named are the commonest. There are none under rules or a request to erase, since a key may be a person's name.
	Named []format.NewKey `json:"named,omitempty"`
}

// newKeys samples the objects that have just been read. A tick does not, since nobody reads its result.
func (t *transaction) newKeys(ctx context.Context, e evidence, tick bool) NewKeys {
	if _, removed := t.Config.Rules.Mask[schema.ExtraFields]; t.Lines == nil || tick || removed {
		return NewKeys{}
	}
	var objects []source.Object
	for name := range e.read {
		if o, listed := e.listed[name]; listed {
			objects = append(objects, o)
		}
	}
	slices.SortFunc(objects, compareNames)
	found := t.Lines.NewKeys(ctx, objects)
	if len(found) == 0 || !t.Config.Rules.IsZero() || t.erasures != nil {
		return NewKeys{Count: len(found)}
	}
	return NewKeys{Count: len(found), Named: found[:min(len(found), maxNamedKeys)]}
}
