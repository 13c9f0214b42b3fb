package format

import (
	"slices"
	"strconv"
	"strings"
)

var (
	// timeName's group is the unit, if the name gives one.
	timeName = lazy(`(?:^|_)(?:ts|time|timestamp|datetime|date|epoch|unixtime|at|created|updated|modified)(?:_unix|_epoch|_utc)?` +
		`(?:_(s|secs?|seconds|ms|millis|milliseconds|us|usec|micros|microseconds|ns|nanos?|nanoseconds))?$`)
	camelHump = lazy(`([a-z])([A-Z])`)
)

// epochUnits have the type for each unit, how many of it make a second, and how its names start.
var epochUnits = []struct {
	typeName  string
	perSecond float64
	names     []string
}{
	{"timestamp_seconds", 1, []string{"s"}}, {"timestamp_millis", 1e3, []string{"ms", "mil"}},
	{"timestamp_micros", 1e6, []string{"u", "mic"}}, {"timestamp_nanos", 1e9, []string{"n"}},
}

// epochTypes returns the types by which the values are times from 2001 to 2096, if the field is named as a time and each has one.
// A unit in the name must agree, since 1500000000 in time_ns is a duration.
func (f *sampledField) epochTypes() (types []string) {
	named := timeName().FindStringSubmatch(NameOf(camelHump().ReplaceAllString(f.from, "${1}_${2}")))
	if named == nil {
		return nil
	}
	isNamed := func(start string) bool { return named[1] == "" || strings.HasPrefix(named[1], start) }
	for _, value := range f.values {
		n, _ := strconv.ParseFloat(value, 64)
		found := ""
		for _, unit := range epochUnits {
			if 1e9*unit.perSecond <= n && n < 4e9*unit.perSecond && slices.ContainsFunc(unit.names, isNamed) && Fits(unit.typeName, value) {
				found = unit.typeName
			}
		}
		if found == "" {
			return nil
		}
		if !slices.Contains(types, found) {
			types = append(types, found)
		}
	}
	return types
}

func (in *inference) checkEpochs(f *sampledField) {
	if types := f.epochTypes(); len(types) > 1 {
		in.warn("The field %.60q has epochs in several units, so it is no timestamp. As one of %s, only those in that unit would fit.",
			f.from, strings.Join(types, ", "))
	}
}
