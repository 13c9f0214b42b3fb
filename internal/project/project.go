// Package project wires a config to its sources, engines and tables.
package project

import (
	"context"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/config/awsconfig"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/athena"
	"github.com/daybook/daybook/internal/engine/local"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/source/keys"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/store/archive"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/gluedb"
	"github.com/daybook/daybook/internal/table/warehouse"
)

// Project is one config, ready for work. It is safe for concurrent use.
type Project struct {
	Config *config.Config

	mu       sync.Mutex
	datasets map[string]*day.Dataset
}

// Open reads a config file. It touches neither the data nor AWS.
func Open(path string) (*Project, error) {
	cfg, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	return &Project{Config: cfg, datasets: map[string]*day.Dataset{}}, nil
}

// Dataset returns a dataset by name.
func (p *Project) Dataset(ctx context.Context, name string) (*day.Dataset, error) {
	settings, err := p.Config.Dataset(name)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if d, ok := p.datasets[settings.Name]; ok {
		return d, nil
	}
	d, err := p.wire(ctx, settings)
	if err == nil {
		p.datasets[settings.Name] = d
	}
	return d, err
}

func (p *Project) wire(ctx context.Context, settings *config.Dataset) (*day.Dataset, error) {
	return p.wireFor(ctx, settings, false)
}

func (p *Project) wireFor(ctx context.Context, settings *config.Dataset, widens bool) (*day.Dataset, error) {
	if settings.OwnTables() {
		return wireOwnTables(ctx, settings)
	}
	raw, err := OpenStore(ctx, settings.Source, settings.SourceAWS())
	if err != nil {
		return nil, err
	}
	var session aws.Config
	if store.IsS3(settings.Warehouse) {
		if session, err = awsconfig.Load(ctx, settings.AWS); err != nil {
			return nil, err
		}
	}
	root, err := store.New(session, settings.Warehouse, settings.AWS.KMSKey)
	if err != nil {
		return nil, err
	}
	lines, err := source.New(raw, settings)
	if err != nil {
		return nil, err
	}
	described, err := engine.DatasetOf(p.Config.Database, settings, lines)
	if err != nil {
		return nil, err
	}
	described.Spec.Widens = widens
	d := &day.Dataset{Config: settings, Source: lines, Lines: lines, Archives: archive.NewStore(root, settings.Name)}
	d.States, d.Definition = state.NewStore(root, settings.Name), &described.Spec.Table
	d.EventTime, d.MaskKey, d.Erasures = settings.EventTime(), maskKey(settings), &state.Erasures{Store: root}
	d.Scopes = map[string]keys.Scope{settings.Name: source.ScopeOf(settings)}
	for name, other := range p.Config.Datasets {
		if name != settings.Name && !other.OwnTables() {
			d.Scopes[name] = source.ScopeOf(other)
		}
	}
	if settings.Warehouse != p.Config.Warehouse {
		if d.Erasures, err = p.Erasures(ctx); err != nil {
			return nil, err
		}
	}
	var own table.Dataset
	if store.IsS3(settings.Warehouse) {
		db := gluedb.New(session, settings.AWS.CatalogID, p.Config.Database, root)
		if nested, ok := sqlgen.NestedOf(described.Spec.Table, settings.Format); ok {
			described.Spec.View = new(nested.InAthena(settings.AWS.Catalog))
		}
		tables := warehouse.InGlue(db, described.Spec)
		own = tables.Dataset(described.Spec)
		// Whichever engine loads, Athena edits, and finishes a query that a run stored before the engine changed.
		onAthena := athena.New(described, db, own)
		d.Catalog, d.Engine, d.Editor, d.Runner = tables, onAthena, onAthena, onAthena
		d.Workspaces = append(d.Workspaces, onAthena)
	} else {
		tables := warehouse.InFolder(root)
		own = tables.Dataset(described.Spec)
		d.Catalog, d.Editor = tables, local.NewEditor(root, p.Config.Database, nil)
	}
	inProcess := local.New(described, root, own)
	d.Table, d.Local, d.Workspaces = own, inProcess, append(d.Workspaces, inProcess)
	if p.Config.OnAthena(settings) {
		return d, nil
	}
	d.Engine, d.Drafter = inProcess, inProcess
	return d, lines.KeepSamples()
}

// DatasetAs returns a dataset with a plain or a transactional table, whatever the config says, for a conversion.
func (p *Project) DatasetAs(ctx context.Context, name string, transactional bool) (*day.Dataset, error) {
	settings, err := p.Config.Dataset(name)
	if err != nil {
		return nil, err
	}
	changed := *settings
	changed.Transactional = transactional
	d, err := p.wire(ctx, &changed)
	if err == nil {
		d.Converting = true
	}
	return d, err
}

// Erasures returns the requests to erase. They are in the config's own warehouse, so that a new dataset finds them wherever its table is.
func (p *Project) Erasures(ctx context.Context) (*state.Erasures, error) {
	account := p.Config.AWS
	for _, name := range p.Config.Names() { // The config's own settings may never have reached it.
		if settings := p.Config.Datasets[name]; settings.Warehouse == p.Config.Warehouse {
			account = settings.AWS
			break
		}
	}
	root, err := OpenStore(ctx, p.Config.Warehouse, account)
	return &state.Erasures{Store: root}, err
}

// OpenStore returns the store at a folder or an S3 prefix, with an AWS session of its own.
func OpenStore(ctx context.Context, url string, settings config.AWS) (store.Store, error) {
	var session aws.Config
	if store.IsS3(url) {
		var err error
		if session, err = awsconfig.Load(ctx, settings); err != nil {
			return nil, err
		}
	}
	return store.New(session, url, settings.KMSKey)
}
