package gluedb

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"

	"github.com/daybook/daybook/internal/schema"
)

const viewType = "VIRTUAL_VIEW"

// viewInput is the entry that Athena's CREATE VIEW makes. Writing it takes no query, and so no permission for Athena.
func (d Database) viewInput(view schema.View) (*types.TableInput, error) {
	type column struct {
		Name string `json:"name"`
		Type string `json:"type"`
	}
	stored := struct {
		SQL     string   `json:"originalSql"`
		Catalog string   `json:"catalog"`
		Schema  string   `json:"schema"`
		Columns []column `json:"columns"`
		// AsInvoker keeps the view from showing anyone rows that the table would not.
		AsInvoker bool `json:"runAsInvoker"`
	}{SQL: view.Select, Catalog: strings.ToLower(view.Catalog), Schema: d.Name, AsInvoker: true}
	for _, c := range view.Columns {
		parsed, err := c.Type.Parse(false)
		if err != nil {
			return nil, err
		}
		stored.Columns = append(stored.Columns, column{c.Name, parsed.String()})
	}
	text, err := json.Marshal(stored)
	return &types.TableInput{
		Name:              &view.Name,
		TableType:         aws.String(viewType),
		Parameters:        map[string]string{"presto_view": "true", "comment": "Presto View", VersionParameter: "1"},
		ViewOriginalText:  aws.String("/* Presto View: " + base64.StdEncoding.EncodeToString(text) + " */"),
		ViewExpandedText:  aws.String("/* Presto View */"),
		StorageDescriptor: &types.StorageDescriptor{Columns: Columns(view.Columns), SerdeInfo: &types.SerDeInfo{}},
	}, err
}

func isOwnView(entry *types.Table) bool {
	return entry != nil && aws.ToString(entry.TableType) == viewType && entry.Parameters[VersionParameter] != ""
}

// EnsureView creates the view, or brings it up to date. It leaves alone what somebody else has made under that name.
func (d Database) EnsureView(ctx context.Context, view schema.View) error {
	want, err := d.viewInput(view)
	if err != nil {
		return err
	}
	entry, err := d.Glue.EnsureTable(ctx, d.Name, want)
	if err != nil || !isOwnView(entry) || aws.ToString(entry.ViewOriginalText) == *want.ViewOriginalText {
		return err
	}
	entry.ViewOriginalText, entry.ViewExpandedText, entry.StorageDescriptor = want.ViewOriginalText, want.ViewExpandedText, want.StorageDescriptor
	return d.Glue.Update(ctx, entry)
}

// RemoveView removes the view of that name, if daybook made one.
func (d Database) RemoveView(ctx context.Context, name string) error {
	entry, err := d.Find(ctx, name, name+"/")
	if err != nil || !isOwnView(entry) {
		return err
	}
	return d.Glue.RemoveTable(ctx, d.Name, name)
}
