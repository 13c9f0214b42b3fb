package testbed

import (
	"database/sql"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/internal/edit/sqltext"
	"github.com/daybook/daybook/workflows"
)

// TryEdit runs EditTable.
func (b *Bed) TryEdit(in workflows.EditInput) (result workflows.EditResult, err error) {
	env := b.Workflows()
	env.ExecuteWorkflow(workflows.EditTable, in)
	err = env.GetWorkflowResult(&result)
	return result, err
}

// Edit runs each statement of a script, and returns the last one's result.
func (b *Bed) Edit(script string) (result workflows.EditResult) {
	b.T.Helper()
	statements, err := sqltext.Split(script)
	Must(b.T, err)
	for _, statement := range statements {
		if result, err = b.TryEdit(workflows.EditInput{Statement: statement.Text}); err != nil || result.Mismatch != "" {
			b.T.Fatalf("%v%s\nin: %s", err, result.Mismatch, statement.Text)
		}
	}
	return result
}

// Refused fails the test unless the statement fails with a message that has the text.
func (b *Bed) Refused(statement, text string) {
	b.T.Helper()
	if _, err := b.TryEdit(workflows.EditInput{Statement: statement}); err == nil || !strings.Contains(err.Error(), text) {
		b.T.Fatalf("want an error with %q, got %v\nin: %s", text, err, statement)
	}
}

// Vacuum runs VacuumTable with no age.
func (b *Bed) Vacuum(table string) (result workflows.VacuumResult) {
	b.T.Helper()
	env := b.Workflows()
	env.ExecuteWorkflow(workflows.VacuumTable, workflows.VacuumInput{Table: table})
	Must(b.T, env.GetWorkflowResult(&result))
	return result
}

// Convert runs ConvertDataset.
func (b *Bed) Convert() (result workflows.EditResult, err error) {
	env := b.Workflows()
	env.ExecuteWorkflow(workflows.ConvertDataset, workflows.ConvertInput{Dataset: Name})
	err = env.GetWorkflowResult(&result)
	return result, err
}

// Select returns a query's rows, sorted, each as its values with commas between them.
func (b *Bed) Select(query string) []string {
	b.T.Helper()
	rows := []string{}
	for _, row := range b.Query(query) {
		rows = append(rows, joinRow(row))
	}
	slices.Sort(rows)
	return rows
}

func joinRow(row []sql.NullString) string {
	values := make([]string, len(row))
	for i, value := range row {
		if values[i] = value.String; !value.Valid {
			values[i] = "NULL"
		}
	}
	return strings.Join(values, ",")
}

// RequireSelect fails the test unless the query has exactly these rows, in any order.
func (b *Bed) RequireSelect(query string, want ...string) {
	b.T.Helper()
	if got := b.Select(query); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		b.T.Fatalf("got %q, want %q\nfrom: %s", got, want, query)
	}
}

// Request stores a request to erase as `daybook erase` does, without carrying it out.
func (b *Bed) Request(columns string, values ...string) *edit.Erasure {
	b.T.Helper()
	request, err := edit.NewErasure(b.T.Context(), b.Project, []string{columns}, values, nil)
	Must(b.T, err)
	searched, err := request.Search(b.T.Context(), func(string, int, int) {})
	Must(b.T, err)
	Must(b.T, request.Submit(b.T.Context(), searched))
	return request
}

// TryErase runs EraseRows, and returns the report.
func (b *Bed) TryErase(request *edit.Erasure) (edit.ErasureReport, error) {
	b.T.Helper()
	env := b.Workflows()
	env.ExecuteWorkflow(workflows.EraseRows, workflows.EraseInput{ID: request.ID})
	report, err := request.LoadReport(b.T.Context())
	Must(b.T, err)
	return report, env.GetWorkflowError()
}

// Erase is Request and then TryErase, which must succeed.
func (b *Bed) Erase(columns string, values ...string) edit.ErasureReport {
	b.T.Helper()
	report, err := b.TryErase(b.Request(columns, values...))
	Must(b.T, err)
	return report
}
