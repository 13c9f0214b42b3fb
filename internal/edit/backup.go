package edit

import (
	"context"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/table"
)

// backupOf returns the handle of a statement's backup, and the table that is or would be there.
func (st *statement) backupOf(ctx context.Context, name string) (*Handle, schema.Table, error) {
	handle, err := Open(ctx, st.project, name, st.via)
	if err != nil {
		return nil, schema.Table{}, err
	}
	want := schema.Table{Database: st.table.Database, Name: handle.name, Folder: handle.name, Transactional: !slices.ContainsFunc(st.table.Fields(), isNested)}
	for _, field := range st.table.Fields() {
		want.Columns = append(want.Columns, schema.Column{Name: field.Name, Type: field.Type})
	}
	if handle.IsDataset() || handle.name == st.name {
		return nil, want, fault.New(fault.Usage, "the backup cannot go to %s: "+
			"name a table that is no dataset's, and not the one that is edited", handle.name)
	}
	found, err := handle.find(ctx)
	if err == nil && found != nil && (len(found.Keys) > 0 || !slices.Equal(found.Columns, want.Columns)) {
		return nil, want, fault.New(fault.Usage, "the backup table %s has partitions, or other columns than %s: name a new table",
			handle.name, st.name)
	}
	return handle, want, err
}

// backUp copies a query's rows to the statement's backup table, if it has one. The copy belongs to the files that
// it read: if those change before the statement's own write, it is made again, of the rows that the backup lacks.
func (p *step) backUp(ctx context.Context, query string) error {
	if p.record.Backup == "" {
		return nil
	}
	handle, backup, err := p.backupOf(ctx, p.record.Backup)
	if err != nil {
		return err
	}
	id := p.record.stepID() + "/" + string(p.day) + "/" + table.Digest(p.found)
	return handle.transact(ctx, state.WholeTable, func(tx transaction) error {
		found, err := handle.find(ctx)
		if _, applied := tx.State.Applied[id]; err != nil || applied && found != nil {
			return err
		}
		if backup, err = handle.create(ctx, backup, p.record.ID); err != nil {
			return err
		}
		statement, rows := state.Statement{ID: id, Table: backup}, sqlgen.Rows{Names: schema.NamesOf(backup.Columns), Query: query}
		switch repeats, err := p.repeatsCopy(ctx, tx.State.Applied); {
		case err != nil:
			return err
		case repeats:
			rows.Query = sqlgen.NotYetIn(p.table, backup, scopeOf(p.day), query)
			if counts, err := p.countByPartition(ctx, sqlgen.CountByPartition(p.table, rows.Query, nil), nil); err != nil {
				return err
			} else if len(counts) == 0 {
				return tx.WriteStatement(ctx, statement, nil, state.Next{})
			}
		}
		return handle.loadRows(ctx, tx, p.narrowed(handle.Editor, p.day), statement, engine.Load{Query: p.Dialect().Loaded(backup, rows), Partitions: [][]string{nil}})
	})
}

// repeatsCopy reports whether one of the backup's copies from this day was for a write that never took effect:
// this statement's, or that of one which failed and was then corrected.
func (p *step) repeatsCopy(ctx context.Context, copies map[string]state.Effect) (bool, error) {
	for id := range copies {
		stepID, _, ofThisDay := strings.Cut(id, "/"+string(p.day)+"/")
		if _, applied := p.tx.State.Applied[stepID]; applied || !ofThisDay {
			continue
		}
		recordID, _, _ := strings.Cut(stepID, roundSeparator)
		if record, err := p.loadRecord(ctx, recordID); err != nil || record != nil { // Otherwise it is another table's.
			return true, err
		}
	}
	return false, nil
}

// loadRows writes rows that need not be counted first.
func (h *Handle) loadRows(ctx context.Context, tx transaction, editor engine.Editor, statement state.Statement, rows engine.Load) error {
	parts, err := h.Tables.Open(statement.Table).Partitions(ctx, statement.Scope)
	if err != nil {
		return err
	}
	if statement.Files = table.Digest(parts); len(parts) == 0 {
		rows.Replace = nil
	}
	write, release, err := editor.PrepareLoad(ctx, statement.Table, rows)
	if err != nil {
		return err
	}
	defer release()
	return tx.WriteStatement(ctx, statement, write, state.Next{})
}
