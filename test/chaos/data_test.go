//go:build rig

package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
)

const (
	day           = "2024-01-01"
	rawFolder     = "raw/"
	objectsAtOnce = 3
	// rawNote is each record's value in the column that edits change.
	rawNote = "curl/8"
)

// A record is a raw line, before a variant spells it, and what edits should have made of it.
type record struct {
	uniqueID string
	sharedID string // One of a few, as S3 repeats a request id for a multi-object delete.
	key      string
	broken   bool // It must not parse.

	note    string
	deleted bool
	keptOut bool // It came after the request to erase its person.
}

// A model is what the raw objects were given, and so what the table should hold.
type model struct {
	mu      sync.Mutex
	dice    *rand.Rand
	objects [][]record
	records int
	cleared bool // CLEAR COLUMN has taken every note, those of later records too.
	// people have records in every new object. The first so many are erased.
	people []string
	erased int
}

// moreRecords returns about ten, among them identical ones and one that does not parse. The caller holds m.mu.
func (m *model) moreRecords() (records []record) {
	for i := range 4 + m.dice.IntN(4) {
		r := record{sharedID: fmt.Sprint("REQUEST", m.dice.IntN(3)), key: fmt.Sprint("photo", m.dice.IntN(30)), broken: i == 1, note: rawNote}
		for range max(1+m.dice.IntN(2), 3-i) {
			m.records++
			r.uniqueID = fmt.Sprint("ID", m.records)
			records = append(records, r)
		}
	}
	for _, person := range m.people {
		records = append(append(records, m.recordsOf(person)...), m.recordsOf(person+"0")...)
	}
	return records
}

// recordsOf returns two identical records with the name for a key, and one that does not parse. The caller holds m.mu.
func (m *model) recordsOf(name string) []record {
	erased := slices.Contains(m.people[:m.erased], name)
	r := record{sharedID: "REQUEST0", key: name, note: rawNote, deleted: erased, keptOut: erased}
	torn := r
	torn.broken = true
	return []record{r, r, torn}
}

// addPerson returns a name that sorts before the other keys, so that a file's statistics have it too.
func (m *model) addPerson() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.people = append(m.people, fmt.Sprint("amy_lee_", maxRuns-len(m.people)))
	return m.people[len(m.people)-1]
}

func (m *model) recordsWith(key string) int {
	return len(slices.DeleteFunc(slices.Concat(m.snapshot()...), func(r record) bool { return r.key != key }))
}

// erase takes the newest person.
func (m *model) erase(person string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.erased++
	for _, records := range m.objects {
		for i, r := range records {
			records[i].deleted = r.deleted || r.key == person
		}
	}
}

func (m *model) erasedPeople() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.people[:m.erased])
}

// snapshot returns each object's records.
func (m *model) snapshot() (objects [][]record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, records := range m.objects {
		records = slices.Clone(records)
		for i := range records {
			if m.cleared {
				records[i].note = ""
			}
		}
		objects = append(objects, records)
	}
	return objects
}

// edit changes the records that share an id with the first one left. It returns that id, and how many objects there are.
func (m *model) edit(change func(*record)) (id string, objects int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, records := range m.objects {
		for i, r := range records {
			if !r.broken && !r.deleted && (id == "" || id == r.sharedID) {
				id = r.sharedID
				change(&records[i])
			}
		}
	}
	return id, len(m.objects)
}

func (m *model) clearNotes() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cleared = true
}

func (tr *trial) rawKey(n int) string { return rawFolder + tr.variant.tables.objectKey(n) }

// objectAt returns the number of the raw object with the key, or -1.
func (tr *trial) objectAt(key string) int {
	for n := range tr.model.snapshot() {
		if tr.rawKey(n) == key {
			return n
		}
	}
	return -1
}

// appendTo adds records to the nth raw object, or creates the next one if n is negative.
func (tr *trial) appendTo(n int) { tr.putRecords(n, tr.model.moreRecords) }

func (tr *trial) putRecords(n int, more func() []record) {
	m := &tr.model
	m.mu.Lock()
	defer m.mu.Unlock()
	if n < 0 {
		n, m.objects = len(m.objects), append(m.objects, nil)
	}
	m.objects[n] = append(m.objects[n], more()...)
	tr.ok(tr.files.put(tr.ctx, tr.rawKey(n), tr.variant.tables.content(m.objects[n])))
}

func (tr *trial) newObject() { tr.appendTo(-1) }

func (tr *trial) newObjects() {
	for range objectsAtOnce {
		tr.newObject()
	}
}
