package doctor

import (
	"context"
	"errors"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/athena"
	"github.com/daybook/daybook/internal/engine/local"
	"github.com/daybook/daybook/internal/glue"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/gluedb"
	"github.com/daybook/daybook/internal/table/warehouse"
)

// scratch is a dataset under the trial's name, with the engines and the table that a run would use.
type scratch struct {
	engine *athena.Engine
	local  *local.Engine
	table  table.Dataset
}

// wire creates nothing. The settings' name is a suffix to the trial's.
func (t *trial) wire(settings config.Dataset, logs *source.Source) (*scratch, error) {
	settings.Name, settings.Warehouse, settings.AWS = t.name+settings.Name, t.db.Warehouse.URL(""), t.account
	described, err := engine.DatasetOf(t.db.Name, &settings, logs)
	if err != nil {
		return nil, err
	}
	own := warehouse.InGlue(t.db, described.Spec).Dataset(described.Spec)
	return &scratch{engine: athena.New(described, t.db, own), local: local.New(described, t.db.Warehouse, own), table: own}, nil
}

// wireGenerated is wire for a dataset of the generated logs.
func (t *trial) wireGenerated(settings config.Dataset) (*scratch, error) {
	settings.Source, settings.Format = t.raw.URL(""), "s3access"
	settings.CopyRaw = t.settings.CopyRaw || t.settings.OwnTables()
	logs, err := source.New(t.raw, &settings)
	if err != nil {
		return nil, err
	}
	return t.wire(settings, logs)
}

// stage returns the batch in a new workspace. That lies under the trial's name, and goes with it.
func (s *scratch) stage(ctx context.Context, batch engine.Batch) (engine.Batch, error) {
	batch.Workspace = engine.NewPrivateWorkspace(batch.Day)
	return batch, s.engine.Stage(ctx, batch)
}

func (t *trial) create(ctx context.Context) (_ string, err error) {
	if err := t.claim(ctx); err != nil {
		return "", err
	}
	if t.lines, err = t.putLines(ctx); err != nil {
		return "", err
	}
	if t.plain, err = t.wireGenerated(config.Dataset{}); err != nil {
		return "", err
	}
	switch copies, err := t.plain.engine.Copies(ctx, t.lines.Batch); {
	case err != nil:
		return "", err
	case t.settings.CopyRaw:
		t.noFolders = "copy_raw is set"
	case copies == len(t.lines.Objects):
		t.noFolders = "the warehouse's URL has unusual characters, so no scratch folder is read in place"
	}
	return "created " + t.db.Name + "." + t.name, t.plain.table.Ensure(ctx, anyDay)
}

// claim chooses the database and the folders. Removing from them shows, while there is nothing to leave behind, that it is allowed.
func (t *trial) claim(ctx context.Context) error {
	t.account = t.settings.AWS
	t.account.ResultLocation = below(t.account.ResultLocation, t.name) + "/"
	database := t.project.Config.Database
	if to := t.settings.Tables.To; t.settings.OwnTables() {
		database, t.account.Catalog, t.account.CatalogID = to.Database, to.Catalog, to.CatalogID
	}
	exists, err := glue.New(t.session, t.account.CatalogID).HasDatabase(ctx, database)
	if err != nil {
		return err
	}
	if !exists {
		database = t.name // The real one could not be removed safely: a run may have begun to use it.
	}
	root := below(t.settings.Warehouse, t.name)
	whole, rootErr := t.open(root)
	results, resultsErr := t.open(t.account.ResultLocation)
	files, warehouseErr := t.open(below(root, "warehouse"))
	t.raw, err = t.open(below(root, "raw"))
	if err := errors.Join(rootErr, resultsErr, warehouseErr, err); err != nil {
		return err
	}
	t.db = gluedb.New(t.session, t.account.CatalogID, database, files)
	if err := t.removeTables(ctx); err != nil {
		return err
	}
	if !t.onAthena() {
		t.places = []store.Store{whole}
		return nil
	}
	if err := empty(ctx, results); err != nil {
		return fixBy("set result_location to a place where daybook may read, write, and list objects, versions and uploads", "%v", err)
	}
	t.places = []store.Store{whole, results}
	return nil
}

// removeTables goes by the name, so it also finds the staging table and those of workspaces.
func (t *trial) removeTables(ctx context.Context) error {
	err := t.db.Glue.RemoveTable(ctx, t.db.Name, t.name)
	others, listErr := t.db.Glue.TablesStartingWith(ctx, t.db.Name, t.name)
	for _, other := range others {
		err = errors.Join(err, t.db.Glue.RemoveTable(ctx, t.db.Name, *other.Name))
	}
	if t.db.Name == t.name {
		err = errors.Join(err, t.db.Glue.RemoveDatabase(ctx, t.db.Name))
	}
	return errors.Join(err, listErr)
}

// stopInsert keeps an insert from writing after its folder has been emptied.
func (t *trial) stopInsert(ctx context.Context) (err error) {
	if t.running == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, removeLimit*3)
	defer cancel()
	write, runner := *t.running, t.plain.engine
	if write.ID == "" { // The reply was lost, and the token finds the query.
		if write, err = runner.Begin(ctx, write); err != nil {
			return err
		}
	}
	if err := runner.Stop(ctx, write); err != nil {
		return err
	}
	if _, err = runner.Await(ctx, write); err == nil {
		t.running = nil
	}
	return err
}

func (t *trial) remove(ctx context.Context) (string, error) {
	err := errors.Join(t.stopInsert(ctx), t.removeTables(ctx))
	for _, place := range t.places {
		err = errors.Join(err, empty(ctx, place))
	}
	if err != nil {
		return "", fixBy("delete what starts with "+t.name+" in Glue, the warehouse and the result location", "%v", err)
	}
	return "removed the scratch tables and their files, with any old versions", nil
}
