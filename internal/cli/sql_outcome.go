package cli

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/internal/edit/sqltext"
	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/schema"
)

// appliedWrite is a statement of the script that has taken effect.
type appliedWrite struct {
	at      sqltext.Position
	outcome string
}

func (w *scriptWriter) report(s parsed, result edit.Result, preview *edit.Preview) {
	outcome := outcomeOf(s.write, result)
	if preview != nil && preview.Earlier > 0 {
		outcome = fmt.Sprintf("%s: %s now, and %s before.",
			strings.TrimSuffix(outcome, "."), humanize.Comma(result.Rows-preview.Earlier), humanize.Comma(preview.Earlier))
	}
	w.applied = append(w.applied, appliedWrite{s.At, outcome})
	w.tell("%s", outcome)
	if w.writeErr != nil {
		w.note("%s That could not be written to stdout: %v", outcome, w.writeErr)
		w.writeErr = nil
	}
	if settings, isDataset := w.project.Config.Datasets[s.write.Table]; isDataset && s.write.Verb == sqltext.ClearColumn && len(s.write.Partitions) == 0 {
		if remark := comesBackRemark(settings, s.write.Names); remark != "" {
			w.note("%s", remark)
		}
	}
	if w.flags.backup != "" && edit.Destroys(s.write.Verb) && result.Partitions > 0 {
		w.note("The affected rows, as they were, are in the table %s.", w.flags.backup)
	}
}

// comesBackRemark says which cleared columns the next run fills again, or returns "".
func comesBackRemark(settings *config.Dataset, cleared []string) string {
	var back, masks []string
	for _, column := range cleared {
		switch isRecord := column == schema.UnparsedLine || column == schema.RecordBytes; {
		case settings.Rules.Mask[column] == privacy.Remove || isRecord && settings.Rules.Masks():
		case isRecord:
			back = append(back, column)
		default:
			back, masks = append(back, column), append(masks, column+": remove")
		}
	}
	if len(back) == 0 {
		return ""
	}
	fix := "give the dataset a `mask`, which withholds the records that do not parse."
	if len(masks) > 0 {
		fix = "add `mask: {" + strings.Join(masks, ", ") + "}` to the dataset."
	}
	return "Later days and late objects will hold " + english.WordSeries(back, "and") + " again. To keep that out, " + fix
}

func outcomeOf(write *sqltext.Write, r edit.Result) string {
	rows, table := english.Plural(int(r.Rows), "row", ""), write.Table
	switch write.Verb {
	case sqltext.Insert, sqltext.Overwrite:
		return fmt.Sprintf("Inserted %s into %s.", rows, table)
	case sqltext.Delete:
		return fmt.Sprintf("Deleted %s from %s.", rows, table)
	case sqltext.Update:
		return fmt.Sprintf("Updated %s in %s.", rows, table)
	case sqltext.ClearColumn:
		return fmt.Sprintf("Cleared %s in %s: %s.", strings.Join(write.Names, ", "), table, beforeAndAfter(r))
	case sqltext.Compact:
		switch {
		case r.Partitions > 0:
			return fmt.Sprintf("Compacted %s: %s.", table, beforeAndAfter(r))
		case !write.Major:
			return fmt.Sprintf("Nothing to merge in %s: it has no delta files there. COMPACT MAJOR also merges small files.", table)
		}
		return fmt.Sprintf("Nothing to merge in %s.", table)
	}
	return fmt.Sprintf("%s on %s is done.", write.Verb, table)
}

func beforeAndAfter(r edit.Result) string {
	return fmt.Sprintf("before, %s of %s; after, %s of %s",
		english.Plural(r.Before.Files, "file", ""), cost.FormatBytes(r.Before.Bytes), english.Plural(r.After.Files, "file",
			""), cost.FormatBytes(r.After.Bytes))
}

// explainStop lists what a script has applied, and says how to go on from the statement with the given index.
func (w *scriptWriter) explainStop(script []parsed, next int) {
	if len(w.applied) == 0 {
		return
	}
	if w.applied[len(w.applied)-1].at == script[next].At { // It failed with a mismatch after its commit.
		next++
	}
	if next == len(script) {
		w.note("All writes are done, so do not run the script again:")
	} else {
		w.note("The writes before %s are done, and a run from the start would repeat them:", script[next].At)
	}
	for _, write := range w.applied {
		w.note("  %s: %s", write.at, write.outcome)
	}
	if next < len(script) {
		w.note("To go on from there, give the same command with --skip %d.", next)
	}
}
