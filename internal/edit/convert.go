package edit

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/hive"
	"github.com/daybook/daybook/internal/table/warehouse"
)

// A conversion bars runs from a dataset's plain table, copies each day into an Iceberg table of another name
// in the same folder, gives that the name, and only then removes the plain files. Readers see one table or the other.

// conversion is a dataset as it was and as it will be.
type conversion struct {
	*Handle
	plain, transactional *Handle
	from, draft          schema.Table
}

func (h *Handle) conversion(ctx context.Context) (c conversion, err error) {
	if c.Handle = h; !h.IsDataset() {
		return c, fault.New(fault.Usage, "%s is not a dataset of this config: name one of %s", h.name, listed(h.project.Config.Names()))
	}
	if c.plain, err = h.as(ctx, false); err != nil {
		return c, err
	}
	if c.transactional, err = h.as(ctx, true); err != nil {
		return c, err
	}
	c.from = *c.plain.dataset.Definition
	c.draft = c.from
	c.draft.Name, c.draft.Transactional = h.name+warehouse.DraftSuffix, true
	return c, err
}

// as returns the handle of the dataset's table as a plain or a transactional one, whatever the config says.
func (h *Handle) as(ctx context.Context, transactional bool) (*Handle, error) {
	dataset, err := h.project.DatasetAs(ctx, h.name, transactional)
	if err != nil {
		return nil, err
	}
	other := *h
	other.dataset, other.lock = dataset, &dataset.Lock
	return &other, nil
}

// partitionsOf lists a day of the plain table or of its copy.
func (c conversion) partitionsOf(ctx context.Context, definition schema.Table, date calendar.Day) ([]table.Partition, error) {
	return c.Tables.Open(definition).Partitions(ctx, scopeOf(date))
}

// copyID names the copy of exactly these files by this conversion.
func copyID(id string, parts []table.Partition) string {
	return copyPrefix + id + "/" + table.Digest(parts)
}

const copyPrefix = "convert/"

// wasCopied reports whether these files were copied by the conversion with the id, or by any if that is "".
func wasCopied(tx transaction, id string, parts []table.Partition) bool {
	digest := table.Digest(parts)
	for applied := range tx.State.Applied {
		if strings.HasPrefix(applied, copyPrefix+id) && strings.HasSuffix(applied, digest) {
			return true
		}
	}
	return false
}

// BeginConversion returns the days to copy. They are none once the plain table has given up its name.
func (h *Handle) BeginConversion(ctx context.Context, id string) ([]calendar.Day, error) {
	c, err := h.conversion(ctx)
	if err != nil {
		return nil, err
	}
	if err := h.begin(ctx, id, Convert); err != nil {
		return nil, err
	}
	if err := c.lock.States.MarkConverted(ctx, true); err != nil {
		return nil, err
	}
	if plain, err := c.stillPlain(ctx); err != nil || !plain {
		return nil, err
	}
	if _, err := h.definitions().Ensure(ctx, c.draft.Name, table.Definition{Table: &c.draft}); err != nil {
		return nil, err
	}
	if err := h.Tables.Open(c.draft).Create(ctx); err != nil {
		return nil, err
	}
	return c.plain.allDays(ctx)
}

// stillPlain first registers a plain table that the catalog has lost, so that its files are not passed over.
// It also compares the table with the config, from which the Iceberg table takes its columns.
func (c conversion) stillPlain(ctx context.Context) (bool, error) {
	plain, err := c.Tables.IsPlain(ctx, c.name)
	if err != nil {
		return false, err
	}
	folders, err := c.Store.Folders(ctx, c.from.Folder+"/")
	if err != nil || !plain && slices.Contains(folders, "metadata") {
		return false, err
	}
	days, err := c.plain.lock.Table.Days(ctx)
	if err != nil || len(days) == 0 {
		return plain, err
	}
	return true, c.plain.lock.Table.Ensure(ctx, days[0])
}

