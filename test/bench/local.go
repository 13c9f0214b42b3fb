package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/daybook/daybook/internal/source/loggen"
)

const day = "2024-01-01"

// workload is a folder with a day of generated logs and a config.
type workload struct {
	dir string
	env []string // What its processes get beside this one's.
	loggen.Stats
}

func (b *bench) generate(lines, objects int) (workload, error) {
	w := workload{dir: filepath.Join(b.dir, fmt.Sprintf("%d-in-%d", lines, objects))}
	var err error
	if w.Stats, err = loggen.WriteDay(filepath.Join(w.dir, "raw"), loggen.Spec{Seed: 1, Day: day, Lines: lines, Objects: objects}); err != nil {
		return w, err
	}
	syscall.Sync() // Or else the first run would wait behind the writing of its own input.
	return w, writeConfig(w.dir)
}

func writeConfig(dir string) error {
	config := "datasets:\n  access:\n    source: raw\n    format: s3access\n"
	return os.WriteFile(filepath.Join(dir, "daybook.yaml"), []byte(config), 0o644)
}

// compact runs daybook, and refuses a time for anything but the right result.
func (b *bench) compact(w workload, wantInserted int) (sample, error) {
	s, err := w.measure(b.daybook, "run", "--day", day, "--json")
	if err != nil {
		return s, err
	}
	var result struct {
		State    string `json:"state"`
		Rows     int    `json:"target_rows"`
		Inserted int    `json:"inserted_rows"`
	}
	if err := json.Unmarshal(s.stdout, &result); err != nil {
		return s, err
	}
	if result.State != "complete" || result.Rows != w.Lines || result.Inserted != wantInserted {
		return s, fmt.Errorf("want %d of %d rows inserted, got %s", wantInserted, w.Lines, s.stdout)
	}
	return s, nil
}

func (b *bench) firstRun(w workload) (sample, error) {
	if err := os.RemoveAll(filepath.Join(w.dir, "warehouse")); err != nil {
		return sample{}, err
	}
	return b.compact(w, w.Lines)
}
