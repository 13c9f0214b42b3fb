package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
)

// scale takes the ALB load ten times over: in objects of ten times the lines, and in ten times the objects.
func (b *bench) scale() error {
	fmt.Println("| Load | Runs | Time | Ratio | Peak memory |\n|---|---|---|---|---|")
	var first float64
	for _, size := range []struct{ times, joined, runs int }{{1, 1, b.runs}, {10, 10, 1}, {10, 1, 1}} {
		l, source, err := b.repeated(albLoad, size.times, size.joined)
		if err != nil {
			return err
		}
		w, err := b.prepare(l, l.config(source))
		if err != nil {
			return err
		}
		runs := make(samples, size.runs)
		for i := range runs {
			if runs[i], err = b.firstRun(w); err != nil {
				return err
			}
		}
		if err := os.RemoveAll(w.dir); err != nil {
			return err
		}
		first = cmp.Or(first, runs.seconds())
		fmt.Printf("| %s | %d | %.1f s | %.1f | %d MB |\n", l, size.runs, runs.seconds(), runs.seconds()/first, runs.peakMB())
	}
	return nil
}

// workers loads a day of several batches through a Temporal server, on one worker and on two. Each has a core of its own.
func (b *bench) workers() (err error) {
	if runtime.GOOS != "linux" || runtime.NumCPU() < 2 {
		fmt.Println("The workers suite needs Linux and two cores.")
		return nil
	}
	l, source, err := b.repeated(albLoad, 5, 1)
	if err != nil {
		return err
	}
	ports, err := freePorts(1)
	if err != nil {
		return err
	}
	here := workload{dir: b.dir, env: []string{"TEMPORAL_VERSION_CHECK_DISABLED=1"}}
	temporal, address := cmp.Or(os.Getenv("RIG_TEMPORAL"), "temporal"), "127.0.0.1:"+ports[0]
	server, err := start(here.command(temporal, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", ports[0]), func() error {
		_, err := here.measure(temporal, "operator", "namespace", "describe", "--namespace", "default", "--address", address)
		return err
	})
	if err != nil {
		return err
	}
	defer server.stop()
	fmt.Printf("| Workers with one core each, on %s (measured once) | Time | Ratio |\n|---|---|---|\n", l)
	var first float64
	for _, count := range []int{1, 2} {
		w, err := b.prepare(l, l.config(source)+fmt.Sprintf("task_queue: workers%d\n", count))
		if err != nil {
			return err
		}
		w.env = []string{"TEMPORAL_ADDRESS=" + address}
		s, err := b.onWorkers(w, count)
		if err := errors.Join(err, os.RemoveAll(w.dir)); err != nil {
			return err
		}
		first = cmp.Or(first, s.wall.Seconds())
		fmt.Printf("| %d | %.1f s | %.2f |\n", count, s.wall.Seconds(), s.wall.Seconds()/first)
	}
	return nil
}

func (b *bench) onWorkers(w workload, count int) (sample, error) {
	ports, err := freePorts(count)
	if err != nil {
		return sample{}, err
	}
	for core, port := range ports {
		program, address := filepath.Join(filepath.Dir(b.daybook), "daybook-worker"), "127.0.0.1:"+port
		cmd := w.command("taskset", "--cpu-list", strconv.Itoa(core), program, "--listen", address)
		cmd.Env = append(cmd.Env, "GOMAXPROCS=1")
		worker, err := start(cmd, func() error { return get("http://" + address + "/healthz") })
		if err != nil {
			return sample{}, err
		}
		defer worker.stop()
	}
	return b.compact(w, w.Lines)
}
