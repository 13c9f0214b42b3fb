package edit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/store"
)

// Copy is a place that holds, or may hold, what a request has erased from the tables.
type Copy struct {
	Kind    string `json:"kind"`
	Dataset string `json:"dataset,omitempty"`
	Where   string `json:"where"`
	Remove  string `json:"remove"` // The way to.
}

// A copyFinder collects the copies that remain.
type copyFinder struct {
	*Erasure
	copies     []Copy
	warehouses map[string]bool // Whose other tables have been listed.
}

func newCopyFinder(e *Erasure) *copyFinder {
	return &copyFinder{Erasure: e, warehouses: map[string]bool{}}
}

func (c *copyFinder) add(kind, dataset, where, remove string) {
	if found := (Copy{kind, dataset, where, remove}); !slices.Contains(c.copies, found) {
		c.copies = append(c.copies, found)
	}
}

func (c *copyFinder) inDataset(ctx context.Context, h *Handle, matcher *privacy.Matcher, erased ErasedDataset, days []reviewedDay) error {
	settings := h.dataset.Config
	c.inColumns(h, days)
	c.underMasks(h, days)
	c.inNames(h, days)
	c.inSource(h)
	c.inRules(h, matcher, days)
	archives, err := h.dataset.Archives.Usage(ctx)
	if err != nil {
		return err
	}
	if len(archives) > 0 {
		c.add("archives", h.name, fmt.Sprintf("The archives of %s in %s, which were not searched",
			english.Plural(len(archives), "day", ""), h.Store.URL("_daybook/archives/"+h.name+"/")),
			"Remove a day's folder, and then the list that `daybook verify` names; or let `keep` drop the day")
	}
	c.afterVacuum(h, erased.Vacuumed)
	if store.IsS3(settings.Warehouse) {
		c.add("query_results", "", "The results of earlier queries in "+settings.AWS.ResultLocation+
			", or wherever workgroup "+settings.AWS.Workgroup+" puts them", "Delete those files, or expire them with a lifecycle rule")
		c.add("query_history", "", "The text of earlier queries in Athena's history", "Athena drops it after 45 days")
	}
	if err := c.inWorkspaces(ctx, h); err != nil {
		return err
	}
	return c.inOtherTables(ctx, h)
}

// inSource adds the raw logs once, however many datasets read them.
func (c *copyFinder) inSource(h *Handle) {
	source := h.dataset.Config.Source
	where := "The raw logs in " + source + ", which were not searched"
	remove := "`daybook expire " + h.name + " --older-than 1d --delete` removes whole objects, with everyone's records, once they are proven"
	if store.IsS3(source) {
		where, remove = where+", and any old versions of them", remove+". A lifecycle rule removes old versions"
	}
	if !slices.ContainsFunc(c.copies, func(known Copy) bool { return known.Where == where }) {
		c.add("raw_logs", h.name, where, remove)
	}
}

// inRules adds a skip_rows that names the person, since receipts keep the rules that their days were loaded under.
func (c *copyFinder) inRules(h *Handle, matcher *privacy.Matcher, days []reviewedDay) {
	conditions := slices.Concat(h.dataset.Config.Rules.Skip...)
	for _, d := range days {
		for _, rules := range d.possibleRules(h.dataset.Config.Rules) {
			conditions = append(conditions, slices.Concat(rules.Skip...)...)
		}
	}
	if slices.ContainsFunc(conditions, matcher.IsSpelledBy) {
		c.add("rules", h.name, "A value in skip_rows of "+h.name+", in the config or in the receipts of days that were loaded under it",
			"Take it out of the config, and run `daybook run "+h.name+" --replace`")
	}
}

// inColumns adds the rows that stay, and spell a value in another column.
func (c *copyFinder) inColumns(h *Handle, days []reviewedDay) {
	var left engine.Found
	for _, d := range days {
		left.Add(d.left)
	}
	mentions := left.Mentions
	delete(mentions, schema.SourceObject) // inNames has those.
	for _, column := range slices.Sorted(maps.Keys(mentions)) {
		c.add("other_columns", h.name, fmt.Sprintf("%s of %s with a value inside %s", english.Plural(int(mentions[column]), "row", ""), h.name, column),
			"If the rows are the person's, DELETE them or UPDATE the column, then COMPACT and vacuum; or CLEAR COLUMN in a plain table")
	}
}

// inNames adds the raw objects that are named for the person, whether or not any of their rows stay.
func (c *copyFinder) inNames(h *Handle, days []reviewedDay) {
	named := slices.DeleteFunc(slices.Clone(days), func(d reviewedDay) bool { return !d.inLedger && d.left.Mentions[schema.SourceObject] == 0 })
	if len(named) > 0 {
		c.add("object_names", h.name, fmt.Sprintf("The names of raw objects in %s of %s, which stand in its receipts, "+
			"its source_object and any partitions named for them", english.Plural(len(named), "day", ""), h.name), "`daybook prune` drops whole days")
	}
}

