package config

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/daybook/daybook/internal/fault"
)

// MaxAge is the most days that an age can be.
const MaxAge = 36500

var agePattern = regexp.MustCompile(`^([0-9]{1,6}) ?(d|days?|w|weeks?)$`)

// ParseAge reads an age such as 30d or 4w as whole days. It takes no m, which could be minutes or months.
func ParseAge(text string) (days int, err error) {
	match := agePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return 0, fault.New(fault.Usage, "%q is not an age: write whole days or weeks, as in 30d or 4w", text)
	}
	days, _ = strconv.Atoi(match[1]) // Six digits always fit.
	if match[2][0] == 'w' {
		days *= 7
	}
	if days < 1 || days > MaxAge {
		return 0, fault.New(fault.Usage, "the age %q is out of range: use 1d to %dd", text, MaxAge)
	}
	return days, nil
}

// KeepDays returns keep in days, or 0 if every day stays.
func (ds *Dataset) KeepDays() int {
	days, _ := ParseAge(ds.Keep) // It is blank, or has been checked.
	return days
}

func checkKeep(ds *Dataset, parent node) error {
	n := parent.at("keep")
	if n.shape == empty {
		return nil
	}
	days, err := ParseAge(ds.Keep)
	if err != nil {
		return n.problem("keep: %v", err)
	}
	if ds.Schedule == nil || ds.Schedule.Expire == nil {
		return nil
	}
	if raw, _ := ParseAge(ds.Schedule.Expire.OlderThan); raw > days {
		return n.problem("keep is %dd and older_than is %dd, so a day would leave the table before its raw logs could expire: "+
			"write at least %[2]dd, or lower older_than", days, raw)
	}
	return nil
}
