// Package glue creates and reads databases, tables and partitions in Glue.
package glue

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/glue"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"

	"github.com/daybook/daybook/internal/fault"
)

const (
	codeNotFound = "EntityNotFoundException"
	codeExists   = "AlreadyExistsException"
)

// Catalog is one Glue catalog.
type Catalog struct {
	glue    *glue.Client
	id      *string
	session aws.Config
}

// New returns the catalog of an account, or the caller's own if id is "".
func New(session aws.Config, id string) *Catalog {
	c := &Catalog{glue: glue.NewFromConfig(session), session: session}
	if id != "" {
		c.id = &id
	}
	return c
}

// Session returns the settings with which the catalog is reached.
func (c *Catalog) Session() aws.Config { return c.session }

// Table returns a table, or nil if it or its database does not exist. Under Lake Formation that may be an error: see IsHidden.
func (c *Catalog) Table(ctx context.Context, database, name string) (*types.Table, error) {
	out, err := c.glue.GetTable(ctx, &glue.GetTableInput{CatalogId: c.id, DatabaseName: &database, Name: &name})
	if fault.HasCode(err, codeNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading table %s.%s: %w", database, name, explainHidden(err))
	}
	out.Table.DatabaseName = &database
	return out.Table, nil
}

// Tables returns the tables of a database, which must exist.
func (c *Catalog) Tables(ctx context.Context, database string) ([]types.Table, error) {
	tables, err := c.listTables(ctx, database, nil)
	if fault.HasCode(err, codeNotFound) {
		return nil, fault.New(fault.Usage, "Glue has no database %s: create it, or correct its name or the region", database)
	}
	return tables, err
}

func (c *Catalog) listTables(ctx context.Context, database string, pattern *string) (tables []types.Table, _ error) {
	pages := glue.NewGetTablesPaginator(c.glue, &glue.GetTablesInput{CatalogId: c.id, DatabaseName: &database, Expression: pattern})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("listing the tables of %s: %w", database, err)
		}
		for _, table := range page.TableList {
			table.DatabaseName = &database
			tables = append(tables, table)
		}
	}
	return tables, nil
}

// EnsureTable returns the table of that name, after creating it and its database if need be.
// A table that was already there may differ from the one asked for.
func (c *Catalog) EnsureTable(ctx context.Context, database string, want *types.TableInput) (*types.Table, error) {
	if table, err := c.Table(ctx, database, *want.Name); table != nil || err != nil && !IsHidden(err) {
		return table, err
	}
	if err := c.ensureDatabase(ctx, database); err != nil {
		return nil, err
	}
	_, err := c.glue.CreateTable(ctx, &glue.CreateTableInput{CatalogId: c.id, DatabaseName: &database, TableInput: want})
	if err != nil && !fault.HasCode(err, codeExists) {
		return nil, fmt.Errorf("creating table %s.%s: %w", database, *want.Name, err)
	}
	existed := err != nil
	table, err := c.Table(ctx, database, *want.Name)
	if IsHidden(err) && existed {
		return nil, fault.New(fault.Failed, "table %s.%s exists, but Lake Formation hides it: grant the role ALL on it", database, *want.Name)
	}
	if table == nil && err == nil {
		return nil, fault.New(fault.Transient, "table %s.%s was created but Glue does not show it yet", database, *want.Name)
	}
	return table, err
}

// Update stores a table that Table returned and the caller changed. It is Contended if another changed it first.
func (c *Catalog) Update(ctx context.Context, t *types.Table) error {
	_, err := c.glue.UpdateTable(ctx, &glue.UpdateTableInput{
		CatalogId: c.id, DatabaseName: t.DatabaseName, VersionId: t.VersionId,
		// Glue limits a table's archived versions, and an Iceberg table gets a new one at each commit.
		SkipArchive: new(t.Parameters["metadata_location"] != ""),
		TableInput: &types.TableInput{
			Name: t.Name, Description: t.Description, Owner: t.Owner, TableType: t.TableType, Retention: t.Retention,
			Parameters: t.Parameters, PartitionKeys: t.PartitionKeys, StorageDescriptor: t.StorageDescriptor,
			LastAccessTime: t.LastAccessTime, LastAnalyzedTime: t.LastAnalyzedTime,
			ViewOriginalText: t.ViewOriginalText, ViewExpandedText: t.ViewExpandedText,
		},
	})
	if fault.HasCode(err, "ConcurrentModificationException") {
		return fault.New(fault.Contended, "another writer changed table %s first", Name(t))
	}
	if err != nil {
		return fmt.Errorf("updating table %s: %w", Name(t), err)
	}
	return nil
}

// Name returns database.table.
func Name(table *types.Table) string {
	return aws.ToString(table.DatabaseName) + "." + aws.ToString(table.Name)
}

// Location returns the folder of a table or a partition, with one trailing slash, or "" if it has none.
func Location(storage *types.StorageDescriptor) string {
	if storage == nil || aws.ToString(storage.Location) == "" {
		return ""
	}
	return strings.TrimRight(*storage.Location, "/") + "/"
}

// InS3 gives Hadoop's names for S3 the usual one.
func InS3(url string) string {
	if scheme, rest, _ := strings.Cut(url, "://"); scheme == "s3a" || scheme == "s3n" {
		return "s3://" + rest
	}
	return url
}

// RemoveTable takes a table and its partitions out of the catalog, and leaves their files. One that is gone is no error.
func (c *Catalog) RemoveTable(ctx context.Context, database, name string) error {
	in := &glue.DeleteTableInput{CatalogId: c.id, DatabaseName: &database, Name: &name}
	_, err := c.glue.DeleteTable(ctx, in)
	if IsHidden(err) {
		err = c.removeHidden(ctx, in, err)
	}
	if err != nil && !fault.HasCode(err, codeNotFound) {
		return fmt.Errorf("deleting table %s.%s: %w", database, name, err)
	}
	return nil
}

// TablesStartingWith returns the tables whose names have a prefix of letters, digits and _. A missing database has none.
// Lake Formation leaves out what it denies, so a table that is not returned may still exist.
func (c *Catalog) TablesStartingWith(ctx context.Context, database, prefix string) ([]types.Table, error) {
	tables, err := c.listTables(ctx, database, new(prefix+".*"))
	if fault.HasCode(err, codeNotFound) || IsHidden(err) {
		return nil, nil
	}
	return slices.DeleteFunc(tables, func(t types.Table) bool { return !strings.HasPrefix(*t.Name, prefix) }), err
}
