package edit

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/edit/sqltext"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/state"
	"github.com/daybook/daybook/internal/state/versioned"
)

// The entries of a history that are not statements.
const (
	Convert sqltext.Verb = "CONVERT"
	Vacuum  sqltext.Verb = "VACUUM"
	Erase   sqltext.Verb = "ERASE"
)

// Record is an entry in a table's history. Workflows name it by its id, which keeps a statement's values out of Temporal.
type Record struct {
	versioned.Header
	ID        string         `json:"id"`
	Table     string         `json:"table"`
	Verb      sqltext.Verb   `json:"verb"`
	Statement string         `json:"statement,omitempty"`
	Redacted  bool           `json:"redacted,omitempty"` // A vacuum has replaced its values with ?.
	Backup    string         `json:"backup,omitempty"`
	Days      []calendar.Day `json:"days,omitempty"`
	// Attended means that a command gave it, and keeps a marker beside it until it has told the user of its success.
	Attended bool `json:"attended,omitempty"`
	// Round is how often it was given again.
	Round   int       `json:"round,omitempty"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	Result
	Error string `json:"error,omitempty"`
}

// Done reports whether the edit ran to its end.
func (r *Record) Done() bool { return !r.Ended.IsZero() && r.Error == "" }

// Resumable reports whether it is a statement that did not run to its end, and whose days still know if it was applied.
func (r *Record) Resumable() bool {
	return !r.Done() && r.Statement != "" && !r.Redacted && time.Since(r.Started) < state.AppliedLifetime
}

var validID = regexp.MustCompile(`^\d{8}t\d{12}-[0-9a-f]{12}$`)

// NewID returns an id that sorts by time. The same arguments give the same id.
func NewID(at time.Time, unique string) string {
	sum := sha256.Sum256([]byte(unique))
	return fmt.Sprintf("%s-%x", strings.Replace(at.UTC().Format("20060102t150405.000000"), ".", "", 1), sum[:6])
}

func (h *Handle) historyFolder() string { return "_daybook/history/" + h.name + "/" }

func (h *Handle) recordKey(id string) string { return h.historyFolder() + id + ".json" }

// loadRecord returns nil if there is no such record.
func (h *Handle) loadRecord(ctx context.Context, id string) (*Record, error) {
	if !validID.MatchString(id) {
		return nil, fault.New(fault.Usage, "%q is not the id of an edit: `daybook history %s --json` lists them", id, h.name)
	}
	var record Record
	if found, err := versioned.Load(ctx, h.Store, h.recordKey(id), &record); !found {
		return nil, err
	}
	return &record, nil
}

func (h *Handle) loadStatement(ctx context.Context, id string) (*Record, *sqltext.Write, error) {
	record, err := h.loadRecord(ctx, id)
	switch {
	case err != nil:
		return nil, nil, err
	case record == nil:
		return nil, nil, fault.New(fault.Usage, "the worker finds no %s: give it the same warehouse as the command",
			h.Store.URL(h.recordKey(id)))
	case record.Redacted:
		return nil, nil, fault.New(fault.Usage, "a vacuum has removed the values of edit %s, so it cannot go on: "+
			"run the statement again", id)
	}
	write, err := Parse(record.Statement)
	return record, write, err
}

func (h *Handle) saveRecord(ctx context.Context, record *Record) error {
	record.Table = h.name
	return versioned.Put(ctx, h.Store, h.recordKey(record.ID), record)
}

func (h *Handle) recordIDs(ctx context.Context) ([]string, error) { return h.idsEndingIn(ctx, ".json") }

func (h *Handle) idsEndingIn(ctx context.Context, suffix string) (ids []string, err error) {
	for file, err := range h.Store.List(ctx, h.historyFolder(), nil) {
		if err != nil {
			return nil, err
		}
		if id := strings.TrimSuffix(strings.TrimPrefix(file.Key, h.historyFolder()), suffix); validID.MatchString(id) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, nil
}

// History returns the table's latest records, or all of them if most is 0, oldest first.
func (h *Handle) History(ctx context.Context, most int) ([]*Record, error) {
	ids, err := h.recordIDs(ctx)
	if err != nil {
		return nil, err
	}
	if most > 0 {
		ids = ids[max(0, len(ids)-most):]
	}
	return h.loadRecords(ctx, ids)
}

func (h *Handle) loadRecords(ctx context.Context, ids []string) (records []*Record, _ error) {
	for _, id := range ids {
		record, err := h.loadRecord(ctx, id)
		if err != nil {
			return nil, err
		}
		if record != nil {
			records = append(records, record)
		}
	}
	return records, nil
}

// Submit checks a statement and stores it for a workflow to carry out. Without a preview, it makes one if it needs one.
func (h *Handle) Submit(ctx context.Context, id, text, backup string, preview *Preview) error {
	if record, err := h.loadRecord(ctx, id); record != nil || err != nil {
		return err
	}
	record, err := h.newRecord(ctx, id, text, backup, preview)
	if err != nil {
		return err
	}
	return h.saveRecord(ctx, record)
}

func (h *Handle) newRecord(ctx context.Context, id, text, backup string, preview *Preview) (*Record, error) {
	write, err := Parse(text)
	if err != nil {
		return nil, err
	}
	st, err := h.check(ctx, write)
	if err != nil {
		return nil, err
	}
	record := &Record{ID: id, Verb: write.Verb, Statement: text, Started: time.Now().UTC(), Days: []calendar.Day{state.WholeTable}}
	if backup != "" && Destroys(write.Verb) && st.exists {
		handle, _, err := st.backupOf(ctx, backup)
		if err != nil {
			return nil, err
		}
		record.Backup = handle.name
	}
	if h.IsDataset() {
		if preview == nil {
			made, err := h.Preview(ctx, write)
			if preview = &made; err != nil {
				return nil, err
			}
		}
		record.Days = preview.Days
	}
	return record, nil
}

// Destroys reports whether a statement of this kind can lose rows or values.
func Destroys(verb sqltext.Verb) bool {
	return slices.Contains([]sqltext.Verb{sqltext.Delete, sqltext.Update, sqltext.Overwrite, sqltext.ClearColumn, sqltext.DropTable}, verb)
}

// Resume returns a submitted statement's record. If that had failed, it is under way again.
func (h *Handle) Resume(ctx context.Context, id string) (*Record, error) {
	record, _, err := h.loadStatement(ctx, id)
	if err != nil || record.Error == "" {
		return record, err
	}
	record.Ended, record.Error = time.Time{}, ""
	return record, h.saveRecord(ctx, record)
}

// begin records the start of something that is no statement.
func (h *Handle) begin(ctx context.Context, id string, verb sqltext.Verb) error {
	if record, err := h.loadRecord(ctx, id); record != nil || err != nil {
		return err
	}
	return h.saveRecord(ctx, &Record{ID: id, Verb: verb, Started: time.Now().UTC()})
}

// Finish records how an edit ended: with a message if it did not reach its end.
func (h *Handle) Finish(ctx context.Context, id string, result Result, message string) error {
	record, err := h.loadRecord(ctx, id)
	if err != nil || record == nil || record.Done() {
		return err
	}
	if record.Verb == Convert && message != "" {
		if err := h.giveUpConversion(ctx); err != nil {
			return err
		}
	}
	if message != "" && result.Partitions < record.Partitions {
		result = record.Result // An earlier try got further.
	}
	record.Ended, record.Result, record.Error = time.Now().UTC(), result, message
	return h.saveRecord(ctx, record)
}

// redact takes the values out of the statements that ended before a time, and returns how many still have theirs.
func (h *Handle) redact(ctx context.Context, before time.Time) (kept int, err error) {
	records, err := h.History(ctx, 0)
	for _, record := range records {
		switch {
		case record.Redacted || record.Statement == "":
		case record.Ended.After(before) || record.Resumable() && (record.Error == "" || record.Partitions > 0):
			kept++
		default:
			if record.Statement, record.Redacted = sqltext.Redact(record.Statement), true; record.Error != "" {
				record.Error = "failed" // The engine's message may quote a value.
			}
			if err := h.saveRecord(ctx, record); err != nil {
				return 0, err
			}
		}
	}
	return kept, err
}
