package config

import (
	"fmt"
	"testing"
	"time"
)

func parseSchedule(settings string) (*Schedule, error) {
	c, err := Parse(testPath, []byte("datasets:\n  access:\n    source: raw\n    format: s3access\n    "+settings+"\n"))
	if err != nil {
		return nil, err
	}
	return c.Datasets["access"].Schedule, nil
}

func TestWhenADayIsDue(t *testing.T) {
	const wednesday = "2024-01-31"
	for settings, want := range map[string]string{
		"":                                  "2024-02-01 00:00:00",
		"schedule:":                         "2024-02-01 03:00:00",
		"schedule: {at: 00:00}":             "2024-02-01 00:00:00",
		"schedule:\n      at: 4:30":         "2024-02-01 04:30:00",
		"schedule: {at: 23:59 UTC}":         "2024-02-01 23:59:00",
		"schedule: {delay: 90m}":            "2024-02-01 01:30:00",
		"schedule: {cron: '15 2,14 * * *'}": "2024-02-01 02:15:00",
		"schedule: {cron: '0 5 * * MON'}":   "2024-02-05 05:00:00",
		"schedule: {cron: '@daily'}":        "2024-02-01 00:00:00",
	} {
		s, err := parseSchedule(settings)
		if err != nil {
			t.Errorf("%q: %v", settings, err)
		} else if got := s.DueAt(wednesday).UTC().Format(time.DateTime); got != want {
			t.Errorf("%q: due at %s, want %s", settings, got, want)
		}
	}
}

func TestALookBackWithNoValueIsTheDefault(t *testing.T) {
	for settings, want := range map[string]int{"look_back:": 10, "look_back: 0": 0, "expire:": 10} {
		if s, err := parseSchedule("schedule:\n      " + settings); err != nil || s.LookBackDays() != want || s.Expire != nil {
			t.Errorf("%q: got %+v, %v", settings, s, err)
		}
	}
}

func TestTimesSpellsCronOut(t *testing.T) {
	times, err := (&Schedule{Cron: "*/20 3 * 2 mon-wed"}).Times()
	if got := fmt.Sprint(times.Minutes, times.Hours, len(times.Days), times.Months, times.Weekdays); err != nil || got != "[0 20 40] [3] 31 [2] [1 2 3]" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAnArchiveTakesTheClassOfAnInheritedWarehouse(t *testing.T) {
	c, err := Parse(testPath, []byte("warehouse: s3://tables\ndatasets:\n  access:\n    source: s3://logs\n    format: s3access\n"+
		"    schedule: {expire: {older_than: 30d, archive: true, storage_class: deep-archive}}\n"))
	if err != nil {
		t.Fatal(err)
	}
	if got := c.Datasets["access"].Schedule.Expire; !got.Archive || got.StorageClass != "DEEP_ARCHIVE" {
		t.Errorf("got %+v", got)
	}
}

func TestABadScheduleIsRefused(t *testing.T) {
	for settings, want := range map[string]string{
		"at: 24:00":                         "from 00:00 to 23:59",
		"at: 03:00, delay: 1h":              "at and delay both",
		"expire: {delete: true}":            "no age",
		"expire: {older_than: soon}":        "older_than",
		"expire: {older_than: 9d}":          "at least 10d",
		"expire: {older_than: 10d}":         "cannot be tagged",
		"every: 9s":                         "from 10s to 12h",
		"every: 1d":                         "such as 500ms",
		"every: 24h":                        "from 10s to 12h",
		"every: 10500ms":                    "whole seconds",
		"delay: 24h":                        "under 24h",
		"delay: 90s":                        "whole minutes",
		"look_back: -1":                     "from 0 to 366",
		"look_back: 367":                    "from 0 to 366",
		"cron: '0 3 * *'":                   "cannot be read",
		"cron: '@every 1h'":                 "no time of day",
		"cron: 'TZ=Asia/Tokyo'":             "in UTC",
		"cron: '0 3 1 * mon'":               "write * for one",
		"cron: '0 3 30 2 *'":                "does not fire",
		"cron: '0 3 * * mon', look_back: 5": "at least 6",
		"cron: '0 3 1 * *'":                 "at least 30",

		"expire: {older_than: 10d, delete: true, storage_class: GLACIER}":                "add `archive: true`",
		"expire: {older_than: 10d, delete: true, archive: true, storage_class: icy}":     "not a storage class",
		"expire: {older_than: 10d, delete: true, archive: true, storage_class: GLACIER}": "is a folder",
	} {
		t.Run(settings, func(t *testing.T) {
			_, err := parseSchedule("schedule: {" + settings + "}")
			wantUsage(t, err, ":5:", want)
		})
	}
}

func TestSettingsThatCannotWorkTogetherAreRefused(t *testing.T) {
	for settings, want := range map[string]string{
		"schedule: {every: 5m}, strategy: replace":                                  "rebuild the whole day",
		"schedule: {every: 5m}, layout: '{a}/{yyyy}/{MM}/{dd}/', partition_by: [a]": "transactional: true",
		"schedule: {expire: {older_than: 30d}}, keep: 29d":                          "at least 30d",
		"keep: 400":             "as in 30d",
		"keep: 0d":              "out of range",
		"keep: ''":              "not an age",
		"quiet: ['a[']":         "the quiet pattern",
		"time_column: remoteip": "use requestdatetime",
	} {
		_, err := Parse(testPath, []byte("warehouse: s3://tables\ndatasets:\n  access: {source: s3://logs, format: s3access, "+settings+"}\n"))
		wantUsage(t, err, ":3:", want)
	}
}
