package state

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

// Intent is a write that may be under way. Whoever finds one finishes it before doing anything else.
type Intent struct {
	Owner   string      `json:"owner"` // The workflow run that stored it, and alone may stop it.
	At      time.Time   `json:"at"`
	Resent  time.Time   `json:"resent,omitzero"` // When its request was last sent again, if that was much later.
	Write   table.Write `json:"-"`
	Staging string      `json:"aside,omitempty"` // The id of the staging target that it writes to, if not to the day itself.
	// Then becomes the state's Progress if the write succeeds.
	Then Progress `json:"then,omitzero"`
	// Before are the day's files before the write, if it had any. Only the transaction that stores the intent knows them.
	Before []store.Object `json:"-"`
	Next
	// Statement is set if the write is an edit, which leaves Progress alone.
	Statement *Statement `json:"statement,omitempty"`
}

// Next is what becomes the state's in the step that records a write's success. What is nil stays as it is.
type Next struct {
	Edits   *Edits   `json:"edits,omitempty"`
	Receipt *Receipt `json:"receipt,omitempty"`
}

// LastSent returns about when the intent's request was last on its way.
func (i *Intent) LastSent() time.Time {
	if i.Resent.IsZero() {
		return i.At
	}
	return i.Resent
}

// intentFields is an Intent without its methods.
type intentFields Intent

type storedIntent struct {
	intentFields
	Write storedWrite `json:"write"`
}

// storedWrite is every kind of write as the state file spells it. The fields that are set tell the kind.
type storedWrite struct {
	Token    string          `json:"token"`
	Request  *engine.Request `json:"request,omitempty"`
	QueryID  string          `json:"query_id,omitempty"`
	Moves    []table.Move    `json:"moves,omitempty"`
	SwapDay  *table.SwapDay  `json:"swap,omitempty"`
	Remove   []string        `json:"remove,omitempty"`
	Swaps    []table.Swap    `json:"exchanges,omitempty"`
	Drop     bool            `json:"drop,omitempty"`
	SameRows bool            `json:"same_rows,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (i Intent) MarshalJSON() ([]byte, error) {
	var stored storedWrite
	switch write := i.Write.(type) {
	case engine.Query:
		stored = storedWrite{Request: &write.Request, QueryID: write.ID}
	case table.Commit:
		stored = storedWrite{Moves: write.Moves, Remove: write.Remove, SameRows: write.SameRows}
	case table.SwapDay:
		stored = storedWrite{SwapDay: &write}
	case table.SwapPartitions:
		stored = storedWrite{Moves: write.Moves, Swaps: write.Swaps}
	case table.Drop:
		stored = storedWrite{Drop: true}
	default:
		return nil, fmt.Errorf("a write of type %T cannot be stored", write)
	}
	stored.Token = i.Write.Token()
	return json.Marshal(storedIntent{intentFields(i), stored})
}

// UnmarshalJSON implements json.Unmarshaler.
func (i *Intent) UnmarshalJSON(data []byte) error {
	var stored storedIntent
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*i = Intent(stored.intentFields)
	switch w := stored.Write; {
	case w.Request != nil:
		i.Write = engine.Query{ClientToken: w.Token, Request: *w.Request, ID: w.QueryID}
	case w.SwapDay != nil:
		i.Write = *w.SwapDay
	case w.Drop:
		i.Write = table.Drop{ID: w.Token}
	case len(w.Swaps) > 0:
		i.Write = table.SwapPartitions{ID: w.Token, Moves: w.Moves, Swaps: w.Swaps}
	default:
		i.Write = table.Commit{ID: w.Token, Moves: w.Moves, Remove: w.Remove, SameRows: w.SameRows}
	}
	return nil
}
