package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
)

const ticksInDay = 288

// ticks loads a day in ticks of five minutes under `daybook serve`, closes it, and compares it with the day loaded at once.
func (b *bench) ticks() error {
	fmt.Println("| A tick's objects | Table | Tick 10 | Tick 288 | Ratio | Ticks 6 to 15 | Ticks 279 to 288 | Ratio " +
		"| Read, 10 and 288 | Closing | Files | Files, loaded at once |")
	fmt.Println("|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|")
	for _, each := range []struct{ objects, lines int }{{10, 500}, {1, 100}} {
		for _, transactional := range []bool{false, true} {
			l := albLoad
			l.objects, l.lines = ticksInDay*each.objects, ticksInDay*each.objects*each.lines
			fmt.Printf("| %d of %d lines | %s ", each.objects, each.lines, map[bool]string{false: "Plain", true: "Iceberg"}[transactional])
			if err := b.tickDay(l, transactional); err != nil {
				return err
			}
		}
	}
	return nil
}

type tickResult struct {
	State string `json:"state"`
	Rows  int    `json:"target_rows"`
	Read  int64  `json:"bytes_scanned"`
}

func (b *bench) tickDay(l load, transactional bool) error {
	logs, err := b.generated(l)
	if err != nil {
		return err
	}
	w, err := b.prepare(l, l.config("raw")+fmt.Sprintf("    transactional: %t\n", transactional))
	if err != nil {
		return err
	}
	seconds, read, err := b.runTicks(w, logs)
	if err != nil {
		return err
	}
	closing, err := b.compact(w, 0)
	if err != nil {
		return err
	}
	if _, err := w.measure(b.daybook, "verify"); err != nil {
		return err
	}
	merged, err := b.countFiles(w)
	if err != nil {
		return err
	}
	if _, err := b.firstRun(w); err != nil {
		return err
	}
	atOnce, err := b.countFiles(w)
	early, late := mean(seconds[5:15]), mean(seconds[ticksInDay-10:])
	fmt.Printf("| %.0f ms | %.0f ms | %.2f | %.0f ms | %.0f ms | %.2f | %d kB, %d kB | %.1f s | %d | %d |\n",
		1e3*seconds[9], 1e3*seconds[ticksInDay-1], seconds[ticksInDay-1]/seconds[9], 1e3*early, 1e3*late, late/early,
		read[9]/1e3, read[ticksInDay-1]/1e3, closing.wall.Seconds(), merged, atOnce)
	return errors.Join(err, os.RemoveAll(w.dir))
}

// runTicks delivers the logs share by share. It starts what CompactTick would on that day, so that the day can be closed.
func (b *bench) runTicks(w workload, logs string) (seconds []float64, read []int64, _ error) {
	objects, err := filepath.Glob(filepath.Join(logs, dayFolder, "*"))
	if err != nil {
		return nil, nil, err
	}
	folder := filepath.Join(w.dir, "raw", dayFolder)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return nil, nil, err
	}
	ports, err := freePorts(1)
	if err != nil {
		return nil, nil, err
	}
	ctx := context.Background()
	var c client.Client
	serve, err := start(w.command(b.daybook, "serve", "--port", ports[0], "--ui-port", "0"), func() (err error) {
		c, err = client.Dial(client.Options{HostPort: "127.0.0.1:" + ports[0], Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
		if err == nil {
			_, err = c.DescribeTaskQueue(ctx, "daybook", 0)
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	defer serve.stop()
	defer c.Close()
	input := json.RawMessage(fmt.Sprintf(`{"dataset": "logs", "from": %q, "to": %[1]q, "tick": true}`, day))
	for share := range slices.Chunk(objects, len(objects)/ticksInDay) {
		for _, object := range share {
			if err := os.Link(object, filepath.Join(folder, filepath.Base(object))); err != nil {
				return nil, nil, err
			}
		}
		began := time.Now()
		var result struct{ Days []tickResult }
		run, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: "daybook"}, "CompactDays", input)
		if err == nil {
			err = run.Get(ctx, &result)
		}
		if err != nil {
			return nil, nil, err
		}
		seconds, read = append(seconds, time.Since(began).Seconds()), append(read, result.Days[0].Read)
		if got := result.Days[0]; got.State != "open" || got.Rows != len(seconds)*w.Lines/ticksInDay {
			return nil, nil, fmt.Errorf("tick %d ended with %+v", len(seconds), got)
		}
	}
	return seconds, read, nil
}

// countFiles counts the table's data files, once a vacuum has removed those that it no longer uses.
func (b *bench) countFiles(w workload) (files int, err error) {
	if _, err := w.measure(b.daybook, "vacuum", "logs"); err != nil {
		return 0, err
	}
	err = filepath.WalkDir(filepath.Join(w.dir, "warehouse", "logs"), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".parquet") {
			files++
		}
		return err
	})
	return files, err
}

func mean(values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}
