package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/keys"
	"github.com/daybook/daybook/internal/store"
)

// How far a file is read in search of a time, and how many results are kept.
const (
	peekRecords     = 1000
	peekBytes       = 4 << 20
	guessRecords    = 20
	rememberedPeeks = 1 << 17
)

// placement is a day, or why a file has none. The zero value is for a file that needs none.
type placement struct {
	day       calendar.Day
	unmatched string
}

// peek is what the start of a file shows.
type peek struct {
	hasRecords bool
	wrongEpoch bool // Its first time is an epoch in another unit than its column's.
	day        calendar.Day
	likely     string // The format that it seems to have, if day is "".
}

type peekKey struct {
	key, version string
	size         int64
}

// placeByContent settles an object that is hidden or whose key names no day.
func (s *Source) placeByContent(ctx context.Context, o Object) (placement, error) {
	unmatched := func(text string, args ...any) (placement, error) {
		return placement{unmatched: s.shown(o.Key) + " " + fmt.Sprintf(text, args...)}, nil
	}
	switch {
	case o.Size == 0:
		return placement{}, nil
	case hiddenPart(o.Key) != "":
		if isLog, err := s.hidesLog(ctx, o); !isLog {
			return placement{}, err
		}
		return unmatched("looks like a log, but a name in its path starts with . or _, which hides it: rename it, or add it to exclude")
	case !s.layout.Automatic():
		return unmatched("does not fit the layout %q: move it, add it to exclude, or change the layout", s.layout)
	case o.Archived:
		return unmatched("has no date in its path and is archived in Glacier: restore it, or add it to exclude")
	}
	p, err := s.peek(ctx, o)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return placement{}, nil
	case err != nil && isLasting(ctx, err):
		return placement{unmatched: fmt.Sprintf("%v (its path has no date, so its day is unknown)", err)}, nil
	case err != nil || p.day != "" || !p.hasRecords:
		return placement{day: p.day}, err
	case p.wrongEpoch:
		return unmatched("has no date in its path, and its first time is too small for its column's unit: " +
			"correct the column's type, put a date such as 2024-01-31 in its name, or add it to exclude")
	case p.likely != "" && format.SpecOf(p.likely).Name != s.Format.Name:
		return unmatched("has no date in its path and no %s time in its first lines, which %s, or add it to exclude",
			s.Format.Name, formatAdvice(p.likely))
	}
	return unmatched("has no date in its path and no %s time in its first lines: "+
		"put a date such as 2024-01-31 in its name, or add it to exclude", s.Format.Name)
}

// hidesLog reports whether a hidden file seems to be a log. A date in the folders above
// the hidden name says nothing: 2024/01/31/_SUCCESS is no log.
func (s *Source) hidesLog(ctx context.Context, o Object) (bool, error) {
	var automatic keys.Layout
	if _, dated := automatic.Day(hiddenPart(o.Key)); dated || strings.HasSuffix(strings.ToLower(o.Name), ".log") {
		return true, nil
	}
	p, err := s.peek(ctx, o)
	if err != nil && isLasting(ctx, err) {
		return false, nil
	}
	return p.day != "", err
}

// peek looks for the first time in an object. Failures are not remembered: chmod changes no version.
func (s *Source) peek(ctx context.Context, o Object) (peek, error) {
	id := peekKey{o.Key, o.Version, o.Size}
	if p, ok := s.peeks.Get(id); ok {
		return p, nil
	}
	var p peek
	var first [][]byte
	var records, size int
	err := s.recordsWhile(ctx, o, func(record format.Record) bool {
		line := record.Text
		p.hasRecords = true
		if t, ok := s.Format.FindTime(record); ok {
			// A later record must not place it, since it may have been loaded under that time's day.
			if p.wrongEpoch = s.Format.IsWrongEpoch(record, t); !p.wrongEpoch {
				p.day = calendar.Of(t)
			}
			return false
		}
		if len(first) < guessRecords {
			first = append(first, bytes.Clone(line))
		}
		records++
		size += len(line)
		return records < peekRecords && size < peekBytes
	})
	if err != nil {
		return peek{}, err
	}
	if p.day == "" && p.hasRecords {
		p.likely = format.Guess(first)
	}
	s.peeks.Add(id, p)
	return p, nil
}
