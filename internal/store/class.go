package store

import (
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/fault"
)

// storageClasses are those that a general purpose bucket offers for data that must last.
var storageClasses = []string{"STANDARD", "STANDARD_IA", "ONEZONE_IA", "INTELLIGENT_TIERING", "GLACIER_IR", "GLACIER", "DEEP_ARCHIVE"}

// ParseClass returns S3's spelling of a storage class for objects under url. "" stays "".
func ParseClass(name, url string) (string, error) {
	class := strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
	switch {
	case name == "":
	case !slices.Contains(storageClasses, class):
		return "", fault.New(fault.Usage, "%q is not a storage class: use one of %s", name, strings.Join(storageClasses, ", "))
	case !IsS3(url):
		return "", fault.New(fault.Usage, "%s is a folder, which has no storage classes: leave the class out", url)
	}
	return class, nil
}
