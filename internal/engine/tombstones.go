package engine

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Tombstones holds the identities of a day's deleted rows, by source_object. The proof and the insert
// count them as present, so that the source still matches and no run brings them back.
type Tombstones map[string]ObjectTombstones

// ObjectTombstones are the deleted rows of one object.
type ObjectTombstones struct {
	Checksums []int64 `json:"checksums"` // One for each row, so some may repeat.
	Unparsed  int64   `json:"unparsed_rows,omitempty"`
	OnRequest int64   `json:"on_request,omitempty"` // How many an erasure took, and no DELETE.
}

// Erase adds a row that an erasure takes.
func (o *ObjectTombstones) Erase(checksum int64, unparsed bool) {
	o.Checksums, o.OnRequest = append(o.Checksums, checksum), o.OnRequest+1
	if unparsed {
		o.Unparsed++
	}
}

// OnlyOnRequest reports whether no DELETE took any of the rows.
func (o ObjectTombstones) OnlyOnRequest() bool { return o.OnRequest == int64(len(o.Checksums)) }

// Forget takes out a row that an erasure took.
func (e Tombstones) Forget(object string, checksum int64) {
	rows := e[object]
	at := slices.Index(rows.Checksums, checksum)
	rows.Checksums, rows.OnRequest = slices.Delete(rows.Checksums, at, at+1), rows.OnRequest-1
	rows.Unparsed = min(rows.Unparsed, int64(len(rows.Checksums)))
	if e[object] = rows; len(rows.Checksums) == 0 {
		delete(e, object)
	}
}

// AddRow records one row of sqlgen.Dialect.Identities.
func (e Tombstones) AddRow(row Row) error {
	var rows ObjectTombstones
	var err error
	if rows.Unparsed, err = strconv.ParseInt(row[1].String, 10, 64); err != nil {
		return fmt.Errorf("reading a count of unparsed rows: %w", err)
	}
	for text := range strings.FieldsSeq(row[2].String) {
		checksum, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return fmt.Errorf("reading a line's checksum: %w", err)
		}
		rows.Checksums = append(rows.Checksums, checksum)
	}
	e.Add(Tombstones{row[0].String: rows})
	return nil
}

// Add takes in more deleted rows.
func (e Tombstones) Add(more Tombstones) {
	for name, rows := range more {
		e[name] = ObjectTombstones{
			Checksums: slices.Concat(e[name].Checksums, rows.Checksums),
			Unparsed:  e[name].Unparsed + rows.Unparsed, OnRequest: e[name].OnRequest + rows.OnRequest,
		}
	}
}

// Copies returns how many of an object's deleted rows have the checksum.
func (e Tombstones) Copies(object string, checksum int64) (copies int) {
	for _, deleted := range e[object].Checksums {
		if deleted == checksum {
			copies++
		}
	}
	return copies
}

// Of returns the deleted rows of the named objects.
func (e Tombstones) Of(names []string) Tombstones {
	own := Tombstones{}
	for _, name := range names {
		if rows, ok := e[name]; ok {
			own[name] = rows
		}
	}
	return own
}

// AddTo adds the deleted rows to the counts of a table, and returns those.
func (e Tombstones) AddTo(byObject ObjectCounts) ObjectCounts {
	for name, rows := range e {
		counts := byObject[name]
		for _, checksum := range rows.Checksums {
			counts.AddLine(checksum)
		}
		counts.Unparsed += rows.Unparsed
		byObject[name] = counts
	}
	return byObject
}

// Lines yields each row as its checksum, a space and its object, in a fixed order.
func (e Tombstones) Lines() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, name := range slices.Sorted(maps.Keys(e)) {
			for _, checksum := range e[name].Checksums {
				if !yield(fmt.Appendf(nil, "%d %s", checksum, name)) {
					return
				}
			}
		}
	}
}