// CopyDay copies a day into the Iceberg table, and compares every column of the copy with the original.
func (h *Handle) CopyDay(ctx context.Context, id string, date calendar.Day) (result Result, err error) {
	c, err := h.conversion(ctx)
	if err != nil {
		return result, err
	}
	if plain, err := h.Tables.IsPlain(ctx, h.name); err != nil || !plain {
		return result, err // Another conversion has switched the tables.
	}
	scope := scopeOf(date)
	editor := h.Within(scope, c.from.Name, c.draft.Name)
	err = c.plain.transact(ctx, date, func(tx transaction) error {
		parts, err := c.partitionsOf(ctx, c.from, date)
		if err != nil {
			return err
		}
		statement := state.Statement{ID: copyID(id, parts), Table: c.draft, Scope: scope, Checked: true}
		if len(table.FilesOf(parts)) == 0 {
			return tx.WriteStatement(ctx, statement, nil, state.Next{}) // So that a run which has already listed the day cannot store its write.
		}
		if _, applied := tx.State.Applied[statement.ID]; !applied {
			if err := tx.proof.Check(ctx); err != nil {
				return err
			}
			if err := c.copyPartitions(ctx, tx, editor, statement, valuesOfFilled(parts)); err != nil {
				return err
			}
		}
		same := h.Dialect().Same(c.draft, c.draft.Fields(), sqlgen.Select(c.from, scope), sqlgen.Select(c.draft, scope))
		if err := engine.CheckSame(ctx, editor, same, h.name+" "+string(date)); err != nil {
			return err
		}
		copied, err := c.partitionsOf(ctx, c.draft, date)
		if err != nil {
			return err
		}
		for _, part := range copied {
			result.Rows += liveRows(part)
		}
		// If Glue has lost the day or one of its partitions, both sides read as empty there, and so as equal.
		if result.Rows == 0 {
			return fault.New(fault.Transient, "the engine saw no rows in %s %s, which has files", h.name, date)
		}
		if unseen := without(valuesOfFilled(parts), valuesOfFilled(copied)); len(unseen) > 0 && h.Dialect() == sqlgen.OnAthena {
			return fault.New(fault.Transient, "the engine saw no rows in %s of %s, which has files", table.FolderOf(c.from, unseen[0]), h.name)
		}
		result.Partitions, result.Before, result.After = len(copied), volumeOf(table.FilesOf(parts)), volumeOf(table.FilesOf(copied))
		return tx.WriteStatement(ctx, statement, nil, state.Next{}) // Only now may the tables be switched.
	})
	return result, h.unlessSwitched(ctx, err)
}

// unlessSwitched has a step on the plain table tried again if another attempt has switched the tables under it.
func (h *Handle) unlessSwitched(ctx context.Context, failure error) error {
	if failure == nil {
		return nil
	}
	if plain, err := h.Tables.IsPlain(ctx, h.name); err == nil && !plain {
		return fault.New(fault.Contended, "another conversion has switched %s meanwhile", h.name)
	}
	return failure
}

// copyPartitions makes the draft's day hold the rows of these plain partitions, in writes that Athena's limit allows.
// Each write is a statement of its own, so a retry goes on after the last one that took effect.
func (c conversion) copyPartitions(ctx context.Context, tx transaction, editor engine.Editor, whole state.Statement, all [][]string) error {
	found, err := c.Tables.Open(c.draft).Partitions(ctx, whole.Scope)
	if err != nil {
		return err
	}
	held := valuesOfFilled(found) // An earlier conversion may have left rows.
	write := func(name string, copied, replaced [][]string) error {
		statement := whole
		statement.ID += "/" + name
		rows := sqlgen.Rows{Names: schema.NamesOf(c.from.Fields()), Query: sqlgen.Select(c.from, scopesOf(c.from, copied)...)}
		load := engine.Load{Query: c.Dialect().Loaded(c.draft, rows), Partitions: copied, Replace: scopesOf(c.draft, replaced)}
		return c.loadRows(ctx, tx, editor, statement, load)
	}
	for gone := range slices.Chunk(without(held, all), engine.MaxPartitions) {
		if err := write("gone", nil, gone); err != nil {
			return err
		}
	}
	for i, group := range slices.Collect(slices.Chunk(all, engine.MaxPartitions)) {
		name := "part" + strconv.Itoa(i)
		if _, applied := tx.State.Applied[whole.ID+"/"+name]; applied {
			continue
		}
		if err := write(name, group, without(group, without(group, held))); err != nil {
			return err
		}
	}
	return nil
}

