package testbed

import (
	"bytes"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/parquet"
)

// Stored is the rows in Day's files, as another program would read and write them.
type Stored struct {
	Columns []schema.Column
	Rows    [][]format.Value
}

// At returns a row's value in a column.
func (s Stored) At(row int, column string) *format.Value {
	return &s.Rows[row][slices.Index(schema.NamesOf(s.Columns), column)]
}

// Find returns the first row that has the text in a column.
func (s Stored) Find(column, text string) int {
	at := slices.Index(schema.NamesOf(s.Columns), column)
	return slices.IndexFunc(s.Rows, func(row []format.Value) bool { return string(row[at].Text) == text })
}

// Clone returns a copy whose values can be replaced.
func (s Stored) Clone() Stored {
	s.Rows = slices.Clone(s.Rows)
	for i, row := range s.Rows {
		s.Rows[i] = slices.Clone(row)
	}
	return s
}

// Stored reads Day's files, which must be of one partition and have no deleted rows.
func (b *Bed) Stored() Stored {
	b.T.Helper()
	stored := Stored{Columns: b.Dataset.Definition.Stored()}
	for _, file := range b.dataFiles() {
		key, _ := store.Within(b.Warehouse.URL(""), file.URL)
		data, _, err := b.Warehouse.Get(b.T.Context(), key)
		Must(b.T, err)
		content := parquet.File{Size: file.Size, Range: func(at, n int64) ([]byte, error) { return data[at : at+n], nil }}
		Must(b.T, content.Read(parquet.Selection{Columns: stored.Columns}, func(_ int64, row []format.Value) error {
			row = slices.Clone(row)
			for i := range row {
				row[i].Text = bytes.Clone(row[i].Text)
			}
			stored.Rows = append(stored.Rows, row)
			return nil
		}))
	}
	return stored
}

func (b *Bed) dataFiles() []table.File {
	files, _, err := b.Dataset.Table.(table.Dataset).DataFiles(b.T.Context(), Day)
	Must(b.T, err)
	return files
}

// Rewrite puts one valid file of these rows in the place of Day's, behind daybook's back.
func (b *Bed) Rewrite(stored Stored) {
	b.T.Helper()
	ctx, own := b.T.Context(), b.Dataset.Table.(table.Dataset)
	definition, err := own.Describe(ctx)
	Must(b.T, err)
	var data bytes.Buffer
	writer, err := parquet.NewWriter(&data, stored.Columns, definition.FieldIDs)
	Must(b.T, err)
	rows := parquet.NewRows(stored.Columns)
	for _, row := range stored.Rows {
		rows.AppendStored(row)
	}
	Must(b.T, writer.Write(rows))
	Must(b.T, writer.Close())

	folder, err := own.DataFolder(ctx, Day)
	Must(b.T, err)
	commit := table.Commit{ID: strings.ToLower(rand.Text())}
	move := table.Move{From: "_test/" + commit.ID, To: folder + commit.ID + ".parquet", Rows: int64(len(stored.Rows))}
	Must(b.T, b.Warehouse.Put(ctx, move.From, data.Bytes()))
	for _, file := range b.dataFiles() {
		if definition.Transactional {
			move.Partition, commit.Remove = table.DayScope(Day), append(commit.Remove, file.URL)
			continue
		}
		key, _ := store.Within(b.Warehouse.URL(""), file.URL)
		b.RemoveFile(key)
	}
	commit.Moves = []table.Move{move}
	Must(b.T, b.CarryOut(ctx, commit).Failure)
}

// AsVersion1 takes out of Day's records what format version 1 did not have.
func (b *Bed) AsVersion1() {
	b.T.Helper()
	ctx := b.T.Context()
	tx, err := b.Dataset.Open(ctx, Day)
	Must(b.T, err)
	ledger, err := tx.Ledger(ctx)
	Must(b.T, err)
	for name, entry := range ledger {
		entry.ForgetValues()
		ledger[name] = entry
	}
	receipt := *tx.State.Receipt
	receipt.SumValues(ledger, state.Readings{})
	receipt.ByValues, receipt.LinesOnly, tx.State.NoVersion1Rows = false, 0, false
	err = b.Dataset.States.PutLedger(ctx, Day, ledger, &receipt)
	Must(b.T, err)
	Must(b.T, tx.SaveReceipt(ctx, &receipt))
}
