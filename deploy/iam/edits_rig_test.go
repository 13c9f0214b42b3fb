//go:build rig

package iam_test

import (
	"testing"

	"github.com/daybook/daybook/test/testbed"
)

// editTables runs each kind of write on as few rows as will make it do its work.
func editTables(t *testing.T, u usage) {
	b := newBed(t)
	b.KeepVersions()
	b.Run()
	u.record(b, "compact+edit", func() {
		b.Edit(`CREATE TABLE notes (n int NOT NULL) PARTITIONED BY (p string);
			ALTER TABLE notes ADD PARTITION (p = 'a');
			ALTER TABLE notes CHANGE COLUMN n NULL;
			INSERT INTO notes VALUES (1, 'a');
			DROP TABLE notes;
			CREATE TABLE flat (n int);
			INSERT INTO flat VALUES (1);
			INSERT OVERWRITE TABLE flat VALUES (2);
			DROP TABLE flat`)
		b.Vacuum("flat")
		if cleared := b.Edit("ALTER TABLE access CLEAR COLUMN remoteip"); cleared.Partitions != 1 {
			t.Fatalf("%+v", cleared)
		}
		if converted, err := b.Convert(); err != nil || converted.Rows != 5 {
			t.Fatalf("%+v, %v", converted, err)
		}
	})
	b.Configure("transactional: true")
	u.record(b, "compact+edit", func() {
		deleted := b.Edit("DELETE FROM access WHERE line_checksum = (SELECT min(line_checksum) FROM access)")
		compacted := b.Edit("ALTER TABLE access COMPACT MINOR")
		if vacuumed := b.Vacuum(testbed.Name); deleted.Rows != 1 || compacted.Partitions != 1 || vacuumed.Removed.Files == 0 {
			t.Fatalf("%+v, %+v, %+v", deleted, compacted, vacuumed)
		}
	})
	u.record(b, "compact+prune", prune(b))
	u.record(b, "compact+prune", drop(b))
}
