package day

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
)

// evidence is all that a day is judged on.
type evidence struct {
	listed map[string]source.Object // The day's objects, listed after they were read.
	read   state.Ledger             // The objects just read, as they were listed before.
	ledger state.Ledger             // The last receipt's; nil if there is none.
	held   engine.ObjectCounts      // The table.
	adopt  bool                     // Nothing is known of the table's past.
	open   bool                     // The day is not to be closed.
	rules  string                   // The RulesID of rows that neither read nor ledger has.
	events state.Events             // Of the table.

	countedFirst []string // The objects in read that were counted before or during their insert.

	readings state.Readings      // Those that read and ledger name.
	columns  map[string][]string // Those in which an object is known to differ.
}

func (t *transaction) newEvidence() evidence {
	return evidence{read: state.Ledger{}, readings: t.readings(), columns: map[string][]string{}, rules: t.State.InsertRules}
}

// forgetVanished leaves out the objects that went between their count and their insert, as if they had never been listed.
func (e evidence) forgetVanished() {
	for _, name := range e.countedFirst {
		if _, listed := e.listed[name]; !listed && e.held[name].Rows == 0 {
			delete(e.read, name)
		}
	}
}

// A finding is an object whose rows in the table are wrong.
type finding struct {
	object     string
	want, have engine.Counts
	gone       bool
	misread    bool // The object is unchanged, yet gave other records than the ledger has.
	reparsed   bool // The table has the ledger's values, and the object gave others.
	columns    string
}

func (f finding) inValues() bool { return f.have.Matches(f.want) }

type verdict struct {
	ledger                 state.Ledger
	findings               []finding
	pending, unproven      int
	sourceRows, targetRows int64
}

func (e evidence) judge() verdict {
	v := verdict{ledger: make(state.Ledger, len(e.listed))}
	for name := range e.listed {
		v.add(e, name)
	}
	for _, ledger := range []state.Ledger{e.read, e.ledger} {
		for name := range ledger {
			v.add(e, name)
		}
	}
	for name := range e.held {
		v.add(e, name)
	}
	slices.SortFunc(v.findings, func(a, b finding) int { return cmp.Compare(a.object, b.object) })
	return v
}

func (v *verdict) add(e evidence, name string) {
	if _, done := v.ledger[name]; done {
		return
	}
	object, listed := e.listed[name]
	have := e.held[name]
	entry := e.expect(name)
	if recorded := e.ledger[name]; !entry.Matches(have) || !entry.HasValuesOf(have) {
		v.findings = append(v.findings, finding{
			object: name, want: entry.Counts, have: have, gone: !listed,
			misread:  recorded.Covers(object) && !recorded.Matches(entry.Counts),
			reparsed: recorded.HasValues() && recorded.Matches(have) && recorded.HasValuesOf(have),
		})
	}
	v.sourceRows += entry.Records()
	v.targetRows += have.Rows
	entry.Unparsed, entry.Erased = have.Unparsed, engine.ObjectTombstones{}
	v.ledger[name] = entry
	switch {
	case listed && !entry.Covers(object):
		v.pending++
	case !entry.Proven():
		v.unproven++
	}
}

// expect returns what the table should hold of an object.
func (e evidence) expect(name string) state.Entry {
	object, listed := e.listed[name]
	read, wasRead := e.read[name]
	if wasRead && (!listed || read.Covers(object)) {
		return read
	}
	recorded, wasRecorded := e.ledger[name]
	have, rules := e.held[name], e.rules
	switch {
	case listed && !recorded.Covers(object) && have.Rows > recorded.Rows:
		// It arrived or changed during a run, which got some of it. The next run compares them.
		if read.HasValues() && read.Matches(have) { // Its sum stays, since that of updated or older rows cannot be had again.
			read.Identity = state.Identity{Name: name, Undated: object.Undated}
			return read
		}
	case wasRecorded:
		return recorded
	case e.adopt:
		// With no record to say otherwise, rows whose object has gone are kept. Nothing says that they were masked.
		rules = ""
	default:
		have = engine.Counts{}
	}
	have.Values = 0
	return state.Entry{Identity: state.Identity{Name: name, Undated: object.Undated}, Counts: have, Rules: rules}
}

