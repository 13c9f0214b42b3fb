package e2e

import (
	"path/filepath"
	"testing"
)

func TestArchiveAndRestore(t *testing.T) {
	s := newSandbox(t, 1, 40)
	s.daybook(0, "run")
	day := s.daybook(0, "status", "--json").days()[0].Day
	want := map[string]string{}
	for _, path := range s.filesUnder(s.raw, "") {
		key, err := filepath.Rel(s.raw, path)
		must(t, err)
		want[key] = s.read(path)
	}

	s.daybook(2, "expire", "--older-than", "1d", "--delete", "--yes", "--storage-class", "GLACIER").remarks("add --archive")
	s.daybook(2, "expire", "--older-than", "1d", "--delete", "--yes", "--archive", "--storage-class", "GLACIER").remarks("is a folder")
	s.daybook(0, "expire", "--older-than", "1d", "--delete", "--yes", "--archive").
		prints("archive and delete 4 objects").remarks("Archived 4 objects", "Deleted 4 objects")
	s.daybook(0, "status", "--json").prints(`"archive_bytes":`)
	s.daybook(0, "verify").prints("(archived)")

	s.daybook(2, "restore", "access", "--day", day).remarks("--to")
	s.daybook(0, "restore", "access", "--day", day, "--to", "restored").prints("restored 4 objects")
	s.daybook(0, "restore", "access", "--day", day, "--to", "restored", "--json").prints(`"present_objects":4`)
	for key, content := range want {
		equal(t, key, s.read(filepath.Join(s.dir, "restored", key)), content)
	}
}
