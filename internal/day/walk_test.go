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
}

var laterColumns = []string{"c1: int", "c2: int", "c3: int"}

func (w *walk) configure() {
	columns := append([]string{"id: int", "n: int", "seen: timestamp"}, laterColumns[:w.columns]...)
	w.Configure("format: jsonl", "columns: {"+strings.Join(columns, ", ")+"}", fmt.Sprint("transactional: ", w.transactional))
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

var walkSteps = map[string]func(*walk){
	"append":      func(w *walk) { w.write(false) },
	"half a line": func(w *walk) { w.write(true) },
	"delete":      (*walk).delete,
	"update":      (*walk).update,
	"append during a run": func(w *walk) {
		key := w.write(false)
		p := plan(w.Bed)
		for _, part := range p.Parts {
			if w.Dataset.Insert(w.T.Context(), Day, p.Fingerprint, part, "test") != nil {
				return // It has found a half row.
			}
		}
		w.records++
		w.objects[key] += fmt.Sprintf(`{"id":%d,"c1":1,"c2":2,"c3":3}`+"\n", w.records)
		w.Put(key, []byte(w.objects[key]))
		require.Equal(w.T, day.Pending, verify(w.Bed, p).State)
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
	},
	"archive": func(w *walk) {
		for _, got := range expireOn(w.Bed, 31, workflows.ExpireInput{Archive: true}).Days {
			require.Empty(w.T, got.Error)
			require.Empty(w.T, got.Kept)
		}
		w.expired = true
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
			taken := []string{"append"}
			for range 20 {
				taken = append(taken, names[w.random.IntN(len(names))])
			}
			for i, name := range taken {
				walkSteps[name](w)
				for _, got := range []day.Result{w.Run(), audit(w.Bed)} {
					require.Equal(t, day.Complete, got.State, "%s\nafter %q", got.Error, taken[:i+1])
					require.Zero(t, cmp.Or(got.LinesOnlyObjects, got.UnprovenObjects), "after %q", taken[:i+1])
				}
			}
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
