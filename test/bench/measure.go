package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// sample is one run of a process.
type sample struct {
	wall   time.Duration
	cpu    time.Duration
	peak   int64 // Resident bytes.
	stdout []byte
}

func measure(dir, program string, args ...string) (sample, error) {
	return workload{dir: dir}.measure(program, args...)
}

func (w workload) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = w.dir, append(os.Environ(), w.env...)
	return cmd
}

func (w workload) measure(program string, args ...string) (sample, error) {
	var stdout, stderr bytes.Buffer
	cmd := w.command(program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return sample{}, fmt.Errorf("%s: %w\n%s%s", cmd, err, &stdout, &stderr)
	}
	s := sample{wall: time.Since(start), stdout: stdout.Bytes()}
	s.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		if s.peak = usage.Maxrss; runtime.GOOS == "linux" {
			s.peak <<= 10
		}
	}
	return s, nil
}

type samples []sample

func (s samples) seconds() float64 {
	walls := make([]time.Duration, len(s))
	for i := range s {
		walls[i] = s[i].wall
	}
	slices.Sort(walls)
	return walls[len(walls)/2].Seconds()
}

// peakMB is the highest of all runs, since a limit on memory must hold every time.
func (s samples) peakMB() int64 {
	var peak int64
	for _, one := range s {
		peak = max(peak, one.peak)
	}
	return peak / 1e6
}
