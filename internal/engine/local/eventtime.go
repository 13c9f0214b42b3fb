package local

import (
	"slices"
	"time"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

// An eventClock finds the time of a stored row's event, as sqlgen's SQL does.
type eventClock struct {
	schema.EventTime
	at, clockAt int // In the row, or -1.
	instantsAt  [2]int
}

func newEventClock(when schema.EventTime, columns []schema.Column) eventClock {
	names := schema.NamesOf(columns)
	return eventClock{
		when, slices.Index(names, when.Column), slices.Index(names, when.Clock),
		[2]int{slices.Index(names, when.Instants[0]), slices.Index(names, when.Instants[1])},
	}
}

func (c eventClock) of(row []format.Value) engine.Times {
	const dayMillis = 24 * 60 * 60 * 1000
	if c.at < 0 || row[c.at].Null || c.clockAt >= 0 && row[c.clockAt].Null {
		return c.instantOf(row)
	}
	millis := time.UnixMicro(row[c.at].Int).UnixMilli() // Division would round up before 1970.
	if c.IsDate {
		millis = row[c.at].Int * dayMillis
	}
	if c.clockAt >= 0 {
		text := row[c.clockAt].Text
		clock, err := time.Parse(time.TimeOnly, string(text))
		if err != nil || len(text) != len(time.TimeOnly) { // SQL reads more spellings, and an offset can lead out of the day.
			return engine.Times{First: millis - dayMillis, Last: millis + 2*dayMillis, Any: true}.Plus(c.instantOf(row))
		}
		millis += clock.AddDate(1970, 0, 0).UnixMilli()
	}
	return engine.Times{First: millis, Last: millis, Any: true}
}

func (c eventClock) instantOf(row []format.Value) engine.Times {
	for _, at := range c.instantsAt {
		if at >= 0 && !row[at].Null {
			millis := time.UnixMicro(row[at].Int).UnixMilli()
			return engine.Times{First: millis, Last: millis, Any: true}
		}
	}
	return engine.Times{}
}
