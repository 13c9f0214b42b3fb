//go:build !rig

package day_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/retention"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

// A walk does to one day, in a random order, what its users do.
type walk struct {
	*Bed
	random        *rand.Rand
	objects       map[string]string // By key, whether or not they have expired.
	expired       bool              // Some are only in the archive.
	records       int
	columns       int // How many of laterColumns the config has.
	transactional bool
	ticks         bool // The day is loaded by ticks for now.
	closed        bool // A run that is no tick has listed it.
}

var laterColumns = []string{"c1: int", "c2: int", "c3: int"}

func (w *walk) configure() {
	columns := append([]string{"id: int", "n: int", "seen: timestamp"}, laterColumns[:w.columns]...)
	w.Configure(ticking, "format: jsonl", "columns: {"+strings.Join(columns, ", ")+"}", fmt.Sprint("transactional: ", w.transactional))
}

// write appends to one of a few objects, and returns its key. It ends any unfinished line, and with cut leaves another.
func (w *walk) write(cut bool) string {
	key := Key(w.random.IntN(3))
	text := w.objects[key]
	const end = `"seen":"2024-01-01T00:00:00.001002Z","c1":1,"c2":2,"c3":3}` + "\n"
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += end
	}
	w.records += 2
	text += fmt.Sprintf(`{"id":%d,"n":0,%s{"id":%d,"n":0,`, w.records-1, end, w.records)
	if !cut {
		text += end
	}
	w.objects[key] = text
	w.Put(key, []byte(text))
	return key
}

func (w *walk) edit(ifPlain, ifTransactional string) {
	if w.transactional {
		w.Edit(ifTransactional)
	} else {
		w.Edit(ifPlain)
	}
}

func (w *walk) delete() {
	w.edit("ALTER TABLE access CLEAR COLUMN n", fmt.Sprintf("DELETE FROM access WHERE id > 1 AND id %% 4 = %d", w.random.IntN(4)))
}

func (w *walk) update() {
	w.edit("ALTER TABLE access CLEAR COLUMN extra_fields", "UPDATE access SET n = n + 1 WHERE id % 3 = 1")
}

// load runs a tick or a whole run, and checks what that and an audit say of the day.
func (w *walk) load(story string) {
	var got day.Result
	if w.ticks {
		got = tick(w.Bed, hour(10))
	} else {
		got, w.closed = w.Run(), true
	}
	require.Equal(w.T, w.unlessOpen(day.Complete), got.State, "%s\n%s", got.Error, story)
	audited := audit(w.Bed)
	require.Contains(w.T, []day.State{day.Complete, got.State}, audited.State, "%s\n%s", audited.Error, story)
	for _, result := range []day.Result{got, audited} {
		require.Zero(w.T, cmp.Or(result.LinesOnlyObjects, result.UnprovenObjects, result.PendingObjects), story)
	}
}

func (w *walk) unlessOpen(state day.State) day.State {
	if w.closed {
		return state
	}
	return day.Open
}

// tick also leaves the loads after the next steps to ticks.
func (w *walk) tick() {
	w.ticks = true
	w.write(false)
	require.Equal(w.T, w.unlessOpen(day.Complete), tick(w.Bed, hour(10)).State)
}

func (w *walk) close() {
	w.tick()
	rows := w.TableRows()
	w.ticks = false
	w.load("in the closing run")
	require.Len(w.T, w.Files(), 1)
	w.RequireRows(rows)
}

var walkSteps = map[string]func(*walk){
	"append":      func(w *walk) { w.write(false) },
	"half a line": func(w *walk) { w.write(true) },
	"delete":      (*walk).delete,
	"update":      (*walk).update,
	"tick":        (*walk).tick,
	"closing run": (*walk).close,
	"append during a run": func(w *walk) {
		key := w.write(false)
		p, err := w.Dataset.EnsurePartitions(w.T.Context(), Day, day.Options{Tick: w.ticks})
		Must(w.T, err)
		for _, part := range p.Parts {
			if w.Dataset.Insert(w.T.Context(), Day, p.Fingerprint, part, "test") != nil {
				return // It has found a half row.
			}
		}
		w.records++
		w.objects[key] += fmt.Sprintf(`{"id":%d,"c1":1,"c2":2,"c3":3}`+"\n", w.records)
		w.Put(key, []byte(w.objects[key]))
		got := verify(w.Bed, p)
		require.Equal(w.T, w.unlessOpen(day.Pending), got.State)
		require.Equal(w.T, 1, got.PendingObjects)
	},
	"new column": func(w *walk) {
		w.columns = min(w.columns+1, len(laterColumns))
		w.configure()
	},
	"convert": func(w *walk) {
		if !w.transactional {
			_, err := w.Convert()
			Must(w.T, err)
			w.transactional = true
			w.configure()
		}
	},
	"rebuild": func(w *walk) {
		got := w.RunDay(workflows.DayInput{Dataset: Name, Day: string(Day), Replace: true, DiscardEdits: true})
		require.Equal(w.T, day.Complete, got.State, got.Error)
		w.closed = true
	},
	"archive": func(w *walk) {
		for _, got := range expireOn(w.Bed, 31, workflows.ExpireInput{Archive: true}).Days {
			require.Empty(w.T, got.Error)
			require.Equal(w.T, w.closed, len(got.Kept) == 0, "kept: %v", got.Kept)
		}
		w.expired = w.closed
	},
	"restore": func(w *walk) {
		if w.expired { // Objects that have grown since are left as they are.
			_, err := retention.Restore(w.T.Context(), w.Project, retention.RestoreRequest{Dataset: Name, Day: Day, To: w.Raw.URL("")})
			Must(w.T, err)
		}
	},
}

func TestNoOrderOfStepsLosesTheProofOfValues(t *testing.T) {
	names := slices.Sorted(maps.Keys(walkSteps))
	for seed := range uint64(16) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := &walk{Bed: Local(t), random: rand.New(rand.NewPCG(seed, 0)), objects: map[string]string{}, transactional: seed%2 == 0}
			w.configure()
			taken := []string{"tick"}
			if seed%8 < 2 {
				taken = []string{"append"}
			}
			for range 20 {
				taken = append(taken, names[w.random.IntN(len(names))])
			}
			for i, name := range taken {
				walkSteps[name](w)
				w.load(fmt.Sprintf("after %q", taken[:i+1]))
			}
			w.ticks = false
			w.load("at the end")
			w.Edit("ALTER TABLE access COMPACT MAJOR")
			stored := w.Stored()
			changed := stored.At(w.random.IntN(len(stored.Rows)), "n")
			changed.Null, changed.Int = false, changed.Int+1
			w.Rewrite(stored)
			wantState(t, audit(w.Bed), day.Mismatch, "other values")
			wantState(t, w.Run(), day.Mismatch, "other values")
		})
	}
}
