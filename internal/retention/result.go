package retention

import (
	"slices"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/source"
)

// Reasons to keep an object, beside those in a dataset's own records.
const (
	Young     day.SkipReason = "young"
	Linked    day.SkipReason = "linked"
	OwnTable  day.SkipReason = "own_table"
	Unplanned day.SkipReason = "not_in_plan"
	Tagged    day.SkipReason = "already_tagged"
	TagsFull  day.SkipReason = "tags_full"
	Cold      day.SkipReason = "cold"
)

var explanations = map[day.SkipReason]string{
	day.SkipBusy:      "a write or a rebuild is under way or was cut short, which `daybook run` finishes",
	day.SkipProblem:   "the day's last run failed or found a mismatch, which `daybook status` shows",
	day.SkipUndated:   "the path names no day",
	day.SkipUnread:    "not in the receipt yet",
	day.SkipChanged:   "changed since the receipt, or never proven",
	day.SkipTable:     "the table does not hold what the ledger says, which `daybook verify` shows",
	day.SkipMisread:   "it does not read as it was loaded, which `daybook verify` shows and `daybook run --replace` mends",
	day.SkipLinesOnly: "only the lines are proven, and not the values: add --archive to keep a copy, or --lines-only to accept that",
	day.SkipOpen:      "the day is still open, and `daybook run` closes it",
	day.SkipDropped:   "the day was dropped from the table, so nothing else has its rows",
	Young:             "the day is not old enough",
	Linked:            "a symbolic link leads there",
	OwnTable:          "the source table's location includes them",
	Unplanned:         "not in the plan that was shown",
	Tagged:            "already tagged",
	TagsFull:          "S3 allows no more than 10 tags",
	Cold:              "in Glacier, so they cannot be archived until they are thawed",
}

// Result is a day as the command line prints it and as the workflow returns it.
type Result struct {
	Dataset string       `json:"dataset"`
	Day     calendar.Day `json:"day"`
	// Objects and Bytes are what may expire.
	Objects int   `json:"objects"`
	Bytes   int64 `json:"bytes"`
	// SkippedRows and WithheldRows are records of those objects that are in no row. MaskedObjects have values that are in none.
	SkippedRows   int64 `json:"skipped_rows,omitempty"`
	WithheldRows  int64 `json:"withheld_rows,omitempty"`
	MaskedObjects int   `json:"masked_objects,omitempty"`
	// ExpiredObjects and ExpiredBytes are what this run tagged or deleted.
	ExpiredObjects int   `json:"expired_objects"`
	ExpiredBytes   int64 `json:"expired_bytes"`
	// ArchivedObjects is how many of them this run has seen in the archive, and ArchiveBytes is the size of the day's whole archive.
	ArchivedObjects int    `json:"archived_objects,omitempty"`
	ArchiveBytes    int64  `json:"archive_bytes,omitempty"`
	Kept            []Kept `json:"kept,omitempty"`
	Plan            string `json:"plan,omitempty"` // Names the stored list of the objects that may expire.
	cost.Cost
	Error string `json:"error,omitempty"`
}

// Kept counts the objects that stay for one reason.
type Kept struct {
	Reason  day.SkipReason `json:"reason"`
	Dataset string         `json:"dataset,omitempty"` // The other dataset that has the reason, if one has.
	Objects int            `json:"objects"`
	Bytes   int64          `json:"bytes"`
	Example string         `json:"example,omitempty"` // The key of one of them.
}

// Why puts the reason in words.
func (k Kept) Why() string {
	if k.Dataset != "" {
		return "for dataset " + k.Dataset + ", " + explanations[k.Reason]
	}
	return explanations[k.Reason]
}

// An objection is a reason to keep an object, and the other dataset that has it. The zero value is none.
type objection struct {
	reason  day.SkipReason
	dataset string
}

func (r *Result) keep(o source.Object, why objection) {
	i := slices.IndexFunc(r.Kept, func(k Kept) bool { return k.Reason == why.reason && k.Dataset == why.dataset })
	if i < 0 {
		i, r.Kept = len(r.Kept), append(r.Kept, Kept{Reason: why.reason, Dataset: why.dataset, Example: o.Key})
	}
	r.Kept[i].Objects++
	r.Kept[i].Bytes += o.Size
}
