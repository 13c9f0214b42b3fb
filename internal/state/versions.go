package state

import (
	"context"
	"path"

	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

// OldStates says where the state files are, and which of their old versions may go. Those hold the text of each
// statement that was under way. The versions of a state file that has been lost stay, as the way to restore it.
func (s *Store) OldStates() (prefix string, goes func(store.OldVersion) bool) {
	return s.folder(), func(version store.OldVersion) bool {
		return path.Base(version.Key) == stateFile && version.Replaced && version.ID != store.NullVersion
	}
}

// NoteOverwritten records the files of a plain table that a commit replaces or removes. The caller saves the state.
func (tx *Tx) NoteOverwritten(commit table.Commit) {
	bucket, ok := tx.lock.States.store.(*store.S3)
	if !ok {
		return
	}
	for _, move := range commit.Moves {
		tx.State.Overwritten = append(tx.State.Overwritten, move.To)
	}
	for _, url := range commit.Remove {
		key, _ := store.Within(bucket.URL(""), url)
		tx.State.Overwritten = append(tx.State.Overwritten, key)
	}
}

// RemoveOverwritten removes the old versions of those files. A vacuum would take them for the only copy of what the table needs.
func (tx *Tx) RemoveOverwritten(ctx context.Context) error {
	bucket, ok := tx.lock.States.store.(*store.S3)
	if !ok || len(tx.State.Overwritten) == 0 {
		return nil
	}
	for _, key := range tx.State.Overwritten {
		if _, _, err := bucket.RemoveOldVersions(ctx, key, func(version store.OldVersion) bool { return version.Key == key }); err != nil {
			return err
		}
	}
	tx.State.Overwritten = nil
	return tx.Save(ctx)
}
