package config

import (
	"fmt"

	"github.com/daybook/daybook/internal/source/format"
)

// ColumnLine returns a column as a line under columns. After a dash, it is an item of a list of them.
func ColumnLine(c format.ColumnSpec) string {
	if c.From == "" {
		return quote(c.Name) + ": " + c.Type
	}
	return fmt.Sprintf("%s: {type: %s, from: %s}", quote(c.Name), c.Type, quote(c.From))
}
