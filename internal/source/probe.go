package source

import (
	"context"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/keys"
	"github.com/daybook/daybook/internal/store"
)

const (
	maxListed        = 200_000 // Keys that a sample looks at, which is 200 requests to S3.
	maxSampled       = 20_000
	sampledPerPrefix = 128
	guessObjects     = 16
	maxProbePeeks    = 256
)

// Found is what a sample of a source shows.
type Found struct {
	Format      string       // What most objects look like, as format.Guess names it, or "".
	Layout      string       // A template that the whole sample fits, or "".
	Objects     int          // How many were sampled, which is all of a small source.
	Undated     int          // How many of those have no date in their path.
	First, Last calendar.Day // The sample's range, or "" if no object could be placed.
	NeedsLayout bool         // Without Layout, some key would name another day.
	URLs        []string     // Of the sample.
	Content
}

// Probe looks at a source that has no config yet. wanted has the name, pattern and encoding that the user gave, if any.
func Probe(ctx context.Context, st store.Store, wanted format.Spec) (Found, error) {
	s, err := withoutFormat(st, &config.Dataset{Format: wanted.Name, Exclude: []string{config.FileName}})
	if err != nil {
		return Found{}, err
	}
	objects, err := s.sampleWithLayout(ctx)
	if err != nil {
		return Found{}, err
	}
	if len(objects) == 0 && wanted.Name == "" { // Connection logs are passed over beside access logs, but may be all there is.
		s.filter.format = "alb_connection"
		if objects, err = s.sampleWithLayout(ctx); err != nil {
			return Found{}, err
		}
	}
	found := Found{Layout: s.layout.String(), Objects: len(objects), URLs: s.urls(objects)}
	if found.Format, found.Content, err = s.probeContent(ctx, objects, wanted); err != nil {
		return Found{}, err
	}
	var days []calendar.Day
	var undated []Object
	var automatic keys.Layout
	for _, o := range objects {
		if day, ok := s.layout.Day(o.Key); ok {
			days = append(days, day)
			leftmost, _ := automatic.Day(o.Key)
			found.NeedsLayout = found.NeedsLayout || leftmost != day
		} else {
			undated = append(undated, o)
		}
	}
	found.Undated = len(undated)
	if s.Format != nil {
		undated = slices.Collect(spread(undated))
		placements, err := s.placeAll(ctx, undated[:min(len(undated), maxProbePeeks)])
		if err != nil {
			return Found{}, err
		}
		for _, p := range placements {
			if p.day != "" {
				days = append(days, p.day)
			}
		}
	}
	if len(days) == 0 && s.Format != nil && len(found.Rows) > 0 {
		found.warn("No file has a date in its path or a time in its first records, so none has a day: " +
			"put a date such as 2024-01-31 in each name.")
	}
	if len(days) > 0 {
		found.First, found.Last = slices.Min(days), slices.Max(days)
	}
	return found, nil
}

// sampleWithLayout samples the source and adopts the layout that the sample shows.
func (s *Source) sampleWithLayout(ctx context.Context) ([]Object, error) {
	objects, err := s.sample(ctx)
	if err != nil {
		return nil, err
	}
	keyList := make([]string, len(objects))
	for i, o := range objects {
		keyList[i] = o.Key
	}
	automatic := s.layout
	if s.layout, err = keys.Parse(keys.Detect(keyList)); err != nil {
		return nil, err
	}
	for _, key := range keyList {
		before, _ := automatic.Day(key)
		if after, _ := s.layout.Day(key); after != before {
			return s.sample(ctx) // A date in a bucket's name made all days look like one.
		}
	}
	return objects, nil
}

// sample returns some logs of each day, sorted by key. It passes over the rest of a day, to reach more days.
func (s *Source) sample(ctx context.Context) ([]Object, error) {
	var objects []Object
	taken := map[string]int{}
	listed := 0
	skip := func(key string) string {
		listed++
		if listed > maxListed {
			return "" // Only an object that is yielded can end the listing.
		}
		if _, prefix := s.layout.Locate(key); taken[prefix] >= sampledPerPrefix {
			return prefix
		}
		return s.filter.skip(key)
	}
	for o, err := range s.candidates(s.store.List(ctx, "", skip)) {
		if err != nil {
			return nil, err
		}
		day, prefix := s.layout.Locate(o.Key)
		if hiddenPart(o.Key) == "" && (day != "" || s.layout.Automatic()) {
			objects = append(objects, o)
			if prefix != "" {
				taken[prefix]++
			}
		}
		if listed > maxListed || len(objects) == maxSampled {
			break
		}
	}
	slices.SortFunc(objects, func(a, b Object) int { return strings.Compare(a.Key, b.Key) })
	return objects, nil
}

func (s *Source) urls(objects []Object) []string {
	urls := make([]string, len(objects))
	for i, o := range objects {
		urls[i] = s.URL(o.Key)
	}
	return urls
}
