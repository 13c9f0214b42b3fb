package table

import (
	"slices"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
)

// Lacking returns the wanted columns whose names a table does not have.
func Lacking(has, wants []schema.Column) []schema.Column {
	names := schema.NamesOf(has)
	return slices.DeleteFunc(slices.Clone(wants), func(f schema.Column) bool { return slices.Contains(names, f.Name) })
}

// CheckColumns refuses every change to a table's columns but additions. Their order is no change.
func CheckColumns(name string, has, wants []schema.Column) error {
	names := schema.NamesOf(wants)
	for _, column := range has {
		switch i := slices.Index(names, column.Name); {
		case i < 0:
			return fault.New(fault.Usage, "table %s has the column %s (%s), which the config does not list, "+
				"so a rewrite would drop its values: "+
				"put it back (or upgrade daybook, if a newer one added it to the format), or give the dataset another name",
				name, column.Name, column.Type)
		case IsWider(column.Type, wants[i].Type):
			return fault.New(fault.Usage, "column %s of table %s is %s, but the config makes it %s: run %w to change it in every day; "+
				"or put it back, and add a column of another name that reads the same field with `from`",
				column.Name, name, column.Type, wants[i].Type, ErrWidening)
		case IsWider(wants[i].Type, column.Type):
			return fault.New(fault.Usage, "column %s of table %s is %s, but the config makes it %s, and a type cannot be narrowed: "+
				"make it %[3]s, as after %[5]w, or give the dataset another name", column.Name, name, column.Type, wants[i].Type, ErrWidening)
		case wants[i].Type != column.Type:
			return fault.New(fault.Usage, "column %s of table %s is %s, but the config makes it %s, and a type can only be widened: "+
				"put it back and add a column of another name that reads the same field with `from`, or give the dataset another name",
				column.Name, name, column.Type, wants[i].Type)
		}
	}
	return nil
}

// UntilUncontended repeats a change to a table's columns a few times, since the days of a backfill all make it at once.
func UntilUncontended(change func() error) (err error) {
	const attempts = 4
	for range attempts {
		if err = change(); err == nil || fault.Classify(err) != fault.Contended {
			break
		}
	}
	return err
}
