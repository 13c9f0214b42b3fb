// Package retention tags or deletes raw objects whose rows are proven to be in every table that is made from them.
// It can archive them first, and restore them.
// Nothing else in daybook removes raw data. Whatever it cannot establish is a reason to keep an object.
package retention

import (
	"context"
	"regexp"
	"slices"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/project"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/store/archive"
)

// The tag that a lifecycle rule looks for.
const (
	TagName  = "daybook-expire"
	TagValue = "true"
)

// Request asks for one day's objects to expire.
type Request struct {
	Dataset string       `json:"dataset"`
	Day     calendar.Day `json:"day"`
	Before  calendar.Day `json:"before"` // The first day that is too young.
	Delete  bool         `json:"delete,omitempty"`
	// LinesOnly also takes the objects whose lines are proven and whose values are not.
	LinesOnly bool `json:"lines_only,omitempty"`
	// Archive packs the objects first, into files of StorageClass.
	Archive      bool   `json:"archive,omitempty"`
	StorageClass string `json:"storage_class,omitempty"`
	// DryRun only says what may expire. With StorePlan it also stores that list, for a later Plan.
	DryRun    bool `json:"dry_run,omitempty"`
	StorePlan bool `json:"store_plan,omitempty"`
	// Plan, if set, limits the work to the objects of a stored list.
	Plan string `json:"plan,omitempty"`
}

var planName = regexp.MustCompile(`^[0-9a-f]*$`)

// Refusal says why none of a dataset's objects can ever expire, or is "".
func Refusal(settings *config.Dataset) string {
	if !settings.OwnTables() {
		return ""
	}
	return settings.Name + " copies between your own tables, whose files daybook neither proves one by one nor removes: " +
		"expire them with a lifecycle rule of your own"
}

// Check refuses what could not be done on any day of a dataset.
func Check(settings *config.Dataset, remove bool) error {
	if refusal := Refusal(settings); refusal != "" {
		return fault.New(fault.Usage, "%s", refusal)
	}
	if !remove && !store.IsS3(settings.Source) {
		return fault.New(fault.Usage, "the source of %s is a folder, whose files cannot be tagged: only --delete works there",
			settings.Name)
	}
	return nil
}

// job is the work on one day.
type job struct {
	Request
	dataset *day.Dataset
	raw     store.Store
	own     *day.RetentionCheck
	archive *archive.Day // Nil unless Archive is set.
	readers *readers
	planned map[state.Identity]bool // Nil without a plan.
	tagged  map[state.Identity]bool
	result  Result
}

// Day expires what it safely can of one day. It can be killed, repeated or raced at any point.
// With an error, the result says what was done before it.
func Day(ctx context.Context, p *project.Project, request Request) (Result, error) {
	j := &job{Request: request, result: Result{Dataset: request.Dataset, Day: request.Day}}
	err := j.run(ctx, p)
	return j.result, err
}

func (j *job) run(ctx context.Context, p *project.Project) error {
	if err := j.open(ctx, p); err != nil {
		return err
	}
	eligible, err := j.choose(ctx, p)
	if err != nil || len(eligible) == 0 {
		return err
	}
	for _, o := range eligible {
		j.result.Objects++
		j.result.Bytes += o.Size
		skipped, withheld, masked := j.own.KeptOut(o)
		j.result.SkippedRows, j.result.WithheldRows = j.result.SkippedRows+skipped, j.result.WithheldRows+withheld
		if masked {
			j.result.MaskedObjects++
		}
	}
	switch {
	case !j.DryRun:
		return j.apply(ctx, eligible)
	case j.StorePlan:
		if err := j.own.KeepValues(ctx); err != nil { // Or the plan's own check would derive them again.
			return err
		}
		j.result.Plan, err = j.dataset.States.PutExpiryList(ctx, j.Day, eligible)
	}
	return err
}

func (j *job) open(ctx context.Context, p *project.Project) (err error) {
	if day, err := calendar.Parse(string(j.Day)); err != nil || day != j.Day || !planName.MatchString(j.Plan) {
		return fault.New(fault.Usage, "%q and %q are not a day and its plan: give them as a dry run returned them", j.Day, j.Plan)
	}
	if j.dataset, err = p.Dataset(ctx, j.Dataset); err != nil {
		return err
	}
	settings := j.dataset.Config
	if err := Check(settings, j.Delete); err != nil {
		return err
	}
	if j.StorageClass, err = CheckClass(settings, j.Archive, j.StorageClass); err != nil {
		return err
	}
	if j.Archive {
		if j.archive, err = j.dataset.Archives.Open(ctx, j.Day); err != nil {
			return err
		}
	}
	if j.raw, err = project.OpenStore(ctx, settings.Source, settings.SourceAWS()); err != nil {
		return err
	}
	if j.own, err = j.dataset.OpenRetentionCheck(ctx, j.Day); err != nil {
		return err
	}
	j.own.LinesSuffice = j.LinesOnly || j.Archive // The archive keeps whatever the table may have wrong.
	if j.Plan != "" {
		if j.planned, err = j.dataset.States.ExpiryList(ctx, j.Day, j.Plan); err != nil {
			return err
		}
	}
	return j.loadTags(ctx)
}

// choose returns the objects that may go. The checks that read a table come last, and only for objects that passed the rest.
func (j *job) choose(ctx context.Context, p *project.Project) ([]source.Object, error) {
	left, _ := j.filter(slices.Clone(j.own.Objects()), func(o source.Object) (objection, error) {
		return objection{reason: j.skip(o)}, nil
	})
	if len(left) == 0 {
		return nil, nil
	}
	var err error
	if j.readers, err = findReaders(ctx, p, j.dataset, j.Before); err != nil {
		return nil, err
	}
	j.readers.linesSuffice = j.own.LinesSuffice
	left, err = j.filter(left, func(o source.Object) (objection, error) { return j.readers.objection(ctx, o, false) })
	if err != nil {
		return nil, err
	}
	return j.filter(left, func(o source.Object) (objection, error) {
		if err := j.own.CheckTable(ctx); err != nil {
			return objection{}, err
		}
		if skip := j.own.SkipReason(o); skip != "" {
			return objection{reason: skip}, nil
		}
		return j.readers.objection(ctx, o, true)
	})
}

func (j *job) skip(o source.Object) day.SkipReason {
	switch skip := j.own.SkipReason(o); {
	case j.Day >= j.Before:
		return Young
	case skip != "":
		return skip
	case o.Archived && j.awaitsArchive(o):
		return Cold
	case !j.Delete && j.tagged[state.Identify(o)] && !j.awaitsArchive(o):
		return Tagged
	case j.Plan != "" && !j.planned[state.Identify(o)]:
		return Unplanned
	}
	return ""
}

// filter returns the objects that meet no objection, and counts the others as kept.
func (j *job) filter(objects []source.Object, judge func(source.Object) (objection, error)) ([]source.Object, error) {
	passed := objects[:0]
	for _, o := range objects {
		why, err := judge(o)
		switch {
		case err != nil:
			return nil, err
		case why.reason != "":
			j.result.keep(o, why)
		default:
			passed = append(passed, o)
		}
	}
	return passed, nil
}
