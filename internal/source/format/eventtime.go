package format

import (
	"fmt"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/schema"
)

// EventTime returns the column of that name as the time of each event. With "" it is a preset's first time,
// or the only one of a user's own format. Among several of those there is no telling, so it is blank.
// In an envelope, the log event's time stands in for none or several.
func (f *Format) EventTime(name string) (schema.EventTime, error) {
	var times []schema.EventTime
	var names []string
	for _, column := range f.Columns {
		if column.Type == schema.Timestamp || column.Type == schema.Date {
			found := schema.EventTime{Column: column.Name, IsDate: column.Type == schema.Date}
			if f.Name == cloudfront.Name && column.Name == "date" {
				found.Clock = "time"
				if slices.Contains(schema.NamesOf(f.Columns), "timestamp_ms") { // A v2 delivery may have only these.
					found.Instants = [2]string{"timestamp_ms", "timestamp"}
				}
			}
			times, names = append(times, found), append(names, column.Name)
		}
	}
	_, isPreset := Lookup(f.Name)
	switch at := slices.Index(names, name); {
	case at >= 0:
		return times[at], nil
	case name != "" && len(times) == 0:
		return schema.EventTime{}, fmt.Errorf("no column is a timestamp or a date: give %q one of those types under columns", name)
	case name != "":
		return schema.EventTime{}, fmt.Errorf("%q is no column of type timestamp or date: use %s", name, strings.Join(names, " or "))
	case len(times) == 1 || isPreset || f.HasEnvelope() && len(times) == 2:
		return times[0], nil
	case f.HasEnvelope():
		return times[len(times)-1], nil
	}
	return schema.EventTime{}, nil
}
