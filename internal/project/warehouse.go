package project

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/config/awsconfig"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/athena"
	"github.com/daybook/daybook/internal/engine/local"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/gluedb"
	"github.com/daybook/daybook/internal/table/hive"
	"github.com/daybook/daybook/internal/table/warehouse"
)

// Warehouse is where tables live, with the engine that runs users' statements over them.
type Warehouse struct {
	engine.Editor
	Tables warehouse.Warehouse
	Store  store.Store
	Runner engine.Runner // Nil for a folder.

	config *config.Config
}

// unknownTable matches each engine's words for a table that does not exist.
var unknownTable = regexp.MustCompile(`Table with name .* does not exist|Table '.*' does not exist`)

// Query runs a user's statement. If that names a table that does not exist, the error names those that do.
func (w Warehouse) Query(ctx context.Context, statement string, sink engine.Sink) error {
	err := w.Editor.Query(ctx, statement, sink)
	if err == nil || !unknownTable.MatchString(err.Error()) {
		return err
	}
	names, _ := table.Definitions{Warehouse: w.Store}.Names(ctx) // The datasets alone are advice enough.
	for name, dataset := range w.config.Datasets {
		if !dataset.OwnTables() {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return err
	}
	slices.Sort(names)
	cause, tables := unknownTable.FindString(err.Error()), strings.Join(slices.Compact(names), ", ")
	if w.Runner != nil {
		tables += "; a dataset has none before its first run"
	}
	return fault.New(fault.Classify(err), "%s: daybook's tables are %s", cause, tables)
}

// Warehouse returns the config's warehouse. In S3 it has the location and the settings of
// the named dataset; with "", of the only dataset, or else the config's own.
func (p *Project) Warehouse(ctx context.Context, dataset string) (Warehouse, error) {
	if names := p.Config.Names(); dataset == "" && len(names) == 1 {
		dataset = names[0]
	}
	account, url := p.Config.AWS, p.Config.Warehouse
	var spec table.Spec
	if dataset != "" {
		settings, err := p.Config.Dataset(dataset)
		if err == nil && !settings.OwnTables() {
			spec, err = p.specOf(settings)
		}
		if err != nil {
			return Warehouse{}, err
		}
		account, url = settings.AWS, settings.Warehouse
	}
	if !store.IsS3(url) {
		return p.folderWarehouse(store.NewFolder(url))
	}
	session, err := awsconfig.Load(ctx, account)
	if err != nil {
		return Warehouse{}, err
	}
	root, err := store.New(session, url, account.KMSKey)
	db := gluedb.New(session, account.CatalogID, p.Config.Database, root)
	editor := athena.NewEditor(db, account, hive.DatasetInGlue(db, spec))
	return Warehouse{Editor: editor, Tables: warehouse.InGlue(db, spec), Store: root, Runner: editor, config: p.Config}, err
}

func (p *Project) folderWarehouse(root store.Store) (Warehouse, error) {
	var datasets []table.Spec
	for _, name := range p.Config.Names() {
		spec, err := p.specOf(p.Config.Datasets[name])
		if err != nil {
			return Warehouse{}, err
		}
		datasets = append(datasets, spec)
	}
	editor := local.NewEditor(root, p.Config.Database, datasets)
	return Warehouse{Editor: editor, Tables: warehouse.InFolder(root), Store: root, config: p.Config}, nil
}

// specOf describes the table of a dataset that has a log format.
func (p *Project) specOf(settings *config.Dataset) (table.Spec, error) {
	keys, err := engine.KeysOf(settings)
	if err != nil {
		return table.Spec{}, err
	}
	f, err := settings.LogFormat()
	if err != nil {
		return table.Spec{}, err
	}
	return keys.Spec(p.Config.Database, settings, f), nil
}
