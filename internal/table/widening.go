package table

import (
	"errors"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
)

// ErrWidening means that a config and its table are on different sides of a widening, or that one is under way.
var ErrWidening = errors.New("`daybook widen`")

// Widening is a change of types that has begun. While a definition has one, all other work on the table is refused.
type Widening struct {
	ID string `json:"id"`
	// From and To are the columns' types as a config names them.
	From map[string]string `json:"from"`
	To   map[string]string `json:"to"`
	// Checked means that every day was found whole. Only then does the table change, and there is no way back.
	Checked bool `json:"checked,omitempty"`
}

// CheckNotWidening refuses all but the widening itself.
func (d *Definition) CheckNotWidening(spec Spec) error {
	if d.Widening == nil || spec.Widens {
		return nil
	}
	return fault.New(fault.Usage, "table %s is being widened, or that was cut short: run %w to its end", spec.Name, ErrWidening)
}

// IsWider reports whether every value of one type has an exact equal in another.
func IsWider(from, to schema.Type) bool {
	return from != to && (to == schema.String || from == schema.Int && (to == schema.BigInt || to == schema.Double))
}

// Widened returns the columns with the wider types that some are given. A time that becomes text takes its nanoseconds in.
func Widened(has, wider []schema.Column) []schema.Column {
	names := schema.NamesOf(wider)
	columns := slices.DeleteFunc(slices.Clone(has), func(c schema.Column) bool {
		time, isNanos := strings.CutSuffix(c.Name, schema.NanosSuffix)
		return isNanos && slices.Contains(names, time)
	})
	for at, c := range columns {
		if i := slices.Index(names, c.Name); i >= 0 && IsWider(c.Type, wider[i].Type) {
			columns[at].Type = wider[i].Type
		}
	}
	return columns
}
