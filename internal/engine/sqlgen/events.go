package sqlgen

import (
	"fmt"
	"strings"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/schema"
)

// eventTime is the time of a row's event, as a timestamp. Both dialects read it alike.
func eventTime(t schema.EventTime) string {
	switch {
	case t.Column == "":
		return "CAST(NULL AS timestamp)"
	case t.Instants[0] != "":
		written := schema.EventTime{Column: t.Column, Clock: t.Clock}
		return fmt.Sprintf("coalesce(%s, %s, %s)", eventTime(written), Ident(t.Instants[0]), Ident(t.Instants[1]))
	case t.Clock != "":
		return fmt.Sprintf("TRY_CAST(CAST(%s AS varchar) || ' ' || %s AS timestamp)", Ident(t.Column), Ident(t.Clock))
	case t.IsDate:
		return fmt.Sprintf("CAST(%s AS timestamp)", Ident(t.Column))
	}
	return Ident(t.Column)
}

// Events selects a dataset's rows of those days whose events lie in the span.
func Events(database, table string, when schema.EventTime, days []calendar.Day, span calendar.Span) string {
	conditions := []string{"false"}
	if len(days) > 0 {
		listed := make([]string, len(days))
		for i, day := range days {
			listed[i] = string(day)
		}
		conditions[0] = fmt.Sprintf("%s IN (%s)", Ident(schema.DayColumn), stringList(listed))
	}
	const layout = "2006-01-02 15:04:05.000"
	if !span.From.IsZero() {
		conditions = append(conditions, eventTime(when)+" >= TIMESTAMP "+String(span.From.UTC().Format(layout)))
	}
	if !span.To.IsZero() {
		conditions = append(conditions, eventTime(when)+" < TIMESTAMP "+String(span.To.UTC().Format(layout)))
	}
	return fmt.Sprintf("SELECT * FROM %s WHERE %s", Ident(database, table), strings.Join(conditions, " AND "))
}
