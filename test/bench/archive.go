package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
)

// archive compares the size of a day's archive, index included, with that of its gzip objects.
func (b *bench) archive() error {
	fmt.Println("| Load | Gzip objects | Archive | Files | Ratio | `expire --archive --delete` | `restore` | Peak memory |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|--:|")
	for _, l := range []load{albLoad, cloudTrailLoad} {
		if err := b.archiveOne(l); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) archiveOne(l load) error {
	logs, err := b.generated(l)
	if err != nil {
		return err
	}
	w, err := b.prepare(l, l.config("raw"))
	if err != nil {
		return err
	}
	if err := os.CopyFS(filepath.Join(w.dir, "raw"), os.DirFS(logs)); err != nil { // They are about to be deleted.
		return err
	}
	if _, err := b.compact(w, l.lines); err != nil {
		return err
	}
	expiry, err := w.measure(b.daybook, "expire", "--older-than", "1d", "--archive", "--delete", "--yes")
	if err != nil {
		return err
	}
	restore, err := w.measure(b.daybook, "restore", "logs", "--day", day, "--to", "restored", "--json")
	if err != nil {
		return err
	}
	var restored struct {
		Objects int   `json:"restored_objects"`
		Bytes   int64 `json:"restored_bytes"`
	}
	if err := json.Unmarshal(restore.stdout, &restored); err != nil {
		return err
	}
	if restored.Objects != l.objects {
		return fmt.Errorf("want %d objects restored, got %s", l.objects, restore.stdout)
	}
	var size int64
	files := 0
	err = filepath.Walk(filepath.Join(w.dir, "warehouse", "_daybook", "archives"), func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size, files = size+info.Size(), files+1
		}
		return err
	})
	if err != nil {
		return err
	}
	megabytes := func(bytes int64) string { return humanize.CommafWithDigits(float64(bytes)/1e6, 1) + " MB" }
	fmt.Printf("| %s | %s | %s | %d | %.3f | %.1f s | %.1f s | %d MB |\n", l, megabytes(restored.Bytes), megabytes(size), files,
		float64(size)/float64(restored.Bytes), expiry.wall.Seconds(), restore.wall.Seconds(), samples{expiry, restore}.peakMB())
	return os.RemoveAll(w.dir)
}