// underMasks adds the rows that cannot be told from other people's. Any mask counts, since it also changes its value's copies.
func (c *copyFinder) underMasks(h *Handle, days []reviewedDay) {
	var dates, columns []string
	now := h.dataset.Config.Rules
	for _, d := range days {
		for _, rules := range d.possibleRules(now) {
			// The hash of a list, or of an address with its port, is not the address's.
			findsHashes := now.Hashes() && now.Revision == rules.Revision && !c.AnyAddress
			for column, mask := range rules.Mask {
				if mask != privacy.Keep && (mask != privacy.Hash || !findsHashes) {
					dates, columns = append(dates, string(d.Day)), append(columns, column)
				}
			}
		}
	}
	if len(dates) > 0 {
		c.add("masked_rows", h.name, fmt.Sprintf("Any rows of the person in %s of %s that were not found because a mask of %s has changed the value",
			english.Plural(len(sortedSet(dates)), "day", ""), h.name, english.WordSeries(sortedSet(columns), "or")),
			"`daybook run "+h.name+" --replace` reads the raw logs again, and leaves those rows out. Run it before they expire")
	}
}

func (c *copyFinder) afterVacuum(h *Handle, v Vacuumed) {
	if v.KeptSnapshots > 0 {
		c.add("snapshots", h.name, english.Plural(v.KeptSnapshots, "snapshot", "")+" of "+h.name+" that a tag or a branch keeps, or that came meanwhile",
			"Remove any tag or branch, and run `daybook vacuum "+h.name+"`")
	}
	if v.KeptVersions > 0 {
		c.add("object_versions", h.name, english.Plural(v.KeptVersions, "old version", "")+" of files in "+h.Store.URL(h.name+"/")+
			" that another program deleted or overwrote", "Delete them once `daybook verify` passes")
	}
	if v.KeptStatements > 0 {
		c.add("statements", h.name, "The text of "+english.Plural(v.KeptStatements, "unfinished statement", "")+" in `daybook history "+h.name+"`",
			"Give each again to finish it, and run `daybook vacuum "+h.name+"`")
	}
}

// inWorkspaces adds what a vacuum leaves to a `verify` that may still be reading it.
func (c *copyFinder) inWorkspaces(ctx context.Context, h *Handle) error {
	onAthena, ok := h.dataset.Editor.(engine.WorkspaceUser)
	if !ok {
		return nil
	}
	workspaces, err := onAthena.Workspaces(ctx)
	if len(workspaces) > 0 {
		c.add("raw_tables", h.name, "The temporary tables "+h.name+"__raw_… of a `verify` that is running or was killed, and their copies of raw logs",
			"Any run of the dataset removes them once they are 6 hours old")
	}
	return err
}

// inOtherTables adds the tables of a warehouse that are no dataset's of this config.
func (c *copyFinder) inOtherTables(ctx context.Context, h *Handle) error {
	if c.warehouses[h.Store.URL("")] {
		return nil
	}
	c.warehouses[h.Store.URL("")] = true
	names, err := h.definitions().Names(ctx)
	if err != nil {
		return err
	}
	var made []string
	for _, name := range names {
		if _, isDataset := c.project.Config.Datasets[name]; !isDataset {
			made = append(made, name)
		}
	}
	if len(made) > 0 {
		c.add("backup_tables", "", "The tables "+strings.Join(made, ", ")+", which --backup, CREATE TABLE or another config made, and which were not searched",
			"DROP TABLE, or DELETE and COMPACT, and then `daybook vacuum`; or erase with that config")
	}
	return nil
}

// all completes the list with the copies that belong to no dataset.
func (c *copyFinder) all(ctx context.Context) ([]Copy, error) {
	_, others, err := c.Reach(ctx)
	if len(others) > 0 {
		c.add("other_datasets", "", "Datasets that the request does not reach, and that were not searched: "+strings.Join(others, ", "),
			"Erase again with their columns. Tables of your own you must change yourself")
	}
	c.add("backups", "", "Replicas and backups of the warehouse, and rows that were exported or restored", "Remove them where they are")
	c.add("history", "", "Your shell's history, the file of values, and Temporal's history of any workflow whose statement or error quoted a value",
		"Clear the first two. Temporal drops a history at the end of its namespace's retention")
	c.add("digests", "", "A salted digest of each value in "+c.erasures.URL()+", with which its readers can test a guess, and a checksum of each erased record",
		"`daybook erase --cancel "+c.ID+"` forgets the digests, once no raw log or archive has the rows. A versioned bucket keeps that file's old versions for you to delete")
	return c.copies, err
}
