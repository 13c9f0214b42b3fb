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
}

// A model is what the raw objects were given, and so what the table should hold.
type model struct {
	mu      sync.Mutex
	dice    *rand.Rand
	objects [][]record
	records int
	cleared bool // CLEAR COLUMN has taken every note, those of later records too.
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
	return records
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
func (tr *trial) appendTo(n int) {
	m := &tr.model
	m.mu.Lock()
	defer m.mu.Unlock()
	if n < 0 {
		n, m.objects = len(m.objects), append(m.objects, nil)
	}
	m.objects[n] = append(m.objects[n], m.moreRecords()...)
	tr.ok(tr.files.put(tr.ctx, tr.rawKey(n), tr.variant.tables.content(m.objects[n])))
}

func (tr *trial) newObject() { tr.appendTo(-1) }

func (tr *trial) newObjects() {
	for range objectsAtOnce {
		tr.newObject()
	}
}
