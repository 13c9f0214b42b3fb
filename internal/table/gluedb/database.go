// Package gluedb makes and checks the entries of daybook's tables in a Glue database, for either kind of table.
package gluedb

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/glue"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/store"
)

// The parameters of a table's entry.
const (
	// VersionParameter marks the tables that daybook made, with the version of their layout.
	VersionParameter = "daybook.version"
	// MetadataParameter is set only on Iceberg tables.
	MetadataParameter = "metadata_location"
	formatParameter   = "daybook.format"
)

// Database is a database in Glue, and the warehouse that holds its tables' files.
type Database struct {
	Name      string
	Warehouse store.Store
	Glue      *glue.Catalog
	Session   aws.Config
}

// New returns a database of the catalog with the id, or of the caller's own if that is "". It need not exist.
func New(session aws.Config, catalogID, name string, warehouse store.Store) Database {
	return Database{Name: name, Warehouse: warehouse, Glue: glue.New(session, catalogID), Session: session}
}

// Find returns a table's entry, or nil if there is none. The folder is where the warehouse keeps the table's rows.
// A table that Lake Formation hides counts as none only while that folder has no rows, so that none are overlooked.
// Before the first is written, the attempt to create the table shows whether it exists.
func (d Database) Find(ctx context.Context, name, folder string) (*types.Table, error) {
	entry, err := d.Glue.Table(ctx, d.Name, name)
	if !glue.IsHidden(err) {
		return entry, err
	}
	for file, err := range d.Warehouse.List(ctx, folder, nil) {
		if err != nil {
			return nil, err
		}
		if !strings.HasPrefix(file.Key, folder+"metadata/") { // Iceberg's first metadata comes before its entry.
			return d.Glue.Table(ctx, d.Name, name) // Another run may have made the table since.
		}
	}
	return nil, nil
}

// Require returns the entry of a table that must exist.
func (d Database) Require(ctx context.Context, name string) (*types.Table, error) {
	entry, err := d.Glue.Table(ctx, d.Name, name)
	if err == nil && entry == nil {
		return nil, fault.New(fault.Failed, "Glue has lost the table %s.%s: register it again, or DROP TABLE to remove its files",
			d.Name, name)
	}
	return entry, err
}

// CheckOwn fails unless the table lies in that folder of the warehouse. Any other is not daybook's to remove.
func (d Database) CheckOwn(entry *types.Table, folder string) error {
	found, root := glue.Location(entry.StorageDescriptor), d.Warehouse.URL(folder)
	if IsIceberg(entry) { // Another engine's commit may leave the entry no location but this.
		found = entry.Parameters[MetadataParameter]
	}
	if _, inside := store.Within(root, found); !inside {
		return Elsewhere(entry, found, root)
	}
	return nil
}

// IsIceberg reports whether the entry is of an Iceberg table.
func IsIceberg(entry *types.Table) bool { return entry.Parameters[MetadataParameter] != "" }

// Columns returns columns as Glue has them.
func Columns(columns []schema.Column) []types.Column {
	converted := make([]types.Column, len(columns))
	for i, column := range columns {
		converted[i] = types.Column{Name: &column.Name, Type: new(string(column.Type))}
	}
	return converted
}

// ColumnsFrom undoes Columns.
func ColumnsFrom(columns []types.Column) []schema.Column {
	converted := make([]schema.Column, len(columns))
	for i, column := range columns {
		converted[i] = schema.Column{Name: aws.ToString(column.Name), Type: schema.Type(aws.ToString(column.Type))}
	}
	return converted
}

// WithFormat records a dataset's log format in its entry, unless that is "".
func WithFormat(input *types.TableInput, logFormat string) *types.TableInput {
	if logFormat != "" {
		input.Parameters[formatParameter] = logFormat
	}
	return input
}

// CheckFormat refuses a table that was made for another log format.
func CheckFormat(entry *types.Table, logFormat string) error {
	if was := entry.Parameters[formatParameter]; was != "" && logFormat != "" && was != logFormat {
		return fault.New(fault.Usage, "table %s was made with format: %s: put that back, or give the dataset another name",
			glue.Name(entry), was)
	}
	return nil
}

// OtherKeys is the error for a table whose partition keys are not the config's.
func OtherKeys(entry *types.Table) error {
	return fault.New(fault.Usage, "table %s has other partition keys: put partition_by back as it was, or give the dataset another name",
		glue.Name(entry))
}

// Elsewhere is the error for a table at another location. That one has other state files, and so no lock against this one.
func Elsewhere(entry *types.Table, found, wanted string) error {
	return fault.New(fault.Usage, "table %s already exists at %q, not at %s: "+
		"give the dataset another name or database, or correct warehouse",
		glue.Name(entry), found, wanted)
}