// Promote gives the Iceberg table the dataset's name, and returns the days. It is Stale if one has changed since its copy.
func (h *Handle) Promote(ctx context.Context, id string) ([]calendar.Day, error) {
	c, err := h.conversion(ctx)
	if err != nil {
		return nil, err
	}
	days, err := c.plain.allDays(ctx)
	if err != nil {
		return nil, err
	}
	plain, err := h.Tables.IsPlain(ctx, h.name)
	if err != nil {
		return nil, err
	}
	checked := c.plain
	if !plain { // An earlier conversion may have died in the middle of the switch.
		id, checked = "", c.transactional
	}
	draft, err := h.definitions().Load(ctx, c.draft.Name)
	for i := 0; err == nil && (plain || draft != nil) && i < len(days); i++ {
		err = c.checkCopied(ctx, checked, id, days[i])
	}
	if err != nil && plain {
		return nil, h.unlessSwitched(ctx, err)
	}
	if err != nil {
		return nil, err
	}
	if err := h.Tables.Promote(ctx, c.draft, h.name); err != nil {
		return nil, err
	}
	return days, h.definitions().Remove(ctx, c.draft.Name)
}

func (c conversion) checkCopied(ctx context.Context, through *Handle, id string, date calendar.Day) error {
	return through.transact(ctx, date, func(tx transaction) error {
		parts, err := c.partitionsOf(ctx, c.from, date)
		if err == nil && !wasCopied(tx, id, parts) {
			return fault.New(fault.Stale, "%s %s changed while the table was being converted: "+
				"stop what writes to it, and convert it again", c.name, date)
		}
		return err
	})
}

// RetireDay moves a day's receipt on to the Iceberg table, and removes its plain files.
func (h *Handle) RetireDay(ctx context.Context, date calendar.Day) (result Result, err error) {
	c, err := h.conversion(ctx)
	if err != nil {
		return result, err
	}
	err = c.transactional.transact(ctx, date, func(tx transaction) error {
		parts, err := c.partitionsOf(ctx, c.from, date)
		if err != nil || len(table.FilesOf(parts)) == 0 {
			return err
		}
		if result.Mismatch, err = tx.proof.Reverify(ctx); err != nil {
			return err
		}
		if result.Mismatch == "" {
			result.Warning = h.standingProblem(tx, date)
		}
		// An attempt that has removed some of the files leaves others than were copied.
		if verified, err := tx.proof.Verified(ctx); err != nil || !verified && !wasCopied(tx, "", parts) {
			result.Mismatch = h.name + " " + string(date) + " has plain files that no conversion copied, which are kept: run `daybook run`, then convert again to remove them"
			return err
		}
		var files []store.Object
		for _, folder := range []string{c.from.Folder + "/" + table.FolderOf(c.from, []string{string(date)}), parts[0].Folder} {
			found, err := hive.DataFiles(ctx, h.Store, folder)
			if err != nil {
				return err
			}
			files = append(files, found...)
		}
		return store.Remove(ctx, h.Store, files)
	})
	return result, err
}

// giveUpConversion lets runs at the plain table again, if that still has its name.
func (h *Handle) giveUpConversion(ctx context.Context) error {
	if plain, err := h.Tables.IsPlain(ctx, h.name); err != nil || !plain {
		return err
	}
	return h.lock.States.MarkConverted(ctx, false)
}
