package iceberg

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"
	"github.com/google/uuid"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/glue"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/gluedb"
)

// glueCatalog keeps the URL of a table's current metadata in its entry in Glue, as Athena does.
// It has no lock: Glue refuses to update an entry that has changed since it was read.
type glueCatalog struct {
	layout
	db        gluedb.Database
	logFormat string // Of a dataset's table, if it is known.
}

// InGlue returns a table, which need not exist, of a warehouse in S3.
func InGlue(db gluedb.Database, definition schema.Table, logFormat string) *Table {
	files := layout{db.Warehouse, definition}
	return &Table{catalog: glueCatalog{files, db, logFormat}, layout: files}
}

// Entry returns what Glue holds of the table with that metadata.
func Entry(db gluedb.Database, definition schema.Table, logFormat, metadataURL string) *types.TableInput {
	return gluedb.WithFormat(&types.TableInput{
		Name:       &definition.Name,
		TableType:  aws.String("EXTERNAL_TABLE"),
		Parameters: map[string]string{"table_type": "ICEBERG", gluedb.MetadataParameter: metadataURL, gluedb.VersionParameter: "1"},
		StorageDescriptor: &types.StorageDescriptor{
			Columns:  gluedb.Columns(definition.Fields()),
			Location: aws.String(db.Warehouse.URL(definition.Folder)),
		},
	}, logFormat)
}

func (g glueCatalog) find(ctx context.Context) (*types.Table, error) {
	folder := g.definition.Folder + "/"
	if g.isDraft() {
		folder = g.dataKey("") // The rest is the plain table's.
	}
	return g.db.Find(ctx, g.definition.Name, folder)
}

// Load implements catalog.
func (g glueCatalog) Load(ctx context.Context) (*Snapshot, error) {
	entry, err := g.find(ctx)
	if err != nil || entry == nil {
		return nil, err
	}
	return g.snapshotOf(ctx, entry)
}

func (g glueCatalog) snapshotOf(ctx context.Context, entry *types.Table) (*Snapshot, error) {
	if !gluedb.IsIceberg(entry) {
		return nil, fault.New(fault.Usage, "table %s is a plain table: remove transactional: true, or run `daybook convert %s`",
			glue.Name(entry), g.definition.Folder)
	}
	metadata := entry.Parameters[gluedb.MetadataParameter]
	if root := g.root() + "/"; !strings.HasPrefix(metadata, root) {
		return nil, gluedb.Elsewhere(entry, metadata, root)
	}
	open := func(url string) (store.Store, error) { return store.NewS3(g.db.Session, url, "") }
	s, err := Load(ctx, open, metadata)
	if err != nil {
		return nil, err
	}
	s.glueEntry = entry
	return s, nil
}

// create refuses a folder with data in it: a new table there would hide those rows, and a vacuum would delete them.
func (g glueCatalog) create(ctx context.Context) error {
	folders, err := g.warehouse.Folders(ctx, g.definition.Folder+"/")
	if err != nil {
		return err
	}
	holdsData := func(name string) bool { return name == "data" || strings.HasPrefix(name, schema.DayColumn+"=") }
	if !g.isDraft() && slices.ContainsFunc(folders, holdsData) {
		if entry, err := g.find(ctx); entry != nil || err != nil {
			return err // Another run has just made it.
		}
		return fault.New(fault.Failed, "%s/ holds the files of a table that Glue does not have: "+
			"register that table again, or move them away", g.root())
	}
	first, err := g.firstMetadata(g.root(), iceberg.Properties{})
	if err != nil {
		return err
	}
	url, err := g.putVersion(ctx, 0, first)
	if err != nil {
		return err
	}
	_, err = g.db.Glue.EnsureTable(ctx, g.db.Name, Entry(g.db, g.definition, g.logFormat, url))
	return err
}

// putVersion returns the URL of a new metadata file. Its name is unique, so a writer that loses a race has harmed nothing.
func (g glueCatalog) putVersion(ctx context.Context, version int, metadata icetable.Metadata) (string, error) {
	key := g.metadataKey(fmt.Sprintf("%05d-%s.metadata.json", version, uuid.NewString()))
	return g.warehouse.URL(key), g.putMetadata(ctx, key, metadata)
}

func (g glueCatalog) check(existing *Snapshot) error {
	if !g.definition.Dataset { // Only a config can come to differ from its table.
		return nil
	}
	entry := existing.glueEntry
	if !slices.Equal(existing.IdentityColumns(), schema.NamesOf(g.definition.Keys)) {
		return gluedb.OtherKeys(entry)
	}
	if err := gluedb.CheckFormat(entry, g.logFormat); err != nil {
		return err
	}
	return table.CheckColumns(glue.Name(entry), columnsOf(existing.metadata), g.definition.Fields())
}

func (g glueCatalog) acquire(ctx context.Context) (*Snapshot, func(), error) {
	entry, err := g.db.Require(ctx, g.definition.Name)
	if err != nil {
		return nil, nil, err
	}
	base, err := g.snapshotOf(ctx, entry)
	return base, func() {}, err
}

// swap leaves its metadata file behind after an error, since the update may have happened.
func (g glueCatalog) swap(ctx context.Context, base *Snapshot, next icetable.Metadata) error {
	number, _, _ := strings.Cut(path.Base(base.metadataURL), "-")
	version, _ := strconv.Atoi(number) // A name without a number starts the count.
	url, err := g.putVersion(ctx, version+1, next)
	if err != nil {
		return err
	}
	entry := base.glueEntry
	if storage := entry.StorageDescriptor; storage != nil {
		storage.Columns = gluedb.Widened(storage.Columns, retyped(base.metadata, next))
		known := append(gluedb.ColumnsFrom(storage.Columns), columnsOf(base.metadata)...)
		storage.Columns = append(storage.Columns, gluedb.Columns(table.Lacking(known, columnsOf(next)))...)
	}
	entry.Parameters["previous_"+gluedb.MetadataParameter] = entry.Parameters[gluedb.MetadataParameter]
	entry.Parameters[gluedb.MetadataParameter] = url
	return g.db.Glue.Update(ctx, entry)
}
