package config

import (
	"cmp"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/store"
)

func checkSchedule(ds *Dataset, dataset node) error {
	n := dataset.at("schedule")
	if n.key == "" {
		return nil
	}
	ds.Schedule = cmp.Or(ds.Schedule, new(Schedule)) // The key alone asks for the default schedule.
	s := ds.Schedule
	if days := s.LookBackDays(); days < 0 || days > MaxLookBack {
		return n.at("look_back").problem("look_back is %d: write a number of days from 0 to %d", days, MaxLookBack)
	}
	when := n
	for _, key := range []string{"cron", "at", "delay"} {
		if n.at(key).shape == empty {
			continue
		}
		if when.key != n.key {
			return n.at(key).problem("%s and %s both say when the schedule runs: keep one", when.key, key)
		}
		when = n.at(key)
	}
	spec, err := s.spec()
	if err != nil {
		return when.problem("%v", err)
	}
	switch idle, fires := longestIdle(spec); {
	case !fires:
		return when.problem("cron %q does not fire every year: name a day that each year has", s.Cron)
	case idle > s.LookBackDays():
		return when.problem("cron %q passes over %d days in a row, and no run would take them all: set look_back to at least %d",
			s.Cron, idle, idle)
	}
	return cmp.Or(checkTicks(ds, n.at("every")), checkExpiry(ds, n.at("expire")))
}

func checkTicks(ds *Dataset, n node) error {
	switch every := ds.Schedule.Every; {
	case every == 0:
	case every < minInterval || every > maxInterval || every%time.Second != 0:
		return n.problem("every is %s: write whole seconds from 10s to 12h, such as 5m; the daily run needs no every", every)
	case ds.OwnTables():
		return n.problem("the dataset %s copies between tables, so each tick would scan the whole day: remove every", ds.Name)
	case ds.Strategy == Replace:
		return n.problem("with strategy: replace each tick would rebuild the whole day: remove every, or use strategy: insert")
	case store.IsS3(ds.Warehouse) && len(ds.PartitionBy) > 0 && !ds.Transactional:
		return n.problem("Glue cannot swap a day of several partitions at once, so the ticks' small files could never be merged: " +
			"use transactional: true (`daybook convert` changes an existing table), or remove every")
	}
	return nil
}

func checkExpiry(ds *Dataset, n node) error {
	expiry := ds.Schedule.Expire
	switch {
	case expiry == nil:
		return nil
	case ds.OwnTables():
		return n.problem("the dataset %s copies between tables, so it has no raw objects to expire: remove expire", ds.Name)
	case expiry.OlderThan == "":
		return n.problem("expire has no age: add one, as in `older_than: 30d`")
	}
	days, err := ParseAge(expiry.OlderThan)
	if err != nil {
		return n.at("older_than").problem("older_than: %v", err)
	}
	if least := max(ds.Schedule.LookBackDays(), 1); days < least {
		return n.at("older_than").problem("older_than is %dd, so days would expire while logs are still expected: write at least %dd, or lower look_back",
			days, least)
	}
	if !expiry.Delete && !store.IsS3(ds.Source) {
		return n.problem("the source of %s is a folder, whose files cannot be tagged: add `delete: true` to remove them, or remove expire",
			ds.Name)
	}
	if expiry.StorageClass != "" && !expiry.Archive {
		return n.at("storage_class").problem("storage_class is for an archive: add `archive: true`, or remove it")
	}
	if expiry.StorageClass, err = store.ParseClass(expiry.StorageClass, ds.Warehouse); err != nil {
		return n.at("storage_class").problem("storage_class: %v", err)
	}
	return nil
}

// longestIdle returns the most days in a row without a run. In 28 years, each date falls on each weekday.
func longestIdle(spec *cron.SpecSchedule) (idle int, fires bool) {
	const everyMonth = 1<<13 - 2
	if spec.Dom&spec.Dow&anyValue != 0 && spec.Month&everyMonth == everyMonth {
		return 0, true
	}
	last := spec.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC))
	for !last.IsZero() && last.Year() < 2029 {
		next := spec.Next(calendar.Of(last).Add(1).Start().Add(-time.Second))
		idle = max(idle, calendar.Count(calendar.Of(last), calendar.Of(next))-2)
		last = next
	}
	return idle, !last.IsZero() && idle <= MaxLookBack
}
