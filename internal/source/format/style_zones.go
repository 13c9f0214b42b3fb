package format

import (
	"archive/zip"
	"bytes"
	_ "embed"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"
)

// zoneinfo is release 2025c of the IANA Time Zone Database, which is in the public domain, as Go has it in lib/time.
// time.LoadLocation would prefer the host's, even with time/tzdata, and two workers could then give a record different times.
//
//go:embed zoneinfo.zip
var zoneinfo string

var (
	zoneFiles = sync.OnceValues(func() (*zip.Reader, error) { return zip.NewReader(strings.NewReader(zoneinfo), int64(len(zoneinfo))) })
	isOffset  = lazy(`^[+-](?:0[0-9]|1[0-4]):[0-5][0-9]$`)
)

// loadZone takes a zone's name in any letter case, or an offset. "" is UTC.
func loadZone(name string) (*time.Location, error) {
	if name == "" || strings.EqualFold(name, "UTC") {
		return time.UTC, nil
	}
	if at, err := time.ParseInLocation("-07:00", name, time.UTC); err == nil && isOffset().MatchString(name) {
		_, offset := at.Zone()
		return time.FixedZone(name, offset), nil
	}
	files, err := zoneFiles()
	if err != nil {
		return nil, err
	}
	for _, file := range files.File {
		if strings.EqualFold(file.Name, name) {
			data, err := fs.ReadFile(files, file.Name)
			if err != nil {
				return nil, err
			}
			return time.LoadLocationFromTZData(file.Name, data)
		}
	}
	return nil, fmt.Errorf(`time_zone %.60q is no zone: write a name such as Europe/Berlin, America/New_York or UTC, or an offset such as "+05:30"`, name)
}

// lacksZone reports whether text is a time in ISO 8601 that names no zone.
func lacksZone(text []byte) bool {
	return isISOTime().Match(text) && !bytes.ContainsAny(text[len(time.DateOnly)+1:], "ZU+-")
}

// inUTC rewrites a time that names no zone as the instant at which the zone's clocks showed it.
// It returns nil if they never did, or did twice, as when daylight saving starts and ends.
func inUTC(text []byte, zone *time.Location) []byte {
	if zone == nil || !lacksZone(text) {
		return text
	}
	millis, ok := Written.millis(text)
	if !ok {
		return nil
	}
	shown := time.UnixMilli(millis).Add(time.Duration(Written.nanos(text)))
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	// The instant is less than a day from the reading, so the offset is that of a day before or a day after.
	before, after := offsetAt(shown.Add(-24*time.Hour)), offsetAt(shown.Add(24*time.Hour))
	early, late := offsetAt(shown.Add(-before)) == before, offsetAt(shown.Add(-after)) == after
	switch {
	case early && (before == after || !late):
		return shown.Add(-before).UTC().AppendFormat(nil, time.RFC3339Nano)
	case late && !early:
		return shown.Add(-after).UTC().AppendFormat(nil, time.RFC3339Nano)
	}
	return nil
}
