package local

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/store"
)

// draftRoot is inside the warehouse, so that a move into the table never crosses file systems or buckets.
func (e *Engine) draftRoot() string { return "_daybook/drafts/" + e.spec.Name + "/" }

func (e *Engine) folderOf(workspace engine.Workspace) string {
	return e.draftRoot() + string(workspace) + "/"
}

// Workspaces implements engine.WorkspaceKeeper.
func (e *Engine) Workspaces(ctx context.Context) (found []engine.Workspace, _ error) {
	names, err := e.warehouse.Folders(ctx, e.draftRoot())
	if err != nil {
		return nil, err
	}
	if bucket, ok := e.warehouse.(*store.S3); ok {
		keys, err := bucket.Hidden(ctx, e.draftRoot())
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			name, _, _ := strings.Cut(strings.TrimPrefix(key, e.draftRoot()), "/")
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if _, valid := engine.Workspace(name).Info(); valid {
			found = append(found, engine.Workspace(name))
		}
	}
	return found, nil
}

// RemoveWorkspace implements engine.WorkspaceKeeper.
func (e *Engine) RemoveWorkspace(ctx context.Context, workspace engine.Workspace) error {
	if _, valid := workspace.Info(); !valid {
		return fault.New(fault.Failed, "%q is not the id of a workspace", workspace)
	}
	folder := e.folderOf(workspace)
	bucket, ok := e.warehouse.(*store.S3)
	if !ok {
		if err := os.RemoveAll(e.warehouse.URL(folder)); !errors.Is(err, syscall.ENOTEMPTY) {
			return err
		}
		return nil // A writer that has lost the day is still at work, and cleans up when it finds out.
	}
	// A published draft lives on as an old version in a versioned bucket, where no edit of the table would reach it.
	return bucket.Purge(ctx, folder, func(key string) bool { return strings.HasSuffix(key, ".parquet") })
}
