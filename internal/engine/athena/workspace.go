package athena

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/glue"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table/gluedb"
)

// warehouseParameter holds the workspaces' root, so that a config with another warehouse leaves the table alone.
const warehouseParameter = "daybook.workspaces"

func (e *Engine) bucket() *store.S3 { return e.db.Warehouse.(*store.S3) }

// rawPrefix starts the name of each raw table. No dataset and no other table may have __ in its name.
func (e *Engine) rawPrefix() string { return e.spec.Name + "__raw" }

// workspaceRoot is not below _daybook/, since Athena takes a name that starts with an underscore for hidden.
func (e *Engine) workspaceRoot() string { return e.rawPrefix() + "/" }

func (e *Engine) folderOf(workspace engine.Workspace) string {
	if workspace == engine.Manifests {
		return "_daybook/manifests/" + e.spec.Name + "/"
	}
	return e.workspaceRoot() + string(workspace) + "/"
}

func (e *Engine) tableOf(workspace engine.Workspace, id string) string {
	return e.rawPrefix() + "_" + string(cmp.Or(workspace, "workspace")) + "_" + id
}

// rawInput describes a table of lines, or of Parquet files if the header is of those.
func (e *Engine) rawInput(name, location string, header *format.Header) *types.TableInput {
	input := &types.TableInput{
		Name:        &name,
		Description: aws.String("Raw objects of " + e.spec.Name + " that daybook is reading. It drops the table when it is done."),
		TableType:   aws.String("EXTERNAL_TABLE"),
		Parameters:  map[string]string{"EXTERNAL": "TRUE", gluedb.VersionParameter: "1"},
		StorageDescriptor: &types.StorageDescriptor{
			Columns:      gluedb.Columns([]schema.Column{{Name: "line", Type: "string"}}),
			InputFormat:  aws.String("org.apache.hadoop.mapred.TextInputFormat"),
			OutputFormat: aws.String("org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat"),
			// The usual text SerDe cuts a line at \x01 and reads \N as NULL.
			SerdeInfo: &types.SerDeInfo{
				SerializationLibrary: aws.String("org.apache.hadoop.hive.serde2.RegexSerDe"),
				Parameters:           map[string]string{"input.regex": "(?s)(.*)"},
			},
		},
	}
	if header != nil && header.Parquet != nil {
		input.StorageDescriptor = e.db.ParquetInput(schema.Table{Columns: parquetColumns(header.Parquet)}, "").StorageDescriptor
	}
	input.StorageDescriptor.Location = &location
	input.Parameters["read_restored_glacier_objects"] = "true"
	input.Parameters[warehouseParameter] = e.db.Warehouse.URL(e.workspaceRoot())
	return input
}

// rawTables returns the names of the dataset's raw tables, by workspace.
func (e *Engine) rawTables(ctx context.Context) (map[engine.Workspace][]string, error) {
	entries, err := e.db.Glue.TablesStartingWith(ctx, e.db.Name, e.rawPrefix())
	tables := map[engine.Workspace][]string{}
	for _, entry := range entries {
		name := aws.ToString(entry.Name)
		rest := strings.TrimPrefix(name, e.rawPrefix()+"_")
		workspace := engine.Workspace(rest[:max(0, strings.LastIndex(rest, "_"))])
		if _, valid := workspace.Info(); valid && entry.Parameters[warehouseParameter] == e.db.Warehouse.URL(e.workspaceRoot()) {
			tables[workspace] = append(tables[workspace], name)
		} else if glue.Location(entry.StorageDescriptor) == e.db.Warehouse.URL(e.folderOf(engine.Manifests)) {
			tables[engine.Manifests] = append(tables[engine.Manifests], name)
		}
	}
	return tables, err
}

// Workspaces implements engine.WorkspaceKeeper.
func (e *Engine) Workspaces(ctx context.Context) ([]engine.Workspace, error) {
	tables, err := e.rawTables(ctx)
	if err != nil {
		return nil, err
	}
	found := slices.Collect(maps.Keys(tables))
	folders, err := e.db.Warehouse.Folders(ctx, e.workspaceRoot())
	if err != nil {
		return nil, err
	}
	for _, name := range folders {
		if _, valid := engine.Workspace(name).Info(); valid {
			found = append(found, engine.Workspace(name))
		}
	}
	if folders, err = e.db.Warehouse.Folders(ctx, e.folderOf(engine.Manifests)); len(folders) > 0 {
		found = append(found, engine.Manifests)
	}
	slices.Sort(found)
	return slices.Compact(found), err
}

// RemoveWorkspace implements engine.WorkspaceKeeper. Dropping a table in Glue leaves the objects that it read.
func (e *Engine) RemoveWorkspace(ctx context.Context, workspace engine.Workspace) error {
	if _, valid := workspace.Info(); !valid && workspace != engine.Manifests {
		return fault.New(fault.Failed, "%q is not the id of a workspace", workspace)
	}
	// The other files hold no log, so a bucket that keeps their old versions, as under Object Lock, is no failure.
	isCopy := func(key string) bool { _, ok := sqlgen.KeyOfCopy(path.Base(key)); return ok }
	if err := e.bucket().Purge(ctx, e.folderOf(workspace), isCopy); err != nil {
		return err
	}
	tables, err := e.rawTables(ctx)
	if err != nil {
		return err
	}
	for _, name := range tables[workspace] {
		if err := e.db.Glue.RemoveTable(ctx, e.db.Name, name); err != nil {
			return err
		}
	}
	return nil
}

// checkRemovable tries once to remove an empty file, so that no raw log is copied to where it would have to stay.
func (e *Engine) checkRemovable(ctx context.Context) error {
	if e.removable.Load() {
		return nil
	}
	key := e.workspaceRoot() + "probe"
	err := e.db.Warehouse.Put(ctx, key, nil)
	if err == nil {
		err = e.bucket().Purge(ctx, key, func(string) bool { return true })
	}
	if err != nil {
		return fault.New(fault.Classify(err), "Athena must read copies of these raw logs, and daybook could not remove them afterwards: %w; "+
			"give the role all of deploy/iam/compact.json, in a warehouse bucket without Object Lock or MFA delete", err)
	}
	e.removable.Store(true)
	return nil
}