// curable reports whether inserting could mend every finding.
func (v verdict) curable() bool {
	return !slices.ContainsFunc(v.findings, func(f finding) bool { return !f.curable() })
}

func (f finding) curable() bool { return !f.gone && !f.misread && f.have.Rows < f.want.Rows }

func (f finding) String() string {
	name := f.object
	if name == "" {
		name = "(no source_object)"
	}
	if f.gone {
		name += " (no longer in the source)"
	}
	if f.columns != "" {
		f.columns = " in " + f.columns
	}
	switch {
	case f.inValues() && f.reparsed:
		return fmt.Sprintf("%s now parses to other values%s than it was loaded with, so one of the two parsers is wrong", name, f.columns)
	case f.inValues():
		return fmt.Sprintf("%s has all its rows in the table, but with other values%s", name, f.columns)
	case f.have.Rows == f.want.Rows:
		return fmt.Sprintf("%s has %s on both sides but other checksums", name, english.Plural(int(f.want.Rows), "row", ""))
	}
	return fmt.Sprintf("%s has %s in the table and should have %s",
		name, english.Plural(int(f.have.Rows), "row", ""), humanize.Comma(f.want.Rows))
}

func (d *Dataset) repairAdvice() string {
	if !d.canRebuild() {
		return "restore the source's files, or remove the day's rows from the target yourself and run again"
	}
	return "undo the change to the source or the table, or rebuild the day with `daybook run --replace`"
}

func (t *transaction) problemOf(v verdict) *state.Problem {
	advice := t.repairAdvice()
	lines := make([]string, len(v.findings))
	for i, f := range v.findings {
		lines[i] = f.String()
	}
	gone := slices.ContainsFunc(v.findings, func(f finding) bool { return f.gone && f.want.Rows > 0 })
	switch {
	case v.curable() && !t.State.Edits.Updated:
		advice = "`daybook run` inserts the missing rows"
	case gone && (len(t.inArchive) > 0 || slices.ContainsFunc(t.State.Expiries, func(e state.Expiry) bool { return e.Archived })):
		advice = "restore the table's files, or rebuild the day from the archive with `daybook run --replace`"
	case gone:
		advice = "restore the object or the table's files; to accept the table as it is, and forget which objects were expired, delete the day's state.json and run again"
	}
	return &state.Problem{
		At: time.Now().UTC(), Mismatch: true,
		Objects: len(v.ledger), SourceRows: v.sourceRows, TargetRows: v.targetRows - t.State.Edits.Deleted.Rows,
		Message: fmt.Sprintf("the table differs from the source in %s: %s; %s", english.Plural(len(lines), "object", ""), fault.List(lines), advice),
	}
}

func (t *transaction) receiptOf(e evidence, v verdict, seen listing) *state.Receipt {
	r := &state.Receipt{
		VerifiedAt: time.Now().UTC(), Objects: len(v.ledger), Pending: v.pending, Unproven: v.unproven,
		SourceListing: seen.sourceListing, TableFiles: seen.tableFiles, TableBytes: store.SizeOf(seen.files),
		Open: e.open, Events: e.events, Streams: t.streamsOf(v.ledger),
	}
	for _, entry := range v.ledger {
		r.Counts = r.Plus(entry.Counts)
		r.RawBytes += entry.Size
	}
	if t.Lines != nil {
		r.SumValues(v.ledger, e.readings)
	}
	return r
}

func byName(objects []source.Object) map[string]source.Object {
	named := make(map[string]source.Object, len(objects))
	for _, o := range objects {
		named[o.Name] = o
	}
	return named
}
