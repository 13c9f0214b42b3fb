package state

import (
	"context"
	"slices"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/table"
)

// Lock opens transactions on one table: on each day of a dataset's, or on the WholeTable of one that CREATE TABLE made.
// It has all that finishing a stored write can take, since any transaction may find one.
type Lock struct {
	States  *Store
	Runner  engine.Runner // Nil for a warehouse folder.
	Catalog table.Catalog // Opens the table of a statement. Nil for a user's own tables, which take none.
	Table   table.Daily   // Nil unless the table is a dataset's.

	// Definition is set if daybook makes the dataset's table. Table is then a table.Dataset.
	Definition *schema.Table
	// Converting lets a conversion at a plain table, from which it has barred all others.
	Converting bool
}

// Tx is a transaction. It read the state file before its caller looked at anything else, and saves against that
// version. So if a save succeeds, no write of daybook's came between what the caller saw and the save.
type Tx struct {
	Day   calendar.Day
	State *State

	lock     *Lock
	meter    *cost.Meter
	booked   cost.Cost // How much of the meter the state file already holds.
	sender   bool      // This transaction stored the intent, so nobody can have sent it earlier.
	stopping bool      // This transaction ends the stored query itself.

	tombstones engine.Tombstones // Nil until deleted rows are first needed.
	tableEdits Edits             // The copy of the day's edits in the table's folder.
	editsLost  bool              // The table shows edits of which the state knows nothing.
}

// Open reads the day's state. It writes nothing and finishes nobody's write, so State.Intent may be set.
func (l *Lock) Open(ctx context.Context, day calendar.Day) (*Tx, error) {
	state, err := l.States.Load(ctx, day)
	if err != nil {
		return nil, err
	}
	if l.Definition != nil && !l.Definition.Transactional && !l.Converting {
		if err := l.States.CheckNotConverted(ctx); err != nil {
			return nil, err
		}
	}
	meter := cost.From(ctx)
	tx := &Tx{Day: day, State: state, lock: l, meter: meter, booked: meter.Read().Cost}
	return tx, tx.compareEdits(ctx)
}

// Begin is Open for a step that may write. It returns once any write that was left under way has ended.
// discardsEdits is for a rebuild that undoes the day's edits, and so needs no record of them. The caller calls End.
func (l *Lock) Begin(ctx context.Context, day calendar.Day, discardsEdits bool) (*Tx, error) {
	tx, err := l.Open(ctx, day)
	if err != nil {
		return nil, err
	}
	if err := tx.CheckEditsKnown(); err != nil && !discardsEdits {
		return nil, err
	}
	if err := tx.RefreshTableEdits(ctx); err != nil {
		return nil, err
	}
	if err := tx.finishEarlier(ctx); err != nil {
		tx.End(ctx)
		return nil, err
	}
	return tx, nil
}

// End records what the step spent after its last save. That is only bookkeeping, so it may fail.
func (tx *Tx) End(ctx context.Context) {
	if rest := tx.unbooked(); rest != (cost.Cost{}) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second) // A stopping worker waits little longer.
		defer cancel()
		_ = tx.lock.States.Spend(ctx, tx.Day, rest)
	}
}

// Save stores the state. It is Contended if another transaction has saved since this one was opened.
func (tx *Tx) Save(ctx context.Context) error { return tx.saveAndPay(ctx, cost.Cost{}) }

// saveAndPay also takes on a cost that becomes this step's only if the save succeeds.
func (tx *Tx) saveAndPay(ctx context.Context, extra cost.Cost) error {
	total := tx.meter.Read().Plus(extra)
	if err := tx.lock.States.Save(ctx, tx.State, total.Minus(tx.booked)); err != nil {
		return err
	}
	tx.meter.Spend(extra)
	tx.booked = total
	return nil
}

// Confirm is Contended if another transaction has saved since this one was opened. It writes nothing.
func (tx *Tx) Confirm(ctx context.Context) error { return tx.lock.States.Confirm(ctx, tx.State) }

// Ledger returns the ledger of the day's receipt, or nil if there is no receipt.
func (tx *Tx) Ledger(ctx context.Context) (Ledger, error) {
	return tx.lock.States.Ledger(ctx, tx.State)
}

// SaveReceipt saves the state with a receipt that has a new ledger, and removes the old one.
// On an error the new ledger stays: a save whose reply was lost may have been stored.
func (tx *Tx) SaveReceipt(ctx context.Context, receipt *Receipt) error {
	superseded := tx.State.Receipt
	tx.State.Receipt = receipt
	if err := tx.Save(ctx); err != nil {
		return err
	}
	tx.tidyLedger(ctx, superseded)
	return nil
}

func (tx *Tx) tidyLedger(ctx context.Context, unused *Receipt) {
	used := tx.State.Receipt.ledgerFiles()
	files := slices.DeleteFunc(unused.ledgerFiles(), func(name string) bool { return slices.Contains(used, name) })
	tx.lock.States.Tidy(ctx, tx.Day, nil, files...)
}

func (tx *Tx) unbooked() cost.Cost { return tx.meter.Read().Minus(tx.booked) }

// Spent returns what all runs of the day have spent, this step included.
func (tx *Tx) Spent() cost.Cost { return tx.State.Spent.Plus(tx.unbooked()) }

// Prepay records a cost before it is run up. A later save corrects it.
func (tx *Tx) Prepay(ctx context.Context, estimate cost.Cost) error {
	if err := tx.lock.States.Spend(ctx, tx.Day, estimate); err != nil {
		return err
	}
	tx.State.Spent = tx.State.Spent.Plus(estimate)
	tx.booked = tx.booked.Plus(estimate)
	return nil
}

// UnlessOvertaken returns a Contended error in place of a failure if another transaction has saved since this one was
// opened. That one may have removed the workspace that this one was using.
func (tx *Tx) UnlessOvertaken(ctx context.Context, failure error) error {
	if failure == nil || tx.State.Workspace == "" {
		return failure
	}
	if err := tx.Confirm(ctx); err != nil && fault.Classify(err) == fault.Contended {
		return err
	}
	return failure
}
