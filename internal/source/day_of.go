package source

import (
	"context"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/source/keys"
)

// NamesDay reports whether an object's name alone says which day it belongs to.
func (s *Source) NamesDay(name string) bool {
	_, dated := s.layout.Day(name)
	return dated
}

// FirstDay returns the day that the object would belong to if its name had no date, or "".
func (s *Source) FirstDay(ctx context.Context, o Object) (calendar.Day, error) {
	p, err := s.peek(ctx, o)
	return p.day, err
}

// Claims reports whether the source would look at a key, and the day that the key names, if any.
func (s *Source) Claims(key string) (day calendar.Day, claimed bool) {
	day, _ = s.layout.Day(key)
	return day, !s.filter.ignores(key)
}

// Layout returns what gives keys their days and streams.
func (s *Source) Layout() *keys.Layout { return s.layout }
