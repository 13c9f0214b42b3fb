package engine

import (
	"context"
	"crypto/rand"
	"regexp"
	"strings"
	"time"

	"github.com/daybook/daybook/internal/calendar"
)

// Workspace names what is temporary in the work on one day: the tables and files through which Athena reads
// raw objects, and the local engine's drafts.
// An id is never used twice, and says its day and its age.
//
// The runs and edits of a day share the one that its state file names, so that a retry finds what was staged.
// Once the state file has stopped naming it, it can be removed: whoever still uses it can no longer save.
type Workspace string

// Manifests stands for the symlink manifests and the tables through which the first release read raw objects.
const Manifests Workspace = "manifests"

const (
	workspaceDay  = "20060102"
	workspaceTime = "20060102t150405"
)

var workspaceID = regexp.MustCompile(`^(\d{8})_(\d{8}t\d{6})_([sp])[a-z2-7]{8}$`)

// NewWorkspace returns a workspace for a day's state file to name.
func NewWorkspace(day calendar.Day) Workspace { return newWorkspace(day, "s") }

// NewPrivateWorkspace returns a workspace for a few queries of a reader that does not write the state file.
func NewPrivateWorkspace(day calendar.Day) Workspace { return newWorkspace(day, "p") }

func newWorkspace(day calendar.Day, kind string) Workspace {
	made := time.Now().UTC().Format(workspaceTime)
	return Workspace(day.Start().Format(workspaceDay) + "_" + made + "_" + kind + strings.ToLower(rand.Text()[:8]))
}

// WorkspaceInfo is what an id says.
type WorkspaceInfo struct {
	Day     calendar.Day
	Made    time.Time
	Private bool
}

// Info reports false for Manifests, and for text that is no id.
func (w Workspace) Info() (WorkspaceInfo, bool) {
	parts := workspaceID.FindStringSubmatch(string(w))
	if parts == nil {
		return WorkspaceInfo{}, false
	}
	day, dayErr := time.Parse(workspaceDay, parts[1])
	made, madeErr := time.Parse(workspaceTime, parts[2])
	return WorkspaceInfo{Day: calendar.Of(day), Made: made, Private: parts[3] == "p"}, dayErr == nil && madeErr == nil
}

// WorkspaceKeeper finds and removes what one engine has put in workspaces.
type WorkspaceKeeper interface {
	// Workspaces returns those of the dataset of which anything exists.
	Workspaces(ctx context.Context) ([]Workspace, error)

	// RemoveWorkspace removes its tables and files for good. After a crash, Workspaces still returns it.
	RemoveWorkspace(ctx context.Context, workspace Workspace) error
}

// WorkspaceUser is an Engine whose Stage fills the batch's workspace.
type WorkspaceUser interface {
	WorkspaceKeeper

	// CheckWorkgroup fails if a write would be refused, so that nothing is copied or scanned for it.
	CheckWorkgroup(ctx context.Context) error

	// Copies returns how many of the batch's objects Stage would copy. It writes nothing.
	Copies(ctx context.Context, batch Batch) (int, error)
}
