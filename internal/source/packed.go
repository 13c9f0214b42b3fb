package source

import "regexp"

var packedSuffixes = regexp.MustCompile(`(?i)(\.(bz2|gz|gzip|zst))+$`)

// Unpacked returns the name without the suffixes that Name keeps, and whether it has any. Those are of a second
// compression, and .bz2: tables have rows of objects that had them and were plain text.
func (o Object) Unpacked() (name string, packed bool) {
	if at := packedSuffixes.FindStringIndex(o.Name[max(0, len(o.Name)-len(".gzip.gzip.gzip")):]); at != nil && at[1]-at[0] < len(o.Name) {
		return o.Name[:len(o.Name)-(at[1]-at[0])], true
	}
	return o.Name, false
}
